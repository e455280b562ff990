/* The policy's limits on a run. They are counted here, so they hold whatever the agent and the endpoint report. */
#pragma once

#include "core/base/error.h"
#include "core/store/price.h"

struct gate;

struct budget {
    int64_t settled;         /* the tokens charged for all requests but the latest */
    int64_t reported_before; /* the reported total when the latest request began */
    size_t bytes_sent;       /* of the latest request */
    size_t bytes_received;
    double settled_usd; /* the same two, in money */
    double reported_usd_before;
    struct price price;   /* of the latest request */
    struct error refusal; /* why the turn was stopped, if its stop reason is "limit" */
};

/* Each refusal is an ERROR_LIMIT. It is recorded as a violation, and stops the turn. */
MUST_USE bool budget_admit_call(struct gate *gate, struct error *err);
/* Charges for the request if it admits it. */
MUST_USE bool budget_admit_request(struct gate *gate, size_t bytes, struct error *err);

/* How long the policy lets this run last; 0 for no limit. */
int64_t budget_time_ms(const struct gate *gate);
/* Records that this time has passed, and gives the ERROR_TIMEOUT with which the run ends. */
void budget_time_out(struct gate *gate, struct error *err);
