#include "ui/panes/field.h"

#include "core/base/utf8.h"

enum { SIGN_CELLS = 2, FOLD_BYTES = 4096, FOLDED_CONTEXT = 100, RUBOUT = 0x7f };

static const struct {
    uint32_t code;
    enum draft_edit plain;
    enum draft_edit modified;
} named_edits[] = {
    {PRESS_LEFT, DRAFT_LEFT, DRAFT_WORD_LEFT},
    {PRESS_RIGHT, DRAFT_RIGHT, DRAFT_WORD_RIGHT},
    {PRESS_HOME, DRAFT_HOME, DRAFT_HOME},
    {PRESS_END, DRAFT_END, DRAFT_END},
    {PRESS_DELETE, DRAFT_DELETE, DRAFT_KILL_WORD_RIGHT},
    {RUBOUT, DRAFT_BACKSPACE, DRAFT_KILL_WORD_LEFT},
};

static bool edit_for(enum draft_edit *edit, const struct press *press)
{
    for (size_t i = 0; i < COUNT_OF(named_edits); i++) {
        if (named_edits[i].code == press->code) {
            *edit = press->alt ? named_edits[i].modified : named_edits[i].plain;
            return true;
        }
    }
    return press->code != '\n' && draft_edit_for_key(edit, press->code, press->alt);
}

bool field_press(struct field *field, const struct press *press, bool pasted, int64_t now_ms)
{
    enum draft_edit edit;
    bool editing = edit_for(&edit, press);
    bool character = !editing && !press->alt && (press->code >= ' ' || press->code == '\n') && press->code < PRESS_UP;
    if (field->spent && character && press->code != ' ')
        draft_clear(&field->draft);
    field->spent = false;
    if (!field->draft.text.len) {
        field->begun_ms = now_ms;
        field->pasted = false;
    }
    field->pasted |= pasted || press->code == PRESS_PASTE || (editing && edit == DRAFT_YANK);
    if (editing)
        draft_edit(&field->draft, edit);
    if (!character)
        return press->code != PRESS_PASTE || draft_insert(&field->draft, press->text);
    AUTO_BUF struct buf text = {0};
    utf8_append(&text, press->code);
    return draft_insert(&field->draft, buf_view(&text));
}

static size_t text_width(size_t width)
{
    return size_max(size_less(width, SIGN_CELLS), 2);
}

/* A long draft shows as its size and the text just before the caret, so that drawing it stays quick. */
static struct caret field_render(struct lines *rows, const struct draft *draft, size_t width)
{
    struct view text = buf_view(&draft->text);
    if (text.len <= FOLD_BYTES)
        return draft_render(rows, draft, text_width(width));
    struct view near = view_slice(text, utf8_floor(text, size_less(draft->caret, FOLDED_CONTEXT)), draft->caret);
    for (size_t end; (end = view_find_byte(near, '\n')) != NOT_FOUND;)
        near = view_from(near, end + 1);
    struct draft window = *draft; /* lends the folds */
    AUTO_LINES struct lines tail = {0};
    AUTO_BUF struct buf shown = {0};
    buf_append(&shown, near);
    window.text = shown;
    window.caret = shown.len;
    struct caret caret = draft_render(&tail, &window, text_width(width));
    line_format(lines_add(rows), STYLE(TONE_ACCENT), "[%zu lines, %zu KiB]", view_count_byte(text, '\n') + 1,
                text.len / 1024);
    for (size_t i = 0; i < tail.count; i++)
        lines_take(rows, &tail.items[i]);
    caret.row++;
    return caret;
}

bool field_paste(struct field *field, struct view text, int64_t now_ms)
{
    field_press(field, &(struct press){.code = PRESS_PASTE}, true, now_ms);
    return draft_paste(&field->draft, text);
}

size_t field_height(const struct field *field, size_t width)
{
    AUTO_LINES struct lines rows = {0};
    field_render(&rows, &field->draft, width);
    return rows.count;
}

void field_draw(const struct field *field, struct grid *grid, struct area area, const char *placeholder, bool focused)
{
    if (!area.height)
        return;
    AUTO_LINE struct line sign = {0};
    line_add_string(&sign, STYLE(focused ? TONE_FOCUS : TONE_MUTED), "›");
    grid_put(grid, area, 0, &sign);

    AUTO_LINES struct lines rows = {0};
    struct caret caret = field_render(&rows, &field->draft, area.width);
    if (!field->draft.text.len)
        line_add_string(&rows.items[0], STYLE(TONE_MUTED), placeholder);
    size_t first = size_less(caret.row + 1, area.height);
    area.left += SIGN_CELLS;
    area.width = size_less(area.width, SIGN_CELLS);
    grid_put_rows(grid, area, &rows, first);
    if (focused)
        grid_set_caret(grid, area.left + caret.column, area.top + caret.row - first);
}

bool field_move_row(struct field *field, bool down, size_t width)
{
    return draft_move_row(&field->draft, down, text_width(width));
}
