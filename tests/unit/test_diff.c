#include "support/rows.h"
#include "ui/text/diff.h"

static void assert_diff(struct view before, struct view after, size_t width, const char *expected)
{
    AUTO_DIFF struct diff diff = {0};
    AUTO_LINES struct lines rows = {0};
    struct error err;
    assert_ok(diff_compute(&diff, before, after, &err), &err);
    diff_render_counts(lines_add(&rows), &diff);
    diff_render(&rows, &diff, width);
    assert_rows(&rows, expected);
}

static void a_change_has_counts_numbers_and_signs(void **state)
{
    assert_diff(VIEW("a\nb\nc\n"), VIEW("a\nB\nx\nc\n"), 80, "+2 -1\n@@ -1,3 +1,4 @@\n1  a\n2 -b\n2 +B\n3 +x\n4  c\n");
    assert_diff((struct view){0}, VIEW("a\n"), 80, "+1 -0\n@@ -0,0 +1,1 @@\n1 +a\n");
    assert_diff(VIEW("a\n"), (struct view){0}, 80, "+0 -1\n@@ -1,1 +0,0 @@\n1 -a\n");
    assert_diff(VIEW("a\n"), VIEW("a\n"), 80, "+0 -0\nThe content is the same\n");
}

static void line_ends_are_shown_truthfully(void **state)
{
    assert_diff(VIEW("a\r\n"), VIEW("a\n"), 80, "+1 -1\n@@ -1,1 +1,1 @@\n1 -a [CRLF]\n1 +a\n");
    assert_diff(VIEW("a\r\n"), VIEW("b\r\n"), 80, "+1 -1\n@@ -1,1 +1,1 @@ CRLF\n1 -a\n1 +b\n");
    assert_diff(VIEW("a\n"), VIEW("a"), 80, "+1 -1\n@@ -1,1 +1,1 @@\n1 -a\n1 +a\n\\ No newline at end of file\n");
}

static void only_a_nul_makes_a_file_binary(void **state)
{
    assert_diff(VIEW("a"), VIEW("a\0b"), 80, "binary\nBinary content, not shown: 1 bytes before, 3 after\n");
    assert_diff(VIEW(""), VIEW("\x01\x02\rrm\xff\n"), 80, "+1 -0\n@@ -0,0 +1,1 @@\n1 +\\x01\\x02\\x0drm\\xff\n");
}

static void a_long_line_wraps_and_its_tail_is_marked(void **state)
{
    assert_diff(VIEW(""), VIEW("echo a         ; touch m\n"), 16,
                "+1 -0\n@@ -0,0 +1,1 @@\n+echo a         \n»; touch m\n");
}

/* The reversed parts of the last row. */
static void assert_marked(const char *before, const char *after, const char *expected)
{
    AUTO_DIFF struct diff diff = {0};
    AUTO_LINES struct lines rows = {0};
    AUTO_BUF struct buf marked = {0};
    assert_true(diff_compute(&diff, view_of(before), view_of(after), NULL));
    diff_render(&rows, &diff, 80);
    const struct line *row = &rows.items[rows.count - 1];
    for (size_t i = 0; i < row->span_count; i++)
        if (row->spans[i].style.emphasis & EMPHASIS_REVERSE)
            buf_format(&marked, "<%.*s>", VIEW_ARGS(line_span_text(row, i)));
    assert_string_equal(buf_string(&marked), expected);
}

static void changed_words_are_marked(void **state)
{
    assert_marked("total = price + tax(a);\n", "total = price * tax(b);\n", "<*><b>");
    assert_marked("one thing\n", "quite another\n", "");
}

static void changed_blanks_are_visible(void **state)
{
    assert_diff(VIEW("\ta b\n"), VIEW("  a  b \n"), 80, "+1 -1\n@@ -1,1 +1,1 @@\n1 -→   a·b\n1 +··a··b·\n");
    assert_diff(VIEW(""), VIEW("  a b \n"), 80, "+1 -0\n@@ -0,0 +1,1 @@\n1 +  a b·\n");
}

static void a_hunk_inside_a_comment_is_highlighted_as_one(void **state)
{
    struct view after = VIEW("/*\n\n\n\n\nif\n*/\nif\n");
    AUTO_DIFF struct diff diff = {0};
    assert_true(diff_compute(&diff, VIEW("/*\n\n\n\n\n*/\n"), after, NULL));
    struct diff_syntax syntax = {.unread = after, .next.language = language_by_file(VIEW("a.c"))};
    AUTO_LINES struct lines rows = {0};
    for (size_t i = 0; i < diff.hunks[0].line_count; i++)
        if (diff.hunks[0].lines[i].kind == DIFF_ADDED)
            diff_render_line(&rows, &diff, &diff.hunks[0].lines[i], &(struct diff_look){80, false, &syntax});
    diff_syntax_free(&syntax);
    assert_int_equal(rows.count, 2);
    for (size_t i = 0; i < rows.count; i++)
        assert_int_equal(rows.items[i].spans[rows.items[i].span_count - 1].style.tone, i ? TONE_KEYWORD : TONE_COMMENT);
}

static void rebuild(struct buf *out, struct view before, const struct diff *diff)
{
    static const char *const endings[] = {[DIFF_LF] = "\n", [DIFF_CRLF] = "\r\n", [DIFF_NO_NEWLINE] = ""};
    size_t number = 1;
    for (size_t i = 0; i < diff->hunk_count; i++) {
        for (size_t j = 0; j < diff->hunks[i].line_count; j++) {
            const struct diff_line *line = &diff->hunks[i].lines[j];
            for (; number <= line->old_number; number++) {
                size_t length = size_min(view_find_byte(before, '\n'), before.len) + 1;
                buf_append(out, view_slice(before, 0, number < line->old_number ? length : 0));
                before = view_from(before, length);
            }
            if (line->kind != DIFF_REMOVED)
                buf_format(out, "%s%s", buf_string(&line->text), endings[line->ending]);
        }
    }
    buf_append(out, before);
}

static void the_hunks_account_for_every_changed_byte(void **state)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < 500; round++) {
        AUTO_BUF struct buf before = {0};
        AUTO_BUF struct buf after = {0};
        for (size_t i = 0; i < 40; i++) {
            AUTO_BUF struct buf piece = {0};
            awkward_text(&piece, &seed, 4);
            size_t side = seeded_below(&seed, 20);
            buf_append_string(&before, side == 0 ? "" : buf_string(&piece));
            buf_append_string(&after, side == 1 ? "" : buf_string(&piece));
        }
        AUTO_DIFF struct diff diff = {0};
        AUTO_BUF struct buf rebuilt = {0};
        assert_true(diff_compute(&diff, buf_view(&before), buf_view(&after), NULL));
        rebuild(&rebuilt, buf_view(&before), &diff);
        assert_string_equal(buf_string(&rebuilt), buf_string(&after));
        AUTO_LINES struct lines rows = {0};
        size_t width = 2 + seeded_below(&seed, 50);
        diff_render(&rows, &diff, width);
        for (size_t i = 0; i < rows.count; i++)
            assert_sound(&rows.items[i], width);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_has_counts_numbers_and_signs),
        cmocka_unit_test(line_ends_are_shown_truthfully),
        cmocka_unit_test(only_a_nul_makes_a_file_binary),
        cmocka_unit_test(a_long_line_wraps_and_its_tail_is_marked),
        cmocka_unit_test(changed_words_are_marked),
        cmocka_unit_test(changed_blanks_are_visible),
        cmocka_unit_test(a_hunk_inside_a_comment_is_highlighted_as_one),
        cmocka_unit_test(the_hunks_account_for_every_changed_byte),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
