/* An installation's runs, as the ledger lists them and as they are on disk, and the judgement of one against both. */
#pragma once

#include "core/base/map.h"
#include "core/store/folders.h"
#include "ui/evidence/chain.h"

/* What the ledger says that a log had. No records means no such line. */
struct run_mark {
    uint64_t records;
    struct digest head;
};

struct listed_run {
    char *id;
    struct run_mark start;
    struct run_mark end;
    uint64_t ledger_line; /* the last about it, from 1; or 0 */
    bool on_disk;
    bool settled; /* nothing was writing its log before the ledger was read, so the ledger had all that it ever will */
    bool pruned;
    bool pruned_broken;
};

struct run_list {
    const struct folders *folders;
    struct public_key key;    /* unset if nothing was ever signed here */
    struct listed_run **runs; /* oldest first */
    size_t count;
    struct map by_id;
    struct chain ledger;
    bool broken; /* the ledger is, and `fault` says where; only the lines before that count */
    struct error fault;
    int lock;
};

enum run_state {
    RUN_INTACT,     /* it has its final seal, and the ledger agrees */
    RUN_LIVE,       /* what there is so far holds */
    RUN_UNFINISHED, /* likewise, but it died, or its log and the ledger were both cut */
    RUN_BROKEN,
    RUN_UNREADABLE,
};

#define AUTO_RUN_LIST CLEANUP(run_list_free)

/* Checks every line of the ledger with `key`, or with the installation's if that is NULL. A broken ledger is no
 * failure. Until it is freed nobody else prunes, and with `to_prune` nobody else lists. It borrows `folders`. */
MUST_USE bool run_list_load(struct run_list *list, const struct folders *folders, const struct public_key *key,
                            bool to_prune, struct error *err);
/* A zeroed one is fine. */
void run_list_free(struct run_list *list);
/* Or NULL. */
const struct listed_run *run_list_find(const struct run_list *list, const char *id);
/* The caller frees it. */
NEVER_NULL char *run_list_log_path(const struct folders *folders, const char *id);
/* Checks the run's log, or a copy of it at `path` if that is not NULL. `chain` is zeroed, but for a visitor if one is
 * wanted. `err` says why for the last two states. */
MUST_USE enum run_state run_list_judge(const struct run_list *list, const struct listed_run *run, const char *path,
                                       struct chain *chain, struct error *err);
