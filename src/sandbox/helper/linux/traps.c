#include "sandbox/helper/linux/traps.h"

#include <arpa/inet.h>
#include <seccomp.h>
#include <string.h>
#include <sys/uio.h>

enum { API_LEVEL_TO_CONTINUE = 6 }; /* Linux 5.7; before 5.5 a trapped call could not be let through */
enum { IPV4_IN_IPV6_OFFSET = 12 };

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
static bool describe(struct report_detail *attempt, const union endpoint *endpoint)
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

static void on_connect(struct traps *traps, const struct seccomp_notif *call)
{
    union endpoint endpoint = {.six = {0}};
    size_t length = (socklen_t)call->data.args[2];
    struct report_detail attempt = {0};
    if (traps->attempt_count == TRAPS_MAX_ATTEMPTS ||
        !read_caller(&endpoint, call, call->data.args[1], length < sizeof endpoint ? length : sizeof endpoint) ||
        !describe(&attempt, &endpoint))
        return;
    for (size_t i = 0; i < traps->attempt_count; i++)
        if (traps->attempts[i].port == attempt.port && string_equal(traps->attempts[i].address, attempt.address))
            return;
    traps->attempts[traps->attempt_count++] = attempt;
    report_send(DESCRIPTOR_CONTROL, REPORT_ATTEMPTED, &attempt, -1);
}

/* Process 1 is not itself trapped, so a handler may make the same call. */
static const struct {
    int call;
    enum plan_option wanted_by;
    void (*look)(struct traps *traps, const struct seccomp_notif *call);
} trapped[] = {
    {SCMP_SYS(connect), PLAN_REPORT_ATTEMPTS, on_connect},
};

int traps_set(const struct plan *plan)
{
    scmp_filter_ctx filter = seccomp_api_get() >= API_LEVEL_TO_CONTINUE ? seccomp_init(SCMP_ACT_ALLOW) : NULL;
    size_t count = 0;
    for (size_t i = 0; filter && i < COUNT_OF(trapped); i++)
        if (plan->options[trapped[i].wanted_by] && seccomp_rule_add(filter, SCMP_ACT_NOTIFY, trapped[i].call, 0) == 0)
            count++;
    int listener = count && seccomp_load(filter) == 0 ? seccomp_notify_fd(filter) : -1;
    seccomp_release(filter);
    return listener < 0 ? -1 : listener;
}

void traps_serve(struct traps *traps)
{
    struct seccomp_notif *call = NULL;
    struct seccomp_notif_resp *answer = NULL;
    if (seccomp_notify_alloc(&call, &answer) != 0)
        return;
    /* Either step fails if the caller was killed meanwhile, which leaves nothing to do. */
    if (seccomp_notify_receive(traps->listener, call) == 0) {
        for (size_t i = 0; i < COUNT_OF(trapped); i++)
            if (trapped[i].call == call->data.nr)
                trapped[i].look(traps, call);
        *answer = (struct seccomp_notif_resp){.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        (void)seccomp_notify_respond(traps->listener, answer);
    }
    seccomp_notify_free(call, answer);
}
