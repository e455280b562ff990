/* What the files of this folder know of one mirror. The job may change anything in the copy at any moment, so names in
 * it are opened through no link, and what stands there is never taken on trust. */
#pragma once

#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/mirror/mirror.h"

/* A larger file is shared, as is an ignored folder with more entries or bytes. */
#define MIRROR_MAX_FILE MIB(16)
#define MIRROR_MAX_OUTPUT MIB(32)
enum { MIRROR_MAX_ENTRIES = 1000 };

enum standing {
    STANDING_COPIED,
    STANDING_WITHHELD, /* a folder that may not be read: the mirror has an empty one */
    STANDING_SHARED,   /* a mount point for the overlay */
    STANDING_OUTGROWN, /* it became too large after the start, and is no longer followed */
};

/* What the mirror was last given for one name. A difference from that is the job's doing. */
struct mirrored {
    enum node_kind kind;
    enum standing standing;
    unsigned mode;
    uint64_t size;
    uint64_t sum;        /* of a file's bytes or a link's target */
    uint64_t identity;   /* the copy has not changed while its stamp is this; 0 if it must be read to know */
    uint64_t origin;     /* the same for the workspace's file */
    int64_t modified_ns; /* of the workspace's file */
    bool drafted;        /* that was in the draft's layer */
    bool unit;           /* an outermost ignored folder */
    bool beside_secret;  /* a folder that has held a file which may not be read */
    bool rewound;        /* source that got other content with an earlier time, as when the draft lets go of it */
    bool diverged;       /* ignored output that both sides changed; the mirror keeps the job's */
    struct map children; /* by leaf; a value is NULL once that name has gone */
};

/* A file or a folder that the job sees through the overlay. */
struct share {
    char *name;
    bool git;
    uint64_t real_print; /* these two stand for its names and inodes at the start */
    uint64_t draft_print;
    bool suspect; /* the draft has changed there since `draft_print` was last compared */
};

struct mirror {
    struct mirror_setup setup;
    struct mirror *next;
    char *folder;
    int copy;                 /* the open folder that the job sees */
    int aside;                /* holds, by number, the job's versions that had to make way for somebody else's */
    struct strings set_aside; /* the name that each had */
    struct strings beside;    /* the names that the last collection gave them */
    struct mirrored root;
    struct share *shares;
    size_t share_count;

    bool built;
    bool started;
    bool finished;
    bool lands; /* once it is: the mode has its changes land unasked */
    bool shifted;
    int64_t started_ns;
    struct error failure; /* the first before the start; else an empty message */
    struct strings told;  /* the names that have been reported as stale */

    struct strings pending;  /* names to look at, the last first */
    struct strings products; /* output of the person's that has come, and may still be being written */
    struct strings deferred; /* names to look at again when the mirror is next stirred */
    struct watch *working;
    struct outside_listener outside;
    char *draft; /* the id of the one that `cursor` and `serial` are about */
    struct manifest_cursor cursor;
    int64_t serial;

    /* These are joblog.c's. */
    char *log_path; /* NULL while it has no log */
    int log;
    size_t log_length;
    size_t log_written;   /* its length when it was last written whole */
    struct buf log_start; /* the fields that never change */
    struct buf unlogged;
    int claim;             /* the lock on a dead run's scratch folder, or -1 */
    int64_t collecting_ns; /* when its collection first began; else 0 */
    bool collected;        /* all of the job's changes are in its layer */
};

/* Tells the person and the model, once for a name and all below it, that the job does not see it as it is. */
void mirror_tell_stale(struct mirror *mirror, const char *name, const char *why);
/* One that has no folder yet. */
NEVER_NULL struct mirror *mirror_new(const struct mirror_setup *setup);
/* Opens `copy` and `aside` in its folder. Failure sets errno. */
MUST_USE bool mirror_open_folders(struct mirror *mirror);
