/* No character vanishes between outside text and the cells that the terminal is given. */
#include "support/rows.h"

#include "core/base/utf8.h"
#include "ui/panes/grid.h"
#include "ui/text/composer.h"
#include "ui/text/diff.h"
#include "ui/text/markdown.h"
#include "ui/text/transcript.h"
#include "ui/text/wrap.h"

#include <stdlib.h>
#include <wchar.h>

enum { WIDTH = 24, MARKS_IN_A_CURSES_CELL = 4 };

/* What ncurses keeps of a cell: characters that wcwidth knows, within the cell's width, and a few marks on each. */
static void read_cell(struct buf *out, const struct cell *cell)
{
    int used = 0;
    int marks = 0;
    for (struct view rest = view_of(cell->text); rest.len;) {
        uint32_t code;
        rest = view_from(rest, utf8_decode(rest, &code));
        code = cells_drawn(code);
        int width = wcwidth((wchar_t)code);
        used += width > 0 ? width : 0;
        marks = width ? 0 : marks + 1;
        if (width >= 0 && used > 0 && used <= cell->width && marks <= MARKS_IN_A_CURSES_CELL)
            utf8_append(out, code);
    }
}

/* The rows as drawn, each from column `margin` on, joined without their trailing blanks and with escapes undone. */
static void read_back(struct buf *out, const struct lines *rows, size_t first, size_t margin)
{
    AUTO_GRID struct grid grid = {0};
    AUTO_BUF struct buf drawn = {0};
    for (size_t i = first; i < rows->count; i++) {
        grid_reset(&grid, WIDTH, 1);
        grid_put(&grid, (struct area){0, 0, WIDTH, 1}, 0, &rows->items[i]);
        for (size_t column = margin; column < size_min(rows->items[i].cells, WIDTH); column++)
            read_cell(&drawn, &grid.cells[column]);
    }
    for (const char *at = buf_string(&drawn); *at; at++) {
        char *end = NULL;
        if (string_starts(at, "\\u{")) {
            utf8_append(out, (uint32_t)strtoul(at + 3, &end, 16));
            at = end;
        } else {
            buf_append_byte(out, *at);
        }
    }
}

static void assert_read_back(struct lines *rows, size_t first, size_t margin, const struct buf *text)
{
    AUTO_BUF struct buf read = {0};
    read_back(&read, rows, first, margin);
    assert_string_equal(buf_string(&read), buf_string(text));
    lines_free(rows);
}

static void assert_shown_everywhere(const struct buf *text)
{
    AUTO_LINES struct lines rows = {0};
    AUTO_LINE struct line command = {0};
    line_add(&command, STYLE(TONE_TITLE), buf_view(text));
    wrap_line(&rows, &command, &(struct wrap){.width = WIDTH, .mode = WRAP_EXACT});
    assert_read_back(&rows, 0, 0, text);

    markdown_render(&rows, buf_view(text), WIDTH);
    assert_read_back(&rows, 0, 0, text);

    AUTO_COMPOSER struct composer composer = {0};
    assert_true(composer_insert(&composer, buf_view(text)));
    composer_render(&rows, &composer, WIDTH);
    assert_read_back(&rows, 0, 0, text);

    AUTO_TRANSCRIPT struct transcript output = {0};
    transcript_add(&output, buf_view(text));
    wrap_line(&rows, transcript_line(&output, 0), &(struct wrap){.width = WIDTH, .mode = WRAP_EXACT});
    assert_read_back(&rows, 0, 0, text);

    /* As a changed line of code, so that words and colours cut it into spans. */
    struct diff_line removed = {.kind = DIFF_REMOVED};
    buf_append(&removed.text, view_slice(buf_view(text), 0, text->len * 2 / 3));
    struct diff_line added = {.kind = DIFF_ADDED, .new_number = 1, .text = *text, .partner = &removed};
    struct diff_syntax syntax = {.unread = buf_view(text), .next.language = language_by_name(VIEW("c"))};
    diff_render_line(&rows, &(struct diff){0}, &added, &(struct diff_look){.width = WIDTH, .syntax = &syntax});
    assert_read_back(&rows, 0, 1, text);
    diff_syntax_free(&syntax);
    buf_free(&removed.text);
}

static uint32_t awkward_character(uint64_t *seed)
{
    static const uint32_t blocks[][2] = {
        {'a', 'b'},         {'"', '"'},         {';', ';'},         {0x300, 0x304},     {0x5b0, 0x5d2},
        {0x600, 0x650},     {0x900, 0x94d},     {0xbbe, 0xbcd},     {0xe30, 0xe4e},     {0xf71, 0xf97},
        {0x1100, 0x1102},   {0x115f, 0x1163},   {0x11a8, 0x11aa},   {0xac00, 0xac01},   {0x200b, 0x200d},
        {0x200d, 0x200d},   {0x20e3, 0x20e3},   {0x2192, 0x2192},   {0x2764, 0x2764},   {0x3099, 0x309e},
        {0xfe0e, 0xfe0f},   {0xff9d, 0xff9f},   {0x1f1e6, 0x1f1e8}, {0x1f3fb, 0x1f3fc}, {0x1f468, 0x1f469},
        {0x1fae0, 0x1faff}, {0x1d165, 0x1d172}, {0xa0, 0xd7ff},     {0xe000, 0x10ffff},
    };
    const uint32_t *block = blocks[seeded_below(seed, COUNT_OF(blocks))];
    return block[0] + (uint32_t)seeded_below(seed, block[1] - block[0] + 1);
}

static void any_characters_in_any_order_are_shown_or_escaped(void **state)
{
    uint64_t seed = 12;
    for (size_t round = 0; round < 1500; round++) {
        AUTO_BUF struct buf text = {0};
        for (size_t count = 1 + seeded_below(&seed, 12); count--;) {
            uint32_t code = awkward_character(&seed);
            /* Runs of neighbours make piles of marks and long clusters. */
            for (size_t run = seeded_below(&seed, 4) ? 1 : 7; run--;)
                utf8_append(&text, code + (code > 0xff && code < 0xd000 ? (uint32_t)run : 0));
        }
        assert_shown_everywhere(&text);
    }
}

static void every_character_is_shown_or_escaped_after_a_letter(void **state)
{
    AUTO_BUF struct buf text = {0};
    for (uint32_t code = 0xa0; code < 0x20000; code = code == 0xd7ff ? 0xe000 : code + 1) {
        utf8_append(&text, 'a');
        utf8_append(&text, code);
        if (code % 256 != 255)
            continue;
        AUTO_LINES struct lines rows = {0};
        wrap_text(&rows, STYLE(TONE_PLAIN), buf_view(&text), &(struct wrap){.width = WIDTH, .mode = WRAP_EXACT});
        assert_read_back(&rows, 0, 0, &text);
        buf_truncate(&text, 0);
    }
}

static void ordinary_writing_needs_no_escape(void **state)
{
    static const char *const words[] = {
        "น้ำ",       "ｶﾞｷﾞ", "पढ़ें",   "स्त्री",     "தமிழ்", "e\u0323\u0302", "\u1112\u1161\u11ab",
        "か\u3099", "ကြို့",   "שָׁלוֹם", "👍🏽", "🇳🇴"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        AUTO_LINE struct line line = {0};
        line_add(&line, STYLE(TONE_PLAIN), view_of(words[i]));
        assert_string_equal(buf_string(&line.text), words[i]);
    }
}

static void what_is_approved_holds_nothing_invisible_that_prose_may(void **state)
{
    static const char *const cases[][2] = {{"ls\u00a0#;rm", "ls\\u{a0}#;rm"},
                                           {"⚠\ufe0f", "⚠\\u{fe0f}"},
                                           {"👩\u200d💻", "👩\\u{200d}💻"},
                                           {"ی\u200cر", "ی\\u{200c}ر"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_LINE struct line code = {0};
        AUTO_LINE struct line prose = {0};
        line_add(&code, STYLE(TONE_PLAIN), view_of(cases[i][0]));
        line_add_prose(&prose, STYLE(TONE_PLAIN), view_of(cases[i][0]));
        assert_string_equal(buf_string(&code.text), cases[i][1]);
        assert_string_equal(buf_string(&prose.text), cases[i][0]);
    }
}

static void a_mark_that_would_be_drawn_over_itself_is_escaped(void **state)
{
    AUTO_LINE struct line line = {0};
    line_add_prose(&line, STYLE(TONE_PLAIN), VIEW("e\u0301\u0301"));
    assert_string_equal(buf_string(&line.text), "e\u0301\\u{301}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_characters_in_any_order_are_shown_or_escaped),
        {"so_they_are_where_there_is_only_ascii", any_characters_in_any_order_are_shown_or_escaped, use_ascii,
         use_unicode, NULL},
        cmocka_unit_test(every_character_is_shown_or_escaped_after_a_letter),
        cmocka_unit_test(ordinary_writing_needs_no_escape),
        cmocka_unit_test(what_is_approved_holds_nothing_invisible_that_prose_may),
        cmocka_unit_test(a_mark_that_would_be_drawn_over_itself_is_escaped),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
