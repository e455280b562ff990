#include "core/decide/audit/run_ledger.h"

#include "core/base/json.h"
#include "core/decide/audit/signed_line.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/lines.h"
#include "core/os/locks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the next line goes, and what it links to. */
struct tail {
    uint64_t seq;
    struct digest head;
    off_t size;
    size_t torn;
};

static size_t after_last_newline(struct view text)
{
    while (text.len > 0 && text.data[text.len - 1] != '\n')
        text.len--;
    return text.len;
}

static bool read_tail(struct tail *tail, int fd, const char *path, struct error *err)
{
    char window[2 * (RUN_LEDGER_MAX_LINE + 1)];
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERROR_FAILED, "%s is not a regular file", path);
    size_t count = size_min((size_t)status.st_size, sizeof window);
    if (pread(fd, window, count, status.st_size - (off_t)count) != (ssize_t)count)
        return error_errno(err, "cannot read %s", path);
    size_t end = after_last_newline((struct view){window, count});
    *tail = (struct tail){.head = digest_of(VIEW(RUN_LEDGER_ORIGIN)), .torn = count - end};
    tail->size = status.st_size - (off_t)tail->torn;
    if (tail->size == 0)
        return true;
    struct view line = {window, end ? end - 1 : 0};
    line = view_from(line, after_last_newline(line));
    AUTO_JSON cJSON *record = NULL;
    int64_t seq = json_parse_object(&record, line, NULL) ? json_integer(record, "seq", -1) : -1;
    if (seq < 0)
        return error_set(err, ERROR_FAILED, "the last line of %s is damaged; restore the file, or move it aside", path);
    tail->seq = (uint64_t)seq + 1;
    tail->head = digest_of(line);
    return true;
}

static void write_entry(struct buf *line, const struct run_ledger_entry *entry, const struct tail *tail)
{
    AUTO_JSON cJSON *record = json_new_object();
    json_set_integer(record, "seq", (int64_t)tail->seq);
    json_set_string(record, "ts", clock_timestamp(clock_wall_ms()).text);
    json_set_string(record, "type", entry->type);
    json_set_string(record, "prev", tail->head.hex);
    json_set_integer(record, "format", RUN_LEDGER_FORMAT);
    json_set_string(record, "run_id", entry->run_id);
    json_set_integer(record, "records", (int64_t)entry->records);
    json_set_string(record, "head", entry->head.hex);
    json_set_string(record, "found", entry->found);
    if (tail->torn)
        json_set_integer(record, "torn_bytes", (int64_t)tail->torn);
    json_write(line, record);
}

bool run_ledger_append(const char *state, const struct signer *signer, const struct run_ledger_entry *entry,
                       struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" RUN_LEDGER_NAME, state);
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0600);
    AUTO_BUF struct buf line = {0};
    struct tail tail;
    if (fd < 0)
        return error_errno(err, "cannot write %s", path);
    if (!lock_file(fd, LOCK_KIND_SOLE, path, err) || !read_tail(&tail, fd, path, err))
        return false;
    write_entry(&line, entry, &tail);
    signed_line_finish(&line, signer);
    buf_append_byte(&line, '\n');
    struct line_file file = {.path = path, .fd = fd, .size = tail.size, .torn = tail.torn > 0};
    return line_file_append(&file, buf_view(&line), err);
}

bool run_ledger_sync(const char *state, struct error *err)
{
    AUTO_FREE char *path = string_format("%s/" RUN_LEDGER_NAME, state);
    AUTO_FD int fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0) || error_errno(err, "cannot sync %s", path);
}
