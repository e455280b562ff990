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
    struct order *probe;
    launcher_probed *probed;
    void *probe_context;
    cJSON *findings; /* the last reply to `probe` */
    bool warned_of_direct;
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
    order_abandon(&launcher->probe);
    if (launcher->worker)
        peer_finish_sending(worker_peer(launcher->worker));
    while (launcher->worker)
        loop_turn(run_loop(run));
    json_free_variable(&launcher->findings);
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

static void launcher_on_probed(void *context, struct message *reply, const struct error *failure)
{
    struct launcher *launcher = context;
    launcher->probe = NULL;
    json_free_variable(&launcher->findings);
    launcher->findings = json_copy(reply->json);
    launcher->probed(launcher->probe_context, reply->json, failure);
}

void launcher_probe(struct run *run, launcher_probed *done, void *context)
{
    static const struct order_handlers handlers = {.done = launcher_on_probed};
    struct launcher *launcher = run_parts(run)->launcher;
    launcher->probed = done;
    launcher->probe_context = context;
    launcher->probe = worker_query(launcher_worker(run), message_new("probe"), VIEW(""), &handlers, launcher);
}

enum sandbox_tier tier_of(const struct run *run, const char **why)
{
    const struct launcher *launcher = run_parts(run)->launcher;
    enum sandbox_tier tier = launcher_kind(run)->best_tier;
    const char *reason = "this sandbox has no overlay";
    bool overlay = tier == TIER_TRANSACTIONS;
    if (run_config(run)->reduced_sandbox || run_config(run)->direct_sandbox) {
        reason = SANDBOX_TIER_CHOSEN;
        overlay = false;
    } else if (overlay && launcher) {
        reason = json_string(launcher->findings, "obstacle");
        overlay = json_true(launcher->findings, "overlay");
    }
    if (why)
        *why = reason ? reason : "no overlay has been tried";
    return tier == TIER_TRANSACTIONS && !overlay ? TIER_DIRECT : tier;
}

bool tier_check(const struct run *run, struct error *err)
{
    const char *reason = NULL;
    enum sandbox_tier tier = tier_of(run, &reason);
    struct ruling why;
    if (policy_permits_sandbox(run_policy(run), tier, &why))
        return true;
    return error_set(err, ERROR_DENIED,
                     "commands do not run, because the policy's sandbox.atLeast asks for more than the %s sandbox (%s)",
                     sandbox_tier_names[tier], reason);
}

void tier_warn_of_direct(struct run *run)
{
    struct launcher *launcher = run_parts(run)->launcher;
    const char *reason = NULL;
    if (launcher->warned_of_direct)
        return;
    launcher->warned_of_direct = true;
    (void)tier_of(run, &reason);
    events_notice(run_events(run), "warning",
                  "Direct mode: what commands write is not reviewed and cannot be undone (%s).", reason);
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
