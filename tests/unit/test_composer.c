#include "core/base/utf8.h"
#include "support/rows.h"
#include "ui/text/cells.h"
#include "ui/text/composer.h"

#include <string.h>

/* In these texts a bar stands for the caret. */
static struct composer composer_of(const char *marked)
{
    struct composer composer = {0};
    size_t caret = strcspn(marked, "|");
    buf_format(&composer.text, "%.*s%s", (int)caret, marked, marked + caret + 1);
    composer.caret = caret;
    return composer;
}

static void assert_composer(const struct composer *composer, const char *expected)
{
    const char *text = buf_string(&composer->text);
    AUTO_FREE char *marked = string_format("%.*s|%s", (int)composer->caret, text, text + composer->caret);
    assert_string_equal(marked, expected);
}

static void readline_keys_edit_by_cluster(void **state)
{
    /* "^X" is a control key, and "Mx" an Alt key. */
    static const char *const cases[][3] = {
        {"a👩\u200d👧|b", "^H", "a|b"},
        {"🇳🇴🇸🇪|", "^?", "🇳🇴|"},
        {"|e\u0301x", "^D", "|x"},
        {"日本|", "^B^B^B^F", "日|本"},
        {"one\ntw|o\nx", "^A", "one\n|two\nx"},
        {"one\ntw|o\nx", "^E", "one\ntwo|\nx"},
        {"src/main.c |", "MbMb", "src/|main.c "},
        {"| café au", "Mf", " café| au"},
        {"see src/main.c |", "^W", "see |"},
        {"see src/main|", "M\x7f", "see src/|"},
        {"|one two", "Md^E^Y", " twoone|"},
        {"a|b\nc", "^K^K", "a|c"},
        {"a\nb|c", "^U^U", "a|c"},
        {"a|日c", "^T", "日a|c"},
        {"ab|", "^T", "ba|"},
        {"a\n|", "^T", "a\n|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_COMPOSER struct composer composer = composer_of(cases[i][0]);
        for (const char *key = cases[i][1]; *key; key += 2) {
            enum composer_edit edit;
            assert_true(composer_edit_for_key(&edit, key[0] == '^' ? key[1] ^ 0x40 : key[1], key[0] == 'M'));
            composer_edit(&composer, edit);
        }
        assert_composer(&composer, cases[i][2]);
    }
}

static void a_paste_is_normalised_and_one_too_large_changes_nothing(void **state)
{
    AUTO_COMPOSER struct composer composer = composer_of("<|>");
    assert_true(composer_insert(&composer, VIEW("a\r\nb\rc\xff")));
    assert_composer(&composer, "<a\nb\nc\ufffd|>");
    AUTO_FREE char *large = memset(memory_new(COMPOSER_MAX_BYTES, 1), 'x', COMPOSER_MAX_BYTES);
    assert_false(composer_insert(&composer, (struct view){large, COMPOSER_MAX_BYTES}));
    assert_composer(&composer, "<a\nb\nc\ufffd|>");
}

static void the_caret_is_placed_in_cells_on_wrapped_rows(void **state)
{
    AUTO_COMPOSER struct composer composer = composer_of("one two 日本\x1b|\n");
    AUTO_LINES struct lines rows = {0};
    struct caret caret = composer_render(&rows, &composer, 10);
    assert_rows(&rows, "one two \n日本\\x1b\n\n");
    assert_int_equal(caret.row, 1);
    assert_int_equal(caret.column, 8);
}

static void up_and_down_follow_the_drawn_rows(void **state)
{
    AUTO_COMPOSER struct composer composer = composer_of("日本語 abcd|ef\nx");
    assert_true(composer_move_row(&composer, false, 10));
    assert_composer(&composer, "日本|語 abcdef\nx");
    assert_false(composer_move_row(&composer, false, 10));
    assert_true(composer_move_row(&composer, true, 10) && composer_move_row(&composer, true, 10));
    assert_composer(&composer, "日本語 abcdef\nx|");
    assert_false(composer_move_row(&composer, true, 10));
}

static void any_edits_keep_the_caret_between_clusters_and_on_screen(void **state)
{
    uint64_t seed = 5;
    for (size_t round = 0; round < 200; round++) {
        AUTO_COMPOSER struct composer composer = {0};
        size_t width = 1 + seeded_below(&seed, 20);
        for (size_t step = 0; step < 30; step++) {
            AUTO_BUF struct buf typed = {0};
            awkward_text(&typed, &seed, seeded_below(&seed, 4));
            assert_true(composer_insert(&composer, buf_view(&typed)));
            composer_edit(&composer, seeded_below(&seed, COMPOSER_TRANSPOSE + 1));
            if (step % 4 == 0)
                composer_move_row(&composer, seeded_below(&seed, 2), width);
            assert_true(utf8_valid(buf_view(&composer.text)));
            size_t at = 0;
            while (at < composer.caret)
                at += cells_cluster(view_from(buf_view(&composer.text), at)).len;
            assert_int_equal(at, composer.caret);
        }
        AUTO_LINES struct lines rows = {0};
        struct caret caret = composer_render(&rows, &composer, width);
        assert_true(caret.row < rows.count && caret.column < width);
        for (size_t i = 0; i < rows.count; i++)
            assert_sound(&rows.items[i], width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readline_keys_edit_by_cluster),
        cmocka_unit_test(a_paste_is_normalised_and_one_too_large_changes_nothing),
        cmocka_unit_test(the_caret_is_placed_in_cells_on_wrapped_rows),
        cmocka_unit_test(up_and_down_follow_the_drawn_rows),
        cmocka_unit_test(any_edits_keep_the_caret_between_clusters_and_on_screen),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
