/* Self-confinement, for the processes that read hostile text. */
#pragma once

#include "core/base/strings.h"
#include "core/proto/role.h"

/* Leaves the process its memory, its clocks and the descriptors that it already holds, so load what is needed and
 * close the rest first. Any other system call fails with EPERM. A platform with no mechanism gives ERROR_NO_SANDBOX.
 * LeakSanitizer cannot run in a confined process: under it, leave by _exit. */
MUST_USE bool confine_self(enum role role, struct error *err);

/* What a worker may do besides computing, and using the descriptors that it holds or is sent. */
enum worker_power {
    POWER_NETWORK = 1 << 0,   /* resolve names, open sockets and listen; it can read what the resolver and TLS need */
    POWER_FILES = 1 << 1,     /* use the paths that are listed, and no others */
    POWER_READERS = 1 << 2,   /* start the confined readers and the person's git, and end them */
    POWER_SANDBOXES = 1 << 3, /* start sandboxes. The kernel refuses their mounts below a rule on paths, and commands
                               * inherit every limit, so this leaves nearly all that the person can do. */
    POWER_LOCAL_SOCKETS = 1 << 4 /* connect to the Unix sockets that are listed as writable */
};

/* A path that does not exist yet is not granted. A link stands for what it leads to now. */
struct confinement {
    unsigned powers;
    const struct strings *readable; /* absolute paths of files and folders; any list may be NULL */
    const struct strings *writable;
    const struct strings *listable; /* folders whose names may be listed, at any depth, but whose files stay closed */
    /* The paths are not known yet, and stay open until confine_narrow. Each set of them slows every later open. */
    bool paths_follow;
};

/* Confines the calling worker for good, and must come before it starts a thread. On Linux, a worker with
 * powers cannot look into the descriptors or memory of processes that it did not start, not even through /proc. */
MUST_USE bool confine_worker(const struct confinement *confinement, struct error *err);
/* Limits a confined worker that has these powers to fewer paths. */
MUST_USE bool confine_narrow(const struct confinement *confinement, struct error *err);
/* What this system cannot enforce for a worker with these powers, in words for the person, or NULL. */
const char *confine_shortfall(unsigned powers);
