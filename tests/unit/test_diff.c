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
        cmocka_unit_test(the_hunks_account_for_every_changed_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
