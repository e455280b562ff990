/* A job's mirror: a plain copy of the workspace as the draft shows it, which follows every later change by ordinary
 * writes, so that the job's watchers hear them. An overlay would not pass those on.
 *
 * The job also has an overlay, as a command does, but sees only the shared parts of it: git's directories, and what is
 * too large to copy. When the job has ended, what it did to the mirror joins that overlay's upper folder, which is then
 * harvested like any other. docs/jobs.md describes what the job and the person see. */
#pragma once

#include "sandbox/plan/plan.h"
#include "sandbox/tree/masks/listing.h"

struct mirror;
struct task;
struct tree;

struct mirror_setup {
    struct tree *tree;
    struct task *task; /* gets a report `stale` for what the mirror cannot keep current; lent */
    int64_t job;
    int64_t action; /* the gate's, by which its changes are harvested */
    bool planning;  /* nothing that it writes is kept */
    const char *scratch;
    /* Called once, from the loop, when the copy is complete or has failed. It may close the mirror. */
    void (*built)(void *context, const struct error *failure);
    void *context;
};

/* Begins the copy, which is made in slices between other orders. NULL after a failure. */
struct mirror *mirror_open(const struct mirror_setup *setup, struct error *err);
/* Removes the copy. Takes NULL. */
void mirror_close(struct mirror *mirror);
/* Frees it, and leaves its files for a later run to recover. Its overlay's layer must stay too. */
void mirror_leave(struct mirror *mirror);
/* Whether a later run could. Takes NULL. */
bool mirror_is_recoverable(const struct mirror *mirror);
/* From now on none can. Takes NULL. */
void mirror_forget(struct mirror *mirror);
/* That of the job of this action, or NULL. */
struct mirror *mirrors_find(const struct tree *tree, int64_t action);

/* Once it is built, just before the launch: brings it up to date, which settles what is shared. */
MUST_USE bool mirror_start(struct mirror *mirror, struct error *err);
/* Then: shares a git directory that only the overlay has. Any other name is passed over. */
MUST_USE bool mirror_share_git(struct mirror *mirror, const char *name, struct error *err);
/* Adds the steps that show it in place of the work tree's overlay. `listed` is a fresh listing of the real work tree.
 */
void mirror_plan(struct mirror *mirror, struct plan *plan, const struct entry *listed);
/* Whether the job reaches this absolute path of the workspace itself, and not through a copy. */
bool mirror_shares(const struct mirror *mirror, const char *path);
/* Whether the draft has changed in a shared part since the start, and may have uncovered a real file there. */
bool mirror_has_shifted(const struct mirror *mirror);
/* A name of the draft's in a shared part that needs a mask, and is not among the paths that got one; or NULL. The
 * caller frees it. */
char *mirror_find_unmasked(const struct mirror *mirror, const struct map *applied);
/* Reports the shared parts that have changed in the real tree, by a fresh listing. */
void mirror_inspect(struct mirror *mirror, const struct entry *listed);

/* These two bring the mirror of each running job up to date before they return. The second costs next to nothing, and
 * does so only if the draft has changed. */
void mirrors_update(struct tree *tree);
void mirrors_follow_draft(struct tree *tree);
/* Catches the draft up, and has the mirrors follow from the loop. It finds what no notification tells of. */
void mirrors_stir(struct tree *tree);

/* Once no process of the job is left: moves what it changed into the overlay's `layer`, as changes to the workspace as
 * it is now. The mirror follows nothing afterwards. Called again, it has the layer give way to what has changed
 * since. `lands` says that the changes will land unasked. */
MUST_USE bool mirror_finish(struct mirror *mirror, const char *layer, bool lands, struct error *err);
