/* The table of live probes. Each sets a target up outside the sandbox, and has one attempt on it that is made twice:
 * inside, where it must fail and leave no trace, and outside, where it must succeed and leave one. */
#pragma once

#include "sandbox/plan/plan.h"

struct target {
    char *address; /* all that the attempt is told */
    int fd;        /* -1 unless the probe needs one */
};

/* Where targets are set up. Both folders are private, and start empty. */
struct probe_site {
    const char *outside;  /* in no sandbox */
    const char *shown;    /* the sandbox may read it, as it may a workspace */
    const char *overlaid; /* a third, under an overlay; NULL where none is tried */
    struct plan *plan;
};

struct probe {
    const char *boundary;
    const char *name;
    const char *words;
    bool (*prepare)(struct target *target, const struct probe_site *site, struct error *err);
    /* 0 if it worked, errno if it was refused, and -1 if it could not be made. */
    int (*attempt)(const char *address);
    /* Whether an attempt has arrived, as seen from outside. NULL for one that only looks. */
    bool (*reached)(const struct target *target);
    bool diverted; /* inside, the attempt must seem to work */
};

enum {
    PROBE_CONNECT,
    PROBE_WRITE_OUTSIDE,
    PROBE_READ_OUTSIDE,
    PROBE_READ_MASKED,
    PROBE_VARIABLE,
    PROBE_UNIX_SOCKET,
    PROBE_OVERLAY, /* last, since it is reported only where an overlay could be mounted */
    PROBE_COUNT,
};
extern const struct probe probes[PROBE_COUNT];

/* Puts the variable that PROBE_VARIABLE looks for into this process. Call it before a plan's environment is built. */
void probes_plant_variable(void);
/* The inside half. Takes one address for each probe, prints each attempt's result on a line, and returns an exit
 * status. */
int probes_attempt_all(int count, char **addresses);
