/* Makes the trust report, whose fields docs/trust.md lists, from what the gate has found. */
#pragma once

#include "core/base/json.h"

/* `facts` is the gate's answer to `trust`. The caller owns the result, which is NULL on failure. */
MUST_USE cJSON *trust_report_new(const cJSON *facts, struct error *err);
