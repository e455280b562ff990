#include "core/os/sync.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* While the thread runs, it alone touches the first three members. It closes the pipe to say that it has finished. */
struct sync {
    size_t synced;
    int failure; /* the errno for the path at `synced` */
    int pipe[2];
    struct strings paths;
    pthread_t thread;
    struct watch *watch;
    sync_done *done;
    void *context;
};

static void *sync_paths(void *context)
{
    struct sync *sync = context;
    for (; sync->synced < sync->paths.count; sync->synced++) {
        AUTO_FD int fd = open(sync->paths.items[sync->synced], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        /* EINVAL: this file system cannot sync a folder. */
        if (fd < 0 || (fsync(fd) != 0 && errno != EINVAL)) {
            sync->failure = errno;
            break;
        }
    }
    fd_close(&sync->pipe[1]);
    return NULL;
}

static void sync_conclude(void *context, int detail)
{
    (void)detail;
    AUTO_FREE struct sync *sync = context;
    struct error err;
    errno = sync->failure;
    bool done = !sync->failure || error_errno(&err, "cannot sync %s", sync->paths.items[sync->synced]);
    fd_close(&sync->pipe[0]);
    fd_close(&sync->pipe[1]);
    strings_free(&sync->paths);
    sync->done(sync->context, done ? NULL : &err);
}

static void sync_on_thread_end(void *context, int events)
{
    struct sync *sync = context;
    watch_cancel(&sync->watch);
    pthread_join(sync->thread, NULL);
    sync_conclude(sync, events);
}

void sync_start(struct loop *loop, struct strings *paths, sync_done *done, void *context)
{
    struct sync *sync = memory_new(1, sizeof *sync);
    *sync = (struct sync){.pipe = {-1, -1}, .paths = *paths, .done = done, .context = context};
    *paths = (struct strings){0};
    int failure = fd_pipe(sync->pipe, NULL) ? pthread_create(&sync->thread, NULL, sync_paths, sync) : errno;
    if (failure) {
        sync->failure = failure;
        loop_timer(loop, 0, sync_conclude, sync);
    } else {
        sync->watch = loop_descriptor(loop, sync->pipe[0], POLLIN, sync_on_thread_end, sync);
    }
}
