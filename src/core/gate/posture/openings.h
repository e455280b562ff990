/* What the user has opened in the boundaries, by a flag, the config or the environment. The probes try canaries that
 * none of these touch, so whatever says that a boundary holds must name them too. */
#pragma once

#include "core/gate/run.h"

/* A new list of {boundary, key, value, source, effect, blocked?}. Each `value` is a name, never a secret. */
NEVER_NULL cJSON *openings_describe(const struct run *run);
/* Names, for a `boundary` event, those of `all` that bear on `boundary` and that policy does not block. */
void openings_write(struct buf *words, const cJSON *all, const char *boundary);
