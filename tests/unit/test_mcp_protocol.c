#include "core/store/mcp_offers.h"
#include "support/check.h"
#include "tools/mcp/definition.h"
#include "tools/mcp/rpc.h"

#include <string.h>

#define TOOL(properties) "{\"name\":\"t\",\"inputSchema\":{\"properties\":{" properties "}}}"
#define MARKED(type, name) "{\"type\":\"" type "\",\"x-mcp-header\":\"" name "\"}"

static void an_argument_cannot_add_a_header(void **state)
{
    struct view tool = VIEW(TOOL("\"a\":" MARKED("string", "A") ",\"b\":{\"properties\":{\"c\":" MARKED(
        "integer", "C") "}},\"d\":" MARKED("boolean", "D")));
    AUTO_STRINGS struct strings headers = {0};
    AUTO_BUF struct buf joined = {0};
    mcp_definition_headers(&headers, tool, VIEW("{\"a\":\"x\\r\\nB: y\",\"b\":{\"c\":7},\"d\":null}"));
    strings_join(&joined, &headers, "|");
    assert_string_equal(buf_string(&joined), "Mcp-Name: t|Mcp-Param-A: =?base64?eA0KQjogeQ==?=|Mcp-Param-C: 7");
}

static void a_bad_mark_withholds_a_tool_only_where_headers_are_mirrored(void **state)
{
    static const char *const tools[] = {
        TOOL("\"a\":" MARKED("string", "")),
        TOOL("\"a\":" MARKED("string", "A: b")),
        TOOL("\"a\":" MARKED("number", "A")),
        TOOL("\"a\":" MARKED("string", "A") ",\"b\":" MARKED("string", "a")),
        TOOL("\"a\":{\"items\":" MARKED("string", "A") "}"),
    };
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        assert_false(mcp_definition_check(view_of(tools[i]), true, NULL));
        assert_true(mcp_definition_check(view_of(tools[i]), false, NULL));
    }
    assert_true(mcp_definition_check(VIEW(TOOL("\"a\":" MARKED("string", "A"))), true, NULL));
}

static void long_names_fit_every_api_and_stay_apart(void **state)
{
    AUTO_FREE char *long_one = string_format("%080d", 1);
    AUTO_FREE char *long_two = string_format("%080d", 2);
    AUTO_FREE char *one = mcp_offers_label("s", long_one);
    AUTO_FREE char *two = mcp_offers_label("s", long_two);
    assert_int_equal(strlen(one), 64);
    assert_string_not_equal(one, two);
}

static void whatever_a_server_sends_the_next_request_is_one_line_of_json(void **state)
{
    static const char seed_text[] = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"requestState\":\"s\",\n"
                                    "\"inputRequests\":{\"k\":{\"method\":\"elicitation/create\"}}}}";
    static const char bytes[] = "{}[]\",:\\\n 1a";
    uint64_t seed = 1;
    size_t written = 0;
    for (int round = 0; round < 20000; round++) {
        char text[sizeof seed_text];
        memcpy(text, seed_text, sizeof text);
        for (size_t edits = seeded_below(&seed, 3); edits > 0; edits--)
            text[seeded_below(&seed, sizeof text - 1)] = bytes[seeded_below(&seed, sizeof bytes - 1)];
        struct mcp_message message;
        AUTO_BUF struct buf members = {0};
        AUTO_BUF struct buf line = {0};
        buf_append_string(&members, "\"arguments\":{\r\n}");
        if (!mcp_rpc_parse(&message, view_of(text), NULL) || !mcp_rpc_write_inputs(&members, message.content, NULL))
            continue;
        mcp_rpc_write(&line, 2, "tools/call", buf_view(&members), true);
        assert_true(json_validate(buf_view(&line), NULL));
        assert_null(strpbrk(buf_string(&line), "\r\n"));
        written++;
    }
    assert_true(written > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_argument_cannot_add_a_header),
        cmocka_unit_test(a_bad_mark_withholds_a_tool_only_where_headers_are_mirrored),
        cmocka_unit_test(long_names_fit_every_api_and_stay_apart),
        cmocka_unit_test(whatever_a_server_sends_the_next_request_is_one_line_of_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
