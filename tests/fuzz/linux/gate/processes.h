/* Simulated processes. Each runs a program's own `main` on a stack of its own, in the fuzzer's one thread, and gives
 * way to the others whenever it polls. So the fuzzer sees their coverage, they take turns in a fixed order, and it is
 * known exactly when nothing is left to do. The gate runs on the fuzzer's own stack. */
#pragma once

#include "core/base/strings.h"

#include <poll.h>
#include <sys/types.h>

/* No system gives out an id this high, so none of these can be taken for a real process. */
enum { FIRST_SIMULATED_PID = 1 << 24 };

struct program {
    const char *name;
    int (*main)(int count, char **arguments);
};

/* Copies the lists, and `channel`. The process first runs in the next round. */
pid_t processes_start(const struct program *program, char *const *arguments, char *const *environment, int channel);
/* Gives a turn to each process that can go on, and returns whether there was one. */
bool processes_run_round(void);
/* Each of these ends with its next turn. NULL stands for every program. */
void processes_kill_all(const char *name);
void processes_kill(pid_t pid);
bool processes_is_running(pid_t pid);
size_t processes_count(void);

/* The program of the process that is running, or NULL while the gate or the players are. */
const struct program *processes_current(void);
/* The rest is only for that process. */
const char *processes_first_argument(void);
int processes_channel(void);
int processes_poll(struct pollfd *fds, nfds_t count, int timeout_ms);
_Noreturn void processes_exit(void);
