#include "core/gate/network/web.h"

#include "core/gate/network/exchange.h"
#include "core/gate/requests.h"

#include <stdlib.h>

enum { PATIENCE_MS = 30 * 1000, MAX_URL = 8192, MAX_TYPE = 200 };
#define MAX_PAGE MIB(5)

struct fetch {
    struct gate *gate;
    struct strings headers;
    int status;
    bool compressed;
    struct buf type;
    struct buf url;
    struct buf body;
};

static void on_head(void *context, const struct http_head *head)
{
    struct fetch *fetch = context;
    struct view coding = view_of(json_text(head->headers, "content-encoding"));
    fetch->status = head->status;
    fetch->compressed = coding.len && !view_is_caseless(coding, "identity");
    secrets_mask(&fetch->type, &fetch->gate->secrets, view_of(json_text(head->headers, "content-type")));
}

static void on_data(void *context, struct view bytes)
{
    struct fetch *fetch = context;
    buf_append(&fetch->body, bytes);
}

static void reply_with_page(const struct fetch *fetch)
{
    AUTO_BUF struct buf url = {0};
    AUTO_BUF struct buf body = {0};
    secrets_mask(&url, &fetch->gate->secrets, buf_view(&fetch->url));
    secrets_mask(&body, &fetch->gate->secrets, buf_view(&fetch->body));
    cJSON *fields = json_new_object();
    json_set_integer(fields, "status", fetch->status);
    json_set_view(fields, "url", buf_view(&url));
    json_set_view(fields, "content_type", view_slice(buf_view(&fetch->type), 0, MAX_TYPE));
    requests_reply(fetch->gate, NULL, fields, buf_view(&body));
}

static void on_done(void *context, const struct error *failure)
{
    struct fetch *fetch = context;
    struct error err;
    if (!failure && fetch->compressed) {
        error_format(&err, ERROR_INVALID, "the server compressed the page although it was asked not to");
        failure = &err;
    }
    if (failure)
        requests_refuse(fetch->gate, failure);
    else
        reply_with_page(fetch);
    strings_free(&fetch->headers);
    buf_free(&fetch->type);
    buf_free(&fetch->url);
    buf_free(&fetch->body);
    free(fetch);
}

static bool parse_address(struct url *url, struct view text, struct error *err)
{
    if (text.len > MAX_URL)
        return error_set(err, ERROR_INVALID, "the URL is longer than %d bytes", MAX_URL);
    return url_parse(url, text, err);
}

void web_serve_fetch(struct gate *gate, struct message *request)
{
    static const struct http_handlers handlers = {on_head, on_data, on_done};
    AUTO_URL struct url url = {0};
    struct error err;
    if (!parse_address(&url, view_of(json_text(request->json, "url")), &err)) {
        requests_refuse(gate, &err);
        return;
    }
    struct fetch *fetch = memory_new(1, sizeof *fetch);
    *fetch = (struct fetch){.gate = gate};
    /* Nothing is decompressed, so the cap on what arrives is the cap on the page. */
    strings_add(&fetch->headers, "Accept-Encoding: identity");
    const struct exchange_request get = {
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
    exchange_start(gate, &get, &handlers, fetch);
}
