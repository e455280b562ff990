/* The Evidence Pack: one signed file that can be checked with nothing else at hand. docs/evidence.md has the format. */
#pragma once

#include "core/base/json.h"
#include "core/decide/audit/signing.h"
#include "ui/evidence/run_list.h"

#define PACK_STATEMENT_TYPE "https://in-toto.io/Statement/v1"
#define PACK_PREDICATE_TYPE "urn:holdfast:evidence-pack:1"

/* Format and revision are as in audit.h. Revision 1 backed controls with the probes and the policy at export. */
enum { PACK_FORMAT = 1, PACK_REVISION = 2, PACK_MAX_RUNS = 1000 };

/* Appends a pack of those runs and a trust report, signed with the installation's key. A run that would not verify is
 * ERROR_CHECK: the signature must not lend it credit. */
MUST_USE bool pack_export(struct buf *out, const struct run_list *list, const struct strings *run_ids,
                          const cJSON *trust, struct error *err);

/* Checks a pack, against `key` unless that is unset. Every refusal is ERROR_CHECK. `*findings`, which the caller owns,
 * is as from pack_examine, with `key_id` and `signer_established`. */
MUST_USE bool pack_verify(cJSON **findings, struct view text, const struct public_key *key, bool with_accounts,
                          struct error *err);

/* Checks a predicate's runs and policies. `*findings` has its `created`, `program` and `trust`, the `controls` that its
 * runs back, the `policies` as text, and `runs`: what was checked in each, with an `account` if asked for. If the
 * predicate has `controls`, they are checked too, and `overclaimed` counts those that only revision 1 would back. */
MUST_USE bool pack_examine(cJSON **findings, const cJSON *predicate, const struct public_key *key, bool with_accounts,
                           struct error *err);
