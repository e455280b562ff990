#include "sandbox/tree/repository/rewrites.h"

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

static struct change *rewrites_push(const struct rewrites *rewrites, const char *name)
{
    const struct site *site = rewrites->site;
    struct change *change = ARRAY_PUSH(rewrites->changes->items, rewrites->changes->count);
    *change =
        (struct change){.place = {site->root, path_join(site->relative, name), path_join(site->name, name), false},
                        .authored = true,
                        .unit = -1};
    return change;
}

/* The type of what the real directory has there, or 0. */
static mode_t rewrites_look(const struct rewrites *rewrites, const char *name)
{
    AUTO_FREE char *relative = path_join(rewrites->site->relative, name);
    const char *leaf;
    struct stat status;
    AUTO_FD int parent = beneath_parent(rewrites->workspace->layout.roots[rewrites->site->root].fd, relative, &leaf);
    return parent >= 0 && fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode & S_IFMT : 0;
}

/* A change that so far removes what is there. NULL after a failure. */
static struct change *rewrites_begin(const struct rewrites *rewrites, const char *name)
{
    if (S_ISLNK(rewrites_look(rewrites, name))) {
        error_format(rewrites->err, ERROR_INVALID,
                     "%s/%s is a symbolic link, which a landing would replace; make it a file", rewrites->site->name,
                     name);
        return NULL;
    }
    struct change *change = rewrites_push(rewrites, name);
    bool examined = !rewrites_look(rewrites, name) ||
                    workspace_examine(rewrites->workspace, &change->before, &change->place, rewrites->err);
    return examined ? change : NULL;
}

static unsigned rewrites_mode(const struct rewrites *rewrites, const struct change *change, unsigned usual)
{
    return change->before.kind == NODE_FILE ? change->before.mode : usual & ~rewrites->workspace->umask;
}

static bool rewrites_set_source(const struct rewrites *rewrites, struct change *change, const char *source,
                                unsigned mode)
{
    size_t length = path_parent_length(view_of(source));
    AUTO_FREE char *parent = view_copy((struct view){source, length});
    AUTO_FD int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (!node_examine(&change->after, &status, folder, source + length + 1, -1, source, rewrites->err))
        return false;
    change->source = string_copy(source);
    change->after.identity = 0;
    change->after.mode = rewrites_mode(rewrites, change, mode);
    change->modified = status_modified(&status);
    return true;
}

static void rewrites_seal_content(const struct rewrites *rewrites, struct change *change)
{
    change->after = (struct node){NODE_FILE, rewrites_mode(rewrites, change, 0666), change->content.len,
                                  .digest = digest_of(buf_view(&change->content))};
    change->exact_mode = true;
}

static bool rewrites_read_real(struct buf *out, const struct rewrites *rewrites, const char *name)
{
    AUTO_FREE char *relative = path_join(rewrites->site->relative, name);
    AUTO_FD int fd = beneath_open(rewrites->workspace->layout.roots[rewrites->site->root].fd, relative, 0);
    return fd >= 0 ? fd_read_all(out, fd, MAX_REWRITTEN, name, rewrites->err) : open_failure(name, rewrites->err);
}

bool rewrites_add_object(const struct rewrites *rewrites, const char *name, const char *source, const char *digest)
{
    if (rewrites_look(rewrites, name))
        return true;
    struct change *change = rewrites_push(rewrites, name);
    change->source_movable = !digest;
    return rewrites_set_source(rewrites, change, source, digest ? 0666 : 0444) &&
           (!digest || digest_parse(&change->after.digest, digest));
}

static void rewrites_add_folder(const struct rewrites *rewrites, const char *name, bool removed)
{
    struct change *change = rewrites_push(rewrites, name);
    change->place.folder = true;
    *(removed ? &change->before : &change->after) = (struct node){.kind = NODE_FOLDER, .mode = removed ? 0755 : 0777};
}

/* Git leaves the empty folders of refs behind. They go when a ref takes the name of the outermost. */
/* NOLINTNEXTLINE(misc-no-recursion): a path's length is capped */
static void rewrites_remove_folders_in(const struct rewrites *rewrites, const char *name)
{
    AUTO_FREE char *relative = path_join(rewrites->site->relative, name);
    AUTO_FD int folder =
        beneath_open(rewrites->workspace->layout.roots[rewrites->site->root].fd, relative, O_DIRECTORY);
    AUTO_STRINGS struct strings leaves = {0};
    (void)(folder >= 0 && fd_list(&leaves, folder, name, NULL));
    for (size_t i = 0; i < leaves.count; i++) {
        AUTO_FREE char *inner = path_join(name, leaves.items[i]);
        if (!S_ISDIR(rewrites_look(rewrites, inner)))
            continue;
        rewrites_add_folder(rewrites, inner, true);
        rewrites_remove_folders_in(rewrites, inner);
    }
}

/* A copy has no log of a branch, so the job's has only the new lines. */
static bool rewrites_add_file(const struct rewrites *rewrites, const char *name)
{
    AUTO_FREE char *source = copy_locate(rewrites->result, COPY_TRUSTED, name);
    struct stat status;
    if (S_ISDIR(rewrites_look(rewrites, name)))
        rewrites_remove_folders_in(rewrites, name);
    struct change *change = rewrites_begin(rewrites, name);
    if (!change || lstat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return change != NULL;
    if (change->before.kind != NODE_FILE || !copy_is_log_of_ref(rewrites->site, name))
        return rewrites_set_source(rewrites, change, source, 0666);
    if (!rewrites_read_real(&change->content, rewrites, name) ||
        !file_read(&change->content, source, 2 * MAX_REWRITTEN, rewrites->err))
        return false;
    rewrites_seal_content(rewrites, change);
    return true;
}

/* A copy may have packed what is loose in the real directory, so deletions go by the names of the refs. */
static bool rewrites_add_deletions(const struct rewrites *rewrites, struct strings *names,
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
            if (S_ISREG(rewrites_look(rewrites, file)))
                strings_add(names, file);
        }
    }
    AUTO_BUF struct buf packed = {0};
    AUTO_BUF struct buf left = {0};
    bool read = !deleted.count || !rewrites_look(rewrites, "packed-refs") ||
                rewrites_read_real(&packed, rewrites, "packed-refs");
    bool changes = read && packed_refs_omit(&left, buf_view(&packed), &deleted);
    map_free(&deleted, NULL);
    struct change *change = changes ? rewrites_begin(rewrites, "packed-refs") : NULL;
    if (!change)
        return read && !changes;
    buf_append(&change->content, buf_view(&left));
    rewrites_seal_content(rewrites, change);
    return true;
}

/* Git takes a folder such as rebase-merge for an operation under way, even if it is empty. */
static bool rewrites_add_ended_operations(const struct rewrites *rewrites)
{
    AUTO_COPY_LIST struct copy_list list = {0};
    if (!copy_list(&list, rewrites->site, rewrites->real, COPY_TRUSTED, rewrites->err))
        return false;
    for (const struct copy_entry *entry = list.items; entry != END_OF(list.items, list.count); entry++) {
        const char *local = path_below(entry->name, rewrites->site->own);
        AUTO_FREE char *path = path_join(rewrites->result, entry->name);
        if (S_ISDIR(entry->status.st_mode) && local &&
            (string_starts(local, "rebase-") || path_within(local, "sequencer")) && access(path, F_OK) != 0)
            rewrites_add_folder(rewrites, entry->name, true);
    }
    return true;
}

static bool rewrites_list_new(const struct rewrites *rewrites, struct strings *names)
{
    static const char *const folders[] = {"",     "objects",    "objects/info", "objects/pack",
                                          "refs", "refs/heads", "refs/tags"};
    AUTO_COPY_LIST struct copy_list list = {0};
    if (rewrites_look(rewrites, ""))
        return error_set(rewrites->err, ERROR_STALE, "something else stands at %s by now", rewrites->site->name);
    if (!copy_list(&list, rewrites->site, rewrites->result, COPY_TRUSTED, rewrites->err))
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        rewrites_add_folder(rewrites, folders[i], false);
    for (size_t i = 0; i < list.count; i++)
        if (S_ISREG(list.items[i].status.st_mode))
            strings_add(names, list.items[i].name);
    return true;
}

/* A lock would keep a folder that has to go from being empty. */
static bool rewrites_lies_in_replaced(const struct map *files, const char *name)
{
    for (struct view above = view_of(name); (above.len = path_parent_length(above));)
        if (map_has(files, above))
            return true;
    return false;
}

bool rewrites_derive(const struct rewrites *rewrites, const struct carrier_answer *answer, struct strings *locked)
{
    AUTO_STRINGS struct strings names = {0};
    if (rewrites->real ? !(copy_compare(&names, rewrites->real, rewrites->result, rewrites->site, rewrites->err) &&
                           rewrites_add_deletions(rewrites, &names, answer) && rewrites_add_ended_operations(rewrites))
                       : !rewrites_list_new(rewrites, &names))
        return false;
    strings_sort(&names);
    struct map files = {0};
    AUTO_FREE char *index = path_join(rewrites->site->own, "index");
    strings_add(locked, index);
    strings_add(locked, "packed-refs");
    bool added = true;
    for (size_t i = 0; added && i < names.count; i++) {
        const char *name = names.items[i];
        if (map_has(&files, view_of(name)) || string_equal(name, "packed-refs"))
            continue;
        if (!string_equal(name, index) && !rewrites_lies_in_replaced(&files, name))
            strings_add(locked, name);
        (void)map_slot(&files, view_of(name));
        added = rewrites_add_file(rewrites, name);
    }
    map_free(&files, NULL);
    return added;
}
