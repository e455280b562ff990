#include "sandbox/tree/undo/undo_store.h"

#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_DAYS = 14, HOUR_MS = 3600 * 1000 };
#define DEFAULT_MAX_BYTES MIB(1024)
#define MAX_LOG MIB(1024)

/* The file that counts the copies of each rank. */
static const char *const size_files[RANK_COUNT] = {"bytes", "ignored-bytes", "output-bytes"};

struct undo_limits undo_limits_of(const cJSON *json)
{
    return (struct undo_limits){(uint64_t)json_integer(json, "maxBytes", DEFAULT_MAX_BYTES),
                                json_integer(json, "days", DEFAULT_DAYS)};
}

static char *folder_for(const char *parent, const char *workspace)
{
    return string_format("%s/%.32s", parent, digest_of(view_of(workspace)).hex);
}

static int lock_folder(const char *folder)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 ? fd_take(&fd) : -1;
}

void undo_store_close(struct undo_store *store)
{
    if (store->folder)
        fd_close(&store->lock);
    free(store->folder);
    free(store->objects);
    *store = (struct undo_store){0};
}

/* The small files beside the log are hints: one that is lost costs a needless pruning at most. */
static uint64_t read_number(const char *folder, const char *name)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    AUTO_BUF struct buf text = {0};
    uint64_t number = 0;
    return file_read(&text, path, KIB(1), NULL) && view_to_number(buf_view(&text), &number) ? number : 0;
}

static void write_unsynced(const char *folder, const char *name, struct view bytes)
{
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    AUTO_FREE char *temporary = string_format("%s.new", path);
    AUTO_FD int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !fd_write_all(fd, bytes, path, NULL) || rename(temporary, path) != 0)
        unlink(temporary);
}

static void write_number(const char *folder, const char *name, uint64_t number)
{
    AUTO_FREE char *text = string_format("%" PRIu64, number);
    write_unsynced(folder, name, view_of(text));
}

static struct undo_sizes read_sizes(const char *folder)
{
    struct undo_sizes sizes;
    for (int rank = 0; rank < RANK_COUNT; rank++)
        sizes.of[rank] = read_number(folder, size_files[rank]);
    return sizes;
}

struct undo_sizes undo_store_sizes(const char *parent, const char *workspace)
{
    AUTO_FREE char *folder = folder_for(parent, workspace);
    return read_sizes(folder);
}

bool undo_store_open(struct undo_store *store, const char *parent, const char *workspace, struct error *err)
{
    *store = (struct undo_store){.folder = folder_for(parent, workspace), .lock = -1};
    store->objects = string_format("%s/objects", store->folder);
    /* Another instance may remove an idle folder just before this one locks it. */
    while (folder_create(store->objects, err)) {
        store->lock = lock_folder(store->folder);
        if (store->lock < 0 && errno == EWOULDBLOCK)
            return error_set(err, ERROR_TIMEOUT, "another Holdfast (process %" PRIu64 ") is changing this workspace",
                             read_number(store->folder, "holder"));
        if (store->lock < 0 && errno != ENOENT)
            return error_errno(err, "cannot lock %s", store->folder);
        if (store->lock >= 0 && faccessat(store->lock, "objects", F_OK, 0) == 0) {
            if (read_number(store->folder, "holder") != (uint64_t)getpid())
                write_number(store->folder, "holder", (uint64_t)getpid());
            return true;
        }
        fd_close(&store->lock);
    }
    return false;
}

static char *log_path(const char *folder)
{
    return string_format("%s/log.jsonl", folder);
}

bool undo_store_load(const struct undo_store *store, struct undo_log *log, struct error *err)
{
    AUTO_FREE char *path = log_path(store->folder);
    AUTO_BUF struct buf text = {0};
    if (access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    return file_read(&text, path, MAX_LOG, err) &&
           (undo_log_parse(log, buf_view(&text), err) || error_prefix(err, "cannot read %s", path));
}

bool undo_store_peek(struct undo_log *log, const char *parent, const char *workspace, struct error *err)
{
    AUTO_FREE char *folder = folder_for(parent, workspace);
    return undo_store_load(&(struct undo_store){.folder = folder}, log, err);
}

static struct view read_tail(char *block, size_t size, int fd)
{
    off_t end = lseek(fd, 0, SEEK_END);
    ssize_t count = pread(fd, block, size, end > (off_t)size ? end - (off_t)size : 0);
    return (struct view){block, count < 0 ? 0 : (size_t)count};
}

bool undo_store_is_settled(const struct undo_store *store)
{
    char block[32];
    AUTO_FREE char *path = log_path(store->folder);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 || undo_log_ends_settled(read_tail(block, sizeof block, fd));
}

bool undo_store_is_settled_for(const char *parent, const char *workspace)
{
    AUTO_FREE char *folder = folder_for(parent, workspace);
    /* While another instance holds the lock, the open record is its own live landing. */
    AUTO_FD int lock = lock_folder(folder);
    return lock < 0 || undo_store_is_settled(&(struct undo_store){.folder = folder});
}

static bool undo_store_append(const struct undo_store *store, struct view line, bool synced, struct error *err)
{
    char last;
    AUTO_FREE char *path = log_path(store->folder);
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    bool torn = read_tail(&last, 1, fd).len && last != '\n';
    return (!torn || fd_write_all(fd, VIEW("\n"), path, err)) && fd_write_all(fd, line, path, err) &&
           (!synced || fsync(fd) == 0 || error_errno(err, "cannot write %s", path));
}

bool undo_store_begin(const struct undo_store *store, const struct undo_record *record, struct undo_sizes copied,
                      struct error *err)
{
    AUTO_BUF struct buf line = {0};
    undo_record_write(&line, record);
    for (int rank = 0; rank < RANK_COUNT; rank++)
        if (copied.of[rank])
            write_number(store->folder, size_files[rank],
                         read_number(store->folder, size_files[rank]) + copied.of[rank]);
    if (record->reverts.count)
        write_number(store->folder, "restored", (uint64_t)record->time_ms);
    return undo_store_append(store, buf_view(&line), true, err);
}

bool undo_store_settle(const struct undo_store *store, const char *id, bool landed, struct error *err)
{
    AUTO_BUF struct buf line = {0};
    undo_outcome_write(&line, id, landed);
    return undo_store_append(store, buf_view(&line), false, err);
}

void undo_store_note_restored(const char *parent, const char *workspace, int64_t time_ms)
{
    AUTO_FREE char *folder = folder_for(parent, workspace);
    write_number(folder, "restored", (uint64_t)time_ms);
}

int64_t undo_store_restored_ms(const char *parent, const char *workspace)
{
    AUTO_FREE char *folder = folder_for(parent, workspace);
    return (int64_t)read_number(folder, "restored");
}

char *undo_store_path(const struct undo_store *store, const struct digest *digest)
{
    return string_format("%s/%s", store->objects, digest->hex);
}

int64_t undo_store_size_of(const struct undo_store *store, const struct digest *digest)
{
    struct stat status;
    AUTO_FREE char *path = undo_store_path(store, digest);
    return digest->hex[0] && stat(path, &status) == 0 ? status.st_size : -1;
}

void undo_store_put(const struct undo_store *store, const struct digest *digest, struct view bytes)
{
    AUTO_FREE char *path = undo_store_path(store, digest);
    if (access(path, F_OK) != 0)
        write_unsynced(store->objects, digest->hex, bytes);
}

bool undo_store_get(const struct undo_store *store, struct buf *bytes, const struct node *node, struct error *err)
{
    AUTO_FREE char *path = undo_store_path(store, &node->digest);
    if (!file_read(bytes, path, (size_t)node->size + 1, err))
        return false;
    struct digest digest = digest_of(buf_view(bytes));
    return digest_equal(&digest, &node->digest) || error_set(err, ERROR_INVALID, "the copy %s is damaged", path);
}

static bool undo_store_rewrite(const struct undo_store *store, const struct undo_log *log, size_t first,
                               struct error *err)
{
    AUTO_FREE char *path = log_path(store->folder);
    AUTO_BUF struct buf text = {0};
    for (size_t i = first; i < log->count; i++) {
        undo_record_write(&text, &log->records[i]);
        undo_outcome_write(&text, log->records[i].id, log->records[i].landed);
    }
    return file_replace(path, buf_view(&text), 0600, err);
}

bool undo_store_needs_pruning(const struct undo_store *store, struct undo_sizes *sizes, struct undo_limits limits,
                              int64_t now_ms)
{
    *sizes = read_sizes(store->folder);
    return sizes->of[RANK_OWN] + sizes->of[RANK_IGNORED] + sizes->of[RANK_OUTPUT] > limits.max_bytes ||
           llabs(now_ms - (int64_t)read_number(store->folder, "pruned")) >= HOUR_MS;
}

bool undo_store_shrink(const struct undo_store *store, const struct undo_log *log, size_t first,
                       const struct map *needed, struct undo_sizes sizes, int64_t now_ms, struct error *err)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FD int folder = open(store->objects, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    write_number(store->folder, "pruned", (uint64_t)now_ms);
    if ((first > 0 && !undo_store_rewrite(store, log, first, err)) || !fd_list(&names, folder, store->objects, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!map_has(needed, view_of(names.items[i])))
            unlinkat(folder, names.items[i], 0);
    for (int rank = 0; rank < RANK_COUNT; rank++)
        write_number(store->folder, size_files[rank], sizes.of[rank]);
    return true;
}

/* What cannot be removed now is tried again in an hour. */
void undo_store_sweep_idle(const struct undo_store *store, int64_t oldest_ms)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FD int parent = openat(store->lock, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (!fd_list(&names, parent, store->folder, NULL))
        return;
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        AUTO_FREE char *folder = string_format("%s/../%s", store->folder, names.items[i]);
        AUTO_FD int lock = lock_folder(folder);
        if (lock >= 0 && fstatat(lock, "log.jsonl", &status, 0) == 0 && status.st_mtime < oldest_ms / 1000)
            (void)!tree_remove(parent, names.items[i], NULL);
    }
}
