#include "sandbox/tree/workspace/holders.h"

#include <fcntl.h>
#include <libproc.h>

enum writers holders_ask_kernel(int folder, const char *leaf)
{
    (void)folder;
    (void)leaf;
    return WRITERS_UNKNOWN;
}

static void holders_add_opened_by(struct map *files, pid_t pid, bool writing)
{
    int size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, NULL, 0);
    if (size <= 0)
        return;
    AUTO_FREE struct proc_fdinfo *fds = memory_new((size_t)size, 1);
    size = proc_pidinfo(pid, PROC_PIDLISTFDS, 0, fds, size);
    for (int i = 0; i < size / (int)sizeof *fds; i++) {
        struct vnode_fdinfo file;
        if (fds[i].proc_fdtype != PROX_FDTYPE_VNODE ||
            proc_pidfdinfo(pid, fds[i].proc_fd, PROC_PIDFDVNODEINFO, &file, sizeof file) != (int)sizeof file ||
            (writing && !(file.pfi.fi_openflags & FWRITE)))
            continue;
        holders_add(files, (dev_t)file.pvi.vi_stat.vst_dev, file.pvi.vi_stat.vst_ino);
    }
}

void holders_list_open(struct map *files, bool writing)
{
    int count = proc_listallpids(NULL, 0);
    if (count <= 0)
        return;
    AUTO_FREE pid_t *pids = memory_new((size_t)count, sizeof *pids);
    count = proc_listallpids(pids, count * (int)sizeof *pids);
    for (int i = 0; i < count; i++)
        holders_add_opened_by(files, pids[i], writing);
}

/* macOS has no bind mounts. */
void holders_list_mounted(struct map *mounted, const struct root *root)
{
    (void)mounted;
    (void)root;
}
