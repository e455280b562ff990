/* Targets for what names a host, and for what clients and servers on the network say. */
#include "fuzz.h"

#include "core/base/json_raw.h"
#include "core/proto/address.h"
#include "net/http/head.h"
#include "net/http/proxy_request.h"
#include "tools/mcp/definition.h"
#include "tools/mcp/rpc.h"

#include <string.h>

static void check_host(const struct host *host)
{
    AUTO_BUF struct buf text = {0};
    struct host again;
    host_write(&text, host);
    REQUIRE(host_parse(&again, buf_view(&text), NULL) && host_equal(host, &again));
    struct address address;
    if (address_from_host(&address, host))
        REQUIRE(address_class_name(address_classify(&address)));
}

void fuzz_url(struct view input)
{
    struct error err;
    struct host host;
    if (host_parse(&host, input, &err))
        check_host(&host);
    AUTO_URL struct url url = {0};
    if (!url_parse(&url, input, &err))
        return;
    check_host(&url.host);
    AUTO_BUF struct buf text = {0};
    AUTO_URL struct url again = {0};
    url_write(&text, &url);
    REQUIRE(is_harmless(buf_view(&text)) && !strpbrk(buf_string(&text), " \t\n#"));
    REQUIRE(url_parse(&again, buf_view(&text), &err) && url_same_origin(&url, &again));
    REQUIRE_SAME(view_of(url.target), view_of(again.target));
}

static void read_response_head(struct view input)
{
    struct head head = {0};
    while (input.len)
        REQUIRE(head_add_line(&head, take_line(&input)));
    AUTO_FREE char *location = head_redirect(&head, 302, "http://localhost/a/b");
    REQUIRE(!location || json_string(head.headers, "location"));
    head_free(&head);
}

void fuzz_proxy(struct view input)
{
    read_response_head(input);
    size_t length = proxy_head_length(input);
    AUTO_PROXY_REQUEST struct proxy_request request = {0};
    struct error err;
    if (length == NOT_FOUND || !proxy_request_parse(&request, view_slice(input, 0, length), &err))
        return;
    check_host(&request.host);
    struct view head = buf_view(&request.head);
    REQUIRE(request.tunnel ? head.len == 0 : proxy_head_length(head) == head.len);
    REQUIRE(view_count_byte(head, '\r') == view_count_byte(head, '\n') && !view_count_byte(head, '\0'));

    struct view rest = view_from(input, length);
    struct proxy_body body = request.body;
    size_t whole = proxy_body_take(&request.body, rest);
    size_t split = 0;
    while (rest.len)
        split += proxy_body_take(&body, take_piece(&rest));
    REQUIRE(whole == split && body.state == request.body.state);
}

static void mirror_call(struct view definition, struct view arguments)
{
    struct error err;
    if (!view_starts(definition, "{") || !mcp_definition_check(definition, true, &err))
        return;
    AUTO_STRINGS struct strings headers = {0};
    mcp_definition_headers(&headers, definition, arguments);
    for (size_t i = 0; i < headers.count; i++)
        REQUIRE(is_harmless(view_of(headers.items[i])) && !strchr(headers.items[i], '\n'));
}

/* A result's content also stands for a tool's definition, and its `arguments` for those of a call. */
void fuzz_mcp(struct view input)
{
    struct mcp_message message = {0};
    struct error err;
    if (!mcp_rpc_parse(&message, input, &err))
        return;
    AUTO_BUF struct buf reply = {0};
    if (message.kind == MCP_REQUEST) {
        mcp_rpc_write_reply(&reply, &message);
        REQUIRE(json_validate(buf_view(&reply), NULL) && !view_count_byte(buf_view(&reply), '\n'));
    } else if (message.kind == MCP_ERROR) {
        REQUIRE(!mcp_rpc_explain(&message, &err) && err.message[0]);
        mcp_rpc_is_stateless_error(&message);
    } else if (message.kind == MCP_RESULT) {
        REQUIRE(!mcp_rpc_answers(&message, 1) || !mcp_rpc_answers(&message, 2));
        mcp_rpc_agreed_revision(message.content);
        mirror_call(message.content, json_raw_member(message.content, "arguments"));
        AUTO_BUF struct buf members = {0};
        buf_append_string(&members, "\"name\":\"tool\"");
        if (!mcp_rpc_write_inputs(&members, message.content, &err))
            return;
        mcp_rpc_write(&reply, 2, "tools/call", buf_view(&members), true);
        REQUIRE(json_validate(buf_view(&reply), NULL) && !view_count_byte(buf_view(&reply), '\n'));
    }
}
