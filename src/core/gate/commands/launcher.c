#include "core/gate/commands/launcher.h"

#include "core/gate/draft.h"
#include "core/os/file.h"
#include "core/proto/fields.h"

#include <stdlib.h>

struct launcher {
    struct worker *worker; /* NULL until it is needed, and after its death */
    char *caches;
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
    struct digest workspace = digest_of(view_of(draft_layout(draft)->roots[0].path));
    launcher->caches = string_format("%s/%.32s", run_folders(run)->caches, workspace.hex);
    AUTO_BUF struct buf body = {0};
    field_add(&body, view_of(run_scratch(run)));
    field_add(&body, view_of(launcher->caches));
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
    free(launcher->caches);
    run_parts(run)->launcher = NULL;
}

static void launcher_pass_variables(struct strings *environment, const char *names)
{
    struct view rest = view_of(names);
    for (struct view piece; view_split(&rest, ' ', &piece);) {
        AUTO_FREE char *name = view_copy(piece);
        if (getenv(name))
            strings_take(environment, string_format("%s=%s", name, getenv(name)));
    }
}

static void launcher_send_setup(const struct run *run, const struct launcher *launcher)
{
    struct draft *draft = run_parts(run)->draft;
    const struct layout *layout = draft_layout(draft);
    const struct config *config = run_config(run);
    AUTO_STRINGS struct strings folders = {0};
    AUTO_STRINGS struct strings own = {0};
    strings_add(&folders, run_helpers(run));
    strings_add(&folders, run_scratch(run));
    strings_add(&folders, launcher->caches);
    strings_add(&folders, layout->start);
    for (size_t i = 0; i < layout->root_count; i++)
        strings_add(&folders, layout->roots[i].path);
    strings_add(&own, run_folders(run)->config);
    strings_add(&own, run_folders(run)->state);
    const struct strings *lists[] = {&folders, &own, &draft_rules(draft)->secrets_outside, &config->readable,
                                     &config->variables};
    AUTO_BUF struct buf body = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        launch_add_list(&body, lists[i]);
    cJSON *order = message_new("open");
    json_set_bool(order, "direct", config->direct_sandbox);
    json_set_bool(order, "reduced", launcher_kind(run)->best_tier == TIER_REDUCED);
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
    launcher_pass_variables(&environment, launch_inherited_variables);
    launcher_pass_variables(&environment, launch_consulted_variables);
    for (size_t i = 0; i < run_config(run)->variables.count; i++)
        launcher_pass_variables(&environment, run_config(run)->variables.items[i]);
    launcher->worker = worker_start(run_loop(run), &(struct worker_setup){.folder = run_helpers(run),
                                                                          .program = "holdfast-launcher",
                                                                          .name = "launcher",
                                                                          .environment = &environment,
                                                                          .lost = launcher_on_lost,
                                                                          .context = launcher});
    launcher_send_setup(run, launcher);
    return launcher->worker;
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
