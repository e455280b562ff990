#include "sandbox/reader/git/linux/confinement.h"

#include "core/os/confine/linux/ruleset.h"
#include "core/os/file.h"
#include "sandbox/reader/git/linux/grants.h"
#include "sandbox/tree/workspace/git_program.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    RUNNING = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE,
    EVERY_RIGHT = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1, /* of Landlock's first version */
    WRITING = READING | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
              LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG,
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
    {"/dev/urandom", LANDLOCK_ACCESS_FS_READ_FILE},
};

/* clang-format off */
static const char *const calls[] = {
    "read", "pread64", "readv", "write", "writev", "close", "lseek", "_llseek", "fcntl", "fcntl64", "getdents64",
    "stat", "lstat", "fstat", "stat64", "lstat64", "fstat64", "newfstatat", "fstatat64", "statx", "access",
    "faccessat", "faccessat2", "readlink", "readlinkat", "getcwd", "chdir",
    "brk", "mmap", "mmap2", "munmap", "mremap", "mprotect", "madvise", "futex", "getrandom", "clock_gettime",
    "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "getpid", "getppid", "gettid", "getuid", "geteuid",
    "execve", "arch_prctl", "set_thread_area", "set_tid_address", "set_robust_list", "rseq", "sigaltstack",
    "exit", "exit_group", "uname", "sysinfo", "sched_getaffinity",
};
static const char *const parent_calls[] = {
    "wait4", "pipe", "pipe2", "dup2", "dup3", "memfd_create", "prctl", "seccomp",
};
static const char *const writing_calls[] = {
    "mkdir", "mkdirat", "rmdir", "unlink", "unlinkat", "rename", "renameat", "renameat2", "link",
    "linkat", "chmod", "fchmod", "fchmodat", "ftruncate", "pwrite64", "fsync", "fdatasync", "umask", "dup", "getgid",
    "getegid", "poll", "ppoll",
};
/* Git touches an object that it means to keep, and writes it anew if that fails. These do nothing, and succeed. */
static const char *const idle_calls[] = {"utime", "utimes", "utimensat", "utimensat_time64"};
/* clang-format on */

/* A git that was installed under a prefix of its own has its libraries there. */
static void grant_program(const struct grants *grants, const char *program)
{
    AUTO_FREE char *libraries = git_program_libraries(program);
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        grants_add(grants, system_paths[i].path, system_paths[i].rights);
    grants_add(grants, program, RUNNING);
    grants_add(grants, libraries, RUNNING);
}

/* Git moves a new pack from one folder to another, and Landlock's first version would refuse that. */
static uint64_t later_writing_rights(void)
{
    long abi = ruleset_abi();
    return (abi >= ABI_REFER ? RIGHT_REFER : 0) | (abi >= ABI_TRUNCATE ? RIGHT_TRUNCATE : 0);
}

static bool limit_files(char *const *roots, const struct strings *withheld, const char *writable, const char *program,
                        struct error *err)
{
    uint64_t later = writable ? later_writing_rights() : 0;
    struct landlock_ruleset_attr handled = {.handled_access_fs = EVERY_RIGHT | later};
    AUTO_FD int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return error_errno(err, "the git reader needs Landlock");
    CLEANUP(grants_free) struct grants grants = {0};
    grants_init(&grants, ruleset, withheld);
    for (struct stat status; *roots; roots++)
        if (stat(*roots, &status) == 0)
            grants_add(&grants, *roots, S_ISDIR(status.st_mode) ? READING : LANDLOCK_ACCESS_FS_READ_FILE);
    if (program)
        grant_program(&grants, program);
    if (writable)
        grants_add(&grants, writable, WRITING | later);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 || error_errno(err, "cannot apply Landlock");
}

static bool answer_calls(scmp_filter_ctx filter, uint32_t action, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int call = seccomp_syscall_resolve_name(names[i]);
        if (call >= 0 && seccomp_rule_add(filter, action, call, 0))
            return false;
    }
    return true;
}

static bool allow_forking(scmp_filter_ctx filter)
{
    /* The flags of a plain fork, which makes no thread and no namespace. */
    const uint64_t others = ~(uint64_t)(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CSIGNAL);
    return answer_calls(filter, SCMP_ACT_ALLOW, parent_calls, COUNT_OF(parent_calls)) &&
           !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1, SCMP_A0(SCMP_CMP_MASKED_EQ, others, 0));
}

/* Only a file that is opened for writing can be truncated, which Landlock has a say in. */
static bool allow_writing(scmp_filter_ctx filter)
{
    return answer_calls(filter, SCMP_ACT_ALLOW, writing_calls, COUNT_OF(writing_calls)) &&
           !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                             SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE, O_WRONLY));
}

static bool limit_calls(bool may_fork, bool may_write, struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    /* Landlock's first version lets a file that is opened for reading be truncated. */
    const uint64_t changing = O_TRUNC | (may_write ? 0 : O_CREAT);
    bool done =
        filter &&
        !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(open), 1, SCMP_A1(SCMP_CMP_MASKED_EQ, changing, 0)) &&
        !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1, SCMP_A2(SCMP_CMP_MASKED_EQ, changing, 0)) &&
        !seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1, SCMP_A2(SCMP_CMP_EQ, 0, 0));
    done = done && answer_calls(filter, SCMP_ACT_ALLOW, calls, COUNT_OF(calls)) &&
           answer_calls(filter, SCMP_ACT_ERRNO(0), idle_calls, COUNT_OF(idle_calls)) &&
           (!may_write || allow_writing(filter)) && (!may_fork || allow_forking(filter)) && !seccomp_load(filter);
    seccomp_release(filter);
    return done || error_set(err, ERROR_NO_SANDBOX, "the git reader needs seccomp");
}

static bool limit_process(struct error *err)
{
#ifndef __SANITIZE_ADDRESS__
    (void)setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_HEAP, MAX_HEAP});
#endif
    if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return error_errno(err, "cannot confine the git reader");
    return true;
}

bool confinement_enter(char *const *roots, const char *program, struct error *err)
{
    return limit_process(err) && limit_files(roots, NULL, NULL, program, err) && limit_calls(false, false, err);
}

bool confinement_enter_parent(char *const *roots, const struct strings *withheld, const char *program,
                              struct error *err)
{
    return limit_process(err) && limit_files(roots, withheld, NULL, program, err) && limit_calls(true, false, err);
}

bool confinement_enter_writer(char *const *roots, const char *folder, const char *program, struct error *err)
{
    return limit_process(err) && limit_files(roots, NULL, folder, program, err) && limit_calls(true, true, err);
}

/* The parent's filter stays, so this one need only take away. Building a whole one takes longer than git's work. */
bool confinement_enter_writing_child(struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool done = filter && limit_process(err) && !seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 0) &&
                !seccomp_load(filter);
    seccomp_release(filter);
    return done || error_set(err, ERROR_NO_SANDBOX, "the git reader needs seccomp");
}

bool confinement_hide_optional_files(struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    const uint32_t missing = SCMP_ACT_ERRNO(ENOENT);
    int newer = seccomp_syscall_resolve_name("faccessat2");
    bool done = filter && !seccomp_rule_add(filter, missing, SCMP_SYS(access), 1, SCMP_A1(SCMP_CMP_EQ, R_OK, 0)) &&
                !seccomp_rule_add(filter, missing, SCMP_SYS(faccessat), 1, SCMP_A2(SCMP_CMP_EQ, R_OK, 0)) &&
                (newer < 0 || !seccomp_rule_add(filter, missing, newer, 1, SCMP_A2(SCMP_CMP_EQ, R_OK, 0))) &&
                !seccomp_load(filter);
    seccomp_release(filter);
    return done || error_set(err, ERROR_NO_SANDBOX, "the git reader needs seccomp");
}

bool confinement_refuses(const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 && errno == EACCES;
}

bool confinement_enter_child(struct error *err)
{
    return limit_process(err) && limit_calls(false, false, err);
}
