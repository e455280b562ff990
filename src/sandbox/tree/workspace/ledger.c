#include "sandbox/tree/workspace/ledger.h"

#include "core/base/encoding.h"
#include "core/os/file.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define HEADING "holdfast-landing 1"
#define MAX_LINE KIB(64)

static const char *const phase_names[] = {"begun", "planned", "staged", "done"};

char *ledger_prefix(struct view work_tree)
{
    return string_format("%.32s-", digest_of(work_tree).hex);
}

/* A path may hold any byte, so it is written in base 64. */
static void put_text(struct buf *out, const char *text, char end)
{
    if (text && *text)
        encoding_base64(out, view_of(text));
    else
        buf_append_byte(out, '.');
    buf_append_byte(out, end);
}

static void put_plan(struct buf *out, const struct ledger *ledger, const struct layout *layout)
{
    const struct steps *steps = &ledger->steps;
    buf_format(out, HEADING "\nlanding %zu %" PRIu64 " ", ledger->change_count, steps->token);
    put_text(out, steps->keep, '\n');
    for (size_t i = 0; i < layout->root_count; i++) {
        buf_append_string(out, "root ");
        put_text(out, layout->roots[i].path, ' ');
        put_text(out, layout->roots[i].prefix, '\n');
    }
    for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
        buf_format(out, "step %u %td %u %u %" PRIu64 " ", (unsigned)step->kind, step->root - layout->roots, step->mode,
                   step->old_mode, step->seen);
        put_text(out, step->kept.hex, ' ');
        put_text(out, step->path, ' ');
        put_text(out, step->spare, '\n');
    }
}

static bool put_phase(struct ledger *ledger, struct buf *out, struct error *err)
{
    buf_format(out, "%s\n", phase_names[ledger->phase + 1]);
    if (!line_file_append(&ledger->file, buf_view(out), err))
        return false;
    ledger->phase++;
    return fsync(ledger->file.fd) == 0 || error_errno(err, "cannot write %s", ledger->file.path);
}

static bool is_linked(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink > 0;
}

/* In the moment before it is locked, another instance can take a new journal for a dead one and remove it. That one
 * may be stopped, so it is not waited for. */
static bool create_locked(struct line_file *file, const char *stem, struct error *err)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        AUTO_FREE char *path = string_format("%s-%d", stem, attempt);
        if (!line_file_create(file, path, err))
            return false;
        bool locked = flock(file->fd, LOCK_EX | LOCK_NB) == 0;
        if (!locked && errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock %s", path);
        if (locked && is_linked(file->fd))
            return true;
        line_file_close(file);
    }
    return error_set(err, ERROR_FAILED, "another program keeps removing %s", stem);
}

bool ledger_begin(struct ledger *ledger, const char *folder, const struct layout *layout, struct error *err)
{
    AUTO_FREE char *prefix = ledger_prefix(view_of(layout->roots[0].path));
    AUTO_FREE char *path = string_format("%s/%s%016" PRIx64, folder, prefix, ledger->steps.token);
    AUTO_BUF struct buf out = {0};
    put_plan(&out, ledger, layout);
    if (!folder_create(folder, err) || !create_locked(&ledger->file, path, err) || !put_phase(ledger, &out, err))
        return false;
    AUTO_FD int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (parent >= 0 && (fsync(parent) == 0 || errno == EINVAL)) || error_errno(err, "cannot write %s", path);
}

bool ledger_advance(struct ledger *ledger, struct error *err)
{
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; ledger->phase == PHASE_PLANNED && i < ledger->steps.count; i++)
        if (ledger->steps.items[i].staged)
            buf_format(&out, "new %zu %" PRIu64 "\n", i, ledger->steps.items[i].staged);
    return put_phase(ledger, &out, err);
}

void ledger_note_repair(struct ledger *ledger)
{
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < ledger->conflicts.count; i++) {
        buf_append_string(&out, "conflict ");
        put_text(&out, ledger->conflicts.items[i], '\n');
    }
    buf_append_string(&out, "repaired\n");
    if (ftruncate(ledger->file.fd, ledger->file.size) == 0)
        ledger->repaired = line_file_append(&ledger->file, buf_view(&out), NULL);
}

static bool get_number(struct view *rest, uint64_t *number, uint64_t most)
{
    struct view word;
    return view_split(rest, ' ', &word) && view_to_number(word, number) && *number <= most;
}

/* Empty text gives NULL. */
static bool get_text(struct view *rest, char **text)
{
    struct view word;
    AUTO_BUF struct buf bytes = {0};
    if (*text || !view_split(rest, ' ', &word))
        return false;
    if (view_is(word, "."))
        return true;
    if (!encoding_from_base64(&bytes, word) || strlen(buf_string(&bytes)) != bytes.len)
        return false;
    *text = buf_take(&bytes);
    return true;
}

static bool get_landing(struct ledger *ledger, struct view rest)
{
    uint64_t count = 0;
    bool sound = get_number(&rest, &count, SIZE_MAX) && get_number(&rest, &ledger->steps.token, UINT64_MAX);
    ledger->change_count = (size_t)count;
    return sound && get_text(&rest, &ledger->steps.keep);
}

static bool get_root(struct ledger *ledger, struct view rest)
{
    AUTO_FREE char *path = NULL;
    AUTO_FREE char *prefix = NULL;
    if (ledger->root_count == WORKSPACE_MAX_ROOTS || !get_text(&rest, &path) || !get_text(&rest, &prefix) || !path ||
        *path != '/')
        return false;
    strings_add(&ledger->owned, path);
    strings_add(&ledger->owned, prefix ? prefix : "");
    char **texts = ledger->owned.items + ledger->owned.count - 2;
    ledger->roots[ledger->root_count++] = (struct root){texts[0], texts[1], -1};
    return true;
}

static bool is_spare(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return path && string_starts(slash ? slash + 1 : path, SPARE_PREFIX);
}

static bool get_step(struct ledger *ledger, struct view rest)
{
    uint64_t kind;
    uint64_t root;
    uint64_t mode;
    uint64_t old_mode;
    if (!get_number(&rest, &kind, STEP_MODE) || !get_number(&rest, &root, WORKSPACE_MAX_ROOTS) ||
        root >= ledger->root_count || !get_number(&rest, &mode, 0777) || !get_number(&rest, &old_mode, 0777))
        return false;
    struct step *step = ARRAY_PUSH(ledger->steps.items, ledger->steps.count);
    *step = (struct step){.kind = (enum step_kind)kind,
                          .root = &ledger->roots[root],
                          .mode = (unsigned)mode,
                          .old_mode = (unsigned)old_mode};
    AUTO_FREE char *kept = NULL;
    return get_number(&rest, &step->seen, UINT64_MAX) && get_text(&rest, &kept) &&
           (!kept || digest_parse(&step->kept, kept)) && get_text(&rest, &step->path) && step->path &&
           get_text(&rest, &step->spare) && (kind == STEP_MODE ? !step->spare : is_spare(step->spare));
}

static bool get_new(struct ledger *ledger, struct view rest)
{
    uint64_t index;
    return get_number(&rest, &index, UINT64_MAX) && index < ledger->steps.count &&
           get_number(&rest, &ledger->steps.items[index].staged, UINT64_MAX);
}

static bool get_conflict(struct ledger *ledger, struct view rest)
{
    AUTO_FREE char *path = NULL;
    if (!get_text(&rest, &path) || !path)
        return false;
    strings_add(&ledger->conflicts, path);
    return true;
}

static bool get_line(struct ledger *ledger, struct view line)
{
    static const struct {
        const char *word;
        bool (*get)(struct ledger *ledger, struct view rest);
    } kinds[] = {
        {"landing ", get_landing}, {"root ", get_root},         {"step ", get_step},
        {"new ", get_new},         {"conflict ", get_conflict},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (view_starts(line, kinds[i].word))
            return kinds[i].get(ledger, view_from(line, strlen(kinds[i].word)));
    if (view_is(line, "repaired"))
        ledger->repaired = true;
    else if (ledger->phase != PHASE_DONE && view_is(line, phase_names[ledger->phase + 1]))
        ledger->phase++;
    else
        return false;
    return true;
}

/* A last line without its end was never synced, so nothing was done on the strength of it. */
static bool get_lines(struct ledger *ledger, const char *path, struct error *err)
{
    AUTO_LINE_READER struct line_reader reader = {0};
    if (!line_reader_open(&reader, path, MAX_LINE, err))
        return false;
    struct view line;
    enum line_state state;
    for (size_t number = 1; (state = line_reader_next(&reader, &line, err)) == LINE_WHOLE; number++) {
        if (number == 1 && !view_is(line, HEADING))
            return error_set(err, ERROR_INVALID, "%s is not a journal of this version of Holdfast", path);
        if (number > 1 && !get_line(ledger, line))
            return error_set(err, ERROR_INVALID, "line %zu of %s is damaged", number, path);
        ledger->file.size += (off_t)line.len + 1;
    }
    return state != LINE_FAILED;
}

static bool open_roots(struct ledger *ledger, struct error *err)
{
    AUTO_FD int top = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (struct root *root = ledger->roots; root < ledger->roots + ledger->root_count; root++) {
        root->fd = beneath_open(top, root->path + 1, O_DIRECTORY);
        if (root->fd < 0)
            return error_errno(err, "cannot open %s, which %s names", root->path, ledger->file.path);
    }
    return true;
}

bool ledger_adopt(struct ledger *ledger, const char *path, struct error *err)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_errno(err, "cannot open %s", path);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK || error_errno(err, "cannot lock %s", path);
    if (!is_linked(fd))
        return true;
    ledger->file = (struct line_file){.path = string_copy(path), .fd = fd_take(&fd)};
    return get_lines(ledger, path, err) && open_roots(ledger, err);
}

void ledger_remove(const struct ledger *ledger)
{
    if (ledger->file.path)
        (void)unlink(ledger->file.path);
}

void ledger_close(struct ledger *ledger)
{
    line_file_close(&ledger->file);
    steps_free(&ledger->steps);
    for (size_t i = 0; i < ledger->root_count; i++)
        fd_close(&ledger->roots[i].fd);
    strings_free(&ledger->owned);
    strings_free(&ledger->conflicts);
}
