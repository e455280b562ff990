#include "core/gate/commands/sandboxed.h"

#include "core/gate/draft.h"
#include "core/os/file.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct inspection {
    struct order *order;
    void (*done)(void *context, bool passed);
    void *context;
};

static void sandboxed_end(struct sandboxed *sandboxed, enum outcome outcome, const struct error *failure)
{
    if (failure)
        sandboxed->failure = *failure;
    sandboxed->ended = true;
    sandboxed->outcome = outcome;
    sandboxed->handlers->ended(sandboxed->context);
}

static void sandboxed_on_exit(void *context, struct message *reply, const struct error *failure)
{
    struct sandboxed *sandboxed = context;
    bool launcher_died = !json_get(reply->json, "ok");
    sandboxed->run = NULL;
    sandboxed->exit_code = (int)(json_integer(reply->json, "exit_code", sandboxed->exit_code) & 0xff);
    sandboxed->killed = launcher_died || json_true(reply->json, "killed");
    sandboxed->launched = launcher_died || !failure;
    if (!sandboxed->launched)
        sandboxed_end(sandboxed, OUTCOME_NOT_RUN, failure);
    else if (launcher_died || json_true(reply->json, "stopped"))
        sandboxed_end(sandboxed, OUTCOME_STOPPED, failure);
    else
        sandboxed_end(sandboxed, OUTCOME_EXITED, NULL);
}

static bool sandboxed_on_launcher_report(void *context, struct message *report)
{
    struct sandboxed *sandboxed = context;
    bool listening = message_is(report, "listening");
    int fd = listening ? peer_take_descriptor(worker_peer(launcher_worker(sandboxed->action->run))) : -1;
    if (fd < 0 && !message_is(report, "attempted") && !message_is(report, "running"))
        return false;
    sandboxed->handlers->reported(sandboxed->context, report, fd);
    return true;
}

/* The program's ends go to the launcher, which only passes them on, so no output goes through that process. */
static bool sandboxed_send_pipes(int ours[3], bool with_input, struct peer *launcher, struct error *err)
{
    int pipes[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
    bool made = (!with_input || fd_pipe(pipes[0], err)) && fd_pipe(pipes[1], err) && fd_pipe(pipes[2], err);
    for (int stream = 0; stream < 3; stream++) {
        int our_end = stream == STDIN_FILENO;
        ours[stream] = pipes[stream][our_end];
        if (made && ours[stream] >= 0) {
            fd_set_nonblocking(ours[stream]);
            peer_attach_descriptor(launcher, pipes[stream][!our_end]);
        } else {
            fd_close(&ours[stream]);
            fd_close(&pipes[stream][!our_end]);
        }
    }
    return made;
}

static void sandboxed_launch(struct sandboxed *sandboxed, struct view masks)
{
    static const struct order_handlers handlers = {sandboxed_on_exit, sandboxed_on_launcher_report};
    const struct permit *permit = sandboxed->action->permit;
    struct worker *launcher = launcher_worker(sandboxed->action->run);
    int pipes[3];
    struct error err;
    if (!sandboxed_send_pipes(pipes, sandboxed->launch->server != NULL, worker_peer(launcher), &err)) {
        sandboxed_end(sandboxed, OUTCOME_NOT_RUN, &err);
        return;
    }
    struct launch launch = *sandboxed->launch;
    launch.command = permit_effect(permit, EFFECT_EXECUTE)->text;
    AUTO_BUF struct buf body = {0};
    cJSON *order = launch_encode_rights(&body, "launch", &launch);
    launch_encode_program(order, &body, &launch);
    buf_append(&body, masks);
    sandboxed->run = worker_order(launcher, permit, order, buf_view(&body), &handlers, sandboxed);
    sandboxed->launched = true;
    sandboxed->handlers->launched(sandboxed->context, pipes);
}

static bool sandboxed_on_scan_report(void *context, struct message *report)
{
    struct sandboxed *sandboxed = context;
    if (message_is(report, "masks") && !sandboxed->launched && !sandboxed->ended)
        sandboxed_launch(sandboxed, buf_view(&report->body));
    else if (message_is(report, "exposed") || message_is(report, "folder_lost"))
        sandboxed->handlers->reported(sandboxed->context, report, -1);
    else
        return false;
    return true;
}

/* The order lasts until it is abandoned, so a reply means that the scan failed or that the worker died. */
static void sandboxed_on_scan_over(void *context, struct message *reply, const struct error *failure)
{
    (void)reply;
    struct sandboxed *sandboxed = context;
    sandboxed->scan = NULL;
    sandboxed->failure = failure ? *failure : (struct error){ERROR_FAILED, "the scan of the workspace was lost"};
    if (sandboxed->launched)
        sandboxed_stop(sandboxed);
    else if (!sandboxed->ended)
        sandboxed_end(sandboxed, OUTCOME_NOT_RUN, NULL);
}

void sandboxed_start(struct sandboxed *sandboxed)
{
    static const struct order_handlers handlers = {sandboxed_on_scan_over, sandboxed_on_scan_report};
    struct run *run = sandboxed->action->run;
    AUTO_BUF struct buf body = {0};
    cJSON *order = launch_encode_rights(&body, "scan", sandboxed->launch);
    buf_append_string(&body, run_scratch(run));
    sandboxed->exit_code = 128 + SIGKILL;
    sandboxed->scan = worker_order(draft_worker(run_parts(run)->draft), sandboxed->action->permit, order,
                                   buf_view(&body), &handlers, sandboxed);
}

static void sandboxed_on_stopped_early(void *context, int detail)
{
    (void)detail;
    sandboxed_end(context, OUTCOME_STOPPED, NULL);
}

void sandboxed_stop(struct sandboxed *sandboxed)
{
    if (sandboxed->run) {
        order_send(sandboxed->run, message_new("cancel"), VIEW(""));
    } else if (!sandboxed->ended && sandboxed->scan) {
        sandboxed_release(sandboxed);
        loop_timer(run_loop(sandboxed->action->run), 0, sandboxed_on_stopped_early, sandboxed);
    }
}

void sandboxed_release(struct sandboxed *sandboxed)
{
    order_abandon(&sandboxed->scan);
}

static void inspection_on_reply(void *context, struct message *reply, const struct error *failure)
{
    AUTO_FREE struct inspection *inspection = context;
    inspection->done(inspection->context, !failure && json_true(reply->json, "passed"));
}

struct inspection *inspection_start(struct run *run, int64_t action, void (*done)(void *context, bool passed),
                                    void *context)
{
    static const struct order_handlers handlers = {.done = inspection_on_reply};
    struct inspection *inspection = memory_new(1, sizeof *inspection);
    *inspection = (struct inspection){.done = done, .context = context};
    cJSON *query = message_new("inspect");
    json_set_integer(query, "action", action);
    inspection->order = worker_query(draft_worker(run_parts(run)->draft), query, VIEW(""), &handlers, inspection);
    return inspection;
}

void inspection_cancel(struct inspection **inspection)
{
    if (*inspection)
        order_abandon(&(*inspection)->order);
    free(*inspection);
    *inspection = NULL;
}
