#include "sandbox/tree/workspace/holders.h"

#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_MOUNT_TABLE MIB(16)

/* The fields of a line of /proc/PID/mountinfo that say what is mounted where. */
struct mount_line {
    struct view id;
    struct view device;
    struct view source; /* its path within the file system */
    struct view target;
};

/* A lease for reading is refused while there is a writer. It ends with the descriptor. An open in that moment sends a
 * signal, so one is chosen that is ignored. A network file system refuses leases for reasons of its own. */
enum writers holders_ask_kernel(int folder, const char *leaf)
{
    AUTO_FD int fd = beneath_open(folder, leaf, 0);
    if (fd < 0 || fcntl(fd, F_SETSIG, SIGURG) != 0)
        return WRITERS_UNKNOWN;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
        return WRITERS_NONE;
    return errno == EAGAIN && beneath_is_local(fd) ? WRITERS_SOME : WRITERS_UNKNOWN;
}

/* Returns /proc, open, and appends the path of `file` below it for each process. */
static int holders_open_processes(struct strings *paths, const char *file)
{
    int processes = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    uint64_t number;
    if (processes < 0 || !fd_list(&names, processes, "/proc", NULL))
        return processes;
    for (size_t i = 0; i < names.count; i++)
        if (view_to_number(view_of(names.items[i]), &number))
            strings_take(paths, path_join(names.items[i], file));
    return processes;
}

static void holders_add_opened_by(struct map *files, int processes, const char *path, bool writing)
{
    AUTO_FD int folder = beneath_open(processes, path, O_DIRECTORY);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !fd_list(&names, folder, path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        /* The link's own mode says how the file was opened. */
        struct stat status;
        if (fstatat(folder, names.items[i], &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            (writing && !(status.st_mode & S_IWUSR)) || fstatat(folder, names.items[i], &status, 0) != 0)
            continue;
        holders_add(files, status.st_dev, status.st_ino);
    }
}

void holders_list_open(struct map *files, bool writing)
{
    AUTO_STRINGS struct strings paths = {0};
    AUTO_FD int processes = holders_open_processes(&paths, "fd");
    for (size_t i = 0; i < paths.count; i++)
        holders_add_opened_by(files, processes, paths.items[i], writing);
}

static bool mount_line_next(struct view *table, struct mount_line *mount)
{
    struct view line;
    struct view parent;
    return view_split(table, '\n', &line) && view_split(&line, ' ', &mount->id) && view_split(&line, ' ', &parent) &&
           view_split(&line, ' ', &mount->device) && view_split(&line, ' ', &mount->source) &&
           view_split(&line, ' ', &mount->target);
}

/* The kernel writes a space, a tab, a line end and a backslash as a backslash and three octal digits. */
static char *mount_path_decode(struct view text)
{
    struct buf path = {0};
    for (size_t i = 0; i < text.len; i++) {
        const char *at = text.data + i;
        bool escaped = *at == '\\' && i + 3 < text.len;
        buf_append_byte(&path, (char)(escaped ? strtol((char[]){at[1], at[2], at[3], 0}, NULL, 8) : *at));
        i += escaped ? 3 : 0;
    }
    return buf_take(&path);
}

/* Gives the device of the file system that holds `root`, and returns the root's path within it, or NULL. */
static char *holders_locate(struct buf *device, const struct root *root)
{
    AUTO_FREE char *facts_path = string_format("/proc/self/fdinfo/%d", root->fd);
    AUTO_BUF struct buf facts = {0};
    AUTO_BUF struct buf table = {0};
    if (!file_read(&facts, facts_path, KIB(64), NULL) ||
        !file_read(&table, "/proc/self/mountinfo", MAX_MOUNT_TABLE, NULL))
        return NULL;
    struct view rest = buf_view(&table);
    for (struct mount_line mount; mount_line_next(&rest, &mount);) {
        AUTO_FREE char *fact = string_format("mnt_id:\t%.*s\n", VIEW_ARGS(mount.id));
        if (view_find(buf_view(&facts), view_of(fact)) == NOT_FOUND)
            continue;
        AUTO_FREE char *source = mount_path_decode(mount.source);
        AUTO_FREE char *target = mount_path_decode(mount.target);
        const char *below = path_below(root->path, target);
        buf_append(device, mount.device);
        return below ? path_join(source, below) : NULL;
    }
    return NULL;
}

/* Most processes share their mounts with another. A mount's id is unique, so the start of the table tells. */
static bool holders_read_new_table(struct buf *table, struct map *seen, int processes, const char *path)
{
    enum { START_BYTES = 16 };
    AUTO_FD int fd = beneath_open(processes, path, 0);
    ssize_t count = fd < 0 ? 0 : read(fd, buf_reserve(table, START_BYTES), START_BYTES);
    if (count <= 0)
        return false;
    buf_commit(table, (size_t)count);
    if (map_has(seen, buf_view(table)))
        return false;
    (void)map_slot(seen, buf_view(table));
    return fd_read_all(table, fd, MAX_MOUNT_TABLE, path, NULL);
}

static void holders_add_mounted(struct map *paths, struct view table, struct view device, const char *top)
{
    for (struct mount_line mount; mount_line_next(&table, &mount);) {
        AUTO_FREE char *source = view_equal(mount.device, device) ? mount_path_decode(mount.source) : NULL;
        const char *relative = source ? path_below(source, top) : NULL;
        if (relative)
            (void)map_slot(paths, view_of(relative));
    }
}

/* Every user may read every process's table of mounts, so this sees root's containers too. */
void holders_list_mounted(struct map *mounted, const struct root *root)
{
    AUTO_BUF struct buf device = {0};
    AUTO_FREE char *top = holders_locate(&device, root);
    AUTO_STRINGS struct strings paths = {0};
    AUTO_FD int processes = top ? holders_open_processes(&paths, "mountinfo") : -1;
    struct map seen = {0};
    for (size_t i = 0; i < paths.count; i++) {
        AUTO_BUF struct buf table = {0};
        if (holders_read_new_table(&table, &seen, processes, paths.items[i]))
            holders_add_mounted(mounted, buf_view(&table), buf_view(&device), top);
    }
    map_free(&seen, NULL);
}
