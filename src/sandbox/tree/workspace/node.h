/* What stands at a place. */
#pragma once

#include "sandbox/tree/workspace/roots.h"

#include <sys/stat.h>

enum side { SIDE_BEFORE, SIDE_AFTER };

/* A larger file is hashed only where its digest is needed, since that takes long. It is known by its identity. */
#define NODE_MAX_HASHED MIB(256)

/* What stands there now, with its digest; NODE_ABSENT if nothing does. */
MUST_USE bool workspace_examine(struct workspace *workspace, struct node *node, const struct place *place,
                                struct error *err);
/* The same for one entry of an open folder. `status` is from before the content was read. Unless `copy` is -1, the
 * bytes are hashed whatever their number, and written to it. A FIFO, a socket or a device is ERROR_INVALID. */
MUST_USE bool node_examine(struct node *node, struct stat *status, int folder, const char *leaf, int copy,
                           const char *name, struct error *err);
/* Gives one side of a change its digest, if that is a file which was too large to be hashed when it was examined.
 * It gets none if it has changed since. */
void workspace_hash(struct workspace *workspace, struct change *change, enum side side);
/* Whether the regular file at an absolute path, of any size, has this digest. */
bool node_path_has_digest(const char *path, const struct digest *digest);
/* Whether an entry of an open folder is a file that only a build makes. */
bool node_is_object_code(int folder, const char *leaf);
/* Appends the names in a folder, whatever the rules say of them. */
MUST_USE bool workspace_entries(struct workspace *workspace, struct strings *names, const struct place *place,
                                struct error *err);
/* Opens an entry that is a regular file, and fills `status` from the descriptor. */
MUST_USE bool regular_open(int *fd, struct stat *status, int folder, const char *leaf, const char *name,
                           struct error *err);
/* Appends a link's target. */
MUST_USE bool link_read(struct buf *target, int folder, const char *leaf, const char *name, struct error *err);
/* Describes errno after a failed beneath_open: a link that has appeared since the place was resolved is ERROR_STALE. */
bool open_failure(const char *name, struct error *err);
/* A number, never 0, that survives a rename and changes when a file or a link is replaced, written to or given another
 * mode. A folder's changes only when it is replaced. */
uint64_t status_identity(const struct stat *status);
