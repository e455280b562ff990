/* Counts what a run spends, and enforces the policy's limits on it. The gate does the counting, so the limits hold
 * whatever an agent or the model's endpoint reports. All agents share one budget. */
#pragma once

#include "core/decide/events.h"
#include "core/proto/price.h"

struct budget;

/* A model request that is about to leave. */
struct budget_request {
    int64_t agent;
    size_t bytes;
    struct price price;
    int64_t earlier_in_turn; /* how many the endpoint has accepted in this turn */
};

/* `policy` and `events` are lent. Some limits hold only for a run that is `unattended`. */
NEVER_NULL struct budget *budget_new(const struct policy *policy, struct events *events, bool unattended);
void budget_free(struct budget *budget);

/* Counts a tool call, and returns its number. */
int64_t budget_count_call(struct budget *budget);
/* Each refusal is an ERROR_LIMIT, and is recorded as a violation. */
MUST_USE bool budget_admit_call(struct budget *budget, struct error *err);
/* Charges for the request if it admits it. */
MUST_USE bool budget_admit_request(struct budget *budget, const struct budget_request *request, struct error *err);
/* Charges for bytes of the answer to an agent's latest request. */
void budget_count_answer(struct budget *budget, int64_t agent, size_t bytes);
/* Counts an agent's `usage` event, bounds its numbers, and sets its cost where that is known. */
void budget_count_usage(struct budget *budget, int64_t agent, const struct price *price, cJSON *usage);
/* Adds `tool_calls` and `usage` to a `result`. Accepts NULL. */
void budget_describe(const struct budget *budget, cJSON *result);

/* How long the policy lets this run last; 0 for no limit. */
int64_t budget_time_ms(const struct budget *budget);
/* Records that the run has exceeded budget_time_ms, and fills `err` with the ERROR_TIMEOUT that ends the run. */
void budget_time_out(struct budget *budget, struct error *err);
