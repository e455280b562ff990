#include "core/gate/watch/watchers.h"

#include "core/gate/approvals.h"
#include "core/gate/posture/boundaries.h"
#include "core/gate/watch/conduit.h"
#include "core/os/file.h"

#include <stdlib.h>

enum { MAX_WATCHERS = 8 };

struct watcher {
    struct gate *gate;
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
    struct gate *gate = watcher->gate;
    if (gate->stop_reason)
        return true;
    if (!watcher->attached && message_is(message, "attach")) {
        watcher->attached = true;
        watcher->approver = json_true(message->json, "approve");
        bool welcome = !watcher->approver || gate->options->wait_for_approver;
        conduit_say(&watcher->conduit, welcome ? "more" : "not_waiting");
        if (welcome)
            boundaries_complete(gate);
        return welcome;
    }
    if (watcher->attached && message_is(message, "probe"))
        boundaries_probe(gate);
    else if (watcher->approver && message_is(message, "answer") && watchers_may_answer(gate))
        approvals_answer(gate, &(struct approver){"watch", &watcher->identity}, message->json);
    else
        return false;
    return true;
}

static void on_connection(void *context, int events)
{
    (void)events;
    struct gate *gate = context;
    struct watcher visitor = {.gate = gate};
    int fd = local_accept(&visitor.identity, gate->watchers->listener);
    if (fd < 0)
        return;
    struct watcher *seat = &visitor;
    for (size_t i = 0; i < MAX_WATCHERS; i++)
        if (!gate->watchers->seats[i].conduit.watch)
            seat = &gate->watchers->seats[i];
    visitor.conduit = (struct conduit){.serve = serve, .context = seat, .fd = fd};
    *seat = visitor;
    conduit_open(&seat->conduit, gate->loop);
    if (seat == &visitor) {
        conduit_say(&seat->conduit, "full");
        conduit_close(&seat->conduit);
    }
}

bool watchers_open(struct gate *gate, struct error *err)
{
    int listener = -1;
    if (!local_open(&listener, gate->folders.sockets, gate->run_id, true, err))
        return !gate->options->wait_for_approver || error_prefix(err, "no approver could attach");
    gate->watchers = memory_new(1, sizeof *gate->watchers);
    gate->watchers->listener = listener;
    gate->watchers->accepting = loop_descriptor(gate->loop, listener, POLLIN, on_connection, gate);
    return true;
}

void watchers_close(struct gate *gate)
{
    if (!gate->watchers)
        return;
    watch_cancel(&gate->watchers->accepting);
    local_remove(gate->folders.sockets, gate->run_id);
    fd_close(&gate->watchers->listener);
    for (size_t i = 0; i < MAX_WATCHERS; i++)
        conduit_close(&gate->watchers->seats[i].conduit);
    free(gate->watchers);
    gate->watchers = NULL;
}

void watchers_wake(struct gate *gate)
{
    for (size_t i = 0; gate->watchers && i < MAX_WATCHERS; i++)
        if (gate->watchers->seats[i].attached && !gate->watchers->seats[i].conduit.outbox.len)
            conduit_say(&gate->watchers->seats[i].conduit, "more");
}

/* A journal with a hole may lack the request, or the contents that its diff is drawn from. */
bool watchers_may_answer(const struct gate *gate)
{
    return gate->options->wait_for_approver && gate->watchers && !gate->journal_failing;
}
