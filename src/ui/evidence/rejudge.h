/* Reaches a recorded verdict again, as far as the policy's layers decide it. What depends on the machine or the moment
 * (mode, grants, hidden files, the addresses behind a name) can only refuse more, and is not in question here. */
#pragma once

#include "core/decide/policy/policy.h"

/* ERROR_CHECK if the decision, or its ruling on an effect, lets through a path, host, model or tool that the policy
 * refuses, or refuses by a rule on those that the policy does not apply to it; or if the action's verdict is looser
 * than an effect's. Adds the effects that it judged to `*judged`. */
MUST_USE bool rejudge_decision(const struct policy *policy, const cJSON *decision, int64_t *judged, struct error *err);
