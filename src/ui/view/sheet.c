#include "ui/view/sheet.h"

#include "ui/view/selection.h"
#include "ui/view/sheet_cursor.h"
#include "ui/view/sheet_pieces.h"

#include <stdlib.h>

enum { NUMBER_CELLS = 3 };

static void forget_rows(struct sheet *sheet)
{
    for (size_t i = 0; i < SHEET_CACHE_SLOTS; i++) {
        lines_free(&sheet->cache[i].rows);
        sheet->cache[i].piece = 0;
    }
    sheet->read = (struct sheet_place){0};
}

static void sheet_forget_pieces(struct sheet *sheet)
{
    forget_rows(sheet);
    free(sheet->pieces);
    sheet->pieces = NULL;
    sheet->count = sheet->unseen = 0;
}

void sheet_free(struct sheet *sheet)
{
    sheet_forget_pieces(sheet);
    string_replace(&sheet->top_anchor.path, NULL);
    string_replace(&sheet->cursor_anchor.path, NULL);
}

void sheet_follow(struct sheet *sheet, struct changeset *set)
{
    sheet->set = set;
    if (sheet->revision == set->revision)
        return;
    sheet_forget_pieces(sheet);
    sheet->revision = set->revision;
    sheet_pieces_list(sheet);
    sheet_go_to(sheet, sheet->top.piece < sheet->count ? sheet->top.piece : 0);
}

static const char *sheet_path_of(const struct sheet *sheet, const struct piece *piece)
{
    if (piece->kind == PIECE_UNIT)
        return json_text(sheet->draft->units[piece->file].json, "path");
    bool of_file = piece->kind == PIECE_ENTRY || piece->kind == PIECE_GAP || piece->kind >= PIECE_NAME;
    return of_file ? sheet->set->files[piece->file].path : NULL;
}

static void sheet_anchor_at(struct sheet_anchor *anchor, const struct sheet *sheet, size_t index)
{
    const struct piece *piece = index < sheet->count ? &sheet->pieces[index] : NULL;
    string_replace(&anchor->path, piece ? sheet_path_of(sheet, piece) : NULL);
    anchor->kind = piece && piece->kind < PIECE_NAME ? piece->kind : PIECE_NAME;
    anchor->part = piece ? piece->part : 0;
}

/* The nearest piece of the same file, or 0 if that has gone. */
static size_t sheet_find_anchor(const struct sheet *sheet, const struct sheet_anchor *anchor)
{
    for (size_t i = 0; anchor->path && i < sheet->count; i++) {
        if (sheet->pieces[i].kind != anchor->kind ||
            !string_equal(sheet_path_of(sheet, &sheet->pieces[i]), anchor->path))
            continue;
        while (sheet->pieces[i].part < anchor->part && i + 1 < sheet->count && sheet->pieces[i + 1].part)
            i++;
        return i;
    }
    return 0;
}

void sheet_follow_draft(struct sheet *sheet, struct shown_draft *draft)
{
    bool changed = sheet->revision != draft->changes.revision;
    bool at_top = !sheet->top.piece;
    sheet->draft = draft;
    if (sheet->choices != draft->choices)
        forget_rows(sheet);
    sheet_follow(sheet, &draft->changes);
    if (changed) {
        sheet_go_to(sheet, at_top ? 0 : sheet_find_anchor(sheet, &sheet->top_anchor));
        sheet_cursor_set(sheet, sheet_find_anchor(sheet, &sheet->cursor_anchor));
    }
    /* A choice can change how many rows a name takes. */
    if (sheet->choices != draft->choices && sheet->top.piece < sheet->count && !sheet->pieces[sheet->top.piece].line)
        sheet->top.row = 0;
    sheet->choices = draft->choices;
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
        sheet_pieces_render(&sheet->cache[slot].rows, sheet, &sheet->pieces[index]);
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
    size_t cursor = sheet->cursor;
    if (sheet->top.piece < sheet->count)
        sheet_go_to(sheet, size_min(sheet->top.piece, (size_t)(drawn_with(sheet, sheet->top.piece) - sheet->pieces)));
    sheet->cursor = cursor;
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
    if (sheet->draft)
        sheet_cursor_set(sheet, sheet->mark);
}

void sheet_go_to_unseen(struct sheet *sheet)
{
    size_t piece = 0;
    while (piece < sheet->count && sheet->pieces[piece].seen)
        piece++;
    sheet_go_to(sheet, piece);
}

void sheet_go_to_file(struct sheet *sheet, const char *path)
{
    for (size_t i = 0; i < sheet->count; i++)
        if (sheet->pieces[i].kind == PIECE_NAME && string_equal(sheet->set->files[sheet->pieces[i].file].path, path))
            sheet_go_to(sheet, i);
}

void sheet_go_to_required(struct sheet *sheet)
{
    size_t name = sheet->count;
    for (size_t i = 0; i < sheet->count; i++) {
        const struct piece *piece = &sheet->pieces[i];
        if (piece->kind != PIECE_ENTRY && piece->kind < PIECE_NAME)
            continue;
        const struct changed_file *file = &sheet->set->files[piece->file];
        if (piece->hunk ? !selection_has_hunk(file, (size_t)(piece->hunk - file->diff.hunks))
                        : selection_of_file(file) == CHOICE_NONE)
            continue;
        if (file->guarded && !piece->seen) {
            sheet_go_to(sheet, i);
            return;
        }
        if (!file->named)
            name = size_min(name, i);
    }
    sheet_go_to(sheet, name);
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
    struct piece *piece = &sheet->pieces[index];
    sheet->unseen -= !piece->seen;
    piece->seen = true;
    if (piece->kind == PIECE_ENTRY)
        sheet->set->files[piece->file].named = true;
    if (piece->kind >= PIECE_NAME)
        changed_file_see(&sheet->set->files[piece->file], piece->part);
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
    if (sheet->draft) {
        sheet_cursor_settle(sheet);
        sheet_anchor_at(&sheet->top_anchor, sheet, sheet->top.piece);
        sheet_anchor_at(&sheet->cursor_anchor, sheet, sheet->cursor);
    }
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
    for (size_t i = 0; i < sheet.count; i++) {
        sheet_pieces_render(out, &sheet, &sheet.pieces[i]);
        sheet_mark_seen(&sheet, i);
    }
    sheet_free(&sheet);
}

/* Files come first, and the ignored output goes on with their numbers. */
static void sheet_render_numbered(struct lines *out, const struct sheet *sheet, const struct piece *piece)
{
    AUTO_LINES struct lines rows = {0};
    sheet_pieces_render(&rows, sheet, piece);
    bool numbered = piece->kind == PIECE_ENTRY || piece->kind == PIECE_NAME || piece->kind == PIECE_UNIT;
    for (size_t i = 0; i < rows.count; i++) {
        struct line *row = lines_add(out);
        if (numbered && !i)
            line_format(row, STYLE(TONE_PLAIN), "%zu.",
                        piece->file + 1 + (piece->kind == PIECE_UNIT ? sheet->set->count : 0));
        if (numbered)
            line_fill(row, STYLE(TONE_PLAIN), " ", size_max(NUMBER_CELLS, row->cells + 1));
        line_extend(row, &rows.items[i]);
    }
}

void sheet_render_draft(struct lines *out, struct shown_draft *draft, size_t width, bool news)
{
    struct sheet sheet = {.width = width - NUMBER_CELLS};
    sheet_follow_draft(&sheet, draft);
    bool skipping = false;
    for (size_t i = 0; i < sheet.count; i++) {
        const struct piece *piece = &sheet.pieces[i];
        if (piece->kind == PIECE_GAP || piece->kind == PIECE_NAME) {
            const struct changed_file *file = &draft->changes.files[piece->file];
            skipping = news && (file->renamed ? file->seen[0] : !file->unseen);
        }
        if (!skipping || (piece->kind == PIECE_NAME && !i))
            sheet_render_numbered(out, &sheet, piece);
        sheet_mark_seen(&sheet, i);
    }
    sheet_free(&sheet);
}
