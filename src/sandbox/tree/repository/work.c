/* The git part of a proposal: what a step did to git, or what the draft holds, on its way to the gate and beyond. */
#include "core/os/file.h"
#include "sandbox/plan/plan.h"
#include "sandbox/tree/changes/report.h"
#include "sandbox/tree/draft/drafting.h"
#include "sandbox/tree/repository/committed.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/repository/delivery.h"
#include "sandbox/tree/repository/following.h"
#include "sandbox/tree/repository/gathering.h"
#include "sandbox/tree/repository/keeping.h"
#include "sandbox/tree/repository/missing.h"
#include "sandbox/tree/repository/repository.h"
#include "sandbox/tree/repository/showing.h"
#include "sandbox/tree/state.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_NAMED = 8 };
#define MAX_TEXT KIB(256)

struct repository_work {
    struct tree *tree;

    /* Of a step. */
    struct repository_view *view;
    int uppers[WORKSPACE_MAX_ROOTS];
    char *layers[WORKSPACE_MAX_ROOTS];
    struct sites sites;   /* those of the view, and then the new ones */
    struct sites removed; /* nested ones that the step took away */
    /* For each site that it changed, the trusted copies from before and after it, as a base and a draft. */
    struct generation own;
    char *folder; /* NULL for a landing of the draft, and until a step needs one */

    struct generation generation; /* the draft's, with the step in it */
    struct generation behind;     /* the entries that were held before the step */
    uint64_t joined_to;           /* the keeping_identity of that time; UINT64_MAX after a failure */
    struct git_effects effects;
    struct buf text;
    struct strings notes; /* what joining the step to the rest had to say */
    struct delivery delivery;
    bool lands;
    bool landed;
};

void repository_end(struct repository_work *work)
{
    if (!work)
        return;
    delivery_free(&work->delivery);
    (void)(work->folder && tree_remove(AT_FDCWD, work->folder, NULL));
    for (size_t i = 0; i < COUNT_OF(work->uppers); i++) {
        fd_close(&work->uppers[i]);
        free(work->layers[i]);
    }
    repository_release(work->view);
    sites_free(&work->sites);
    sites_free(&work->removed);
    generation_free(&work->own);
    generation_free(&work->generation);
    generation_free(&work->behind);
    git_effects_free(&work->effects);
    buf_free(&work->text);
    strings_free(&work->notes);
    free(work->folder);
    free(work);
}

static struct repository_work *work_new(struct tree *tree)
{
    struct repository_work *work = memory_new(1, sizeof *work);
    *work = (struct repository_work){.tree = tree, .uppers = {-1, -1, -1}};
    return work;
}

struct repository_work *repository_begin_step(struct tree *tree, struct repository_view *view, char *const *layers)
{
    if (!tree->draft)
        return NULL;
    struct repository_work *work = work_new(tree);
    for (size_t i = 0; i < tree->layout->root_count; i++) {
        work->layers[i] = string_copy(layers[i]);
        AUTO_FREE char *upper = layers[i] ? path_join(layers[i], PLAN_LAYER_UPPER) : NULL;
        work->uppers[i] = upper ? open(upper, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    }
    work->view = view;
    for (size_t i = 0; view && i < view->sites.count; i++) {
        const struct site *site = &view->sites.items[i];
        bool removed = gathering_fate_of(work->uppers[site->root], site) == GATHERING_REMOVED;
        sites_add(removed && !(string_equal(site->name, ".git") && copy_stamp(site, tree->layout)) ? &work->removed
                                                                                                   : &work->sites,
                  site);
    }
    if (view)
        view->users++;
    return work;
}

bool repository_claims(struct repository_work *work, size_t root, const char *relative, bool is_new)
{
    if (!work)
        return false;
    if (sites_find(&work->sites, root, relative))
        return true;
    struct view name = view_of(relative);
    if (root || !is_new || !(view_is(name, ".git") || view_ends(name, "/.git")))
        return false;
    /* It may be one of the person's under a new name, which must keep its hooks and settings. */
    for (size_t i = 0; i < work->removed.count; i++)
        if (copy_stamp(&work->removed.items[i], work->tree->layout))
            return false;
    AUTO_FD int folder = openat(work->uppers[0], relative, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (site_is_repository(folder))
        sites_add_nested(&work->sites, relative);
    return sites_find(&work->sites, root, relative) != NULL;
}

static bool work_make_folder(struct repository_work *work, struct error *err)
{
    if (work->folder)
        return true;
    /* Not in the command's layer, which may be removed while the proposal waits. */
    AUTO_FREE char *folder = string_format("%s-git", work->layers[0]);
    AUTO_FREE char *own = path_join(folder, "own");
    work->folder = string_copy(folder);
    return generation_begin(&work->own, own, "", err);
}

/* Adds the site to `own`, unless the command changed nothing there that matters. */
static bool work_gather(struct repository_work *work, const struct site *site, struct strings *left_out,
                        struct error *err)
{
    struct tree *tree = work->tree;
    int upper = work->uppers[site->root];
    enum gathering_fate fate = gathering_fate_of(upper, site);
    AUTO_STRINGS struct strings names = {0};
    if (fate == GATHERING_UNTOUCHED || (!*site->relative && fd_list(&names, upper, site->name, NULL) && !names.count))
        return true;
    if (!work_make_folder(work, err))
        return false;
    bool known = work->view && sites_find(&work->view->sites, site->root, site->relative);
    AUTO_FREE char *shown = known ? showing_path(work->view, site) : NULL;
    AUTO_FREE char *start = generation_path(&work->own, site, GENERATION_BASE);
    AUTO_FREE char *end = generation_path(&work->own, site, GENERATION_DRAFT);
    AUTO_FREE char *incoming = generation_path(&work->own, site, GENERATION_INCOMING);
    AUTO_FREE char *job = generation_path(&work->own, site, "job");
    AUTO_FREE char *head = string_format("%s/%s/HEAD", end, site->own);
    if (known && !(copy_again(start, COPY_TRUSTED, shown, COPY_SHOWN, site, err) &&
                   (fate != GATHERING_CHANGED || copy_again(end, COPY_TRUSTED, shown, COPY_SHOWN, site, err))))
        return false;
    if (fate != GATHERING_REMOVED && !gathering_read(end, incoming, left_out, upper, site, shown, tree->layout, err))
        return false;
    if (access(head, F_OK) != 0)
        return error_set(err, ERROR_INVALID, "the command would remove the repository %s; do that outside the sandbox",
                         site->name);
    if (!known && !copy_empty(start, end, site, tree->layout, err))
        return false;
    if (known && access(incoming, F_OK) != 0 && carrier_finds_same(tree->workspace, site, job, start, end))
        return true;
    generation_add(&work->own, site)->fresh = !known;
    AUTO_FREE char *preserved = showing_preserved_path(work->layers, site);
    return access(preserved, F_OK) != 0 || copy_again(incoming, COPY_OF_STORE, preserved, COPY_OF_STORE, site, err);
}

static bool work_join_site(struct repository_work *work, const struct generation_entry *own, struct error *err)
{
    struct generation *generation = &work->generation;
    struct generation_entry *entry = generation_find(generation, &own->site);
    if (!entry)
        return generation_adopt(generation, &work->own, own, err);
    AUTO_FREE char *start = generation_path(&work->own, &own->site, GENERATION_BASE);
    AUTO_FREE char *end = generation_path(&work->own, &own->site, GENERATION_DRAFT);
    AUTO_FREE char *objects = generation_path(&work->own, &own->site, GENERATION_INCOMING);
    AUTO_FREE char *incoming = generation_path(generation, &own->site, GENERATION_INCOMING);
    return copy_again(incoming, COPY_OF_STORE, objects, COPY_OF_STORE, &own->site, err) &&
           following_add_work(generation, entry, work->tree->workspace, start, end, &work->notes, err);
}

/* Puts the step on top of what the draft holds now, and that on top of the real directories. `stayed` gets what did not
 * land before the step, and may be NULL. */
static bool work_join(struct repository_work *work, struct strings *stayed, struct error *err)
{
    struct tree *tree = work->tree;
    struct generation *generation = &work->generation;
    AUTO_FREE char *folder = path_join(work->folder, "joined");
    AUTO_FREE char *behind = path_join(work->folder, "behind");
    generation_free(generation);
    if (!drafting_lock(tree, false, err))
        return false;
    uint64_t identity = keeping_identity(tree);
    work->joined_to = UINT64_MAX;
    bool copied = keeping_copy(generation, folder, tree, err);
    drafting_unlock(tree);
    copied = copied && missing_note(&work->behind, behind, generation, err);
    for (size_t i = 0; copied && stayed && i < generation->count; i++)
        strings_extend(stayed, &generation->entries[i].stays);
    for (size_t i = 0; copied && i < work->removed.count; i++)
        if (generation_find(generation, &work->removed.items[i]))
            generation_remove(generation, generation_find(generation, &work->removed.items[i]));
    for (size_t i = 0; copied && i < work->own.count; i++)
        copied = work_join_site(work, &work->own.entries[i], err);
    if (!copied)
        return false;
    if (!following_catch_up(generation, tree->workspace, &work->notes, err))
        return error_prefix(err, "git cannot use what the command left in its directory");
    work->joined_to = identity;
    return true;
}

void repository_name_some(struct buf *text, const char *start, const struct strings *names)
{
    for (size_t i = 0; i < size_min(names->count, MAX_NAMED); i++)
        buf_format(text, "%s%.200s", i ? ", " : start, names->items[i]);
    if (names->count > MAX_NAMED)
        buf_format(text, " and %zu more", names->count - MAX_NAMED);
}

void repository_tell_some(struct task *task, const char *start, const struct strings *names)
{
    AUTO_BUF struct buf text = {0};
    repository_name_some(&text, start, names);
    if (!text.len)
        return;
    report_words(task, "", buf_string(&text), ". ");
    report_notice(task, "warning", "%s.", buf_string(&text));
}

static const char *work_find_held(const struct generation *generation)
{
    for (size_t i = 0; i < generation->count; i++)
        if (*generation->entries[i].held)
            return generation->entries[i].held;
    return NULL;
}

static void work_tell_notes(struct repository_work *work, struct task *task)
{
    const char *held = work_find_held(&work->generation);
    if (held)
        strings_take(&work->notes,
                     string_format("The draft's git changes cannot land yet: %s. Until then what was committed outside "
                                   "looks uncommitted here. It comes back if git restores those files.",
                                   held));
    for (size_t i = 0; i < size_min(work->notes.count, MAX_NAMED); i++) {
        report_words(task, "Git: ", work->notes.items[i], " ");
        report_notice(task, "warning", "Git: %s", work->notes.items[i]);
    }
}

static void work_tell_stays(const struct repository_work *work, struct task *task, const struct strings *stayed)
{
    AUTO_STRINGS struct strings names = {0};
    for (size_t i = 0; i < work->generation.count; i++) {
        const struct generation_entry *entry = &work->generation.entries[i];
        for (char **name = entry->stays.items; name && *name; name++)
            if (!strings_contain(stayed, *name))
                strings_take(&names, path_join(string_starts(*name, CARRY_SETTING) ? "" : entry->site.name, *name));
    }
    repository_tell_some(task,
                         "Git's hooks, files and most settings never land, so these hold in the draft only: ", &names);
}

bool repository_harvest(struct repository_work **own, struct task *task, struct error *err)
{
    struct repository_work *work = *own;
    AUTO_STRINGS struct strings left_out = {0};
    AUTO_STRINGS struct strings stayed = {0};
    if (!work)
        return true;
    struct tree *tree = work->tree;
    keeping_take_notes(&work->notes, tree);
    sites_add_modules(&work->sites, tree->layout, work->uppers);
    for (size_t i = 0; i < work->sites.count; i++)
        if (!work_gather(work, &work->sites.items[i], &left_out, err))
            return false;
    for (size_t i = 0; i < work->removed.count; i++)
        if (path_within(work->removed.items[i].name, ".git") && copy_stamp(&work->removed.items[i], tree->layout))
            strings_take(&left_out, string_format("the removal of %s", work->removed.items[i].name));
    bool changed = work->own.count || (work->removed.count && keeping_identity(tree));
    if (changed && !(work_make_folder(work, err) && work_join(work, &stayed, err)))
        return false;
    repository_tell_some(task, "Left out of git's directory: ", &left_out);
    work_tell_stays(work, task, &stayed);
    work_tell_notes(work, task);
    if (changed && (work->generation.count || work->joined_to))
        return true;
    repository_end(work);
    *own = NULL;
    return true;
}

static void work_search_missed_in(struct repository_work *work, const struct generation *now, const struct site *site,
                                  const struct committed_search *search)
{
    const struct generation_entry *entry = generation_find(now, site);
    AUTO_FREE char *shown = showing_path(work->view, site);
    AUTO_FREE char *start = generation_path(now, site, "start");
    AUTO_FREE char *draft = generation_path(now, site, GENERATION_DRAFT);
    AUTO_FREE char *real = generation_path(now, site, "real");
    AUTO_FREE char *job = generation_path(now, site, "job");
    AUTO_FREE char *store = generation_store_path(now, site);
    AUTO_FREE char *preserved = showing_preserved_path(work->layers, site);
    struct carrier_question question = {NULL, site, job, start, draft, .store = store, .incoming = preserved};
    struct error err;
    uint64_t stamp;
    if (!copy_again(start, COPY_TRUSTED, shown, COPY_SHOWN, site, &err))
        return;
    if (entry)
        committed_compare(work->tree->workspace, question, search);
    question.draft = real;
    if ((!entry || *entry->held) && copy_real(&stamp, real, COPY_TRUSTED, site, work->tree->layout, &err))
        committed_compare(work->tree->workspace, question, search);
}

void repository_search_missed(struct repository_work *work, const struct committed_search *search)
{
    AUTO_GENERATION struct generation now = {0};
    CLEANUP(sites_free) struct sites written = {0};
    struct error err;
    for (size_t i = 0; work && work->view && i < work->view->sites.count; i++) {
        const struct site *site = &work->view->sites.items[i];
        if (gathering_fate_of(work->uppers[site->root], site) == GATHERING_CHANGED)
            sites_add(&written, site);
    }
    if (!work || !written.count || !work_make_folder(work, &err) || !repository_catch_up(work->tree, &err) ||
        !drafting_lock(work->tree, false, &err))
        return;
    AUTO_FREE char *folder = path_join(work->folder, "missed");
    bool copied = keeping_copy(&now, folder, work->tree, &err);
    drafting_unlock(work->tree);
    for (size_t i = 0; copied && i < written.count; i++)
        work_search_missed_in(work, &now, &written.items[i], search);
}

void repository_search_committed(struct repository_work *work, const struct committed_search *search)
{
    for (size_t i = 0; work && i < work->own.count; i++) {
        const struct site *site = &work->own.entries[i].site;
        AUTO_FREE char *job = generation_path(&work->own, site, "job");
        AUTO_FREE char *start = generation_path(&work->own, site, GENERATION_BASE);
        AUTO_FREE char *end = generation_path(&work->own, site, GENERATION_DRAFT);
        AUTO_FREE char *incoming = generation_path(&work->own, site, GENERATION_INCOMING);
        committed_compare(work->tree->workspace,
                          (struct carrier_question){NULL, site, job, start, end, .incoming = incoming}, search);
    }
}

bool repository_begin_landing(struct repository_work **own, struct tree *tree, bool partial, struct strings *remarks,
                              struct error *err)
{
    struct repository_work *work = work_new(tree);
    bool read = keeping_catch_up(tree, false, err) && keeping_read(&work->generation, tree, err);
    const char *held = read ? work_find_held(&work->generation) : NULL;
    bool holds = read && generation_holds(&work->generation);
    if (holds && (held || partial))
        strings_take(remarks, string_format("The commits and other git changes stay in the draft: %s.",
                                            held ? held : "they land only with all of its files"));
    *own = holds && !held && !partial ? work : NULL;
    if (!*own)
        repository_end(work);
    return read;
}

bool repository_must_wait(const struct repository_work *work, bool may_be_under_way)
{
    for (size_t i = 0; work && !may_be_under_way && i < work->generation.count; i++)
        if (*work->generation.entries[i].under_way)
            return true;
    return work && work_find_held(&work->generation);
}

void repository_list_added_by(struct strings *names, const struct repository_work *work)
{
    if (work)
        generation_list_added(names, &work->generation);
}

static bool work_propose_site(struct repository_work *work, struct generation_entry *entry, const struct changes *files,
                              struct error *err)
{
    size_t count = work->effects.changes.count;
    if (!following_derive(&work->generation, entry, work->tree->workspace, err))
        return false;
    git_effects_add(&work->effects, work->tree, &work->generation, entry, files);
    if (!files)
        return true;
    if (entry->fresh)
        git_effects_add_directory(&work->effects, &entry->site, true);
    else if (count == work->effects.changes.count)
        git_effects_add_settings(&work->effects, &entry->site);
    generation_label(&work->text, &entry->site, view_of(entry->fresh ? "a new repository" : ""));
    generation_label(&work->text, &entry->site, buf_view(&entry->derived.text));
    return true;
}

bool repository_propose(struct repository_work *work, const struct changes *files, struct error *err)
{
    if (!work)
        return true;
    work->lands = files && generation_holds(&work->generation);
    if (!work->folder && !drafting_lock(work->tree, false, err))
        return false;
    bool proposed = true;
    for (size_t i = 0; proposed && i < work->generation.count; i++) {
        struct generation_entry *entry = &work->generation.entries[i];
        if (*entry->text && (work->lands || generation_find(&work->own, &entry->site)))
            proposed = work_propose_site(work, entry, work->lands ? files : NULL, err);
    }
    if (!work->folder) {
        following_forget_derived(&work->generation);
        drafting_unlock(work->tree);
    }
    if (work->lands)
        return proposed;
    for (size_t i = 0; i < work->own.count + work->removed.count; i++)
        git_effects_add_directory(
            &work->effects,
            i < work->own.count ? &work->own.entries[i].site : &work->removed.items[i - work->own.count], false);
    generation_describe(&work->text, &work->generation);
    return proposed;
}

bool repository_lands(const struct repository_work *work)
{
    return work && work->lands;
}

void repository_keep_back(struct repository_work *work)
{
    if (work)
        work->lands = false;
}

size_t repository_report(struct repository_work *work, struct task *task)
{
    return work ? git_effects_report(&work->effects, work->tree, task, !work->lands) : 0;
}

bool repository_has_forbidden(const struct repository_work *work)
{
    return work && work->effects.forbidden;
}

void repository_summarise(cJSON *summary, const struct repository_work *work)
{
    if (work && work->text.len)
        json_set_view(summary, "git", view_trim(view_slice(buf_view(&work->text), 0, MAX_TEXT)));
}

void repository_phrase(struct buf *words, const struct repository_work *work, bool landed)
{
    if (work && work->lands == landed && work->text.len)
        buf_format(words, "%sgit's changes", words->len ? "; " : "");
}

const struct changes *repository_prepare(struct repository_work *work, struct error *err)
{
    /* Another process may have caught the draft up, which leaves its work as it was. */
    if (!work->folder)
        generation_free(&work->generation);
    bool current = work->folder ? work->joined_to == keeping_identity(work->tree) || work_join(work, NULL, err)
                                : keeping_read(&work->generation, work->tree, err);
    if (current && delivery_prepare(&work->delivery, work->tree, &work->generation, &work->effects, err))
        return &work->delivery.changes;
    delivery_finish(&work->delivery, work->tree, &work->generation, false, NULL);
    work->lands = false;
    return NULL;
}

/* A landing with --yes shows no request, which is where these are listed. */
static void work_remark_on_only_in_git(struct strings *remarks, const struct git_effects *effects)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_BUF struct buf text = {0};
    struct map named = {0};
    for (size_t i = 0; i < effects->changes.count; i++) {
        const char *name = effects->changes.items[i].place.name;
        if (!effects->items[i].shown || map_has(&named, view_of(name)))
            continue;
        (void)map_slot(&named, view_of(name));
        strings_add(&names, name);
    }
    map_free(&named, NULL);
    strings_sort(&names);
    repository_name_some(&text, "A version of these has landed only in git, and not in your work tree: ", &names);
    if (text.len)
        strings_take(remarks, string_format("%s.", buf_string(&text)));
}

void repository_conclude(struct repository_work *work, bool landed, struct strings *remarks)
{
    if (!repository_lands(work))
        return;
    struct tree *tree = work->tree;
    delivery_finish(&work->delivery, tree, &work->generation, landed, remarks);
    work->landed = landed;
    if (landed && !work->folder)
        work_remark_on_only_in_git(remarks, &work->effects);
    /* The draft finds that the real directories have its work. If this fails, the next catch-up does. */
    AUTO_STRINGS struct strings repeated = {0};
    struct error err;
    if (landed && work->folder) {
        following_forget_landed(&work->generation);
        /* A generation that a failure has left half done is joined anew if it is folded. */
        if (!following_catch_up(&work->generation, tree->workspace, &repeated, &err))
            work->joined_to = UINT64_MAX;
    } else if (landed && keeping_catch_up(tree, true, &err)) {
        keeping_tidy(tree);
    }
}

bool repository_needs_fold(const struct repository_work *work)
{
    return work && work->folder && (work->generation.count || keeping_identity(work->tree));
}

bool repository_fold(struct repository_work *work, struct revision *revision, struct error *err)
{
    return !repository_needs_fold(work) ||
           ((work->joined_to == keeping_identity(work->tree) || work_join(work, NULL, err)) &&
            keeping_add(&work->generation, revision, work->tree, err));
}

void repository_folded(struct repository_work *work)
{
    if (!work || !work->folder)
        return;
    missing_restore(work->tree, &work->behind, &work->generation);
    if (work->landed)
        keeping_tidy(work->tree);
    keeping_refresh_indexes(work->tree);
}
