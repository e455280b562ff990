#include "ui/panes/field.h"

#include "core/base/utf8.h"

enum { SIGN_CELLS = 2, FOLD_BYTES = 4096, FOLDED_CONTEXT = 100, RUBOUT = 0x7f };

static const struct {
    uint32_t code;
    enum composer_edit plain;
    enum composer_edit modified;
} named_edits[] = {
    {PRESS_LEFT, COMPOSER_LEFT, COMPOSER_WORD_LEFT},
    {PRESS_RIGHT, COMPOSER_RIGHT, COMPOSER_WORD_RIGHT},
    {PRESS_HOME, COMPOSER_HOME, COMPOSER_HOME},
    {PRESS_END, COMPOSER_END, COMPOSER_END},
    {PRESS_DELETE, COMPOSER_DELETE, COMPOSER_KILL_WORD_RIGHT},
    {RUBOUT, COMPOSER_BACKSPACE, COMPOSER_KILL_WORD_LEFT},
};

static bool edit_for(enum composer_edit *edit, const struct press *press)
{
    for (size_t i = 0; i < COUNT_OF(named_edits); i++) {
        if (named_edits[i].code == press->code) {
            *edit = press->alt ? named_edits[i].modified : named_edits[i].plain;
            return true;
        }
    }
    return press->code != '\n' && composer_edit_for_key(edit, press->code, press->alt);
}

bool field_press(struct field *field, const struct press *press, bool pasted, int64_t now_ms)
{
    enum composer_edit edit;
    bool editing = edit_for(&edit, press);
    bool character = !editing && !press->alt && (press->code >= ' ' || press->code == '\n') && press->code < PRESS_UP;
    if (field->spent && character && press->code != ' ')
        composer_clear(&field->composer);
    field->spent = false;
    if (!field->composer.text.len) {
        field->begun_ms = now_ms;
        field->pasted = false;
    }
    field->pasted |= pasted || press->code == PRESS_PASTE || (editing && edit == COMPOSER_YANK);
    if (editing)
        composer_edit(&field->composer, edit);
    if (!character)
        return press->code != PRESS_PASTE || composer_insert(&field->composer, press->text);
    AUTO_BUF struct buf text = {0};
    utf8_append(&text, press->code);
    return composer_insert(&field->composer, buf_view(&text));
}

static size_t text_width(size_t width)
{
    return size_max(size_less(width, SIGN_CELLS), 2);
}

/* A long text shows as its size and the text just before the caret, so that drawing it stays quick. */
static struct caret field_render(struct lines *rows, const struct composer *composer, size_t width)
{
    struct view text = buf_view(&composer->text);
    if (text.len <= FOLD_BYTES)
        return composer_render(rows, composer, text_width(width));
    struct view near = view_slice(text, utf8_floor(text, size_less(composer->caret, FOLDED_CONTEXT)), composer->caret);
    for (size_t end; (end = view_find_byte(near, '\n')) != NOT_FOUND;)
        near = view_from(near, end + 1);
    struct composer window = *composer; /* lends the folds */
    AUTO_LINES struct lines tail = {0};
    AUTO_BUF struct buf shown = {0};
    buf_append(&shown, near);
    window.text = shown;
    window.caret = shown.len;
    struct caret caret = composer_render(&tail, &window, text_width(width));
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
    return composer_paste(&field->composer, text);
}

size_t field_height(const struct field *field, size_t width)
{
    AUTO_LINES struct lines rows = {0};
    field_render(&rows, &field->composer, width);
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
    struct caret caret = field_render(&rows, &field->composer, area.width);
    if (!field->composer.text.len)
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
    return composer_move_row(&field->composer, down, text_width(width));
}
