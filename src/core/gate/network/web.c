#include "core/gate/network/web.h"

#include "core/gate/network/exchange.h"

#include <stdlib.h>

enum { PATIENCE_MS = 30 * 1000, MAX_URL = 8192 };
#define MAX_PAGE MIB(5)

struct fetch {
    struct request *request;
    struct strings headers;
    int status;
    bool compressed;
    struct buf type;
    struct buf url;
    struct buf body;
};

static void web_on_head(void *context, const struct http_head *head)
{
    struct fetch *fetch = context;
    struct view coding = view_of(json_text(head->headers, "content-encoding"));
    fetch->status = head->status;
    fetch->compressed = coding.len && !view_is_caseless(coding, "identity");
    buf_append(&fetch->type, view_of(json_text(head->headers, "content-type")));
}

static void web_on_data(void *context, struct view bytes)
{
    struct fetch *fetch = context;
    buf_append(&fetch->body, bytes);
}

static void web_reply_with_page(const struct fetch *fetch)
{
    cJSON *fields = json_new_object();
    json_set_integer(fields, "status", fetch->status);
    json_set_view(fields, "url", buf_view(&fetch->url));
    json_set_view(fields, "content_type", buf_view(&fetch->type));
    request_reply(fetch->request, NULL, fields, buf_view(&fetch->body));
}

static void web_on_done(void *context, const struct error *failure)
{
    struct fetch *fetch = context;
    struct error err;
    if (!failure && fetch->compressed) {
        error_format(&err, ERROR_INVALID, "the server compressed the page although it was asked not to");
        failure = &err;
    }
    if (failure)
        request_refuse(fetch->request, failure);
    else
        web_reply_with_page(fetch);
    strings_free(&fetch->headers);
    buf_free(&fetch->type);
    buf_free(&fetch->url);
    buf_free(&fetch->body);
    free(fetch);
}

static bool web_parse_address(struct url *url, struct view text, struct error *err)
{
    if (text.len > MAX_URL)
        return error_set(err, ERROR_INVALID, "the URL is longer than %d bytes", MAX_URL);
    return url_parse(url, text, err);
}

void web_serve_fetch(struct request *request)
{
    struct run *run = request_run(request);
    static const struct http_handlers handlers = {.head = web_on_head, .data = web_on_data, .done = web_on_done};
    AUTO_URL struct url url = {0};
    struct error err;
    if (!web_parse_address(&url, view_of(json_text(request_json(request), "url")), &err)) {
        request_refuse(request, &err);
        return;
    }
    struct fetch *fetch = memory_new(1, sizeof *fetch);
    *fetch = (struct fetch){.request = request};
    /* Nothing is decompressed, so the cap on what arrives is the cap on the page. */
    strings_add(&fetch->headers, "Accept-Encoding: identity");
    const struct exchange_request get = {
        .origin = request_origin(request),
        .boundary = "web_fetch",
        .total_ms = PATIENCE_MS,
        .last_url = &fetch->url,
        .http = {.method = "GET",
                 .url = &url,
                 .headers = &fetch->headers,
                 .first_byte_ms = PATIENCE_MS,
                 .idle_ms = PATIENCE_MS,
                 .max_bytes = MAX_PAGE},
    };
    exchange_start(run, &get, &handlers, fetch);
}
