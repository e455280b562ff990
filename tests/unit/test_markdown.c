#include "support/rows.h"
#include "ui/text/markdown.h"

static void blocks_are_laid_out_for_reading(void **state)
{
    static const char *const cases[][2] = {
        {"# Title\nOne\ntwo\n\nThree", "Title\n\nOne\ntwo\n\nThree\n"},
        {"- one two three four five\n  - inner\n- [x] done\n", "• one two three four\n  five\n  • inner\n[x] done\n"},
        {"3. a\n\n3. b\n\nafter\n", "3. a\n\n4. b\n\nafter\n"},
        {"> a\n>\n> b\n", "│ a\n│ \n│ b\n"},
        {"```c\nint  a;\n\n# b\n\treturn a_long_name;\n```\nend",
         "  int  a;\n  \n  # b\n      return a_long_\n» name;\n\nend\n"},
        {"<b>x</b> &lt; &#27;", "<b>x</b> < &#27;\n"},
        {"[here](a.b) <http:c>", "here (a.b) http:c\n"},
        {"a\n\n[1]: b.c\n", "a\n\n[1]: b.c\n"},
        {"a\rb\x1b\xff\r\nc", "a\\x0db\\x1b\\xff\nc\n"},
        {"\n \n", ""},
        {"x\n|a|\n|-|\n|b|", "x\n\na\n─\nb\n"},
        {"|a|n|\n|-|-:|\n|one two three four five|12|\n",
         "a                  n\n────────────────  ──\none two three     12\nfour five\n"},
        {"|a|b|c|\n|-|-|-|\n|123456789|123456789|123456789|", "a: 123456789\nb: 123456789\nc: 123456789\n"},
        {"1. a\n   ```\n   b\n   ```\n1. c", "1. a\n     b\n2. c\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_LINES struct lines rows = {0};
        markdown_render(&rows, view_of(cases[i][0]), 20);
        assert_rows(&rows, cases[i][1]);
    }
}

static void spans_carry_their_styles(void **state)
{
    AUTO_LINES struct lines rows = {0};
    markdown_render(&rows, VIEW("**bold `code`** *slant* plain"), 80);
    assert_rows(&rows, "bold code slant plain\n");
    assert_true(style_equal(style_at(rows.items, "code"), STYLE_WITH(TONE_CODE, EMPHASIS_BOLD)));
    assert_true(style_equal(style_at(rows.items, "slant"), STYLE_WITH(TONE_PLAIN, EMPHASIS_ITALIC)));
    assert_true(style_equal(style_at(rows.items, "plain"), STYLE(TONE_PLAIN)));
}

static void finished_blocks_are_rendered_again_only_for_a_new_width(void **state)
{
    AUTO_MARKDOWN struct markdown markdown = {0};
    markdown_update(&markdown, VIEW("a b\n\nc\n"), 20);
    line_add_string(&markdown.lines.items[0], STYLE(TONE_PLAIN), " kept");
    markdown_update(&markdown, VIEW("a b\n\nc\nd"), 20);
    assert_rows(&markdown.lines, "a b kept\n\nc\nd\n");
    markdown_update(&markdown, VIEW("a b\n\nc\nd"), 2);
    assert_rows(&markdown.lines, "a\nb\n\nc\nd\n");
}

static void deep_nesting_still_shows_the_text(void **state)
{
    AUTO_BUF struct buf source = {0};
    for (size_t i = 0; i < 500; i++)
        buf_append_string(&source, "> - ");
    buf_append_string(&source, "core");
    AUTO_LINES struct lines rows = {0};
    markdown_render(&rows, buf_view(&source), 40);
    assert_int_equal(rows.count, 1);
    assert_contains(buf_string(&rows.items[0].text), "core");
}

static void any_text_gives_the_same_safe_rows_however_it_arrives(void **state)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < 500; round++) {
        AUTO_BUF struct buf source = {0};
        awkward_text(&source, &seed, 60);
        size_t width = 2 + seeded_below(&seed, 40);
        AUTO_MARKDOWN struct markdown streamed = {0};
        for (size_t length = 0; length < source.len;) {
            length += 1 + seeded_below(&seed, 16);
            markdown_update(&streamed, view_slice(buf_view(&source), 0, length), width);
        }
        AUTO_LINES struct lines whole = {0};
        markdown_render(&whole, buf_view(&source), width);
        assert_int_equal(streamed.lines.count, whole.count);
        for (size_t i = 0; i < whole.count; i++) {
            assert_same_line(&streamed.lines.items[i], &whole.items[i]);
            assert_sound(&whole.items[i], width);
        }
    }
}

static void code_is_highlighted_across_lines(void **state)
{
    AUTO_LINES struct lines rows = {0};
    markdown_render(&rows, VIEW("```c\n/* a\nif */ return f(\"x\\\"y\", 12);\n"), 80);
    assert_int_equal(style_at(&rows.items[1], "if").tone, TONE_COMMENT);
    assert_int_equal(style_at(&rows.items[1], "return").tone, TONE_KEYWORD);
    assert_int_equal(style_at(&rows.items[1], "y").tone, TONE_STRING);
    assert_int_equal(style_at(&rows.items[1], "12").tone, TONE_NUMBER);
    assert_ptr_equal(language_by_file(VIEW("src/CMakeLists.txt")), language_by_name(VIEW("cmake")));
    assert_null(language_by_file(VIEW("notes.txt")));
}

static void only_a_bounded_tail_of_any_long_block_is_rendered_again(void **state)
{
    static const char *const shapes[][2] = {
        {"```c\n", "int a;\n"}, {"", "- item\n"}, {"- a\n", "  1. b\n"}, {"|a|b|\n|-|-|\n", "|1|2|\n"}, {"", "word "},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        AUTO_BUF struct buf source = {0};
        AUTO_MARKDOWN struct markdown markdown = {0};
        buf_append_string(&source, shapes[i][0]);
        while (source.len < KIB(200))
            buf_append_string(&source, shapes[i][1]);
        markdown_update(&markdown, buf_view(&source), 80);
        assert_in_range(source.len - markdown.settled.offset, 0, 2 * MARKDOWN_SECTION_MAX);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_laid_out_for_reading),
        cmocka_unit_test(spans_carry_their_styles),
        cmocka_unit_test(finished_blocks_are_rendered_again_only_for_a_new_width),
        cmocka_unit_test(code_is_highlighted_across_lines),
        cmocka_unit_test(only_a_bounded_tail_of_any_long_block_is_rendered_again),
        cmocka_unit_test(deep_nesting_still_shows_the_text),
        cmocka_unit_test(any_text_gives_the_same_safe_rows_however_it_arrives),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
