#include "core/gate/commands/launcher.h"

#include "core/gate/draft.h"
#include "core/gate/store.h"
#include "core/os/file.h"
#include "core/proto/fields.h"

#include <stdlib.h>
#include <unistd.h>

struct launcher {
    struct worker *worker; /* NULL until it is needed, and after its death */
    struct message setup;  /* the store's reply, of whose body the next three are parts */
    struct view caches;
    struct view environment;
    struct view settings;
    bool overlay;   /* the last probe found one that works */
    char *obstacle; /* or else why not; NULL before the first probe */
    bool passed;    /* that probe found a sandbox in which commands can run */
    bool entered_direct;
};

struct dial {
    struct launcher *launcher;
    dial_done *done; /* NULL once it is cancelled */
    void *context;
};

bool launcher_open(struct run *run, char **helpers, struct error *err)
{
    struct draft *draft = run_parts(run)->draft;
    struct launcher *launcher = run_parts(run)->launcher = memory_new(1, sizeof *launcher);
    if (!store_await(run, &launcher->setup, message_new("launcher"), view_of(draft_layout(draft)->roots[0].path), err))
        return false;
    launcher->settings = buf_view(&launcher->setup.body);
    if (!field_next(&launcher->settings, &launcher->caches) || !field_next(&launcher->settings, &launcher->environment))
        return error_set(err, ERROR_FAILED, "the store gave no settings for the sandbox");
    AUTO_BUF struct buf body = {0};
    field_add(&body, view_of(run_scratch(run)));
    field_add(&body, launcher->caches);
    AUTO_MESSAGE struct message reply = {0};
    if (!draft_await(draft, &reply, message_new("shelter"), buf_view(&body), err))
        return false;
    if (json_true(reply.json, "copied"))
        *helpers = string_format("%s/libexec/holdfast", run_scratch(run));
    else
        *helpers = string_copy(run_folders(run)->helpers);
    return true;
}

void launcher_close(struct run *run)
{
    AUTO_FREE struct launcher *launcher = run_parts(run)->launcher;
    if (!launcher)
        return;
    peer_finish_sending(worker_peer(launcher->worker));
    worker_await_end(&launcher->worker, WORKER_END_MS);
    free(launcher->obstacle);
    message_free(&launcher->setup);
    run_parts(run)->launcher = NULL;
}

/* The store's reply is completed with what only the gate knows. */
static void launcher_send_setup(const struct run *run, const struct launcher *launcher)
{
    struct draft *draft = run_parts(run)->draft;
    const struct layout *layout = draft_layout(draft);
    AUTO_BUF struct buf body = {0};
    buf_append(&body, launcher->settings);
    launch_add_list(&body, &draft_rules(draft)->secrets_outside);
    field_add(&body, view_of(run_helpers(run)));
    field_add(&body, view_of(run_scratch(run)));
    field_add(&body, launcher->caches);
    field_add(&body, view_of(layout->start));
    for (size_t i = 0; i < layout->root_count; i++)
        field_add(&body, view_of(layout->roots[i].path));
    cJSON *order = json_copy(json_get(launcher->setup.json, "open"));
    worker_query(launcher->worker, order, buf_view(&body), NULL, NULL);
}

static void launcher_on_lost(void *context, const struct error *failure)
{
    (void)failure;
    struct launcher *launcher = context;
    worker_stop(&launcher->worker);
}

struct worker *launcher_worker(struct run *run)
{
    struct launcher *launcher = run_parts(run)->launcher;
    if (launcher->worker)
        return launcher->worker;
    AUTO_STRINGS struct strings environment = {0};
    for (struct view rest = launcher->environment, variable; field_next(&rest, &variable);)
        strings_take(&environment, view_copy(variable));
    launcher->worker = worker_start(run_loop(run), &(struct worker_setup){.folder = run_helpers(run),
                                                                          .program = "holdfast-launcher",
                                                                          .name = "launcher",
                                                                          .environment = &environment,
                                                                          .lost = launcher_on_lost,
                                                                          .context = launcher});
    launcher_send_setup(run, launcher);
    return launcher->worker;
}

bool launcher_send_pipes(struct run *run, int ours[3], bool with_input, struct error *err)
{
    int pipes[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    bool made = (!with_input || fd_pipe(pipes[0], err)) && fd_pipe(pipes[1], err) && fd_pipe(pipes[2], err);
    for (int stream = 0; stream < 3; stream++) {
        int our_end = stream == STDIN_FILENO;
        ours[stream] = pipes[stream][our_end];
        if (made && ours[stream] >= 0) {
            fd_set_nonblocking(ours[stream]);
            peer_attach_descriptor(worker_peer(launcher_worker(run)), pipes[stream][!our_end]);
        } else {
            fd_close(&ours[stream]);
            fd_close(&pipes[stream][!our_end]);
        }
    }
    return made;
}

const struct sandbox_kind *launcher_kind(const struct run *run)
{
    return sandbox_kind_of(run_config(run)->reduced_sandbox);
}

void tier_note_probe(struct run *run, const cJSON *reply)
{
    struct launcher *launcher = run_parts(run)->launcher;
    launcher->overlay = json_true(reply, "overlay");
    launcher->passed = json_true(reply, "ok");
    string_replace(&launcher->obstacle, json_string(reply, "obstacle"));
}

enum sandbox_tier tier_of(const struct run *run)
{
    const struct launcher *launcher = run_parts(run)->launcher;
    enum sandbox_tier best = launcher_kind(run)->best_tier;
    bool overlay = !run_config(run)->direct_sandbox && (!launcher || launcher->overlay);
    return best == TIER_TRANSACTIONS && !overlay ? TIER_DIRECT : best;
}

bool drafts_are_used(const struct run *run)
{
    const struct launcher *launcher = run_parts(run)->launcher;
    bool placeless = json_string(json_get(launcher->setup.json, "open"), "obstacle") != NULL;
    return launcher_kind(run)->best_tier == TIER_TRANSACTIONS && !run_config(run)->direct_sandbox && !placeless &&
           (launcher->overlay || !launcher->passed);
}

/* Why the tier is below TIER_TRANSACTIONS. */
static const char *tier_obstacle(const struct run *run)
{
    if (run_config(run)->reduced_sandbox || run_config(run)->direct_sandbox)
        return SANDBOX_TIER_CHOSEN;
    const char *obstacle = run_parts(run)->launcher->obstacle;
    return obstacle ? obstacle : "no overlay has been tried";
}

bool tier_check(const struct run *run, struct error *err)
{
    struct ruling why;
    if (policy_permits_sandbox(run_policy(run), tier_of(run), &why))
        return true;
    return error_set(err, ERROR_DENIED,
                     "commands do not run, because the policy's sandbox.atLeast asks for more than the %s sandbox (%s)",
                     sandbox_tier_names[tier_of(run)], tier_obstacle(run));
}

bool tier_is_unchosen(const struct run *run)
{
    const struct launcher *launcher = run_parts(run)->launcher;
    bool chosen = run_config(run)->reduced_sandbox || run_config(run)->direct_sandbox;
    return launcher && launcher->passed && !launcher->overlay && !launcher->entered_direct && !chosen;
}

void tier_describe_choice(const struct run *run, cJSON *request)
{
    AUTO_FREE char *warning = string_format(
        "In direct mode, what commands write is not reviewed and cannot be undone. Why: %s", tier_obstacle(run));
    json_set_view(request, "warning", view_of(warning));
    json_set_string(request, "once", "this command, and direct mode until Holdfast exits");
}

void tier_enter_direct(struct run *run)
{
    if (!run_parts(run)->launcher->entered_direct)
        events_notice(run_events(run), "warning",
                      "Direct mode: what commands write is not reviewed and cannot be undone (%s).",
                      tier_obstacle(run));
    run_parts(run)->launcher->entered_direct = true;
}

static void launcher_on_dialled(void *context, struct message *reply, const struct error *failure)
{
    (void)reply;
    AUTO_FREE struct dial *dial = context;
    AUTO_FD int fd = failure ? -1 : peer_take_descriptor(worker_peer(dial->launcher->worker));
    static const struct error missing = {ERROR_FAILED, "the connection did not reach the gate"};
    if (!failure && fd < 0)
        failure = &missing;
    if (dial->done)
        dial->done(dial->context, fd_take(&fd), failure);
}

struct dial *launcher_dial(struct run *run, const struct permit *permit, dial_done *done, void *context)
{
    static const struct order_handlers handlers = {.done = launcher_on_dialled};
    struct dial *dial = memory_new(1, sizeof *dial);
    *dial = (struct dial){run_parts(run)->launcher, done, context};
    cJSON *order = message_new("dial");
    json_set_integer(order, "port", permit_effect(permit, EFFECT_PUBLISH)->url->host.port);
    worker_order(launcher_worker(run), permit, order, VIEW(""), &handlers, dial);
    return dial;
}

/* The order is not abandoned: its socket must be taken from the channel, or the next order would get it. */
void launcher_cancel_dial(struct dial *dial)
{
    dial->done = NULL;
}
