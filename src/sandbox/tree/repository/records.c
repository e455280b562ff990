#include "sandbox/tree/repository/records.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/packed_refs.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_REWRITTEN MIB(256)

static struct change *records_push(const struct records *records, const char *name)
{
    const struct site *site = records->site;
    struct change *change = ARRAY_PUSH(records->changes->items, records->changes->count);
    *change =
        (struct change){.place = {site->root, path_join(site->relative, name), path_join(site->name, name), false},
                        .authored = true,
                        .unit = -1};
    return change;
}

/* The type of what the real directory has there, or 0. */
static mode_t records_look(const struct records *records, const char *name)
{
    AUTO_FREE char *relative = path_join(records->site->relative, name);
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = beneath_parent(records->workspace->layout.roots[records->site->root].fd, relative, &leaf);
    return parent >= 0 && fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode & S_IFMT : 0;
}

/* A change that so far removes what is there. NULL after a failure. */
static struct change *records_begin(const struct records *records, const char *name)
{
    struct change *change = records_push(records, name);
    bool examined = !records_look(records, name) ||
                    workspace_examine(records->workspace, &change->before, &change->place, records->err);
    return examined ? change : NULL;
}

static unsigned records_mode(const struct records *records, const struct change *change, unsigned usual)
{
    return change->before.kind == NODE_FILE ? change->before.mode : usual & ~records->workspace->umask;
}

static bool records_set_source(const struct records *records, struct change *change, const char *source, unsigned mode)
{
    size_t length = path_parent_length(view_of(source));
    AUTO_FREE char *parent = view_copy((struct view){source, length});
    AUTO_FD int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (!node_examine(&change->after, &status, folder, source + length + 1, -1, source, records->err))
        return false;
    change->source = string_copy(source);
    change->after.identity = 0;
    change->after.mode = records_mode(records, change, mode);
    change->modified = status_modified(&status);
    return true;
}

static void records_seal_content(const struct records *records, struct change *change)
{
    change->after = (struct node){NODE_FILE, records_mode(records, change, 0666), change->content.len,
                                  .digest = digest_of(buf_view(&change->content))};
    change->exact_mode = true;
}

static bool records_read_real(struct buf *out, const struct records *records, const char *name)
{
    AUTO_FREE char *relative = path_join(records->site->relative, name);
    AUTO_FD int fd = beneath_open(records->workspace->layout.roots[records->site->root].fd, relative, 0);
    return fd >= 0 ? fd_read_all(out, fd, MAX_REWRITTEN, name, records->err) : open_failure(name, records->err);
}

bool records_add_object(const struct records *records, const char *name, const char *source, const char *digest)
{
    if (records_look(records, name))
        return true;
    struct change *change = records_push(records, name);
    change->source_movable = !digest;
    return records_set_source(records, change, source, digest ? 0666 : 0444) &&
           (!digest || digest_parse(&change->after.digest, digest));
}

static void records_add_folder(const struct records *records, const char *name, bool removed)
{
    struct change *change = records_push(records, name);
    change->place.folder = true;
    *(removed ? &change->before : &change->after) = (struct node){.kind = NODE_FOLDER, .mode = removed ? 0755 : 0777};
}

/* Git leaves the empty folders of refs behind. They go when a ref takes the name of the outermost. */
/* NOLINTNEXTLINE(misc-no-recursion): a path's length is capped */
static void records_remove_folders_in(const struct records *records, const char *name)
{
    AUTO_FREE char *relative = path_join(records->site->relative, name);
    AUTO_FD int folder = beneath_open(records->workspace->layout.roots[records->site->root].fd, relative, O_DIRECTORY);
    AUTO_STRINGS struct strings leaves = {0};
    (void)(folder >= 0 && fd_list(&leaves, folder, name, NULL));
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        if (!S_ISDIR(records_look(records, inner)))
            continue;
        records_add_folder(records, inner, true);
        records_remove_folders_in(records, inner);
    }
}

/* A copy has no log of a branch, so the job's has only the new lines. */
static bool records_add_file(const struct records *records, const char *name)
{
    AUTO_FREE char *source = copy_locate(records->result, COPY_TRUSTED, name);
    struct stat status;
    if (S_ISDIR(records_look(records, name)))
        records_remove_folders_in(records, name);
    struct change *change = records_begin(records, name);
    if (!change || lstat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return change != NULL;
    if (change->before.kind != NODE_FILE || !copy_is_log_of_ref(records->site, name))
        return records_set_source(records, change, source, 0666);
    if (!records_read_real(&change->content, records, name) ||
        !file_read(&change->content, source, 2 * MAX_REWRITTEN, records->err))
        return false;
    records_seal_content(records, change);
    return true;
}

/* A copy may have packed what is loose in the real directory, so deletions go by the names of the refs. */
static bool records_add_deletions(const struct records *records, struct strings *names,
                                  const struct carrier_answer *answer)
{
    struct map deleted = {0};
    struct view rest = buf_view(&answer->fields);
    struct view fields;
    for (char tag; field_next_tagged(&rest, &tag, &fields);) {
        struct view name = {0};
        struct view after = {0};
        if (tag != CARRY_RECORD || !field_next(&fields, &name) || !field_next(&fields, &after) ||
            !field_next(&fields, &after) || after.len || !view_starts(name, "refs/"))
            continue;
        (void)map_slot(&deleted, name);
        for (int log = 0; log <= 1; log++) {
            AUTO_FREE char *file = string_format("%s%.*s", log ? "logs/" : "", VIEW_ARGS(name));
            if (S_ISREG(records_look(records, file)))
                strings_add(names, file);
        }
    }
    AUTO_BUF struct buf packed = {0};
    AUTO_BUF struct buf left = {0};
    bool read =
        !deleted.count || !records_look(records, "packed-refs") || records_read_real(&packed, records, "packed-refs");
    bool changes = read && packed_refs_omit(&left, buf_view(&packed), &deleted);
    map_free(&deleted, NULL);
    struct change *change = changes ? records_begin(records, "packed-refs") : NULL;
    if (!change)
        return read && !changes;
    buf_append(&change->content, buf_view(&left));
    records_seal_content(records, change);
    return true;
}

/* Git takes a folder such as rebase-merge for an operation under way, even if it is empty. */
static bool records_add_ended_operations(const struct records *records)
{
    AUTO_COPY_LIST struct copy_list list = {0};
    if (!copy_list(&list, records->site, records->real, COPY_TRUSTED, records->err))
        return false;
    for (const struct copy_entry *entry = list.items; entry < list.items + list.count; entry++) {
        const char *local = path_below(entry->name, records->site->own);
        AUTO_FREE char *path = path_join(records->result, entry->name);
        if (S_ISDIR(entry->status.st_mode) && local &&
            (string_starts(local, "rebase-") || path_within(local, "sequencer")) && access(path, F_OK) != 0)
            records_add_folder(records, entry->name, true);
    }
    return true;
}

static bool records_list_new(const struct records *records, struct strings *names)
{
    static const char *const folders[] = {"",     "objects",    "objects/info", "objects/pack",
                                          "refs", "refs/heads", "refs/tags"};
    AUTO_COPY_LIST struct copy_list list = {0};
    if (records_look(records, ""))
        return error_set(records->err, ERROR_STALE, "something else stands at %s by now", records->site->name);
    if (!copy_list(&list, records->site, records->result, COPY_TRUSTED, records->err))
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        records_add_folder(records, folders[i], false);
    for (size_t i = 0; i < list.count; i++)
        if (S_ISREG(list.items[i].status.st_mode))
            strings_add(names, list.items[i].name);
    return true;
}

/* A lock would keep a folder that has to go from being empty. */
static bool records_lies_in_replaced(const struct map *files, const char *name)
{
    for (struct view above = view_of(name); (above.len = path_parent_length(above));)
        if (map_has(files, above))
            return true;
    return false;
}

bool records_derive(const struct records *records, const struct carrier_answer *answer, struct strings *locked)
{
    AUTO_STRINGS struct strings names = {0};
    if (records->real ? !(copy_compare(&names, records->real, records->result, records->site, records->err) &&
                          records_add_deletions(records, &names, answer) && records_add_ended_operations(records))
                      : !records_list_new(records, &names))
        return false;
    strings_sort(&names);
    struct map files = {0};
    AUTO_FREE char *index = path_join(records->site->own, "index");
    strings_add(locked, index);
    strings_add(locked, "packed-refs");
    bool added = true;
    for (size_t i = 0; added && i < names.count; i++) {
        const char *name = names.items[i];
        if (map_has(&files, view_of(name)) || string_equal(name, "packed-refs"))
            continue;
        if (!string_equal(name, index) && !records_lies_in_replaced(&files, name))
            strings_add(locked, name);
        (void)map_slot(&files, view_of(name));
        added = records_add_file(records, name);
    }
    map_free(&files, NULL);
    return added;
}
