/* What the parts of an undo's planning share: undo_plan.c follows each name back through the records, undo_content.c
 * finds the bytes, undo_leave.c decides what has to stay as it is, and undo_times.c sets the times that builds go by.
 */
#pragma once

#include "sandbox/tree/undo/undo.h"

enum fate {
    FATE_RESTORED,
    FATE_SKIPPED, /* left without a word */
    FATE_MERGED,
    FATE_DELETED,
    FATE_UNKEPT,
    FATE_UNCHECKED,
    FATE_OCCUPIED,
    FATE_GIT_MOVED,
    FATE_REFS_MOVED,
    FATE_REPOSITORY,
    FATE_CONFLICT,
    FATE_REBUILT,
    FATE_WRITTEN,
    FATE_ONLY_COPY,
    FATE_NO_ROOM,
    FATE_OUTDATED_LOG,
    FATE_COMPANION,
    FATE_COUNT,
};

/* What is known of one name, besides its change. In that, `before` is what stands there now and `after` what should. */
struct target {
    enum fate fate;
    enum undo_rank rank;    /* the lowest in its records */
    bool loaded;            /* the change's `content` is that of `after` */
    bool promised;          /* the store should hold `after` */
    bool joined;            /* as in the entry that it goes back to */
    bool by_command;        /* it may have been generated, as against written by a file tool */
    struct digest replaced; /* the content that the oldest of its records took away */
    int64_t changed_ns;     /* when the oldest of its records changed it */
};

/* Sorted by name once the records have been followed. */
struct targets {
    struct tree *tree;
    const struct undo_store *store;
    struct changes changes;
    struct target *items; /* one for each change */
};

static inline bool target_is_going_back(const struct target *target)
{
    return target->fate == FATE_RESTORED || target->fate == FATE_MERGED;
}

/* Finds each target's content in the store, or at a name in `log` that holds it now. One that has none stays. */
MUST_USE bool undo_content_locate(struct targets *targets, const struct undo_log *log, struct error *err);
/* Loads and checks the smaller files of those that go back. */
MUST_USE bool undo_content_load(struct targets *targets, struct error *err);
/* Gives a fate to each target that must stay as it is. A conflict over the person's own files is ERROR_STALE. */
MUST_USE bool undo_leave_choose(struct targets *targets, const struct undo_step *step, struct error *err);
/* Sets the time of each file that goes back, and appends to `touches` the files that must stay newer than those. */
void undo_times_choose(struct targets *targets, struct changes *touches);
