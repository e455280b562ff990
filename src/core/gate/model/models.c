#include "core/gate/model/models.h"

#include "core/gate/network/exchange.h"
#include "core/gate/person/records.h"
#include "core/gate/settings.h"
#include "core/gate/store.h"
#include "core/gate/terms.h"
#include "core/gate/turns.h"

#include <string.h>

enum { PATIENCE_MS = 15 * 1000, MAX_PAGES = 50, MAX_TOKENS = 1000 * 1000 * 1000 };
#define MAX_PAGE MIB(4)
/* About half of a small context. */
#define LARGE_REQUEST KIB(64)

/* One list on its way. `run` is NULL while there is none. */
struct lookup {
    struct run *run;
    cJSON *op; /* the person's, or `learn` if the run is learning about its own model */
    bool holds_turns;
    int queries; /* to the store, which answers in turn; all but the last are for lookups that have ended */
    struct endpoint endpoint;
    struct worker *worker;
    struct order *order;
    struct exchange *exchange;
    int pages;
    int status;
    struct buf page;
};

struct models {
    struct lookup learning;
    struct lookup wish; /* a newer one replaces it */
    bool asked;         /* for the list, to learn from it */
};

static void models_end(struct lookup *lookup)
{
    if (lookup->exchange)
        exchange_stop(lookup->exchange);
    struct lookup ended = *lookup;
    *lookup = (struct lookup){.queries = ended.queries};
    worker_stop(&ended.worker);
    endpoint_free(&ended.endpoint);
    cJSON_Delete(ended.op);
    if (ended.holds_turns)
        turns_release(ended.run);
}

static void models_on_head(void *context, const struct http_head *head)
{
    struct lookup *lookup = context;
    lookup->status = head->status;
}

static void models_on_data(void *context, struct view bytes)
{
    struct lookup *lookup = context;
    buf_append(&lookup->page, bytes);
}

static void models_on_page(void *context, const struct error *failure)
{
    struct lookup *lookup = context;
    AUTO_BUF struct buf masked = {0};
    secrets_mask(&masked, run_secrets(lookup->run), buf_view(&lookup->page));
    buf_free(&lookup->page);
    lookup->exchange = NULL;
    if (!lookup->order)
        return;
    cJSON *page = message_reply(NULL, failure);
    json_set_integer(page, "status", lookup->status);
    order_send(lookup->order, page, buf_view(&masked));
}

/* The worker chooses nothing of the request but one value in its query. */
static bool models_fetch(void *context, struct message *report)
{
    static const struct http_handlers handlers = {models_on_head, models_on_data, models_on_page};
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~%";
    struct lookup *lookup = context;
    const char *after = json_text(report->json, "after");
    if (lookup->exchange || ++lookup->pages > MAX_PAGES || after[strspn(after, plain)])
        return false;
    const char *target = lookup->endpoint.list_target;
    const char *joint = strchr(target, '?') ? "&after_id=" : "?after_id=";
    AUTO_URL struct url url = lookup->endpoint.url;
    url.target = string_format("%s%s%.600s", target, *after ? joint : "", after);
    const struct exchange_request request = {
        .boundary = "provider_http",
        .listed = &lookup->endpoint,
        .credentials = &lookup->endpoint.headers,
        .handle = &lookup->exchange,
        .http =
            {.method = "GET", .url = &url, .first_byte_ms = PATIENCE_MS, .idle_ms = PATIENCE_MS, .max_bytes = MAX_PAGE},
    };
    exchange_start(lookup->run, &request, &handlers, lookup);
    return true;
}

static int64_t models_read_tokens(const cJSON *reply, const char *name)
{
    int64_t tokens = json_integer(reply, name, 0);
    return tokens > 0 && tokens <= MAX_TOKENS ? tokens : 0;
}

/* Fills in only what the config left open. */
static void models_teach(struct endpoint *endpoint, const cJSON *reply)
{
    if (!endpoint->context_window)
        endpoint->context_window = models_read_tokens(reply, "context_window");
    if (!endpoint->max_output)
        endpoint->max_output = models_read_tokens(reply, "max_output");
    if (!endpoint->price.known)
        endpoint->price = price_read(json_get(reply, "prices"));
    if (!endpoint->thinking && (json_is(reply, "thinking", "adaptive") || json_is(reply, "thinking", "enabled")))
        endpoint->thinking = string_copy(json_text(reply, "thinking"));
}

static void models_learn(const struct lookup *lookup, const cJSON *reply, const struct error *failure)
{
    struct run *run = lookup->run;
    struct error err;
    models_teach(run_endpoint(run), failure ? NULL : reply);
    for (struct agent *agent = run_parts(run)->agents; agent; agent = agent_next(agent))
        agent_turn(agent)->outdated = true;
    if (failure && !run_endpoint(run)->model)
        run_fail(run, failure);
    else if (failure && lookup->holds_turns)
        events_notice(run_events(run), "warning", "%s", failure->message);
    if (!run_stop_reason(run) && !terms_check_price(run, run_endpoint(run), &err))
        run_fail(run, &err);
}

static void models_switch(struct lookup *lookup, const cJSON *reply)
{
    struct error err;
    models_teach(&lookup->endpoint, reply);
    if (!settings_switch_endpoint(lookup->run, &lookup->endpoint, &err)) {
        events_error(run_events(lookup->run), 0, &err);
        return;
    }
    models_end(&run_parts(lookup->run)->models->learning);
    if (json_is(lookup->op, "type", "setup"))
        store_ask(lookup->run, json_copy(lookup->op), VIEW(""), records_report, lookup->run);
}

static void models_show(const struct lookup *lookup, struct message *reply, const struct error *failure)
{
    struct run *run = lookup->run;
    json_set_string(reply->json, "type", "model_list");
    json_set(reply->json, "op", json_copy(lookup->op));
    if (!failure)
        peer_send(run_client(run), reply->json, buf_view(&reply->body));
    else if (run_is_headless(run))
        run_fail(run, failure);
    else
        events_error(run_events(run), 0, failure);
    if (run_is_headless(run))
        run_end(run, "done", STATUS_DONE, NULL);
}

static void models_on_done(void *context, struct message *reply, const struct error *failure)
{
    struct lookup *lookup = context;
    lookup->order = NULL;
    if (run_stop_reason(lookup->run))
        return;
    if (json_is(lookup->op, "type", "learn"))
        models_learn(lookup, reply->json, failure);
    else if (lookup->holds_turns && !failure)
        models_switch(lookup, reply->json);
    else
        models_show(lookup, reply, failure);
    models_end(lookup);
}

static void models_on_endpoint(void *context, struct message *reply, const struct error *failure)
{
    static const struct order_handlers handlers = {models_on_done, models_fetch};
    struct lookup *lookup = context;
    struct run *run = lookup->run;
    struct error err;
    if (--lookup->queries > 0 || !run)
        return;
    if (failure || !endpoint_decode(&lookup->endpoint, reply->json, &err) ||
        (json_string(lookup->op, "argument") && !terms_check_endpoint(run, &lookup->endpoint, &err))) {
        models_on_done(lookup, reply, failure ? failure : &err);
        return;
    }
    secrets_add(run_secrets(run), "key", buf_view(&lookup->endpoint.key));
    cJSON *query = json_copy(json_get(reply->json, "catalog_order"));
    json_set_string(query, "model", run_endpoint(run)->model);
    const struct worker_setup setup = {run_helpers(run), "holdfast-catalog", .name = "catalog"};
    lookup->worker = worker_start(run_loop(run), &setup);
    lookup->order = worker_query(lookup->worker, query, run_policy_files(run), &handlers, lookup);
}

/* Takes `op`. The hold comes first, so that no turn slips in between the last lookup and this one. */
static void models_look_up(struct run *run, struct lookup *lookup, cJSON *op, bool holds_turns)
{
    if (holds_turns)
        turns_hold(run);
    models_end(lookup);
    *lookup = (struct lookup){run, op, holds_turns, .queries = lookup->queries + 1};
    cJSON *query = message_new("endpoint");
    json_set(query, "op", json_copy(op));
    store_ask(run, query, VIEW(""), models_on_endpoint, lookup);
}

void models_start(struct run *run)
{
    const struct endpoint *endpoint = run_endpoint(run);
    struct models *models = run_parts(run)->models = memory_new(1, sizeof *models);
    if (endpoint->warning)
        events_notice(run_events(run), "warning", "%s", endpoint->warning);
    if (!endpoint->provider || !options_need_model(run_options(run)))
        return;
    struct ruling why;
    bool needed = !endpoint->model || terms_lack_price(run_policy(run), endpoint, &why) ||
                  (endpoint->built_in && endpoint->api == API_MESSAGES && endpoint->effort && !endpoint->thinking);
    bool useful = run_options(run)->command == COMMAND_INTERACTIVE &&
                  policy_permits_network(run_policy(run), NETWORK_ENDPOINT_ONLY, &why);
    models->asked = needed || useful;
    if (models->asked)
        models_look_up(run, &models->learning, message_new("learn"), needed);
}

void models_note_request(struct run *run, size_t bytes)
{
    struct models *models = run_parts(run)->models;
    if (models->asked || run_endpoint(run)->context_window > 0 || bytes < LARGE_REQUEST)
        return;
    models->asked = true;
    models_look_up(run, &models->learning, message_new("learn"), false);
}

void models_serve(struct run *run, const cJSON *op)
{
    models_look_up(run, &run_parts(run)->models->wish, json_copy(op), json_string(op, "argument") != NULL);
}

void models_close(struct run *run)
{
    AUTO_FREE struct models *models = run_parts(run)->models;
    if (!models)
        return;
    models_end(&models->learning);
    models_end(&models->wish);
    run_parts(run)->models = NULL;
}
