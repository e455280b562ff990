/* Appends to the ledger, the chained and signed list of runs that all of an installation's processes share. The cost
 * does not grow with the ledger. docs/audit.md gives the format, and evidence/run_list.h reads it. */
#pragma once

#include "core/decide/audit/signing.h"

#define RUN_LEDGER_NAME "ledger.jsonl"
/* The first line's `prev` is the hash of this. */
#define RUN_LEDGER_ORIGIN "ledger"

enum { RUN_LEDGER_FORMAT = 1, RUN_LEDGER_MAX_LINE = 4096 };

struct run_ledger_entry {
    const char *type; /* "start", "end" or "prune" */
    const char *run_id;
    uint64_t records;   /* how many lines the run's log had */
    struct digest head; /* and the hash of the last */
    const char *found;  /* for "prune": what verifying the run said */
};

/* Drops a line that a power cut tore, and says so in the new one. It does not wait for the disk. */
MUST_USE bool run_ledger_append(const char *state, const struct signer *signer, const struct run_ledger_entry *entry,
                                struct error *err);
/* Makes the lines so far survive a power cut. */
MUST_USE bool run_ledger_sync(const char *state, struct error *err);
