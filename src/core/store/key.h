/* API keys, from a variable or a file. Each arrives trimmed and fit for a header; no error quotes one. Free it with
 * buf_wipe. */
#pragma once

#include "core/base/buf.h"

/* An unset or blank variable leaves `key` empty. */
MUST_USE bool key_from_variable(struct buf *key, const char *name, struct error *err);
/* Refuses a file that is empty, or that anyone but this user may read or write. */
MUST_USE bool key_from_file(struct buf *key, const char *path, struct error *err);
