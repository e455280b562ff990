#include "net/sinks/spool.h"

#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/os/file.h"
#include "core/os/locks.h"
#include "core/os/path_locks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define BATCH_BYTES KIB(256)
#define CURSOR_BYTES KIB(4)

static bool spool_open_log(struct spool *spool, const char *folder, const char *logs, const char *run_id,
                           struct error *err)
{
    AUTO_FREE char *log = string_format("%s/%s.jsonl", logs, run_id);
    *spool =
        (struct spool){.run_id = string_copy(run_id), .path = string_format("%s/%s", folder, run_id), .cursor = -1};
    spool->log = open(log, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return spool->log >= 0 || error_errno(err, "cannot read %s", log);
}

/* Always of one length, so that one write replaces it. */
static bool spool_save(const struct spool *spool, struct error *err)
{
    AUTO_FREE char *text = string_format("{\"format\":%d,\"offset\":%-20" PRIu64 "}\n", SPOOL_FORMAT, spool->offset);
    if (lseek(spool->cursor, 0, SEEK_SET) != 0)
        return error_errno(err, "cannot write %s", spool->path);
    return fd_write_all(spool->cursor, view_of(text), spool->path, err);
}

void spool_list(struct strings *runs, const char *folder)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || !fd_list(&names, fd, folder, NULL))
        return;
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.')
            strings_add(runs, names.items[i]);
}

/* The caller holds the cursor's lock. */
static bool spool_load(struct spool *spool)
{
    struct stat status;
    if (fstat(spool->cursor, &status) != 0 || status.st_nlink == 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO_BUF struct buf text = {0};
    AUTO_JSON cJSON *saved = NULL;
    struct error damage;
    if (!fd_read_all(&text, spool->cursor, CURSOR_BYTES, spool->path, &damage) ||
        !json_parse_object(&saved, buf_view(&text), &damage))
        return ftruncate(spool->cursor, 0) == 0;
    int64_t offset = json_integer(saved, "offset", 0);
    spool->offset = offset > 0 ? (uint64_t)offset : 0;
    return json_integer(saved, "format", SPOOL_FORMAT) <= SPOOL_FORMAT;
}

/* A worker that has just been killed may hold the lock for a moment longer. */
static bool spool_claim(struct spool *spool, struct error *err)
{
    spool->cursor = open(spool->path, O_RDWR | O_CREAT | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (spool->cursor < 0)
        return error_errno(err, "cannot create %s", spool->path);
    if (!lock_file(spool->cursor, LOCK_KIND_SOLE, spool->path, err))
        return false;
    return spool_load(spool) ? spool_save(spool, err)
                             : error_set(err, ERROR_FAILED, "cannot use the cursor %s", spool->path);
}

bool spool_open(struct spool *spool, const char *folder, const char *logs, const char *run_id, struct error *err)
{
    if (spool_open_log(spool, folder, logs, run_id, err) && spool_claim(spool, err))
        return true;
    spool_close(spool, false);
    return false;
}

bool spool_adopt(struct spool *spool, const char *folder, const char *logs, const char *run_id)
{
    struct error err;
    AUTO_FREE char *log = string_format("%s/%s.jsonl", logs, run_id);
    if (lock_is_held(log))
        return false;
    bool readable = spool_open_log(spool, folder, logs, run_id, &err);
    spool->cursor = open(spool->path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    bool held = spool->cursor >= 0 && flock(spool->cursor, LOCK_EX | LOCK_NB) == 0 && spool_load(spool);
    if (readable && held)
        return true;
    spool_close(spool, held && !readable && err.kind == ERROR_NOT_FOUND);
    return false;
}

void spool_close(struct spool *spool, bool finished)
{
    if (!spool->path)
        return;
    if (finished)
        unlink(spool->path);
    fd_close(&spool->cursor);
    fd_close(&spool->log);
    free(spool->run_id);
    free(spool->path);
    *spool = (struct spool){0};
}

static void spool_cut(struct spool_batch *batch, struct view rest, bool starts_line, size_t longest)
{
    for (;;) {
        size_t length = view_find_byte(view_slice(rest, 0, longest + 1), '\n');
        bool ends_line = length != NOT_FOUND;
        if (!ends_line && rest.len <= longest)
            return;
        if (!ends_line)
            length = size_max(utf8_floor(rest, longest), 1);
        *ARRAY_PUSH(batch->pieces, batch->count) =
            (struct spool_piece){view_slice(rest, 0, length), batch->end, starts_line && ends_line};
        batch->end += length + ends_line;
        rest = view_from(rest, length + ends_line);
        starts_line = ends_line;
    }
}

bool spool_read(struct spool_batch *batch, const struct spool *spool, size_t longest, struct error *err)
{
    spool_batch_free(batch);
    /* The byte before tells whether a line starts here. */
    size_t before = spool->offset > 0;
    ssize_t count =
        pread(spool->log, buf_reserve(&batch->bytes, BATCH_BYTES), BATCH_BYTES, (off_t)(spool->offset - before));
    if (count < 0)
        return error_errno(err, "cannot read the audit log of %s", spool->run_id);
    buf_commit(&batch->bytes, (size_t)count);
    batch->end = spool->offset;
    struct view bytes = buf_view(&batch->bytes);
    spool_cut(batch, view_from(bytes, before), !before || view_starts(bytes, "\n"), longest);
    return true;
}

void spool_advance(struct spool *spool, uint64_t offset)
{
    spool->offset = offset;
    (void)spool_save(spool, NULL);
}

void spool_batch_free(struct spool_batch *batch)
{
    buf_free(&batch->bytes);
    free(batch->pieces);
    *batch = (struct spool_batch){0};
}
