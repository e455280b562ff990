#include "sandbox/tree/draft/history.h"

#include "core/proto/names.h"
#include "sandbox/tree/workspace/roots.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {"step", "undo", "redo", "landing", "drop", "snapshot", NULL};
static const struct held nothing_held = {0};

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        revision_free(&history->revisions[i].revision);
        free(history->revisions[i].items);
    }
    free(history->revisions);
    map_free(&history->newest, NULL);
    *history = (struct history){0};
}

static int history_compare_serial(const void *key, const void *element)
{
    int64_t wanted = *(const int64_t *)key;
    int64_t serial = ((const struct past *)element)->revision.serial;
    return (wanted > serial) - (wanted < serial);
}

struct past *history_find(const struct history *history, int64_t serial)
{
    if (!history->count)
        return NULL;
    return bsearch(&serial, history->revisions, history->count, sizeof *history->revisions, history_compare_serial);
}

const struct past_item *history_newest(const struct history *history, struct view name)
{
    return map_get(&history->newest, name);
}

const struct held *history_held_before(const struct history *history, const char *name, int64_t serial)
{
    const struct past_item *item = history_newest(history, view_of(name));
    while (item && item->past->revision.serial >= serial)
        item = item->earlier;
    return item ? &item->item->held : &nothing_held;
}

bool history_is_of_source(const struct past_item *item)
{
    return item->before->kind == HELD_SOURCE || item->item->held.kind == HELD_SOURCE;
}

char *history_object(const struct past_item *item)
{
    return string_format("%" PRId64 "/%td", item->past->revision.serial, item - item->past->items);
}

bool history_is_same_step(const struct past *left, const struct past *right)
{
    const cJSON *facts = right->revision.facts;
    return json_is(left->revision.facts, "run", json_text(facts, "run")) &&
           json_integer(left->revision.facts, "step", 0) == json_integer(facts, "step", 0);
}

bool history_has_git_work(const struct past *past)
{
    return past->standing && past->git && json_true(past->revision.facts, "git_work");
}

bool history_is_live(const struct past *past)
{
    if (past->kind != PAST_STEP || !past->standing)
        return false;
    for (size_t i = 0; i < past->revision.count; i++)
        if (!past->items[i].spent)
            return true;
    return history_has_git_work(past);
}

/* Taking an undo back makes what it had taken back stand again. */
static void history_set_reverted(const struct history *history, const struct past *past, bool standing)
{
    const cJSON *serial = NULL;
    cJSON_ArrayForEach(serial, json_array(past->revision.facts, "reverts")) {
        struct past *other = history_find(history, (int64_t)cJSON_GetNumberValue(serial));
        if (!other || other >= past)
            continue;
        other->standing = standing;
        if (past->kind == PAST_REDO && other->kind == PAST_UNDO)
            history_set_reverted(history, other, true);
    }
}

static void history_link(struct history *history, struct past *past)
{
    past->items = memory_new(past->revision.count + 1, sizeof *past->items);
    for (size_t i = 0; i < past->revision.count; i++) {
        const struct revision_item *item = &past->revision.items[i];
        void **slot = map_slot(&history->newest, view_of(item->name));
        const struct past_item *earlier = *slot;
        past->items[i] = (struct past_item){past, item, earlier ? &earlier->item->held : &nothing_held, earlier, false};
        *slot = &past->items[i];
    }
    past->standing = true;
    history_set_reverted(history, past, false);
}

static bool history_lets_go(const struct past_item *item)
{
    return item->past->kind == PAST_DROP || (item->past->kind == PAST_LANDING && item->item->held.kind == HELD_NONE);
}

/* `gone` has the names that a later revision let go of. Output takes all that lies in it along. */
static bool history_is_spent(const struct map *gone, const struct past_item *item)
{
    struct view name = view_of(item->item->name);
    if (map_has(gone, name))
        return true;
    while (gone->count && !history_is_of_source(item) && (name.len = path_parent_length(name)))
        if (map_get(gone, name))
            return true;
    return false;
}

static void history_mark_spent(struct history *history)
{
    struct map gone = {0};
    bool git_gone = false;
    for (struct past *past = END_OF(history->revisions, history->count); past != history->revisions;) {
        past--;
        past->git = !git_gone && json_string(past->revision.facts, "git_before");
        git_gone |= (past->kind == PAST_LANDING || past->kind == PAST_DROP) && json_get(past->revision.facts, "git");
        for (struct past_item *item = past->items; item != END_OF(past->items, past->revision.count); item++) {
            item->spent = history_is_spent(&gone, item);
            void **slot = history_lets_go(item) ? map_slot(&gone, view_of(item->item->name)) : NULL;
            if (slot && item->before->kind == HELD_OUTPUT)
                *slot = item;
        }
    }
    map_free(&gone, NULL);
}

bool history_load(struct history *history, const struct manifest *manifest, struct error *err)
{
    AUTO_BUF struct buf log = {0};
    if (!manifest_read_log(&log, manifest, err))
        return false;
    for (struct view text = buf_view(&log); text.len;) {
        AUTO_REVISION struct revision revision = {0};
        if (!view_starts(text, "revision ")) {
            struct view line;
            (void)!view_split(&text, '\n', &line);
            continue;
        }
        if (!revision_read(&revision, &text) || !revision.serial)
            return error_set(err, ERROR_INVALID, "the history of the draft in %s is damaged", manifest->folder);
        int kind = name_index(kind_names, json_text(revision.facts, "kind"));
        *ARRAY_PUSH(history->revisions, history->count) = (struct past){
            .revision = revision, .kind = kind < 0 ? PAST_OTHER : (enum past_kind)kind, .end = log.len - text.len};
        revision = (struct revision){0};
    }
    for (size_t i = 0; i < history->count; i++)
        history_link(history, &history->revisions[i]);
    history_mark_spent(history);
    return true;
}
