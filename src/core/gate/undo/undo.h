/* Whose work a change is. A step is a turn, a command of the person's, or an undo. Steps can overlap, so each action
 * carries its own. undo_land.h records what they change, and undo_restore.h takes that back. */
#pragma once

#include "core/os/clock.h"
#include "core/store/undo_store.h"

struct run;

/* The largest file whose later edits are merged. */
#define UNDO_MAX_MERGED MIB(4)

struct undo_step {
    char *label;
    int64_t began_ms;
    struct undo_sizes copied;
};

struct undo_turn {
    int64_t number;
    int64_t step;
    char *prompt;
    struct timestamp began;   /* empty unless the turn was replayed */
    struct timestamp changed; /* likewise: when it first changed a file */
};

/* Zero is valid. */
struct undo {
    struct undo_step *steps; /* those of this run; the first has the number 1 */
    size_t step_count;
    int64_t earlier_steps; /* how many of them began before this conversation was entered */
    int64_t record_count;
    int64_t *landed; /* the step of each change that this run has landed */
    size_t landed_count;
    bool restoring;          /* an undo or a redo is under way */
    struct undo_turn *turns; /* those that the conversation still holds */
    size_t turn_count;
    cJSON *spans;    /* for each earlier part of the conversation: `run`, `from` and `to` */
    int64_t told_ms; /* the model knows of each undo and redo up to then */
    bool rewound;    /* it has yet to hear that files may hold the work of turns that it has forgotten */
};

void undo_free(struct undo *undo);
/* Returns the number of a new step, which `text` names. */
int64_t undo_start_step(struct run *run, const char *text);
/* Lent until the next step starts. */
NEVER_NULL struct undo_step *undo_step(struct run *run, int64_t number);

/* At a start: settles a landing whose process died, and gives the audit log its files. */
void undo_catch_up(struct run *run);
/* The place of a recorded name. No link is followed: the name was resolved when it was recorded. */
struct place undo_place(const struct run *run, const char *name);
/* What stands there; nothing, if a link has taken a parent's place. */
MUST_USE bool undo_examine(struct run *run, struct node *node, const struct place *place, struct error *err);
