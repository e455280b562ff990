/* holdfast-mcp: speaks the protocol with one MCP server, or reads one file's declarations of servers. It has its
 * channel to the gate, and nothing else. */
#include "core/base/encoding.h"
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "tools/mcp/connection.h"
#include "tools/mcp/declarations.h"

#include <unistd.h>

struct mcp_worker {
    struct loop *loop;
    const struct service *service;
    struct mcp_connection *connection;
};

static void main_serve_declare(void *context, struct task *task, struct message *order)
{
    (void)context;
    struct error err;
    cJSON *reply = json_new_object();
    bool read = mcp_declarations_read(reply, order, &err);
    task_reply(task, read ? NULL : &err, reply, VIEW(""));
}

static void main_serve_connect(void *context, struct task *task, struct message *order)
{
    struct mcp_worker *worker = context;
    if (worker->connection)
        task_reply(task, &(struct error){ERROR_INVALID, "an MCP process serves one server"}, NULL, VIEW(""));
    else
        worker->connection = mcp_connection_open(worker->loop, worker->service, task, order->json);
}

static void main_serve_call(void *context, struct task *task, struct message *order)
{
    struct mcp_worker *worker = context;
    if (worker->connection)
        mcp_connection_call(worker->connection, task, order);
    else
        task_reply(task, &(struct error){ERROR_INVALID, "no server is connected"}, NULL, VIEW(""));
}

int main(int count, char **arguments)
{
    static const struct service_entry entries[] = {{"declare", main_serve_declare, false},
                                                   {"connect", main_serve_connect, false},
                                                   {"call", main_serve_call, true},
                                                   {0}};
    int fd = child_enter();
    struct mcp_worker worker = {0};
    struct error err;
    if (!loop_open(&worker.loop, &err))
        _exit(STATUS_ERROR);
    if (count > 1 && string_equal(arguments[1], "declare"))
        encoding_prepare();
    bool confined = confine_worker(&(struct confinement){0}, &err);
    const struct service_setup setup = {.entries = entries, .context = &worker};
    worker.service = service_open(worker.loop, fd, &setup, confined ? NULL : &err);
    while (service_is_open(worker.service))
        loop_turn(worker.loop);
    _exit(STATUS_DONE);
}
