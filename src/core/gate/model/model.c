#include "core/gate/model/model.h"

#include "core/gate/model/models.h"
#include "core/gate/network/exchange.h"
#include "core/gate/refusals.h"
#include "core/gate/terms.h"

#include <stdlib.h>

/* A local model can take minutes to load and read a long prompt; once it speaks, silence means a stall. */
enum { FIRST_TOKEN_S = 600, IDLE_S = 300, LONGEST_WAIT_S = 24 * 3600 };
#define MAX_RESPONSE MIB(64)
#define MAX_REFUSAL KIB(256)
#define MAX_BACKLOG KIB(256)

/* All that the agent needs of a response's head. */
static const char *const passed_headers[] = {"content-type", "retry-after", "retry-after-ms", "x-should-retry", "date"};

struct model_response {
    struct request *request;
    struct exchange *exchange;
    struct strings headers;
    bool paused;
    bool accepted;
    bool begun;           /* some of the body has come */
    size_t refusal_bytes; /* of the body of any other status */
};

static void model_on_head(void *context, const struct http_head *head)
{
    struct model_response *response = context;
    response->accepted = head->status / 100 == 2;
    agent_turn(request_agent(response->request))->model_requests += response->accepted;
    cJSON *fields = json_new_object();
    json_set_integer(fields, "status", head->status);
    cJSON *headers = json_set(fields, "headers", json_new_object());
    for (size_t i = 0; i < COUNT_OF(passed_headers); i++)
        json_set_string(headers, passed_headers[i], json_string(head->headers, passed_headers[i]));
    request_send_head(response->request, fields);
}

static void model_on_drained(void *context)
{
    struct model_response *response = context;
    response->paused = false;
    exchange_pause(response->exchange, false);
}

static void model_on_data(void *context, struct view bytes)
{
    struct model_response *response = context;
    response->begun = true;
    budget_count_answer(run_budget(request_run(response->request)), request_origin(response->request).agent, bytes.len);
    if (response->refusal_bytes >= MAX_REFUSAL)
        return;
    response->refusal_bytes += response->accepted ? 0 : bytes.len;
    request_stream(response->request, bytes);
    if (response->paused || request_backlog(response->request) < MAX_BACKLOG)
        return;
    response->paused = true;
    exchange_pause(response->exchange, true);
    request_on_drained(response->request, model_on_drained, response);
}

/* The worker found in the request what its API's table does not list, and sent none of it. */
static void model_record_bad_form(struct events *events, const struct error *failure, struct error *refusal)
{
    struct ruling why;
    ruling_set(&why, "built-in", "form of a model request");
    events_emit(events, events_violation(events, "model", &why, failure->message), VIEW(""));
    error_format(refusal, ERROR_DENIED, "%s", failure->message);
}

static void model_on_done(void *context, const struct error *failure)
{
    AUTO_FREE struct model_response *response = context;
    struct error err;
    if (failure && failure->kind == ERROR_TIMEOUT) {
        error_format(&err, ERROR_TIMEOUT, "%s (see timeouts.%s in the config)", failure->message,
                     response->begun ? "idleSeconds" : "firstTokenSeconds");
        failure = &err;
    }
    if (failure && failure->kind == ERROR_CHECK) {
        model_record_bad_form(run_events(request_run(response->request)), failure, &err);
        failure = &err;
    }
    cJSON *fields = json_new_object();
    int64_t window = run_endpoint(request_run(response->request))->context_window;
    if (window > 0)
        json_set_integer(fields, "context_window", window);
    request_reply(response->request, failure, fields, VIEW(""));
    strings_free(&response->headers);
}

static bool model_charge(struct agent *agent, size_t bytes, struct error *err)
{
    struct run *run = agent_run(agent);
    const struct budget_request charge = {agent_number(agent), bytes, run_endpoint(run)->price,
                                          agent_turn(agent)->model_requests};
    if (budget_admit_request(run_budget(run), &charge, err))
        return true;
    agent_stop_at_limit(agent, err);
    return false;
}

static bool model_admit(struct agent *agent, struct view body, struct error *err)
{
    struct run *run = agent_run(agent);
    int64_t most = run_options(run)->max_turns;
    if (most > 0 && agent_turn(agent)->model_requests >= most) {
        events_emit(run_events(run), refusals_event(NULL, "budget", "person", "--max-turns"), VIEW(""));
        return error_set(err, ERROR_LIMIT, "stopped after %lld model requests; raise --max-turns to go further",
                         (long long)most);
    }
    return terms_check_endpoint(run, run_endpoint(run), err) && terms_check_price(run, run_endpoint(run), err) &&
           model_charge(agent, body.len, err);
}

static int64_t model_patience_ms(const struct run *run, const char *key, int64_t usual_s)
{
    int64_t seconds = json_integer(json_get(run_config(run)->json, "timeouts"), key, usual_s);
    return (seconds > 0 && seconds < LONGEST_WAIT_S ? seconds : LONGEST_WAIT_S) * 1000;
}

void model_serve(struct request *request)
{
    struct run *run = request_run(request);
    static const struct http_handlers handlers = {.head = model_on_head, .data = model_on_data, .done = model_on_done};
    struct error err;
    if (!model_admit(request_agent(request), request_body(request), &err)) {
        request_refuse(request, &err);
        return;
    }
    models_note_request(run, request_body(request).len);
    struct model_response *state = memory_new(1, sizeof *state);
    state->request = request;
    strings_add(&state->headers, "Content-Type: application/json");
    strings_add(&state->headers, "Accept: text/event-stream");
    struct exchange_request exchange = {
        .origin = request_origin(request),
        .boundary = "provider_http",
        .model = run_endpoint(run)->model,
        .api = api_names[run_endpoint(run)->api],
        .handle = &state->exchange,
        .credentials = &run_endpoint(run)->headers,
        .http = {.method = "POST",
                 .url = &run_endpoint(run)->url,
                 .headers = &state->headers,
                 .body = request_body(request),
                 .first_byte_ms = model_patience_ms(run, "firstTokenSeconds", FIRST_TOKEN_S),
                 .idle_ms = model_patience_ms(run, "idleSeconds", IDLE_S),
                 .max_bytes = MAX_RESPONSE,
                 .trickles = true},
    };
    exchange_start(run, &exchange, &handlers, state);
}
