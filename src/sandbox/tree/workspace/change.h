/* Questions about a change, and its new content wherever that is held. */
#pragma once

#include "core/proto/change.h"

#define AUTO_CHANGES CLEANUP(changes_free)

/* Appends the new content, from memory or from `source`. More than `cap` bytes is ERROR_LIMIT. */
MUST_USE bool change_load(struct buf *out, const struct change *change, size_t cap, struct error *err);
void changes_free(struct changes *changes);
/* By name. */
void changes_sort(struct changes *changes);
/* Frees each change whose element of `dropped` is true, and keeps the order of the rest. */
void changes_drop(struct changes *changes, const bool *dropped);
/* Whether both are of one kind and, for a file or a link, are known to have the same content. Modes do not count. */
bool node_same_content(const struct node *left, const struct node *right);
/* The same, and in mode. */
bool node_same(const struct node *left, const struct node *right);
/* Whether it gives a file a new time and nothing else. Landing then sets that time on the file that is there. */
bool change_is_touch(const struct change *change);
/* Whether it gives a file other permission bits and the same content. */
bool change_is_chmod(const struct change *change);
/* Yields false, with the error for a change to a file that another program has open for writing. */
bool change_refuse_written(const char *name, struct error *err);
