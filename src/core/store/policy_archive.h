/* Each policy under which a run has started, kept under its hash, so that evidence outlives a change to the files.
 * An entry is {format, hash, layers: [{name, base, sha256, base64}]}. The layers' paths are in the run's own log. */
#pragma once

#include "core/decide/policy/policy.h"
#include "core/store/folders.h"

enum { POLICY_ARCHIVE_FORMAT = 1 };
#define POLICY_ARCHIVE_MAX_BYTES MIB(32)

/* The caller frees it. */
NEVER_NULL char *policy_archive_path(const struct folders *folders, const struct digest *hash);
MUST_USE bool policy_archive_keep(const struct folders *folders, const struct policy *policy, struct error *err);
