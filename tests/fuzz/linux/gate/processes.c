#include "processes.h"

#include "core/os/clock.h"
#include "ownership.h"
#include "trial.h"

#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* The loop keeps its signal pipe in a private global, and each process needs its own value of that. */
#include "core/os/loop.c" /* NOLINT(bugprone-suspicious-include) */

__typeof__(poll) __real_poll;

enum { MAX_PROCESSES = 32 };
#define STACK_SIZE MIB(2)
#define GUARD_SIZE KIB(64)

struct simulated {
    const struct program *program; /* NULL in a free slot */
    struct strings arguments;
    struct strings variables;
    pid_t pid;
    int channel;
    bool killed;
    bool exited;

    /* Its own values of the globals, while it does not run. */
    int signal_pipe;
    char **environment;

    /* What it waits for. */
    struct pollfd *fds;
    nfds_t fd_count;
    int64_t due_ms;

    char *stack; /* kept for the slot's next process */
    ucontext_t context;
};

static struct simulated processes[MAX_PROCESSES];
static struct simulated *current;
static pid_t newest_pid = FIRST_SIMULATED_PID;

/* Where a process returns to. */
static struct {
    ucontext_t context;
    const void *stack;
    size_t stack_size;
} scheduler;

static void processes_enter(void)
{
    __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.stack_size);
    /* At each switch, AddressSanitizer forgets the red zones on the stack that the context names. */
    current->context.uc_stack = (stack_t){0};
    if (!current->killed)
        current->program->main((int)current->arguments.count, current->arguments.items);
    processes_exit();
}

void processes_exit(void)
{
    current->exited = true;
    __sanitizer_start_switch_fiber(NULL, scheduler.stack, scheduler.stack_size);
    setcontext(&scheduler.context);
    abort();
}

int processes_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    current->fds = fds;
    current->fd_count = count;
    current->due_ms = timeout_ms < 0 ? INT64_MAX : clock_steady_ms() + timeout_ms;
    void *fake_stack = NULL;
    __sanitizer_start_switch_fiber(&fake_stack, scheduler.stack, scheduler.stack_size);
    swapcontext(&current->context, &scheduler.context);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
    if (current->killed)
        processes_exit();
    return __real_poll(fds, count, 0);
}

static void processes_prepare_stack(struct simulated *process)
{
    if (!process->stack) {
        char *guard = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(guard != MAP_FAILED && mprotect(guard, GUARD_SIZE, PROT_NONE) == 0);
        process->stack = guard + GUARD_SIZE;
    }
    REQUIRE(getcontext(&process->context) == 0);
    process->context.uc_stack = (stack_t){.ss_sp = process->stack, .ss_size = STACK_SIZE};
    makecontext(&process->context, processes_enter, 0);
}

pid_t processes_start(const struct program *program, char *const *arguments, char *const *environment, int channel)
{
    static char *no_variables[] = {NULL};
    struct simulated *process = processes;
    while (process < processes + MAX_PROCESSES && process->program)
        process++;
    REQUIRE(process < processes + MAX_PROCESSES);
    *process = (struct simulated){.program = program, .pid = ++newest_pid, .signal_pipe = -1, .stack = process->stack};
    processes_prepare_stack(process);

    ownership_switch(process);
    process->channel = fcntl(channel, F_DUPFD_CLOEXEC, 0);
    for (; *arguments; arguments++)
        strings_add(&process->arguments, *arguments);
    for (; environment && *environment; environment++)
        strings_add(&process->variables, *environment);
    ownership_switch(current);
    process->environment = process->variables.count ? process->variables.items : no_variables;
    return process->pid;
}

static void processes_swap_globals(struct simulated *process)
{
    char **environment = environ;
    int fd = signal_pipe;
    environ = process->environment;
    signal_pipe = process->signal_pipe;
    process->environment = environment;
    process->signal_pipe = fd;
}

static void processes_resume(struct simulated *process)
{
    void *fake_stack = NULL;
    current = process;
    processes_swap_globals(process);
    ownership_switch(process);
    __sanitizer_start_switch_fiber(&fake_stack, process->stack, STACK_SIZE);
    swapcontext(&scheduler.context, &process->context);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
    ownership_switch(NULL);
    processes_swap_globals(process);
    current = NULL;
    if (!process->exited)
        return;
    ownership_release(process);
    process->program = NULL;
    note_signal(SIGCHLD);
}

bool processes_run_round(void)
{
    bool ran = false;
    for (struct simulated *process = processes; process < processes + MAX_PROCESSES; process++) {
        if (!process->program)
            continue;
        if (process->killed || process->due_ms <= clock_steady_ms() ||
            __real_poll(process->fds, process->fd_count, 0) > 0) {
            processes_resume(process);
            ran = true;
        }
    }
    return ran;
}

void processes_kill_all(const char *name)
{
    for (struct simulated *process = processes; process < processes + MAX_PROCESSES; process++)
        if (process->program && (!name || string_equal(process->program->name, name)))
            process->killed = true;
}

static struct simulated *processes_find(pid_t pid)
{
    for (struct simulated *process = processes; process < processes + MAX_PROCESSES; process++)
        if (process->program && process->pid == pid && !process->killed)
            return process;
    return NULL;
}

void processes_kill(pid_t pid)
{
    struct simulated *process = processes_find(pid);
    if (process)
        process->killed = true;
}

bool processes_is_running(pid_t pid)
{
    return processes_find(pid) != NULL;
}

size_t processes_count(void)
{
    size_t count = 0;
    for (size_t i = 0; i < MAX_PROCESSES; i++)
        count += processes[i].program != NULL;
    return count;
}

const struct program *processes_current(void)
{
    return current ? current->program : NULL;
}

const char *processes_first_argument(void)
{
    return current->arguments.items[1];
}

int processes_channel(void)
{
    return current->channel;
}
