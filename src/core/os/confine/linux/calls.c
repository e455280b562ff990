#include "core/os/confine/linux/calls.h"

#include "core/os/confine/linux/ruleset.h"

/* The kernel's own terminal definitions, as the C library may pass any of its requests. */
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Who a rule is for: a role, any worker, or a worker with a power. */
enum {
    AGENT = 1 << ROLE_AGENT,
    UI = 1 << ROLE_UI,
    READER = 1 << ROLE_READER,
    WORKER = 1 << 8,
    RESOLVER_SOCKETS = 1 << 9,
    POWER_SHIFT = 16,
    NETWORK = POWER_NETWORK << POWER_SHIFT,
    LOCAL = POWER_LOCAL_SOCKETS << POWER_SHIFT,
    FILES = POWER_FILES << POWER_SHIFT,
    SPAWN = POWER_READERS << POWER_SHIFT,

    EVERY = AGENT | UI | READER | WORKER,
    SOCKETS = NETWORK | LOCAL,
    PATHS = SOCKETS | FILES | SPAWN,
    LOADER = NETWORK | SPAWN,
};

enum {
    SOCKET_TYPE_BITS = 0xf,
    NEW_NAMESPACES =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP,
    OPEN_TO_CHANGE = O_ACCMODE | O_CREAT | O_TRUNC,
};
#ifdef __s390__
enum { CLONE_FLAGS_ARGUMENT = 1 };
#else
enum { CLONE_FLAGS_ARGUMENT = 0 };
#endif

/* Matches `call` where argument & mask == value. A zero mask is no condition. */
struct call_rule {
    unsigned who;
    int call;
    struct condition {
        unsigned argument;
        uint64_t mask;
        uint64_t value;
    } conditions[2];
};

/* clang-format off */
#define ALWAYS(who, call) {who, SCMP_SYS(call), {{0}}}
#define MASKED(who, call, argument, mask, value) {who, SCMP_SYS(call), {{argument, mask, value}}}
#define WHEN(who, call, argument, value) MASKED(who, call, argument, UINT32_MAX, value)
#define WITHOUT(who, call, argument, bits) MASKED(who, call, argument, bits, 0)
#define FCNTL(who, command) WHEN(who, fcntl, 1, command), WHEN(who, fcntl64, 1, command)

/* The roles, and a worker without powers, get no call that takes a path, not even stat. */
static const struct call_rule allowed[] = {
    /* Descriptors that are already open. O_ASYNC on a terminal would signal its whole foreground group. */
    ALWAYS(EVERY, read), ALWAYS(EVERY, readv), ALWAYS(EVERY, write), ALWAYS(EVERY, writev), ALWAYS(EVERY, close),
    ALWAYS(EVERY, poll), ALWAYS(EVERY, ppoll), ALWAYS(EVERY, ppoll_time64),
    ALWAYS(UI, select), ALWAYS(UI, _newselect), ALWAYS(UI, pselect6), ALWAYS(UI, pselect6_time64),
    FCNTL(UI | WORKER, F_GETFL),
    {UI | WORKER, SCMP_SYS(fcntl), {{1, UINT32_MAX, F_SETFL}, {2, O_ASYNC, 0}}},
    {UI | WORKER, SCMP_SYS(fcntl64), {{1, UINT32_MAX, F_SETFL}, {2, O_ASYNC, 0}}},
    ALWAYS(READER | WORKER, recvmsg),

    /* Memory. Only what compiles patterns to machine code, or loads libraries, may make any executable. */
    ALWAYS(EVERY, brk), ALWAYS(EVERY, munmap), ALWAYS(EVERY, mremap), ALWAYS(EVERY, futex), ALWAYS(EVERY, futex_time64),
    WITHOUT(EVERY, mmap, 2, PROT_EXEC), WITHOUT(EVERY, mmap2, 2, PROT_EXEC), WITHOUT(EVERY, mprotect, 2, PROT_EXEC),
    ALWAYS(READER | LOADER, mmap), ALWAYS(READER | LOADER, mmap2), ALWAYS(READER | SPAWN, mprotect),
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

    /* A worker's loop, the descriptors that it is sent, and confining itself further. */
    ALWAYS(WORKER, pipe), ALWAYS(WORKER, pipe2), ALWAYS(WORKER, sendmsg), ALWAYS(WORKER, sendto),
    ALWAYS(WORKER, recvfrom), ALWAYS(WORKER, send), ALWAYS(WORKER, recv), ALWAYS(WORKER, shutdown),
    ALWAYS(WORKER, lseek), ALWAYS(WORKER, _llseek), ALWAYS(WORKER, pread64), ALWAYS(WORKER, fstat),
    ALWAYS(WORKER, fstat64), ALWAYS(WORKER, dup), ALWAYS(WORKER, dup2), ALWAYS(WORKER, dup3),
    ALWAYS(WORKER, close_range), ALWAYS(WORKER, seccomp), ALWAYS(WORKER, getuid), ALWAYS(WORKER, geteuid),
    ALWAYS(WORKER, getgid), ALWAYS(WORKER, getegid), ALWAYS(WORKER, getuid32), ALWAYS(WORKER, geteuid32),
    ALWAYS(WORKER, getgid32), ALWAYS(WORKER, getegid32), ALWAYS(WORKER, getppid),
    FCNTL(WORKER, F_GETFD), FCNTL(WORKER, F_SETFD), FCNTL(WORKER, F_DUPFD), FCNTL(WORKER, F_DUPFD_CLOEXEC),
    WHEN(WORKER, ioctl, 1, FIONREAD), WHEN(WORKER, ioctl, 1, FIONBIO), WHEN(WORKER, prctl, 0, PR_SET_NO_NEW_PRIVS),

    /* Reading, where Landlock allows it. One of a pair of datagram sockets could send to any address. */
    WITHOUT(PATHS, open, 1, OPEN_TO_CHANGE), WITHOUT(PATHS, openat, 2, OPEN_TO_CHANGE),
    ALWAYS(PATHS, stat), ALWAYS(PATHS, lstat), ALWAYS(PATHS, stat64), ALWAYS(PATHS, lstat64), ALWAYS(PATHS, newfstatat),
    ALWAYS(PATHS, fstatat64), ALWAYS(PATHS, statx), ALWAYS(PATHS, statfs), ALWAYS(PATHS, fstatfs),
    ALWAYS(PATHS, statfs64), ALWAYS(PATHS, fstatfs64), ALWAYS(PATHS, access), ALWAYS(PATHS, faccessat),
    ALWAYS(PATHS, faccessat2), ALWAYS(PATHS, readlink), ALWAYS(PATHS, readlinkat), ALWAYS(PATHS, getdents64),
    ALWAYS(PATHS, getcwd), ALWAYS(PATHS, uname), ALWAYS(PATHS, sysinfo), ALWAYS(PATHS, sched_getaffinity),
    ALWAYS(PATHS, landlock_create_ruleset), ALWAYS(PATHS, landlock_add_rule), ALWAYS(PATHS, landlock_restrict_self),
    WHEN(PATHS, prlimit64, 0, 0), ALWAYS(PATHS, getrlimit), ALWAYS(PATHS, ugetrlimit),
    MASKED(PATHS, socketpair, 1, SOCKET_TYPE_BITS, SOCK_STREAM),
    MASKED(PATHS, socketpair, 1, SOCKET_TYPE_BITS, SOCK_SEQPACKET),

    /* Sockets. The resolver runs in a thread, and asks the kernel which addresses this machine has. */
    WHEN(NETWORK, socket, 0, AF_INET), WHEN(NETWORK, socket, 0, AF_INET6),
    {NETWORK, SCMP_SYS(socket), {{0, UINT32_MAX, AF_NETLINK}, {2, UINT32_MAX, NETLINK_ROUTE}}},
    WHEN(LOCAL | RESOLVER_SOCKETS, socket, 0, AF_UNIX),
    ALWAYS(SOCKETS, connect), ALWAYS(SOCKETS, getsockopt), ALWAYS(SOCKETS, setsockopt), ALWAYS(SOCKETS, getsockname),
    ALWAYS(SOCKETS, getpeername),
    ALWAYS(NETWORK, bind), ALWAYS(NETWORK, listen), ALWAYS(NETWORK, accept), ALWAYS(NETWORK, accept4),
    ALWAYS(NETWORK, sendmmsg), ALWAYS(NETWORK, recvmmsg), ALWAYS(NETWORK, eventfd2), ALWAYS(NETWORK, select),
    ALWAYS(NETWORK, _newselect), ALWAYS(NETWORK, pselect6), ALWAYS(NETWORK, pselect6_time64),
    WHEN(NETWORK, ioctl, 1, SIOCGIFINDEX), WHEN(NETWORK, ioctl, 1, SIOCGIFNAME),
    MASKED(NETWORK, clone, CLONE_FLAGS_ARGUMENT, CLONE_THREAD | NEW_NAMESPACES, CLONE_THREAD),
    ALWAYS(LOADER, set_robust_list), ALWAYS(LOADER, rseq), ALWAYS(LOADER, madvise), ALWAYS(LOADER, rt_sigtimedwait),

    /* Changing files, where Landlock allows it. */
    ALWAYS(FILES | SPAWN, open), ALWAYS(FILES | SPAWN, openat), ALWAYS(FILES | SPAWN, openat2),
    ALWAYS(FILES | SPAWN, chdir), ALWAYS(FILES | SPAWN, fchdir), ALWAYS(FILES | SPAWN, memfd_create),
    ALWAYS(FILES | SPAWN, ftruncate), ALWAYS(FILES | SPAWN, ftruncate64), ALWAYS(FILES | SPAWN, pwrite64),
    ALWAYS(FILES | SPAWN, umask), ALWAYS(FILES | SPAWN, getgroups), ALWAYS(FILES | SPAWN, getgroups32),
    ALWAYS(FILES, mkdir), ALWAYS(FILES, mkdirat), ALWAYS(FILES, rmdir), ALWAYS(FILES, unlink), ALWAYS(FILES, unlinkat),
    ALWAYS(FILES, rename), ALWAYS(FILES, renameat), ALWAYS(FILES, renameat2), ALWAYS(FILES, link),
    ALWAYS(FILES, linkat), ALWAYS(FILES, symlink), ALWAYS(FILES, symlinkat), ALWAYS(FILES, chmod),
    ALWAYS(FILES, fchmod), ALWAYS(FILES, fchmodat), ALWAYS(FILES, fchown), ALWAYS(FILES, fchown32),
    ALWAYS(FILES, fchownat), ALWAYS(FILES, utimensat), ALWAYS(FILES, utimensat_time64), ALWAYS(FILES, getxattr),
    ALWAYS(FILES, lgetxattr), ALWAYS(FILES, fgetxattr), ALWAYS(FILES, listxattr), ALWAYS(FILES, llistxattr),
    ALWAYS(FILES, flistxattr), ALWAYS(FILES, fsetxattr), ALWAYS(FILES, fremovexattr), ALWAYS(FILES, fsync),
    ALWAYS(FILES, fdatasync), ALWAYS(FILES, syncfs), ALWAYS(FILES, sync_file_range), ALWAYS(FILES, fallocate),
    ALWAYS(FILES, fadvise64), ALWAYS(FILES, flock), ALWAYS(FILES, copy_file_range), ALWAYS(FILES, sendfile),
    ALWAYS(FILES, sendfile64),
    FCNTL(FILES, F_SETLEASE), FCNTL(FILES, F_GETLEASE), FCNTL(FILES, F_SETSIG), FCNTL(FILES, F_SETLK),
    FCNTL(FILES, F_GETLK), FCNTL(FILES, F_OFD_SETLK), FCNTL(FILES, F_OFD_GETLK),
    FCNTL(FILES | SPAWN, F_ADD_SEALS), FCNTL(FILES | SPAWN, F_GET_SEALS), FCNTL(FILES | SPAWN, F_SETPIPE_SZ),
    /* The only device that it may make is an overlay's whiteout. */
    {FILES, SCMP_SYS(mknodat), {{2, S_IFMT, S_IFCHR}, {3, UINT32_MAX, 0}}},
    ALWAYS(FILES, inotify_init1), ALWAYS(FILES, inotify_add_watch),
    WHEN(FILES, ioctl, 1, FICLONE), WHEN(FILES, ioctl, 1, FS_IOC_GETFLAGS),

    /* Starting the readers, which inherit this list, and ending them. */
    WITHOUT(SPAWN, clone, CLONE_FLAGS_ARGUMENT, NEW_NAMESPACES),
    ALWAYS(SPAWN, fork), ALWAYS(SPAWN, vfork), ALWAYS(SPAWN, execve), ALWAYS(SPAWN, wait4), ALWAYS(SPAWN, waitid),
    ALWAYS(SPAWN, kill), ALWAYS(SPAWN, tgkill), ALWAYS(SPAWN, setpgid), ALWAYS(SPAWN, prctl), ALWAYS(SPAWN, setrlimit),
    ALWAYS(SPAWN, arch_prctl), ALWAYS(SPAWN, set_thread_area), ALWAYS(SPAWN, set_tid_address),
};

/* A filter cannot see into the first two. ENOSYS makes the C library fall back on older calls. */
static const char *const absent[] = {"clone3", "io_uring_setup", "fchmodat2"};

/* Commands inherit the launcher's filter, and may use a debugger or any file. So this lists only what no command is
 * allowed either, and what building a sandbox does not need. */
static const int refused_to_launcher[] = {
    SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(open_by_handle_at), SCMP_SYS(syslog),
    SCMP_SYS(init_module), SCMP_SYS(finit_module), SCMP_SYS(delete_module), SCMP_SYS(kexec_load),
};
/* clang-format on */

static int calls_add_rule(scmp_filter_ctx filter, uint32_t action, const struct call_rule *rule)
{
    struct scmp_arg_cmp comparisons[COUNT_OF(rule->conditions)] = {0};
    unsigned count = 0;
    for (; count < COUNT_OF(comparisons) && rule->conditions[count].mask; count++) {
        const struct condition *condition = &rule->conditions[count];
        comparisons[count] =
            (struct scmp_arg_cmp){condition->argument, SCMP_CMP_MASKED_EQ, condition->mask, condition->value};
    }
    return seccomp_rule_add_array(filter, action, rule->call, count, comparisons);
}

/* Loads the filter unless building it gave a failure as `result`, and frees it. */
static int calls_load(scmp_filter_ctx filter, int result)
{
    if (result == 0)
        result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    if (result == 0)
        result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result;
}

static int calls_allow_only(unsigned who)
{
    /* raise and abort signal the process itself. */
    const uint64_t self = (uint64_t)getpid();
    const struct call_rule own[] = {WHEN(EVERY, tgkill, 0, self), WHEN(EVERY, tkill, 0, self),
                                    WHEN(EVERY, kill, 0, self)};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? 0 : -ENOSYS;
    for (size_t i = 0; i < COUNT_OF(own) && result == 0; i++)
        result = calls_add_rule(filter, SCMP_ACT_ALLOW, &own[i]);
    for (size_t i = 0; i < COUNT_OF(allowed) && result == 0; i++)
        if (allowed[i].who & who)
            result = calls_add_rule(filter, SCMP_ACT_ALLOW, &allowed[i]);
    for (size_t i = 0; i < COUNT_OF(absent) && (who & PATHS) && result == 0; i++) {
        int call = seccomp_syscall_resolve_name(absent[i]);
        if (call >= 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), call, 0);
    }
    return calls_load(filter, result);
}

/* A worker that may end its children must not signal the gate, which is its parent, nor the gate's group, nor every
 * process at once. Landlock does that better, from Linux 6.12. */
static int calls_spare_parent(void)
{
    const pid_t parent = getppid();
    const pid_t group = getpgid(parent);
    const struct call_rule refused[] = {
        WHEN(SPAWN, kill, 0, (uint32_t)parent), WHEN(SPAWN, tgkill, 0, (uint32_t)parent),
        WHEN(SPAWN, kill, 0, (uint32_t)-group), WHEN(SPAWN, kill, 0, UINT32_MAX), WHEN(SPAWN, kill, 0, 0)};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? 0 : -ENOSYS;
    for (size_t i = 0; i < COUNT_OF(refused) && result == 0; i++)
        result = calls_add_rule(filter, SCMP_ACT_ERRNO(EPERM), &refused[i]);
    return calls_load(filter, result);
}

static int calls_limit_launcher(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? 0 : -ENOSYS;
    for (size_t i = 0; i < COUNT_OF(refused_to_launcher) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), refused_to_launcher[i], 0);
    return calls_load(filter, result);
}

int calls_limit_role(enum role role)
{
    return calls_allow_only(1U << role);
}

int calls_limit_worker(unsigned powers)
{
    if (powers & POWER_SANDBOXES)
        return calls_limit_launcher();
    unsigned who = WORKER | powers << POWER_SHIFT;
    /* Unless Landlock can tell the resolver's sockets from the person's, the resolver does without and uses DNS. */
    if ((powers & POWER_NETWORK) && ruleset_abi() >= ABI_SOCKETS)
        who |= RESOLVER_SOCKETS;
    int result = (powers & POWER_READERS) ? calls_spare_parent() : 0;
    return result == 0 ? calls_allow_only(who) : result;
}
