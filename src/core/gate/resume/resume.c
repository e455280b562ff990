#include "core/gate/resume/resume.h"

#include "core/gate/resume/resume_replay.h"
#include "core/gate/state.h"
#include "core/gate/turns.h"
#include "core/gate/undo/undo_restore.h"
#include "core/os/file.h"
#include "core/proto/menu.h"
#include "ui/records/sessions_export.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_OFFERED = 500 };

void resume_free(struct resume *resume)
{
    session_close(&resume->session);
    json_free_variable(&resume->spans);
}

static const char *workspace_of(const struct run *run)
{
    return run->layout->roots[0].path;
}

static bool find_newest(cJSON **index, const struct run *run, struct error *err)
{
    AUTO_JSON cJSON *list = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    if (!sessions_list(&list, &troubles, run_folders(run), workspace_of(run), err))
        return false;
    *index = cJSON_DetachItemFromArray(list, 0);
    return *index || error_set(err, ERROR_USAGE, "there is no conversation to continue in %s%s%s", workspace_of(run),
                               troubles.count ? "; " : "", troubles.count ? troubles.items[0] : "");
}

static bool check_workspace(const struct run *run, cJSON *index, struct error *err)
{
    json_set_view(index, "here", view_of(workspace_of(run)));
    return json_is(index, "workspace", json_text(index, "here")) ||
           error_set(err, ERROR_USAGE, "conversation %s belongs to the workspace %s; start there, or name it with -C",
                     json_text(index, "id"), json_text(index, "workspace"));
}

/* Changes nothing unless the whole conversation can be read. A NULL `prefix` means the newest. */
static bool claim(struct run *run, const char *prefix, struct error *err)
{
    AUTO_JSON cJSON *index = NULL;
    AUTO_SESSION struct session session = {0};
    if (!(prefix ? sessions_find(&index, run_folders(run), prefix, err) : find_newest(&index, run, err)) ||
        !check_workspace(run, index, err))
        return false;
    const char *id = json_text(index, "id");
    if (string_equal(id, run->session_id))
        return error_set(err, ERROR_USAGE, "%s is this conversation", id);
    if (!session_claim(&session, run_folders(run), id, err) ||
        !resume_replay_check(&run->resume.weight, run, session.index, err))
        return false;
    session_close(&run->resume.session);
    run->resume.session = session;
    session = (struct session){0};
    string_replace(&run->session_id, id);
    return true;
}

static void save(struct run *run, bool ready, struct error *err)
{
    bool saved = ready && session_save(&run->resume.session, run_folders(run), err);
    if (!saved && !run->resume.failing)
        events_notice(run_events(run), "warning", "%s. What follows may be missing when this conversation is resumed.",
                      err->message);
    run->resume.failing = !saved;
}

/* Begins a new part of the journal, and clears what the agent, the ui and undo hold of the last conversation. */
static void turn_to_session(struct run *run)
{
    cJSON *event = event_new(EVENT_SESSION);
    json_set_string(event, "session_id", run->session_id);
    json_set_integer(event, "part", ++run->resume.part);
    json_set_bool(event, "resumed", run->resume.session.index != NULL);
    events_emit(run_events(run), event, VIEW(""));
    cJSON *forget = message_new("forget");
    agent_deliver(run_parts(run)->agents, forget, VIEW(""), CONTENT_OWN);
    resume_replay_forget(run);
    instructions_forget(&run->instructions);
    /* Each part of the journal must hold the content of its own diffs. */
    map_free(&run->published, NULL);
    if (run_endpoint(run)->model)
        turns_configure(run);
}

static bool enter(struct run *run, struct error *err)
{
    struct session *session = &run->resume.session;
    turn_to_session(run);
    if (!resume_replay(run, err))
        return false;
    session_add_part(session, run_id(run), run->resume.part);
    save(run, true, err);
    events_notice(run_events(run), "info", "Resumed conversation %s.", run->session_id);
    return true;
}

static bool send_menu(struct run *run, struct error *err)
{
    AUTO_JSON cJSON *list = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    if (!sessions_list(&list, &troubles, run_folders(run), workspace_of(run), err))
        return false;
    if (troubles.count)
        events_notice(run_events(run), "warning", "A conversation is left out: %s", troubles.items[0]);
    AUTO_JSON cJSON *menu = menu_new("Resume", "This workspace has no other conversation.");
    size_t count = 0;
    for (const cJSON *index = list->child; index && count < MAX_OFFERED; index = index->next, count++) {
        if (json_is(index, "id", run->session_id))
            continue;
        int64_t turns = json_integer(index, "turns", 0);
        AUTO_FREE char *detail =
            string_format("%.10s · %" PRId64 " %s", json_text(index, "updated"), turns, turns == 1 ? "turn" : "turns");
        cJSON *item = menu_add(menu, json_text(index, "title"), detail);
        json_set_string(item, "note", json_text(index, "id"));
        json_set_string(menu_set_op(item, "resume"), "argument", json_text(index, "id"));
    }
    peer_send(run_client(run), menu, VIEW(""));
    return true;
}

bool resume_choose(struct run *run, struct error *err)
{
    const struct options *options = run_options(run);
    if (options->resume && options->continues)
        return error_set(err, ERROR_USAGE, "give --continue or --resume, not both");
    if (!string_equal(options->resume, ""))
        return !(options->resume || options->continues) || claim(run, options->resume, err);
    return options->operands.count == 0 ||
           error_set(err, ERROR_USAGE, "with a prompt, --resume needs an id; holdfast sessions lists them");
}

bool resume_start(struct run *run, struct error *err)
{
    if (run->resume.session.index)
        return enter(run, err);
    return !run_options(run)->resume || send_menu(run, err);
}

void resume_note_turn(struct run *run, const char *label)
{
    struct session *session = &run->resume.session;
    struct error err;
    if (run_options(run)->command == COMMAND_DEMO)
        return;
    if (!session->index && session_create(session, run_folders(run), run->session_id, workspace_of(run), label, &err))
        session_add_part(session, run_id(run), run->resume.part);
    if (session->index)
        session_add_turn(session);
    save(run, session->index != NULL, &err);
}

void resume_serve(struct run *run, const cJSON *op)
{
    const char *prefix = json_string(op, "argument");
    struct error err;
    if (!undo_check_idle(run, &err) || !(prefix ? claim(run, prefix, &err) : send_menu(run, &err)))
        events_error(run_events(run), 0, &err);
    else if (prefix && !enter(run, &err))
        run_fail(run, &err);
}

void resume_serve_new(struct run *run, const cJSON *op)
{
    (void)op;
    struct error err;
    if (!undo_check_idle(run, &err)) {
        events_error(run_events(run), 0, &err);
        return;
    }
    session_close(&run->resume.session);
    free(run->session_id);
    run->session_id = folders_new_id();
    turn_to_session(run);
}

void resume_serve_export(struct run *run, const cJSON *op)
{
    (void)op;
    const cJSON *index = run->resume.session.index;
    AUTO_FREE char *path = sessions_path(run_folders(run), run->session_id, "conversation.md");
    AUTO_BUF struct buf text = {0};
    struct error err;
    if (!index)
        events_notice(run_events(run), "info", "No turn of this conversation has been saved yet.");
    else if (sessions_export(&text, run_folders(run), index, &err) && file_replace(path, buf_view(&text), 0600, &err))
        events_notice(run_events(run), "info", "Exported to %s", path);
    else
        events_error(run_events(run), 0, &err);
}
