#include "ui/view/selection.h"

enum choice selection_of_file(const struct changed_file *file)
{
    size_t left = 0;
    for (size_t i = 0; i < file->diff.hunk_count; i++)
        left += file->hunks_left_out[i];
    if (file->conflict || file->left_out || (left && left == file->diff.hunk_count))
        return CHOICE_NONE;
    return left ? CHOICE_PART : CHOICE_ALL;
}

bool selection_has_hunk(const struct changed_file *file, size_t hunk)
{
    return !file->conflict && !file->left_out && !file->hunks_left_out[hunk];
}

bool selection_has_markers(const struct changed_file *file)
{
    for (size_t i = 0; file->has_markers && !file->renamed && i < file->diff.hunk_count; i++)
        if (selection_has_hunk(file, i) && diff_hunk_adds_conflict_marker(&file->diff.hunks[i]))
            return true;
    return false;
}

static void selection_tally_lines(struct tally *tally, const struct changed_file *file, bool whole)
{
    size_t unseen = whole ? file->unseen : !file->seen[0];
    if (whole && !file->renamed && !file->in_git) {
        tally->added += file->diff.added;
        tally->removed += file->diff.removed;
    }
    for (size_t i = 0, part = 1; !whole && i < file->diff.hunk_count; i++) {
        const struct diff_hunk *hunk = &file->diff.hunks[i];
        bool selected = selection_has_hunk(file, i);
        tally->left_hunks += !selected;
        unseen += selected && !file->seen[part];
        for (size_t j = 0; selected && j < hunk->line_count; j++) {
            tally->added += hunk->lines[j].kind == DIFF_ADDED;
            tally->removed += hunk->lines[j].kind == DIFF_REMOVED;
            unseen += !file->seen[part + 1 + j];
        }
        part += 1 + hunk->line_count;
    }
    tally->lines_unseen += file->renamed ? 0 : unseen;
    tally->guarded_unseen += file->guarded ? unseen : 0;
}

struct tally selection_tally(const struct changeset *set, const struct shown_draft *draft)
{
    struct tally tally = {0};
    for (size_t i = 0; i < set->count; i++) {
        const struct changed_file *file = &set->files[i];
        enum choice choice = selection_of_file(file);
        tally.conflicts += file->conflict;
        tally.left_files += choice == CHOICE_NONE && !file->conflict && !file->in_git;
        if (choice == CHOICE_NONE)
            continue;
        tally.files += !file->in_git;
        tally.in_git += file->in_git;
        tally.names_unseen += !file->named;
        selection_tally_lines(&tally, file, choice == CHOICE_ALL);
    }
    for (size_t i = 0; draft && i < draft->unit_count; i++)
        tally.picked += draft->units[i].picked;
    return tally;
}

bool selection_is_changed(const struct tally *tally)
{
    return tally->left_files || tally->left_hunks || tally->picked;
}

bool selection_is_void(const struct tally *tally)
{
    return tally->left_files && !tally->files && !tally->picked;
}

static void selection_set_file(struct shown_draft *draft, struct changed_file *file, bool left_out)
{
    file->left_out = left_out;
    for (size_t i = 0; i < file->diff.hunk_count; i++)
        file->hunks_left_out[i] = false;
    marks_note(&draft->marks, draft->id, file);
}

void selection_settle_git(struct shown_draft *draft)
{
    struct tally tally = selection_tally(&draft->changes, NULL);
    for (size_t i = shown_draft_files(draft); i < draft->changes.count; i++)
        draft->changes.files[i].left_out = tally.left_files || tally.left_hunks;
}

void selection_toggle_file(struct shown_draft *draft, size_t file)
{
    struct changed_file *chosen = &draft->changes.files[file];
    struct changed_file *twin = changeset_find_twin(&draft->changes, chosen);
    bool left_out = selection_of_file(chosen) != CHOICE_NONE;
    selection_set_file(draft, chosen, left_out);
    if (twin)
        selection_set_file(draft, twin, left_out);
    selection_settle_git(draft);
    draft->choices++;
}

void selection_toggle_hunk(struct shown_draft *draft, size_t file, size_t hunk)
{
    struct changed_file *chosen = &draft->changes.files[file];
    if (!changed_file_can_split(chosen)) {
        selection_toggle_file(draft, file);
        return;
    }
    for (size_t i = 0; chosen->left_out && i < chosen->diff.hunk_count; i++)
        chosen->hunks_left_out[i] = true;
    chosen->left_out = false;
    chosen->hunks_left_out[hunk] = !chosen->hunks_left_out[hunk];
    marks_note(&draft->marks, draft->id, chosen);
    selection_settle_git(draft);
    draft->choices++;
}

void selection_toggle_unit(struct shown_draft *draft, size_t unit)
{
    draft->units[unit].picked = !draft->units[unit].picked;
    draft->choices++;
}

static cJSON *selection_list(cJSON *op, const char *name)
{
    cJSON *list = json_array(op, name);
    return list ? list : json_set(op, name, json_new_array());
}

static void selection_write_hunks(cJSON *op, const struct changed_file *file)
{
    cJSON *item = json_set(selection_list(op, "hunks"), NULL, json_new_object());
    json_set_string(item, "path", file->path);
    json_set_string(item, "base_sha256", json_text(json_get(file->change, "before"), "sha256"));
    json_set_string(item, "sha256", json_text(json_get(file->change, "after"), "sha256"));
    for (size_t i = 0; i < file->diff.hunk_count; i++) {
        const struct diff_hunk *hunk = &file->diff.hunks[i];
        if (selection_has_hunk(file, i))
            continue;
        cJSON *range = json_set(selection_list(item, "ranges"), NULL, json_new_array());
        json_set_integer(range, NULL, (int64_t)diff_offset(hunk->old_start, hunk->old_count));
        json_set_integer(range, NULL, (int64_t)hunk->old_count);
        json_set_integer(range, NULL, (int64_t)diff_offset(hunk->new_start, hunk->new_count));
        json_set_integer(range, NULL, (int64_t)hunk->new_count);
    }
}

void selection_write(cJSON *op, const struct shown_draft *draft)
{
    json_set_integer(op, "serial", draft->serial);
    for (size_t i = 0, files = shown_draft_files(draft); i < files; i++) {
        const struct changed_file *file = &draft->changes.files[i];
        enum choice choice = selection_of_file(file);
        if (choice == CHOICE_NONE && !file->conflict)
            json_set_string(selection_list(op, "leave"), NULL, file->path);
        if (choice == CHOICE_PART)
            selection_write_hunks(op, file);
    }
    for (size_t i = 0; i < draft->unit_count; i++)
        if (draft->units[i].picked)
            json_set_string(selection_list(op, "with"), NULL, json_text(draft->units[i].json, "path"));
}
