/* The input's pure parts: mouse reports, ranking, folded pastes and the history's bounds. */
#include "support/rows.h"

#include "ui/panes/ui.h"
#include "ui/text/fuzzy.h"
#include "ui/text/prompts.h"

#include <string.h>

static void mouse_reports_decode_however_they_are_split(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        uint32_t code;
        size_t column, row;
    } cases[] = {
        {"\033[<0;300;7M", PRESS_CLICK, 299, 6},   {"\033[<0;1;1m", PRESS_RELEASE, 0, 0},
        {"\033[<2;1;1M", PRESS_OTHER_MOUSE, 0, 0}, {"\033[<64;2;3M", PRESS_WHEEL_UP, 1, 2},
        {"\033[<65;2;3M", PRESS_WHEEL_DOWN, 1, 2}, {"\033[M y\xff", PRESS_CLICK, 88, 222},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(keyboard_free) struct keyboard keyboard = {0};
        struct press press = {0};
        for (const char *at = cases[i].bytes; *at; at++) {
            buf_append_byte(&keyboard.bytes, *at);
            assert_int_equal(keyboard_next(&keyboard, &press, false), !at[1]);
        }
        assert_int_equal(press.code, cases[i].code);
        assert_int_equal(press.column, cases[i].column);
        assert_int_equal(press.row, cases[i].row);
    }
}

static void a_click_close_behind_a_paste_does_nothing(void **state)
{
    (void)state;
    AUTO_UI struct ui ui = {0};
    mouse_offer(&ui, (struct area){0, 0, 1, 1}, mouse_focus, PANE_DIFF);
    ui_press(&ui, &(struct press){.code = PRESS_PASTE}, 1000);
    ui_press(&ui, &(struct press){.code = PRESS_CLICK}, 1001);
    assert_int_equal(ui.focus, PANE_CONVERSATION);
    ui_press(&ui, &(struct press){.code = PRESS_CLICK}, 2000);
    assert_int_equal(ui.focus, PANE_DIFF);
}

static void the_likelier_name_ranks_higher(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"cart", "src/shop/cart.py", "cart/readme.md"},
        {"cart", "src/shop/cart.py", "clear_rt.py"},
        {"READ", "readme.md", "docs/readme.md"},
        {"tc", "test_cart.py", "match.py"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t worse = fuzzy_score(view_of(cases[i][2]), view_of(cases[i][0]));
        assert_true(worse > 0 && fuzzy_score(view_of(cases[i][1]), view_of(cases[i][0])) > worse);
    }
    assert_int_equal(fuzzy_score(VIEW("cart"), VIEW("trac")), 0);
}

static void no_paste_is_lost_or_mistaken_for_another(void **state)
{
    (void)state;
    AUTO_COMPOSER struct composer composer = {0};
    AUTO_BUF struct buf expected = {0};
    AUTO_BUF struct buf whole = {0};
    for (size_t i = 0; i < COMPOSER_FOLDS + 3; i++) {
        AUTO_FREE char *text = i == 1 ? string_copy("\xef\xb7\x90") : string_format("%02000zu", i);
        assert_true(composer_paste(&composer, view_of(text)));
        buf_append_string(&expected, text);
    }
    composer_edit(&composer, COMPOSER_KILL_TO_HOME);
    assert_true(composer_paste(&composer, buf_view(&expected)));
    composer_clear(&composer);
    composer_edit(&composer, COMPOSER_YANK);
    composer_expand(&whole, &composer);
    assert_string_equal(buf_string(&whole), buf_string(&expected));
}

static void folded_text_counts_towards_the_cap(void **state)
{
    (void)state;
    AUTO_COMPOSER struct composer composer = {0};
    AUTO_BUF struct buf text = {0};
    memset(buf_reserve(&text, MIB(3)), 'x', MIB(3));
    buf_commit(&text, MIB(3));
    assert_true(composer_paste(&composer, buf_view(&text)));
    assert_false(composer_paste(&composer, buf_view(&text)));
}

static void the_history_keeps_the_newest_once_each(void **state)
{
    (void)state;
    AUTO_STRINGS struct strings prompts = {0};
    for (int i = 0; i < 600; i++) {
        AUTO_FREE char *prompt = string_format("%d", i);
        prompts_remember(&prompts, view_of(prompt));
    }
    prompts_remember(&prompts, VIEW("300"));
    assert_int_equal(prompts.count, 500);
    assert_string_equal(prompts.items[0], "100");
    assert_string_equal(prompts.items[499], "300");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mouse_reports_decode_however_they_are_split),
        cmocka_unit_test(a_click_close_behind_a_paste_does_nothing),
        cmocka_unit_test(the_likelier_name_ranks_higher),
        cmocka_unit_test(no_paste_is_lost_or_mistaken_for_another),
        cmocka_unit_test(folded_text_counts_towards_the_cap),
        cmocka_unit_test(the_history_keeps_the_newest_once_each),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
