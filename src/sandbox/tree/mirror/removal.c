#include "sandbox/tree/mirror/removal.h"

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/loop.h"
#include "sandbox/tree/workspace/roots.h"
#include "sandbox/tree/workspace/traversal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { SLICE_MS = 10 };

struct removal {
    struct loop *loop;
    char *folder;
    struct traversal walk;
};

/* The files go first. The folders, and whatever the job has locked or buried, then go at once. */
static void removal_advance(void *context, int detail)
{
    (void)detail;
    struct removal *removal = context;
    int64_t until_ms = clock_steady_ms() + SLICE_MS;
    for (struct traversal_entry entry; traversal_next(&removal->walk, &entry);) {
        if (entry.kind == NODE_FOLDER)
            (void)!traversal_enter(&removal->walk, &entry);
        else
            (void)unlinkat(entry.folder, entry.leaf, 0);
        if (clock_steady_ms() > until_ms) {
            loop_timer(removal->loop, 0, removal_advance, removal);
            return;
        }
    }
    (void)!tree_remove(AT_FDCWD, removal->folder, NULL);
    traversal_release(&removal->walk);
    free(removal->folder);
    free(removal);
}

void removal_start(struct loop *loop, const char *folder)
{
    struct removal *removal = memory_new(1, sizeof *removal);
    *removal = (struct removal){.loop = loop, .folder = string_copy(folder)};
    AUTO_FD int top = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    (void)(top >= 0 && traversal_start(&removal->walk, &(struct root){.fd = top}, "", ""));
    loop_timer(loop, 0, removal_advance, removal);
}
