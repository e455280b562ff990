#include "sandbox/tree/workspace/landing_journal.h"

#include "core/base/base64.h"
#include "core/base/base64_decode.h"
#include "core/os/file.h"
#include "core/os/line_reader.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define HEADING "holdfast-landing 3"
/* Version 2 renamed no folders. Version 1 also had no staging folder, and its steps named no refuge. */
#define SECOND_HEADING "holdfast-landing 2"
#define FIRST_HEADING "holdfast-landing 1"
#define MAX_LINE KIB(64)

static const char *const phase_names[] = {"begun", "planned", "staged", "done"};

char *landing_journal_prefix(struct view work_tree)
{
    return string_format("%.32s-", digest_of(work_tree).hex);
}

/* A path may hold any byte, so it is written in base 64. */
static void journal_put_text(struct buf *out, const char *text, char end)
{
    if (text && *text)
        base64_encode(out, view_of(text));
    else
        buf_append_byte(out, '.');
    buf_append_byte(out, end);
}

static void journal_put_plan(struct buf *out, const struct landing_journal *journal, const struct layout *layout)
{
    const struct steps *steps = &journal->steps;
    buf_format(out, HEADING "\nlanding %zu %" PRIu64 " ", journal->change_count, steps->token);
    journal_put_text(out, steps->keep, '\n');
    for (size_t i = 0; i < layout->root_count; i++) {
        buf_append_string(out, "root ");
        journal_put_text(out, layout->roots[i].path, ' ');
        journal_put_text(out, layout->roots[i].prefix, '\n');
    }
    if (steps->staging.path) {
        buf_append_string(out, "staging ");
        journal_put_text(out, steps->staging.path, '\n');
    }
    for (const struct step *step = steps->items; step != END_OF(steps->items, steps->count); step++) {
        buf_format(out, "step %u %td %u %u %" PRIu64 " ", (unsigned)step->kind, step->root - layout->roots, step->mode,
                   step->old_mode, step->seen);
        journal_put_text(out, step->kept.hex, ' ');
        journal_put_text(out, step->path, ' ');
        journal_put_text(out, step->spare, ' ');
        journal_put_text(out, step->refuge, '\n');
        size_t position = 0;
        for (const struct map_entry *entry; (entry = map_next(&step->carried, &position));) {
            buf_append_string(out, "carried ");
            journal_put_text(out, entry->key, '\n');
        }
    }
}

static bool journal_put_phase(struct landing_journal *journal, struct buf *out, struct error *err)
{
    buf_format(out, "%s\n", phase_names[journal->phase + 1]);
    if (!line_file_append(&journal->file, buf_view(out), err))
        return false;
    journal->phase++;
    return fsync(journal->file.fd) == 0 || error_errno(err, "cannot write %s", journal->file.path);
}

static bool journal_is_linked(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink > 0;
}

/* In the moment before it is locked, another instance can take a new journal for a dead one and remove it. That one
 * may be stopped, so it is not waited for. */
static bool journal_create_locked(struct line_file *file, const char *stem, struct error *err)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        AUTO_FREE char *path = string_format("%s-%d", stem, attempt);
        if (!line_file_create(file, path, err))
            return false;
        bool locked = flock(file->fd, LOCK_EX | LOCK_NB) == 0;
        if (!locked && errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock %s", path);
        if (locked && journal_is_linked(file->fd))
            return true;
        line_file_close(file);
    }
    return error_set(err, ERROR_FAILED, "another program keeps removing %s", stem);
}

bool landing_journal_begin(struct landing_journal *journal, const char *folder, const struct layout *layout,
                           struct error *err)
{
    AUTO_FREE char *prefix = landing_journal_prefix(view_of(layout->roots[0].path));
    AUTO_FREE char *path = string_format("%s/%s%016" PRIx64, folder, prefix, journal->steps.token);
    AUTO_BUF struct buf out = {0};
    journal_put_plan(&out, journal, layout);
    if (!folder_create(folder, err) || !journal_create_locked(&journal->file, path, err) ||
        !journal_put_phase(journal, &out, err))
        return false;
    AUTO_FD int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (parent >= 0 && (fsync(parent) == 0 || errno == EINVAL)) || error_errno(err, "cannot write %s", path);
}

bool landing_journal_advance(struct landing_journal *journal, struct error *err)
{
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; journal->phase == PHASE_PLANNED && i < journal->steps.count; i++)
        if (journal->steps.items[i].staged)
            buf_format(&out, "new %zu %" PRIu64 "\n", i, journal->steps.items[i].staged);
    return journal_put_phase(journal, &out, err);
}

void landing_journal_note_repair(struct landing_journal *journal)
{
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < journal->conflicts.count; i++) {
        buf_append_string(&out, "conflict ");
        journal_put_text(&out, journal->conflicts.items[i], '\n');
    }
    buf_append_string(&out, "repaired\n");
    if (ftruncate(journal->file.fd, journal->file.size) == 0)
        journal->repaired = line_file_append(&journal->file, buf_view(&out), NULL);
}

static bool journal_get_number(struct view *rest, uint64_t *number, uint64_t most)
{
    struct view word;
    return view_split(rest, ' ', &word) && view_to_number(word, number) && *number <= most;
}

/* Empty text gives NULL. */
static bool journal_get_text(struct view *rest, char **text)
{
    struct view word;
    AUTO_BUF struct buf bytes = {0};
    if (*text || !view_split(rest, ' ', &word))
        return false;
    if (view_is(word, "."))
        return true;
    if (!base64_decode(&bytes, word) || strlen(buf_string(&bytes)) != bytes.len)
        return false;
    *text = buf_take(&bytes);
    return true;
}

static bool journal_get_landing(struct landing_journal *journal, struct view rest)
{
    uint64_t count = 0;
    bool sound =
        journal_get_number(&rest, &count, SIZE_MAX) && journal_get_number(&rest, &journal->steps.token, UINT64_MAX);
    journal->change_count = (size_t)count;
    return sound && journal_get_text(&rest, &journal->steps.keep);
}

static bool journal_get_root(struct landing_journal *journal, struct view rest)
{
    AUTO_FREE char *path = NULL;
    AUTO_FREE char *prefix = NULL;
    if (journal->root_count == WORKSPACE_MAX_ROOTS || !journal_get_text(&rest, &path) ||
        !journal_get_text(&rest, &prefix) || !path || *path != '/')
        return false;
    strings_add(&journal->owned, path);
    strings_add(&journal->owned, prefix ? prefix : "");
    char **texts = journal->owned.items + journal->owned.count - 2;
    journal->roots[journal->root_count++] = (struct root){texts[0], texts[1], -1, 0};
    return true;
}

static bool journal_is_spare(const char *path)
{
    return path && string_starts(path_leaf(path), SPARE_PREFIX);
}

static bool journal_get_staging(struct landing_journal *journal, struct view rest)
{
    AUTO_FREE char *path = NULL;
    return !journal->steps.staging.path && journal_get_text(&rest, &path) && path && *path == '/' &&
           staging_adopt(&journal->steps.staging, string_copy(path), NULL);
}

/* In version 1 the spare name was in the refuge. */
static bool journal_get_spare(struct step *step, struct view rest)
{
    if (!journal_get_text(&rest, &step->spare))
        return false;
    if (step->kind == STEP_MODE)
        return !step->spare;
    if (!journal_is_spare(step->spare) || (*step->spare == '/' && (!step->staging->path || !rest.len)))
        return false;
    if (rest.len)
        return journal_get_text(&rest, &step->refuge) && (!step->refuge || *step->refuge != '/');
    step->refuge = view_copy((struct view){step->spare, path_parent_length(view_of(step->spare))});
    return true;
}

static bool journal_get_step(struct landing_journal *journal, struct view rest)
{
    uint64_t kind;
    uint64_t root;
    uint64_t mode;
    uint64_t old_mode;
    if (!journal_get_number(&rest, &kind, STEP_ARRIVE) || !journal_get_number(&rest, &root, WORKSPACE_MAX_ROOTS) ||
        root >= journal->root_count || !journal_get_number(&rest, &mode, 0777) ||
        !journal_get_number(&rest, &old_mode, 0777))
        return false;
    struct step *step = ARRAY_PUSH(journal->steps.items, journal->steps.count);
    *step = (struct step){.kind = (enum step_kind)kind,
                          .root = &journal->roots[root],
                          .staging = &journal->steps.staging,
                          .mode = (unsigned)mode,
                          .old_mode = (unsigned)old_mode};
    AUTO_FREE char *kept = NULL;
    return journal_get_number(&rest, &step->seen, UINT64_MAX) && journal_get_text(&rest, &kept) &&
           (!kept || digest_parse(&step->kept, kept)) && journal_get_text(&rest, &step->path) && step->path &&
           *step->path != '/' && journal_get_spare(step, rest);
}

static bool journal_get_carried(struct landing_journal *journal, struct view rest)
{
    struct steps *steps = &journal->steps;
    AUTO_FREE char *name = NULL;
    if (!steps->count || steps->items[steps->count - 1].kind != STEP_ARRIVE || !journal_get_text(&rest, &name) || !name)
        return false;
    (void)map_slot(&steps->items[steps->count - 1].carried, view_of(name));
    return true;
}

static bool journal_get_new(struct landing_journal *journal, struct view rest)
{
    uint64_t index;
    return journal_get_number(&rest, &index, UINT64_MAX) && index < journal->steps.count &&
           journal_get_number(&rest, &journal->steps.items[index].staged, UINT64_MAX);
}

static bool journal_get_conflict(struct landing_journal *journal, struct view rest)
{
    AUTO_FREE char *path = NULL;
    if (!journal_get_text(&rest, &path) || !path)
        return false;
    strings_add(&journal->conflicts, path);
    return true;
}

static bool journal_get_line(struct landing_journal *journal, struct view line)
{
    static const struct {
        const char *word;
        bool (*get)(struct landing_journal *journal, struct view rest);
    } kinds[] = {
        {"landing ", journal_get_landing}, {"root ", journal_get_root}, {"staging ", journal_get_staging},
        {"step ", journal_get_step},       {"new ", journal_get_new},   {"conflict ", journal_get_conflict},
        {"carried ", journal_get_carried},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (view_starts(line, kinds[i].word))
            return kinds[i].get(journal, view_from(line, strlen(kinds[i].word)));
    if (view_is(line, "repaired"))
        journal->repaired = true;
    else if (journal->phase != PHASE_DONE && view_is(line, phase_names[journal->phase + 1]))
        journal->phase++;
    else
        return false;
    return true;
}

/* A last line without its end was never synced, so nothing was done on the strength of it. */
static bool journal_get_lines(struct landing_journal *journal, const char *path, struct error *err)
{
    AUTO_LINE_READER struct line_reader reader = {0};
    if (!line_reader_open(&reader, path, MAX_LINE, err))
        return false;
    struct view line;
    enum line_state state;
    for (size_t number = 1; (state = line_reader_next(&reader, &line, err)) == LINE_WHOLE; number++) {
        if (number == 1 && !view_is(line, HEADING) && !view_is(line, SECOND_HEADING) && !view_is(line, FIRST_HEADING))
            return error_set(err, ERROR_INVALID, "%s is not a journal of this version of Holdfast", path);
        if (number > 1 && !journal_get_line(journal, line))
            return error_set(err, ERROR_INVALID, "line %zu of %s is damaged", number, path);
        journal->file.size += (off_t)line.len + 1;
    }
    return state != LINE_FAILED;
}

static bool journal_open_roots(struct landing_journal *journal, struct error *err)
{
    AUTO_FD int top = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (struct root *root = journal->roots; root != END_OF(journal->roots, journal->root_count); root++) {
        root->fd = beneath_open(top, root->path + 1, O_DIRECTORY);
        if (root->fd < 0)
            return error_errno(err, "cannot open %s, which %s names", root->path, journal->file.path);
    }
    return true;
}

bool landing_journal_adopt(struct landing_journal *journal, const char *path, struct error *err)
{
    AUTO_FD int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || error_errno(err, "cannot open %s", path);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK || error_errno(err, "cannot lock %s", path);
    if (!journal_is_linked(fd))
        return true;
    journal->file = (struct line_file){.path = string_copy(path), .fd = fd_take(&fd)};
    return journal_get_lines(journal, path, err) && journal_open_roots(journal, err);
}

void landing_journal_remove(const struct landing_journal *journal)
{
    if (journal->file.path)
        (void)unlink(journal->file.path);
}

void landing_journal_close(struct landing_journal *journal)
{
    line_file_close(&journal->file);
    steps_free(&journal->steps);
    for (size_t i = 0; i < journal->root_count; i++)
        fd_close(&journal->roots[i].fd);
    strings_free(&journal->owned);
    strings_free(&journal->conflicts);
}
