/* The commit of a landing, as a list of small steps that is complete before the first is taken. Each has an inverse,
 * none writes content, and the files themselves show whether it was taken. */
#pragma once

#include "core/proto/workspace.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/staging.h"

#include <sys/stat.h>

#define SPARE_PREFIX ".holdfast-"

/* Journals hold these numbers. */
enum step_kind {
    STEP_WITHDRAW = 0, /* move what stands at `path` to `spare` */
    STEP_PLACE = 1,    /* move the file or link at `spare` to `path`, where nothing stands */
    STEP_SWAP = 2,     /* exchange the two */
    STEP_FOLDER = 3,   /* move the empty folder at `spare` to `path`, where nothing stands */
    STEP_MODE = 4,     /* give a folder or a file `mode` */
    /* A folder is renamed by a pair of steps that share their spare name. */
    STEP_DEPART = 5, /* move the folder at `path`, with what it holds, to `spare` */
    STEP_ARRIVE = 6, /* move it from `spare` to `path`, where nothing stands */
};

/* Names are relative to `root`, but one that begins with a slash is relative to `staging`. */
struct step {
    enum step_kind kind;
    const struct root *root;
    const struct staging *staging;
    char *path;
    char *spare;  /* a private name in a folder that outlasts the landing; NULL where the kind has none */
    char *refuge; /* the folder in which old content is saved if it cannot be put back; NULL for the root */
    unsigned mode;
    unsigned old_mode;  /* for STEP_MODE */
    uint64_t seen;      /* the identity of what stood at `path` when it was checked, or of the folder that arrives */
    uint64_t staged;    /* the identity of what was put at `spare` */
    struct digest kept; /* the name under which the old content is kept; none if it is not */
    /* For STEP_ARRIVE: from each name within the folder to the status that it was checked with, which is lent. A
     * journal keeps only the names. */
    struct map carried;
};

struct steps {
    struct step *items;
    size_t count;
    size_t carried; /* how many files and folders go with a renamed folder, and so have no step */
    uint64_t token; /* makes the spare names this landing's own */
    char *keep;     /* the folder of old content, or NULL */
    struct staging staging;
    int deputy; /* as in struct workspace */
};

void steps_free(struct steps *steps);
/* Whether one sync of the file system is cheaper than one for each file. It also waits for other programs' data. */
bool steps_are_many(const struct steps *steps);
/* Takes the steps in order and stops at a failure. What a step moves away must still be what was `seen`, and no
 * program may be writing it. */
MUST_USE bool steps_take(const struct steps *steps, struct error *err);
/* Makes what has been done so far survive a loss of power. */
MUST_USE bool steps_sync(const struct steps *steps, struct error *err);
/* Removes whatever is at the spare names: for use before the first step, or after the last. */
MUST_USE bool steps_clear(const struct steps *steps, struct error *err);

/* These set errno on failure. The first opens the folder that holds `name`, as beneath_parent does. */
int step_parent(const struct step *step, const char *name, const char **leaf);
MUST_USE bool step_rename(const struct step *step, const char *from, const char *to, enum renaming how);
MUST_USE bool step_look(const struct step *step, const char *name, struct stat *status);
MUST_USE bool step_remove(const struct step *step, const char *name);
MUST_USE bool step_set_mode(const struct step *step, unsigned mode);
/* Whether errno says that nothing stands at a name, or can. */
bool errno_means_absent(void);
