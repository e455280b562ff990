#include "net/sinks/link.h"

#include "core/decide/policy/sink.h"
#include "core/os/file.h"
#include "core/proto/address_host.h"
#include "core/store/proxy_variables.h"
#include "net/http/upstream_choice.h"
#include "net/sinks/datagram.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define LONGEST_ANSWER KIB(64)
/* The owner's own deadline comes first. */
enum { TRANSFER_MS = 60000, LONGEST_RETRY_AFTER_S = 300 };

void sink_link_drop(struct sink_link *link)
{
    http_cancel(link->transfer);
    link->transfer = NULL;
    link->batch = NULL;
    watch_cancel(&link->watch);
    fd_close(&link->fd);
    buf_free(&link->message);
    buf_free(&link->answer);
}

static void link_finish(struct sink_link *link, enum delivery delivery, const struct error *failure)
{
    sink_link_drop(link);
    link->done(link->context, delivery, failure);
}

/* A company's collector is often on a private network. What is declared as local must be local. */
static bool link_admit(void *context, const struct address *address)
{
    const struct sink_link *link = context;
    enum address_class class = address_classify(address);
    if (policy_sink_is_local(link->sink))
        return class == ADDRESS_LOOPBACK;
    return class != ADDRESS_METADATA && class != ADDRESS_MULTICAST && class != ADDRESS_UNSPECIFIED;
}

static void link_format_next(struct sink_link *link)
{
    const struct spool_piece *piece = &link->batch->pieces[link->next++];
    AUTO_BUF struct buf text = {0};
    (link->sink->type == SINK_JOURNALD ? sink_format_journald : sink_format_syslog)(&text, &link->origin, piece);
    if (link->sink->transport == SINK_BY_TCP)
        buf_format(&link->message, "%zu ", text.len);
    buf_append(&link->message, buf_view(&text));
}

/* Writes until the batch has gone or the socket is full. */
static bool link_write_some(struct sink_link *link, struct error *err)
{
    while (link->message.len || link->next < link->batch->count) {
        if (!link->message.len)
            link_format_next(link);
        ssize_t count = write(link->fd, link->message.data, link->message.len);
        if (count < 0)
            return errno == EAGAIN || errno == EINTR || error_errno(err, "cannot send");
        buf_consume(&link->message, (size_t)count);
    }
    return datagram_check(link->fd, err);
}

/* A syslog server says nothing, so this only notices that it has gone. */
static bool link_still_connected(const struct sink_link *link, struct error *err)
{
    char ignored[512];
    ssize_t count = read(link->fd, ignored, sizeof ignored);
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR)) ||
           error_set(err, ERROR_NETWORK, "the server closed the connection");
}

static void link_on_socket(void *context, int events)
{
    struct sink_link *link = context;
    bool stream = link->sink->transport == SINK_BY_TCP;
    struct error err;
    bool open = !stream || !(events & ~POLLOUT) || link_still_connected(link, &err);
    if (!link->batch) {
        if (!open)
            sink_link_drop(link);
    } else if (!open || !link_write_some(link, &err)) {
        link_finish(link, DELIVERY_FAILED, &err);
    } else if (!link->message.len && !stream) {
        /* A new socket for each batch finds a daemon that has restarted. */
        link_finish(link, DELIVERY_TAKEN, NULL);
    } else if (!link->message.len) {
        link->batch = NULL;
        watch_set_events(link->watch, POLLIN);
        link->done(link->context, DELIVERY_TAKEN, NULL);
    }
}

static void link_start_writing(struct sink_link *link)
{
    watch_cancel(&link->watch);
    int events = link->sink->transport == SINK_BY_TCP ? POLLIN | POLLOUT : POLLOUT;
    link->watch = loop_descriptor(link->loop, link->fd, events, link_on_socket, link);
}

/* Refuses every address, so that a dial does nothing but resolve the name off the loop. */
static bool link_note_address(void *context, const struct address *address)
{
    struct sink_link *link = context;
    bool four = view_find_byte(view_of(address_host(address).name), ':') == NOT_FOUND;
    if (link_admit(link, address) && (!link->resolved || four)) {
        link->address = *address;
        link->resolved = true;
    }
    return false;
}

static void link_on_dialled(void *context, int fd, const struct error *failure)
{
    struct sink_link *link = context;
    struct error err;
    link->transfer = NULL;
    link->fd = fd;
    if (link->resolved)
        failure = datagram_open_address(&link->fd, &link->address, &err) ? NULL : &err;
    if (failure)
        link_finish(link, DELIVERY_FAILED, failure);
    else
        link_start_writing(link);
}

static bool link_send_by_socket(struct sink_link *link, struct error *err)
{
    link->next = 0;
    link->resolved = false;
    if (link->sink->transport == SINK_BY_UNIX && !datagram_open_path(&link->fd, link->sink->path, err))
        return false;
    if (link->fd >= 0) {
        link_start_writing(link);
        return true;
    }
    struct http_route route = {.admit = link->sink->transport == SINK_BY_UDP ? link_note_address : link_admit,
                               .context = link};
    link->transfer = http_dial(link->http, &link->sink->url.host, &route, link_on_dialled, link, err);
    return link->transfer != NULL;
}

static void link_on_head(void *context, const struct http_head *head)
{
    struct sink_link *link = context;
    uint64_t seconds = 0;
    link->status = head->status;
    if (view_to_number(view_of(json_string(head->headers, "retry-after")), &seconds))
        link->retry_after_ms = (int64_t)(seconds < LONGEST_RETRY_AFTER_S ? seconds : LONGEST_RETRY_AFTER_S) * 1000;
}

static void link_on_data(void *context, struct view bytes)
{
    struct sink_link *link = context;
    buf_append(&link->answer, bytes);
}

/* The collector's own words are left out: they may repeat the header. */
static void link_on_answered(void *context, const struct error *failure)
{
    struct sink_link *link = context;
    int status = link->status;
    uint64_t rejected = sink_otlp_rejected(buf_view(&link->answer));
    struct error err;
    link->transfer = NULL;
    if (status >= 300) {
        bool passing = status == 429 || status == 502 || status == 503 || status == 504;
        error_format(&err, ERROR_NETWORK, "the collector answered with status %d%s", status,
                     status < 400 ? ", and no redirect is followed" : "");
        link_finish(link, passing ? DELIVERY_FAILED : DELIVERY_REFUSED, &err);
    } else if (failure) {
        link_finish(link, DELIVERY_FAILED, failure);
    } else if (rejected) {
        error_format(&err, ERROR_NETWORK, "the collector rejected %" PRIu64 " of %zu records", rejected,
                     link->batch->count);
        link_finish(link, DELIVERY_PARTIAL, &err);
    } else {
        link_finish(link, DELIVERY_TAKEN, NULL);
    }
}

static bool link_send_by_http(struct sink_link *link, struct error *err)
{
    static const struct http_handlers handlers = {link_on_head, link_on_data, link_on_answered};
    AUTO_BUF struct buf body = {0};
    AUTO_STRINGS struct strings headers = {0};
    sink_format_otlp(&body, &link->origin, link->batch);
    strings_add(&headers, "Content-Type: application/json");
    if (link->header.len)
        strings_add(&headers, buf_string(&link->header));
    const struct upstream upstream = upstream_from_environment();
    const struct http_request request = {
        .method = "POST",
        .url = &link->sink->url,
        .headers = &headers,
        .body = buf_view(&body),
        .first_byte_ms = TRANSFER_MS,
        .idle_ms = TRANSFER_MS,
        .max_bytes = LONGEST_ANSWER,
    };
    const struct http_route route = {
        .proxy = upstream_choose(&upstream, &link->sink->url), .admit = link_admit, .context = link};
    link->status = 0;
    link->transfer = http_start(link->http, &request, &route, &handlers, link, err);
    return link->transfer != NULL;
}

void sink_link_send(struct sink_link *link, const struct sink_origin *origin, const struct spool_batch *batch)
{
    struct error err;
    link->origin = *origin;
    link->batch = batch;
    link->retry_after_ms = 0;
    if (!(link->sink->transport == SINK_BY_HTTP ? link_send_by_http : link_send_by_socket)(link, &err))
        link_finish(link, DELIVERY_FAILED, &err);
}
