/* Checks the policy's conditions for starting a run or changing its settings. The mode and the endpoint must be
 * permitted, required audit sinks must be reachable, and a limit on cost needs a known price. */
#pragma once

#include "core/gate/run.h"

/* Each fills `why` only when it refuses. */
MUST_USE bool terms_permit_mode(const struct run *run, enum mode mode, struct ruling *why);
MUST_USE bool terms_permit_endpoint(const struct policy *policy, const struct endpoint *endpoint, struct ruling *why);

/* These record a refusal as a violation, and give ERROR_DENIED. */
MUST_USE bool terms_check_endpoint(struct run *run, const struct endpoint *endpoint, struct error *err);
MUST_USE bool terms_check_start(struct run *run, struct error *err);
/* Whether terms_check_start and the mode's check will pass. */
bool terms_are_met(const struct run *run);
/* Whether policy limits the cost, and the model's price is unknown. */
bool terms_lack_price(const struct policy *policy, const struct endpoint *endpoint, struct ruling *why);
/* Fails, and records a violation, if terms_lack_price is true. */
MUST_USE bool terms_check_price(struct run *run, const struct endpoint *endpoint, struct error *err);
