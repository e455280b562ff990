#include "sandbox/tree/workspace/refill.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_REMARKS = 5 };

void refill_choose(struct scheduled *items, size_t count, const struct layout *layout)
{
    for (const struct root *root = layout->roots; root != END_OF(layout->roots, layout->root_count); root++) {
        struct map mounted = {0};
        bool listed = false;
        for (struct scheduled *item = items; item != END_OF(items, count); item++) {
            if (item->root != root || item->departure == NOT_FOUND)
                continue;
            if (!listed)
                holders_list_mounted(&mounted, root);
            listed = true;
            item->mounted = map_has(&mounted, view_of(item->change->place.relative));
            /* Through a second hard link, the new content would reach a path that nobody has judged. And a program
             * crashes if the code that it has mapped changes. */
            item->refill = S_ISREG(item->seen.st_mode) && item->change->after.kind == NODE_FILE &&
                           item->seen.st_nlink == 1 && !item->change->before.compiled &&
                           (item->mounted || item->seen.st_uid != geteuid() || item->seen.st_gid != getegid());
        }
        map_free(&mounted, NULL);
    }
}

static bool refill_copy(int old_file, int new_file, const struct stat *old, const struct stat *wanted)
{
    if (old->st_mode != wanted->st_mode && fchmod(old_file, wanted->st_mode & 0777) != 0)
        return false;
    AUTO_FREE char *block = memory_resize(NULL, KIB(64), 1);
    for (ssize_t count; (count = read(new_file, block, KIB(64))) != 0;)
        if (count < 0 || !fd_write_all(old_file, (struct view){block, (size_t)count}, "a file", NULL))
            return false;
    if (ftruncate(old_file, wanted->st_size) != 0)
        return false;
    /* Only the owner can choose a time. Otherwise it is the present. */
    (void)futimens(old_file, (const struct timespec[]){{.tv_nsec = UTIME_OMIT}, status_modified(wanted)});
    return fsync(old_file) == 0;
}

static bool refill_write(const struct step *step)
{
    const char *spare;
    struct stat old;
    struct stat wanted;
    AUTO_FD int parent = step_parent(step, step->spare, &spare);
    AUTO_FD int new_file = beneath_open(step->root->fd, step->path, 0);
    AUTO_FD int old_file = openat(parent, spare, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return new_file >= 0 && old_file >= 0 && fstat(old_file, &old) == 0 && fstat(new_file, &wanted) == 0 &&
           status_identity(&old) == step->seen && old.st_nlink == 1 && status_identity(&wanted) == step->staged &&
           refill_copy(old_file, new_file, &old, &wanted);
}

static bool refill_one(const struct step *step)
{
    if (!refill_write(step) || !step_rename(step, step->spare, step->path, RENAME_SWAPPING_AT_ONCE))
        return false;
    const char *spare;
    struct stat moved;
    AUTO_FD int parent = step_parent(step, step->spare, &spare);
    if (step_look(step, step->spare, &moved) && status_identity(&moved) == step->staged &&
        holders_ask_kernel(parent, spare) != WRITERS_SOME)
        return true;
    /* Someone has saved the file, or opened it for writing, since it landed. Theirs is the one to stay. */
    (void)!step_rename(step, step->spare, step->path, RENAME_SWAPPING_AT_ONCE);
    return false;
}

static bool refill_changed_hands(const struct step *step, const struct scheduled *item)
{
    struct stat now;
    return S_ISREG(item->seen.st_mode) && item->change->after.kind == NODE_FILE &&
           (item->seen.st_uid != geteuid() || item->seen.st_gid != getegid()) && step_look(step, step->path, &now) &&
           (now.st_uid != item->seen.st_uid || now.st_gid != item->seen.st_gid);
}

/* A shell reads its script as it goes, so a file that is being read keeps its old content, at the price of its owner.
 */
static bool refill_is_being_read(const struct scheduled *item, struct map *open_files, int deputy)
{
    if (!open_files->count && !holders_ask_deputy(deputy, open_files, false))
        return true;
    return holders_include(open_files, &item->seen);
}

/* Returns the end of a sentence about what the file has lost, or NULL. */
static const char *refill_item(const struct steps *steps, const struct scheduled *item, struct map *open_files)
{
    const struct step *step = &steps->items[item->departure];
    if (item->mounted && !(item->refill && refill_one(step)))
        return "is mounted by itself elsewhere, as in a container, and that mount does not show this change until it "
               "is made again";
    if (!item->mounted && refill_changed_hands(step, item) &&
        !(item->refill && !refill_is_being_read(item, open_files, steps->deputy) && refill_one(step)))
        return "could not keep its owner and group";
    if (S_ISREG(item->seen.st_mode) && (item->seen.st_mode & (S_ISUID | S_ISGID)) &&
        item->change->after.kind == NODE_FILE)
        return "has lost its set-user or set-group bit, which no changed file keeps";
    return NULL;
}

void refill_all(const struct steps *steps, const struct scheduled *items, size_t count, struct strings *remarks)
{
    struct map open_files = {0};
    for (const struct scheduled *item = items; item != END_OF(items, count); item++) {
        const char *loss = item->departure == NOT_FOUND ? NULL : refill_item(steps, item, &open_files);
        if (loss && remarks && remarks->count < MAX_REMARKS)
            strings_take(remarks, string_format("%s %s.", item->change->place.name, loss));
    }
    map_free(&open_files, NULL);
}
