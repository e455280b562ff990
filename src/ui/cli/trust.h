/* What `trust` prints. It repeats the gate's report, and has no status of its own to offer. */
#pragma once

#include "core/base/json.h"
#include "core/proto/options.h"

/* Prints `report` as text or JSON. STATUS_CHECK if a required boundary does not hold; STATUS_USAGE, with nothing
 * printed, if there is no such boundary. */
enum status cli_trust(const struct options *options, const cJSON *report);
