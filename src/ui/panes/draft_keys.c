#include "ui/panes/draft_keys.h"

/* The cursor's stop at a file's heading takes in the first hunk. */
static bool draft_keys_find_hunk(size_t *hunk, const struct changed_file *file, const struct piece *piece)
{
    *hunk = piece->hunk ? (size_t)(piece->hunk - file->diff.hunks) : 0;
    return piece->kind >= PIECE_NAME && file->diff.hunk_count;
}

void draft_keys_toggle(struct ui *ui, const struct piece *piece, bool whole_file)
{
    struct shown_draft *draft = &ui->scene.draft;
    size_t hunk;
    if (!piece)
        return;
    bool was_void = !selection_tally(&draft->changes, NULL).files;
    if (json_get(ui->hello, "watch"))
        string_replace(&ui->hint, "A watcher answers for all of the draft.");
    else if (piece->kind == PIECE_UNIT)
        selection_toggle_unit(draft, piece->file);
    else if (draft->changes.files[piece->file].conflict)
        string_replace(&ui->hint, "A file in conflict cannot land. /resolve hands it to the model.");
    else if (draft->changes.files[piece->file].in_git)
        string_replace(&ui->hint, "This lands with the git changes, which stay behind if any source is left out.");
    else if (!whole_file && draft_keys_find_hunk(&hunk, &draft->changes.files[piece->file], piece))
        selection_toggle_hunk(draft, piece->file, hunk);
    else
        selection_toggle_file(draft, piece->file);
    /* The gate does not offer again what was left out of a landing, until the person wants some of it. */
    bool idle = !ui->scene.request_count && !scene_busy(&ui->scene);
    if (idle && was_void && selection_tally(&draft->changes, NULL).files)
        ui_send(ui, "land");
}

void draft_keys_edit(struct ui *ui, const struct piece *piece)
{
    if (piece && piece->kind != PIECE_UNIT)
        draft_edit_begin(ui, &ui->scene.draft.changes.files[piece->file]);
    else
        string_replace(&ui->hint, "Move to a file of the source to edit it.");
}

const char *draft_keys_meaning(const struct ui *ui, const struct piece *piece)
{
    const struct shown_draft *draft = &ui->scene.draft;
    if (!piece)
        return "leave out";
    if (piece->kind == PIECE_UNIT)
        return draft->units[piece->file].picked ? "leave out" : "pick     ";
    const struct changed_file *file = &draft->changes.files[piece->file];
    size_t hunk;
    bool selected = draft_keys_find_hunk(&hunk, file, piece) ? selection_has_hunk(file, hunk)
                                                             : selection_of_file(file) != CHOICE_NONE;
    return selected || file->conflict ? "leave out" : "put back ";
}
