/* Writes the undo log as changes land. undo_restore.h takes them back. A step is a turn, or a command of the person. */
#pragma once

#include "core/os/clock.h"
#include "core/store/undo_store.h"

struct gate;

/* The largest file whose later edits are merged. */
#define UNDO_MAX_MERGED MIB(4)

struct undo_turn {
    int64_t number;
    int64_t step;
    char *prompt;
    char *label;
    struct timestamp began;   /* empty unless the turn was replayed */
    struct timestamp changed; /* likewise: when it first changed a file */
};

/* Zero is valid. */
struct undo {
    int64_t step;
    char *label;
    uint64_t copied; /* bytes, by this step */
    int64_t record_count;
    int64_t *landed; /* the step of each change that this run has landed */
    size_t landed_count;
    const struct undo_record *restoration; /* of the undo or redo under way, without entries */
    struct undo_turn *turns;               /* those that the conversation still holds */
    size_t turn_count;
    int64_t told_ms; /* the model knows of each undo and redo up to then */
    bool rewound;    /* it has yet to hear that files may hold the work of turns that it has forgotten */
};

void undo_free(struct undo *undo);
/* What lands from now on belongs to a new step, which `text` names. */
void undo_start_step(struct gate *gate, const char *text);

/* Before `changes` are submitted: marks those whose old content cannot be kept. Gives a sentence for the approval
 * request, or for a notice if nothing asks, that the caller frees; NULL if all can be kept. */
char *undo_foresee(struct gate *gate, struct changes *changes);
/* The workspace's `land`, between a record of what is about to change and one of the outcome, so that a landing which
 * survives a crash can be undone too. If the first cannot be written, nothing lands. */
MUST_USE bool undo_land(struct gate *gate, const struct changes *changes, struct error *err);
/* Notes that a direct command made changes in this step, of which no copy exists. */
void undo_note_direct(struct gate *gate, const struct changes *changes);

/* Records a step's event that changes no file through a landing. Of `what` it uses the kind, label and `reverts`. */
MUST_USE bool undo_record_fileless(struct gate *gate, const struct undo_store *store, const struct undo_record *what,
                                   struct error *err);
/* Locks the workspace's store, and settles a landing whose process died by looking at the files. */
MUST_USE bool undo_open_store(struct gate *gate, struct undo_store *store, struct error *err);
/* At a start: does that if it is needed, and gives the audit log the files of such a landing. */
void undo_catch_up(struct gate *gate);
/* The place of a recorded name. No link is followed: the name was resolved when it was recorded. */
struct place undo_place(const struct gate *gate, const char *name);
/* What stands there; nothing, if a link has taken a parent's place. */
MUST_USE bool undo_examine(struct gate *gate, struct node *node, const struct place *place, struct error *err);
