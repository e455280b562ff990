/* The conditions under which a run really worked, from its own audit records: how its commands were confined, and what
 * the user had opened. What an export probes later says nothing about these. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"

enum guard { GUARD_FILES, GUARD_NETWORK, GUARD_TRANSACTIONS, GUARD_ISOLATION, GUARD_COUNT };

/* The boundaries' ids, by guard. It ends with NULL. */
extern const char *const guard_boundaries[];

/* Zero is valid. Stdio MCP servers count as commands. */
struct conditions {
    int64_t commands;
    int64_t overlaid;                   /* of those, in a transaction */
    int64_t direct;                     /* could write to the workspace itself, or a job to its folders */
    int64_t unguarded[GUARD_COUNT];     /* began while that boundary was not `enforced` */
    bool enforced[GUARD_COUNT];         /* by the latest probe */
    bool failed[GUARD_COUNT];           /* by any probe */
    struct strings opened[GUARD_COUNT]; /* the keys of the openings that policy did not block */
    bool openings_unknown;              /* a log of revision 1 has none */
    bool reduced;
    bool macos;
    int64_t turns;
    struct map folder_jobs; /* in a stored log, the actions that would let a job write in folders */
};

void conditions_free(struct conditions *conditions);
/* Takes each record in order. */
void conditions_add(struct conditions *conditions, const cJSON *record);
/* Adds another run's to `total`, whose `enforced` means nothing. */
void conditions_merge(struct conditions *total, const struct conditions *run);
/* Its commands and their confinement, in words. The caller frees them. */
NEVER_NULL char *conditions_phrase(const struct conditions *conditions);
