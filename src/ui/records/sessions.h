/* Conversations. Their events are in the journals; a conversation's folder holds an index that says where, and the lock
 * that keeps it to one run at a time. A journal is divided into parts by its `session` events. */
#pragma once

#include "core/store/folders.h"
#include "ui/records/journal_reader.h"

/* An index has `id`, `workspace`, `title`, `started`, `updated`, `updated_ms`, `turns` and `parts`. Each part has a
 * `run`, a `part` and, unless it is the first, an `agent`. */

struct session_update {
    const char *id;
    const char *workspace;
    const char *run;
    int64_t agent;
    int64_t part;
    const char *label; /* of a turn that has begun, or NULL */
};

/* The caller owns `*index`. ERROR_NOT_FOUND if no turn has been saved. */
MUST_USE bool sessions_load(cJSON **index, const struct folders *folders, const char *id, struct error *err);
/* The indexes of `workspace`, or of all if it is NULL, newest first. The caller owns `*list`. Those that cannot be
 * read are left out, and the reasons added to `troubles`. */
MUST_USE bool sessions_list(cJSON **list, struct strings *troubles, const struct folders *folders,
                            const char *workspace, struct error *err);
/* The index of the one conversation whose id starts with `prefix`. The caller owns it. */
MUST_USE bool sessions_find(cJSON **index, const struct folders *folders, const char *prefix, struct error *err);
/* Visits the events of each part in order. After a part's last, `end` gets its run, and the time at which that run
 * turned to another conversation, or NULL. */
MUST_USE bool sessions_read(const struct folders *folders, const cJSON *index, journal_visitor *visit,
                            void (*end)(void *context, const char *run, const char *left), void *context,
                            struct error *err);
/* Where `name` is kept for this conversation. The caller frees it. */
NEVER_NULL char *sessions_path(const struct folders *folders, const char *id, const char *name);

/* The index of the conversation of `workspace` that `prefix` names, or with NULL of the newest. The caller owns it. */
MUST_USE bool sessions_choose(cJSON **index, const struct folders *folders, const char *workspace, const char *prefix,
                              struct error *err);
/* The lock lasts until `*lock` is closed. One that another run holds is ERROR_USAGE. */
MUST_USE bool sessions_lock(int *lock, const struct folders *folders, const char *id, struct error *err);
/* Adds the part and counts the turn. The caller must hold the conversation's lock. */
MUST_USE bool sessions_update(const struct folders *folders, const struct session_update *update, struct error *err);
