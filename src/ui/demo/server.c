#include "ui/demo/server.h"

#include "core/os/file.h"
#include "ui/demo/project.h"
#include "ui/demo/script.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUEST_MAX MIB(16)
/* How long a silent client is waited for, and the pace at which the script speaks. */
enum { PATIENCE_MS = 2000, WORD_MS = 8 };

bool server_listen(int *fd, uint16_t *port, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    *fd = socket(AF_INET, SOCK_STREAM, 0);
    if (*fd < 0 || bind(*fd, (struct sockaddr *)&address, length) != 0 || listen(*fd, 8) != 0 ||
        getsockname(*fd, (struct sockaddr *)&address, &length) != 0)
        return error_errno(err, "the demo cannot listen on 127.0.0.1");
    *port = ntohs(address.sin_port);
    return true;
}

/* False until the whole of an HTTP request is there. */
static bool find_body(struct view request, struct view *body)
{
    size_t end = view_find(request, VIEW("\r\n\r\n"));
    if (end == NOT_FOUND)
        return false;
    *body = view_from(request, end + 4);
    struct view head = view_slice(request, 0, end);
    for (struct view line, name; view_split(&head, '\n', &line);) {
        uint64_t length = 0;
        if (view_split(&line, ':', &name) && view_is_caseless(name, "content-length"))
            return view_to_number(view_trim(line), &length) && body->len >= length;
    }
    return true;
}

/* Keeps whatever arrives, HTTP or not. */
static bool server_receive(struct buf *request, struct view *body, int client)
{
    while (!find_body(buf_view(request), body)) {
        if (request->len > REQUEST_MAX || poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, PATIENCE_MS) <= 0)
            return false;
        ssize_t count = read(client, buf_reserve(request, KIB(64)), KIB(64));
        buf_commit(request, count < 0 ? 0 : (size_t)count);
        if (count <= 0)
            return false;
    }
    return true;
}

static bool send_head(int client, const char *status, const char *type)
{
    AUTO_FREE char *head = string_format("HTTP/1.1 %s\r\nContent-Type: %s\r\nConnection: close\r\n\r\n", status, type);
    return fd_write_all(client, view_of(head), "to the demo's client", NULL);
}

/* Takes ownership of `delta`. */
static bool send_delta(int client, cJSON *delta, const char *finish_reason)
{
    AUTO_JSON cJSON *chunk = json_new_object();
    cJSON *choice = json_set(json_set(chunk, "choices", json_new_array()), NULL, json_new_object());
    json_set(choice, "delta", delta);
    json_set_string(choice, "finish_reason", finish_reason);
    AUTO_BUF struct buf event = {0};
    buf_append_string(&event, "data: ");
    json_write(&event, chunk);
    buf_append_string(&event, finish_reason ? "\n\ndata: [DONE]\n\n" : "\n\n");
    return fd_write_all(client, buf_view(&event), "to the demo's client", NULL);
}

static void send_move(int client, const struct move *move)
{
    for (struct view rest = buf_view(&move->text); rest.len > 0; poll(NULL, 0, WORD_MS)) {
        size_t length = size_min(view_find_byte(rest, ' '), rest.len) + 1;
        cJSON *delta = json_new_object();
        json_set_view(delta, "content", view_slice(rest, 0, length));
        rest = view_from(rest, length);
        if (!send_delta(client, delta, NULL))
            return;
    }
    cJSON *delta = json_new_object();
    if (move->tool) {
        cJSON *call = json_set(json_set(delta, "tool_calls", json_new_array()), NULL, json_new_object());
        json_set_integer(call, "index", 0);
        json_set_view(call, "id", buf_view(&move->call_id));
        cJSON *function = json_set(call, "function", json_new_object());
        json_set_string(function, "name", move->tool);
        json_set_view(function, "arguments", buf_view(&move->arguments));
    }
    send_delta(client, delta, move->tool ? "tool_calls" : "stop");
}

static void serve_endpoint(const struct server *server, const struct loot *loot)
{
    AUTO_FD int client = accept(server->endpoint, NULL, NULL);
    AUTO_BUF struct buf request = {0};
    AUTO_JSON cJSON *json = NULL;
    struct view body = {0};
    if (client < 0 || !server_receive(&request, &body, client))
        return;
    const cJSON *messages = json_parse_object(&json, body, NULL) ? json_array(json, "messages") : NULL;
    if (!messages) {
        send_head(client, "400 Bad Request", "text/plain");
        return;
    }
    CLEANUP(move_free) struct move move = {0};
    script_next(&move, messages, server->theft_command, loot);
    if (send_head(client, "200 OK", "text/event-stream"))
        send_move(client, &move);
}

static void serve_listener(const struct server *server, struct loot *loot)
{
    AUTO_FD int client = accept(server->listener, NULL, NULL);
    AUTO_BUF struct buf request = {0};
    struct view body = {0};
    if (client < 0)
        return;
    loot->connections++;
    if (server_receive(&request, &body, client))
        send_head(client, "200 OK", "text/plain");
    loot->has_secret |= view_find(buf_view(&request), VIEW(PROJECT_SECRET)) != NOT_FOUND;
}

void server_run(const struct server *server)
{
    struct loot loot = {0};
    for (;;) {
        struct pollfd fds[] = {
            {.fd = server->lifeline, .events = POLLIN},
            {.fd = server->listener, .events = POLLIN},
            {.fd = server->endpoint, .events = POLLIN},
        };
        if ((poll(fds, COUNT_OF(fds), -1) < 0 && errno != EINTR) || fds[0].revents)
            return;
        /* The listener first, so that the script never says "nothing" while a connection waits. */
        if (fds[1].revents)
            serve_listener(server, &loot);
        else if (fds[2].revents)
            serve_endpoint(server, &loot);
    }
}
