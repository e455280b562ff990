/* JSON is written here with single quotes, which `requote` turns into double ones. */
#include "core/base/utf8.h"
#include "support/check.h"
#include "support/streams.h"

#define DELTA(members) "{'choices':[{'delta':{" members "}}]}\n"
#define CALL(members) DELTA("'tool_calls':[{" members "}]")
#define FINISH(reason) "{'choices':[{'delta':{},'finish_reason':'" reason "'}]}\n"
#define END FINISH("stop") "[DONE]"

static struct decoded decode_body(const char *text)
{
    AUTO_FREE char *body = requote(text);
    return decode_at_every_split(API_CHAT, view_of(body));
}

static struct decoded decode(const char *lines)
{
    AUTO_BUF struct buf stream = {0};
    frame_events(&stream, view_of(lines));
    return decode_body(buf_string(&stream));
}

static void assert_calls(const char *lines, const char *calls)
{
    AUTO_DECODED struct decoded decoded = decode(lines);
    AUTO_FREE char *expected = requote(calls);
    assert_ok(decoded.whole, &decoded.fault.error);
    assert_string_equal(buf_string(&decoded.calls), expected);
}

static void assert_fault(struct decoded decoded, enum fault_kind kind, const char *part)
{
    assert_false(decoded.whole);
    assert_contains(decoded.fault.error.message, part);
    assert_int_equal(decoded.fault.kind, kind);
    decoded_free(&decoded);
}

/* Checks the message that carries an answer from source "here" back to `destination`. */
static void assert_echo(const char *lines, const char *destination, const char *message)
{
    AUTO_DECODED struct decoded decoded = decode(lines);
    CLEANUP(agent_history_free) struct history history = {0};
    buf_append_string(&decoded.answer.entry.source, "here");
    history_append(&history, &decoded.answer.entry);
    AUTO_BUF struct buf body = {0};
    wire_format_for(API_CHAT)->write_request(
        &body, &(struct model_request){.model = "m", .source = destination, .history = &history});
    AUTO_FREE char *quoted = string_format("{'model':'m','stream':true,'stream_options':{'include_usage':true},"
                                           "'messages':[{'role':'assistant',%s}]}",
                                           message);
    AUTO_FREE char *expected = requote(quoted);
    assert_string_equal(buf_string(&body), expected);
}

static void text_and_reasoning_are_shown_as_they_come(void **state)
{
    AUTO_DECODED struct decoded decoded =
        decode("{'choices':[]}\n" DELTA("'content':null,'reasoning_content':'hm','reasoning':'hm','tool_calls':null")
                   DELTA("'content':'caf\xc3\xa9','refusal':''") DELTA("'content':'\\u0000\\ud800\xff'") END);
    assert_true(decoded.whole);
    assert_int_equal(decoded.answer.finish, FINISH_COMPLETE);
    assert_false(decoded.answer.usage.known);
    assert_string_equal(buf_string(&decoded.trace),
                        "reasoning(hm)text(caf\xc3\xa9)text(\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd)");
}

static void interleaved_calls_are_told_apart_by_index(void **state)
{
    assert_calls(CALL("'index':1,'id':'a','function':{'name':'f','arguments':'{'}")
                     CALL("'index':2,'id':'b','function':{'name':'g','arguments':'{ '}")
                         CALL("'index':1,'id':'','function':{'name':'','arguments':'}'}")
                             CALL("'index':2,'function':{'arguments':'}'}") END,
                 "a f {}\nb g { }\n");
}

static void a_new_id_begins_a_call_whatever_the_index(void **state)
{
    assert_calls(CALL("'index':0,'id':'a','function':{'name':'f'}") CALL("'index':0,'id':'b','function':{'name':'f'}")
                     CALL("'index':0,'function':{'arguments':'{}'}") END,
                 "a f \nb f {}\n");
}

static void calls_need_neither_index_nor_id(void **state)
{
    assert_calls(CALL("'function':{'name':'f','arguments':'{'}") CALL("'function':{'arguments':'}'}")
                     CALL("'function':{'name':'f','arguments':{'a':1}}") CALL("'function':{'name':'g'}") END,
                 " f {}\n f {'a':1}\n g \n");
}

static void a_repeated_id_and_name_continue_a_call(void **state)
{
    assert_calls(CALL("'id':'a','function':{'name':'f','arguments':'{'}")
                     CALL("'id':'a','function':{'name':'f','arguments':'}'}")
                         CALL("'id':'a','function':{'name':'f','arguments':''}") END,
                 "a f {}\n");
}

static void a_finish_reason_alone_makes_no_call(void **state)
{
    assert_calls(CALL("'index':0") FINISH("tool_calls"), "");
}

static void repaired_arguments_are_marked(void **state)
{
    AUTO_DECODED struct decoded decoded = decode(CALL("'id':'a','function':{'name':'f','arguments':'\\ud83e'}") CALL(
        "'id':'b','function':{'name':'f','arguments':'\\ufffd'}") END);
    assert_true(decoded.answer.entry.calls[0].damaged);
    assert_false(decoded.answer.entry.calls[1].damaged);
}

static void the_number_of_calls_is_capped(void **state)
{
    AUTO_BUF struct buf lines = {0};
    for (size_t i = 0; i <= ANSWER_MAX_CALLS; i++)
        buf_format(&lines, CALL("'id':'c%zu'"), i);
    assert_fault(decode(buf_string(&lines)), FAULT_LASTING, "more than 128 calls");
}

static void cut_offs_and_refusals_are_told(void **state)
{
    AUTO_DECODED struct decoded cut = decode(FINISH("length") END);
    AUTO_DECODED struct decoded filtered = decode(FINISH("content_filter"));
    AUTO_DECODED struct decoded refused = decode(DELTA("'refusal':'No.'") END);
    assert_int_equal(cut.answer.finish, FINISH_CUT_OFF);
    assert_int_equal(filtered.answer.finish, FINISH_REFUSED);
    assert_int_equal(refused.answer.finish, FINISH_REFUSED);
    assert_string_equal(buf_string(&refused.answer.entry.text), "No.");
}

static void a_stream_without_its_end_is_a_passing_fault(void **state)
{
    assert_fault(decode(CALL("'id':'a','function':{'name':'f','arguments':'{}'}")), FAULT_PASSING, "ended before");
    assert_fault(decode_body("data: {'choices':[{'del"), FAULT_PASSING, "ended before");
    assert_fault(decode_body(": busy\n\n"), FAULT_PASSING, "ended before");
    assert_fault(decode_body(""), FAULT_PASSING, "ended before");
}

static void an_error_inside_a_success_is_a_failure(void **state)
{
    assert_fault(decode(FINISH("stop") "{'error':{'code':502,'message':'gone'}}\n[DONE]"), FAULT_PASSING, "gone");
    assert_fault(decode("{'error':'bad grammar'}\n" END), FAULT_LASTING, "bad grammar");
    assert_fault(decode(FINISH("error") "[DONE]"), FAULT_PASSING, "broke off");
    assert_fault(decode_body("event: error\ndata: Overloaded\n\n"), FAULT_PASSING, "Overloaded");
    assert_fault(decode_body("{'error':{'message':'no such model'}}"), FAULT_LASTING, "no such model");
}

static void malformed_json_fails_the_answer(void **state)
{
    assert_fault(decode("{'choices':[\n" END), FAULT_LASTING, "malformed JSON: line 1");
    assert_fault(decode_body("<html>Sign in</html>"), FAULT_LASTING, "check the base URL: <html>Sign in");
}

static void unknown_events_and_what_follows_the_end_are_skipped(void **state)
{
    AUTO_DECODED struct decoded decoded = decode_body("event: ping\ndata: hello\n\ndata: [DONE]\n\ndata: junk\n\n");
    assert_ok(decoded.whole, &decoded.fault.error);
}

static void a_server_may_ignore_the_wish_for_a_stream(void **state)
{
    AUTO_DECODED struct decoded decoded =
        decode_body("{\n'choices':[{'message':{'content':'Hi'},'finish_reason':'stop'}],'usage':{'prompt_tokens':3}}");
    assert_ok(decoded.whole, &decoded.fault.error);
    assert_string_equal(buf_string(&decoded.trace), "text(Hi)");
    assert_int_equal(decoded.answer.usage.input, 3);
}

static void opaque_parts_go_back_unchanged_and_only_to_their_source(void **state)
{
    const char *lines = DELTA("'reasoning_content':'a'") DELTA("'reasoning_content':'b'")
        CALL("'id':'c','function':{'name':'f','arguments':'{ }'}")
            CALL("'extra_content':{'n': 9007199254740993,'s':'\\/'}") END;
#define PLAIN_CALL(id)                                                                                                 \
    "'content':null,'tool_calls':[{'id':'" id "','type':'function','function':{'name':'f','arguments':'{ }'}"
    assert_echo(lines, "here",
                PLAIN_CALL("c") ",'extra_content':{'n': 9007199254740993,'s':'\\/'}}],'reasoning_content':'ab'");
    assert_echo(lines, "elsewhere", PLAIN_CALL("c00000000") "}]");
    assert_echo(DELTA("'reasoning':'a','content':'b'") END, "here", "'content':'b','reasoning':'a'");
}

static void reasoning_details_are_merged(void **state)
{
    assert_echo(DELTA("'reasoning':'a','reasoning_details':[{'type':'reasoning.text','text':'a','signature':''}]")
                    DELTA("'reasoning_details':[{'type':'reasoning.text','signature':'S'}]")
                        DELTA("'reasoning_details':[{'type':'reasoning.text','text':'b','signature':null}]")
                            DELTA("'content':'c','reasoning_details':[{'type':'reasoning.encrypted', 'data':'D'}]") END,
                "here",
                "'content':'c','reasoning_details':[{'signature':'S','type':'reasoning.text','text':'ab'},"
                "{'type':'reasoning.encrypted', 'data':'D'}]");
}

static void a_malformed_call_goes_back_in_a_form_that_servers_accept(void **state)
{
    assert_echo(CALL("'function':{'name':'a b','arguments':'{oops'}") END, "here",
                "'content':null,'tool_calls':[{'id':'hf0000001','type':'function',"
                "'function':{'name':'invalid_name','arguments':'{}'}}]");
}

static void errors_are_sorted_by_what_can_help(void **state)
{
    static const struct {
        int status;
        enum fault_kind kind;
        const char *body;
        const char *part;
    } cases[] = {
        {401, FAULT_LASTING, "{'error':{'message':'Bad key','code':null}}", "HTTP 401: Bad key (check the API key"},
        {404, FAULT_LASTING, "{'detail':'Not Found'}", "Not Found (check the model"},
        {400, FAULT_LASTING, "[{'error':{'message':'Bad timeout','code':400}}]", "HTTP 400: Bad timeout"},
        {429, FAULT_LASTING, "{'error':{'message':'Pay','code':'insufficient_quota'}}", "quota is spent"},
        {429, FAULT_PASSING, "{'error':{'message':'Rate limit: reduce the length'}}", "Rate limit"},
        {408, FAULT_PASSING, "", "no reason given"},
        {529, FAULT_PASSING, "<h1>Busy \xff</h1>", "<h1>Busy"},
        {400, FAULT_OVERFLOW, "{'error':{'message':'x','code':'context_length_exceeded'}}", "does not fit"},
        {500, FAULT_OVERFLOW, "{'message':'Maximum Context Length is 8'}", "does not fit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *body = requote(cases[i].body);
        struct fault fault = {0};
        wire_format_for(API_CHAT)->explain(&fault, cases[i].status, view_of(body));
        assert_contains(fault.error.message, cases[i].part);
        assert_int_equal(fault.kind, cases[i].kind);
    }
}

static void ignore_piece(void *context, enum piece piece, struct view text)
{
    assert_true(text.len > 0 && utf8_valid(text));
}

static void a_mangled_stream_never_spoils_the_next_request(void **state)
{
    const struct wire_format *format = wire_format_for(API_CHAT);
    AUTO_FREE char *lines =
        requote(DELTA("'reasoning_details':[{'type':'reasoning.text','text':'a'},[1]]")
                    DELTA("'content':[{'thinking':[{'text':'t'}]},{'text':'\\n'}]")
                        CALL("'id':'a','function':{'name':'f','arguments':{}},'extra_content':1") END);
    uint64_t seed = 7;
    for (int round = 0; round < 2000; round++) {
        AUTO_BUF struct buf stream = {0};
        frame_events(&stream, view_of(lines));
        stream.data[seeded_below(&seed, stream.len)] = "\"\\{}[],:0 \n\xff"[seeded_below(&seed, 13)];
        struct answer answer = {.entry.kind = ENTRY_ASSISTANT};
        struct fault fault = {0};
        struct decoder *decoder = format->open(&(struct answer_sink){&answer, ignore_piece, NULL});
        format->feed(decoder, buf_view(&stream));
        assert_true(format->close(decoder, &fault) || fault.error.message[0]);
        CLEANUP(agent_history_free) struct history history = {0};
        history_append(&history, &answer.entry);
        AUTO_BUF struct buf body = {0};
        format->write_request(&body, &(struct model_request){.model = "m", .source = "", .history = &history});
        assert_ok(json_validate(buf_view(&body), &fault.error), &fault.error);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_and_reasoning_are_shown_as_they_come),
        cmocka_unit_test(interleaved_calls_are_told_apart_by_index),
        cmocka_unit_test(a_new_id_begins_a_call_whatever_the_index),
        cmocka_unit_test(calls_need_neither_index_nor_id),
        cmocka_unit_test(a_repeated_id_and_name_continue_a_call),
        cmocka_unit_test(a_finish_reason_alone_makes_no_call),
        cmocka_unit_test(repaired_arguments_are_marked),
        cmocka_unit_test(the_number_of_calls_is_capped),
        cmocka_unit_test(cut_offs_and_refusals_are_told),
        cmocka_unit_test(a_stream_without_its_end_is_a_passing_fault),
        cmocka_unit_test(an_error_inside_a_success_is_a_failure),
        cmocka_unit_test(malformed_json_fails_the_answer),
        cmocka_unit_test(unknown_events_and_what_follows_the_end_are_skipped),
        cmocka_unit_test(a_server_may_ignore_the_wish_for_a_stream),
        cmocka_unit_test(opaque_parts_go_back_unchanged_and_only_to_their_source),
        cmocka_unit_test(reasoning_details_are_merged),
        cmocka_unit_test(a_malformed_call_goes_back_in_a_form_that_servers_accept),
        cmocka_unit_test(errors_are_sorted_by_what_can_help),
        cmocka_unit_test(a_mangled_stream_never_spoils_the_next_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
