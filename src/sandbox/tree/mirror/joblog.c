#include "sandbox/tree/mirror/joblog.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "core/os/path_locks.h"
#include "core/proto/fields.h"
#include "core/store/state_folders.h"
#include "sandbox/tree/draft/label.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADING "holdfast-job 1"
#define MAX_LOG MIB(2048)
#define LOG_GROWTH KIB(256)
/* How long a log waits for a workspace that is no longer there. */
#define PATIENCE_MS (INT64_C(30) * 24 * 3600 * 1000)

/* The letters are stored. */
enum joblog_tag {
    JOBLOG_MIRROR = 'm',
    JOBLOG_LAYER = 'l',
    JOBLOG_STARTED = 's',
    JOBLOG_MASK = 'p',
    JOBLOG_DRAFT = 'd',
    JOBLOG_RECORD = 'r',
    JOBLOG_GONE = 'g',
    JOBLOG_SET_ASIDE = 'a',
    JOBLOG_COLLECTING = 'c',
    JOBLOG_COLLECTED = 'C',
};

static void joblog_add_record(struct buf *fields, const char *name, const struct mirrored *record)
{
    AUTO_FREE char *text = string_format("%d %d %u %d %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %s", (int)record->kind,
                                         (int)record->standing, record->mode, record->diverged, record->rewound,
                                         record->size, record->sum, (uint64_t)record->modified_ns, name);
    field_add_tagged(fields, JOBLOG_RECORD, view_of(text));
}

static void joblog_add_below(struct buf *fields, const struct mirrored *folder, struct buf *name)
{
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&folder->children, &position));) {
        if (!entry->value)
            continue;
        size_t length = listing_descend(name, entry->key);
        joblog_add_record(fields, buf_string(name), entry->value);
        joblog_add_below(fields, entry->value, name);
        buf_truncate(name, length);
    }
}

/* What a failure has added is cut off again, so that later notes can be read. */
bool joblog_flush(struct mirror *mirror)
{
    bool written = !mirror->log_path || fd_write_all(mirror->log, buf_view(&mirror->unlogged), mirror->log_path, NULL);
    int cause = errno;
    if (written) {
        mirror->log_length += mirror->unlogged.len;
        buf_free(&mirror->unlogged);
    } else {
        (void)!ftruncate(mirror->log, (off_t)mirror->log_length);
    }
    errno = cause;
    return written;
}

/* For what is done only if it could be noted. */
static bool joblog_note(struct mirror *mirror, char tag, const char *text)
{
    size_t length = mirror->unlogged.len;
    field_add_tagged(&mirror->unlogged, tag, view_of(text));
    if (joblog_flush(mirror))
        return true;
    buf_truncate(&mirror->unlogged, length);
    return false;
}

/* With half of its records, a log would make the rest of the copy look like the job's work. So it comes whole. */
static bool joblog_write(struct mirror *mirror, const char *path)
{
    AUTO_BUF struct buf fields = {0};
    AUTO_BUF struct buf name = {0};
    buf_append(&fields, buf_view(&mirror->log_start));
    field_add_tagged(&fields, JOBLOG_DRAFT, view_of(mirror->draft));
    for (size_t i = 0; i < mirror->set_aside.count; i++)
        field_add_tagged(&fields, JOBLOG_SET_ASIDE, view_of(mirror->set_aside.items[i]));
    joblog_add_below(&fields, &mirror->root, &name);
    AUTO_FREE char *fresh = path_join(mirror->folder, "log");
    AUTO_FD int log = open(fresh, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (log < 0 || !lock_file(log, LOCK_KIND_SOLE, fresh, NULL) || !fd_write_all(log, buf_view(&fields), fresh, NULL) ||
        rename(fresh, path) != 0)
        return false;
    fd_close(&mirror->log);
    buf_free(&mirror->unlogged);
    mirror->log = fd_take(&log);
    mirror->log_length = mirror->log_written = fields.len;
    return true;
}

bool joblog_begin(struct mirror *mirror, char *const *layers, const struct strings *masks)
{
    struct buf *fields = &mirror->log_start;
    AUTO_FREE char *started = string_format("%" PRId64, mirror->started_ns);
    AUTO_FREE char *identity = label_identify(mirror->setup.tree);
    field_add(fields, VIEW(HEADING));
    field_add(fields, view_of(mirror->setup.tree->layout->roots[0].path));
    field_add(fields, view_of(identity));
    field_add_tagged(fields, JOBLOG_MIRROR, view_of(path_leaf(mirror->folder)));
    for (size_t i = 0; i < WORKSPACE_MAX_ROOTS && layers[i]; i++)
        field_add_tagged(fields, JOBLOG_LAYER, view_of(path_leaf(layers[i])));
    field_add_tagged(fields, JOBLOG_STARTED, view_of(started));
    for (size_t i = 0; i < masks->count; i++)
        field_add_tagged(fields, JOBLOG_MASK, view_of(masks->items[i]));
    AUTO_FREE char *folder = path_join(mirror->setup.scratch, SCRATCH_JOBS);
    mirror->log_path = string_format("%s/%" PRId64, folder, mirror->setup.job);
    return (mkdir(folder, 0700) == 0 || errno == EEXIST) && joblog_write(mirror, mirror->log_path);
}

void joblog_tend(struct mirror *mirror)
{
    if (!joblog_flush(mirror) || !mirror->log_path || mirror->finished ||
        mirror->log_length < 2 * mirror->log_written + LOG_GROWTH)
        return;
    /* After a failure it is tried again only when it has grown as much once more. */
    if (!joblog_write(mirror, mirror->log_path))
        mirror->log_written = mirror->log_length;
}

void joblog_note_record(struct mirror *mirror, const char *name, const struct mirrored *record)
{
    if (!mirror->log_path)
        return;
    if (record)
        joblog_add_record(&mirror->unlogged, name, record);
    else
        field_add_tagged(&mirror->unlogged, JOBLOG_GONE, view_of(name));
    (void)!joblog_flush(mirror);
}

void joblog_note_draft(struct mirror *mirror)
{
    field_add_tagged(&mirror->unlogged, JOBLOG_DRAFT, view_of(mirror->draft));
    (void)!joblog_flush(mirror);
}

bool joblog_note_set_aside(struct mirror *mirror, const char *name)
{
    return joblog_note(mirror, JOBLOG_SET_ASIDE, name);
}

bool joblog_note_collecting(struct mirror *mirror)
{
    mirror->collecting_ns = drafting_now_ns(mirror->setup.tree);
    AUTO_FREE char *now = string_format("%" PRId64, mirror->collecting_ns);
    return joblog_note(mirror, JOBLOG_COLLECTING, now);
}

bool joblog_note_collected(struct mirror *mirror)
{
    mirror->collected = true;
    return joblog_note(mirror, JOBLOG_COLLECTED, "");
}

void joblog_remove(struct mirror *mirror)
{
    if (mirror->log_path)
        (void)unlink(mirror->log_path);
    string_replace(&mirror->log_path, NULL);
}

/* NULL if it is no log of this version. The caller frees it. */
static char *joblog_take_workspace(struct view *identity, struct view *fields)
{
    struct view heading;
    struct view workspace;
    return field_next(fields, &heading) && view_is(heading, HEADING) && field_next(fields, &workspace) &&
                   field_next(fields, identity)
               ? view_copy(workspace)
               : NULL;
}

static bool joblog_is_ours(const struct tree *tree, const char *path)
{
    char start[PATH_MAX + 128];
    struct view identity;
    struct stat status;
    AUTO_FD int log = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    ssize_t count = log >= 0 && fstat(log, &status) == 0 ? read(log, start, sizeof start) : -1;
    AUTO_FREE char *workspace =
        count > 0 ? joblog_take_workspace(&identity, &(struct view){start, (size_t)count}) : NULL;
    AUTO_FREE char *own = label_identify(tree);
    if (workspace && *own && view_is(identity, own))
        return true;
    if (workspace && status_modified_ns(&status) / NS_PER_MS < clock_wall_ms() - PATIENCE_MS &&
        access(workspace, F_OK) != 0 && errno == ENOENT)
        (void)unlink(path);
    return string_equal(workspace, tree->layout->roots[0].path);
}

void joblog_list_abandoned(struct strings *paths, const struct tree *tree)
{
    AUTO_STRINGS struct strings runs = {0};
    (void)!folder_list(&runs, tree->folders.scratch, NULL);
    for (size_t i = 0; i < runs.count; i++) {
        AUTO_FREE char *run = path_join(tree->folders.scratch, runs.items[i]);
        AUTO_FREE char *folder = path_join(run, SCRATCH_JOBS);
        AUTO_STRINGS struct strings logs = {0};
        if (!folder_list(&logs, folder, NULL) || !logs.count || lock_is_held(run))
            continue;
        for (size_t k = 0; k < logs.count; k++) {
            AUTO_FREE char *path = path_join(folder, logs.items[k]);
            if (joblog_is_ours(tree, path))
                strings_add(paths, path);
        }
    }
}

static bool joblog_is_leaf(struct view text)
{
    return text.len && view_find_byte(text, '/') == NOT_FOUND && view_find_byte(text, '\0') == NOT_FOUND &&
           !view_is(text, ".") && !view_is(text, "..");
}

/* The place for the record of `name`, or NULL if its folder has none. */
static void **joblog_find_slot(struct mirror *mirror, struct view name)
{
    size_t length = path_parent_length(name);
    struct mirrored *parent = records_find(mirror, view_slice(name, 0, length));
    struct view leaf = view_from(name, length + (length > 0));
    return parent && joblog_is_leaf(leaf) ? map_slot(&parent->children, leaf) : NULL;
}

static bool joblog_take_record(struct mirror *mirror, struct view text)
{
    static const uint64_t most[] = {NODE_FOLDER, STANDING_OUTGROWN, 0777, 1, 1, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    uint64_t numbers[COUNT_OF(most)];
    struct view word;
    for (size_t i = 0; i < COUNT_OF(most); i++)
        if (!view_split(&text, ' ', &word) || !view_to_number(word, &numbers[i]) || numbers[i] > most[i])
            return false;
    void **slot = joblog_find_slot(mirror, text);
    if (!slot)
        return true;
    struct mirrored *record = *slot = *slot ? *slot : memory_new(1, sizeof *record);
    *record = (struct mirrored){.kind = (enum node_kind)numbers[0],
                                .standing = (enum standing)numbers[1],
                                .mode = (unsigned)numbers[2],
                                .diverged = numbers[3],
                                .rewound = numbers[4],
                                .size = numbers[5],
                                .sum = numbers[6],
                                .modified_ns = (int64_t)numbers[7],
                                .children = record->children};
    return true;
}

static bool joblog_take_time(int64_t *time_ns, struct view text)
{
    uint64_t number = 0;
    bool sound = view_to_number(text, &number) && number <= INT64_MAX;
    *time_ns = (int64_t)number;
    return sound;
}

static bool joblog_take(struct mirror *mirror, struct joblog_facts *facts, const char *run, char tag, struct view text)
{
    void **slot = tag == JOBLOG_GONE ? joblog_find_slot(mirror, text) : NULL;
    switch (tag) {
    case JOBLOG_MIRROR:
        free(mirror->folder);
        mirror->folder = string_format("%s/%.*s", run, VIEW_ARGS(text));
        return joblog_is_leaf(text);
    case JOBLOG_LAYER:
        strings_take(&facts->layers, string_format("%s/%.*s", run, VIEW_ARGS(text)));
        return joblog_is_leaf(text) && facts->layers.count <= WORKSPACE_MAX_ROOTS;
    case JOBLOG_STARTED:
        return joblog_take_time(&mirror->started_ns, text);
    case JOBLOG_COLLECTING:
        return joblog_take_time(&mirror->collecting_ns, text);
    case JOBLOG_RECORD:
        return joblog_take_record(mirror, text);
    case JOBLOG_GONE:
        if (slot) {
            records_free(*slot);
            *slot = NULL;
        }
        return true;
    case JOBLOG_DRAFT:
        free(mirror->draft);
        mirror->draft = view_copy(text);
        return true;
    case JOBLOG_MASK:
    case JOBLOG_SET_ASIDE:
        strings_take(tag == JOBLOG_MASK ? &facts->masks : &mirror->set_aside, view_copy(text));
        return true;
    case JOBLOG_COLLECTED:
        mirror->collected = true;
        return true;
    default:
        return false;
    }
}

bool joblog_load(struct mirror *mirror, struct joblog_facts *facts, const char *path, struct error *err)
{
    struct view folder = {path, path_parent_length(view_of(path))};
    AUTO_FREE char *run = view_copy(view_slice(folder, 0, path_parent_length(folder)));
    AUTO_BUF struct buf text = {0};
    if (!lock_folder(&mirror->claim, run, LOCK_KIND_SOLE, err))
        return false;
    mirror->log = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (mirror->log < 0)
        return error_errno(err, "cannot open %s", path);
    /* The dead run's worker may still be finishing an order. */
    if (!lock_file(mirror->log, LOCK_KIND_SOLE, path, err) || !file_read(&text, path, MAX_LOG, err))
        return false;
    struct view fields = buf_view(&text);
    AUTO_FREE char *workspace = joblog_take_workspace(&(struct view){0}, &fields);
    bool sound = workspace && joblog_take_time(&mirror->setup.job, view_from(view_of(path), folder.len + 1));
    char tag;
    /* A last note that is not whole was being written when the process died. */
    for (struct view value, rest = fields; sound && field_next_tagged(&rest, &tag, &value); fields = rest)
        sound = joblog_take(mirror, facts, run, tag, value);
    if (!sound || !mirror->folder || !facts->layers.count || !mirror->draft)
        return error_set(err, ERROR_FAILED, "its log is damaged");
    mirror->log_path = string_copy(path);
    mirror->log_length = text.len - fields.len;
    return ftruncate(mirror->log, (off_t)mirror->log_length) == 0 || error_errno(err, "cannot write to %s", path);
}

void joblog_facts_free(struct joblog_facts *facts)
{
    strings_free(&facts->layers);
    strings_free(&facts->masks);
}
