#include "sandbox/tree/undo/undo_plan.h"

#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/proto/git_part.h"
#include "sandbox/tree/changes/git_changes.h"
#include "sandbox/tree/changes/omission.h"
#include "sandbox/tree/draft/databases.h"
#include "sandbox/tree/undo/undo_branch.h"
#include "sandbox/tree/undo/undo_split.h"
#include "sandbox/tree/undo/undo_targets.h"
#include "sandbox/tree/workspace/beneath.h"
#include "sandbox/tree/workspace/change.h"
#include "sandbox/tree/workspace/git_reader.h"
#include "sandbox/tree/workspace/node.h"
#include "sandbox/tree/workspace/read.h"

#include <fcntl.h>
#include <stdlib.h>

enum { MAX_POINTED = 10 };

static const char *const remarks[FATE_COUNT] = {
    [FATE_MERGED] = "Later edits were kept in",
    [FATE_DELETED] = "Deleted since, and left so:",
    [FATE_UNKEPT] = "Not restored, because no copy was kept:",
    [FATE_UNCHECKED] = "Left as it is, because it is too large to check for later edits:",
    [FATE_OCCUPIED] = "Folders that hold other files stay:",
    [FATE_GIT_MOVED] = "Left as it is, because git has changed it since:",
    [FATE_REFS_MOVED] =
        "The refs and the index were left as they are, because a ref has moved or been checked out since:",
    [FATE_REPOSITORY] = "A new repository stays, because git objects are never removed:",
    [FATE_REBUILT] = "Left as it is, because it is ignored or a cache, and has changed since:",
    [FATE_WRITTEN] = "Left as it is, because another program has it open for writing:",
    [FATE_ONLY_COPY] = "Left as it is, because it may hold what could not be restored:",
    [FATE_NO_ROOM] = "Left as it is, because there is no room to keep a copy (undo.maxBytes):",
    [FATE_OUTDATED_LOG] = "Not restored, because its database has changed since:",
    [FATE_COMPANION] = "Left as it is, because it goes with something else that stays:",
};

/* One name, on its way back through the records. */
struct trace {
    struct change change; /* `before` is what stands there now, and `after` what should */
    struct target target;
    enum git_part part;
    enum path_class class;
};

struct planner {
    struct tree *tree;
    const struct undo_store *store;
    struct map traces;
    struct strings names;
    bool moves_head;   /* one of the records changed a HEAD, so its time says nothing of the person */
    struct map frozen; /* git directories that are left alone */
};

static void trace_free(void *value)
{
    struct trace *trace = value;
    change_free(&trace->change);
    free(trace);
}

static void planner_free(struct planner *planner)
{
    map_free(&planner->traces, trace_free);
    map_free(&planner->frozen, NULL);
    strings_free(&planner->names);
}

static struct trace *trace_at(const struct planner *planner, size_t index)
{
    return map_get(&planner->traces, view_of(planner->names.items[index]));
}

static bool plan_find_trace(struct trace **found, struct planner *planner, const struct undo_entry *entry,
                            struct error *err)
{
    *found = map_get(&planner->traces, view_of(entry->name));
    if (*found)
        return true;
    struct view directory;
    struct trace *trace = *found = memory_new(1, sizeof *trace);
    *map_slot(&planner->traces, view_of(entry->name)) = trace;
    strings_add(&planner->names, entry->name);
    trace->target.rank = entry->rank;
    trace->part = git_part_of(entry->name, &directory);
    trace->class = workspace_classify(planner->tree->workspace, &planner->tree->rules, entry->name,
                                      entry->after.kind == NODE_FOLDER, NULL);
    /* Of a denied path nothing is learnt. It goes to the judge as it was recorded, and is refused there. */
    trace->change = (struct change){.place = undo_place(planner->tree, entry->name), .before = entry->after};
    if (trace->class != PATH_DENIED && !undo_examine(planner->tree, &trace->change.before, &trace->change.place, err))
        return false;
    if (entry->after.digest.hex[0] && entry->after.size == trace->change.before.size)
        workspace_hash(planner->tree->workspace, &trace->change, SIDE_BEFORE);
    trace->change.after = trace->change.before;
    return true;
}

static bool plan_load_wanted(struct buf *bytes, const struct planner *planner, const struct trace *trace)
{
    const struct change *change = &trace->change;
    struct tree *tree = planner->tree;
    struct error err;
    if (trace->target.loaded) {
        buf_append(bytes, buf_view(&change->content));
        return true;
    }
    if (!node_same_content(&change->after, &change->before))
        return undo_store_get(planner->store, bytes, &change->after, &err);
    struct reading reading = {0};
    bool read = workspace_read(tree->workspace, &reading, &change->place, 1, &tree->rules, &err);
    *bytes = reading.bytes;
    return read && digest_equal(&reading.node.digest, &change->before.digest);
}

static bool plan_is_mergeable(const struct node *node)
{
    return node->kind == NODE_FILE && node->size <= UNDO_MAX_MERGED;
}

static bool plan_merge(const struct planner *planner, struct trace *trace, const struct undo_entry *entry)
{
    struct tree *tree = planner->tree;
    struct change *change = &trace->change;
    AUTO_BUF struct buf base = {0};
    AUTO_BUF struct buf edited = {0};
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf merged = {0};
    struct error err;
    if (trace->target.rank == RANK_OUTPUT || !path_is_readable(trace->class) || !plan_is_mergeable(&entry->before) ||
        !plan_is_mergeable(&entry->after) || !plan_is_mergeable(&change->after) ||
        !undo_store_get(planner->store, &base, &entry->after, &err) ||
        !undo_store_get(planner->store, &old, &entry->before, &err) || !plan_load_wanted(&edited, planner, trace))
        return false;
    AUTO_BUF struct buf texts = {0};
    field_add(&texts, buf_view(&base));
    field_add(&texts, buf_view(&edited));
    field_add(&texts, buf_view(&old));
    const struct git_question question = {.job = "merge", .input = buf_view(&texts)};
    if (!workspace_ask_git(tree->workspace, &merged, &question, &err))
        return false;
    buf_truncate(&change->content, 0);
    buf_append(&change->content, buf_view(&merged));
    change->after.size = merged.len;
    change->after.digest = digest_of(buf_view(&merged));
    trace->target.loaded = true;
    return true;
}

/* `git status` rewrites the index with new file times, which moves nothing. */
static bool plan_is_same_index(const struct planner *planner, const struct trace *trace, const struct undo_entry *entry)
{
    struct change change = {.place = trace->change.place, .before = trace->change.before, .after = entry->after};
    bool same = trace->part == GIT_PART_INDEX && entry->after.kind == NODE_FILE &&
                node_same_content(&trace->change.after, &trace->change.before) &&
                undo_store_get(planner->store, &change.content, &entry->after, &(struct error){0}) &&
                git_index_is_refreshed(planner->tree, &change);
    buf_free(&change.content);
    return same;
}

static void plan_want(struct trace *trace, const struct undo_entry *entry)
{
    const struct node *node = &entry->before;
    trace->target.promised = !entry->unkept && undo_entry_claim(entry) == RANK_OWN;
    if (entry->attributes || node->kind != trace->change.after.kind)
        string_replace(&trace->change.attributes, entry->attributes);
    unsigned mode = trace->change.after.kind == node->kind ? trace->change.after.mode : node->mode;
    trace->change.after = *node;
    trace->change.after.mode = mode;
    trace->target.loaded = false;
    buf_truncate(&trace->change.content, 0);
}

static enum fate plan_take_back_content(const struct planner *planner, struct trace *trace,
                                        const struct undo_entry *entry)
{
    const struct node *wanted = &trace->change.after;
    if (node_same_content(&entry->before, &entry->after) || node_same_content(wanted, &entry->before))
        return trace->target.fate;
    if (trace->part == GIT_PART_OBJECT && wanted->kind != NODE_ABSENT)
        return trace->target.fate;
    if (entry->before.kind == NODE_FILE && !entry->before.digest.hex[0])
        return FATE_UNKEPT;
    if (node_same_content(wanted, &entry->after) || plan_is_same_index(planner, trace, entry)) {
        plan_want(trace, entry);
        return trace->target.fate;
    }
    if (trace->part != GIT_PART_NONE)
        return trace->part == GIT_PART_REF ? FATE_REFS_MOVED : FATE_GIT_MOVED;
    if (wanted->kind == NODE_ABSENT)
        return FATE_DELETED;
    if (entry->after.kind == NODE_FILE && entry->after.size && !entry->after.digest.hex[0])
        return FATE_UNCHECKED;
    if (plan_merge(planner, trace, entry))
        return FATE_MERGED;
    return entry->unkept ? FATE_UNKEPT : FATE_CONFLICT;
}

static void plan_note_record(struct target *target, const struct undo_record *record, const struct undo_entry *entry)
{
    target->rank = entry->rank < target->rank ? entry->rank : target->rank;
    target->replaced = entry->before.digest;
    target->by_command |= !record->by_tool;
    target->changed_ns = (record->time_ms + 1) * NS_PER_MS;
}

static bool plan_take_back(struct planner *planner, const struct undo_record *record, const struct undo_entry *entry,
                           struct error *err)
{
    struct trace *trace;
    struct view directory;
    if (git_part_of(entry->name, &directory) == GIT_PART_OBJECT && entry->before.kind == NODE_ABSENT)
        return true;
    if (!plan_find_trace(&trace, planner, entry, err))
        return false;
    plan_note_record(&trace->target, record, entry);
    /* A name that is gone, and that the older records end by removing, needs nothing. */
    if ((trace->target.fate == FATE_DELETED || trace->target.fate == FATE_UNKEPT) &&
        trace->change.after.kind == NODE_ABSENT && entry->before.kind == NODE_ABSENT)
        trace->target.fate = FATE_RESTORED;
    if (!target_is_going_back(&trace->target))
        return true;
    struct node *wanted = &trace->change.after;
    if (entry->before.kind == NODE_ABSENT && wanted->kind == NODE_FILE && trace->part == GIT_PART_REF &&
        !planner->moves_head && undo_branch_is_taken_up(planner->tree, entry->name, trace->target.changed_ns))
        trace->target.fate = FATE_REFS_MOVED;
    else if (view_is(directory, entry->name) && wanted->kind == NODE_FOLDER && entry->before.kind == NODE_ABSENT)
        trace->target.fate = FATE_REPOSITORY;
    else
        trace->target.fate = plan_take_back_content(planner, trace, entry);
    trace->change.unseen = entry->unseen;
    trace->target.joined = entry->joined;
    if (trace->target.fate == FATE_REPOSITORY || trace->target.fate == FATE_REFS_MOVED)
        (void)map_slot(&planner->frozen, directory);
    if (wanted->kind == entry->before.kind && wanted->kind == entry->after.kind && wanted->mode == entry->after.mode)
        wanted->mode = entry->before.mode;
    return true;
}

static void plan_leave_frozen(const struct planner *planner, struct trace *trace)
{
    struct view directory;
    if (git_part_of(trace->change.place.name, &directory) > GIT_PART_OBJECT && map_has(&planner->frozen, directory) &&
        trace->target.fate != FATE_REFS_MOVED)
        trace->target.fate = FATE_SKIPPED;
}

/* A step may remove a log and leave its database's bytes alone. SQLite would replay that log into a newer file. */
static void plan_leave_outdated_log(const struct planner *planner, struct trace *trace)
{
    AUTO_FREE char *name = view_copy(databases_stem(trace->change.place.name));
    if (!*name || trace->change.place.root != 0 || !target_is_going_back(&trace->target) ||
        trace->change.after.kind != NODE_FILE)
        return;
    const struct trace *database = map_get(&planner->traces, view_of(name));
    struct stat status;
    if ((!database || node_same_content(&database->change.before, &database->change.after)) &&
        databases_look(&status, planner->tree->layout->roots[0].fd, name) &&
        status_modified_ns(&status) > trace->target.changed_ns)
        trace->target.fate = FATE_OUTDATED_LOG;
}

/* What a folder holds has been decided by now. */
static bool plan_leave_occupied(const struct planner *planner, struct trace *trace, struct error *err)
{
    struct tree *tree = planner->tree;
    const struct change *change = &trace->change;
    AUTO_STRINGS struct strings names = {0};
    if (!target_is_going_back(&trace->target) || trace->class == PATH_DENIED || change->before.kind != NODE_FOLDER ||
        change->after.kind == NODE_FOLDER)
        return true;
    if (!workspace_entries(tree->workspace, &names, &change->place, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *name = string_format("%s/%s", change->place.name, names.items[i]);
        const struct trace *inner = map_get(&planner->traces, view_of(name));
        if (!inner || !target_is_going_back(&inner->target) || inner->change.after.kind != NODE_ABSENT)
            trace->target.fate = change->after.kind == NODE_ABSENT ? FATE_OCCUPIED : FATE_CONFLICT;
    }
    return true;
}

static void plan_move_change(struct changes *to, struct change *change)
{
    *ARRAY_PUSH(to->items, to->count) = *change;
    *change = (struct change){0};
}

/* Takes the names that have a change to make, or a fate to report. */
static void plan_collect_targets(struct targets *targets, const struct planner *planner)
{
    targets->items = memory_new(planner->names.count + 1, sizeof *targets->items);
    for (size_t i = 0; i < planner->names.count; i++) {
        struct trace *trace = trace_at(planner, i);
        struct change *change = &trace->change;
        if (target_is_going_back(&trace->target) && node_same_content(&change->before, &change->after) &&
            change->before.mode == change->after.mode)
            continue;
        change->place.folder = change->after.kind == NODE_FOLDER ||
                               (change->after.kind == NODE_ABSENT && change->before.kind == NODE_FOLDER);
        change->exact_mode = change->restoring = true;
        change->authored = trace->target.rank == RANK_OWN;
        targets->items[targets->changes.count] = trace->target;
        plan_move_change(&targets->changes, change);
    }
}

static void targets_free(struct targets *targets)
{
    changes_free(&targets->changes);
    free(targets->items);
}

static void plan_write_remarks(struct undo_plan *plan, const struct targets *targets)
{
    AUTO_FREE bool *chosen = memory_new(targets->changes.count + 1, sizeof *chosen);
    for (enum fate fate = 0; fate < FATE_COUNT; fate++) {
        AUTO_BUF struct buf names = {0};
        for (size_t i = 0; i < targets->changes.count; i++)
            chosen[i] = targets->items[i].fate == fate;
        if (remarks[fate] && omission_name(&names, &targets->changes, chosen))
            strings_take(&plan->remarks, string_format("%s %s.", remarks[fate], buf_string(&names)));
    }
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < targets->changes.count; i++)
        chosen[i] = targets->items[i].joined && target_is_going_back(&targets->items[i]);
    if (omission_name(&names, &targets->changes, chosen))
        strings_take(&plan->remarks, string_format("The work of earlier steps that landed with this one could not be "
                                                   "told apart from it, and went back too, in %s.",
                                                   buf_string(&names)));
}

/* The step is used up, so this is the only way left to what may have been the person's. */
static void plan_point_to_copies(struct undo_plan *plan, const struct targets *targets)
{
    size_t count = 0;
    for (size_t i = 0; i < targets->changes.count && count < MAX_POINTED; i++) {
        const struct target *target = &targets->items[i];
        const struct change *change = &targets->changes.items[i];
        if (target->fate != FATE_REBUILT || target->rank == RANK_OUTPUT || change->before.compiled ||
            survey_is_disposable(change->place.name, true) || undo_store_size_of(targets->store, &target->replaced) < 0)
            continue;
        AUTO_FREE char *path = undo_store_path(targets->store, &target->replaced);
        strings_take(&plan->remarks, string_format("What %.200s held before is in %s.", change->place.name, path));
        count++;
    }
}

static bool plan_any_moves_head(const struct undo_log *log, const struct strings *reverts)
{
    for (size_t i = 0; i < log->count; i++) {
        const struct undo_record *record = &log->records[i];
        for (size_t entry = strings_contain(reverts, record->id) ? record->count : 0; entry-- > 0;)
            if (view_ends(view_of(record->entries[entry].name), "/HEAD"))
                return true;
    }
    return false;
}

static bool plan_take_back_all(struct planner *planner, const struct undo_log *log, const struct strings *reverts,
                               struct error *err)
{
    for (size_t i = log->count; i-- > 0;) {
        const struct undo_record *record = &log->records[i];
        for (size_t entry = strings_contain(reverts, record->id) ? record->count : 0; entry-- > 0;)
            if (!plan_take_back(planner, record, &record->entries[entry], err))
                return false;
    }
    strings_sort(&planner->names);
    for (size_t i = planner->names.count; i-- > 0;) {
        plan_leave_frozen(planner, trace_at(planner, i));
        plan_leave_outdated_log(planner, trace_at(planner, i));
        if (!plan_leave_occupied(planner, trace_at(planner, i), err))
            return false;
    }
    return true;
}

bool undo_plan_make(struct undo_plan *plan, struct tree *tree, const struct undo_store *store,
                    const struct undo_log *log, const struct undo_step *step, const struct undo_record *restoration,
                    struct error *err)
{
    AUTO_STRINGS struct strings reverts = {0};
    undo_split_rejoin(&reverts, log, &restoration->reverts);
    CLEANUP(planner_free)
    struct planner planner = {.tree = tree, .store = store, .moves_head = plan_any_moves_head(log, &reverts)};
    CLEANUP(targets_free) struct targets targets = {.tree = tree, .store = store};
    if (!plan_take_back_all(&planner, log, &reverts, err))
        return false;
    plan_collect_targets(&targets, &planner);
    if (targets.changes.count == 0)
        return true;
    if (!undo_content_locate(&targets, log, err) || !undo_leave_choose(&targets, step, err) ||
        !undo_content_load(&targets, err))
        return false;
    AUTO_CHANGES struct changes touches = {0};
    undo_times_choose(&targets, &touches);
    plan_write_remarks(plan, &targets);
    plan_point_to_copies(plan, &targets);
    for (size_t i = 0; i < targets.changes.count; i++)
        if (target_is_going_back(&targets.items[i]))
            plan_move_change(&plan->changes, &targets.changes.items[i]);
    for (size_t i = 0; i < touches.count; i++)
        plan_move_change(&plan->changes, &touches.items[i]);
    return true;
}
