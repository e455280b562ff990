/* A workspace's undo data on disk: the log, and copies of files named by digest. Whoever has it open holds its lock, so
 * instances take turns, and nobody prunes a copy that a landing under way relies on. Hold it only for one operation. */
#pragma once

#include "core/base/map.h"
#include "sandbox/tree/undo/undo_log.h"

struct undo_limits {
    uint64_t max_bytes;
    int64_t days;
};

/* Zero is closed. */
struct undo_store {
    char *folder;
    char *objects;
    int lock;
};

#define AUTO_UNDO_STORE CLEANUP(undo_store_close)

/* From the config's `undo`, which may be NULL. */
struct undo_limits undo_limits_of(const cJSON *json);

/* How many bytes of copies of each rank the store holds, at most. */
struct undo_sizes {
    uint64_t of[RANK_COUNT];
};

/* `parent` holds the data of every workspace. It never waits: while another instance has the store open, it fails with
 * ERROR_TIMEOUT and names that process. */
MUST_USE bool undo_store_open(struct undo_store *store, const char *parent, const char *workspace, struct error *err);
void undo_store_close(struct undo_store *store);

MUST_USE bool undo_store_load(const struct undo_store *store, struct undo_log *log, struct error *err);
/* The same for a store that is not open. A landing under way shows as unsettled. */
MUST_USE bool undo_store_peek(struct undo_log *log, const char *parent, const char *workspace, struct error *err);
/* Whether the last landing has its outcome. Reads only the log's end. */
bool undo_store_is_settled(const struct undo_store *store);
/* The same for a store that is not open. It neither creates one nor waits; one that is in use counts as settled. */
bool undo_store_is_settled_for(const char *parent, const char *workspace);
/* The record is on the disk when this returns. `copied` is what its landing adds. */
MUST_USE bool undo_store_begin(const struct undo_store *store, const struct undo_record *record,
                               struct undo_sizes copied, struct error *err);
MUST_USE bool undo_store_settle(const struct undo_store *store, const char *id, bool landed, struct error *err);
/* For an undo or a redo that changed only a draft. Needs no lock. */
void undo_store_note_restored(const char *parent, const char *workspace, int64_t time_ms);
/* When the last undo or redo began, or 0. Needs no lock. */
int64_t undo_store_restored_ms(const char *parent, const char *workspace);
/* Needs no lock. */
struct undo_sizes undo_store_sizes(const char *parent, const char *workspace);

/* Where a copy is, or would be. The caller frees it. */
NEVER_NULL char *undo_store_path(const struct undo_store *store, const struct digest *digest);
/* The size of a copy, or -1 if there is none. */
int64_t undo_store_size_of(const struct undo_store *store, const struct digest *digest);
/* Not synced, so only for a copy that undo can do without. */
void undo_store_put(const struct undo_store *store, const struct digest *digest, struct view bytes);
/* Fails if the copy is missing or damaged. */
MUST_USE bool undo_store_get(const struct undo_store *store, struct buf *bytes, const struct node *node,
                             struct error *err);

/* The rest serves undo_prune.h. */

/* Whether the store is over its size, or was last pruned an hour ago. It gives the sizes too. */
bool undo_store_needs_pruning(const struct undo_store *store, struct undo_sizes *sizes, struct undo_limits limits,
                              int64_t now_ms);
/* Drops the records before `first`, if any, and every copy whose digest is no key of `needed`. `sizes` is what stays.
 */
MUST_USE bool undo_store_shrink(const struct undo_store *store, const struct undo_log *log, size_t first,
                                const struct map *needed, struct undo_sizes sizes, int64_t now_ms, struct error *err);
/* Removes the data of each other workspace that has had no landing since `oldest_ms`. */
void undo_store_sweep_idle(const struct undo_store *store, int64_t oldest_ms);
