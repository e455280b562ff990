#include "sandbox/tree/repository/keeping.h"

#include "core/os/file.h"
#include "core/proto/fields.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/following.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/node.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STORE "objects"
#define SPARE "spare"
#define NOTES "notes"
#define MAX_NOTES KIB(64)
/* Of the real objects, no larger file is held on to, and no more than this is copied where it cannot be linked. */
#define MAX_PINNED MIB(1)
#define MAX_COPIED MIB(64)
enum { MAX_SYNCED_SINGLY = 100 };

char *keeping_path(const struct tree *tree, const char *name)
{
    return manifest_path(&tree->draft->manifest, "git", name);
}

static const char *keeping_current(const struct tree *tree)
{
    const char *name = tree->draft ? tree->draft->manifest.git : NULL;
    return name && *name ? name : NULL;
}

bool keeping_read(struct generation *generation, const struct tree *tree, struct error *err)
{
    AUTO_FREE char *folder = keeping_current(tree) ? keeping_path(tree, keeping_current(tree)) : NULL;
    AUTO_FREE char *store = folder ? keeping_path(tree, STORE) : NULL;
    return !folder || generation_read(generation, folder, store, tree->layout, err);
}

uint64_t keeping_identity(const struct tree *tree)
{
    AUTO_FREE char *folder = keeping_current(tree) ? keeping_path(tree, keeping_current(tree)) : NULL;
    AUTO_FREE char *path = folder ? path_join(folder, "entries") : NULL;
    struct stat status;
    return path && stat(path, &status) == 0 ? status_identity(&status) : 0;
}

bool keeping_copy(struct generation *copy, const char *folder, const struct tree *tree, struct error *err)
{
    AUTO_GENERATION struct generation current = {0};
    AUTO_FREE char *store = keeping_path(tree, STORE);
    if (!generation_begin(copy, folder, store, err) || !keeping_read(&current, tree, err))
        return false;
    for (size_t i = 0; i < current.count; i++)
        if (!generation_adopt(copy, &current, &current.entries[i], err))
            return false;
    return true;
}

static bool keeping_is_worth_pinning(int real, const struct copy_entry *entry)
{
    struct view name = view_of(entry->name);
    struct stat pack = entry->status;
    AUTO_FREE char *pack_name = string_format("%.*s.pack", (int)(name.len - strlen(".idx")), name.data);
    if (view_starts(name, "lfs") || (view_ends(name, ".idx") && fstatat(real, pack_name, &pack, 0) != 0))
        return false;
    return S_ISDIR(pack.st_mode) || (size_t)pack.st_size <= MAX_PINNED;
}

void keeping_pin(const char *store, const struct site *site, const struct layout *layout)
{
    AUTO_FREE char *directory = site_path(site, layout);
    AUTO_FD int real = site_open(site, layout);
    AUTO_COPY_LIST struct copy_list list = {0};
    size_t copied = 0;
    if (real < 0 || !folder_create(store, NULL) || !copy_list(&list, site, directory, COPY_OF_STORE, NULL))
        return;
    for (const struct copy_entry *entry = list.items; entry != END_OF(list.items, list.count); entry++) {
        AUTO_FREE char *path = path_join(store, entry->name);
        if (!keeping_is_worth_pinning(real, entry) || access(path, F_OK) == 0)
            continue;
        if (S_ISDIR(entry->status.st_mode))
            (void)mkdir(path, 0755);
        else if (linkat(real, entry->name, AT_FDCWD, path, 0) != 0 &&
                 (copied += (size_t)entry->status.st_size) <= MAX_COPIED)
            (void)!copy_file(path, real, entry->name, NULL);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): a copy's depth is capped */
static bool keeping_sync_singly(int folder, size_t *count)
{
    AUTO_STRINGS struct strings names = {0};
    if (!fd_list(&names, folder, "a generation", NULL) || (*count += names.count) > MAX_SYNCED_SINGLY)
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FD int fd = beneath_open(folder, names.items[i], 0);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) != 0 ||
            !(S_ISDIR(status.st_mode) ? keeping_sync_singly(fd, count) : fsync(fd) == 0))
            return false;
    }
    return true;
}

/* Puts the generation on the disk, and its new objects into the store. */
static bool keeping_settle(struct generation *generation, const struct layout *layout, struct error *err)
{
    AUTO_FD int folder = open(generation->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    size_t count = 0;
    following_forget_derived(generation);
    if (!generation_write(generation, err))
        return false;
    if (!keeping_sync_singly(folder, &count) && !beneath_sync_all(folder))
        return error_errno(err, "cannot save the draft's git state");
    for (const struct generation_entry *entry = generation->entries;
         entry != END_OF(generation->entries, generation->count); entry++) {
        AUTO_FREE char *incoming = generation_path(generation, &entry->site, GENERATION_INCOMING);
        AUTO_FREE char *store = generation_store_path(generation, &entry->site);
        if (!copy_again(store, COPY_OF_STORE, incoming, COPY_OF_STORE, &entry->site, err) ||
            !tree_remove(AT_FDCWD, incoming, err))
            return false;
        if (*entry->text || *entry->held)
            keeping_pin(store, &entry->site, layout);
    }
    return true;
}

/* `git status` makes a generation too, and is no step to take back. */
static bool keeping_adds_work(const struct generation *generation, const struct tree *tree)
{
    AUTO_GENERATION struct generation current = {0};
    AUTO_BUF struct buf before = {0};
    AUTO_BUF struct buf after = {0};
    if (keeping_read(&current, tree, NULL))
        generation_describe(&before, &current);
    generation_describe(&after, generation);
    return !view_is(buf_view(&before), buf_string(&after));
}

bool keeping_add(struct generation *generation, struct revision *revision, const struct tree *tree, struct error *err)
{
    uint64_t token;
    random_fill(&token, sizeof token);
    AUTO_FREE char *name = string_format("%016" PRIx64, token);
    AUTO_FREE char *folder = keeping_path(tree, "");
    AUTO_FREE char *path = keeping_path(tree, name);
    if (generation->count && !(folder_create(folder, err) && keeping_settle(generation, tree->layout, err)))
        return false;
    if (generation->count && rename(generation->folder, path) != 0)
        return error_errno(err, "cannot keep the draft's git state in %s", folder);
    json_set_bool(revision->facts, "git_work", keeping_adds_work(generation, tree));
    json_set_string(revision->facts, "git", generation->count ? name : "");
    json_set_string(revision->facts, "git_before", keeping_current(tree) ? keeping_current(tree) : "");
    return true;
}

void keeping_take_notes(struct strings *notes, const struct tree *tree)
{
    AUTO_FREE char *path = keeping_current(tree) ? keeping_path(tree, NOTES) : NULL;
    AUTO_BUF struct buf text = {0};
    if (!path || !file_read(&text, path, MAX_NOTES, NULL) || unlink(path) != 0)
        return;
    struct view rest = buf_view(&text);
    for (struct view note; field_next(&rest, &note);)
        strings_take(notes, view_copy(note));
}

static void keeping_leave_notes(const struct strings *notes, const struct tree *tree)
{
    AUTO_FREE char *path = keeping_path(tree, NOTES);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < notes->count && text.len < MAX_NOTES / 2; i++)
        field_add(&text, view_of(notes->items[i]));
    if (text.len)
        (void)!copy_write(path, buf_view(&text), NULL);
}

bool keeping_catch_up(struct tree *tree, bool landed, struct error *err)
{
    AUTO_STRINGS struct strings notes = {0};
    AUTO_GENERATION struct generation current = {0};
    AUTO_GENERATION struct generation next = {0};
    if (!keeping_read(&current, tree, err))
        return false;
    if (!following_is_due(&current, tree->layout))
        return true;
    AUTO_FREE char *spare = keeping_path(tree, SPARE);
    AUTO_FREE char *folder = keeping_path(tree, "");
    AUTO_FD int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    keeping_take_notes(&notes, tree);
    bool copied = keeping_copy(&next, spare, tree, err);
    if (copied && landed)
        following_forget_landed(&next);
    bool followed = copied && following_catch_up(&next, tree->workspace, &notes, err) &&
                    keeping_settle(&next, tree->layout, err) &&
                    (beneath_rename(parent, SPARE, parent, keeping_current(tree), RENAME_SWAPPING) ||
                     error_errno(err, "cannot update the draft's git state in %s", folder));
    (void)!tree_remove(AT_FDCWD, spare, NULL);
    keeping_leave_notes(&notes, tree);
    if (followed)
        keeping_refresh_indexes(tree);
    return followed;
}

void keeping_refresh_indexes(struct tree *tree)
{
    AUTO_GENERATION struct generation current = {0};
    if (!drafting_has_layer(tree) || !keeping_read(&current, tree, NULL))
        return;
    AUTO_FREE char *spare = keeping_path(tree, SPARE);
    for (const struct generation_entry *entry = current.entries; entry != END_OF(current.entries, current.count);
         entry++) {
        const struct site *site = &entry->site;
        AUTO_FREE char *draft = generation_path(&current, site, GENERATION_DRAFT);
        AUTO_FREE char *store = generation_store_path(&current, site);
        AUTO_FREE char *files = manifest_path(&tree->draft->manifest, "layer", site->work_tree);
        AUTO_FREE char *index = string_format("%s/%s/index", draft, site->own);
        AUTO_FREE char *renewed = string_format("%s/" CARRY_RESULT "/%s/index", spare, site->own);
        AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
        const struct carrier_question question = {CARRY_REFRESH,  site,          spare,
                                                  .draft = files, .real = draft, .store = store};
        if (*entry->text && carrier_ask(&answer, tree->workspace, &question, &(struct error){0}))
            (void)rename(renewed, index);
    }
    (void)!tree_remove(AT_FDCWD, spare, NULL);
    /* A view that was made before now is out of date. */
    AUTO_FREE char *entries = current.folder ? path_join(current.folder, "entries") : NULL;
    if (entries)
        (void)utimensat(AT_FDCWD, entries, NULL, 0);
}

void keeping_tidy(const struct tree *tree)
{
    AUTO_GENERATION struct generation current = {0};
    AUTO_FREE char *path = keeping_path(tree, "");
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    if (folder < 0 || !keeping_read(&current, tree, NULL) || generation_holds(&current) ||
        !fd_list(&names, folder, path, NULL))
        return;
    for (size_t i = 0; i < names.count; i++)
        if (!string_equal(names.items[i], keeping_current(tree)))
            (void)!tree_remove(folder, names.items[i], NULL);
}

void keeping_sweep(const struct tree *tree, const struct map *needed)
{
    AUTO_FREE char *path = keeping_path(tree, "");
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRINGS struct strings names = {0};
    (void)!(folder >= 0 && fd_list(&names, folder, path, NULL));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!name[strspn(name, "0123456789abcdef")] && !string_equal(name, keeping_current(tree)) &&
            !map_has(needed, view_of(name)))
            (void)!tree_remove(folder, name, NULL);
    }
}
