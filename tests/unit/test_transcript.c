#include "support/rows.h"
#include "ui/text/transcript.h"

static void assert_shown(const char *output, const char *expected)
{
    AUTO_TRANSCRIPT struct transcript transcript = {0};
    AUTO_LINES struct lines rows = {0};
    transcript_add(&transcript, view_of(output));
    for (size_t i = 0; i < transcript_count(&transcript); i++)
        line_extend(lines_add(&rows), transcript_line(&transcript, i));
    assert_rows(&rows, expected);
}

static void a_progress_meter_leaves_its_last_state(void **state)
{
    assert_shown("10%\r\x1b[K100%\r\nnext\r\x1b[0m\n\n5%\r", "100%\nnext\n\n5%\n");
}

static void output_cannot_move_erase_or_conceal(void **state)
{
    assert_shown("a\n\x1b[1A\x1b[2Jb\b\x1b]0;t\a\x1b[8mc\x1b[", "a\n\\x1b[1A\\x1b[2Jb\\x08\\x1b]0;t\\x07c\\x1b[\n");
}

static void colours_are_kept_across_lines(void **state)
{
    AUTO_TRANSCRIPT struct transcript transcript = {0};
    transcript_add(&transcript, VIEW("\x1b[01;31m\x1b[K\nA\x1b[22;38;5;208mB\x1b[38:2::255:0:0mC\x1b[0;48;5;1;4mD"
                                     "\x1b[m\x1b[30mE"));
    const struct line *line = transcript_line(&transcript, 1);
    assert_view(buf_view(&line->text), "ABCDE");
    assert_true(style_equal(style_at(line, "A"), (struct style){.emphasis = EMPHASIS_BOLD, .colour = 1 + 1}));
    assert_true(style_equal(style_at(line, "B"), (struct style){.colour = 1 + 208}));
    assert_true(style_equal(style_at(line, "C"), (struct style){.colour = 1 + 196}));
    assert_true(style_equal(style_at(line, "D"), STYLE_WITH(TONE_PLAIN, EMPHASIS_UNDERLINE)));
    assert_true(style_equal(style_at(line, "E"), STYLE(TONE_PLAIN)));
}

static void endless_output_is_bounded_and_counted(void **state)
{
    AUTO_TRANSCRIPT struct transcript transcript = {0};
    for (size_t i = 0; i < 10000; i++)
        transcript_add(&transcript, VIEW("y\n"));
    assert_in_range(transcript_count(&transcript), TRANSCRIPT_MAX_LINES / 2, TRANSCRIPT_MAX_LINES);
    assert_int_equal(transcript.dropped + transcript_count(&transcript), 10000);

    AUTO_BUF struct buf wide = {0};
    for (size_t i = 0; i < 2000; i++)
        buf_append_string(&wide, "日");
    transcript_free(&transcript);
    transcript_add(&transcript, buf_view(&wide));
    assert_int_equal(transcript_count(&transcript), 2);
    assert_int_equal(transcript_line(&transcript, 0)->cells + transcript_line(&transcript, 1)->cells, 4000);
}

static void any_output_gives_the_same_safe_lines_however_it_is_split(void **state)
{
    uint64_t seed = 4;
    for (size_t round = 0; round < 500; round++) {
        AUTO_BUF struct buf output = {0};
        AUTO_TRANSCRIPT struct transcript whole = {0};
        AUTO_TRANSCRIPT struct transcript split = {0};
        awkward_text(&output, &seed, 40);
        transcript_add(&whole, buf_view(&output));
        for (size_t i = 0; i < output.len; i++)
            transcript_add(&split, view_slice(buf_view(&output), i, i + 1));
        assert_int_equal(transcript_count(&split), transcript_count(&whole));
        for (size_t i = 0; i < transcript_count(&whole); i++) {
            assert_same_line(transcript_line(&split, i), transcript_line(&whole, i));
            assert_sound(transcript_line(&whole, i), SIZE_MAX);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_progress_meter_leaves_its_last_state),
        cmocka_unit_test(output_cannot_move_erase_or_conceal),
        cmocka_unit_test(colours_are_kept_across_lines),
        cmocka_unit_test(endless_output_is_bounded_and_counted),
        cmocka_unit_test(any_output_gives_the_same_safe_lines_however_it_is_split),
    };
    return cmocka_run_group_tests(tests, use_unicode, NULL);
}
