/* The end of a landing. One that succeeded, one that failed and one whose process died all end the same way. */
#pragma once

#include "sandbox/tree/workspace/landing_journal.h"
#include "sandbox/tree/workspace/roots.h"

/* Tidies up after a landing that is done, and takes back any other. Adds to the journal's `conflicts`. */
MUST_USE bool recover_settle(struct landing_journal *journal, struct error *err);
MUST_USE bool workspace_recover(struct workspace *workspace, const char *journals, recovery_report *report,
                                void *context, struct error *err);
