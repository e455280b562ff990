#include "core/gate/watch/watchers.h"

#include "core/gate/posture/boundaries.h"
#include "core/gate/state.h"
#include "core/gate/watch/conduit.h"
#include "core/os/file.h"

#include <stdlib.h>

enum { MAX_WATCHERS = 8 };

struct watcher {
    struct run *run;
    struct conduit conduit;
    struct identity identity;
    bool attached;
    bool approver;
};

struct watchers {
    int listener;
    struct watch *accepting;
    struct watcher seats[MAX_WATCHERS];
};

/* All that a watcher may send. Anything else costs it the connection. */
static bool serve(void *context, const struct message *message)
{
    struct watcher *watcher = context;
    struct run *run = watcher->run;
    if (run_stop_reason(run))
        return true;
    if (!watcher->attached && message_is(message, "attach")) {
        watcher->attached = true;
        watcher->approver = json_true(message->json, "approve");
        bool welcome = !watcher->approver || run_options(run)->wait_for_approver;
        conduit_say(&watcher->conduit, welcome ? "more" : "not_waiting");
        if (welcome)
            boundaries_complete(run);
        return welcome;
    }
    if (watcher->attached && message_is(message, "probe"))
        boundaries_probe(run);
    else if (watcher->approver && message_is(message, "answer") && watchers_may_answer(run))
        actions_answer(run_actions(run), &(struct approver){"watch", &watcher->identity}, message->json);
    else
        return false;
    return true;
}

static void on_connection(void *context, int events)
{
    (void)events;
    struct run *run = context;
    struct watcher visitor = {.run = run};
    int fd = local_accept(&visitor.identity, run_parts(run)->watchers->listener);
    if (fd < 0)
        return;
    struct watcher *seat = &visitor;
    for (size_t i = 0; i < MAX_WATCHERS; i++)
        if (!run_parts(run)->watchers->seats[i].conduit.watch)
            seat = &run_parts(run)->watchers->seats[i];
    visitor.conduit = (struct conduit){.serve = serve, .context = seat, .fd = fd};
    *seat = visitor;
    conduit_open(&seat->conduit, run_loop(run));
    if (seat == &visitor) {
        conduit_say(&seat->conduit, "full");
        conduit_close(&seat->conduit);
    }
}

bool watchers_open(struct run *run, struct error *err)
{
    int listener = -1;
    if (!local_open(&listener, run_folders(run)->sockets, run_id(run), true, err))
        return !run_options(run)->wait_for_approver || error_prefix(err, "no approver could attach");
    run_parts(run)->watchers = memory_new(1, sizeof *run_parts(run)->watchers);
    run_parts(run)->watchers->listener = listener;
    run_parts(run)->watchers->accepting = loop_descriptor(run_loop(run), listener, POLLIN, on_connection, run);
    return true;
}

void watchers_close(struct run *run)
{
    if (!run_parts(run)->watchers)
        return;
    watch_cancel(&run_parts(run)->watchers->accepting);
    local_remove(run_folders(run)->sockets, run_id(run));
    fd_close(&run_parts(run)->watchers->listener);
    for (size_t i = 0; i < MAX_WATCHERS; i++)
        conduit_close(&run_parts(run)->watchers->seats[i].conduit);
    free(run_parts(run)->watchers);
    run_parts(run)->watchers = NULL;
}

void watchers_wake(void *context, cJSON *event, struct view body)
{
    (void)event, (void)body;
    const struct run *run = context;
    for (size_t i = 0; run_parts(run)->watchers && i < MAX_WATCHERS; i++)
        if (run_parts(run)->watchers->seats[i].attached && !run_parts(run)->watchers->seats[i].conduit.outbox.len)
            conduit_say(&run_parts(run)->watchers->seats[i].conduit, "more");
}

/* A journal with a hole may lack the request, or the contents that its diff is drawn from. */
bool watchers_may_answer(const struct run *run)
{
    return run_options(run)->wait_for_approver && run_parts(run)->watchers && !run->journal_failing;
}
