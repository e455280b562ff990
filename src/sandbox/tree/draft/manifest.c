#include "sandbox/tree/draft/manifest.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/os/file.h"
#include "core/os/locks.h"
#include "sandbox/tree/draft/layering.h"
#include "sandbox/tree/workspace/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "holdfast-draft 1\n"
#define DONE "done\n"
#define MAX_LOG MIB(2048)

static void manifest_free_path(void *value)
{
    struct draft_path *path = value;
    free(path->name);
    free(path->former);
    free(path->held.attributes);
    json_free_variable(&path->summary);
    free(path);
}

static void manifest_forget(struct manifest *manifest)
{
    map_free(&manifest->paths, manifest_free_path);
    revision_free(&manifest->unfinished);
    free(manifest->revised);
    free(manifest->branch);
    free(manifest->git);
    if (manifest->layer)
        close(manifest->layer);
    if (manifest->log)
        close(manifest->log);
    *manifest = (struct manifest){.folder = manifest->folder,
                                  .real = manifest->real,
                                  .epoch = manifest->epoch + 1,
                                  .lock = manifest->lock,
                                  .locks = manifest->locks};
}

void manifest_open(struct manifest *manifest, char *folder, const struct root *real)
{
    *manifest = (struct manifest){.folder = folder, .real = real, .lock = -1, .epoch = 1};
}

void manifest_close(struct manifest *manifest)
{
    manifest_forget(manifest);
    fd_close(&manifest->lock);
    string_replace(&manifest->folder, NULL);
}

char *manifest_path(const struct manifest *manifest, const char *part, const char *name)
{
    return string_format("%s/%s%s%s", manifest->folder, part, *name ? "/" : "", name);
}

struct draft_path *manifest_find(const struct manifest *manifest, struct view name)
{
    return map_get(&manifest->paths, name);
}

const struct held *manifest_held(const struct manifest *manifest, const char *name)
{
    static const struct held nothing = {0};
    const struct draft_path *path = manifest_find(manifest, view_of(name));
    return path ? &path->held : &nothing;
}

struct draft_path *manifest_find_unit(const struct manifest *manifest, const char *name)
{
    for (struct view start = view_of(name); manifest->units && start.len; start.len = path_parent_length(start)) {
        struct draft_path *path = manifest_find(manifest, start);
        if (path && path->held.kind == HELD_OUTPUT)
            return path;
    }
    return NULL;
}

static int manifest_compare_paths(const void *left, const void *right)
{
    return strcmp((*(struct draft_path *const *)left)->name, (*(struct draft_path *const *)right)->name);
}

struct draft_path **manifest_list(const struct manifest *manifest)
{
    struct draft_path **list = memory_new(manifest->sources + manifest->units + 1, sizeof(struct draft_path *));
    size_t count = 0;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&manifest->paths, &position));)
        if (((struct draft_path *)entry->value)->held.kind != HELD_NONE)
            list[count++] = entry->value;
    qsort(list, count, sizeof(struct draft_path *), manifest_compare_paths);
    return list;
}

void manifest_note(struct manifest *manifest, struct draft_path *path)
{
    manifest->revised = memory_grow(manifest->revised, manifest->revised_count, sizeof(struct draft_path *));
    manifest->revised[manifest->revised_count++] = path;
    json_free_variable(&path->summary);
}

bool manifest_restarts(const struct manifest *manifest, struct manifest_cursor *cursor)
{
    if (cursor->epoch == manifest->epoch)
        return false;
    *cursor = (struct manifest_cursor){manifest->epoch, manifest->revised_count};
    return true;
}

struct draft_path *manifest_next(const struct manifest *manifest, struct manifest_cursor *cursor)
{
    bool more = cursor->epoch == manifest->epoch && cursor->position < manifest->revised_count;
    return more ? manifest->revised[cursor->position++] : NULL;
}

static struct draft_path *manifest_enter_path(struct manifest *manifest, struct view name)
{
    void **slot = map_slot(&manifest->paths, name);
    if (!*slot) {
        struct draft_path *path = *slot = memory_new(1, sizeof *path);
        path->name = view_copy(name);
    }
    return *slot;
}

static void manifest_count(struct manifest *manifest, const struct draft_path *path, bool adding)
{
    size_t step = adding ? 1 : SIZE_MAX;
    bool source = path->held.kind == HELD_SOURCE;
    manifest->formers += path->former ? step : 0;
    if (path->held.kind == HELD_NONE)
        return;
    *(source ? &manifest->sources : &manifest->units) += step;
    for (struct view above = view_of(path->name); (above.len = path_parent_length(above));) {
        struct draft_path *folder = manifest_enter_path(manifest, above);
        *(source ? &folder->sources_below : &folder->units_below) += step;
    }
}

static void manifest_take(struct manifest *manifest, const struct revision *revision)
{
    for (const struct revision_item *item = revision->items; item != END_OF(revision->items, revision->count); item++) {
        if (item->held.kind == HELD_NONE && !item->former && !manifest_find(manifest, view_of(item->name)))
            continue;
        struct draft_path *path = manifest_enter_path(manifest, view_of(item->name));
        manifest_count(manifest, path, false);
        free(path->held.attributes);
        path->held = item->held;
        path->held.attributes = string_copy(item->held.attributes);
        free(path->former);
        path->former = former_copy(item->former);
        path->serial = revision->serial;
        path->conflict = NULL;
        path->seen = 0;
        manifest_count(manifest, path, true);
        manifest_note(manifest, path);
    }
    manifest->serial = revision->serial;
    if (!manifest->stepped || json_get(revision->facts, "step"))
        manifest->stepped = revision->serial;
    if (json_string(revision->facts, "branch"))
        string_replace(&manifest->branch, json_string(revision->facts, "branch"));
    if (json_string(revision->facts, "git"))
        string_replace(&manifest->git, json_string(revision->facts, "git"));
}

/* What a failure has added is cut off again, so the log ends with a whole record. */
static bool manifest_append(struct manifest *manifest, struct view text, bool durable, struct error *err)
{
    AUTO_FD int log = openat(manifest->lock, "manifest", O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (log < 0 || ftruncate(log, (off_t)manifest->length) != 0)
        return error_errno(err, "cannot write to the draft in %s", manifest->folder);
    if (fd_write_all(log, text, "the draft's manifest", err) &&
        (!durable || fsync(log) == 0 || error_errno(err, "cannot save the draft's manifest"))) {
        manifest->length += text.len;
        return true;
    }
    (void)!ftruncate(log, (off_t)manifest->length);
    return false;
}

static bool manifest_finish(struct manifest *manifest, struct error *err)
{
    if (!manifest->unfinished.serial || !manifest->real)
        return true;
    if (!layering_apply(manifest, &manifest->unfinished, err) || !manifest_append(manifest, VIEW(DONE), false, err))
        return error_prefix(err, "the draft's last change is recorded, and is completed once this is mended");
    /* Only the work of a step, an undo or a redo is ever taken back. */
    if (!json_get(manifest->unfinished.facts, "step"))
        layering_discard(manifest, manifest->unfinished.serial);
    revision_free(&manifest->unfinished);
    return true;
}

static bool manifest_refuse_damaged(const struct manifest *manifest, const char *what, struct error *err)
{
    return error_set(err, ERROR_INVALID,
                     "the draft in %s %s; its files are in the folder \"layer\" there, and `holdfast drafts drop` "
                     "removes it",
                     manifest->folder, what);
}

/* A record that is not whole was being written when its process died, and the next one overwrites it. */
static bool manifest_parse(struct manifest *manifest, struct view text, struct error *err)
{
    if (!manifest->length && text.len < strlen(HEADING))
        return true;
    if (!manifest->length && !view_starts(text, HEADING))
        return manifest_refuse_damaged(manifest, "was made by a later version of Holdfast, or is damaged", err);
    for (size_t skipped = manifest->length ? 0 : strlen(HEADING);; skipped = 0) {
        if (view_starts(text, DONE)) {
            revision_free(&manifest->unfinished);
            skipped = strlen(DONE);
        }
        manifest->length += skipped;
        text = view_from(text, skipped);
        size_t before = text.len;
        AUTO_REVISION struct revision revision = {0};
        if (!revision_read(&revision, &text))
            return manifest_refuse_damaged(manifest, "is damaged", err);
        if (!revision.serial)
            return true;
        manifest->length += before - text.len;
        manifest_take(manifest, &revision);
        revision_free(&manifest->unfinished);
        manifest->unfinished = revision;
        revision = (struct revision){0};
    }
}

static bool manifest_read(struct manifest *manifest, bool create, struct error *err)
{
    AUTO_FD int log =
        openat(manifest->lock, "manifest", O_RDONLY | O_NOFOLLOW | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
    struct stat status = {0};
    if ((log < 0 && (create || errno != ENOENT)) || (log >= 0 && fstat(log, &status) != 0))
        return error_errno(err, "cannot read the draft in %s", manifest->folder);
    struct stat layer;
    if (manifest->layer && (fstat(manifest->layer, &layer) != 0 || !layer.st_nlink || status.st_ino != manifest->inode))
        manifest_forget(manifest);
    if (log < 0)
        return true;
    manifest->inode = status.st_ino;
    if (manifest->log)
        close(manifest->log);
    manifest->log = fd_take(&log);
    AUTO_BUF struct buf text = {0};
    if (lseek(manifest->log, (off_t)manifest->length, SEEK_SET) < 0)
        return error_errno(err, "cannot read the draft in %s", manifest->folder);
    return (manifest->layer || layering_prepare(manifest, err)) &&
           fd_read_all(&text, manifest->log, MAX_LOG, "the draft's manifest", err) &&
           manifest_parse(manifest, buf_view(&text), err) &&
           (manifest->length || !create || manifest_append(manifest, VIEW(HEADING), false, err));
}

/* Leaves `lock` at -1 if the draft does not exist. Another process may remove it while this one waits. */
static bool manifest_take_lock(struct manifest *manifest, bool create, struct error *err)
{
    while (manifest->lock < 0) {
        if (create && !folder_create(manifest->folder, err))
            return false;
        AUTO_FD int folder = open(manifest->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            return (errno == ENOENT && !create) || error_errno(err, "cannot open the draft in %s", manifest->folder);
        struct stat held;
        struct stat named;
        if (!lock_file(folder, LOCK_KIND_SOLE, manifest->folder, err))
            return false;
        if (fstat(folder, &held) == 0 && stat(manifest->folder, &named) == 0 && held.st_ino == named.st_ino)
            manifest->lock = fd_take(&folder);
    }
    return true;
}

void manifest_unlock(struct manifest *manifest)
{
    if (--manifest->locks == 0)
        fd_close(&manifest->lock);
}

bool manifest_lock(struct manifest *manifest, bool create, struct error *err)
{
    manifest->locks++;
    bool locked = manifest_take_lock(manifest, create, err);
    if (locked && manifest->lock < 0 && manifest->layer)
        manifest_forget(manifest);
    if (locked && (manifest->lock < 0 || (manifest_read(manifest, create, err) && manifest_finish(manifest, err))))
        return true;
    manifest_unlock(manifest);
    return false;
}

bool manifest_refresh(struct manifest *manifest, struct error *err)
{
    AUTO_FREE char *path = manifest_path(manifest, "manifest", "");
    struct stat status;
    struct stat layer;
    bool exists = stat(path, &status) == 0;
    if (!exists && !manifest->layer)
        return true;
    if (exists && manifest->layer && !manifest->unfinished.serial && status.st_ino == manifest->inode &&
        (uint64_t)status.st_size == manifest->length && fstat(manifest->layer, &layer) == 0 && layer.st_nlink)
        return true;
    if (!manifest_lock(manifest, false, err))
        return false;
    manifest_unlock(manifest);
    return true;
}

bool manifest_read_log(struct buf *text, const struct manifest *manifest, struct error *err)
{
    AUTO_FREE char *path = manifest_path(manifest, "manifest", "");
    size_t start = text->len;
    if (!manifest->length)
        return true;
    if (!file_read(text, path, MAX_LOG, err))
        return false;
    buf_truncate(text, size_min(text->len, start + (size_t)manifest->length));
    return true;
}

static int manifest_compare_items(const void *left, const void *right)
{
    return strcmp(((const struct revision_item *)left)->name, ((const struct revision_item *)right)->name);
}

bool manifest_compact(struct manifest *manifest, struct revision *snapshot, size_t end, struct error *err)
{
    AUTO_FREE char *path = manifest_path(manifest, "manifest", "");
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf text = {0};
    if (!manifest_read_log(&old, manifest, err))
        return false;
    if (snapshot->count)
        qsort(snapshot->items, snapshot->count, sizeof *snapshot->items, manifest_compare_items);
    buf_append_string(&text, HEADING);
    revision_write(&text, snapshot);
    buf_append(&text, view_from(buf_view(&old), end));
    AUTO_FD int log = openat(manifest->lock, "manifest.new", O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat status;
    bool replaced = (log >= 0 || error_errno(err, "cannot write to the draft in %s", manifest->folder)) &&
                    fd_write_all(log, buf_view(&text), path, err) &&
                    ((fsync(log) == 0 && fstat(log, &status) == 0 &&
                      renameat(manifest->lock, "manifest.new", manifest->lock, "manifest") == 0) ||
                     error_errno(err, "cannot replace %s", path));
    if (!replaced) {
        (void)unlinkat(manifest->lock, "manifest.new", 0);
        return false;
    }
    close(manifest->log);
    manifest->log = fd_take(&log);
    manifest->inode = status.st_ino;
    manifest->length = text.len;
    return fsync(manifest->lock) == 0 || error_errno(err, "cannot save %s", path);
}

bool manifest_commit(struct manifest *manifest, struct revision *revision, bool durable, struct error *err)
{
    AUTO_BUF struct buf text = {0};
    if (!manifest_finish(manifest, err))
        return false;
    /* By the clock, so that a draft which is removed and made again repeats no serial. */
    int64_t now = clock_wall_ms();
    revision->serial = now > manifest->serial ? now : manifest->serial + 1;
    if (revision->count)
        qsort(revision->items, revision->count, sizeof *revision->items, manifest_compare_items);
    bool staged = layering_stage(manifest, revision, durable, err);
    if (staged)
        revision_write(&text, revision);
    if (!staged || !manifest_append(manifest, buf_view(&text), durable, err)) {
        layering_discard(manifest, revision->serial);
        return false;
    }
    manifest_take(manifest, revision);
    manifest->unfinished = *revision;
    *revision = (struct revision){.serial = revision->serial};
    /* It has happened. If it cannot be finished now, each later use of the draft tries again, and says why not. */
    (void)!manifest_finish(manifest, &(struct error){0});
    return true;
}

bool manifest_remove(struct manifest *manifest, struct error *err)
{
    manifest->locks++;
    bool removed = manifest_take_lock(manifest, false, err);
    /* The log goes first. Without it the rest is no draft, and layering_prepare clears it. */
    if (removed && manifest->lock >= 0)
        removed = (unlinkat(manifest->lock, "manifest", 0) == 0 || errno == ENOENT ||
                   error_errno(err, "cannot remove the draft in %s", manifest->folder)) &&
                  tree_remove(AT_FDCWD, manifest->folder, err);
    manifest_forget(manifest);
    fd_close(&manifest->lock);
    manifest->locks--;
    return removed;
}
