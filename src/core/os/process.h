/* Starting programs, and keeping what this process holds from the ones that it starts. */
#pragma once

#include "core/base/strings.h"

#include <sys/types.h>

struct spawn {
    const char *path; /* absolute: PATH is never searched */
    char *const *arguments;
    char *const *environment; /* NULL for an empty one */
    const int *fds;           /* fds[i] becomes descriptor i; -1 gives /dev/null */
    size_t fd_count;          /* at least 3 */
    const char *folder;       /* where it starts, or NULL for this process's */
    bool keep_terminal;       /* otherwise it gets a process group of its own, away from the terminal's signals */
};

/* The child starts with default signal handling. Reap it with loop_child. */
MUST_USE bool process_spawn(pid_t *pid, const struct spawn *spawn, struct error *err);
/* P, for a running program in P/bin or P/libexec/holdfast. The caller frees it. NULL if the system does not tell. */
char *program_prefix(void);
/* Appends this process's variables, each as NAME=value. */
void process_environment(struct strings *variables);
/* The same, but only those that are set among `names`, which have spaces between them. */
void process_pick_variables(struct strings *variables, const char *names);
/* Refuses debuggers and core dumps, so that other programs of this user cannot read the process's memory. */
void process_keep_private(void);
