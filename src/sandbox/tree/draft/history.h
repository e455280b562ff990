/* What has happened to a draft: the revisions in its log, and for each path the items that named it. It is read when it
 * is needed, since only undo, a landing and the upkeep ask. */
#pragma once

#include "sandbox/tree/draft/manifest.h"

enum past_kind {
    PAST_STEP,
    PAST_UNDO,
    PAST_REDO,
    PAST_LANDING,
    PAST_DROP,
    PAST_SNAPSHOT, /* what the draft held when the revisions up to it were forgotten */
    PAST_OTHER,
};

/* One item of one revision. */
struct past_item {
    const struct past *past;
    const struct revision_item *item;
    const struct held *before;
    const struct past_item *earlier; /* the previous one with this name, or NULL */
    bool spent; /* the path has landed whole or been dropped since, so the draft has nothing left of this */
};

struct past {
    struct revision revision;
    enum past_kind kind;
    bool standing;           /* it has not been taken back */
    bool git;                /* it changed the draft's git state, which has neither landed nor been dropped since */
    size_t end;              /* of its text in the log */
    struct past_item *items; /* one for each of the revision's */
};

/* Oldest first. Zero is valid. */
struct history {
    struct past *revisions;
    size_t count;
    struct map newest; /* the last struct past_item of each name */
};

#define AUTO_HISTORY CLEANUP(history_free)

/* Under the draft's lock. A draft that does not exist has none. */
MUST_USE bool history_load(struct history *history, const struct manifest *manifest, struct error *err);
void history_free(struct history *history);

/* NULL if there is none with this serial. */
struct past *history_find(const struct history *history, int64_t serial);
/* The last item with this name, or NULL. */
const struct past_item *history_newest(const struct history *history, struct view name);
/* What the draft held there just before a revision. */
NEVER_NULL const struct held *history_held_before(const struct history *history, const char *name, int64_t serial);
/* Whether it is a step that stands, and of which the draft still has something to take back. */
bool history_is_live(const struct past *past);
/* Whether it is a step that stands, and has left git changes to land. */
bool history_has_git_work(const struct past *past);
bool history_is_same_step(const struct past *left, const struct past *right);
/* Whether the item is about source, before it or after it. */
bool history_is_of_source(const struct past_item *item);
/* Where what the item displaced is kept, below `kept`. The caller frees it. */
NEVER_NULL char *history_object(const struct past_item *item);
