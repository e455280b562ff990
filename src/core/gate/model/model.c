#include "core/gate/model/model.h"

#include "core/gate/events.h"
#include "core/gate/model/model_check.h"
#include "core/gate/network/exchange.h"
#include "core/gate/refusals.h"
#include "core/gate/requests.h"
#include "core/gate/terms.h"

#include <stdlib.h>

/* A local model can take minutes to load and read a long prompt; once it speaks, silence means a stall. */
enum { FIRST_TOKEN_S = 600, IDLE_S = 300, LONGEST_WAIT_S = 24 * 3600 };
#define MAX_RESPONSE MIB(64)
#define MAX_REFUSAL KIB(256)
#define SLICE KIB(32)

/* All that the agent needs of a response's head. */
static const char *const passed_headers[] = {"content-type", "retry-after", "retry-after-ms", "x-should-retry", "date"};

struct model_response {
    struct gate *gate;
    struct buf body;
    struct strings headers;
    bool accepted;
    bool begun;           /* some of the body has come */
    size_t refusal_bytes; /* of the body of any other status */
    struct buf held;      /* an end that may be the beginning of a secret */
    struct buf waiting;   /* for the agent, from `passed` on */
    size_t passed;
    bool ended; /* the transfer has */
    bool failed;
    struct error failure;
};

static void conclude(struct model_response *request)
{
    request->gate->response = NULL;
    cJSON *reply = json_new_object();
    if (request->gate->endpoint.context_window > 0)
        json_set_integer(reply, "context_window", request->gate->endpoint.context_window);
    requests_reply(request->gate, request->failed ? &request->failure : NULL, reply, VIEW(""));
    buf_free(&request->body);
    buf_free(&request->held);
    buf_free(&request->waiting);
    strings_free(&request->headers);
    free(request);
}

void model_pass_on(struct gate *gate)
{
    struct model_response *request = gate->response;
    if (!request)
        return;
    if (gate->turn.stopped && request->passed < request->waiting.len) {
        request->passed = request->waiting.len;
        request->failed = !error_set(&request->failure, ERROR_INTERRUPTED, "the request was interrupted");
    }
    struct view rest = view_from(buf_view(&request->waiting), request->passed);
    if (rest.len && peer_backlog(&gate->agent) < SLICE && peer_backlog(&gate->ui) < SLICE) {
        AUTO_JSON cJSON *chunk = message_new("chunk");
        peer_send(&gate->agent, chunk, view_slice(rest, 0, SLICE));
        request->passed += size_min(rest.len, SLICE);
    }
    if (request->passed < request->waiting.len)
        return;
    buf_truncate(&request->waiting, 0);
    request->passed = 0;
    if (request->ended)
        conclude(request);
}

static void on_head(void *context, const struct http_head *head)
{
    struct model_response *request = context;
    request->accepted = head->status / 100 == 2;
    request->gate->turn.model_requests += request->accepted;
    AUTO_JSON cJSON *chunk = message_new("chunk");
    json_set_integer(chunk, "status", head->status);
    cJSON *headers = json_set(chunk, "headers", json_new_object());
    for (size_t i = 0; i < COUNT_OF(passed_headers); i++)
        json_set_string(headers, passed_headers[i], json_string(head->headers, passed_headers[i]));
    peer_send(&request->gate->agent, chunk, VIEW(""));
}

static void on_data(void *context, struct view bytes)
{
    struct model_response *request = context;
    request->begun = true;
    request->gate->budget.bytes_received += bytes.len;
    if (request->refusal_bytes >= MAX_REFUSAL)
        return;
    request->refusal_bytes += request->accepted ? 0 : bytes.len;
    secrets_mask_piece(&request->waiting, &request->gate->secrets, &request->held, bytes);
    model_pass_on(request->gate);
}

static void on_done(void *context, const struct error *failure)
{
    struct model_response *request = context;
    secrets_mask(&request->waiting, &request->gate->secrets, buf_view(&request->held));
    request->ended = true;
    if (failure) {
        request->failed = true;
        request->failure = *failure;
    }
    if (failure && failure->kind == ERROR_TIMEOUT)
        error_format(&request->failure, ERROR_TIMEOUT, "%s (see timeouts.%s in the config)", failure->message,
                     request->begun ? "idleSeconds" : "firstTokenSeconds");
    model_pass_on(request->gate);
}

static bool admit(struct gate *gate, struct view body, struct error *err)
{
    int64_t most = gate->options->max_turns;
    if (most > 0 && gate->turn.model_requests >= most) {
        events_emit(gate, refusals_event(NULL, "budget", "person", "--max-turns"), VIEW(""));
        return error_set(err, ERROR_LIMIT, "stopped after %lld model requests; raise --max-turns to go further",
                         (long long)most);
    }
    if (model_check(body, gate->endpoint.api, gate->endpoint.model, err))
        return terms_check_endpoint(gate, &gate->endpoint, err) && budget_admit_request(gate, body.len, err);
    struct ruling why;
    ruling_set(&why, "built-in", "form of a model request");
    events_emit(gate, events_violation(gate, "model", &why, err->message), VIEW(""));
    return false;
}

static int64_t patience_ms(const struct gate *gate, const char *key, int64_t usual_s)
{
    int64_t seconds = json_integer(json_get(gate->config.json, "timeouts"), key, usual_s);
    return (seconds > 0 && seconds < LONGEST_WAIT_S ? seconds : LONGEST_WAIT_S) * 1000;
}

void model_serve(struct gate *gate, struct message *request)
{
    static const struct http_handlers handlers = {on_head, on_data, on_done};
    struct error err;
    if (!admit(gate, buf_view(&request->body), &err)) {
        requests_refuse(gate, &err);
        return;
    }
    models_note_request(gate, request->body.len);
    struct model_response *state = memory_new(1, sizeof *state);
    state->gate = gate;
    gate->response = state;
    state->body = request->body;
    request->body = (struct buf){0};
    strings_add(&state->headers, "Content-Type: application/json");
    strings_add(&state->headers, "Accept: text/event-stream");
    struct exchange_request exchange = {
        .boundary = "provider_http",
        .model = gate->endpoint.model,
        .credentials = &gate->endpoint.headers,
        .http = {.method = "POST",
                 .url = &gate->endpoint.url,
                 .headers = &state->headers,
                 .body = buf_view(&state->body),
                 .first_byte_ms = patience_ms(gate, "firstTokenSeconds", FIRST_TOKEN_S),
                 .idle_ms = patience_ms(gate, "idleSeconds", IDLE_S),
                 .max_bytes = MAX_RESPONSE,
                 .trickles = true},
    };
    exchange_start(gate, &exchange, &handlers, state);
}
