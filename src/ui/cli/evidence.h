/* The `evidence` commands. */
#pragma once

#include "core/base/json.h"
#include "core/proto/options.h"

/* What can be said before the probes run. A mistake is ERROR_USAGE. */
MUST_USE bool cli_evidence_check_usage(const struct options *options, struct error *err);
/* `trust` is a fresh report. It reads the signing key, so no child may be forked afterwards. */
enum status cli_evidence_export(const struct options *options, const cJSON *trust);
/* Reads the pack and the key, and nothing else. STATUS_CHECK if it refuses the pack. */
enum status cli_evidence_verify(const struct options *options);
enum status cli_evidence_key(const struct options *options);
