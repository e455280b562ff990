/* A seccomp allow-list for each role. No call that takes a path is on it, not even stat. */
#include "core/os/confine/confine.h"

/* The kernel's own terminal definitions, as the C library may pass any of its requests. */
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    AGENT = 1 << ROLE_AGENT,
    UI = 1 << ROLE_UI,
    READER = 1 << ROLE_READER,
    EVERY = AGENT | UI | READER,
};

/* Allows `call` where argument & mask == value. A zero mask is no condition. */
struct permit {
    unsigned roles;
    int call;
    struct condition {
        unsigned argument;
        uint64_t mask;
        uint64_t value;
    } conditions[2];
};

/* clang-format off */
#define ALWAYS(roles, call) {roles, SCMP_SYS(call), {{0}}}
#define WHEN(roles, call, argument, value) {roles, SCMP_SYS(call), {{argument, UINT32_MAX, value}}}
#define WITHOUT(roles, call, argument, bits) {roles, SCMP_SYS(call), {{argument, bits, 0}}}

static const struct permit permits[] = {
    /* Descriptors that are already open. O_ASYNC on a terminal would signal its whole foreground group. */
    ALWAYS(EVERY, read), ALWAYS(EVERY, readv), ALWAYS(EVERY, write), ALWAYS(EVERY, writev), ALWAYS(EVERY, close),
    ALWAYS(EVERY, poll), ALWAYS(EVERY, ppoll), ALWAYS(EVERY, ppoll_time64),
    ALWAYS(UI, select), ALWAYS(UI, _newselect), ALWAYS(UI, pselect6), ALWAYS(UI, pselect6_time64),
    WHEN(UI, fcntl, 1, F_GETFL), WHEN(UI, fcntl64, 1, F_GETFL),
    {UI, SCMP_SYS(fcntl), {{1, UINT32_MAX, F_SETFL}, {2, O_ASYNC, 0}}},
    {UI, SCMP_SYS(fcntl64), {{1, UINT32_MAX, F_SETFL}, {2, O_ASYNC, 0}}},
    ALWAYS(READER, recvmsg),

    /* Memory. Only the reader, which compiles patterns to machine code, may make any executable. */
    ALWAYS(EVERY, brk), ALWAYS(EVERY, munmap), ALWAYS(EVERY, mremap), ALWAYS(EVERY, futex), ALWAYS(EVERY, futex_time64),
    WITHOUT(AGENT | UI, mmap, 2, PROT_EXEC), WITHOUT(AGENT | UI, mmap2, 2, PROT_EXEC),
    WITHOUT(AGENT | UI, mprotect, 2, PROT_EXEC),
    ALWAYS(READER, mmap), ALWAYS(READER, mmap2), ALWAYS(READER, mprotect),
    WHEN(EVERY, madvise, 2, MADV_DONTNEED), WHEN(EVERY, madvise, 2, MADV_FREE),

    /* Time and chance. */
    ALWAYS(EVERY, clock_gettime), ALWAYS(EVERY, clock_gettime64), ALWAYS(EVERY, gettimeofday), ALWAYS(EVERY, time),
    ALWAYS(EVERY, nanosleep), ALWAYS(EVERY, clock_nanosleep), ALWAYS(EVERY, clock_nanosleep_time64),
    ALWAYS(EVERY, sched_yield), ALWAYS(EVERY, getrandom),

    /* Its own signals, and its end. */
    ALWAYS(EVERY, rt_sigaction), ALWAYS(EVERY, rt_sigprocmask), ALWAYS(EVERY, rt_sigreturn), ALWAYS(EVERY, sigreturn),
    ALWAYS(EVERY, sigaltstack), ALWAYS(EVERY, restart_syscall), ALWAYS(EVERY, getpid), ALWAYS(EVERY, gettid),
    ALWAYS(EVERY, exit), ALWAYS(EVERY, exit_group),

    /* The terminal's modes and size. Not TIOCSTI, which types into it. */
    WHEN(UI, ioctl, 1, TCGETS), WHEN(UI, ioctl, 1, TCSETS), WHEN(UI, ioctl, 1, TCSETSW), WHEN(UI, ioctl, 1, TCSETSF),
#ifdef TCGETS2
    WHEN(UI, ioctl, 1, TCGETS2), WHEN(UI, ioctl, 1, TCSETS2), WHEN(UI, ioctl, 1, TCSETSW2), WHEN(UI, ioctl, 1, TCSETSF2),
#endif
    WHEN(UI, ioctl, 1, TCFLSH), WHEN(UI, ioctl, 1, TCSBRK), WHEN(UI, ioctl, 1, TIOCGWINSZ), WHEN(UI, ioctl, 1, FIONREAD),
};
/* clang-format on */

static int allow(scmp_filter_ctx filter, const struct permit *permit)
{
    struct scmp_arg_cmp comparisons[COUNT_OF(permit->conditions)] = {0};
    unsigned count = 0;
    for (; count < COUNT_OF(comparisons) && permit->conditions[count].mask; count++) {
        const struct condition *condition = &permit->conditions[count];
        comparisons[count] =
            (struct scmp_arg_cmp){condition->argument, SCMP_CMP_MASKED_EQ, condition->mask, condition->value};
    }
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, permit->call, count, comparisons);
}

/* Zero, or a negated errno. */
static int load(scmp_filter_ctx filter, enum role role)
{
    /* raise and abort signal the process itself. */
    const uint64_t self = (uint64_t)getpid();
    const struct permit own[] = {WHEN(EVERY, tgkill, 0, self), WHEN(EVERY, tkill, 0, self), WHEN(EVERY, kill, 0, self)};
    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    if (result == 0)
        result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    for (size_t i = 0; i < COUNT_OF(own) && result == 0; i++)
        result = allow(filter, &own[i]);
    for (size_t i = 0; i < COUNT_OF(permits) && result == 0; i++)
        if (permits[i].roles & (1U << role))
            result = allow(filter, &permits[i]);
    return result == 0 ? seccomp_load(filter) : result;
}

bool confine_self(enum role role, struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? load(filter, role) : -ENOSYS;
    seccomp_release(filter);
    if (result != 0)
        return error_set(err, ERROR_NO_SANDBOX, "cannot confine this process: %s; Holdfast needs a kernel with seccomp",
                         strerror(-result));
    /* Some emulators accept a filter and apply none. */
    if (access("/", F_OK) == 0)
        return error_set(err, ERROR_NO_SANDBOX, "cannot confine this process: this system ignores seccomp filters");
    return true;
}
