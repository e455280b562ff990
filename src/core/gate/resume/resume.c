#include "core/gate/resume/resume.h"

#include "core/gate/events.h"
#include "core/gate/resume/resume_replay.h"
#include "core/gate/turns.h"
#include "core/gate/undo/undo_restore.h"
#include "core/os/file.h"
#include "core/proto/menu.h"
#include "core/store/sessions_export.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_OFFERED = 500 };

void resume_free(struct resume *resume)
{
    session_close(&resume->session);
    json_free_variable(&resume->spans);
}

static const char *workspace_of(const struct gate *gate)
{
    return gate->layout->roots[0].path;
}

static bool find_newest(cJSON **index, const struct gate *gate, struct error *err)
{
    AUTO_JSON cJSON *list = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    if (!sessions_list(&list, &troubles, &gate->folders, workspace_of(gate), err))
        return false;
    *index = cJSON_DetachItemFromArray(list, 0);
    return *index || error_set(err, ERROR_USAGE, "there is no conversation to continue in %s%s%s", workspace_of(gate),
                               troubles.count ? "; " : "", troubles.count ? troubles.items[0] : "");
}

static bool check_workspace(const struct gate *gate, cJSON *index, struct error *err)
{
    json_set_view(index, "here", view_of(workspace_of(gate)));
    return json_is(index, "workspace", json_text(index, "here")) ||
           error_set(err, ERROR_USAGE, "conversation %s belongs to the workspace %s; start there, or name it with -C",
                     json_text(index, "id"), json_text(index, "workspace"));
}

/* Changes nothing unless the whole conversation can be read. A NULL `prefix` means the newest. */
static bool claim(struct gate *gate, const char *prefix, struct error *err)
{
    AUTO_JSON cJSON *index = NULL;
    AUTO_SESSION struct session session = {0};
    if (!(prefix ? sessions_find(&index, &gate->folders, prefix, err) : find_newest(&index, gate, err)) ||
        !check_workspace(gate, index, err))
        return false;
    const char *id = json_text(index, "id");
    if (string_equal(id, gate->session_id))
        return error_set(err, ERROR_USAGE, "%s is this conversation", id);
    if (!session_claim(&session, &gate->folders, id, err) ||
        !resume_replay_check(&gate->resume.weight, gate, session.index, err))
        return false;
    session_close(&gate->resume.session);
    gate->resume.session = session;
    session = (struct session){0};
    string_replace(&gate->session_id, id);
    return true;
}

static void save(struct gate *gate, bool ready, struct error *err)
{
    bool saved = ready && session_save(&gate->resume.session, &gate->folders, err);
    if (!saved && !gate->resume.failing)
        events_notice(gate, "warning", "%s. What follows may be missing when this conversation is resumed.",
                      err->message);
    gate->resume.failing = !saved;
}

/* Begins a new part of the journal, and clears what the agent, the ui and undo hold of the last conversation. */
static void turn_to_session(struct gate *gate)
{
    cJSON *event = event_new(EVENT_SESSION);
    json_set_string(event, "session_id", gate->session_id);
    json_set_integer(event, "part", ++gate->resume.part);
    json_set_bool(event, "resumed", gate->resume.session.index != NULL);
    events_emit(gate, event, VIEW(""));
    AUTO_JSON cJSON *forget = message_new("forget");
    peer_send(&gate->agent, forget, VIEW(""));
    resume_replay_forget(gate);
    instructions_forget(&gate->instructions);
    /* Each part of the journal must hold the content of its own diffs. */
    map_free(&gate->published, NULL);
    if (gate->endpoint.model)
        turns_configure(gate);
}

static bool enter(struct gate *gate, struct error *err)
{
    struct session *session = &gate->resume.session;
    turn_to_session(gate);
    if (!resume_replay(gate, err))
        return false;
    session_add_part(session, gate->run_id, gate->resume.part);
    save(gate, true, err);
    events_notice(gate, "info", "Resumed conversation %s.", gate->session_id);
    return true;
}

static bool send_menu(struct gate *gate, struct error *err)
{
    AUTO_JSON cJSON *list = NULL;
    AUTO_STRINGS struct strings troubles = {0};
    if (!sessions_list(&list, &troubles, &gate->folders, workspace_of(gate), err))
        return false;
    if (troubles.count)
        events_notice(gate, "warning", "A conversation is left out: %s", troubles.items[0]);
    AUTO_JSON cJSON *menu = menu_new("Resume", "This workspace has no other conversation.");
    size_t count = 0;
    for (const cJSON *index = list->child; index && count < MAX_OFFERED; index = index->next, count++) {
        if (json_is(index, "id", gate->session_id))
            continue;
        int64_t turns = json_integer(index, "turns", 0);
        AUTO_FREE char *detail =
            string_format("%.10s · %" PRId64 " %s", json_text(index, "updated"), turns, turns == 1 ? "turn" : "turns");
        cJSON *item = menu_add(menu, json_text(index, "title"), detail);
        json_set_string(item, "note", json_text(index, "id"));
        json_set_string(menu_set_op(item, "resume"), "argument", json_text(index, "id"));
    }
    peer_send(&gate->ui, menu, VIEW(""));
    return true;
}

bool resume_choose(struct gate *gate, struct error *err)
{
    const struct options *options = gate->options;
    if (options->resume && options->continues)
        return error_set(err, ERROR_USAGE, "give --continue or --resume, not both");
    if (!string_equal(options->resume, ""))
        return !(options->resume || options->continues) || claim(gate, options->resume, err);
    return options->operands.count == 0 ||
           error_set(err, ERROR_USAGE, "with a prompt, --resume needs an id; holdfast sessions lists them");
}

bool resume_start(struct gate *gate, struct error *err)
{
    if (gate->resume.session.index)
        return enter(gate, err);
    return !gate->options->resume || send_menu(gate, err);
}

void resume_note_turn(struct gate *gate, const char *label)
{
    struct session *session = &gate->resume.session;
    struct error err;
    if (gate->options->command == COMMAND_DEMO)
        return;
    if (!session->index && session_create(session, &gate->folders, gate->session_id, workspace_of(gate), label, &err))
        session_add_part(session, gate->run_id, gate->resume.part);
    if (session->index)
        session_add_turn(session);
    save(gate, session->index != NULL, &err);
}

void resume_serve(struct gate *gate, const cJSON *op)
{
    const char *prefix = json_string(op, "argument");
    struct error err;
    if (!undo_check_idle(gate, &err) || !(prefix ? claim(gate, prefix, &err) : send_menu(gate, &err)))
        events_error(gate, 0, &err);
    else if (prefix && !enter(gate, &err))
        gate_fail(gate, &err);
}

void resume_serve_new(struct gate *gate, const cJSON *op)
{
    (void)op;
    struct error err;
    if (!undo_check_idle(gate, &err)) {
        events_error(gate, 0, &err);
        return;
    }
    session_close(&gate->resume.session);
    free(gate->session_id);
    gate->session_id = folders_new_id();
    turn_to_session(gate);
}

void resume_serve_export(struct gate *gate, const cJSON *op)
{
    (void)op;
    const cJSON *index = gate->resume.session.index;
    AUTO_FREE char *path = sessions_path(&gate->folders, gate->session_id, "conversation.md");
    AUTO_BUF struct buf text = {0};
    struct error err;
    if (!index)
        events_notice(gate, "info", "No turn of this conversation has been saved yet.");
    else if (sessions_export(&text, &gate->folders, index, &err) && file_replace(path, buf_view(&text), 0600, &err))
        events_notice(gate, "info", "Exported to %s", path);
    else
        events_error(gate, 0, &err);
}
