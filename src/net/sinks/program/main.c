/* holdfast-sinks LOGS [CURSORS SOCKET]...: sends the audit logs in the folder LOGS to the sinks that policy names. Each
 * sink has a folder of cursors, which is all that this program writes, and a Unix socket or an empty argument. */
#include "core/os/child.h"
#include "core/os/child_entry.h"
#include "core/os/confine/confine.h"
#include "net/http/request.h"
#include "net/sinks/delivery.h"

#include <sys/stat.h>
#include <unistd.h>

static bool main_confine(int count, char **arguments, struct error *err)
{
    AUTO_STRINGS struct strings readable = {0};
    AUTO_STRINGS struct strings writable = {0};
    struct confinement confinement = {
        .powers = POWER_NETWORK | POWER_FILES, .readable = &readable, .writable = &writable};
    strings_add(&readable, arguments[1]);
    request_list_readable(&readable);
    for (int i = 2; i < count; i += 2) {
        const char *socket = arguments[i + 1];
        struct stat status;
        strings_add(&writable, arguments[i]);
        /* The TLS library reads its configuration as it starts, so that comes first. */
        if (*socket)
            confinement.powers |= POWER_LOCAL_SOCKETS;
        else if (!request_start_library(err))
            return false;
        /* A policy that names a file or a folder by mistake must not make it writable. */
        if (*socket && (stat(socket, &status) != 0 || S_ISSOCK(status.st_mode)))
            strings_add(&writable, socket);
    }
    return confine_worker(&confinement, err);
}

int main(int count, char **arguments)
{
    int fd = child_enter();
    struct loop *loop = NULL;
    struct strings cursors = {0};
    struct error err;
    if (count < 4 || count % 2 != 0 || !loop_open(&loop, &err))
        _exit(STATUS_USAGE);
    for (int i = 2; i < count; i += 2)
        strings_add(&cursors, arguments[i]);
    delivery_serve(loop, fd, arguments[1], &cursors, main_confine(count, arguments, &err) ? NULL : &err);
    _exit(STATUS_DONE);
}
