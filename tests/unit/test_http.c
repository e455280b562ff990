/* The client against a server on loopback that runs on the same loop. TLS is in e2e/test_http.py. */
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "core/proto/address_host.h"
#include "net/http/client.h"
#include "support/check.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { LONG_MS = 60000, SHORT_MS = 30 };
#define OK_HEAD "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n"

/* Unless 0, the time on the clock of the loop and the client, for which this program stands in. */
static int64_t stopped_clock_ms;

int64_t clock_steady_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return stopped_clock_ms ? stopped_clock_ms : (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

struct scene {
    struct loop *loop;
    struct http *http;
    int listener;
    int peer;
    int client; /* the other end of `peer`, once `begin_stream` has found it */
    struct watch *reading;
    const char *cue; /* the server answers once it has heard this */
    const char *answer;
    bool hang_up;
    struct buf heard;
    struct url url;
    struct http_request request;
    struct http_route route;
    struct transfer *transfer;
    bool cancel_on_head;
    const char *meanwhile; /* the server sends this while the next piece of the body is being handled */
    int restarts;
    bool refusing;
    struct buf asked; /* the addresses that the route was asked about */
    int connections;
    int dialled;
    bool over;
    struct http_totals totals; /* of all transfers that have ended */
    struct buf seen;           /* what the handlers were told */
};

static void hear(void *context, int detail)
{
    struct scene *scene = context;
    ssize_t count = read(scene->peer, buf_reserve(&scene->heard, KIB(4)), KIB(4));
    if (count <= 0) {
        watch_cancel(&scene->reading);
        return;
    }
    buf_commit(&scene->heard, (size_t)count);
    if (!view_ends(buf_view(&scene->heard), scene->cue))
        return;
    assert_true(fd_write_all(scene->peer, view_of(scene->answer), "the answer", NULL));
    if (scene->hang_up)
        shutdown(scene->peer, SHUT_WR);
}

static void admit(void *context, int detail)
{
    struct scene *scene = context;
    watch_cancel(&scene->reading);
    fd_close(&scene->peer);
    scene->connections++;
    scene->peer = accept(scene->listener, NULL, NULL);
    setsockopt(scene->peer, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    scene->reading = loop_descriptor(scene->loop, scene->peer, POLLIN, hear, scene);
}

static bool judge_address(void *context, const struct address *address)
{
    struct scene *scene = context;
    struct host host = address_host(address);
    host_write(&scene->asked, &host);
    return !scene->refusing && string_equal(host.name, "127.0.0.1");
}

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(1, sizeof *scene);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    scene->peer = -1;
    scene->cue = "ping";
    scene->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (scene->listener < 0 || bind(scene->listener, (struct sockaddr *)&address, size) || listen(scene->listener, 4) ||
        getsockname(scene->listener, (struct sockaddr *)&address, &size) || !loop_open(&scene->loop, NULL))
        return 1;
    loop_descriptor(scene->loop, scene->listener, POLLIN, admit, scene);
    scene->http = http_open(scene->loop);
    scene->route = (struct http_route){.admit = judge_address, .context = scene, .shared = true};
    scene->request = (struct http_request){.method = "POST",
                                           .url = &scene->url,
                                           .body = VIEW("ping"),
                                           .first_byte_ms = LONG_MS,
                                           .idle_ms = LONG_MS,
                                           .max_bytes = KIB(1)};
    AUTO_FREE char *url = string_format("http://127.0.0.1:%d/v1/chat", ntohs(address.sin_port));
    return !url_parse(&scene->url, view_of(url), NULL);
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    stopped_clock_ms = 0;
    http_close(scene->http);
    loop_close(scene->loop);
    fd_close(&scene->listener);
    fd_close(&scene->peer);
    buf_free(&scene->heard);
    buf_free(&scene->seen);
    buf_free(&scene->asked);
    url_free(&scene->url);
    free(scene);
    return 0;
}

static bool start(struct scene *scene);

static void on_head(void *context, const struct http_head *head)
{
    struct scene *scene = context;
    buf_format(&scene->seen, "%d ", head->status);
    json_write(&scene->seen, head->headers);
    buf_format(&scene->seen, " %s ", head->redirect ? head->redirect : "-");
    if (scene->cancel_on_head)
        http_cancel(scene->transfer);
    scene->over = scene->cancel_on_head;
}

/* Returns once the client's kernel has the bytes. */
static void send_piece(struct scene *scene, const char *piece)
{
    assert_true(fd_write_all(scene->peer, view_of(piece), "a piece", NULL));
    assert_int_equal(poll(&(struct pollfd){.fd = scene->client, .events = POLLIN}, 1, LONG_MS), 1);
}

static void on_data(void *context, struct view bytes)
{
    struct scene *scene = context;
    buf_append(&scene->seen, bytes);
    if (scene->meanwhile)
        send_piece(scene, scene->meanwhile);
    scene->meanwhile = NULL;
}

static void on_done(void *context, const struct error *failure)
{
    struct scene *scene = context;
    struct http_totals totals = http_totals(scene->transfer);
    scene->totals.sent += totals.sent;
    scene->totals.received += totals.received;
    if (failure)
        buf_format(&scene->seen, " %s: %s", error_kind_name(failure->kind), failure->message);
    else
        buf_append_string(&scene->seen, " done;");
    scene->over = scene->restarts-- == 0;
    assert_true(scene->over || start(scene));
}

static bool start(struct scene *scene)
{
    struct http_handlers handlers = {on_head, on_data, on_done};
    scene->transfer = http_start(scene->http, &scene->request, &scene->route, &handlers, scene, NULL);
    return scene->transfer;
}

static const char *exchange(struct scene *scene, const char *answer)
{
    scene->answer = answer;
    assert_true(start(scene));
    assert_int_equal(scene->seen.len, 0);
    while (!scene->over)
        loop_turn(scene->loop);
    return buf_string(&scene->seen);
}

static void only_the_final_head_is_delivered(void **state)
{
    assert_string_equal(exchange(*state, "HTTP/1.1 103 Early\r\nLink: x\r\n\r\nHTTP/1.1 429 No\r\nX-A: 1\r\nx-a:  2\r\n"
                                         "Content-Length: 4\r\n\r\npong"),
                        "429 {\"x-a\":\"1, 2\",\"content-length\":\"4\"} - pong done;");
}

static void a_handler_may_start_a_transfer_and_it_reuses_the_connection(void **state)
{
    struct scene *scene = *state;
    scene->restarts = 1;
    assert_contains(exchange(scene, OK_HEAD "pong"), "done;200 {\"content-length\":\"4\"} - pong done;");
    assert_int_equal(scene->totals.sent, scene->heard.len);
    assert_int_equal(scene->totals.received, 2 * view_of(scene->answer).len);
    assert_int_equal(scene->connections, 1);
}

static void nothing_follows_a_cancel(void **state)
{
    struct scene *scene = *state;
    scene->cancel_on_head = true;
    assert_string_equal(exchange(scene, OK_HEAD "pong"), "200 {\"content-length\":\"4\"} - ");
}

static void a_redirect_is_resolved_and_not_followed(void **state)
{
    struct scene *scene = *state;
    AUTO_FREE char *expected = string_format(" http://127.0.0.1:%d/v2  done", scene->url.host.port);
    assert_contains(exchange(scene, "HTTP/1.1 307 Go\r\nLocation: ../v2\r\nContent-Length: 0\r\n\r\n"), expected);
    assert_int_equal(view_find(buf_view(&scene->heard), VIEW("/v2")), NOT_FOUND);
}

static void headers_alone_do_not_satisfy_the_first_byte_limit(void **state)
{
    struct scene *scene = *state;
    scene->request.first_byte_ms = SHORT_MS;
    assert_contains(exchange(scene, OK_HEAD), "did not begin to answer within 0.03 seconds");
}

static void the_idle_limit_starts_with_the_body(void **state)
{
    struct scene *scene = *state;
    scene->request.idle_ms = SHORT_MS;
    assert_contains(exchange(scene, OK_HEAD "po"), "po timeout: the answer from");
}

static void an_answer_over_the_cap_fails(void **state)
{
    struct scene *scene = *state;
    scene->request.max_bytes = 3;
    assert_contains(exchange(scene, OK_HEAD "pong"), " limit: the answer from");
}

static void a_dropped_connection_is_a_fault_that_may_pass(void **state)
{
    struct scene *scene = *state;
    scene->hang_up = true;
    assert_contains(exchange(scene, OK_HEAD "po"), "po network: the connection to");
}

static void a_header_cannot_smuggle_another(void **state)
{
    struct scene *scene = *state;
    AUTO_STRINGS struct strings headers = {0};
    scene->request.headers = &headers;
    strings_add(&headers, "X-A: 1");
    exchange(scene, OK_HEAD "pong");
    assert_contains(buf_string(&scene->heard), "\r\nX-A: 1\r\n");
    strings_add(&headers, "X-B: 1\r\nX-C: 2");
    assert_false(start(scene));
}

static const char *exchange_again(struct scene *scene)
{
    buf_truncate(&scene->seen, 0);
    scene->restarts = 0;
    scene->over = false;
    return exchange(scene, OK_HEAD "pong");
}

static void a_name_is_judged_by_the_address_that_it_resolves_to(void **state)
{
    struct scene *scene = *state;
    scene->url.host = (struct host){"localhost", scene->url.host.port};
    scene->refusing = true;
    assert_contains(exchange_again(scene), " denied: ");
    AUTO_FREE char *address = string_format("127.0.0.1:%d", scene->url.host.port);
    assert_contains(buf_string(&scene->asked), address);
    scene->refusing = false;
    assert_contains(exchange_again(scene), "pong done");
    assert_int_equal(scene->connections, 1);
}

static void a_route_without_a_check_connects_to_nothing(void **state)
{
    struct scene *scene = *state;
    scene->route = (struct http_route){0};
    assert_contains(exchange_again(scene), " denied: ");
}

static void a_connection_does_not_pass_between_verdicts(void **state)
{
    struct scene *scene = *state;
    struct http_route *route = &scene->route;
    for (int first_shared = 0; first_shared < 2; first_shared++) {
        route->shared = first_shared;
        scene->refusing = false;
        assert_contains(exchange_again(scene), "pong done");
        route->shared = !first_shared;
        scene->refusing = true;
        assert_contains(exchange_again(scene), " denied: ");
    }
}

static void on_dialled(void *context, int fd, const struct error *failure)
{
    struct scene *scene = context;
    scene->dialled = fd;
    scene->over = true;
    if (failure)
        buf_format(&scene->seen, "%s: %s", error_kind_name(failure->kind), failure->message);
}

static int dial(struct scene *scene, const struct host *host)
{
    scene->over = false;
    assert_non_null(http_dial(scene->http, host, &scene->route, on_dialled, scene, NULL));
    while (!scene->over)
        loop_turn(scene->loop);
    return scene->dialled;
}

static void a_dialled_descriptor_is_checked_and_outlives_its_transfer(void **state)
{
    struct scene *scene = *state;
    scene->refusing = true;
    assert_int_equal(dial(scene, &scene->url.host), -1);
    assert_contains(buf_string(&scene->seen), "denied: ");
    scene->refusing = false;
    int fd = dial(scene, &scene->url.host);
    assert_true(fcntl(fd, F_GETFL) & O_NONBLOCK);
    assert_true(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    assert_true(fd_write_all(fd, VIEW("hello"), "the greeting", NULL));
    while (scene->heard.len < 5)
        loop_turn(scene->loop);
    assert_string_equal(buf_string(&scene->heard), "hello");
    assert_int_equal(scene->connections, 1);
    fd_close(&fd);
    while (scene->reading)
        loop_turn(scene->loop);
}

static void a_tunnel_through_a_proxy_keeps_what_the_server_says_first(void **state)
{
    struct scene *scene = *state;
    AUTO_FREE char *proxy = string_format("http://127.0.0.1:%d", scene->url.host.port);
    scene->route.proxy = proxy;
    scene->cue = "\r\n\r\n";
    scene->answer = "HTTP/1.1 200 Connected\r\n\r\nbanner";
    int fd = dial(scene, &(struct host){"far.invalid", 22});
    assert_contains(buf_string(&scene->heard), "CONNECT far.invalid:22 ");
    char banner[16] = {0};
    assert_int_equal(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, LONG_MS), 1);
    assert_int_equal(read(fd, banner, sizeof banner - 1), 6);
    assert_string_equal(banner, "banner");
    fd_close(&fd);

    scene->answer = "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n";
    assert_int_equal(dial(scene, &(struct host){"far.invalid", 22}), -1);
    assert_contains(buf_string(&scene->seen), "answered 403 when asked for far.invalid:22");
}

static bool has_seen(const struct scene *scene, const char *end)
{
    return view_ends(buf_view(&scene->seen), end);
}

static uint16_t port_of(int fd, int (*ask)(int, struct sockaddr *, socklen_t *))
{
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    return ask(fd, (struct sockaddr *)&address, &size) == 0 && address.sin_family == AF_INET ? address.sin_port : 0;
}

static void begin_stream(struct scene *scene, bool trickles)
{
    stopped_clock_ms = clock_steady_ms();
    scene->request.trickles = trickles;
    scene->answer = "HTTP/1.1 200 OK\r\n\r\nbegun";
    assert_true(start(scene));
    while (!has_seen(scene, "begun"))
        loop_turn(scene->loop);
    while (port_of(scene->client, getsockname) != port_of(scene->peer, getpeername))
        assert_true(++scene->client < 1024);
}

/* Moves the clock on, and lets the loop do all that it then can. */
static void let_pass(struct scene *scene, int64_t ms)
{
    stopped_clock_ms += ms;
    for (int turn = 0; turn < 4; turn++) {
        loop_timer(scene->loop, 0, NULL, NULL);
        loop_turn(scene->loop);
    }
}

static bool arrives_at_once(struct scene *scene, const char *piece)
{
    send_piece(scene, piece);
    let_pass(scene, 0);
    return has_seen(scene, piece);
}

static void a_trickle_is_read_at_once_at_first_and_then_once_a_frame(void **state)
{
    struct scene *scene = *state;
    begin_stream(scene, true);
    assert_true(arrives_at_once(scene, "a"));
    let_pass(scene, 250);
    assert_true(arrives_at_once(scene, "b"));
    assert_false(arrives_at_once(scene, "c"));
    let_pass(scene, 39);
    assert_true(has_seen(scene, "b"));
    let_pass(scene, 1);
    assert_true(has_seen(scene, "bc"));

    shutdown(scene->peer, SHUT_WR);
    stopped_clock_ms += 40;
    while (!scene->over)
        loop_turn(scene->loop);
    assert_true(has_seen(scene, "begunabc done;"));
}

static void a_socket_with_more_to_read_does_not_rest(void **state)
{
    struct scene *scene = *state;
    begin_stream(scene, true);
    let_pass(scene, 250);
    scene->meanwhile = "b";
    send_piece(scene, "a");
    let_pass(scene, 0);
    assert_true(has_seen(scene, "ab"));
}

static void only_an_answer_that_may_trickle_rests(void **state)
{
    struct scene *scene = *state;
    begin_stream(scene, false);
    let_pass(scene, 250);
    assert_true(arrives_at_once(scene, "a") && arrives_at_once(scene, "b"));
}

static void a_rest_ends_with_its_transfer(void **state)
{
    struct scene *scene = *state;
    begin_stream(scene, true);
    let_pass(scene, 250);
    assert_true(arrives_at_once(scene, "a"));
    http_cancel(scene->transfer);
    let_pass(scene, 40);
    stopped_clock_ms = 0;
    assert_contains(exchange_again(scene), "pong done");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_the_final_head_is_delivered),
        TEST(a_handler_may_start_a_transfer_and_it_reuses_the_connection),
        TEST(nothing_follows_a_cancel),
        TEST(a_redirect_is_resolved_and_not_followed),
        TEST(headers_alone_do_not_satisfy_the_first_byte_limit),
        TEST(the_idle_limit_starts_with_the_body),
        TEST(an_answer_over_the_cap_fails),
        TEST(a_dropped_connection_is_a_fault_that_may_pass),
        TEST(a_header_cannot_smuggle_another),
        TEST(a_name_is_judged_by_the_address_that_it_resolves_to),
        TEST(a_route_without_a_check_connects_to_nothing),
        TEST(a_connection_does_not_pass_between_verdicts),
        TEST(a_dialled_descriptor_is_checked_and_outlives_its_transfer),
        TEST(a_tunnel_through_a_proxy_keeps_what_the_server_says_first),
        TEST(a_trickle_is_read_at_once_at_first_and_then_once_a_frame),
        TEST(a_socket_with_more_to_read_does_not_rest),
        TEST(only_an_answer_that_may_trickle_rests),
        TEST(a_rest_ends_with_its_transfer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
