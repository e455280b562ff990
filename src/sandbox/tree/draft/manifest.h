/* A draft on disk, and this process's copy of what it holds. The file `manifest` is a log of revisions, and the truth.
 * The layer is derived from it: a revision is logged first and applied then, and whoever next takes the lock finishes
 * one that was cut short. Several processes may use one draft. docs/drafts.md gives the format. */
#pragma once

#include "core/base/map.h"
#include "core/proto/workspace.h"
#include "sandbox/tree/draft/revision.h"

/* A path that the draft holds or once held, or a folder above one. */
struct draft_path {
    char *name;
    struct held held;
    struct former *former;
    int64_t serial;       /* of the last revision that named it */
    size_t sources_below; /* how many paths below it are held as source */
    size_t units_below;   /* and as output */

    /* The rest is worked out again by each process. */
    const char *conflict; /* why it cannot land as things stand, or NULL */
    uint64_t seen;        /* stands for the real file as it was when that was decided; 0 if it has not been */
    cJSON *summary;       /* of output; NULL until it is needed */
    int64_t classified;   /* the `serial` at which it was last searched for names that need a mask */
    bool contested;       /* both sides have changed it, so the draft does not show the person's version */
    bool warned;          /* of that */
};

struct manifest {
    char *folder;
    const struct root *real; /* the work tree; lent. With NULL, a revision that was cut short stays so */
    int layer;               /* open; 0 while the draft does not exist */

    struct map paths; /* of struct draft_path */
    size_t sources;
    size_t units;
    size_t formers;
    int64_t serial;
    int64_t stepped; /* the serial of the last step */
    char *branch;    /* as in the facts of the last revision; NULL if there is none */
    char *git;       /* likewise: the name of the generation of its git state, or "" */

    /* Each path whose state has changed, in order, so that a reader can follow with a struct manifest_cursor. */
    struct draft_path **revised;
    size_t revised_count;
    int64_t epoch; /* rises when all of this is forgotten, because the draft was removed or replaced */

    int lock;
    int locks; /* how often it has been taken */
    int log;   /* open, so that no later log gets its inode; 0 while the draft does not exist */
    uint64_t inode;
    uint64_t length; /* of the part of the log that has been read */
    struct revision unfinished;
};

/* Zero is valid. */
struct manifest_cursor {
    int64_t epoch;
    size_t position;
};

/* Takes `folder`, and touches nothing. */
void manifest_open(struct manifest *manifest, char *folder, const struct root *real);
void manifest_close(struct manifest *manifest);

/* Takes the draft's lock, reads what others have added, and finishes a revision that was cut short. Without `create`, a
 * draft that does not exist stays so, and is empty. Calls may be nested. Unlock only after a success. */
MUST_USE bool manifest_lock(struct manifest *manifest, bool create, struct error *err);
void manifest_unlock(struct manifest *manifest);
/* The same as locking and unlocking, but it costs one system call if nothing has changed. */
MUST_USE bool manifest_refresh(struct manifest *manifest, struct error *err);

/* Under the lock of a draft that exists. After a failure the draft is as it was. With `durable` it is on the disk. */
MUST_USE bool manifest_commit(struct manifest *manifest, struct revision *revision, bool durable, struct error *err);
/* Removes the draft, even one that is damaged. It needs no room on the disk. */
MUST_USE bool manifest_remove(struct manifest *manifest, struct error *err);

/* Under the lock: puts `snapshot` in place of the log up to `end`, where a revision ends. It is whole or not done at
 * all, and other processes then read the log anew. */
MUST_USE bool manifest_compact(struct manifest *manifest, struct revision *snapshot, size_t end, struct error *err);
/* Under the lock: appends the log, as far as it has been read. */
MUST_USE bool manifest_read_log(struct buf *text, const struct manifest *manifest, struct error *err);

/* NULL if the draft has never had to do with this name. */
struct draft_path *manifest_find(const struct manifest *manifest, struct view name);
/* What it holds there, which may be of the kind HELD_NONE. */
NEVER_NULL const struct held *manifest_held(const struct manifest *manifest, const char *name);
/* The output that `name` is, or lies in; or NULL. */
struct draft_path *manifest_find_unit(const struct manifest *manifest, const char *name);
/* The paths that it holds, sorted by name. The caller frees the list, which ends with NULL. */
NEVER_NULL struct draft_path **manifest_list(const struct manifest *manifest);
/* The absolute path of something in the draft's folder, such as "layer" and a name. The caller frees it. */
NEVER_NULL char *manifest_path(const struct manifest *manifest, const char *part, const char *name);

/* Tells the readers of `revised` that something which was worked out has changed. */
void manifest_note(struct manifest *manifest, struct draft_path *path);
/* Whether the reader has missed changes, as it has at first, and must look at every path. It is then up to date. */
bool manifest_restarts(const struct manifest *manifest, struct manifest_cursor *cursor);
/* The next path that has changed, or NULL. */
struct draft_path *manifest_next(const struct manifest *manifest, struct manifest_cursor *cursor);
