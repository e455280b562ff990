/* Describes a judgement for `holdfast policy explain`. Each function returns a new object with `verdict`, `what`,
 * `rule` and `layer`. */
#pragma once

#include "core/decide/judge.h"

NEVER_NULL cJSON *explanation_of_effect(const struct facts *facts, const struct effect *effect);
NEVER_NULL cJSON *explanation_of_tool(const struct policy *policy, const char *tool);
