#include "core/gate/model/model_list.h"

#include "core/gate/model/catalog.h"
#include "core/gate/network/exchange.h"

#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 15 * 1000, MAX_PAGES = 50, UNAUTHORIZED = 401, FORBIDDEN = 403 };
#define MAX_PAGE MIB(4)

struct fetch {
    struct run *run;
    const struct endpoint *endpoint;
    model_list_done *done;
    void *context;
    cJSON *catalog;
    int pages;
    int status;
    struct buf body;
    struct buf after;
};

static void request_page(struct fetch *fetch);

static void on_head(void *context, const struct http_head *head)
{
    struct fetch *fetch = context;
    fetch->status = head->status;
}

static void on_data(void *context, struct view bytes)
{
    struct fetch *fetch = context;
    buf_append(&fetch->body, bytes);
}

static bool take_page(struct fetch *fetch, struct error *err)
{
    if (fetch->status / 100 != 2)
        return error_set(err, ERROR_FAILED, "HTTP %d; check the %s", fetch->status,
                         fetch->status == UNAUTHORIZED || fetch->status == FORBIDDEN ? "key" : "base URL");
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(fetch->run), buf_view(&fetch->body));
    return catalog_add_page(fetch->catalog, &fetch->after, buf_view(&masked), err) &&
           (!fetch->after.len || ++fetch->pages < MAX_PAGES ||
            error_set(err, ERROR_INVALID, "the list has more than %d pages", MAX_PAGES));
}

static void on_done(void *context, const struct error *failure)
{
    struct fetch *fetch = context;
    struct error err = failure ? *failure : (struct error){0};
    bool taken = !failure && take_page(fetch, &err);
    buf_free(&fetch->body);
    if (taken && fetch->after.len) {
        request_page(fetch);
        return;
    }
    if (!taken) {
        AUTO_BUF struct buf origin = {0};
        url_write_origin(&origin, &fetch->endpoint->url);
        error_format_prefix(&err, "cannot list the models at %s", buf_string(&origin));
        if (error_status(&err) != STATUS_POLICY && err.kind != ERROR_INTERRUPTED)
            err.kind = ERROR_FAILED;
    }
    fetch->done(fetch->context, taken ? fetch->catalog : NULL, taken ? NULL : &err);
    json_free_variable(&fetch->catalog);
    buf_free(&fetch->after);
    free(fetch);
}

static void write_target(struct buf *out, const char *first_page, struct view after)
{
    buf_append_string(out, first_page);
    if (after.len)
        buf_format(out, "%cafter_id=", strchr(first_page, '?') ? '&' : '?');
    for (size_t i = 0; i < after.len; i++) {
        char lower = ascii_lower(after.data[i]);
        bool plain = (lower >= 'a' && lower <= 'z') || strchr("0123456789-._~", lower);
        buf_format(out, plain ? "%c" : "%%%02X", after.data[i]);
    }
}

static void request_page(struct fetch *fetch)
{
    static const struct http_handlers handlers = {on_head, on_data, on_done};
    struct buf target = {0};
    write_target(&target, fetch->endpoint->list_target, buf_view(&fetch->after));
    AUTO_URL struct url url = fetch->endpoint->url;
    url.target = buf_take(&target);
    const struct exchange_request request = {
        .boundary = "provider_http",
        .listed = fetch->endpoint,
        .credentials = &fetch->endpoint->headers,
        .http =
            {.method = "GET", .url = &url, .first_byte_ms = PATIENCE_MS, .idle_ms = PATIENCE_MS, .max_bytes = MAX_PAGE},
    };
    exchange_start(fetch->run, &request, &handlers, fetch);
}

void model_list_fetch(struct run *run, const struct endpoint *endpoint, model_list_done *done, void *context)
{
    struct fetch *fetch = memory_new(1, sizeof *fetch);
    *fetch =
        (struct fetch){.run = run, .endpoint = endpoint, .done = done, .context = context, .catalog = json_new_array()};
    request_page(fetch);
}
