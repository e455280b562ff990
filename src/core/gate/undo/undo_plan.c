#include "core/gate/undo/undo_plan.h"

#include "core/gate/files/git_changes.h"
#include "core/gate/state.h"
#include "core/gate/undo/undo_git.h"

#include <stdlib.h>

enum { MAX_NAMED = 5 };
/* Old content is held in memory, and checked, up to these sizes. Landing copies the rest from the store. */
#define MAX_LOADED_FILE MIB(4)
#define MAX_LOADED MIB(64)

enum fate {
    FATE_RESTORED,
    FATE_SKIPPED, /* left without a word */
    FATE_MERGED,
    FATE_DELETED,
    FATE_UNKEPT,
    FATE_UNCHECKED,
    FATE_OCCUPIED,
    FATE_GIT_MOVED,
    FATE_REFS_MOVED,
    FATE_REPOSITORY,
    FATE_CONFLICT,
    FATE_COUNT,
};

static const char *const remarks[FATE_COUNT] = {
    [FATE_MERGED] = "Later edits were kept in",
    [FATE_DELETED] = "Deleted since, and left so:",
    [FATE_UNKEPT] = "Not restored, because no copy was kept:",
    [FATE_UNCHECKED] = "Left as it is, because it is too large to check for later edits:",
    [FATE_OCCUPIED] = "Folders that hold other files stay:",
    [FATE_GIT_MOVED] = "Left as it is, because git has changed it since:",
    [FATE_REFS_MOVED] = "The refs and the index were left as they are, because a ref has moved since:",
    [FATE_REPOSITORY] = "A new repository stays, because git objects are never removed:",
};

/* One name, on its way back through the records. */
struct target {
    struct change change; /* `before` is what stands there now, and `after` what should */
    enum fate fate;
    enum git_part part;
    enum path_class class;
    bool loaded; /* `change.content` is that of `after` */
};

struct planner {
    struct gate *gate;
    const struct undo_store *store;
    struct map targets;
    struct strings names;
    struct map frozen; /* git directories that are left alone */
};

static void target_free(void *value)
{
    struct target *target = value;
    place_free(&target->change.place);
    buf_free(&target->change.content);
    free(target->change.source);
    free(target);
}

static void planner_free(struct planner *planner)
{
    map_free(&planner->targets, target_free);
    map_free(&planner->frozen, NULL);
    strings_free(&planner->names);
}

void undo_plan_free(struct undo_plan *plan)
{
    changes_free(&plan->changes);
    strings_free(&plan->remarks);
}

static struct target *target_at(const struct planner *planner, size_t index)
{
    return map_get(&planner->targets, view_of(planner->names.items[index]));
}

static bool find_target(struct target **found, struct planner *planner, const struct undo_entry *entry,
                        struct error *err)
{
    *found = map_get(&planner->targets, view_of(entry->name));
    if (*found)
        return true;
    struct view directory;
    struct target *target = *found = memory_new(1, sizeof *target);
    *map_slot(&planner->targets, view_of(entry->name)) = target;
    strings_add(&planner->names, entry->name);
    target->part = undo_git_part(entry->name, &directory);
    target->class = path_classify(&planner->gate->rules, entry->name, entry->after.kind == NODE_FOLDER, NULL);
    /* Of a denied path nothing is learnt. It goes to the judge as it was recorded, and is refused there. */
    target->change = (struct change){.place = undo_place(planner->gate, entry->name), .before = entry->after};
    if (target->class != PATH_DENIED &&
        !undo_examine(planner->gate, &target->change.before, &target->change.place, err))
        return false;
    target->change.after = target->change.before;
    return true;
}

static bool load_wanted(struct buf *bytes, const struct planner *planner, const struct target *target)
{
    const struct change *change = &target->change;
    struct gate *gate = planner->gate;
    struct error err;
    if (target->loaded) {
        buf_append(bytes, buf_view(&change->content));
        return true;
    }
    if (!node_same_content(&change->after, &change->before))
        return undo_store_get(planner->store, bytes, &change->after, &err);
    struct reading reading = {0};
    bool read = gate->parts->workspace->read(gate->workspace, &reading, &change->place, 1, &gate->rules, &err);
    *bytes = reading.bytes;
    return read && digest_equal(&reading.node.digest, &change->before.digest);
}

static bool is_mergeable(const struct node *node)
{
    return node->kind == NODE_FILE && node->size <= UNDO_MAX_MERGED;
}

static bool merge(const struct planner *planner, struct target *target, const struct undo_entry *entry)
{
    struct gate *gate = planner->gate;
    struct change *change = &target->change;
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf edited = {0};
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf merged = {0};
    struct error err;
    if (!path_is_readable(target->class) || !is_mergeable(&entry->before) || !is_mergeable(&entry->after) ||
        !is_mergeable(&change->after) || !undo_store_get(planner->store, &base, &entry->after, &err) ||
        !undo_store_get(planner->store, &old, &entry->before, &err) || !load_wanted(&edited, planner, target))
        return false;
    AUTO_BUF struct buf texts = {0};
    field_add(&texts, buf_view(&base));
    field_add(&texts, buf_view(&edited));
    field_add(&texts, buf_view(&old));
    const struct git_question question = {.job = "merge", .input = buf_view(&texts)};
    if (!gate->parts->workspace->ask_git(gate->workspace, &merged, &question, &err))
        return false;
    buf_truncate(&change->content, 0);
    buf_append(&change->content, buf_view(&merged));
    change->after.size = merged.len;
    change->after.digest = digest_of(buf_view(&merged));
    target->loaded = true;
    return true;
}

/* `git status` rewrites the index with new file times, which moves nothing. */
static bool is_same_index(const struct planner *planner, const struct target *target, const struct undo_entry *entry)
{
    struct change change = {.place = target->change.place, .before = target->change.before, .after = entry->after};
    bool same = target->part == GIT_PART_INDEX && entry->after.kind == NODE_FILE &&
                node_same_content(&target->change.after, &target->change.before) &&
                undo_store_get(planner->store, &change.content, &entry->after, &(struct error){0}) &&
                git_index_is_refreshed(planner->gate, &change);
    buf_free(&change.content);
    return same;
}

static void want(struct target *target, const struct node *node)
{
    unsigned mode = target->change.after.kind == node->kind ? target->change.after.mode : node->mode;
    target->change.after = *node;
    target->change.after.mode = mode;
    target->loaded = false;
    buf_truncate(&target->change.content, 0);
}

static enum fate take_back_content(const struct planner *planner, struct target *target, const struct undo_entry *entry)
{
    const struct node *wanted = &target->change.after;
    if (entry->unkept && target->part != GIT_PART_OBJECT)
        return FATE_UNKEPT;
    if (node_same_content(&entry->before, &entry->after) || node_same_content(wanted, &entry->before))
        return target->fate;
    if (target->part == GIT_PART_OBJECT && (wanted->kind != NODE_ABSENT || entry->unkept))
        return target->fate;
    if (node_same_content(wanted, &entry->after) || is_same_index(planner, target, entry)) {
        want(target, &entry->before);
        return target->fate;
    }
    if (target->part != GIT_PART_NONE)
        return target->part == GIT_PART_REF ? FATE_REFS_MOVED : FATE_GIT_MOVED;
    if (wanted->kind == NODE_ABSENT)
        return FATE_DELETED;
    if (entry->after.kind == NODE_FILE && !entry->after.digest.hex[0])
        return FATE_UNCHECKED;
    return merge(planner, target, entry) ? FATE_MERGED : FATE_CONFLICT;
}

static bool is_going_back(const struct target *target)
{
    return target->fate == FATE_RESTORED || target->fate == FATE_MERGED;
}

static bool take_back(struct planner *planner, const struct undo_entry *entry, struct error *err)
{
    struct target *target;
    struct view directory;
    if (undo_git_part(entry->name, &directory) == GIT_PART_OBJECT && entry->before.kind == NODE_ABSENT)
        return true;
    if (!find_target(&target, planner, entry, err))
        return false;
    /* A name that the older records end by removing is in no conflict with having been deleted. */
    if (target->fate == FATE_DELETED && entry->before.kind == NODE_ABSENT)
        target->fate = FATE_RESTORED;
    if (!is_going_back(target))
        return true;
    struct node *wanted = &target->change.after;
    if (view_is(directory, entry->name) && wanted->kind == NODE_FOLDER && entry->before.kind == NODE_ABSENT)
        target->fate = FATE_REPOSITORY;
    else
        target->fate = take_back_content(planner, target, entry);
    if (target->fate == FATE_REPOSITORY || target->fate == FATE_REFS_MOVED)
        (void)map_slot(&planner->frozen, directory);
    if (wanted->kind == entry->before.kind && wanted->kind == entry->after.kind && wanted->mode == entry->after.mode)
        wanted->mode = entry->before.mode;
    return true;
}

static void leave_frozen(const struct planner *planner, struct target *target)
{
    struct view directory;
    if (undo_git_part(target->change.place.name, &directory) > GIT_PART_OBJECT &&
        map_has(&planner->frozen, directory) && target->fate != FATE_REFS_MOVED)
        target->fate = FATE_SKIPPED;
}

/* What a folder holds has been decided by now. */
static bool leave_occupied(const struct planner *planner, struct target *target, struct error *err)
{
    struct gate *gate = planner->gate;
    const struct change *change = &target->change;
    AUTO_STRINGS struct strings names = {0};
    if (!is_going_back(target) || target->class == PATH_DENIED || change->before.kind != NODE_FOLDER ||
        change->after.kind == NODE_FOLDER)
        return true;
    if (!gate->parts->workspace->entries(gate->workspace, &names, &change->place, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *name = string_format("%s/%s", change->place.name, names.items[i]);
        const struct target *inner = map_get(&planner->targets, view_of(name));
        if (!inner || !is_going_back(inner) || inner->change.after.kind != NODE_ABSENT)
            target->fate = change->after.kind == NODE_ABSENT ? FATE_OCCUPIED : FATE_CONFLICT;
    }
    return true;
}

static bool list_fate(struct buf *out, const struct planner *planner, enum fate fate)
{
    size_t count = 0;
    for (size_t i = 0; i < planner->names.count; i++)
        if (target_at(planner, i)->fate == fate && ++count <= MAX_NAMED)
            buf_format(out, "%s%s", count > 1 ? ", " : "", planner->names.items[i]);
    if (count > MAX_NAMED)
        buf_format(out, " and %zu more", count - MAX_NAMED);
    return count > 0;
}

static bool supply_content(const struct planner *planner, struct target *target, size_t *budget, struct error *err)
{
    struct change *change = &target->change;
    if (target->loaded || change->after.kind == NODE_ABSENT || change->after.kind == NODE_FOLDER)
        return true;
    /* For a change of mode alone, the store's copy is the one that its landing made. */
    if (node_same_content(&change->before, &change->after) && load_wanted(&change->content, planner, target))
        return true;
    buf_truncate(&change->content, 0);
    if (change->after.kind == NODE_FILE && change->after.size > size_min(*budget, MAX_LOADED_FILE)) {
        change->source = undo_store_path(planner->store, &change->after.digest);
        return true;
    }
    *budget -= size_min(*budget, (size_t)change->after.size);
    return undo_store_get(planner->store, &change->content, &change->after, err) ||
           error_prefix(err, "nothing was changed, because the old content of %s is lost", change->place.name);
}

static bool collect(struct undo_plan *plan, const struct planner *planner, struct error *err)
{
    size_t budget = MAX_LOADED;
    for (size_t i = 0; i < planner->names.count; i++) {
        struct target *target = target_at(planner, i);
        struct change *change = &target->change;
        if (!is_going_back(target) ||
            (node_same_content(&change->before, &change->after) && change->before.mode == change->after.mode))
            continue;
        if (!supply_content(planner, target, &budget, err))
            return false;
        change->place.folder = change->after.kind == NODE_FOLDER ||
                               (change->after.kind == NODE_ABSENT && change->before.kind == NODE_FOLDER);
        change->exact_mode = change->restoring = true;
        *ARRAY_PUSH(plan->changes.items, plan->changes.count) = *change;
        *change = (struct change){0};
    }
    return true;
}

static bool take_back_all(struct planner *planner, const struct undo_log *log, const struct strings *reverts,
                          struct error *err)
{
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        for (size_t entry = strings_contain(reverts, record->id) ? record->count : 0; entry-- > 0;)
            if (!take_back(planner, &record->entries[entry], err))
                return false;
    }
    strings_sort(&planner->names);
    for (size_t i = planner->names.count; i-- > 0;) {
        leave_frozen(planner, target_at(planner, i));
        if (!leave_occupied(planner, target_at(planner, i), err))
            return false;
    }
    return true;
}

bool undo_plan_make(struct undo_plan *plan, struct gate *gate, const struct undo_store *store,
                    const struct undo_log *log, const struct strings *reverts, struct error *err)
{
    CLEANUP(planner_free) struct planner planner = {.gate = gate, .store = store};
    AUTO_BUF struct buf names = {0};
    if (!take_back_all(&planner, log, reverts, err))
        return false;
    if (list_fate(&names, &planner, FATE_CONFLICT))
        return error_set(err, ERROR_STALE,
                         "conflict: later edits to %s cannot be merged, so nothing was changed. Take those edits back, "
                         "or move the files away to leave them out, and try again",
                         buf_string(&names));
    for (int fate = 0; fate < FATE_COUNT; fate++) {
        buf_truncate(&names, 0);
        if (remarks[fate] && list_fate(&names, &planner, (enum fate)fate))
            strings_take(&plan->remarks, string_format("%s %s.", remarks[fate], buf_string(&names)));
    }
    return collect(plan, &planner, err);
}
