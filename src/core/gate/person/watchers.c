#include "core/gate/person/watchers.h"

#include "core/gate/client.h"
#include "core/gate/posture/boundaries.h"
#include "core/os/file.h"
#include "core/os/local.h"

enum { MAX_WATCHERS = 8 };
#define MAX_WATCHER_MESSAGE KIB(256)

struct watchers {
    int listener;
    struct watch *accepting;
};

static void watchers_wake(struct client *client, const cJSON *event, struct view body)
{
    (void)event, (void)body;
    if (peer_backlog(client_peer(client)) == 0)
        peer_say(client_peer(client), "more");
}

static bool watchers_answer(struct client *client, const cJSON *op)
{
    return watchers_may_answer(client_run(client)) && client_answer(client, op);
}

static const struct client_op reader_ops[] = {{"probe", .act = boundaries_serve}, {0}};
static const struct client_op approver_ops[] = {
    {"probe", .act = boundaries_serve}, {"answer", .serve = watchers_answer}, {0}};
static const struct client_role reader = {"watch", .ops = reader_ops, .route = ROUTE_JOURNAL, .hear = watchers_wake};
static const struct client_role approver = {"watch", .ops = approver_ops, .route = ROUTE_JOURNAL,
                                            .hear = watchers_wake};

static bool watchers_attach(struct client *client, const cJSON *op)
{
    struct run *run = client_run(client);
    if (json_true(op, "approve") && !run_options(run)->wait_for_approver) {
        peer_say(client_peer(client), "not_waiting");
        return false;
    }
    client_change_role(client, json_true(op, "approve") ? &approver : &reader);
    peer_say(client_peer(client), "more");
    boundaries_complete(run);
    return true;
}

static const struct client_op newcomer_ops[] = {{"attach", .serve = watchers_attach}, {0}};
static const struct client_role newcomer = {"watch", .ops = newcomer_ops, .max_message = MAX_WATCHER_MESSAGE};

static void watchers_on_connection(void *context, int events)
{
    (void)events;
    struct run *run = context;
    struct identity identity;
    int fd = local_accept(&identity, run_parts(run)->watchers->listener);
    if (fd < 0)
        return;
    if (clients_count_outside(run) < MAX_WATCHERS) {
        client_open(run, fd, &newcomer, &identity);
        return;
    }
    /* It is closed at once, so no handler runs. */
    struct peer *refused = peer_open(run_loop(run), fd, "watch", &(struct peer_handlers){0}, NULL);
    peer_say(refused, "full");
    peer_close(&refused);
}

bool watchers_open(struct run *run, struct error *err)
{
    int listener = -1;
    if (!local_open(&listener, run_folders(run)->sockets, run_id(run), true, err))
        return !run_options(run)->wait_for_approver || error_prefix(err, "no approver could attach");
    struct watchers *watchers = run_parts(run)->watchers = memory_new(1, sizeof *watchers);
    watchers->listener = listener;
    watchers->accepting = loop_descriptor(run_loop(run), listener, POLLIN, watchers_on_connection, run);
    return true;
}

void watchers_close(struct run *run)
{
    AUTO_FREE struct watchers *watchers = run_parts(run)->watchers;
    if (!watchers)
        return;
    watch_cancel(&watchers->accepting);
    local_remove(run_folders(run)->sockets, run_id(run));
    fd_close(&watchers->listener);
    run_parts(run)->watchers = NULL;
}

/* A journal with a hole may lack the request, or the contents that its diff is drawn from. */
bool watchers_may_answer(const struct run *run)
{
    return run_options(run)->wait_for_approver && run_parts(run)->watchers && run_journal_is_whole(run);
}
