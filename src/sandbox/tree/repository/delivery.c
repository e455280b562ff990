#include "sandbox/tree/repository/delivery.h"

#include "core/os/file.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/following.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TRIES = 5 };

/* One site's changes in the making. */
struct deriving {
    struct tree *tree;
    const struct site *site;
    struct changes *changes;
    struct error *err;
};

void delivery_free(struct delivery *delivery)
{
    for (struct delivery_site *each = delivery->sites; each < delivery->sites + delivery->count; each++) {
        git_locks_release(&each->locks);
        (void)!tree_remove(AT_FDCWD, each->folder, NULL);
        free(each->folder);
        site_free(&each->site);
    }
    free(delivery->sites);
    changes_free(&delivery->changes);
    strings_free(&delivery->notes);
    *delivery = (struct delivery){0};
}

static struct change *delivery_push(const struct deriving *deriving, const char *name)
{
    const struct site *site = deriving->site;
    struct change *change = ARRAY_PUSH(deriving->changes->items, deriving->changes->count);
    *change =
        (struct change){.place = {site->root, path_join(site->relative, name), path_join(site->name, name), false},
                        .authored = true,
                        .unit = -1};
    return change;
}

static bool delivery_examine(struct node *node, const char *path, struct error *err)
{
    size_t length = path_parent_length(view_of(path));
    AUTO_FREE char *parent = view_copy((struct view){path, length});
    AUTO_FD int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    return node_examine(node, &status, folder, path + length + 1, -1, path, err);
}

/* Takes `source`. */
static bool delivery_set_source(const struct deriving *deriving, struct change *change, char *source, unsigned mode)
{
    change->source = source;
    if (!delivery_examine(&change->after, source, deriving->err))
        return false;
    change->after.identity = 0;
    change->after.mode =
        change->before.kind == NODE_FILE ? change->before.mode : mode & ~deriving->tree->workspace->umask;
    return true;
}

static bool delivery_has(const struct deriving *deriving, const char *name)
{
    AUTO_FREE char *directory = site_path(deriving->site, deriving->tree->layout);
    AUTO_FREE char *path = path_join(directory, name);
    return access(path, F_OK) == 0;
}

static bool delivery_add_objects(const struct deriving *deriving, const char *job)
{
    AUTO_FREE char *imported = path_join(job, CARRY_IMPORTED);
    AUTO_FREE char *objects = path_join(job, "objects");
    AUTO_COPY_LIST struct copy_list list = {0};
    if (rename(imported, objects) != 0)
        return error_errno(deriving->err, "cannot move %s", imported);
    if (!copy_list(&list, deriving->site, job, COPY_OF_STORE, deriving->err))
        return false;
    for (const struct copy_entry *entry = list.items; entry < list.items + list.count; entry++) {
        if (S_ISDIR(entry->status.st_mode) || delivery_has(deriving, entry->name))
            continue;
        struct change *change = delivery_push(deriving, entry->name);
        change->source_movable = true;
        if (!delivery_set_source(deriving, change, path_join(job, entry->name), 0444))
            return false;
    }
    return true;
}

/* The landing checks each copy against the digest, which is the content's name. */
static bool delivery_add_large(const struct deriving *deriving, const struct generation *generation,
                               const struct strings *ids)
{
    for (size_t i = 0; i < ids->count; i++) {
        AUTO_FREE char *name = git_effects_name_large(ids->items[i]);
        if (delivery_has(deriving, name))
            continue;
        struct change *change = delivery_push(deriving, name);
        if (!delivery_set_source(deriving, change, git_effects_find_large(generation, deriving->site, ids->items[i]),
                                 0666) ||
            !digest_parse(&change->after.digest, ids->items[i]))
            return false;
    }
    return true;
}

static void delivery_add_folder(const struct deriving *deriving, const char *name, bool removed)
{
    struct change *change = delivery_push(deriving, name);
    change->place.folder = true;
    *(removed ? &change->before : &change->after) = (struct node){.kind = NODE_FOLDER, .mode = removed ? 0755 : 0777};
}

/* An empty folder of refs or logs may stay, as it does for git, unless a file is to take its place. */
static bool delivery_folder_goes(const char *result, const char *name)
{
    for (struct view above = view_of(name); above.len; above.len = path_parent_length(above)) {
        AUTO_FREE char *path = string_format("%s/%.*s", result, VIEW_ARGS(above));
        struct stat status;
        if (lstat(path, &status) == 0)
            return name[above.len] ? S_ISREG(status.st_mode) || !(strstr(name, "refs/") || strstr(name, "logs/"))
                                   : false;
    }
    return !string_starts(name, "refs") && !string_starts(name, "logs") && !string_starts(name, "worktrees");
}

/* Appends the names of the files that change to `names`. */
static bool delivery_add_state(const struct deriving *deriving, struct strings *names, const char *real,
                               const char *result, bool fresh)
{
    const struct site *site = deriving->site;
    AUTO_COPY_LIST struct copy_list list = {0};
    if (!copy_list(&list, site, fresh ? result : real, COPY_TRUSTED, deriving->err) ||
        (!fresh && !copy_compare(names, real, result, site, deriving->err)))
        return false;
    for (const struct copy_entry *entry = list.items; entry < list.items + list.count; entry++)
        if (fresh && S_ISREG(entry->status.st_mode))
            strings_add(names, entry->name);
        else if (!fresh && S_ISDIR(entry->status.st_mode) && delivery_folder_goes(result, entry->name))
            delivery_add_folder(deriving, entry->name, true);
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *old_path = copy_locate(real, COPY_TRUSTED, names->items[i]);
        AUTO_FREE char *new_path = copy_locate(result, COPY_TRUSTED, names->items[i]);
        struct change *change = delivery_push(deriving, names->items[i]);
        struct stat status;
        if (!fresh && lstat(old_path, &status) == 0 && !delivery_examine(&change->before, old_path, deriving->err))
            return false;
        if (lstat(new_path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        change->modified = status_modified(&status);
        if (!delivery_set_source(deriving, change, string_copy(new_path), 0666))
            return false;
    }
    return true;
}

/* A lock would keep a folder that has to go from being empty. */
static void delivery_list_locked(struct strings *locked, const struct strings *names, const struct site *site,
                                 const char *result)
{
    AUTO_FREE char *index = path_join(site->own, "index");
    strings_add(locked, index);
    strings_add(locked, "packed-refs");
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *folder =
            view_copy((struct view){names->items[i], path_parent_length(view_of(names->items[i]))});
        AUTO_FREE char *path = path_join(result, folder);
        struct stat status;
        bool in_the_way =
            *folder && (lstat(path, &status) == 0 ? S_ISREG(status.st_mode) : delivery_folder_goes(result, folder));
        if (!in_the_way && !string_equal(names->items[i], index) && !string_equal(names->items[i], "packed-refs"))
            strings_add(locked, names->items[i]);
    }
}

static bool delivery_derive(struct delivery *delivery, struct changes *changes, uint64_t *stamp, struct tree *tree,
                            const struct generation *generation, const struct generation_entry *entry,
                            const struct git_effects *judged, struct error *err)
{
    struct delivery_site *own = &delivery->sites[delivery->count - 1];
    AUTO_FREE char *job = path_join(own->folder, "job");
    AUTO_FREE char *real = path_join(own->folder, "real");
    AUTO_FREE char *result = path_join(job, CARRY_RESULT);
    AUTO_FREE char *index = path_join(entry->site.own, "index");
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    CLEANUP(git_effects_free) struct git_effects effects = {0};
    AUTO_STRINGS struct strings names = {0};
    AUTO_STRINGS struct strings locked = {0};
    if (!following_derive(&answer, stamp, generation, entry, tree->workspace, own->folder, err))
        return false;
    git_effects_add(&effects, tree, generation, entry, &answer, job, NULL);
    if (answer.held || !git_effects_cover(judged, &effects))
        return error_set(err, ERROR_STALE, "%s",
                         answer.held ? answer.held
                                     : "git's refs or index were changed outside meanwhile, so that other content "
                                       "would land than was shown");
    const struct deriving deriving = {tree, &entry->site, changes, err};
    static const char *const skeleton[] = {"",     "objects",    "objects/info", "objects/pack",
                                           "refs", "refs/heads", "refs/tags"};
    for (size_t i = 0; !*stamp && i < COUNT_OF(skeleton); i++)
        delivery_add_folder(&deriving, skeleton[i], false);
    if (!delivery_add_objects(&deriving, job) || !delivery_add_large(&deriving, generation, &effects.large) ||
        !delivery_add_state(&deriving, &names, real, result, !*stamp))
        return false;
    own->stages = strings_contain(&names, index);
    delivery_list_locked(&locked, &names, &entry->site, result);
    if (!git_locks_take(&own->locks, &entry->site, tree->layout, &locked, err))
        return false;
    if (*stamp == copy_stamp(&entry->site, tree->layout))
        strings_extend(&delivery->notes, &answer.notes);
    return true;
}

static bool delivery_add_site(struct delivery *delivery, struct tree *tree, const struct generation *generation,
                              const struct generation_entry *entry, const struct git_effects *judged, struct error *err)
{
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        AUTO_CHANGES struct changes changes = {0};
        uint64_t stamp;
        git_locks_release(&delivery->sites[delivery->count - 1].locks);
        if (!delivery_derive(delivery, &changes, &stamp, tree, generation, entry, judged, err))
            return false;
        if (stamp != copy_stamp(&entry->site, tree->layout))
            continue;
        for (size_t i = 0; i < changes.count; i++) {
            *ARRAY_PUSH(delivery->changes.items, delivery->changes.count) = changes.items[i];
            changes.items[i] = (struct change){0};
        }
        return true;
    }
    return error_set(err, ERROR_STALE, "%s keeps changing; wait until git has finished there", entry->site.name);
}

bool delivery_prepare(struct delivery *delivery, struct tree *tree, const struct generation *generation,
                      const struct git_effects *judged, const char *folder, struct error *err)
{
    for (size_t i = 0; i < generation->count; i++) {
        const struct generation_entry *entry = &generation->entries[i];
        if (!*entry->text)
            continue;
        *ARRAY_PUSH(delivery->sites, delivery->count) = (struct delivery_site){
            .site = site_copy(&entry->site), .folder = string_format("%s/delivery-%zu", folder, i)};
        if (!delivery_add_site(delivery, tree, generation, entry, judged, err))
            return false;
    }
    return true;
}

/* The index's lock is still held. */
static void delivery_replace_index(const struct delivery_site *own, const struct layout *layout, const char *result)
{
    AUTO_FREE char *directory = site_path(&own->site, layout);
    AUTO_FREE char *index = string_format("%s/%s/index", directory, own->site.own);
    AUTO_FREE char *spare = path_join(directory, GIT_LOCKS_SPARE);
    AUTO_FREE char *renewed = path_join(own->site.own, "index");
    AUTO_FD int folder = open(result, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (stat(index, &status) != 0)
        return;
    AUTO_FD int copy = copy_file(spare, folder, renewed, NULL) ? open(spare, O_RDONLY | O_CLOEXEC) : -1;
    if (copy < 0 || fchmod(copy, status.st_mode & 0777) != 0 || fsync(copy) != 0 || rename(spare, index) != 0)
        (void)unlink(spare);
}

void delivery_refresh(const struct delivery *delivery, struct tree *tree)
{
    for (const struct delivery_site *own = delivery->sites; own < delivery->sites + delivery->count; own++) {
        AUTO_FREE char *landed = path_join(own->folder, "job/" CARRY_RESULT);
        AUTO_FREE char *job = path_join(own->folder, "refresh");
        AUTO_FREE char *result = path_join(job, CARRY_RESULT);
        AUTO_FREE char *work_tree = path_join(tree->layout->roots[0].path, own->site.work_tree);
        AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
        const struct carrier_question question = {CARRY_REFRESH, &own->site, job, .base = work_tree, .real = landed};
        if (own->stages && carrier_ask(&answer, tree->workspace, &question, &(struct error){0}))
            delivery_replace_index(own, tree->layout, result);
    }
}
