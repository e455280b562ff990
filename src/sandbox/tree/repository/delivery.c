#include "sandbox/tree/repository/delivery.h"

#include "core/os/file.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/following.h"
#include "sandbox/tree/repository/rewrites.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/change.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_TRIES = 5, MAX_REMARKS = 8 };

void delivery_free(struct delivery *delivery)
{
    free(delivery->sites);
    changes_free(&delivery->changes);
    *delivery = (struct delivery){0};
}

static bool delivery_add_objects(const struct rewrites *rewrites, const struct generation *generation, const char *job,
                                 const struct strings *large)
{
    AUTO_COPY_LIST struct copy_list list = {0};
    if (!copy_list(&list, rewrites->site, job, COPY_OF_STORE, rewrites->err))
        return false;
    for (const struct copy_entry *entry = list.items; entry != END_OF(list.items, list.count); entry++) {
        AUTO_FREE char *source = path_join(job, entry->name);
        if (S_ISREG(entry->status.st_mode) && !rewrites_add_object(rewrites, entry->name, source, NULL))
            return false;
    }
    for (size_t i = 0; i < large->count; i++) {
        AUTO_FREE char *name = git_effects_name_large(large->items[i]);
        AUTO_FREE char *source = git_effects_find_large(generation, rewrites->site, large->items[i]);
        if (source && !rewrites_add_object(rewrites, name, source, large->items[i]))
            return false;
    }
    return true;
}

static bool delivery_derive(struct delivery_site *own, struct changes *changes, struct tree *tree,
                            const struct generation *generation, const struct git_effects *judged, struct error *err)
{
    struct generation_entry *entry = own->entry;
    AUTO_FREE char *job = generation_path(generation, &entry->site, FOLLOWING_JOB);
    AUTO_FREE char *real = generation_path(generation, &entry->site, FOLLOWING_REAL);
    AUTO_FREE char *result = path_join(job, CARRY_RESULT);
    CLEANUP(git_effects_free) struct git_effects effects = {0};
    AUTO_STRINGS struct strings locked = {0};
    if (!following_derive(generation, entry, tree->workspace, err))
        return false;
    if (entry->derived.held)
        return error_set(err, ERROR_STALE, "%s", entry->derived.held);
    git_effects_add(&effects, tree, generation, entry, NULL);
    if (!git_effects_cover(judged, &effects))
        return error_set(err, ERROR_STALE,
                         "git's refs or index were changed outside meanwhile, so that other content would land than "
                         "was shown");
    const struct rewrites rewrites = {tree->workspace, &entry->site, entry->derived_for ? real : NULL,
                                      result,          changes,      err};
    AUTO_FREE char *index =
        string_format("%s/%s%sindex", entry->site.name, entry->site.own, *entry->site.own ? "/" : "");
    if (!delivery_add_objects(&rewrites, generation, job, &effects.large) ||
        !rewrites_derive(&rewrites, &entry->derived, &locked))
        return false;
    for (size_t i = 0; i < changes->count; i++)
        own->stages |= string_equal(changes->items[i].place.name, index);
    return git_locks_take(&own->locks, &entry->site, tree->layout, &locked, err);
}

static bool delivery_add_site(struct delivery *delivery, struct tree *tree, const struct generation *generation,
                              const struct git_effects *judged, struct error *err)
{
    struct delivery_site *own = &delivery->sites[delivery->count - 1];
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        AUTO_CHANGES struct changes changes = {0};
        git_locks_release(&own->locks);
        own->stages = false;
        if (!delivery_derive(own, &changes, tree, generation, judged, err))
            return false;
        if (own->entry->derived_for != copy_stamp(&own->entry->site, tree->layout))
            continue;
        for (size_t i = 0; i < changes.count; i++) {
            *ARRAY_PUSH(delivery->changes.items, delivery->changes.count) = changes.items[i];
            changes.items[i] = (struct change){0};
        }
        return true;
    }
    return error_set(err, ERROR_STALE, "%s keeps changing; wait until git has finished there", own->entry->site.name);
}

bool delivery_prepare(struct delivery *delivery, struct tree *tree, struct generation *generation,
                      const struct git_effects *judged, struct error *err)
{
    for (struct generation_entry *entry = generation->entries; entry != END_OF(generation->entries, generation->count);
         entry++) {
        if (!*entry->text)
            continue;
        *ARRAY_PUSH(delivery->sites, delivery->count) = (struct delivery_site){.entry = entry};
        if (!delivery_add_site(delivery, tree, generation, judged, err))
            return false;
    }
    return true;
}

/* The index's lock is still held. */
static void delivery_refresh(struct tree *tree, const struct generation *generation, const struct site *site)
{
    AUTO_FREE char *landed = generation_path(generation, site, FOLLOWING_JOB "/" CARRY_RESULT);
    AUTO_FREE char *job = generation_path(generation, site, FOLLOWING_DERIVED "/refresh");
    AUTO_FREE char *work_tree = path_join(tree->layout->roots[0].path, site->work_tree);
    AUTO_FREE char *directory = site_path(site, tree->layout);
    AUTO_FREE char *index = string_format("%s/%s/index", directory, site->own);
    AUTO_FREE char *spare = path_join(directory, GIT_LOCKS_SPARE);
    AUTO_FREE char *result = string_format("%s/" CARRY_RESULT "/%s", job, site->own);
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    const struct carrier_question question = {CARRY_REFRESH, site, job, .base = work_tree, .real = landed};
    struct stat status;
    if (stat(index, &status) != 0 || !carrier_ask(&answer, tree->workspace, &question, &(struct error){0}))
        return;
    AUTO_FD int folder = open(result, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FD int copy = copy_file(spare, folder, "index", NULL) ? open(spare, O_RDONLY | O_CLOEXEC) : -1;
    if (copy < 0 || fchmod(copy, status.st_mode & 0777) != 0 || fsync(copy) != 0 || rename(spare, index) != 0)
        (void)unlink(spare);
}

void delivery_finish(struct delivery *delivery, struct tree *tree, struct generation *generation, bool landed,
                     struct strings *remarks)
{
    for (struct delivery_site *own = delivery->sites; own != END_OF(delivery->sites, delivery->count); own++) {
        const struct strings *notes = &own->entry->derived.notes;
        if (landed && own->stages)
            delivery_refresh(tree, generation, &own->entry->site);
        git_locks_release(&own->locks);
        for (size_t i = 0; landed && i < size_min(notes->count, MAX_REMARKS); i++)
            strings_take(remarks, string_format("Git: %s", notes->items[i]));
    }
    delivery->count = 0;
    following_forget_derived(generation);
}
