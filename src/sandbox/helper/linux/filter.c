#include "sandbox/helper/linux/filter.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

struct refusal {
    unsigned rules;
    int call;
    unsigned error;
    struct scmp_arg_cmp condition; /* zero for none */
};

enum { SOCKET_TYPE_BITS = 0xf };
#ifdef __s390__
enum { CLONE_FLAGS_ARGUMENT = 1 };
#else
enum { CLONE_FLAGS_ARGUMENT = 0 };
#endif

/* clang-format off */
#define REFUSE(rules, call, error) {FILTER_##rules, SCMP_SYS(call), error, {0}}
#define MASKED(rules, call, error, argument, mask, value) \
    {FILTER_##rules, SCMP_SYS(call), error, {argument, SCMP_CMP_MASKED_EQ, mask, value}}
#define UNLESS(rules, call, error, argument, value) \
    {FILTER_##rules, SCMP_SYS(call), error, {argument, SCMP_CMP_NE, value, 0}}

static const struct refusal refusals[] = {
    /* Typing into a terminal. The kernel reads only the low 32 bits of a request. */
    MASKED(ALWAYS, ioctl, EPERM, 1, UINT32_MAX, TIOCSTI), MASKED(ALWAYS, ioctl, EPERM, 1, UINT32_MAX, TIOCLINUX),

    /* Calls that a filter cannot see into. ENOSYS makes programs fall back on ones that it can. */
    REFUSE(ALWAYS, io_uring_setup, ENOSYS), REFUSE(ALWAYS, io_uring_enter, ENOSYS),
    REFUSE(ALWAYS, io_uring_register, ENOSYS), REFUSE(ALWAYS, clone3, ENOSYS),

    /* A user namespace gives back every capability, and with them the calls for mounts and networks. */
    MASKED(ALWAYS, unshare, EPERM, 0, CLONE_NEWUSER, CLONE_NEWUSER),
    MASKED(ALWAYS, clone, EPERM, CLONE_FLAGS_ARGUMENT, CLONE_NEWUSER, CLONE_NEWUSER),
    REFUSE(ALWAYS, setns, EPERM),

    /* What no namespace divides: the user's keys, the kernel's log, and sockets to a hypervisor. */
    REFUSE(ALWAYS, add_key, ENOSYS), REFUSE(ALWAYS, request_key, ENOSYS), REFUSE(ALWAYS, keyctl, ENOSYS),
    REFUSE(ALWAYS, syslog, EPERM), MASKED(ALWAYS, socket, EAFNOSUPPORT, 0, UINT32_MAX, AF_VSOCK),

    /* Large parts of the kernel that builds and tests do without. */
    REFUSE(ALWAYS, bpf, EPERM), REFUSE(ALWAYS, perf_event_open, EPERM), REFUSE(ALWAYS, userfaultfd, EPERM),
    REFUSE(ALWAYS, open_by_handle_at, EPERM),

    UNLESS(NO_NAMESPACES, socket, EACCES, 0, AF_UNIX), UNLESS(NO_NAMESPACES, prlimit64, EPERM, 0, 0),
    REFUSE(NO_NAMESPACES, shmget, EPERM), REFUSE(NO_NAMESPACES, shmat, EPERM), REFUSE(NO_NAMESPACES, shmctl, EPERM),
    REFUSE(NO_NAMESPACES, semget, EPERM), REFUSE(NO_NAMESPACES, semop, EPERM), REFUSE(NO_NAMESPACES, semctl, EPERM),
    REFUSE(NO_NAMESPACES, semtimedop, EPERM), REFUSE(NO_NAMESPACES, semtimedop_time64, EPERM),
    REFUSE(NO_NAMESPACES, msgget, EPERM), REFUSE(NO_NAMESPACES, msgsnd, EPERM), REFUSE(NO_NAMESPACES, msgrcv, EPERM),
    REFUSE(NO_NAMESPACES, msgctl, EPERM), REFUSE(NO_NAMESPACES, mq_open, EPERM), REFUSE(NO_NAMESPACES, mq_unlink, EPERM),

    /* One of a pair of datagram sockets can send to any address, and SOCK_RAW makes the same. */
    MASKED(NO_UNIX_SOCKETS, socket, EACCES, 0, UINT32_MAX, AF_UNIX),
    MASKED(NO_UNIX_SOCKETS, socketpair, EACCES, 1, SOCKET_TYPE_BITS, SOCK_DGRAM),
    MASKED(NO_UNIX_SOCKETS, socketpair, EACCES, 1, SOCKET_TYPE_BITS, SOCK_RAW),
};
/* clang-format on */

/* Zero, or a negated errno. */
static int filter_add_and_load(scmp_filter_ctx filter, unsigned rules)
{
    /* Another ABI numbers its calls differently, and would get round every rule. */
    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    for (const struct refusal *row = refusals; row < refusals + COUNT_OF(refusals) && result == 0; row++)
        if (row->rules & rules)
            result = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(row->error), row->call, row->condition.op ? 1 : 0,
                                            &row->condition);
    return result == 0 ? seccomp_load(filter) : result;
}

bool filter_load(unsigned rules, struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? filter_add_and_load(filter, rules) : -ENOSYS;
    seccomp_release(filter);
    return result == 0 || error_set(err, ERROR_NO_SANDBOX, "cannot load a seccomp filter: %s", strerror(-result));
}
