#include "sandbox/tree/mirror/yielding.h"

#include "core/os/file.h"
#include "sandbox/tree/changes/survey.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/harvest/harvest.h"
#include "sandbox/tree/mirror/joblog.h"
#include "sandbox/tree/mirror/records.h"
#include "sandbox/tree/mirror/writing.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/holders.h"
#include "sandbox/tree/workspace/stack.h"

#include <fcntl.h>
#include <string.h>

struct yielding {
    struct mirror *mirror;
    int64_t since_ns; /* what is newer than this is somebody else's work */
    struct error *err;
};

/* Whether the job's entry would add nothing to what `shown` has under that name. */
static bool yielding_is_equal(int folder, const struct stack *shown, const char *leaf, int depth)
{
    struct stat own;
    struct stat theirs;
    int level = stack_find(shown, leaf, &theirs);
    if (level < 0 || depth > HARVEST_MAX_DEPTH || fstatat(folder, leaf, &own, AT_SYMLINK_NOFOLLOW) != 0 ||
        own.st_mode != theirs.st_mode)
        return false;
    if (!S_ISDIR(own.st_mode)) {
        AUTO_BUF struct buf left = {0};
        AUTO_BUF struct buf right = {0};
        return own.st_size == theirs.st_size && records_load(&left, &own, folder, leaf) &&
               records_load(&right, &theirs, shown->folders[level], leaf) &&
               view_equal(buf_view(&left), buf_view(&right));
    }
    AUTO_FD int inner = beneath_open(folder, leaf, O_DIRECTORY);
    AUTO_STACK struct stack below = STACK_EMPTY;
    AUTO_STRINGS struct strings leaves = {0};
    bool equal = inner >= 0 && stack_open(&below, shown, leaf) && fd_list(&leaves, inner, leaf, NULL);
    for (size_t i = 0; equal && i < leaves.count; i++)
        equal = yielding_is_equal(inner, &below, leaves.items[i], depth + 1);
    return equal;
}

/* What leaves the mirror or the layer in this way must not look removed by the job. */
static bool yielding_note(struct mirror *mirror, const char *name)
{
    struct mirrored *record = records_find(mirror, view_of(name));
    if (!record || record->diverged)
        return true;
    record->diverged = true;
    joblog_note_record(mirror, name, record);
    return joblog_flush(mirror);
}

/* Two installs of one package leave nothing to keep beside it. */
static bool yielding_give_way(struct mirror *mirror, int folder, const char *name, bool needed, struct error *err)
{
    const struct stack view = stack_of(&mirror->setup.tree->view.layout.roots[0]);
    AUTO_STACK struct stack shown = STACK_EMPTY;
    const char *leaf = path_leaf(name);
    const char *same;
    struct stat own;
    bool keeps =
        fstatat(folder, leaf, &own, AT_SYMLINK_NOFOLLOW) == 0 && !stack_is_whiteout(&own) && !survey_is_cache(name) &&
        (needed || !(records_match(records_find(mirror, view_of(name)), folder, leaf, &own) ||
                     (stack_open_parent(&shown, &view, name, &same) && yielding_is_equal(folder, &shown, leaf, 0))));
    if (!yielding_note(mirror, name) || (keeps && !writing_set_aside(mirror, folder, leaf, name)))
        return error_errno(err, "cannot collect the job's change to %.200s", name);
    return tree_remove(folder, leaf, err);
}

bool yielding_contest(struct mirror *mirror, int folder, const char *name, struct error *err)
{
    const char *leaf = path_leaf(name);
    bool database = databases_is_at(folder, leaf);
    bool logged = database && databases_has_log(folder, leaf);
    for (const char *const *ending = databases_endings; database && *ending; ending++) {
        AUTO_FREE char *companion = string_format("%s%s", name, *ending);
        if (!yielding_give_way(mirror, folder, companion, logged, err))
            return false;
    }
    return yielding_give_way(mirror, folder, name, logged, err);
}

bool yielding_is_in_use(const struct mirror *mirror, const char *name)
{
    const char *leaf;
    AUTO_FD int folder = mirror->lands ? beneath_parent(mirror->setup.tree->layout->roots[0].fd, name, &leaf) : -1;
    return folder >= 0 && holders_ask_kernel(folder, leaf) == WRITERS_SOME;
}

/* Whether anything at or below `leaf` is. */
static bool yielding_is_newer(const struct yielding *yielding, const struct stack *parent, const char *leaf, int depth)
{
    AUTO_STACK struct stack folder = STACK_EMPTY;
    AUTO_STRINGS struct strings leaves = {0};
    struct stat status;
    if (stack_find(parent, leaf, &status) < 0)
        return false;
    bool newer = status_changed_ns(&status) > yielding->since_ns || depth > HARVEST_MAX_DEPTH;
    if (!newer && S_ISDIR(status.st_mode) && stack_open(&folder, parent, leaf))
        (void)!stack_list(&leaves, &folder, leaf, NULL);
    for (size_t i = 0; !newer && i < leaves.count; i++)
        newer = yielding_is_newer(yielding, &folder, leaves.items[i], depth + 1);
    return newer;
}

/* Once all is collected the records no longer change, and say exactly what the job's entry was to replace. */
static bool yielding_has_changed(const struct yielding *yielding, const struct stack *below, const char *name)
{
    struct mirror *mirror = yielding->mirror;
    const struct mirrored *parent = records_find(mirror, (struct view){name, path_parent_length(view_of(name))});
    const struct mirrored *record = records_find(mirror, view_of(name));
    const char *leaf = path_leaf(name);
    if (!mirror->collected || !parent || parent->standing != STANDING_COPIED ||
        (record && (record->standing != STANDING_COPIED || record->kind == NODE_FOLDER)))
        return yielding_is_newer(yielding, below, leaf, 0);
    struct stat status;
    int level = stack_find(below, leaf, &status);
    if (level < 0)
        return record && record->rewound;
    return !record || !records_match(record, below->folders[level], leaf, &status) ||
           (status.st_mode & 0777) != record->mode;
}

static bool yielding_has_rival(const struct yielding *yielding, int upper, const struct stat *own,
                               const struct stack *below, const char *name)
{
    bool changed = yielding_has_changed(yielding, below, name) ||
                   (S_ISREG(own->st_mode) && yielding_is_in_use(yielding->mirror, name));
    if (changed || !databases_is_one(upper, path_leaf(name), own))
        return changed;
    for (const char *const *ending = databases_endings; !changed && *ending; ending++) {
        AUTO_FREE char *companion = string_format("%s%s", name, *ending);
        changed = yielding_has_changed(yielding, below, companion);
    }
    return changed;
}

static bool yielding_clear_folder(const struct yielding *yielding, int upper, const struct stack *below,
                                  const char *name);

static bool yielding_clear(const struct yielding *yielding, int upper, const struct stack *below, const char *name)
{
    const char *leaf = path_leaf(name);
    struct stat own;
    struct stat theirs;
    /* What the job did in a git directory is joined to the rest by git's own rules. */
    if (string_equal(leaf, ".git") || fstatat(upper, leaf, &own, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    AUTO_STACK struct stack shown = STACK_EMPTY;
    AUTO_FD int folder = S_ISDIR(own.st_mode) ? beneath_open(upper, leaf, O_DIRECTORY) : -1;
    bool opaque = true;
    if (folder < 0 || !stack_read_opaque(&opaque, folder) || opaque || !stack_open(&shown, below, leaf))
        return !yielding_has_rival(yielding, upper, &own, below, name) ||
               yielding_contest(yielding->mirror, upper, name, yielding->err);
    const struct mirrored *record = records_find(yielding->mirror, view_of(name));
    bool cleared = yielding_clear_folder(yielding, folder, &shown, name);
    /* A folder whose mode the job left alone has whatever mode the workspace's has by now. */
    if (record && record->mode == ((own.st_mode & 0777) | S_IRWXU) && stack_find(below, leaf, &theirs) >= 0 &&
        record->mode != ((theirs.st_mode & 0777) | S_IRWXU))
        (void)fchmod(folder, (theirs.st_mode & 0777) | S_IRWXU);
    return cleared;
}

static bool yielding_clear_folder(const struct yielding *yielding, int upper, const struct stack *below,
                                  const char *name)
{
    AUTO_STRINGS struct strings leaves = {0};
    /* The harvest refuses whatever lies deeper. */
    if (view_count_byte(view_of(name), '/') > HARVEST_MAX_DEPTH)
        return true;
    bool sound = fd_list(&leaves, upper, name, yielding->err);
    for (size_t i = 0; sound && i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        sound = yielding_clear(yielding, upper, below, inner);
    }
    return sound;
}

bool yielding_clear_shares(struct mirror *mirror, int upper, struct error *err)
{
    const struct yielding yielding = {mirror, mirror->started_ns, err};
    const struct stack view = stack_of(&mirror->setup.tree->view.layout.roots[0]);
    for (size_t i = 0; i < mirror->share_count; i++) {
        const struct share *share = &mirror->shares[i];
        const char *leaf;
        AUTO_FD int folder = share->git ? -1 : beneath_parent(upper, share->name, &leaf);
        AUTO_STACK struct stack below = STACK_EMPTY;
        if (folder >= 0 && stack_open_parent(&below, &view, share->name, &leaf) &&
            !yielding_clear(&yielding, folder, &below, share->name))
            return false;
    }
    return true;
}

bool yielding_clear_all(struct mirror *mirror, int upper, struct error *err)
{
    const struct stack view = stack_of(&mirror->setup.tree->view.layout.roots[0]);
    return yielding_clear_folder(&(struct yielding){mirror, mirror->collecting_ns - 1, err}, upper, &view, "");
}
