#include "core/proto/sse.h"
#include "support/check.h"

#include <string.h>

static void collect(void *context, struct view name, struct view data)
{
    buf_format(context, "[%.*s|%.*s]", VIEW_ARGS(name), VIEW_ARGS(data));
}

/* Cuts the stream in three at every pair of offsets. */
static void assert_events(const char *text, const char *expected)
{
    struct view stream = view_of(text);
    for (size_t first = 0; first <= stream.len; first++) {
        for (size_t second = first; second <= stream.len; second++) {
            AUTO_BUF struct buf events = {0};
            CLEANUP(sse_free) struct sse sse = {.handler = collect, .context = &events};
            assert_true(sse_feed(&sse, view_slice(stream, 0, first), NULL));
            assert_true(sse_feed(&sse, view_slice(stream, first, second), NULL));
            assert_true(sse_feed(&sse, view_from(stream, second), NULL));
            sse_flush(&sse);
            assert_string_equal(buf_string(&events), expected);
        }
    }
}

static void every_line_end_works(void **state)
{
    assert_events("data: a\n\ndata: b\r\n\r\ndata: c\r\rdata: d\r\ndata: e\n\r\n", "[|a][|b][|c][|d\ne]");
}

static void only_one_space_is_dropped(void **state)
{
    assert_events("data:a\n\ndata:  b: c \n\ndata\n\n", "[|a][| b: c ][|]");
}

static void comments_and_unknown_fields_are_skipped(void **state)
{
    assert_events(": busy\n\nid: 1\nretry: 5\ndatum: x\ndata: a\n: more\n\n", "[|a]");
}

static void a_name_lasts_for_one_event(void **state)
{
    assert_events("event: error\ndata: a\n\ndata: b\n\nevent: ping\n\ndata: c\n\n", "[error|a][|b][|c]");
}

static void a_byte_order_mark_is_dropped_and_characters_survive(void **state)
{
    assert_events("\xef\xbb\xbf"
                  "data: \xf0\x9f\xa6\x80\n\n",
                  "[|\xf0\x9f\xa6\x80]");
}

static void a_last_event_needs_no_empty_line(void **state)
{
    assert_events("data: a\n\ndata: b", "[|a][|b]");
    assert_events("data: a\n", "[|a]");
}

static void an_endless_event_is_refused(void **state)
{
    static char block[1 << 16];
    for (int lines = 0; lines < 2; lines++) {
        memset(block, 'x', sizeof block);
        for (size_t i = 0; i < strlen("data:"); i++)
            block[i] = "data:"[i];
        block[sizeof block - 1] = lines ? '\n' : 'x';
        CLEANUP(sse_free) struct sse sse = {0};
        struct error err = {0};
        size_t fed = 0;
        while (fed < 2 * SSE_MAX_EVENT && sse_feed(&sse, (struct view){block, sizeof block}, &err))
            fed += sizeof block;
        assert_int_equal(fed, SSE_MAX_EVENT);
        assert_contains(err.message, "larger than");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_end_works),
        cmocka_unit_test(only_one_space_is_dropped),
        cmocka_unit_test(comments_and_unknown_fields_are_skipped),
        cmocka_unit_test(a_name_lasts_for_one_event),
        cmocka_unit_test(a_byte_order_mark_is_dropped_and_characters_survive),
        cmocka_unit_test(a_last_event_needs_no_empty_line),
        cmocka_unit_test(an_endless_event_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
