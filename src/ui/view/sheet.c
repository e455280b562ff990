#include "ui/view/sheet.h"

#include "ui/view/summary.h"

#include <stdlib.h>

static void forget_rows(struct sheet *sheet)
{
    for (size_t i = 0; i < SHEET_CACHE_SLOTS; i++) {
        lines_free(&sheet->cache[i].rows);
        sheet->cache[i].piece = 0;
    }
    sheet->read = (struct sheet_place){0};
}

void sheet_free(struct sheet *sheet)
{
    forget_rows(sheet);
    free(sheet->pieces);
    sheet->pieces = NULL;
    sheet->count = sheet->unseen = 0;
}

static void sheet_add(struct sheet *sheet, struct piece piece)
{
    piece.seen = piece.kind < PIECE_SUMMARY;
    sheet->unseen += !piece.seen;
    *ARRAY_PUSH(sheet->pieces, sheet->count) = piece;
}

static void add_file(struct sheet *sheet, size_t file)
{
    const struct diff *diff = &sheet->set->files[file].diff;
    if (sheet->count)
        sheet_add(sheet, (struct piece){.kind = PIECE_GAP, .file = file});
    sheet_add(sheet, (struct piece){.kind = PIECE_NAME, .file = file});
    for (size_t i = 0; i < diff->hunk_count && !changed_file_is_renamed(&sheet->set->files[file]); i++) {
        const struct diff_hunk *hunk = &diff->hunks[i];
        sheet_add(sheet, (struct piece){.kind = PIECE_HUNK, .file = file, .hunk = hunk});
        for (size_t j = 0; j < hunk->line_count; j++)
            sheet_add(sheet, (struct piece){.kind = PIECE_LINE, .file = file, .line = &hunk->lines[j]});
    }
}

void sheet_follow(struct sheet *sheet, struct changeset *set)
{
    sheet->set = set;
    if (sheet->revision == set->revision)
        return;
    sheet_free(sheet);
    sheet->revision = set->revision;
    if (set->count > 1)
        sheet_add(sheet, (struct piece){.kind = PIECE_TOTAL});
    for (size_t i = 0; set->count > 1 && i < set->count; i++)
        sheet_add(sheet, (struct piece){.kind = PIECE_ENTRY, .file = i});
    if (set->summary)
        sheet_add(sheet, (struct piece){.kind = PIECE_SUMMARY});
    for (size_t i = 0; i < set->count; i++)
        add_file(sheet, i);
    sheet_go_to(sheet, sheet->top.piece < sheet->count ? sheet->top.piece : 0);
}

static void render_piece(struct lines *out, const struct sheet *sheet, const struct piece *piece)
{
    struct changeset *set = sheet->set;
    switch (piece->kind) {
    case PIECE_TOTAL:
        changeset_total(lines_add(out), set);
        break;
    case PIECE_ENTRY:
        changed_file_render_entry(out, &set->files[piece->file], sheet->width);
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
        changed_file_render_name(out, &set->files[piece->file], sheet->width);
        break;
    case PIECE_HUNK:
        diff_render_heading(out, &set->files[piece->file].diff, piece->hunk, sheet->width);
        break;
    case PIECE_LINE:
        diff_render_line(out, &set->files[piece->file].diff, piece->line,
                         &(struct diff_look){sheet->width, sheet->side_by_side, &set->files[piece->file].syntax});
        break;
    }
}

/* Side by side, an added line is drawn with the line that it replaces, and has no rows of its own. */
static const struct piece *drawn_with(const struct sheet *sheet, size_t index)
{
    const struct piece *piece = &sheet->pieces[index];
    bool paired = sheet->side_by_side && piece->line && piece->line->partner;
    return paired ? piece + (piece->line->partner - piece->line) : piece;
}

/* Lent until the next call. */
static const struct lines *rows_of(struct sheet *sheet, size_t index)
{
    static const struct lines none;
    size_t slot = index % SHEET_CACHE_SLOTS;
    if (drawn_with(sheet, index) < &sheet->pieces[index])
        return &none;
    if (sheet->cache[slot].piece != index + 1) {
        sheet->cache[slot].piece = index + 1;
        lines_truncate(&sheet->cache[slot].rows, 0);
        render_piece(&sheet->cache[slot].rows, sheet, &sheet->pieces[index]);
    }
    return &sheet->cache[slot].rows;
}

void sheet_lay_out(struct sheet *sheet, size_t width, bool side_by_side)
{
    if (sheet->width == width && sheet->side_by_side == side_by_side)
        return;
    forget_rows(sheet);
    sheet->width = width;
    sheet->side_by_side = side_by_side;
    if (sheet->top.piece < sheet->count)
        sheet_go_to(sheet, size_min(sheet->top.piece, (size_t)(drawn_with(sheet, sheet->top.piece) - sheet->pieces)));
}

size_t sheet_height(struct sheet *sheet)
{
    if (sheet->count > SHEET_CACHE_SLOTS)
        return sheet->count;
    size_t rows = 0;
    for (size_t i = 0; i < sheet->count; i++)
        rows += rows_of(sheet, i)->count;
    return rows;
}

/* Returns how many rows it moved. It stops on a row, or just past the last piece. */
static size_t sheet_advance(struct sheet *sheet, struct sheet_place *place, size_t rows)
{
    size_t moved = 0;
    for (; place->piece < sheet->count; *place = (struct sheet_place){.piece = place->piece + 1}) {
        size_t left = rows_of(sheet, place->piece)->count - place->row;
        if (moved + left > rows) {
            place->row += rows - moved;
            return rows;
        }
        moved += left;
    }
    return moved;
}

static void sheet_retreat(struct sheet *sheet, struct sheet_place *place, size_t rows)
{
    while (rows > place->row && place->piece) {
        rows -= place->row;
        place->row = rows_of(sheet, --place->piece)->count;
    }
    place->row -= size_min(rows, place->row);
}

void sheet_scroll(struct sheet *sheet, int rows)
{
    if (rows < 0)
        sheet_retreat(sheet, &sheet->top, (size_t)-rows);
    else
        sheet_advance(sheet, &sheet->top, (size_t)rows);
    sheet->mark = sheet->top.piece;
}

void sheet_go_to(struct sheet *sheet, size_t piece)
{
    sheet->mark = size_min(piece, sheet->count);
    sheet->top = (struct sheet_place){.piece = sheet->mark};
}

void sheet_go_to_unseen(struct sheet *sheet)
{
    size_t piece = 0;
    while (piece < sheet->count && sheet->pieces[piece].seen)
        piece++;
    sheet_go_to(sheet, piece);
}

void sheet_jump(struct sheet *sheet, enum piece_kind kind, bool forward)
{
    size_t at = forward ? sheet->mark : sheet->top.piece;
    /* A hunk just below its file's name is in view already. */
    at += forward && at < sheet->count && sheet->pieces[at].kind == PIECE_NAME && kind == PIECE_HUNK &&
          at + 1 < sheet->count && sheet->pieces[at + 1].kind == PIECE_HUNK;
    while (forward ? ++at < sheet->count : at-- > 0) {
        if (sheet->pieces[at].kind == kind) {
            sheet_go_to(sheet, at - (kind == PIECE_HUNK && sheet->pieces[at - 1].kind == PIECE_NAME));
            return;
        }
    }
    if (!forward)
        sheet_go_to(sheet, 0);
}

static void sheet_mark_seen(struct sheet *sheet, size_t index)
{
    sheet->unseen -= !sheet->pieces[index].seen;
    sheet->pieces[index].seen = true;
}

/* A piece that the window cuts is seen once its rows have been shown from first to last without a gap. */
static void see_rows(struct sheet *sheet, struct sheet_place from, size_t end, size_t count)
{
    bool begun = sheet->read.piece == from.piece;
    if (from.row > (begun ? sheet->read.row : 0) || !count)
        return;
    if (end < count) {
        sheet->read = (struct sheet_place){from.piece, size_max(end, begun ? sheet->read.row : 0)};
        return;
    }
    sheet_mark_seen(sheet, from.piece);
    sheet_mark_seen(sheet, (size_t)(drawn_with(sheet, from.piece) - sheet->pieces));
}

void sheet_show(struct sheet *sheet, size_t height, sheet_row_function *put, void *context)
{
    sheet->end = sheet->top;
    sheet_retreat(sheet, &sheet->top, height - sheet_advance(sheet, &sheet->end, height));
    size_t row = 0;
    for (struct sheet_place at = sheet->top; at.piece < sheet->count && row < height; at.piece++, at.row = 0) {
        const struct lines *rows = rows_of(sheet, at.piece);
        size_t end = size_min(rows->count, at.row + height - row);
        for (size_t i = at.row; i < end; i++)
            put(context, row++, &rows->items[i], &sheet->pieces[at.piece]);
        see_rows(sheet, at, end, rows->count);
    }
}

void sheet_render(struct lines *out, struct changeset *set, size_t width)
{
    struct sheet sheet = {.width = width};
    sheet_follow(&sheet, set);
    for (size_t i = 0; i < sheet.count; i++)
        render_piece(out, &sheet, &sheet.pieces[i]);
    sheet_free(&sheet);
}
