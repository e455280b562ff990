/* Reads back the policies that core/store/policy_archive.h keeps. */
#pragma once

#include "core/store/policy_archive.h"

/* The caller owns `*entry`. */
MUST_USE bool policy_archive_find(cJSON **entry, const struct folders *folders, const char *hash, struct error *err);
/* Adds an entry's layers to an empty policy. `described` is a run's list of {name, path, sha256}. It is an error unless
 * the bytes give those digests and `hash`. */
MUST_USE bool policy_archive_restore(struct policy *policy, const cJSON *entry, const cJSON *described,
                                     const char *hash, struct error *err);
