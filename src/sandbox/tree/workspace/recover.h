/* The end of a landing. One that succeeded, one that failed and one whose process died all end the same way. */
#pragma once

#include "sandbox/tree/workspace/landing_journal.h"
#include "sandbox/tree/workspace/roots.h"

/* What became of a landing that was cut short. */
struct recovery {
    bool completed;           /* otherwise it was rolled back */
    size_t count;             /* how many changes it had */
    struct strings conflicts; /* paths that were changed since, and were left as they are */
    uint64_t token;           /* tells it from other landings */
};

/* Returns whether it has been put on record. If not, the next recovery reports it again. */
typedef bool recovery_report(void *context, const struct recovery *recovery);

/* Tidies up after a landing that is done, and takes back any other. Adds to the journal's `conflicts`. */
MUST_USE bool recover_settle(struct landing_journal *journal, struct error *err);
/* Completes or rolls back each landing in this workspace whose process has died, and reports each before it
 * forgets it. A live landing is left alone. After a failure the journal stays, for another try. */
MUST_USE bool workspace_recover(struct workspace *workspace, const char *journals, recovery_report *report,
                                void *context, struct error *err);
