#include "sandbox/tree/draft/outside.h"

#include "core/os/file.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

int outside_reports_open(void)
{
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

size_t outside_reports_share(void)
{
    enum { SHARES = 4 };
    AUTO_BUF struct buf text = {0};
    uint64_t most = 0;
    bool known = file_read(&text, "/proc/sys/fs/inotify/max_user_watches", KIB(1), NULL) &&
                 view_to_number(view_trim(buf_view(&text)), &most);
    return known ? (size_t)most / SHARES : 0;
}

int outside_reports_add(int reports, int folder)
{
    AUTO_FREE char *path = string_format("/proc/self/fd/%d", folder);
    return inotify_add_watch(reports, path, IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE);
}

void outside_reports_read(int reports, outside_report *report, void *context)
{
    /* Bounded, since a busy program could keep the queue from ever being empty. This is more than the queue holds. */
    enum { MAX_READS = 1024 };
    char bytes[KIB(16)];
    ssize_t length = 0;
    for (int reads = 0; reads < MAX_READS && (length = read(reports, bytes, sizeof bytes)) > 0; reads++) {
        struct inotify_event event;
        for (size_t at = 0; at < (size_t)length; at += sizeof event + event.len) {
            memcpy(&event, bytes + at, sizeof event);
            bool folder = event.mask & IN_ISDIR;
            report(context, event.wd, event.len ? bytes + at + sizeof event : "",
                   folder && (event.mask & (IN_CREATE | IN_MOVED_TO)), folder && (event.mask & IN_MOVED_FROM));
        }
    }
}
