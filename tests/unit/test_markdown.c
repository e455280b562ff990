#include "support/rows.h"
#include "ui/text/markdown.h"

static void blocks_are_laid_out_for_reading(void **state)
{
    static const char *const cases[][2] = {
        {"# Title\nOne\ntwo\n\nThree", "Title\n\nOne\ntwo\n\nThree\n"},
        {"- one two three four five\n  - inner\n- [x] done\n", "- one two three four\n  five\n  - inner\n[x] done\n"},
        {"3. a\n\n3. b\n\nafter\n", "3. a\n\n3. b\n\nafter\n"},
        {"> a\n>\n> b\n", "│ a\n│ \n│ b\n"},
        {"```c\nint  a;\n\n# b\n\treturn a_long_name;\n```\nend",
         "  int  a;\n  \n  # b\n      return a_long_\n» name;\n\nend\n"},
        {"<b>x</b> &lt; &#27;", "<b>x</b> &lt; &#27;\n"},
        {"[here](a) \n[here](a.b) <c:d>", "[here](a)\nhere (a.b) <c:d>\n"},
        {"a\n\n[1]: b.c\n", "a\n\n[1]: b.c\n"},
        {"a\rb\x1b\xff\r\nc", "a\\x0db\\x1b\\xff\nc\n"},
        {"\n \n", ""},
        {"x\n|a|\n|-|\n|b|", "x\n\na\n─\nb\n"},
        {"|a|n|\n|-|-:|\n|one two three four five|12|\n",
         "a                  n\n────────────────  ──\none two three     12\nfour five\n"},
        {"|a|b|c|\n|-|-|-|\n|123456789|123456789|123456789|", "a: 123456789\nb: 123456789\nc: 123456789\n"},
        {"1. a\n   ```\n   b\n   ```\n2. c", "1. a\n     b\n2. c\n"},
        {"404) a\n500) b\n\n> 1. c\n> 7. d", "404) a\n500) b\n\n│ 1. c\n│ 7. d\n"},
        {"- old\n+ new\n* star", "- old\n+ new\n• star\n"},
        {"```src/a_b.py\nx\n```\n> ```sh title=y\n> z", "src/a_b.py\n  x\n\n│ sh title=y\n│   z\n"},
        {"|a|\n|-|\n|b | c|\n|d\\|e|\n|`f|g`|", "a\n─────\nb | c\nd|e\nf|g\n"},
        {"|a|b|\n|-|\n|c|", "a|b\n───\nc\n"},
        {"a\x0e\x10\x14", "a\\x0e\\x10\\x14\n"},
        {"one\\\n**two.**\\\r\nend\\", "one\ntwo.\nend\\\n"},
        {"    **a** <http://b>", "  **a** <http://b>\n"},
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

static void paths_globs_names_and_expressions_keep_every_character(void **state)
{
    /* clang-format off */
    static const char *const texts[] = {
        "__init__.py", "pkg/__init__.py and __main__", "if __name__ == \"__main__\":", "__init__.py or x.__dict__",
        "__attribute__((cold))", "_private_.py", "_my_var_", "snake_case_name", "_a, _b", "app/_lib_/x",
        "src/**/*.ts", "**/*.ts and **/*.js", "src/**/*.ts, lib/**/*.js", "**/node_modules/**", "**/*.ts or src/**",
        "[\"**/a\",\"**/b\"]", "\"a/**\",\"b/**\"", "*.test.*", "*_test.go and test_*", "-name \"*foo*\"", "*foo*.c",
        "*.c and *.h", "a/*/b/*/c", "a*b*c", "2*3*4", "2**10 and 3**4", "(a+b)*(c+d)*(e)", "α*β*γ", "x * y * z",
        "*args, **kwargs", "f(*args, **kwargs)*2", "f(**a,**b)", "f(**{1:2},**{3:4})", "(*p) or (int*)",
        "(char **)a, (char**)b", "COUNT(*), SUM(*)", "/* a */ /* b */", "/** doc **/", ".*foo.*", "~/a ~/b", "~~a~~",
        "C:\\dir\\*.c", "\\\\server\\share\\_x", "^a\\.b\\[0\\]$", "\\(x\\)", "make \\", "\\`a\\`", "a\\|b",
        "<T>", "Vec<std::string>", "Ann <ann@a.example>", "&amp; &lt; &nbsp; &#27; &copy;", "a[i](x)", "f[T](a.b)",
        "[&](x)", "[]()", "[a-z](.*)", "[x](std::a.b)", "vec![a](b.c)", "[a](b.c \"title)",
        "[key]: value", "app/[id]/[slug]", ">= 5", ">>> 1 + 1", ">out.txt", "#include <a.h>", "$a_1$ and $b_2$",
        "_id to id_", "_missing_", "__a or b__", "*node_modules*", "*foo.*", "**kwargs and x**2", "a**b**c", "*p*q", "*[0-9]*",
        "长*宽*高", "用*表示乘法，用*表示指针", "匹配*.py和*.js文件", "长**2+宽**2",
        "C:\\", "C:\\dir\\", "cd ..\\", "a & b\\\\", "<http://a b>",
    };
    /* clang-format on */
    static const char *const places[][2] = {
        {"%s", "%s\n"}, {"See %s now.", "See %s now.\n"}, {"- **A:** %s\nb", "- A: %s\n  b\n"}};
    for (size_t i = 0; i < COUNT_OF(texts) * COUNT_OF(places); i++) {
        AUTO_FREE char *source = string_format(places[i % COUNT_OF(places)][0], texts[i / COUNT_OF(places)]);
        AUTO_FREE char *expected = string_format(places[i % COUNT_OF(places)][1], texts[i / COUNT_OF(places)]);
        AUTO_LINES struct lines rows = {0};
        markdown_render(&rows, view_of(source), 80);
        assert_rows(&rows, expected);
    }
}

static void ordinary_emphasis_loses_its_signs(void **state)
{
    static const char *const cases[][2] = {
        {"*a* _(b)_ **c** ***d*** _E f._ *src/x.c*", "a (b) c d E f. src/x.c"},
        {"It is *not* so (*really*), _is it?_ *No.* *Yes, it is.*", "It is not so (really), is it? *No.* Yes, it is."},
        {"**Note:** **1) Step** **a**/**b** **x**-ray \"**q**\" **50%**", "Note: 1) Step a/b x-ray \"q\" 50%"},
        {"**__init__.py** **src/**/*.ts** **/etc/hosts** **src/** **.env**",
         "__init__.py src/**/*.ts /etc/hosts src/ .env"},
        {"**`a*b`** *`c.d`* **a *b* c** _**d**_ *f **g** h*", "a*b c.d a b c d f g h"},
        {"这是**重点**内容 — *é*—x", "这是重点内容 — é—x"},
        {"这是*斜体*文字，**注意：**这里，用**`x`**来，**「引用」**です",
         "这是斜体文字，注意：这里，用x来，「引用」です"},
        {"用Python**很好**，**步骤：**1，**“q”**s **`f`**s", "用Python很好，步骤：1，“q”s fs"},
        {"**URL**s **Fix**ed **1**st **Step 1:**do **2**10 bytes**", "URLs Fixed 1st Step 1:do 2**10 bytes"},
        {"[t](http://a.example \"b_c\") ![i](d.png)", "t (http://a.example \"b_c\") i (d.png)"},
        {"<https://a.example/_b_> see[c](http://d.example)", "https://a.example/_b_ seec (http://d.example)"},
        {"**[a](b/__c__.py)** [`d`](https://e.example/f_(g))", "a (b/__c__.py) d (https://e.example/f_(g))"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_LINES struct lines rows = {0};
        markdown_render(&rows, view_of(cases[i][0]), 80);
        assert_string_equal(buf_string(&rows.items[0].text), cases[i][1]);
    }
}

static void no_word_or_number_is_lost_among_any_signs(void **state)
{
    /* clang-format off */
    static const char *const signs[] = {
        " ", " ", "\n", "\n", "\n\n", "|", "|", "\n|-|-|\n", "\n-|-\n", "*", "**", "_", "`", "\\", "[", "]", "](", "]: ",
        "(", ")", "\"", "<", ">", "\n> ", "\n- ", ". ", "!", "&", ";", ":", ".", "\n# ", "\n```", "\t",
        "![", "](a.b", " \"", "\")", "<http://",
    };
    /* clang-format on */
    uint64_t seed = 4;
    for (size_t round = 0; round < 4000; round++) {
        AUTO_BUF struct buf source = {0};
        size_t words = 0;
        for (size_t i = 0; i < 30; i++) {
            /* A word alone after a fence names a language, and is not shown. */
            if (seeded_below(&seed, 3) || view_ends(view_trim(buf_view(&source)), "```"))
                buf_append_string(&source, signs[seeded_below(&seed, COUNT_OF(signs))]);
            else
                buf_format(&source, "%zu", 7 * words++ + 100);
        }
        AUTO_LINES struct lines rows = {0};
        AUTO_BUF struct buf shown = {0};
        markdown_render(&rows, buf_view(&source), 400);
        lines_write(&shown, &rows);
        while (words--) {
            AUTO_FREE char *word = string_format("%zu", 7 * words + 100);
            if (view_find(buf_view(&shown), view_of(word)) == NOT_FOUND)
                fail_msg("%s is lost from:\n%s\nwhich shows as:\n%s", word, buf_string(&source), buf_string(&shown));
        }
    }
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
        cmocka_unit_test(paths_globs_names_and_expressions_keep_every_character),
        cmocka_unit_test(ordinary_emphasis_loses_its_signs),
        cmocka_unit_test(no_word_or_number_is_lost_among_any_signs),
        cmocka_unit_test(finished_blocks_are_rendered_again_only_for_a_new_width),
        cmocka_unit_test(code_is_highlighted_across_lines),
        cmocka_unit_test(only_a_bounded_tail_of_any_long_block_is_rendered_again),
        cmocka_unit_test(deep_nesting_still_shows_the_text),
        cmocka_unit_test(any_text_gives_the_same_safe_rows_however_it_arrives),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
