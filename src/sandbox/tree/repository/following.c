#include "sandbox/tree/repository/following.h"

#include "core/os/file.h"
#include "sandbox/tree/repository/copy.h"
#include "sandbox/tree/workspace/roots.h"

#include <fcntl.h>
#include <stdio.h>

/* A real directory's stamp is odd. The first stands for none, and the second has the next catch-up try again. */
enum { STAMP_OF_NONE = 2, STAMP_OF_FAILURE = 4 };

static uint64_t following_stamp(const struct generation_entry *entry, const struct layout *layout)
{
    uint64_t stamp = copy_stamp(&entry->site, layout);
    return stamp ? stamp : STAMP_OF_NONE;
}

bool following_is_due(const struct generation *generation, const struct layout *layout)
{
    for (size_t i = 0; i < generation->count; i++)
        if (generation->entries[i].stamp != following_stamp(&generation->entries[i], layout))
            return true;
    return false;
}

static bool following_replace(const char *path, const char *replacement, struct error *err)
{
    return tree_remove(AT_FDCWD, path, err) &&
           (rename(replacement, path) == 0 || error_errno(err, "cannot replace %s", path));
}

/* Carries what lies between `base` and `draft` onto `real`, and makes the result the entry's draft unless it is held.
 * With `new_base`, `real` then takes the place of `base`. */
static bool following_carry(struct carrier_answer *answer, const struct generation *generation,
                            struct generation_entry *entry, struct workspace *workspace,
                            struct carrier_question question, bool new_base, struct error *err)
{
    const struct site *site = &entry->site;
    AUTO_FREE char *job = generation_path(generation, site, "job");
    AUTO_FREE char *result = path_join(job, CARRY_RESULT);
    AUTO_FREE char *made = path_join(job, CARRY_MADE);
    AUTO_FREE char *own = generation_path(generation, site, GENERATION_DRAFT);
    AUTO_FREE char *store = generation_store_path(generation, site);
    AUTO_FREE char *incoming = generation_path(generation, site, GENERATION_INCOMING);
    question.purpose = new_base ? CARRY_FOLLOW : CARRY_JOIN;
    question.site = site;
    question.folder = job;
    question.store = store;
    question.incoming = incoming;
    bool carried = carrier_ask(answer, workspace, &question, err);
    if (carried && !answer->held) {
        carried = copy_again(incoming, COPY_OF_STORE, made, COPY_OF_STORE, site, err) &&
                  following_replace(own, result, err) &&
                  (!new_base || following_replace(question.base, question.real, err));
        entry->torn = !carried;
    }
    (void)!tree_remove(AT_FDCWD, job, NULL);
    return carried;
}

static void following_note(struct strings *notes, const struct site *site, const struct strings *said)
{
    for (size_t i = 0; i < said->count; i++) {
        AUTO_BUF struct buf note = {0};
        generation_label(&note, site, view_of(said->items[i]));
        strings_take(notes, view_copy(view_trim(buf_view(&note))));
    }
}

bool following_add_work(struct generation *generation, struct generation_entry *entry, struct workspace *workspace,
                        const char *start, const char *end, struct strings *notes, struct error *err)
{
    AUTO_FREE char *own = generation_path(generation, &entry->site, GENERATION_DRAFT);
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    AUTO_STRINGS struct strings since = {0};
    entry->stamp = 0;
    if (!copy_compare(&since, start, own, &entry->site, err))
        return false;
    if (!since.count)
        return tree_remove(AT_FDCWD, own, err) && copy_again(own, COPY_TRUSTED, end, COPY_TRUSTED, &entry->site, err);
    if (!following_carry(&answer, generation, entry, workspace,
                         (struct carrier_question){.base = start, .draft = end, .real = own}, false, err))
        return false;
    following_note(notes, &entry->site, &answer.notes);
    return !answer.held || error_set(err, ERROR_STALE,
                                     "conflict: %s changed in the draft while the command ran, in the "
                                     "middle of a merge or rebase; run the command again",
                                     entry->site.name);
}

bool following_derive(const struct generation *generation, struct generation_entry *entry, struct workspace *workspace,
                      struct error *err)
{
    const struct site *site = &entry->site;
    uint64_t stamp = copy_stamp(site, &workspace->layout);
    if (entry->is_derived && entry->derived_for == stamp)
        return true;
    AUTO_FREE char *base = generation_path(generation, site, GENERATION_BASE);
    AUTO_FREE char *draft = generation_path(generation, site, GENERATION_DRAFT);
    AUTO_FREE char *incoming = generation_path(generation, site, GENERATION_INCOMING);
    AUTO_FREE char *store = generation_store_path(generation, site);
    AUTO_FREE char *real = generation_path(generation, site, FOLLOWING_REAL);
    AUTO_FREE char *job = generation_path(generation, site, FOLLOWING_JOB);
    AUTO_STRINGS struct strings moved = {0};
    bool fresh = entry->fresh && !stamp;
    carrier_answer_free(&entry->derived);
    entry->is_derived = false;
    entry->derived_for = 0;
    if (!(fresh ? tree_remove(AT_FDCWD, real, err) && copy_again(real, COPY_TRUSTED, base, COPY_TRUSTED, site, err)
                : copy_real(&entry->derived_for, real, COPY_TRUSTED, site, &workspace->layout, err)) ||
        !copy_compare(&moved, base, real, site, err))
        return false;
    const struct carrier_question question = {
        fresh ? CARRY_LAND_NEW : CARRY_LAND, site, job, moved.count ? base : real, draft, real, store, incoming};
    entry->is_derived = carrier_ask(&entry->derived, workspace, &question, err);
    return entry->is_derived;
}

void following_forget_derived(struct generation *generation)
{
    for (struct generation_entry *entry = generation->entries; entry != END_OF(generation->entries, generation->count);
         entry++) {
        AUTO_FREE char *folder = generation_path(generation, &entry->site, FOLLOWING_DERIVED);
        (void)!tree_remove(AT_FDCWD, folder, NULL);
        carrier_answer_free(&entry->derived);
        entry->is_derived = false;
    }
}

/* The base stands in for the real side, so that nothing of the person's holds the answer back. */
void following_list_changed(struct strings *names, const struct generation *generation,
                            const struct generation_entry *entry, struct workspace *workspace)
{
    const struct site *site = &entry->site;
    AUTO_FREE char *base = generation_path(generation, site, GENERATION_BASE);
    AUTO_FREE char *draft = generation_path(generation, site, GENERATION_DRAFT);
    AUTO_FREE char *store = generation_store_path(generation, site);
    AUTO_FREE char *job = generation_path(generation, site, "job");
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    const struct carrier_question question = {
        entry->fresh ? CARRY_LAND_NEW : CARRY_LAND, site, job, base, draft, base, .store = store};
    bool answered = carrier_ask(&answer, workspace, &question, &(struct error){0});
    (void)!tree_remove(AT_FDCWD, job, NULL);
    struct view rest = buf_view(&answer.fields);
    struct view value;
    for (char tag; answered && field_next_tagged(&rest, &tag, &value);) {
        AUTO_FREE char *path = tag == CARRY_VERSION ? field_take(&value) : NULL;
        if (path)
            strings_take(names, path_join(site->work_tree, path));
    }
}

static bool following_has_only_landed(const struct generation *generation, const struct generation_entry *entry)
{
    static const char *const landing[] = {"HEAD", "index", "packed-refs", "refs", "logs"};
    AUTO_FREE char *base = generation_path(generation, &entry->site, GENERATION_BASE);
    AUTO_FREE char *draft = generation_path(generation, &entry->site, GENERATION_DRAFT);
    AUTO_STRINGS struct strings names = {0};
    if (!*entry->text || entry->stays.count || !copy_compare(&names, base, draft, &entry->site, NULL))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *local = path_below(names.items[i], entry->site.own);
        size_t row = 0;
        while (row < COUNT_OF(landing) && !path_within(local ? local : names.items[i], landing[row]))
            row++;
        if (row == COUNT_OF(landing))
            return false;
    }
    return true;
}

void following_forget_landed(struct generation *generation)
{
    for (size_t i = generation->count; i-- > 0;)
        if (following_has_only_landed(generation, &generation->entries[i]))
            generation_remove(generation, &generation->entries[i]);
}

/* Works out the entry's words. */
static bool following_describe(struct generation *generation, struct generation_entry *entry,
                               struct workspace *workspace, struct error *err)
{
    const struct carrier_answer *answer = &entry->derived;
    entry->is_derived = false;
    if (!following_derive(generation, entry, workspace, err) ||
        !generation_write_added(generation, &entry->site, buf_view(&answer->added), err))
        return false;
    AUTO_FREE char *text = string_format("%s%s", entry->fresh ? "a new repository\n" : "", buf_string(&answer->text));
    string_replace(&entry->held, answer->held ? answer->held : "");
    string_replace(&entry->under_way, answer->under_way ? answer->under_way : "");
    if (answer->held)
        return true;
    string_replace(&entry->text, text);
    strings_free(&entry->stays);
    strings_extend(&entry->stays, &answer->stays);
    return true;
}

/* Sets `spent` if nothing of the draft's is left. */
static bool following_move_base(bool *spent, bool *changed, struct generation *generation,
                                struct generation_entry *entry, struct workspace *workspace, struct strings *notes,
                                struct error *err)
{
    const struct site *site = &entry->site;
    AUTO_FREE char *base = generation_path(generation, site, GENERATION_BASE);
    AUTO_FREE char *draft = generation_path(generation, site, GENERATION_DRAFT);
    AUTO_FREE char *real = generation_path(generation, site, "real");
    AUTO_FREE char *job = generation_path(generation, site, "job");
    AUTO_CARRIER_ANSWER struct carrier_answer answer = {0};
    AUTO_STRINGS struct strings left = {0};
    if (!copy_real(&entry->stamp, real, COPY_TRUSTED, site, &workspace->layout, err))
        return false;
    bool moved = entry->fresh || !carrier_finds_same(workspace, site, job, base, real);
    entry->fresh = false;
    *changed |= moved;
    if (moved && !following_carry(&answer, generation, entry, workspace,
                                  (struct carrier_question){.base = base, .draft = draft, .real = real}, true, err))
        return false;
    following_note(notes, site, &answer.notes);
    if (!tree_remove(AT_FDCWD, real, err) || !tree_remove(AT_FDCWD, job, err) ||
        !copy_compare(&left, base, draft, site, err))
        return false;
    *spent = !left.count;
    return true;
}

static bool following_has_objects(const struct generation *generation, const struct generation_entry *entry)
{
    AUTO_FREE char *objects = generation_path(generation, &entry->site, GENERATION_INCOMING "/objects");
    AUTO_STRINGS struct strings names = {0};
    return folder_list(&names, objects, NULL) && names.count;
}

bool following_catch_up(struct generation *generation, struct workspace *workspace, struct strings *notes,
                        struct error *err)
{
    for (size_t i = generation->count; i-- > 0;) {
        struct generation_entry *entry = &generation->entries[i];
        uint64_t stamp = following_stamp(entry, &workspace->layout);
        bool untried = !entry->stamp;
        bool changed = untried || *entry->held;
        bool spent = stamp == STAMP_OF_NONE && !entry->fresh;
        if (stamp == entry->stamp)
            continue;
        if (spent && *entry->text)
            strings_take(notes, string_format("%s was removed outside, and the draft's changes to it with that.",
                                              entry->site.name));
        entry->stamp = stamp;
        bool followed =
            stamp == STAMP_OF_NONE || following_move_base(&spent, &changed, generation, entry, workspace, notes, err);
        /* An object that nothing names yet may be named by the next step. */
        if (followed && spent && !(untried && stamp != STAMP_OF_NONE && following_has_objects(generation, entry))) {
            generation_remove(generation, entry);
        } else if (!followed || (changed && !following_describe(generation, entry, workspace, err))) {
            if (untried || entry->torn || err->kind != ERROR_FAILED)
                return false;
            string_replace(&entry->held, err->message);
            entry->stamp = STAMP_OF_FAILURE;
        }
    }
    return true;
}
