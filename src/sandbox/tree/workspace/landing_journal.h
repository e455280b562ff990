/* The journal of one landing: a file of lines that is only appended to, and locked while its process lives.
 * docs/transactions.md gives the format. */
#pragma once

#include "core/os/lines.h"
#include "sandbox/tree/workspace/steps.h"

enum phase {
    PHASE_BEGUN,   /* nothing has been touched */
    PHASE_PLANNED, /* spare names may be in use; no step has been taken */
    PHASE_STAGED,  /* any of the steps may have been taken */
    PHASE_DONE,    /* all have, and are on disk */
};

/* A zeroed one is closed. */
struct landing_journal {
    struct line_file file;
    enum phase phase;
    size_t change_count;
    struct steps steps;
    /* The rest is only for a journal that was adopted. */
    struct root roots[WORKSPACE_MAX_ROOTS];
    size_t root_count;
    struct strings owned; /* the text that `roots` points to */
    bool repaired;        /* the workspace is in order, and it only remains to say so */
    struct strings conflicts;
};

/* How the names of the journals for a work tree begin. The caller frees it. */
NEVER_NULL char *landing_journal_prefix(struct view work_tree);
/* Writes `steps` and `change_count` to a new journal. */
MUST_USE bool landing_journal_begin(struct landing_journal *journal, const char *folder, const struct layout *layout,
                                    struct error *err);
/* Records the next phase. `phase` tells what the file says afterwards, which a failed sync does not take back. */
MUST_USE bool landing_journal_advance(struct landing_journal *journal, struct error *err);
/* Locks and reads a journal. One that is in use, or gone, leaves `file.path` NULL and is no error. */
MUST_USE bool landing_journal_adopt(struct landing_journal *journal, const char *path, struct error *err);
/* Records `conflicts`, and that the workspace is in order. If that fails the repair is repeated, which is harmless. */
void landing_journal_note_repair(struct landing_journal *journal);
void landing_journal_remove(const struct landing_journal *journal);
void landing_journal_close(struct landing_journal *journal);
