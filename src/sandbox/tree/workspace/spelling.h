/* A volume may open `SECRETS` as `secrets`, and rules go by name, so a name is judged as its folder lists it. */
#pragma once

#include "core/base/buf.h"

#include <sys/stat.h>

/* `name` in `folder` led to `found`. Appends the listed spelling to `listed` if that is another, and nothing if not.
 * Refuses a name that cannot be traced to exactly one entry. */
MUST_USE bool spelling_find(struct buf *listed, int folder, const char *name, const struct stat *found,
                            struct error *err);
/* False if `name`, which exists, is certainly spelt as listed. It spares most look-ups the reading of a folder. */
bool spelling_is_doubtful(int folder, const char *name);
