/* The draft that this worker works in, and the view of the workspace through it. docs/drafts.md describes drafts. */
#pragma once

#include "core/os/service.h"
#include "sandbox/tree/draft/manifest.h"
#include "sandbox/tree/draft/outside.h"

/* The largest file in which the person's edits and the draft's are merged. */
#define DRAFT_MAX_MERGED MIB(4)
/* The id of a workspace's standing draft for `holdfast exec`. */
#define DRAFT_OF_EXEC "exec"

struct draft {
    struct tree *tree;
    char *id;
    struct manifest manifest;
    bool live;               /* a screen is told of each change */
    struct watch *stirring;  /* until that is done */
    struct telling *telling; /* what it has been told; NULL before the first time */

    /* These are label.c's. */
    int label;
    int64_t labelled; /* the manifest's epoch when that was locked */

    /* These are underlay.c's. */
    struct manifest_cursor classified;
    struct strings unreadable;

    /* These are catch_up.c's. */
    struct outside_listener outside;
    bool listening;
    bool untold; /* a path has become `contested` since telling_warn last looked */
    struct manifest_cursor checked;
    uint64_t git_checked; /* the repository_identity by which output was last told from source */
    /* This is pausing.c's. */
    char *paused; /* why no step is taken; else NULL */
    /* This is repository.c's. */
    bool warned_of_parting;
    /* These are build_times.c's. */
    int64_t built_ns; /* of the newest output that the person has made since the sources were last given a time */
    bool unsearched;  /* there may be newer */
    /* These are upkeep.c's. */
    int64_t tended_ms; /* when it last looked at all of the workspace's drafts */
    uint64_t untended; /* the bytes that have been kept since */
};

/* The folder of this workspace's drafts. The caller frees it. */
NEVER_NULL char *drafting_shelf(const struct tree *tree);
/* Touches nothing. NULL if `id` cannot be a draft's. */
struct draft *drafting_open(struct tree *tree, const char *id);
void drafting_close(struct draft *draft);
/* Makes it `tree->draft`, and `tree->view` a view through it. NULL leaves the real tree in view. */
void drafting_enter(struct tree *tree, struct draft *draft);

/* As in manifest.h, for `tree->draft`. They keep the view right. */
MUST_USE bool drafting_refresh(struct tree *tree, struct error *err);
MUST_USE bool drafting_lock(struct tree *tree, bool create, struct error *err);
void drafting_unlock(struct tree *tree);
MUST_USE bool drafting_commit(struct tree *tree, struct revision *revision, bool durable, struct error *err);
MUST_USE bool drafting_remove(struct tree *tree, struct error *err);

/* Whether there is a draft, and its layer has anything in it. */
bool drafting_has_layer(const struct tree *tree);
/* A descriptor that says, for as long as it is open, that a command runs in the draft, and has its layer mounted if
 * there is one; or -1. The draft need not exist. */
int drafting_hold(const struct tree *tree);
/* Whether a command of any process runs in it. What lands now would look to that command like the person's edit. */
bool drafting_is_held(const struct tree *tree);
/* Whether one has the layer mounted. That must then change as little as it can. */
bool drafting_is_mounted(const struct tree *tree);
/* A live draft is caught up and told of in a moment, from the loop. Accepts a tree without a draft. */
void drafting_stir(struct tree *tree);

/* The time that a file gets now. This process's own clock can be ahead of that. */
int64_t drafting_now_ns(const struct tree *tree);
/* The place of a name in the work tree. It borrows the name. */
struct place drafting_place(const char *name, bool folder);
/* Appends the content of a real file, if that is still `node`'s and may be read. */
bool drafting_read_real(struct buf *text, struct tree *tree, const char *name, const struct node *node);
/* Keeps the content of `held`'s base for a later merge, if the real file still has it. */
void drafting_keep_base(struct tree *tree, const char *name, const struct held *held);
/* Keeps some content as a base is kept, and says whether it could. */
bool drafting_keep_text(struct tree *tree, struct view text);
/* Appends the content of a base, from that copy or from the real tree. */
MUST_USE bool drafting_load_base(struct buf *text, struct tree *tree, const struct draft_path *path);
/* Appends the draft's content of a file or a link. */
MUST_USE bool drafting_load(struct buf *text, struct tree *tree, const struct draft_path *path, size_t cap);
/* Adds the item by which the draft lets go of a path, so that the real tree shows there. */
void drafting_release(struct revision *revision, const struct manifest *manifest, const struct draft_path *path);
/* Whether a person is shown this path as one of the draft's files. A folder that only comes or goes with what it holds
 * is not. */
bool drafting_shows(const struct draft_path *path);
