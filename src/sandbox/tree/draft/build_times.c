#include "sandbox/tree/draft/build_times.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "sandbox/tree/draft/output.h"
#include "sandbox/tree/state.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/traversal.h"

#include <fcntl.h>
#include <stdlib.h>

/* The second of January 1980, since a zip file can hold no earlier year. */
#define LONG_AGO_NS (INT64_C(315619200) * NS_PER_SECOND)

struct timed {
    int64_t modified_ns;
    void *subject;
};

static int build_times_compare(const void *left, const void *right)
{
    int64_t first = ((const struct timed *)left)->modified_ns;
    int64_t second = ((const struct timed *)right)->modified_ns;
    return (first > second) - (first < second);
}

/* One source may have been made from another, so the new times keep the order of the old ones. */
static void build_times_advance(const struct tree *tree, struct timed *files, size_t count)
{
    if (!count)
        return;
    qsort(files, count, sizeof *files, build_times_compare);
    int64_t time_ns = drafting_now_ns(tree);
    int64_t previous_ns = INT64_MIN;
    for (struct timed *file = files; file != END_OF(files, count); file++) {
        time_ns += file->modified_ns != previous_ns;
        previous_ns = file->modified_ns;
        file->modified_ns = time_ns;
    }
}

/* Object code is output even where git does not ignore it. */
static void build_times_consider(struct output_rules *rules, int folder, const char *leaf, const char *name,
                                 int64_t since_ns, int64_t *newest_ns)
{
    struct stat status;
    if (fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        status_modified_ns(&status) <= *newest_ns || status_modified_ns(&status) < since_ns)
        return;
    if (output_unit(rules, name, false) > 0 || node_is_object_code(folder, leaf))
        *newest_ns = status_modified_ns(&status);
}

void build_times_note(struct tree *tree, const struct outside_listener *heard)
{
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    size_t position = 0;
    tree->draft->unsearched |= heard->everything;
    for (const struct map_entry *entry; (entry = map_next(&heard->names, &position));) {
        const char *leaf;
        AUTO_FD int parent = beneath_parent(tree->layout->roots[0].fd, entry->key, &leaf);
        if (parent >= 0)
            build_times_consider(&rules, parent, leaf, entry->key, 0, &tree->draft->built_ns);
    }
}

static void build_times_search(struct tree *tree, int64_t since_ns, int64_t *newest_ns)
{
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    CLEANUP(traversal_release) struct traversal walk = {0};
    if (!traversal_start(&walk, &tree->layout->roots[0], "", ""))
        return;
    for (struct traversal_entry entry; traversal_next(&walk, &entry);)
        if (entry.kind == NODE_FILE)
            build_times_consider(&rules, entry.folder, entry.leaf, entry.name, since_ns, newest_ns);
        else if (entry.kind == NODE_FOLDER && !string_equal(entry.name, ".git"))
            (void)!traversal_enter(&walk, &entry);
}

/* Those that stand in for a real file, or may be the source of output that is there already. */
static size_t build_times_list_sources(struct timed *files, const struct manifest *manifest)
{
    size_t count = 0;
    size_t position = 0;
    for (const struct map_entry *entry; (entry = map_next(&manifest->paths, &position));) {
        struct draft_path *path = entry->value;
        struct stat status;
        if (path->held.kind == HELD_SOURCE && path->held.now.kind == NODE_FILE && !path->held.now.compiled &&
            fstatat(manifest->layer, path->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            files[count++] = (struct timed){status_modified_ns(&status), path};
    }
    return count;
}

void build_times_renew(struct tree *tree)
{
    struct draft *draft = tree->draft;
    if (!draft->manifest.sources || (!draft->unsearched && !draft->built_ns))
        return;
    AUTO_FREE struct timed *files = memory_new(draft->manifest.sources, sizeof *files);
    size_t count = build_times_list_sources(files, &draft->manifest);
    /* A source that was moved or unpacked keeps an old time, and output from before the draft took it says nothing. */
    int64_t oldest_ns = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t since_ns = ((const struct draft_path *)files[i].subject)->held.since_ns;
        int64_t taken_ns = since_ns > files[i].modified_ns ? since_ns : files[i].modified_ns;
        oldest_ns = taken_ns < oldest_ns ? taken_ns : oldest_ns;
    }
    if (draft->unsearched && count)
        build_times_search(tree, oldest_ns, &draft->built_ns);
    size_t stale = 0;
    for (size_t i = 0; i < count; i++)
        if (files[i].modified_ns <= draft->built_ns)
            files[stale++] = files[i];
    build_times_advance(tree, files, stale);
    for (size_t i = 0; i < stale; i++) {
        const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(files[i].modified_ns)};
        (void)utimensat(draft->manifest.layer, ((const struct draft_path *)files[i].subject)->name, times,
                        AT_SYMLINK_NOFOLLOW);
    }
    draft->unsearched = false;
    draft->built_ns = 0;
}

void build_times_renew_in(const struct tree *tree, int copy)
{
    if (!drafting_has_layer(tree))
        return;
    AUTO_FREE struct timed *files = memory_new(tree->draft->manifest.sources + 1, sizeof *files);
    size_t count = build_times_list_sources(files, &tree->draft->manifest);
    build_times_advance(tree, files, count);
    for (size_t i = 0; i < count; i++) {
        const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(files[i].modified_ns)};
        const char *leaf;
        AUTO_FD int folder = beneath_parent(copy, ((const struct draft_path *)files[i].subject)->name, &leaf);
        (void)(folder >= 0 && utimensat(folder, leaf, times, AT_SYMLINK_NOFOLLOW) == 0);
    }
}

static bool build_times_is_new_source(const struct change *change)
{
    return change->after.kind == NODE_FILE && change->unit < 0 && !change->after.compiled &&
           !node_same_content(&change->before, &change->after);
}

static bool build_times_is_product(const struct change *change)
{
    return change->source && (change->unit > 0 || change->after.compiled);
}

/* Only those whose time lies in that span. */
static void build_times_stamp_within(const struct tree *tree, struct changes *changes, int64_t from_ns, int64_t to_ns)
{
    AUTO_FREE struct timed *files = memory_new(changes->count + 1, sizeof *files);
    size_t count = 0;
    for (struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++)
        if (build_times_is_new_source(change) && change->after.modified_ns >= from_ns &&
            change->after.modified_ns <= to_ns)
            files[count++] = (struct timed){change->after.modified_ns, change};
    build_times_advance(tree, files, count);
    for (size_t i = 0; i < count; i++) {
        struct change *change = files[i].subject;
        change->modified = timespec_of(files[i].modified_ns);
        change->after.modified_ns = files[i].modified_ns;
    }
}

void build_times_stamp(const struct tree *tree, struct changes *changes)
{
    build_times_stamp_within(tree, changes, INT64_MIN, INT64_MAX);
}

bool build_times_has_product(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        if (build_times_is_product(&changes->items[i]))
            return true;
    return false;
}

/* A later time would have the step's own output made again, so with output it is given only where it is needed. */
void build_times_stamp_step(struct tree *tree, struct changes *changes, int64_t began_ns)
{
    int64_t oldest_ns = INT64_MAX;
    int64_t built_ns = 0;
    for (const struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++)
        if (build_times_is_new_source(change) && change->after.modified_ns >= began_ns &&
            change->after.modified_ns < oldest_ns)
            oldest_ns = change->after.modified_ns;
    bool builds = build_times_has_product(changes);
    if (builds && oldest_ns != INT64_MAX)
        build_times_search(tree, oldest_ns, &built_ns);
    if (!builds || built_ns)
        build_times_stamp_within(tree, changes, began_ns, drafting_now_ns(tree));
}

static void build_times_set_back(int folder, const char *leaf, int64_t time_ns)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(time_ns)};
    struct stat status;
    if (fstatat(folder, leaf, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
        status_modified_ns(&status) > time_ns)
        (void)utimensat(folder, leaf, times, AT_SYMLINK_NOFOLLOW);
}

static void build_times_set_back_below(const char *path, int64_t time_ns)
{
    CLEANUP(traversal_release) struct traversal walk = {0};
    AUTO_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || !traversal_start(&walk, &(struct root){.fd = folder}, "", ""))
        return;
    for (struct traversal_entry entry; traversal_next(&walk, &entry);)
        if (entry.kind == NODE_FOLDER)
            (void)!traversal_enter(&walk, &entry);
        else
            build_times_set_back(entry.folder, entry.leaf, time_ns);
}

int64_t build_times_first_save(struct tree *tree, const struct strings *saved, int64_t began_ns)
{
    AUTO_OUTPUT_RULES struct output_rules rules = output_rules_of(tree, -1);
    const struct stack real = stack_of_real(&tree->layout->roots[0]);
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < saved->count; i++) {
        struct stat status;
        if (output_unit(&rules, saved->items[i], false) <= 0 && stack_look(&real, saved->items[i], &status) &&
            status_modified_ns(&status) >= began_ns && status_modified_ns(&status) < first_ns)
            first_ns = status_modified_ns(&status);
    }
    return first_ns;
}

void build_times_precede(struct changes *changes, int64_t saved_ns)
{
    int64_t time_ns = saved_ns - 1;
    for (struct change *change = changes->items; change != END_OF(changes->items, changes->count); change++) {
        if (!build_times_is_product(change))
            continue;
        if (change->after.kind == NODE_FOLDER)
            build_times_set_back_below(change->source, time_ns);
        else
            build_times_set_back(AT_FDCWD, change->source, time_ns);
        if (change->after.modified_ns > time_ns) {
            change->after.modified_ns = time_ns;
            change->modified = timespec_of(time_ns);
        }
    }
}

static bool build_times_leaves_source(const struct manifest *manifest, const struct changes *changes)
{
    struct map landing = {0};
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (node_same_content(&change->after, &manifest_held(manifest, change->place.name)->now))
            (void)map_slot(&landing, view_of(change->place.name));
    }
    bool leaves = false;
    size_t position = 0;
    for (const struct map_entry *entry; !leaves && (entry = map_next(&manifest->paths, &position));) {
        const struct held *held = &((const struct draft_path *)entry->value)->held;
        leaves = held->kind == HELD_SOURCE && (held->now.kind == NODE_FILE || held->base.kind == NODE_FILE) &&
                 !map_has(&landing, view_of(entry->key));
    }
    map_free(&landing, NULL);
    return leaves;
}

void build_times_age_output(const struct tree *tree, struct changes *changes)
{
    if (!build_times_leaves_source(&tree->draft->manifest, changes))
        return;
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        if (change->after.kind == NODE_FILE && (change->unit > 0 || change->after.compiled)) {
            change->after.modified_ns = LONG_AGO_NS;
            change->modified = timespec_of(LONG_AGO_NS);
        }
    }
}
