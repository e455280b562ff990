#include "ui/view/shown_draft.h"

#include "ui/view/selection.h"

#include <stdlib.h>

static void shown_draft_free_units(struct shown_draft *draft)
{
    for (size_t i = 0; i < draft->unit_count; i++)
        json_free_variable(&draft->units[i].json);
    free(draft->units);
}

void shown_draft_clear(struct shown_draft *draft)
{
    free(draft->id);
    free(draft->paused);
    free(draft->latest);
    changeset_free(&draft->changes);
    changeset_free(&draft->replaced);
    shown_draft_free_units(draft);
    *draft = (struct shown_draft){
        .changes.revision = draft->changes.revision, .marks = draft->marks, .choices = draft->choices + 1};
}

void shown_draft_free(struct shown_draft *draft)
{
    shown_draft_clear(draft);
    marks_free(&draft->marks);
    draft->marks = (struct marks){0};
}

bool shown_draft_has_work(const struct shown_draft *draft)
{
    return !changeset_is_empty(&draft->changes);
}

bool shown_draft_is_empty(const struct shown_draft *draft)
{
    return !shown_draft_has_work(draft) && !draft->unit_count;
}

static bool shown_draft_parts_match(const struct changed_file *left, const struct changed_file *right)
{
    if (left->parts != right->parts || left->diff.hunk_count != right->diff.hunk_count)
        return false;
    for (size_t i = 0; i < left->diff.hunk_count; i++)
        if (left->diff.hunks[i].line_count != right->diff.hunks[i].line_count)
            return false;
    return left->known == right->known && left->guarded == right->guarded;
}

static void shown_draft_put(struct shown_draft *draft, const cJSON *change, const struct contents *contents)
{
    struct changed_file *earlier = changeset_find(&draft->changes, change);
    if (!earlier)
        earlier = changeset_find(&draft->replaced, change);
    struct changed_file file;
    changed_file_open(&file, change, contents);
    bool same = earlier && change_equal(earlier->change, change);
    if (!file.in_git)
        marks_apply(&draft->marks, draft->id, &file, contents);
    if (same && shown_draft_parts_match(earlier, &file)) {
        for (size_t part = 0; part < file.parts; part++)
            if (earlier->seen[part])
                changed_file_see(&file, part);
        file.named = earlier->named;
    }
    file.conflict_told = file.conflict && earlier && earlier->conflict_told;
    if (!same)
        string_replace(&draft->latest, json_text(change, "path"));
    changeset_put(&draft->changes, &file);
}

/* A unit stays picked only while it is listed as it was when the person picked it. */
static void shown_draft_take_units(struct shown_draft *draft, const cJSON *list)
{
    struct unit *units = NULL;
    size_t count = 0;
    const cJSON *json;
    cJSON_ArrayForEach(json, list)
        ARRAY_PUSH(units, count)->json = json_copy(json);
    for (size_t old = 0; old < draft->unit_count; old++)
        for (size_t i = 0; draft->units[old].picked && i < count; i++)
            units[i].picked |= cJSON_Compare(units[i].json, draft->units[old].json, true) != 0;
    shown_draft_free_units(draft);
    draft->units = units;
    draft->unit_count = count;
}

static int shown_draft_compare(const void *left_file, const void *right_file)
{
    const struct changed_file *left = left_file;
    const struct changed_file *right = right_file;
    if (left->in_git != right->in_git)
        return left->in_git ? 1 : -1;
    if (left->conflict != right->conflict)
        return left->conflict ? -1 : 1;
    if (left->guarded != right->guarded)
        return left->guarded ? -1 : 1;
    return view_compare(view_of(left->path), view_of(right->path));
}

static void shown_draft_finish(struct shown_draft *draft, const cJSON *event)
{
    for (size_t i = 0; i < draft->replaced.count; i++)
        if (!changeset_find(&draft->changes, draft->replaced.files[i].change))
            marks_suspend(&draft->marks, draft->id, draft->replaced.files[i].path);
    changeset_free(&draft->replaced);
    changeset_sort(&draft->changes, shown_draft_compare);
    changeset_pair_renames(&draft->changes);
    json_free_variable(&draft->changes.summary);
    if (*json_text(event, "git")) {
        draft->changes.summary = json_new_object();
        json_set_string(draft->changes.summary, "git", json_text(event, "git"));
    }
    shown_draft_take_units(draft, json_array(event, "ignored"));
    string_replace(&draft->paused, json_string(event, "paused"));
}

void shown_draft_apply(struct shown_draft *draft, const cJSON *event, const struct contents *contents)
{
    if (!json_is(event, "id", draft->id ? draft->id : "")) {
        shown_draft_clear(draft);
        draft->id = string_copy(json_text(event, "id"));
    }
    changeset_remove_in_git(&draft->changes);
    if (json_true(event, "reset")) {
        changeset_free(&draft->replaced);
        draft->replaced = draft->changes;
        draft->changes = (struct changeset){.revision = draft->replaced.revision};
    }
    const cJSON *gone = json_array(event, "gone");
    const cJSON *changes = json_array(event, "changes");
    const cJSON *item;
    cJSON_ArrayForEach(item, gone) {
        if (!cJSON_IsString(item))
            continue;
        changeset_remove(&draft->changes, item->valuestring);
        marks_suspend(&draft->marks, draft->id, item->valuestring);
    }
    cJSON_ArrayForEach(item, changes)
        shown_draft_put(draft, item, contents);
    draft->renumbered |= draft->serial != json_integer(event, "serial", 0);
    draft->serial = json_integer(event, "serial", 0);
    draft->incomplete = json_true(event, "more");
    draft->changes.revision++;
    if (!draft->incomplete)
        shown_draft_finish(draft, event);
}

size_t shown_draft_files(const struct shown_draft *draft)
{
    size_t count = draft->changes.count;
    while (count && draft->changes.files[count - 1].in_git)
        count--;
    return count;
}

void shown_draft_complete(struct shown_draft *draft, const cJSON *request, const struct contents *contents)
{
    const cJSON *effects = json_array(request, "effects");
    const cJSON *effect;
    changeset_remove_in_git(&draft->changes);
    cJSON_ArrayForEach(effect, effects)
        if (json_string(effect, "in_git"))
            shown_draft_put(draft, effect, contents);
    selection_settle_git(draft);
    for (size_t i = 0; i < draft->changes.count; i++) {
        const struct changed_file *file = &draft->changes.files[i];
        if (!file->known && contents_cover(contents, file->change))
            shown_draft_put(draft, file->change, contents);
    }
}
