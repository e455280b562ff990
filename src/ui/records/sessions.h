/* Conversations. Their events are in the journals; a conversation's folder holds an index that says where, and the lock
 * that keeps it to one run at a time. A journal is divided into parts by its `session` events. */
#pragma once

#include "core/store/folders.h"
#include "ui/records/journal_reader.h"

/* A zeroed one is closed. */
struct session {
    cJSON *index; /* id, workspace, title, started, updated, updated_ms, turns, and parts (each a run and a part) */
    int lock;
};

#define AUTO_SESSION CLEANUP(session_close)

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

/* Both hold the conversation until it is closed or the process dies. One that another run holds is ERROR_USAGE. */
MUST_USE bool session_create(struct session *session, const struct folders *folders, const char *id,
                             const char *workspace, const char *title, struct error *err);
MUST_USE bool session_claim(struct session *session, const struct folders *folders, const char *id, struct error *err);
void session_close(struct session *session);
/* These two change the index in memory, and session_save stores it whole or not at all. */
void session_add_part(struct session *session, const char *run, int64_t part);
void session_add_turn(struct session *session);
MUST_USE bool session_save(const struct session *session, const struct folders *folders, struct error *err);
