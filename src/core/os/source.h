/* The new content of a change, wherever it is held. */
#pragma once

#include "core/proto/change.h"

/* Appends the new content, from memory or from `source`. More than `cap` bytes is ERROR_LIMIT. */
MUST_USE bool change_load(struct buf *out, const struct change *change, size_t cap, struct error *err);
