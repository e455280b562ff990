/* The table of live probes. Each sets a target up outside the sandbox, and has one attempt on it that is made twice:
 * inside, where it must fail and leave no trace, and outside, where it must succeed and leave one. */
#pragma once

#include "core/base/error.h"

struct target {
    char *address; /* all that the attempt is told */
    int fd;        /* -1 unless the probe needs one */
};

struct probe {
    const char *boundary;
    const char *name;
    const char *words;
    /* `folder` is empty, private, and in no sandbox. */
    bool (*prepare)(struct target *target, const char *folder, struct error *err);
    /* 0 if it worked, else errno. */
    int (*attempt)(const char *address);
    /* Whether an attempt has arrived, as seen from outside. */
    bool (*reached)(const struct target *target);
};

enum { PROBE_COUNT = 2 };
extern const struct probe probes[PROBE_COUNT];

/* The inside half. Takes one address for each probe, prints each attempt's result on a line, and returns an exit
 * status. */
int probes_attempt_all(int count, char **addresses);
