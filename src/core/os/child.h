/* Starts a program that has one socket to its parent and none of the parent's secrets. */
#pragma once

#include "core/base/strings.h"
#include "core/os/channel.h"

#include <sys/types.h>

/* The child's end of the socket. */
enum { CHILD_CHANNEL_FD = 3 };

struct child {
    pid_t pid; /* 0 if there is none */
    int fd;    /* the parent's end */
};

/* Runs `folder`/`program` in a process group of its own, with no descriptor but the socket. Either list may be NULL. */
MUST_USE bool child_spawn(struct child *child, const char *folder, const char *program, const struct strings *arguments,
                          const struct strings *environment, struct error *err);
/* Kills and reaps a child that holds nothing worth saving. */
void child_end(const struct child *child);
