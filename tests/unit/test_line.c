#include "support/rows.h"
#include "ui/text/cells.h"
#include "ui/text/wrap.h"

static void clusters_are_given_the_most_cells_that_a_terminal_takes(void **state)
{
    static const struct {
        const char *text;
        size_t cells;
    } cases[] = {
        {"a", 1},
        {"日", 2},
        {"e\u0301", 1},
        {"น้ำ", 2},
        {"ｶﾞ", 2},
        {"か\u3099", 2},
        {"\u1112\u1161\u11ab", 2},
        {"कि", 2},
        {"👩\u200d👩\u200d👧", 6},
        {"👍🏽", 4},
        {"🇳🇴", 2},
        {"❤\ufe0f", 2},
        {"1\ufe0f\u20e3", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_LINE struct line line = {0};
        AUTO_FREE char *text = string_format("%sx", cases[i].text);
        line_add_prose(&line, STYLE(TONE_PLAIN), view_of(text));
        struct cluster cluster = cells_cluster(buf_view(&line.text));
        assert_view(view_slice(buf_view(&line.text), 0, cluster.len), cases[i].text);
        assert_int_equal(cluster.cells, cases[i].cells);
        assert_int_equal(line.cells, cases[i].cells + 1);
    }
}

static void hidden_characters_become_escapes_in_their_own_tone(void **state)
{
    AUTO_LINE struct line line = {0};
    line_add(&line, STYLE(TONE_CODE), VIEW("\u0301a\x1b[2J\r\0\xff\u200b\\x07\n"));
    assert_view(buf_view(&line.text), "\\u{301}a\\x1b[2J\\x0d\\x00\\xff\\u{200b}\\x07\\x0a");
    assert_int_equal(style_at(&line, "\\x1b").tone, TONE_ESCAPE);
    assert_int_equal(style_at(&line, "[2J").tone, TONE_CODE);
    assert_int_equal(style_at(&line, "\\x07").tone, TONE_CODE);
}

static void clipping_marks_the_cut_and_splits_no_character(void **state)
{
    AUTO_LINE struct line line = {0};
    line_add_string(&line, STYLE(TONE_PLAIN), "a日本語");
    assert_false(line_clip(&line, 7));
    assert_true(line_clip(&line, 5));
    assert_view(buf_view(&line.text), "a日…");
    assert_true(line_clip(&line, 0));
    assert_int_equal(line.text.len, 0);
}

static void prose_breaks_at_words_under_its_prefixes(void **state)
{
    AUTO_LINE struct line first = {0};
    AUTO_LINE struct line rest = {0};
    AUTO_LINES struct lines rows = {0};
    line_add_string(&first, STYLE(TONE_MUTED), "* ");
    line_add_string(&rest, STYLE(TONE_MUTED), "| ");
    wrap_text(&rows, STYLE(TONE_PLAIN), VIEW("one two three unbreakable\n\na\tb\nx日本語です\n"),
              &(struct wrap){9, WRAP_WORDS, &first, &rest});
    assert_rows(&rows, "* one two\n| three\n| unbreak\n| able\n| \n| a   b\n| x日本語\n| です\n");
}

static void any_bytes_wrap_safely_and_exact_wrapping_drops_nothing(void **state)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        AUTO_LINE struct line line = {0};
        for (size_t part = 0; part < 3; part++) {
            AUTO_BUF struct buf text = {0};
            awkward_text(&text, &seed, 8);
            line_add_tabbed(&line, STYLE(part / 2), buf_view(&text));
        }
        assert_sound(&line, SIZE_MAX);
        size_t width = 2 + seeded_below(&seed, 20);
        AUTO_LINES struct lines rows = {0};
        AUTO_BUF struct buf joined = {0};
        wrap_line(&rows, &line, &(struct wrap){.width = width, .mode = WRAP_EXACT});
        for (size_t i = 0; i < rows.count; i++)
            buf_append(&joined, buf_view(&rows.items[i].text));
        assert_string_equal(buf_string(&joined), buf_string(&line.text));
        wrap_line(&rows, &line, &(struct wrap){width, WRAP_WORDS, &line, &line});
        for (size_t i = 0; i < rows.count; i++)
            assert_sound(&rows.items[i], width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clusters_are_given_the_most_cells_that_a_terminal_takes),
        cmocka_unit_test(hidden_characters_become_escapes_in_their_own_tone),
        cmocka_unit_test(clipping_marks_the_cut_and_splits_no_character),
        cmocka_unit_test(prose_breaks_at_words_under_its_prefixes),
        cmocka_unit_test(any_bytes_wrap_safely_and_exact_wrapping_drops_nothing),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
