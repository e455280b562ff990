/* The commit of a landing, as a list of small steps that is complete before the first is taken. Each has an inverse,
 * and none writes content, so a full disk cannot prevent the way back. */
#pragma once

#include "core/proto/workspace.h"

#include <sys/stat.h>

enum step_kind {
    STEP_WITHDRAW, /* move what stands at `path` to `spare` */
    STEP_PLACE,    /* move `spare` to `path`, where nothing stands */
    STEP_SWAP,     /* exchange the two */
    STEP_FOLDER,   /* create a folder with `mode` */
    STEP_MODE,     /* give a folder `mode` */
};

/* `path` and `spare` are relative to `root`. */
struct step {
    enum step_kind kind;
    const struct root *root;
    char *path;
    char *spare; /* a private name in a folder that outlasts the landing; NULL where the kind has none */
    unsigned mode;
    struct stat seen; /* what stood at `path` when it was checked */
    bool taken;
};

struct steps {
    struct step *items;
    size_t count;
};

void steps_free(struct steps *steps);
/* Takes every step, or takes back those that it took. What a step moves away must still be what was `seen`. Afterwards
 * nothing is left at any spare name, unless the way back failed too: then the error says where the old content is. */
MUST_USE bool steps_commit(struct steps *steps, struct error *err);
/* Removes what is at the spare names of steps that will not be committed. */
void steps_abandon(const struct steps *steps);
