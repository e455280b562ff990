/* What the sandbox's probes mean: the status of each boundary that they speak for, and whether commands may run. */
#pragma once

#include "core/base/json.h"
#include "core/proto/launch.h"
#include "sandbox/launch/backend.h"

/* Fills `findings` as core/proto/findings.h describes. `failure` is NULL unless the sandbox could not be started. Fails
 * with ERROR_NO_SANDBOX unless commands may run. */
MUST_USE bool verdict_on_sandbox(cJSON *findings, const struct sandbox_kind *kind, const struct probe_result *results,
                                 size_t count, const struct error *failure, struct error *err);
/* Adds to those findings that commands write directly, and why. */
void verdict_note_direct_mode(cJSON *findings, const char *reason, bool unchosen);
