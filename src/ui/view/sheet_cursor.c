#include "ui/view/sheet_cursor.h"

/* A file's heading goes with its first hunk, so that the cursor has no stop at which there is nothing to read. */
static bool sheet_cursor_stops_at(const struct sheet *sheet, size_t index)
{
    enum piece_kind kind = sheet->pieces[index].kind;
    return kind == PIECE_ENTRY || kind == PIECE_UNIT || kind == PIECE_NAME ||
           (kind == PIECE_HUNK && sheet->pieces[index - 1].kind != PIECE_NAME);
}

/* Just past the last piece of what begins at `stop`. */
static size_t sheet_cursor_end(const struct sheet *sheet, size_t stop)
{
    size_t end = stop + 1;
    while (end < sheet->count && sheet->pieces[end].kind >= PIECE_HUNK && !sheet_cursor_stops_at(sheet, end))
        end++;
    return end;
}

/* The first stop from `index` on, or `count`. */
static size_t sheet_cursor_next(const struct sheet *sheet, size_t index)
{
    while (index < sheet->count && !sheet_cursor_stops_at(sheet, index))
        index++;
    return index;
}

/* The last stop before `index`, or `count`. */
static size_t sheet_cursor_previous(const struct sheet *sheet, size_t index)
{
    while (index--)
        if (sheet_cursor_stops_at(sheet, index))
            return index;
    return sheet->count;
}

const struct piece *sheet_cursor(const struct sheet *sheet)
{
    bool valid = sheet->draft && sheet->cursor < sheet->count && sheet_cursor_stops_at(sheet, sheet->cursor);
    return valid ? &sheet->pieces[sheet->cursor] : NULL;
}

bool sheet_cursor_holds(const struct sheet *sheet, const struct piece *piece)
{
    const struct piece *cursor = sheet_cursor(sheet);
    if (!cursor || cursor->kind < PIECE_NAME || piece->kind < PIECE_HUNK)
        return piece == cursor;
    const struct diff_hunk *hunk = cursor->hunk ? cursor->hunk : sheet->set->files[cursor->file].diff.hunks;
    return piece->hunk == hunk;
}

void sheet_cursor_set(struct sheet *sheet, size_t piece)
{
    piece = size_min(piece, sheet->count);
    if (piece == sheet->count || sheet->pieces[piece].kind >= PIECE_HUNK)
        sheet->cursor = sheet_cursor_previous(sheet, size_min(piece + 1, sheet->count));
    else
        sheet->cursor = sheet_cursor_next(sheet, piece);
}

void sheet_cursor_step(struct sheet *sheet, bool down)
{
    size_t cursor = size_min(sheet->cursor, sheet->count);
    size_t stop =
        down ? sheet_cursor_next(sheet, size_min(cursor + 1, sheet->count)) : sheet_cursor_previous(sheet, cursor);
    if (stop == sheet->count) {
        sheet_scroll(sheet, down ? 1 : -1);
        return;
    }
    if (down ? stop >= sheet->end.piece : sheet_cursor_end(sheet, stop) <= sheet->top.piece)
        sheet_scroll(sheet, down ? 1 : -1);
    if (down ? stop <= sheet->end.piece : sheet_cursor_end(sheet, stop) > sheet->top.piece)
        sheet->cursor = stop;
}

void sheet_cursor_jump(struct sheet *sheet, enum piece_kind kind, bool forward)
{
    for (size_t at = size_min(sheet->cursor, sheet->count); forward ? ++at < sheet->count : at-- > 0;) {
        enum piece_kind found = sheet->pieces[at].kind;
        if (sheet_cursor_stops_at(sheet, at) && (found == PIECE_NAME || found == kind)) {
            sheet_go_to(sheet, at);
            return;
        }
    }
    if (!forward)
        sheet_go_to(sheet, 0);
}

void sheet_cursor_settle(struct sheet *sheet)
{
    size_t end = sheet->end.piece + (sheet->end.row > 0);
    if (!sheet_cursor(sheet) || sheet_cursor_end(sheet, sheet->cursor) <= sheet->top.piece)
        sheet_cursor_set(sheet, sheet->top.piece);
    else if (sheet->cursor >= end)
        sheet->cursor = sheet_cursor_previous(sheet, end);
    if (sheet->cursor >= end)
        sheet->cursor = sheet->count;
}
