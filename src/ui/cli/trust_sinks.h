/* Describes the audit sinks for `trust`, and sends nothing. */
#pragma once

#include "core/base/json.h"

/* Appends {type, destination, layer, required, local, blocked, waiting_runs} for each sink to the array `list`.
 * `offline` means that some layer of policy has `network: off`. */
MUST_USE bool trust_sinks_describe(cJSON *list, bool offline, struct error *err);
