#include "sandbox/helper/linux/traps.h"

#include "sandbox/helper/linux/renames.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { API_LEVEL_TO_CONTINUE = 6 }; /* Linux 5.7; before 5.5 a trapped call could not be let through */
enum { IPV4_IN_IPV6_OFFSET = 12, SMALLEST_PAGE = 4096 };
/* The kernel's numbers, of Linux 5.19 and 6.6, which older headers and libseccomp lack. */
enum { FLAG_WAIT_KILLABLE = 1 << 5, FLAG_WAKE_AT_ONCE = 1 };
#define REQUEST_SET_FLAGS _IOW('!', 4, uint64_t)

union endpoint {
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static bool describe_four(struct report_detail *attempt, const void *address)
{
    struct in_addr four;
    memcpy(&four, address, sizeof four);
    bool local = four.s_addr == INADDR_ANY || ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return !local && inet_ntop(AF_INET, &four, attempt->address, sizeof attempt->address);
}

/* False for the sandbox's own loopback, and for anything but IP. */
static bool trap_describe(struct report_detail *attempt, const union endpoint *endpoint)
{
    const struct in6_addr *six = &endpoint->six.sin6_addr;
    attempt->port = ntohs(endpoint->four.sin_port);
    if (endpoint->four.sin_family == AF_INET)
        return describe_four(attempt, &endpoint->four.sin_addr);
    if (endpoint->six.sin6_family != AF_INET6 || IN6_IS_ADDR_LOOPBACK(six) || IN6_IS_ADDR_UNSPECIFIED(six))
        return false;
    if (IN6_IS_ADDR_V4MAPPED(six))
        return describe_four(attempt, six->s6_addr + IPV4_IN_IPV6_OFFSET);
    return inet_ntop(AF_INET6, six, attempt->address, sizeof attempt->address) != NULL;
}

static bool read_caller(void *out, const struct seccomp_notif *call, uint64_t address, size_t length)
{
    const struct iovec ours = {out, length};
    const struct iovec theirs = {(void *)(uintptr_t)address, length}; /* NOLINT(performance-no-int-to-ptr) */
    return process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) == (ssize_t)length;
}

static int trap_on_connect(struct traps *traps, const struct seccomp_notif *call)
{
    union endpoint endpoint = {.six = {0}};
    size_t length = (socklen_t)call->data.args[2];
    struct report_detail attempt = {0};
    if (traps->attempt_count == TRAPS_MAX_ATTEMPTS ||
        !read_caller(&endpoint, call, call->data.args[1], length < sizeof endpoint ? length : sizeof endpoint) ||
        !trap_describe(&attempt, &endpoint))
        return 0;
    for (size_t i = 0; i < traps->attempt_count; i++)
        if (traps->attempts[i].port == attempt.port && string_equal(traps->attempts[i].address, attempt.address))
            return 0;
    traps->attempts[traps->attempt_count++] = attempt;
    report_send(DESCRIPTOR_CONTROL, REPORT_ATTEMPTED, &attempt, -1);
    return 0;
}

/* A page at a time, since the one after the path's end may not exist. */
static bool read_path(char path[PATH_MAX], const struct seccomp_notif *call, uint64_t address)
{
    for (size_t done = 0, length; done < PATH_MAX; done += length) {
        length = size_min(SMALLEST_PAGE - (address + done) % SMALLEST_PAGE, PATH_MAX - done);
        if (!read_caller(path + done, call, address + done, length))
            return false;
        if (memchr(path + done, '\0', length))
            return true;
    }
    return false;
}

static int trap_on_rename(struct traps *traps, const struct seccomp_notif *call)
{
    (void)traps;
    const __u64 *arguments = call->data.args;
    bool plain = call->data.nr == SCMP_SYS(rename);
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (!read_path(from, call, arguments[plain ? 0 : 1]) || !read_path(to, call, arguments[plain ? 1 : 3]))
        return 0;
    return renames_prepare((pid_t)call->pid, (struct rename_end){plain ? AT_FDCWD : (int)arguments[0], from},
                           (struct rename_end){plain ? AT_FDCWD : (int)arguments[2], to},
                           call->data.nr == SCMP_SYS(renameat2) && (arguments[4] & RENAME_EXCHANGE));
}

/* Process 1 is not itself trapped, so a handler may make the same call. It returns 0, or an errno for the caller. */
static const struct {
    int call; /* negative where the processor has no such call */
    enum plan_option wanted_by;
    int (*look)(struct traps *traps, const struct seccomp_notif *call);
} trapped[] = {
    {SCMP_SYS(connect), PLAN_REPORT_ATTEMPTS, trap_on_connect},
    {SCMP_SYS(rename), PLAN_TRAP_RENAMES, trap_on_rename},
    {SCMP_SYS(renameat), PLAN_TRAP_RENAMES, trap_on_rename},
    {SCMP_SYS(renameat2), PLAN_TRAP_RENAMES, trap_on_rename},
};

/* Without the first flag, any signal would fail a call with EINTR for as long as it is being served. The second
 * shortens the wait until it is taken up, during which one still can. */
static int listen_to(const struct sock_fprog *program)
{
    const unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | FLAG_WAIT_KILLABLE, program);
    if (listener < 0 && errno == EINVAL)
        listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
    if (listener >= 0)
        (void)ioctl(listener, REQUEST_SET_FLAGS, (unsigned long)FLAG_WAKE_AT_ONCE);
    return listener;
}

/* The ABI is not checked: the filter of refusals kills a process that uses another. */
int traps_set(const struct plan *plan)
{
    struct sock_filter code[2 * COUNT_OF(trapped) + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    for (size_t i = 0; i < COUNT_OF(trapped); i++) {
        if (!plan->options[trapped[i].wanted_by] || trapped[i].call < 0)
            continue;
        code[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)trapped[i].call, 0, 1);
        code[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    }
    if (count == 1 || seccomp_api_get() < API_LEVEL_TO_CONTINUE)
        return -1;
    code[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return listen_to(&(struct sock_fprog){count, code});
}

void traps_serve(struct traps *traps)
{
    struct seccomp_notif *call = NULL;
    struct seccomp_notif_resp *answer = NULL;
    if (seccomp_notify_alloc(&call, &answer) != 0)
        return;
    /* Either step fails if the caller was killed meanwhile, which leaves nothing to do. */
    if (seccomp_notify_receive(traps->listener, call) == 0) {
        int refusal = 0;
        for (size_t i = 0; i < COUNT_OF(trapped); i++)
            if (trapped[i].call == call->data.nr)
                refusal = trapped[i].look(traps, call);
        *answer = (struct seccomp_notif_resp){
            .id = call->id, .error = -refusal, .flags = refusal ? 0 : (uint32_t)SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        (void)seccomp_notify_respond(traps->listener, answer);
    }
    seccomp_notify_free(call, answer);
}
