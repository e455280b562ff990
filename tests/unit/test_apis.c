/* Messages and Responses: what a stream means, and how it goes back. Single quotes stand for double ones. */
#include "core/base/utf8.h"
#include "net/worker/model_check.h"
#include "support/check.h"
#include "support/streams.h"

#define START(index, block) "{'type':'content_block_start','index':" #index ",'content_block':{" block "}}\n"
#define DELTA(index, delta) "{'type':'content_block_delta','index':" #index ",'delta':{" delta "}}\n"
#define STOP(reason) "{'type':'message_delta','delta':{'stop_reason':'" reason "'}}\n{'type':'message_stop'}\n"
#define THINKING "'type':'thinking','thinking':'','signature':'s'"
#define REDACTED "'type':'redacted_thinking','data':'d'"
#define TEXT "'type':'text','text':'hi'"
#define USE(id) "'type':'tool_use','id':'" id "','name':'f'"
#define THOUGHTS START(0, THINKING) START(1, USE("a")) START(2, REDACTED)
#define INPUTS DELTA(4, "'partial_json':'{\\'n\\': 12345678901234567890}'") DELTA(1, "'partial_json':'{ }'")
#define INTERLEAVED THOUGHTS START(3, TEXT) START(4, USE("b")) INPUTS STOP("tool_use")

#define ITEM(members) "{'type':'response.output_item.done','item':{" members "}}\n"
#define LAST(state, members) "{'type':'response." state "','response':{" members "}}\n"
#define COMPLETED LAST("completed", "")
#define REASONING "'type':'reasoning','id':'r','summary':[{'type':'summary_text','text':'hm'}],'encrypted_content':'e'"
#define SAID "'content':[{'type':'output_text','text':'hi','annotations':[]}]"
#define MESSAGE "'type':'message','id':'m','role':'assistant','phase':'commentary'," SAID
#define CALL(id) "'type':'function_call','call_id':'" id "','name':'f','arguments':'{}'"
#define REASONED ITEM(REASONING ",'status':'completed'") ITEM(MESSAGE) ITEM(CALL("a") ",'id':'fc'") COMPLETED

static struct decoded decode(enum api api, const char *lines)
{
    AUTO_FREE char *text = requote(lines);
    AUTO_BUF struct buf stream = {0};
    frame_events(&stream, view_of(text));
    return decode_at_every_split(api, buf_view(&stream));
}

/* Takes the entry, as an answer from source "here", and adds its results. The gate must accept the request. */
static char *request_after(enum api api, struct entry *entry, struct model_request request)
{
    CLEANUP(agent_history_free) struct history history = {0};
    buf_append_string(&entry->source, "here");
    size_t calls = history_append(&history, entry)->call_count;
    for (size_t i = 0; i < calls; i++) {
        struct entry result = {.kind = ENTRY_RESULT, .failed = i == 1};
        buf_append(&result.call_id, buf_view(&history.entries[0].calls[i].id));
        history_append(&history, &result);
    }
    request.model = "m";
    request.history = &history;
    struct buf body = {0};
    struct error err = {0};
    wire_format_for(api)->write_request(&body, &request);
    assert_ok(model_check(buf_view(&body), api, "m", &err), &err);
    return buf_take(&body);
}

static void an_answer_goes_back_in_order_and_its_reasoning_only_to_its_source(void **state)
{
    static const struct {
        enum api api;
        const char *lines, *destination, *expected;
    } cases[] = {
        {API_MESSAGES, INTERLEAVED, "here",
         "[{" THINKING "},{" USE("a") ",'input':{ }},{" REDACTED "},{" TEXT "},{" USE(
             "b") ",'input':{'n': "
                  "12345678901234567890}}]},{'role':'user','content':[{'type':'tool_result','tool_use_id':'a',"
                  "'content':''},{'type':'tool_result','tool_use_id':'b','content':'','is_error':true}]}]"},
        {API_MESSAGES, INTERLEAVED, "elsewhere", "[{" TEXT "},{" USE("c00000000") ",'input':{ }},{'type':'tool_use'"},
        {API_MESSAGES, INTERLEAVED, "elsewhere", "'tool_use_id':'c00000001','content':'','is_error':true"},
        {API_MESSAGES,
         START(0, "'type':'text','text':' '") START(1, USE("a")) DELTA(1, "'partial_json':'{\\''") STOP("max_tokens"),
         "here", "'content':[{" USE("a") ",'input':{}}]"},
        {API_MESSAGES, START(0, TEXT) START(1, "'type':'thinking','thinking':'unsigned'") STOP("max_tokens"), "here",
         "'content':[{" TEXT "}]"},
        {API_RESPONSES, REASONED, "here", "'input':[{" REASONING "},{" MESSAGE "},{" CALL("a") ",'id':'fc'},"},
        {API_RESPONSES, REASONED, "elsewhere",
         "'input':[{'type':'message','role':'assistant'," SAID
         "},{" CALL("c00000000") "},{'type':'function_call_output','call_id':'c00000000'"},
        {API_RESPONSES, ITEM("'type':'reasoning','id':'r'") ITEM(CALL("a") ",'id':'fc'") COMPLETED, "here",
         "'input':[{" CALL("a") "},"},
        {API_RESPONSES, ITEM(MESSAGE) ITEM(REASONING) LAST("incomplete", ""), "here", "'input':[{" MESSAGE "}]"},
        {API_RESPONSES, LAST("completed", "'output':[{" MESSAGE "}]"), "here", "'input':[{" MESSAGE "}]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_DECODED struct decoded decoded = decode(cases[i].api, cases[i].lines);
        assert_ok(decoded.whole, &decoded.fault.error);
        AUTO_FREE char *body =
            request_after(cases[i].api, &decoded.answer.entry, (struct model_request){.source = cases[i].destination});
        AUTO_FREE char *expected = requote(cases[i].expected);
        assert_contains(body, expected);
    }
}

static void each_way_of_ending_is_told_apart(void **state)
{
    static const struct {
        enum api api;
        const char *lines, *fault;
        enum fault_kind kind;
        enum finish finish;
    } cases[] = {
        {API_MESSAGES, STOP("max_tokens"), .finish = FINISH_CUT_OFF},
        {API_MESSAGES, STOP("model_context_window_exceeded"), "context", .kind = FAULT_OVERFLOW},
        {API_MESSAGES, START(0, USE("a")) STOP("schema_enforcement_failed"), "schema", .kind = FAULT_PASSING},
        {API_MESSAGES, START(0, USE("a")) "[DONE]", "ended before", .kind = FAULT_PASSING},
        {API_MESSAGES, DELTA(3, "'text':'x'") STOP("end_turn"), "not begun", .kind = FAULT_PASSING},
        {API_MESSAGES, "{'type':'error','error':{'type':'overloaded_error','message':'Busy'}}", "Busy",
         .kind = FAULT_PASSING},
        {API_MESSAGES, "{'type':\n" STOP("end_turn"), "malformed", .kind = FAULT_LASTING},
        {API_RESPONSES, LAST("incomplete", "'incomplete_details':{'reason':'content_filter'}"),
         .finish = FINISH_REFUSED},
        {API_RESPONSES, ITEM("'type':'message','content':[{'type':'refusal','refusal':'no'}]") COMPLETED,
         .finish = FINISH_REFUSED},
        {API_RESPONSES, ITEM(CALL("a")), "ended before", .kind = FAULT_PASSING},
        {API_RESPONSES, ITEM(CALL("a")) LAST("created", "") COMPLETED, "second answer", .kind = FAULT_PASSING},
        {API_RESPONSES, LAST("failed", "'error':{'code':'context_length_exceeded'}"), "context",
         .kind = FAULT_OVERFLOW},
        {API_RESPONSES, LAST("failed", ""), "broke off", .kind = FAULT_PASSING},
        {API_RESPONSES, "{'type':'error','code':'server_error','message':'Oops'}", "Oops", .kind = FAULT_PASSING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_DECODED struct decoded decoded = decode(cases[i].api, cases[i].lines);
        assert_contains(decoded.fault.error.message, cases[i].fault ? cases[i].fault : "");
        assert_int_equal(decoded.whole, !cases[i].fault);
        assert_int_equal(decoded.fault.kind, cases[i].kind);
        assert_int_equal(decoded.answer.finish, cases[i].finish);
    }
}

static void a_server_that_does_not_stream_is_understood(void **state)
{
    static const char *const bodies[] = {
        [API_RESPONSES] = "{'status':'completed','output':[{" MESSAGE "},{" CALL("a") "}]}",
        [API_MESSAGES] = "{'type':'message','content':[{" TEXT "},{" USE("a") ",'input':{}}]}"};
    for (enum api api = API_RESPONSES; api <= API_MESSAGES; api++) {
        AUTO_FREE char *body = requote(bodies[api]);
        AUTO_DECODED struct decoded decoded = decode_at_every_split(api, view_of(body));
        assert_ok(decoded.whole, &decoded.fault.error);
        assert_string_equal(buf_string(&decoded.trace), "text(hi)");
        assert_string_equal(buf_string(&decoded.calls), "a f {}\n");
    }
}

static void input_includes_what_was_read_from_the_cache_or_written_to_it(void **state)
{
    static const char *const streams[] = {
        [API_CHAT] = "{'usage':{'prompt_tokens':111,'cost':0.5,'prompt_tokens_details':{'cached_tokens':10,'cache_"
                     "write_tokens':100}}}",
        [API_RESPONSES] = LAST("completed", "'usage':{'input_tokens':111,'cost':0.5,'input_tokens_details':{'cached_"
                                            "tokens':10,'cache_write_tokens':100}}"),
        [API_MESSAGES] = "{'type':'message_start','message':{'usage':{'input_tokens':1,'cache_read_input_tokens':10,'"
                         "cache_creation_input_tokens':100}}}\n"
                         "{'type':'message_delta','usage':{'input_tokens':null,'cost':0.5}}"};
    for (enum api api = API_CHAT; api <= API_MESSAGES; api++) {
        AUTO_DECODED struct decoded decoded = decode(api, streams[api]);
        const struct usage *usage = &decoded.answer.usage;
        assert_int_equal(usage->input, 111);
        assert_int_equal(usage->cached, 10);
        assert_int_equal(usage->cache_write, 100);
        assert_true(usage->cost_known && usage->cost == 0.5);
    }
}

static void effort_and_limits_take_each_vendors_form(void **state)
{
    static const struct {
        enum api api;
        struct model_request request;
        const char *expected;
    } cases[] = {
        {API_CHAT,
         {.provider = "openai", .max_output = 9, .session_id = "s"},
         "'max_completion_tokens':9,'prompt_cache_key':'s','messages'"},
        {API_CHAT, {.provider = "ollama", .max_output = 9, .session_id = "s"}, "'max_tokens':9,'messages'"},
        {API_RESPONSES, {.effort = "none"}, "'reasoning':{'effort':'none'}"},
        {API_RESPONSES, {.thinking = "adaptive"}, "'reasoning':{'summary':'auto'}"},
        {API_RESPONSES, {.max_output = 99}, "'max_output_tokens':99,'input'"},
        {API_MESSAGES, {.effort = "none", .thinking = "adaptive"}, "'ephemeral'},'messages'"},
        {API_MESSAGES, {.effort = "minimal", .thinking = "none"}, "'ephemeral'},'output_config':{'effort':'low'}"},
        {API_MESSAGES,
         {.effort = "max", .thinking = "enabled", .max_output = 4000},
         "'budget_tokens':3000},'messages'"},
        {API_MESSAGES, {.thinking = "enabled", .max_output = 1024}, "'ephemeral'},'messages'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct model_request request = cases[i].request;
        request.source = "";
        AUTO_FREE char *body = request_after(cases[i].api, &(struct entry){.kind = ENTRY_USER}, request);
        AUTO_FREE char *expected = requote(cases[i].expected);
        assert_contains(body, expected);
    }
}

static void deeply_nested_arguments_do_not_spoil_the_next_request(void **state)
{
    for (int depth = JSON_MAX_DEPTH - 8; depth <= JSON_MAX_DEPTH; depth++) {
        struct entry entry = {.kind = ENTRY_ASSISTANT};
        struct call *call = ARRAY_PUSH(entry.calls, entry.call_count);
        for (int i = 0; i <= 2 * depth; i++)
            buf_append_string(&call->arguments, i < depth ? "{\"a\":" : i == depth ? "1" : "}");
        AUTO_FREE char *body = request_after(API_MESSAGES, &entry, (struct model_request){.source = ""});
        assert_contains(body, depth + 5 > JSON_MAX_DEPTH ? "\"input\":{}" : "\"input\":{\"a\"");
    }
}

static void check_piece(void *context, enum piece piece, struct view text)
{
    assert_true(text.len > 0 && utf8_valid(text));
}

static void a_mangled_stream_never_makes_a_request_that_the_gate_refuses(void **state)
{
    uint64_t seed = 11;
    for (int round = 0; round < 2000; round++) {
        enum api api = round % 2 ? API_MESSAGES : API_RESPONSES;
        const struct wire_format *format = wire_format_for(api);
        AUTO_FREE char *lines = requote(api == API_MESSAGES ? INTERLEAVED : REASONED);
        AUTO_BUF struct buf stream = {0};
        frame_events(&stream, view_of(lines));
        stream.data[seeded_below(&seed, stream.len)] = "\"\\{}[],:0 \n\xff"[seeded_below(&seed, 13)];
        struct answer answer = {.entry.kind = ENTRY_ASSISTANT};
        struct fault fault = {0};
        struct decoder *decoder = format->open(&(struct answer_sink){&answer, check_piece, NULL});
        format->feed(decoder, buf_view(&stream));
        assert_true(format->close(decoder, &fault) || fault.error.message[0]);
        AUTO_FREE char *body = request_after(api, &answer.entry, (struct model_request){.source = "here"});
        assert_contains(body, "\"stream\":true");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_goes_back_in_order_and_its_reasoning_only_to_its_source),
        cmocka_unit_test(each_way_of_ending_is_told_apart),
        cmocka_unit_test(a_server_that_does_not_stream_is_understood),
        cmocka_unit_test(input_includes_what_was_read_from_the_cache_or_written_to_it),
        cmocka_unit_test(effort_and_limits_take_each_vendors_form),
        cmocka_unit_test(deeply_nested_arguments_do_not_spoil_the_next_request),
        cmocka_unit_test(a_mangled_stream_never_makes_a_request_that_the_gate_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
