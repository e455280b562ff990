#include "ui/view/sheet_pieces.h"

#include "ui/text/wrap.h"
#include "ui/view/draft_rows.h"
#include "ui/view/summary.h"

/* More would push the diff off a small screen, as a Python project's caches do, so they come after it. */
enum { MAX_LEADING_UNITS = 3 };

static void sheet_pieces_add(struct sheet *sheet, struct piece piece)
{
    piece.seen =
        piece.kind < PIECE_SUMMARY || (piece.kind >= PIECE_NAME && sheet->set->files[piece.file].seen[piece.part]);
    sheet->unseen += !piece.seen;
    *ARRAY_PUSH(sheet->pieces, sheet->count) = piece;
}

static void sheet_pieces_add_file(struct sheet *sheet, size_t file)
{
    const struct diff *diff = &sheet->set->files[file].diff;
    size_t part = 0;
    if (sheet->count)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_GAP, .file = file});
    sheet_pieces_add(sheet, (struct piece){.kind = PIECE_NAME, .file = file, .part = part++});
    for (size_t i = 0; i < diff->hunk_count && !sheet->set->files[file].renamed; i++) {
        const struct diff_hunk *hunk = &diff->hunks[i];
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_HUNK, .file = file, .part = part++, .hunk = hunk});
        for (size_t j = 0; j < hunk->line_count; j++)
            sheet_pieces_add(
                sheet, (struct piece){
                           .kind = PIECE_LINE, .file = file, .part = part++, .hunk = hunk, .line = &hunk->lines[j]});
    }
}

static void sheet_pieces_add_units(struct sheet *sheet, size_t count)
{
    sheet_pieces_add(sheet, (struct piece){.kind = PIECE_UNITS});
    for (size_t i = 0; i < count; i++)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_UNIT, .file = i});
}

/* A draft's total is in the pane's title. */
void sheet_pieces_list(struct sheet *sheet)
{
    const struct changeset *set = sheet->set;
    const struct shown_draft *draft = sheet->draft;
    size_t units = draft ? draft->unit_count : 0;
    bool listed = set->count > 1 || units;
    if (draft && draft->paused)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_PAUSE});
    if (listed && !draft)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_TOTAL});
    for (size_t i = 0; listed && i < set->count; i++)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_ENTRY, .file = i});
    if (set->summary)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_SUMMARY});
    if (units && units <= MAX_LEADING_UNITS)
        sheet_pieces_add_units(sheet, units);
    for (size_t i = 0; i < set->count; i++)
        sheet_pieces_add_file(sheet, i);
    if (units > MAX_LEADING_UNITS && set->count)
        sheet_pieces_add(sheet, (struct piece){.kind = PIECE_GAP, .file = set->count - 1});
    if (units > MAX_LEADING_UNITS)
        sheet_pieces_add_units(sheet, units);
}

static bool sheet_pieces_is_selected(const struct changed_file *file, const struct piece *piece)
{
    return selection_has_hunk(file, (size_t)(piece->hunk - file->diff.hunks));
}

static void sheet_pieces_render_name(struct lines *out, const struct sheet *sheet, const struct changed_file *file)
{
    AUTO_LINE struct line line = {0};
    if (sheet->draft) {
        draft_rows_add_file(out, file, STYLE(TONE_TITLE), sheet->width);
    } else {
        changed_file_name(&line, STYLE(TONE_TITLE), file);
        wrap_line(out, &line, &(struct wrap){.width = sheet->width, .mode = WRAP_EXACT});
    }
    AUTO_FREE char *conflict = string_format("Conflict: %s", json_text(file->change, "conflict"));
    if (file->conflict)
        wrap_text(out, STYLE(TONE_DANGER), view_of(conflict), &(struct wrap){.width = sheet->width});
    changed_file_render_absence(out, file, sheet->width);
}

static void sheet_pieces_render_hunk(struct lines *out, const struct sheet *sheet, const struct piece *piece)
{
    const struct changed_file *file = &sheet->set->files[piece->file];
    AUTO_LINE struct line line = {0};
    diff_render_heading(&line, &file->diff, piece->hunk);
    /* A file's only hunk has the file's box. */
    if (!sheet->draft || file->conflict || file->diff.hunk_count == 1) {
        wrap_line(out, &line, &(struct wrap){.width = sheet->width});
        return;
    }
    bool selected = sheet_pieces_is_selected(file, piece);
    line_format(&line, STYLE(TONE_MUTED), "  hunk %td of %zu", piece->hunk - file->diff.hunks + 1,
                file->diff.hunk_count);
    line_add_string(&line, STYLE(TONE_WARNING), selected ? "" : "  left out");
    draft_rows_add_boxed(out, &line, selected ? CHOICE_ALL : CHOICE_NONE, sheet->width);
}

static void sheet_pieces_render_line(struct lines *out, const struct sheet *sheet, const struct piece *piece)
{
    struct changed_file *file = &sheet->set->files[piece->file];
    size_t first = out->count;
    diff_render_line(out, &file->diff, piece->line,
                     &(struct diff_look){sheet->width, sheet->side_by_side, &file->syntax});
    if (!file->conflict && !sheet_pieces_is_selected(file, piece))
        draft_rows_fade(out, first);
}

static void sheet_pieces_render_unit(struct lines *out, const struct unit *unit, size_t width)
{
    AUTO_LINE struct line line = {0};
    draft_rows_unit(&line, unit->json);
    line_add_string(&line, STYLE(TONE_GOOD), unit->picked ? "  picked" : "");
    draft_rows_add_boxed(out, &line, unit->picked ? CHOICE_ALL : CHOICE_NONE, width);
}

void sheet_pieces_render(struct lines *out, const struct sheet *sheet, const struct piece *piece)
{
    const struct changeset *set = sheet->set;
    const struct wrap wrap = {.width = sheet->width};
    switch (piece->kind) {
    case PIECE_PAUSE:
        wrap_text(out, STYLE(TONE_WARNING), view_of(sheet->draft->paused), &wrap);
        break;
    case PIECE_TOTAL:
        changeset_total(lines_add(out), set);
        break;
    case PIECE_ENTRY:
        if (sheet->draft)
            draft_rows_add_file(out, &set->files[piece->file], STYLE(TONE_PLAIN), sheet->width);
        else
            changed_file_render_entry(out, &set->files[piece->file], sheet->width);
        break;
    case PIECE_UNITS:
        wrap_text(out, STYLE(TONE_MUTED), VIEW("Ignored by git; stays in the draft unless picked:"), &wrap);
        break;
    case PIECE_UNIT:
        sheet_pieces_render_unit(out, &sheet->draft->units[piece->file], sheet->width);
        break;
    case PIECE_GAP:
        lines_add(out);
        break;
    case PIECE_SUMMARY:
        summary_render(out, set->summary, sheet->width);
        if (!out->count)
            lines_add(out);
        break;
    case PIECE_NAME:
        sheet_pieces_render_name(out, sheet, &set->files[piece->file]);
        break;
    case PIECE_HUNK:
        sheet_pieces_render_hunk(out, sheet, piece);
        break;
    case PIECE_LINE:
        sheet_pieces_render_line(out, sheet, piece);
        break;
    }
}
