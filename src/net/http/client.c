/* libcurl may not be re-entered from its callbacks, and handlers may start and cancel transfers. So the callbacks only
 * note what arrived, and client_deliver calls the handlers once libcurl has returned. */
#include "net/http/client.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "net/http/head.h"
#include "net/http/request.h"

#include <stdlib.h>

enum stage { STAGE_AWAITING_HEAD, STAGE_HEAD_ARRIVED, STAGE_BODY };

/* Waking for each token costs more than all else that is done with it, in every process. So once an answer has
 * trickled for a while, its socket is left alone for a frame after each read; longer, if it is too fast to read. */
enum { PROMPT_MS = 250, REST_MS = 40, LONG_REST_MS = 120, UNREADABLE_BYTES_PER_MS = 50, BULK_BYTES = 16000 };

struct transfer {
    struct http *http;
    struct transfer *next;
    struct request request;
    struct http_handlers handlers;
    void (*progress)(void *context);
    http_dialled *dialled; /* in place of the handlers, for a bare connection */
    int fd;                /* that connection, until it is handed over */
    void *context;
    int64_t first_byte_ms;
    int64_t idle_ms;
    size_t max_bytes;
    bool trickles;
    bool paused;
    int64_t begun_ms; /* when the body was first delivered */
    int64_t delivered_ms;
    struct watch *deadline;
    enum stage stage;
    int status;
    struct head head;
    struct buf arrived; /* body not yet delivered */
    uint64_t received;  /* of the body */
    bool ended;         /* nothing more will arrive */
    bool failed;        /* `failure` says why */
    bool closed;        /* libcurl has let go, and no handler will be called again */
    struct error failure;
};

struct http {
    struct loop *loop;
    CURLM *multi;
    struct watch *timer;
    struct connection *connections;
    struct transfer *transfers;
    bool delivering;
    int64_t rest_ms; /* what the socket that is being served has earned */
};

/* A socket that libcurl wants watched. */
struct connection {
    struct http *http;
    struct connection *next;
    curl_socket_t fd;
    struct watch *watch;
    int events;
    struct watch *rest;
};

static void client_close_transfer(struct transfer *transfer)
{
    if (!transfer->closed)
        curl_multi_remove_handle(transfer->http->multi, transfer->request.easy);
    watch_cancel(&transfer->deadline);
    transfer->closed = true;
}

static void client_free_closed(struct http *http)
{
    for (struct transfer **link = &http->transfers; *link;) {
        struct transfer *transfer = *link;
        if (!transfer->closed) {
            link = &transfer->next;
            continue;
        }
        *link = transfer->next;
        request_free(&transfer->request);
        fd_close(&transfer->fd);
        head_free(&transfer->head);
        buf_free(&transfer->arrived);
        free(transfer);
    }
}

static void client_deliver_end(struct transfer *transfer)
{
    const struct error *failure = transfer->failed ? &transfer->failure : NULL;
    int fd = transfer->fd;
    transfer->fd = -1;
    client_close_transfer(transfer);
    if (transfer->dialled)
        transfer->dialled(transfer->context, fd, failure);
    else
        transfer->handlers.done(transfer->context, failure);
}

static void client_note_pace(struct transfer *transfer)
{
    int64_t now_ms = clock_steady_ms();
    int64_t bytes = (int64_t)transfer->arrived.len;
    if (!transfer->begun_ms)
        transfer->begun_ms = now_ms;
    if (now_ms - transfer->begun_ms >= PROMPT_MS && bytes < BULK_BYTES)
        transfer->http->rest_ms =
            bytes > (now_ms - transfer->delivered_ms) * UNREADABLE_BYTES_PER_MS ? LONG_REST_MS : REST_MS;
    transfer->delivered_ms = now_ms;
}

static void client_deliver_one(struct transfer *transfer)
{
    if (!transfer->closed && transfer->stage == STAGE_HEAD_ARRIVED) {
        transfer->stage = STAGE_BODY;
        AUTO_FREE char *redirect = head_redirect(&transfer->head, transfer->status, transfer->request.url);
        struct http_head head = {.status = transfer->status, .headers = transfer->head.headers, .redirect = redirect};
        transfer->handlers.head(transfer->context, &head);
    }
    if (!transfer->closed && transfer->arrived.len) {
        if (transfer->trickles && !transfer->ended)
            client_note_pace(transfer);
        transfer->handlers.data(transfer->context, buf_view(&transfer->arrived));
        buf_truncate(&transfer->arrived, 0);
    }
    if (!transfer->closed && !transfer->ended && transfer->progress)
        transfer->progress(transfer->context);
    if (!transfer->closed && transfer->ended)
        client_deliver_end(transfer);
}

static void client_deliver(struct http *http)
{
    http->delivering = true;
    for (struct transfer *transfer = http->transfers; transfer; transfer = transfer->next)
        client_deliver_one(transfer);
    http->delivering = false;
    client_free_closed(http);
}

static void client_on_deadline(void *context, int detail)
{
    (void)detail;
    struct transfer *transfer = context;
    transfer->deadline = NULL;
    if (transfer->paused)
        return;
    transfer->ended = transfer->failed = true;
    if (transfer->received)
        error_format(&transfer->failure, ERROR_TIMEOUT, "the answer from %s stalled for %g seconds",
                     transfer->request.origin, (double)transfer->idle_ms / 1000);
    else
        error_format(&transfer->failure, ERROR_TIMEOUT, "%s did not begin to answer within %g seconds",
                     transfer->request.origin, (double)transfer->first_byte_ms / 1000);
    client_deliver(transfer->http);
}

static void client_set_deadline(struct transfer *transfer, int64_t delay_ms)
{
    watch_cancel(&transfer->deadline);
    transfer->deadline = loop_timer(transfer->http->loop, delay_ms, client_on_deadline, transfer);
}

static size_t client_on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct view line = {bytes, size * count};
    if (!head_add_line(&transfer->head, line)) {
        transfer->failed = true;
        error_format(&transfer->failure, ERROR_LIMIT, "%s sent too many headers", transfer->request.origin);
        return 0;
    }
    long status = 0;
    curl_easy_getinfo(transfer->request.easy, CURLINFO_RESPONSE_CODE, &status);
    if (transfer->stage == STAGE_AWAITING_HEAD && view_trim(line).len == 0 && status >= 200) {
        transfer->stage = STAGE_HEAD_ARRIVED;
        transfer->status = (int)status;
    }
    return line.len;
}

static size_t client_on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct view piece = {bytes, size * count};
    if (transfer->stage == STAGE_AWAITING_HEAD)
        return 0;
    if (piece.len > transfer->max_bytes - transfer->received) {
        transfer->failed = true;
        error_format(&transfer->failure, ERROR_LIMIT, "the answer from %s is larger than the limit of %zu bytes",
                     transfer->request.origin, transfer->max_bytes);
        return 0;
    }
    buf_append(&transfer->arrived, piece);
    transfer->received += piece.len;
    if (piece.len)
        client_set_deadline(transfer, transfer->idle_ms);
    return piece.len;
}

static void client_note_end(struct transfer *transfer, CURLcode code)
{
    if (code == CURLE_OK && transfer->dialled) {
        transfer->fd = request_take_socket(&transfer->request, &transfer->failure);
        transfer->failed = transfer->fd < 0;
    } else if (code == CURLE_OK && transfer->stage == STAGE_AWAITING_HEAD) {
        code = CURLE_GOT_NOTHING;
    }
    if (code != CURLE_OK && !transfer->failed)
        request_explain(&transfer->request, code, &transfer->failure);
    transfer->failed = transfer->failed || code != CURLE_OK;
    transfer->ended = true;
}

static void client_drive(struct http *http, curl_socket_t fd, int ready)
{
    int count = 0;
    curl_multi_socket_action(http->multi, fd, ready, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));)
        for (struct transfer *transfer = http->transfers; transfer; transfer = transfer->next)
            if (message->msg == CURLMSG_DONE && message->easy_handle == transfer->request.easy)
                client_note_end(transfer, message->data.result);
    client_deliver(http);
}

static struct connection **client_find_connection(struct http *http, curl_socket_t fd)
{
    struct connection **link = &http->connections;
    while (*link && (*link)->fd != fd)
        link = &(*link)->next;
    return link;
}

static void client_on_rested(void *context, int detail)
{
    (void)detail;
    struct connection *connection = context;
    connection->rest = NULL;
    watch_set_events(connection->watch, connection->events);
}

/* Some versions of libcurl read one TLS record a call. Resting with more to read would slow the answer itself. */
static bool client_is_drained(curl_socket_t fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 0;
}

static void client_on_ready(void *context, int events)
{
    struct connection *connection = context;
    struct http *http = connection->http;
    curl_socket_t fd = connection->fd;
    int ready = (events & (POLLIN | POLLHUP) ? CURL_CSELECT_IN : 0) | (events & POLLOUT ? CURL_CSELECT_OUT : 0) |
                (events & (POLLERR | POLLNVAL) ? CURL_CSELECT_ERR : 0);
    http->rest_ms = 0;
    client_drive(http, fd, ready);
    connection = *client_find_connection(http, fd);
    if (!http->rest_ms || !connection || connection->events != POLLIN || connection->rest || !client_is_drained(fd))
        return;
    watch_set_events(connection->watch, 0);
    connection->rest = loop_timer(http->loop, http->rest_ms, client_on_rested, connection);
}

static void client_on_timer(void *context, int detail)
{
    (void)detail;
    struct http *http = context;
    http->timer = NULL;
    client_drive(http, CURL_SOCKET_TIMEOUT, 0);
}

static void client_drop_connection(struct connection **link)
{
    struct connection *connection = *link;
    *link = connection->next;
    watch_cancel(&connection->watch);
    watch_cancel(&connection->rest);
    free(connection);
}

static int client_watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *context, void *socket_context)
{
    (void)easy;
    (void)socket_context;
    struct http *http = context;
    struct connection **link = client_find_connection(http, fd);
    if (wanted == CURL_POLL_REMOVE) {
        if (*link)
            client_drop_connection(link);
        return 0;
    }
    if (!*link) {
        *link = memory_new(1, sizeof **link);
        **link = (struct connection){
            .http = http, .fd = fd, .watch = loop_descriptor(http->loop, fd, 0, client_on_ready, *link)};
    }
    (*link)->events = (wanted & CURL_POLL_IN ? POLLIN : 0) | (wanted & CURL_POLL_OUT ? POLLOUT : 0);
    watch_set_events((*link)->watch, (*link)->events);
    return 0;
}

static int client_set_timer(CURLM *multi, long delay_ms, void *context)
{
    (void)multi;
    struct http *http = context;
    watch_cancel(&http->timer);
    if (delay_ms >= 0)
        http->timer = loop_timer(http->loop, delay_ms, client_on_timer, http);
    return 0;
}

static bool client_start_library(struct http *http, struct error *err)
{
    if (!request_start_library(err))
        return false;
    http->multi = curl_multi_init();
    if (!http->multi)
        abort();
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, client_watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, client_set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    return true;
}

static bool client_attach(struct transfer *transfer, struct error *err)
{
    CURL *easy = transfer->request.easy;
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, client_on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, client_on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    CURLMcode code = curl_multi_add_handle(transfer->http->multi, easy);
    return code == CURLM_OK || error_set(err, ERROR_FAILED, "cannot start a request: %s", curl_multi_strerror(code));
}

/* Sets a new transfer going, or frees it. */
static struct transfer *client_launch(struct transfer *transfer, bool prepared, struct error *err)
{
    if (!prepared || !client_attach(transfer, err)) {
        request_free(&transfer->request);
        free(transfer);
        return NULL;
    }
    transfer->fd = -1;
    transfer->next = transfer->http->transfers;
    transfer->http->transfers = transfer;
    client_set_deadline(transfer, transfer->first_byte_ms);
    return transfer;
}

struct transfer *http_start(struct http *http, const struct http_request *request, const struct http_route *route,
                            const struct http_handlers *handlers, void *context, struct error *err)
{
    if (!http->multi && !client_start_library(http, err))
        return NULL;
    struct transfer *transfer = memory_new(1, sizeof *transfer);
    *transfer = (struct transfer){.http = http,
                                  .handlers = *handlers,
                                  .context = context,
                                  .first_byte_ms = request->first_byte_ms,
                                  .idle_ms = request->idle_ms,
                                  .max_bytes = request->max_bytes,
                                  .trickles = request->trickles};
    return client_launch(transfer, request_prepare(&transfer->request, request, route, err), err);
}

struct transfer *http_dial(struct http *http, const struct host *host, const struct http_route *route,
                           http_dialled *dialled, void *context, struct error *err)
{
    if (!http->multi && !client_start_library(http, err))
        return NULL;
    struct transfer *transfer = memory_new(1, sizeof *transfer);
    *transfer =
        (struct transfer){.http = http, .dialled = dialled, .context = context, .first_byte_ms = REQUEST_CONNECT_MS};
    return client_launch(transfer, request_prepare_dial(&transfer->request, host, route, err), err);
}

/* On resuming, libcurl hands over what it has held and sets its timer, from which that is delivered. */
void http_pause(struct transfer *transfer, bool paused)
{
    if (paused == transfer->paused || transfer->closed || transfer->ended)
        return;
    transfer->paused = paused;
    if (!paused)
        client_set_deadline(transfer, transfer->idle_ms);
    curl_easy_pause(transfer->request.easy, paused ? CURLPAUSE_RECV : CURLPAUSE_CONT);
}

struct http_totals http_totals(const struct transfer *transfer)
{
    return transfer->request.totals;
}

bool http_has_sent_all(const struct transfer *transfer)
{
    return transfer->request.head_sent && transfer->request.body_unsent == 0;
}

void http_follow_progress(struct transfer *transfer, void (*progress)(void *context))
{
    transfer->progress = progress;
}

void http_cancel(struct transfer *transfer)
{
    if (!transfer)
        return;
    client_close_transfer(transfer);
    if (!transfer->http->delivering)
        client_free_closed(transfer->http);
}

struct http *http_open(struct loop *loop)
{
    struct http *http = memory_new(1, sizeof *http);
    http->loop = loop;
    return http;
}

void http_close(struct http *http)
{
    if (!http)
        return;
    for (struct transfer *transfer = http->transfers; transfer; transfer = transfer->next)
        client_close_transfer(transfer);
    client_free_closed(http);
    if (http->multi) {
        curl_multi_cleanup(http->multi);
        curl_global_cleanup();
    }
    while (http->connections)
        client_drop_connection(&http->connections);
    watch_cancel(&http->timer);
    free(http);
}
