#include "sandbox/helper/linux/listeners.h"

#include "core/os/file.h"
#include "sandbox/launch/environment.h"
#include "sandbox/launch/reports.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

/* Commands that live at once each listen on a host port, and one that has ended may have left it in TIME_WAIT. */
static bool share_port(int fd)
{
    const int on = 1;
    return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) == 0;
}

/* The port that it got, or 0 with errno set. */
static uint16_t hand_over(uint16_t host_port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(host_port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool done = fd >= 0 && (!host_port || share_port(fd)) && bind(fd, (struct sockaddr *)&address, length) == 0 &&
                listen(fd, SOMAXCONN) == 0 && getsockname(fd, (struct sockaddr *)&address, &length) == 0 &&
                report_send(DESCRIPTOR_CONTROL, REPORT_LISTENING, &(struct report_detail){.port = host_port}, fd);
    return done ? ntohs(address.sin_port) : 0;
}

bool listeners_open(struct plan *plan, struct error *err)
{
    if (!plan->options[PLAN_PROXY])
        return true;
    /* First, so that the proxy is not given one of their numbers. */
    for (size_t i = 0; i < plan->host_port_count; i++)
        if (!hand_over(plan->host_ports[i]) && errno != EADDRINUSE)
            dprintf(DESCRIPTOR_ERRORS, "holdfast: port %u of the host cannot be reached from the sandbox: %s\n",
                    plan->host_ports[i], strerror(errno));
    uint16_t port = hand_over(0);
    if (!port)
        return error_errno(err, "cannot listen on the sandbox's loopback");
    environment_name_proxy(&plan->environment, port);
    return true;
}
