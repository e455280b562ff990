/* Each policy under which a run has started, kept under its hash, so that evidence outlives a change to the files.
 * An entry is {format, hash, layers: [{name, base, sha256, base64}]}. The layers' paths are in the run's own log. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/store/folders.h"

MUST_USE bool policy_archive_keep(const struct folders *folders, const struct policy *policy, struct error *err);
/* The caller owns `*entry`. */
MUST_USE bool policy_archive_find(cJSON **entry, const struct folders *folders, const char *hash, struct error *err);
/* Adds an entry's layers to an empty policy. `described` is a run's list of {name, path, sha256}. It is an error unless
 * the bytes give those digests and `hash`. */
MUST_USE bool policy_archive_restore(struct policy *policy, const cJSON *entry, const cJSON *described,
                                     const char *hash, struct error *err);
