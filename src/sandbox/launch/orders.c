#include "sandbox/launch/orders.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/launch/countdown.h"
#include "sandbox/launch/proxy_listeners.h"
#include "sandbox/launch/supervisor.h"
#include "sandbox/plan/launch_order.h"
#include "sandbox/probe/verdict.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { GRACE_MS = 300 };
enum { FOLDER_HELPERS, FOLDER_SCRATCH, FOLDER_CACHES, FOLDER_START, FOLDER_FIRST_ROOT };

struct launcher {
    struct service *service;
    struct strings folders;
    struct strings own_folders;
    struct strings secrets;
    struct strings readable;
    struct strings variables;
    char *obstacle;
    struct layout layout;
    struct sandbox_setup setup;
    struct sandbox *sandbox; /* NULL until the order `open` has been served */
};

/* An order whose reply comes later. */
struct pending {
    struct launcher *launcher;
    struct task *task;
    struct process *process;
    struct countdown limit;
    bool told_to_end; /* so the end of `limit` is no time-out */
    struct proxy_listeners *listeners;
};

static struct pending *orders_defer(struct launcher *launcher, struct task *task)
{
    struct pending *pending = memory_new(1, sizeof *pending);
    *pending = (struct pending){.launcher = launcher, .task = task};
    return pending;
}

static void orders_conclude(struct pending *pending, const struct error *failure, cJSON *fields)
{
    countdown_run(&pending->limit, false);
    proxy_listeners_close(pending->listeners);
    task_reply(pending->task, failure, fields, VIEW(""));
    free(pending);
}

static bool orders_check_open(const struct launcher *launcher, struct error *err)
{
    return launcher->sandbox || error_set(err, ERROR_NO_SANDBOX, "the launcher was not told of the workspace");
}

static bool orders_read_setup(struct launcher *launcher, const struct message *order)
{
    struct view body = buf_view(&order->body);
    struct strings *const lists[] = {&launcher->own_folders, &launcher->readable, &launcher->variables,
                                     &launcher->secrets};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (!launch_order_read_list(lists[i], &body))
            return false;
    for (struct view folder; field_next(&body, &folder);)
        strings_take(&launcher->folders, view_copy(folder));
    char **folders = launcher->folders.items;
    size_t count = launcher->folders.count;
    if (count <= FOLDER_FIRST_ROOT || count > FOLDER_FIRST_ROOT + WORKSPACE_MAX_ROOTS)
        return false;
    launcher->obstacle = string_copy(json_string(order->json, "obstacle"));
    launcher->layout.start = folders[FOLDER_START];
    for (size_t i = FOLDER_FIRST_ROOT; i < count; i++)
        launcher->layout.roots[launcher->layout.root_count++] =
            (struct root){folders[i], "", open(folders[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC), 0};
    launcher->setup = (struct sandbox_setup){.loop = launcher->setup.loop,
                                             .layout = &launcher->layout,
                                             .helpers = folders[FOLDER_HELPERS],
                                             .scratch = folders[FOLDER_SCRATCH],
                                             .caches = folders[FOLDER_CACHES],
                                             .own_folders = &launcher->own_folders,
                                             .secrets = &launcher->secrets,
                                             .readable = &launcher->readable,
                                             .variables = &launcher->variables,
                                             .obstacle = launcher->obstacle,
                                             .direct = json_true(order->json, "direct"),
                                             .reduced = json_true(order->json, "reduced")};
    return true;
}

static void orders_open(void *context, struct task *task, struct message *order)
{
    struct launcher *launcher = context;
    if (launcher->folders.count || !orders_read_setup(launcher, order)) {
        task_reply(task, &(struct error){ERROR_INVALID, "the order to open is malformed"}, NULL, VIEW(""));
        return;
    }
    launcher->sandbox = sandbox_backend->open(&launcher->setup);
    task_reply(task, NULL, NULL, VIEW(""));
}

static void orders_on_probed(void *context, const struct probe_result *results, size_t count,
                             const struct error *failure)
{
    struct pending *pending = context;
    cJSON *fields = json_new_object();
    const struct sandbox_kind *kind = sandbox_kind_of(pending->launcher->setup.reduced);
    struct error err;
    bool holds = verdict_on_sandbox(fields, kind, results, count, failure, &err);
    const char *obstacle = "this sandbox has no overlay";
    if (sandbox_backend->overlay_obstacle)
        obstacle = sandbox_backend->overlay_obstacle(pending->launcher->sandbox);
    bool chosen = pending->launcher->setup.direct || pending->launcher->setup.reduced;
    if (chosen)
        obstacle = SANDBOX_TIER_CHOSEN;
    if (obstacle)
        verdict_note_direct_mode(fields, obstacle, holds && !chosen);
    json_set_bool(fields, "overlay", !obstacle);
    json_set_view(fields, "obstacle", view_of(obstacle));
    orders_conclude(pending, holds ? NULL : &err, fields);
}

static void orders_probe(void *context, struct task *task, struct message *order)
{
    (void)order;
    struct launcher *launcher = context;
    struct error err;
    if (orders_check_open(launcher, &err))
        sandbox_backend->probe(launcher->sandbox, orders_on_probed, orders_defer(launcher, task));
    else
        task_reply(task, &err, NULL, VIEW(""));
}

static void orders_on_ended(void *context, struct ending *ending)
{
    const struct pending *pending = context;
    if (ending->outcome == OUTCOME_STOPPED && pending->limit.expired && !pending->told_to_end)
        ending->outcome = OUTCOME_TIMED_OUT;
    cJSON *fields = json_new_object();
    json_set_string(fields, "outcome", outcome_names[ending->outcome]);
    json_set_integer(fields, "exit_code", ending->exit_code);
    json_set_bool(fields, "killed", ending->killed);
    orders_conclude(context, ending->outcome == OUTCOME_NOT_RUN ? &ending->failure : NULL, fields);
}

static void orders_on_listening(void *context, int fd, uint16_t host_port)
{
    const struct pending *pending = context;
    proxy_listeners_add(pending->listeners, fd, host_port);
}

static void orders_on_attempted(void *context, const char *address, uint16_t port)
{
    const struct pending *pending = context;
    cJSON *report = message_new("attempted");
    json_set_view(report, "host", view_of(address));
    json_set_integer(report, "port", port);
    task_report(pending->task, report, VIEW(""));
}

static void orders_on_running(void *context)
{
    const struct pending *pending = context;
    task_report(pending->task, message_new("running"), VIEW(""));
}

static void orders_on_expired(void *context)
{
    const struct pending *pending = context;
    supervisor_stop(pending->process);
}

static void orders_on_launch_message(void *context, struct message *message)
{
    struct pending *pending = context;
    if (message_is(message, "pause") || message_is(message, "resume")) {
        if (!pending->told_to_end)
            countdown_run(&pending->limit, message_is(message, "resume"));
        return;
    }
    countdown_run(&pending->limit, false);
    pending->told_to_end |= !pending->limit.expired;
    if (message_is(message, "wind_down")) {
        pending->limit.left_ms = GRACE_MS;
        countdown_run(&pending->limit, true);
    } else {
        supervisor_stop(pending->process);
    }
}

static struct process *orders_start(struct pending *pending, const struct message *message, struct error *err)
{
    struct launcher *launcher = pending->launcher;
    struct peer *gate = service_peer(launcher->service);
    bool serves = json_string(message->json, "server") != NULL;
    AUTO_FD int input = serves ? peer_take_descriptor(gate) : -1;
    AUTO_FD int output = peer_take_descriptor(gate);
    AUTO_FD int errors = peer_take_descriptor(gate);
    if (errors < 0) {
        error_format(err, ERROR_FAILED, "the program's pipes did not reach the launcher");
        return NULL;
    }
    AUTO_LAUNCH_ORDER struct launch_order order = {0};
    struct view body = buf_view(&message->body);
    if (!orders_check_open(launcher, err) || !launch_order_read_rights(&order, message->json, err) ||
        !launch_order_read_program(&order, message->json, &body, err))
        return NULL;
    bool report_running = json_true(message->json, "report_running");
    pending->listeners = proxy_listeners_open(launcher->setup.loop, launcher->service, pending->task, &order);
    const struct launch_request command = {.launch = &order.launch,
                                           .masks = body,
                                           .streams = (const int[]){input, output, errors},
                                           .handlers = {.ended = orders_on_ended,
                                                        .listening = orders_on_listening,
                                                        .attempted = orders_on_attempted,
                                                        .running = report_running ? orders_on_running : NULL},
                                           .context = pending};
    return sandbox_backend->launch(launcher->sandbox, &command, err);
}

static void orders_launch(void *context, struct task *task, struct message *order)
{
    struct pending *pending = orders_defer(context, task);
    struct error err;
    pending->process = orders_start(pending, order, &err);
    if (!pending->process) {
        orders_conclude(pending, &err, NULL);
        return;
    }
    pending->limit = (struct countdown){.loop = pending->launcher->setup.loop,
                                        .left_ms = json_integer(order->json, "timeout_s", 0) * 1000,
                                        .expire = orders_on_expired,
                                        .context = pending};
    countdown_run(&pending->limit, pending->limit.left_ms > 0);
    task_listen(task, orders_on_launch_message, pending);
}

static void orders_on_dialled(void *context, int fd, const struct error *failure)
{
    struct pending *pending = context;
    if (!failure)
        peer_attach_descriptor(service_peer(pending->launcher->service), fd);
    orders_conclude(pending, failure, NULL);
}

static void orders_dial(void *context, struct task *task, struct message *order)
{
    struct launcher *launcher = context;
    struct pending *pending = orders_defer(launcher, task);
    uint16_t port = (uint16_t)json_integer(order->json, "port", 0);
    struct error err = {ERROR_INVALID, "this sandbox has no loopback"};
    if (!sandbox_backend->dial || !orders_check_open(launcher, &err) ||
        !sandbox_backend->dial(launcher->sandbox, port, orders_on_dialled, pending, &err))
        orders_conclude(pending, &err, NULL);
}

void orders_serve(struct loop *loop, int fd, const struct error *unconfined)
{
    static const struct service_entry entries[] = {
        {"open", orders_open, false},
        {"probe", orders_probe, false},
        {"launch", orders_launch, true},
        {"dial", orders_dial, true},
        {0},
    };
    struct launcher launcher = {.setup.loop = loop};
    /* The gate takes the end of the channel to mean that no sandbox is left, so a copy holds it open until then. */
    int held = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    launcher.service =
        service_open(loop, fd, &(struct service_setup){.entries = entries, .context = &launcher}, unconfined);
    while (service_is_open(launcher.service))
        loop_turn(loop);
    sandbox_backend->close(launcher.sandbox);
    fd_close(&held);
}
