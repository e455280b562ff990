#include "sandbox/tree/workspace/rollback.h"

#include "sandbox/tree/workspace/carried.h"
#include "sandbox/tree/workspace/node.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_RESCUED_NAME = 200 };

enum sight { SIGHT_FAILED, SIGHT_NOTHING, SIGHT_STAGED, SIGHT_FOLDER, SIGHT_OTHER };

struct rollback {
    const struct steps *steps;
    struct strings *conflicts;
};

static enum sight rollback_look(const struct step *step, const char *name)
{
    struct stat status;
    if (!step_look(step, name, &status))
        return errno_means_absent() ? SIGHT_NOTHING : SIGHT_FAILED;
    if (status_identity(&status) == step->staged)
        return SIGHT_STAGED;
    return S_ISDIR(status.st_mode) ? SIGHT_FOLDER : SIGHT_OTHER;
}

static bool rollback_note_conflict(const struct rollback *rollback, const struct step *step)
{
    strings_take(rollback->conflicts, path_join(step->root->prefix, step->path));
    return true;
}

static bool rollback_is_in_the_way(void)
{
    return errno == EEXIST || errno == ENOTEMPTY || errno_means_absent();
}

/* Empties a spare name. What is there may be the only copy of someone's work, unless it is the landing's own. */
static bool rollback_vacate(const struct rollback *rollback, const struct step *step, const char *spare)
{
    enum sight sight = rollback_look(step, spare);
    if (sight == SIGHT_FAILED || sight == SIGHT_NOTHING)
        return sight == SIGHT_NOTHING;
    if (sight != SIGHT_OTHER && step_remove(step, spare))
        return true;
    if (sight != SIGHT_OTHER && !rollback_is_in_the_way())
        return false;
    const char *leaf = path_leaf(step->path);
    size_t length = size_min(strlen(leaf), MAX_RESCUED_NAME);
    while (length && (leaf[length] & 0xc0) == 0x80)
        length--;
    AUTO_FREE char *name = string_format("%.*s.before-%08" PRIx32 "-%zu", (int)length, leaf,
                                         (uint32_t)rollback->steps->token, (size_t)(step - rollback->steps->items));
    AUTO_FREE char *rescued = path_join(step->refuge ? step->refuge : "", name);
    return step_rename(step, spare, rescued, RENAME_TO_VACANT) && rollback_note_conflict(rollback, step);
}

/* Where a swap takes three renames, it may have stopped after the first or the second. */
static bool rollback_settle_swap(const struct rollback *rollback, const struct step *step)
{
    AUTO_FREE char *third = string_format("%s~", step->spare);
    enum sight sight = rollback_look(step, third);
    if (sight == SIGHT_FAILED || sight == SIGHT_NOTHING)
        return sight == SIGHT_NOTHING;
    const char *home = rollback_look(step, step->spare) == SIGHT_NOTHING ? step->spare : step->path;
    return step_rename(step, third, home, RENAME_TO_VACANT) ||
           (rollback_is_in_the_way() && rollback_vacate(rollback, step, third));
}

static bool rollback_undo_swap(const struct rollback *rollback, const struct step *step)
{
    if (!rollback_settle_swap(rollback, step))
        return false;
    enum sight spare = rollback_look(step, step->spare);
    if (spare != SIGHT_OTHER && spare != SIGHT_FOLDER)
        return spare != SIGHT_FAILED;
    enum sight there = rollback_look(step, step->path);
    return there == SIGHT_STAGED ? step_rename(step, step->spare, step->path, RENAME_SWAPPING) : there != SIGHT_FAILED;
}

static bool rollback_undo_arrival(const struct rollback *rollback, const struct step *step)
{
    enum sight spare = rollback_look(step, step->spare);
    if (spare != SIGHT_NOTHING)
        return spare != SIGHT_FAILED;
    enum sight there = rollback_look(step, step->path);
    if (there == SIGHT_STAGED && step->kind == STEP_FOLDER)
        return step_remove(step, step->path) || (rollback_is_in_the_way() && rollback_note_conflict(rollback, step));
    if (there == SIGHT_STAGED)
        return step_rename(step, step->path, step->spare, RENAME_TO_VACANT);
    /* A thing of the other kind is what an earlier attempt has put back. */
    if (there == (step->kind == STEP_FOLDER ? SIGHT_FOLDER : SIGHT_OTHER))
        return rollback_note_conflict(rollback, step);
    return there != SIGHT_FAILED;
}

static bool rollback_finds_renamed_folder(const struct step *step)
{
    struct stat status;
    if (!step_look(step, step->path, &status))
        return false;
    errno = ENOENT;
    return S_ISDIR(status.st_mode) && status_identity(&status) == step->seen;
}

/* What was put in the folder under its new name must stay under that name. The folder waits at a third name until that
 * is done, because whatever it holds at the spare name came from the old one. */
static bool rollback_undo_renamed_arrival(const struct rollback *rollback, const struct step *step)
{
    AUTO_FREE char *third = string_format("%s~", step->spare);
    enum sight sight = rollback_look(step, third);
    if (sight == SIGHT_FAILED)
        return false;
    if (sight == SIGHT_NOTHING && !rollback_finds_renamed_folder(step))
        return errno_means_absent() || errno == EACCES;
    if (sight == SIGHT_NOTHING && !step_rename(step, step->path, third, RENAME_TO_VACANT))
        return false;
    AUTO_STRINGS struct strings others = {0};
    if (!carried_put_out_others(step, third, &others))
        return false;
    for (size_t i = 0; i < others.count; i++) {
        AUTO_FREE char *name = path_join(step->root->prefix, others.items[i]);
        if (!strings_contain(rollback->conflicts, name))
            strings_add(rollback->conflicts, name);
    }
    return step_rename(step, third, step->spare, RENAME_TO_VACANT);
}

static bool rollback_undo_departure(const struct rollback *rollback, const struct step *step)
{
    if (rollback_look(step, step->spare) != SIGHT_NOTHING)
        return step_rename(step, step->spare, step->path, RENAME_TO_VACANT) || rollback_is_in_the_way();
    /* A renamed folder that is at neither name has been moved or removed by somebody else. */
    if (step->kind == STEP_DEPART && !rollback_finds_renamed_folder(step) && errno_means_absent())
        return rollback_note_conflict(rollback, step);
    return true;
}

static bool rollback_undo_mode(const struct step *step)
{
    struct stat status;
    /* Below a folder that is still closed, no step has been taken. */
    if (!step_look(step, step->path, &status))
        return errno_means_absent() || errno == EACCES;
    bool alone = S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_nlink == 1);
    return !alone || (status.st_mode & 0777) != step->mode || step_set_mode(step, step->old_mode);
}

static bool rollback_undo(const struct rollback *rollback, const struct step *step)
{
    switch (step->kind) {
    case STEP_WITHDRAW:
    case STEP_DEPART:
        return rollback_undo_departure(rollback, step);
    case STEP_ARRIVE:
        return rollback_undo_renamed_arrival(rollback, step);
    case STEP_SWAP:
        return rollback_undo_swap(rollback, step);
    case STEP_PLACE:
    case STEP_FOLDER:
        return rollback_undo_arrival(rollback, step);
    case STEP_MODE:
        return rollback_undo_mode(step);
    }
    return false;
}

bool steps_roll_back(const struct steps *steps, struct strings *conflicts, struct error *err)
{
    const struct rollback rollback = {steps, conflicts};
    /* On a full disk, putting a name back may need the room that the unused new content takes. */
    for (const struct step *step = steps->items; step != END_OF(steps->items, steps->count); step++)
        if (step->kind == STEP_PLACE && rollback_look(step, step->spare) == SIGHT_STAGED &&
            rollback_look(step, step->path) == SIGHT_NOTHING && !step_remove(step, step->spare))
            return error_errno(err, "cannot remove %s", step->spare);
    for (size_t i = steps->count; i-- > 0;) {
        const struct step *step = &steps->items[i];
        bool owns_spare = step->spare && step->kind != STEP_ARRIVE;
        if (!rollback_undo(&rollback, step) || (owns_spare && !rollback_vacate(&rollback, step, step->spare)))
            return error_errno(err, "cannot put %s back", step->path);
    }
    return steps_sync(steps, err);
}
