/* Frames, the channel that carries them, and the descriptions of events and effects. */
#include "support/check.h"

#include "core/os/channel.h"
#include "core/os/file.h"
#include "core/proto/effect.h"
#include "core/proto/event.h"
#include "core/proto/names.h"

#define FRAME "\0\0\0\016\0\0\0\003{\"type\":\"one\"}a\0b"

static void a_frame_is_two_lengths_the_json_and_the_body(void **state)
{
    AUTO_JSON cJSON *json = message_new("one");
    AUTO_BUF struct buf frame = {0};
    message_encode(&frame, json, VIEW("a\0b"));
    assert_true(view_equal(buf_view(&frame), VIEW(FRAME)));
}

static void frames_split_anywhere_decode_the_same(void **state)
{
    struct view stream = VIEW(FRAME FRAME);
    for (size_t step = 1; step <= stream.len; step++) {
        struct inbox inbox = {0};
        AUTO_MESSAGE struct message message = {0};
        size_t count = 0;
        for (size_t at = 0; at < stream.len; at += step) {
            buf_append(&inbox.bytes, view_slice(stream, at, at + step));
            for (; inbox_next(&inbox, &message, NULL) && message.json; count++)
                assert_true(message_is(&message, "one") && view_equal(buf_view(&message.body), VIEW("a\0b")));
        }
        assert_int_equal(count, 2);
        buf_free(&inbox.bytes);
    }
}

static void a_bad_frame_is_refused_before_its_body_is_awaited(void **state)
{
    const struct {
        struct view bytes;
        enum error_kind kind;
    } cases[] = {
        {VIEW("\4\0\0\1\0\0\0\0"), ERROR_LIMIT},
        {VIEW("\0\0\0\2\377\377\377\377"), ERROR_LIMIT},
        {VIEW("\0\0\0\2\0\0\0\0[]"), ERROR_INVALID},
        {VIEW("\0\0\0\0\0\0\0\0"), ERROR_INVALID},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct inbox inbox = {0};
        AUTO_MESSAGE struct message message = {0};
        struct error err = {0};
        buf_append(&inbox.bytes, cases[i].bytes);
        assert_false(inbox_next(&inbox, &message, &err));
        assert_int_equal(err.kind, cases[i].kind);
        buf_free(&inbox.bytes);
    }
}

static void a_channel_delivers_what_was_sent_before_it_closed(void **state)
{
    int ends[2];
    struct error err = {0};
    assert_ok(fd_socket_pair(ends, &err), &err);
    struct channel near = {.fd = ends[0]};
    struct channel far = {.fd = ends[1]};
    AUTO_MESSAGE struct message message = {0};
    assert_int_equal(channel_receive(&near, &message, 0), ARRIVAL_NONE);

    AUTO_JSON cJSON *reply = message_new("reply");
    message_set_error(reply, &(struct error){ERROR_STALE, "changed \xff"});
    assert_true(channel_send(&far, reply, VIEW("")));
    channel_free(&far);
    assert_int_equal(channel_receive(&near, &message, -1), ARRIVAL_MESSAGE);
    assert_false(message_get_error(message.json, &err));
    assert_int_equal(err.kind, ERROR_STALE);
    assert_string_equal(err.message, "changed \ufffd");
    assert_int_equal(channel_receive(&near, &message, -1), ARRIVAL_CLOSED);
    channel_free(&near);
}

static void what_the_gate_decides_or_does_is_audited_and_not_the_agents_to_send(void **state)
{
    static const char *const types[] = {"decision", "policy_violation", "approval_request", "approval", "exec_start",
                                        "exec_end", "file_change",      "egress",           "boundary", "result"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        AUTO_JSON cJSON *json = message_new(types[i]);
        const struct event_descriptor *event = event_of(json);
        assert_true(event && event->audited && !(event->traits & EVENT_BY_AGENT));
    }
    AUTO_JSON cJSON *op = message_new("answer");
    assert_null(event_of(op));
}

static void a_write_is_described_without_its_content(void **state)
{
    struct change change = {.place = {.name = "a.c"}, .after = {.kind = NODE_FILE, .mode = 0644, .size = 6}};
    buf_append_string(&change.content, "secret");
    AUTO_JSON cJSON *json = effect_describe(&(struct effect){.kind = EFFECT_WRITE, .change = &change});
    AUTO_BUF struct buf text = {0};
    json_write(&text, json);
    assert_string_equal(buf_string(&text), "{\"kind\":\"write\",\"path\":\"a.c\",\"change\":\"added\","
                                           "\"before\":{\"kind\":\"absent\"},"
                                           "\"after\":{\"kind\":\"file\",\"mode\":\"0644\",\"size\":6}}");
    buf_free(&change.content);
}

static void a_zeroed_setting_is_the_strictest(void **state)
{
    assert_int_equal(name_index(verdict_names, "deny"), 0);
    assert_int_equal(name_index(mode_names, "plan"), 0);
    assert_int_equal(name_index(network_names, "off"), 0);
    assert_int_equal(name_index(mode_names, "Auto"), -1);
    assert_int_equal(name_index(mode_names, NULL), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_two_lengths_the_json_and_the_body),
        cmocka_unit_test(frames_split_anywhere_decode_the_same),
        cmocka_unit_test(a_bad_frame_is_refused_before_its_body_is_awaited),
        cmocka_unit_test(a_channel_delivers_what_was_sent_before_it_closed),
        cmocka_unit_test(what_the_gate_decides_or_does_is_audited_and_not_the_agents_to_send),
        cmocka_unit_test(a_write_is_described_without_its_content),
        cmocka_unit_test(a_zeroed_setting_is_the_strictest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
