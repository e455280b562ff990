/* What the user has opened in the boundaries, by a flag, the config or the environment. The probes try canaries that
 * none of these touch, so whatever says that a boundary holds must name them too. */
#pragma once

#include "core/store/mcp_standing.h"

/* A new object. Its `opened` is a list of {boundary, key, value, source, effect, blocked?}, in which each `value` is a
 * name and never a secret. Its `words` name, for each boundary's event, those that policy does not block. */
NEVER_NULL cJSON *openings_describe(const struct mcp_facts *facts);
