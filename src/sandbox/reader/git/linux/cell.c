#include "sandbox/reader/git/linux/cell.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    RUNNING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE,
    EVERY_RIGHT = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1, /* of Landlock's first version */
};
#define MAX_HEAP MIB(2048)

static const struct {
    const char *path;
    uint64_t rights;
} system_paths[] = {
    {"/lib", RUNNING},
    {"/lib64", RUNNING},
    {"/usr/lib", RUNNING},
    {"/usr/lib64", RUNNING},
    {"/usr/local/lib", RUNNING},
    {"/etc/ld.so.cache", LANDLOCK_ACCESS_FS_READ_FILE},
    {"/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE},
};

/* clang-format off */
static const char *const calls[] = {
    "read", "pread64", "readv", "write", "writev", "close", "lseek", "_llseek", "fcntl", "fcntl64", "getdents64",
    "stat", "lstat", "fstat", "stat64", "lstat64", "fstat64", "newfstatat", "fstatat64", "statx", "access",
    "faccessat", "faccessat2", "readlink", "readlinkat", "getcwd", "chdir",
    "brk", "mmap", "mmap2", "munmap", "mremap", "mprotect", "madvise", "futex", "getrandom", "clock_gettime",
    "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "getpid", "gettid", "getuid", "geteuid", "exit", "exit_group",
    "execve", "arch_prctl", "set_thread_area", "set_tid_address", "set_robust_list", "rseq", "sigaltstack",
};
/* clang-format on */

/* A path that cannot be added stays out of reach. */
static void grant(int ruleset, const char *path, uint64_t rights)
{
    AUTO_FD int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = fd};
    if (fd >= 0)
        (void)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static bool limit_files(char *const *roots, const char *program, struct error *err)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = EVERY_RIGHT};
    AUTO_FD int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return error_errno(err, "the git reader needs Landlock");
    for (; *roots; roots++)
        grant(ruleset, *roots, READING);
    for (size_t i = 0; program && i < COUNT_OF(system_paths); i++)
        grant(ruleset, system_paths[i].path, system_paths[i].rights);
    if (program)
        grant(ruleset, program, RUNNING);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 || error_errno(err, "cannot apply Landlock");
}

static bool limit_calls(struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    /* Landlock's first version lets a file that is opened for reading be truncated. */
    const uint64_t changing = O_TRUNC | O_CREAT;
    bool done =
        filter &&
        !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(open), 1, SCMP_A1(SCMP_CMP_MASKED_EQ, changing, 0)) &&
        !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1, SCMP_A2(SCMP_CMP_MASKED_EQ, changing, 0)) &&
        !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1, SCMP_A2(SCMP_CMP_EQ, 0, 0));
    for (size_t i = 0; done && i < COUNT_OF(calls); i++) {
        int call = seccomp_syscall_resolve_name(calls[i]);
        done = call < 0 || !seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
    }
    done = done && !seccomp_load(filter);
    seccomp_release(filter);
    return done || error_set(err, ERROR_NO_SANDBOX, "the git reader needs seccomp");
}

bool cell_enter(char *const *roots, const char *program, struct error *err)
{
#ifndef __SANITIZE_ADDRESS__
    (void)setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_HEAP, MAX_HEAP});
#endif
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return error_errno(err, "cannot confine the git reader");
    return limit_files(roots, program, err) && limit_calls(err);
}
