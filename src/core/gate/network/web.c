#include "core/gate/network/web.h"

#include "core/gate/network/exchange.h"

#include <stdlib.h>

enum { PATIENCE_MS = 30 * 1000, MAX_URL = 8192 };
#define MAX_PAGE MIB(5)

struct fetch {
    struct request *request;
    struct strings headers;
    cJSON *fields; /* of the reply */
    bool compressed;
    struct buf body;
};

static void web_on_head(void *context, const struct http_head *head)
{
    struct fetch *fetch = context;
    struct view coding = view_of(json_text(head->headers, "content-encoding"));
    fetch->compressed = coding.len && !view_is_caseless(coding, "identity");
    AUTO_BUF struct buf url = {0};
    url_write(&url, head->url);
    json_set_integer(fetch->fields, "status", head->status);
    json_set_view(fetch->fields, "url", buf_view(&url));
    json_set_string(fetch->fields, "content_type", json_text(head->headers, "content-type"));
}

static void web_on_data(void *context, struct view bytes)
{
    struct fetch *fetch = context;
    buf_append(&fetch->body, bytes);
}

static void web_on_done(void *context, const struct error *failure)
{
    static const struct error compressed = {ERROR_INVALID,
                                            "the server compressed the page although it was asked not to"};
    AUTO_FREE struct fetch *fetch = context;
    if (failure || fetch->compressed)
        request_refuse(fetch->request, failure ? failure : &compressed);
    else
        request_reply(fetch->request, NULL, json_copy(fetch->fields), buf_view(&fetch->body));
    json_free_variable(&fetch->fields);
    strings_free(&fetch->headers);
    buf_free(&fetch->body);
}

void web_serve_fetch(struct request *request)
{
    static const struct http_handlers handlers = {.head = web_on_head, .data = web_on_data, .done = web_on_done};
    AUTO_URL struct url url = {0};
    struct error err;
    struct view address = view_of(json_text(request_json(request), "url"));
    error_format(&err, ERROR_INVALID, "the URL is longer than %d bytes", MAX_URL);
    if (address.len > MAX_URL || !url_parse(&url, address, &err)) {
        request_refuse(request, &err);
        return;
    }
    struct fetch *fetch = memory_new(1, sizeof *fetch);
    *fetch = (struct fetch){.request = request, .fields = json_new_object()};
    /* Nothing is decompressed, so the cap on what arrives is the cap on the page. */
    strings_add(&fetch->headers, "Accept-Encoding: identity");
    const struct exchange_request get = {
        .origin = request_origin(request),
        .boundary = "web_fetch",
        .total_ms = PATIENCE_MS,
        .http = {.method = "GET",
                 .url = &url,
                 .headers = &fetch->headers,
                 .first_byte_ms = PATIENCE_MS,
                 .idle_ms = PATIENCE_MS,
                 .max_bytes = MAX_PAGE},
    };
    exchange_start(request_run(request), &get, &handlers, fetch);
}
