#include "core/gate/model/model_list.h"

#include "core/gate/network/exchange.h"

#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 15 * 1000, MAX_PAGES = 50, MAX_CURSOR = 200, UNAUTHORIZED = 401, FORBIDDEN = 403 };
enum { MAX_TOKENS = 1000 * 1000 * 1000, AMPLE_OUTPUT = 32000 };
#define MAX_PAGE MIB(4)

static void model_list_request_page(struct model_list *list, const char *after);

static void model_list_fail(struct model_list *list, const struct error *failure)
{
    struct error err = *failure;
    AUTO_BUF struct buf origin = {0};
    url_write_origin(&origin, &list->endpoint.url);
    error_format_prefix(&err, "cannot list the models at %s", buf_string(&origin));
    if (error_status(&err) != STATUS_POLICY && err.kind != ERROR_INTERRUPTED)
        err.kind = ERROR_FAILED;
    list->done(list, NULL, &err);
}

static void model_list_on_summary(void *context, struct message *reply, const struct error *failure)
{
    struct model_list *list = context;
    if (failure)
        model_list_fail(list, failure);
    else
        list->done(list, reply, NULL);
}

static void model_list_summarise(struct model_list *list)
{
    static const struct order_handlers handlers = {.done = model_list_on_summary};
    cJSON *query = message_new("summarise");
    json_set(query, "forbidden_by", json_copy(list->forbidden_by));
    if (list->endpoint.prices)
        json_set(query, "prices", json_copy(list->endpoint.prices));
    json_set_string(query, "provider", list->endpoint.provider);
    json_set_string(query, "model", list->model);
    json_set_bool(query, "json", run_options(list->run)->json);
    worker_query(list->worker, query, VIEW(""), &handlers, list);
}

static void model_list_on_parsed(void *context, struct message *reply, const struct error *failure)
{
    struct model_list *list = context;
    AUTO_STRINGS struct strings ids = {0};
    json_strings(&ids, reply->json, "ids");
    for (size_t i = 0; i < ids.count; i++) {
        struct ruling why;
        bool allowed = policy_permits_model(run_policy(list->run), ids.items[i], &why);
        json_set_string(list->forbidden_by, NULL, allowed ? "" : why.layer);
    }
    struct error err;
    error_format(&err, ERROR_INVALID, "the list has more than %d pages", MAX_PAGES);
    if (failure)
        model_list_fail(list, failure);
    else if (!*json_text(reply->json, "after"))
        model_list_summarise(list);
    else if (++list->pages < MAX_PAGES)
        model_list_request_page(list, json_text(reply->json, "after"));
    else
        model_list_fail(list, &err);
}

static void model_list_on_head(void *context, const struct http_head *head)
{
    struct model_list *list = context;
    list->status = head->status;
}

static void model_list_on_data(void *context, struct view bytes)
{
    struct model_list *list = context;
    buf_append(&list->page, bytes);
}

static void model_list_on_page(void *context, const struct error *failure)
{
    static const struct order_handlers handlers = {.done = model_list_on_parsed};
    struct model_list *list = context;
    struct error err;
    if (failure || list->status / 100 != 2) {
        error_format(&err, ERROR_FAILED, "HTTP %d; check the %s", list->status,
                     list->status == UNAUTHORIZED || list->status == FORBIDDEN ? "key" : "base URL");
        model_list_fail(list, failure ? failure : &err);
        return;
    }
    const struct worker_setup setup = {
        .folder = run_helpers(list->run), .program = "holdfast-catalog", .name = "catalog"};
    if (!list->worker)
        list->worker = worker_start(run_loop(list->run), &setup);
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(list->run), buf_view(&list->page));
    buf_free(&list->page);
    worker_query(list->worker, message_new("page"), buf_view(&masked), &handlers, list);
}

/* The worker's cursor is encoded here, so that it can be nothing but one value of the query. */
static void model_list_write_target(struct buf *out, const char *first_page, struct view after)
{
    buf_append_string(out, first_page);
    if (after.len)
        buf_format(out, "%cafter_id=", strchr(first_page, '?') ? '&' : '?');
    for (size_t i = 0; i < size_min(after.len, MAX_CURSOR); i++) {
        char lower = ascii_lower(after.data[i]);
        bool plain = (lower >= 'a' && lower <= 'z') || strchr("0123456789-._~", lower);
        buf_format(out, plain ? "%c" : "%%%02X", (unsigned char)after.data[i]);
    }
}

static void model_list_request_page(struct model_list *list, const char *after)
{
    static const struct http_handlers handlers = {model_list_on_head, model_list_on_data, model_list_on_page};
    struct buf target = {0};
    model_list_write_target(&target, list->endpoint.list_target, view_of(after));
    AUTO_URL struct url url = list->endpoint.url;
    url.target = buf_take(&target);
    const struct exchange_request request = {
        .boundary = "provider_http",
        .listed = &list->endpoint,
        .credentials = &list->endpoint.headers,
        .http =
            {.method = "GET", .url = &url, .first_byte_ms = PATIENCE_MS, .idle_ms = PATIENCE_MS, .max_bytes = MAX_PAGE},
    };
    exchange_start(list->run, &request, &handlers, list);
}

void model_list_fetch(struct model_list *list)
{
    list->forbidden_by = json_new_array();
    model_list_request_page(list, "");
}

void model_list_free(struct model_list *list)
{
    worker_stop(&list->worker);
    endpoint_free(&list->endpoint);
    json_free_variable(&list->forbidden_by);
    buf_free(&list->page);
    free(list->model);
}

static int64_t model_list_tokens(const cJSON *entry, const char *name)
{
    int64_t tokens = json_integer(entry, name, 0);
    return tokens > 0 && tokens <= MAX_TOKENS ? tokens : 0;
}

void model_list_teach(struct endpoint *endpoint, const cJSON *entry)
{
    if (!endpoint->context_window)
        endpoint->context_window = model_list_tokens(entry, "context_window");
    if (!endpoint->price.known)
        endpoint->price = price_read(json_get(entry, "prices"));
    /* Only Messages must state a limit. Elsewhere, asking for the most would reserve context and credit for nothing. */
    if (endpoint->api != API_MESSAGES)
        return;
    int64_t most = model_list_tokens(entry, "max_output");
    if (!endpoint->max_output)
        endpoint->max_output = most < AMPLE_OUTPUT ? most : AMPLE_OUTPUT;
    if (!endpoint->thinking &&
        (json_is(entry, "thinking", "adaptive") || (endpoint->effort && json_is(entry, "thinking", "enabled"))))
        endpoint->thinking = string_copy(json_string(entry, "thinking"));
}
