#include "tools/mcp/rpc.h"

#include "core/base/json_raw.h"
#include "core/base/utf8.h"

#include <inttypes.h>

enum { QUOTED_BYTES = 600, MAX_ID_BYTES = 256 };

#define CLIENT_INFO "{\"name\":\"holdfast\",\"version\":\"" HOLDFAST_VERSION "\"}"

bool mcp_rpc_parse(struct mcp_message *message, struct view text, struct error *err)
{
    if (!json_validate(text, err))
        return false;
    struct view result = json_raw_member(text, "result");
    struct view error = json_raw_member(text, "error");
    *message = (struct mcp_message){.id = json_raw_member(text, "id"), .method = json_raw_member(text, "method")};
    if (!json_raw_is(json_raw_member(text, "jsonrpc"), "2.0") || message->id.len > MAX_ID_BYTES)
        return error_set(err, ERROR_INVALID, "it is not JSON-RPC 2.0");
    if (view_starts(message->method, "\"")) {
        message->kind = message->id.len ? MCP_REQUEST : MCP_NOTIFICATION;
        return true;
    }
    message->kind = view_starts(error, "{") ? MCP_ERROR : MCP_RESULT;
    message->content = message->kind == MCP_ERROR ? error : result;
    return view_starts(message->content, "{") || error_set(err, ERROR_INVALID, "it has no method, result or error");
}

bool mcp_rpc_answers(const struct mcp_message *message, int64_t id)
{
    uint64_t number;
    return (message->kind == MCP_RESULT || message->kind == MCP_ERROR) && view_to_number(message->id, &number) &&
           id > 0 && number == (uint64_t)id;
}

bool mcp_rpc_explain(const struct mcp_message *message, struct error *err)
{
    AUTO_BUF struct buf said = {0};
    json_unquote(&said, json_raw_member(message->content, "message"));
    buf_truncate(&said, utf8_floor(buf_view(&said), size_min(said.len, QUOTED_BYTES)));
    uint64_t code;
    struct view raw = json_raw_member(message->content, "code");
    bool negative = view_starts(raw, "-");
    if (!view_to_number(view_from(raw, negative), &code))
        return error_set(err, ERROR_FAILED, "it answered with an error: %s", buf_string(&said));
    return error_set(err, ERROR_FAILED, "it answered with error %s%" PRIu64 ": %s", negative ? "-" : "", code,
                     buf_string(&said));
}

bool mcp_rpc_is_stateless_error(const struct mcp_message *message)
{
    struct view code = json_raw_member(message->content, "code");
    return message->kind == MCP_ERROR &&
           (view_is(code, "-32020") || view_is(code, "-32021") || view_is(code, "-32022"));
}

bool mcp_rpc_lists(struct view list, const char *text)
{
    struct json_cursor cursor = json_cursor_of(list);
    for (struct view item; json_cursor_next(&cursor, NULL, &item);)
        if (json_raw_is(item, text))
            return true;
    return false;
}

const char *mcp_rpc_agreed_revision(struct view result)
{
    static const char *const revisions[] = {MCP_HANDSHAKE_REVISION, "2025-06-18", "2025-03-26", "2024-11-05"};
    for (size_t i = 0; i < COUNT_OF(revisions); i++)
        if (json_raw_is(json_raw_member(result, "protocolVersion"), revisions[i]))
            return revisions[i];
    return NULL;
}

/* In valid JSON a line end can only be a blank between tokens. */
static void rpc_append_on_one_line(struct buf *out, struct view json)
{
    size_t start = out->len;
    buf_append(out, json);
    for (size_t i = start; i < out->len; i++)
        if (out->data[i] == '\n' || out->data[i] == '\r')
            out->data[i] = ' ';
}

void mcp_rpc_write(struct buf *out, int64_t id, const char *method, struct view members, bool stateless)
{
    buf_append_string(out, "{\"jsonrpc\":\"2.0\",");
    if (id)
        buf_format(out, "\"id\":%" PRId64 ",", id);
    buf_format(out, "\"method\":\"%s\",\"params\":{", method);
    rpc_append_on_one_line(out, members);
    if (stateless && id)
        buf_format(out,
                   "%s\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"" MCP_STATELESS_REVISION "\","
                   "\"io.modelcontextprotocol/clientCapabilities\":{},"
                   "\"io.modelcontextprotocol/clientInfo\":" CLIENT_INFO "}",
                   members.len ? "," : "");
    buf_append_string(out, "}}");
}

void mcp_rpc_write_greeting(struct buf *out)
{
    buf_append_string(out, "\"protocolVersion\":\"" MCP_HANDSHAKE_REVISION "\",\"capabilities\":{},"
                           "\"clientInfo\":" CLIENT_INFO);
}

void mcp_rpc_write_reply(struct buf *out, const struct mcp_message *request)
{
    buf_append_string(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    rpc_append_on_one_line(out, request->id);
    buf_append_string(out, json_raw_is(request->method, "ping")
                               ? ",\"result\":{}}"
                               : ",\"error\":{\"code\":-32601,\"message\":\"Method not found\"}}");
}

bool mcp_rpc_write_inputs(struct buf *out, struct view result, struct error *err)
{
    struct json_cursor cursor = json_cursor_of(json_raw_member(result, "inputRequests"));
    size_t count = 0;
    for (struct view key = {0}, request; json_cursor_next(&cursor, &key, &request); count++) {
        if (!cursor.object || !json_raw_is(json_raw_member(request, "method"), "elicitation/create"))
            return error_set(err, ERROR_FAILED, "it needs sampling, roots or other input that Holdfast does not give");
        buf_format(out, "%s%.*s:{\"action\":\"decline\"}", count ? "," : ",\"inputResponses\":{", VIEW_ARGS(key));
    }
    buf_append_string(out, count ? "}" : "");
    struct view state = json_raw_member(result, "requestState");
    if (view_starts(state, "\""))
        buf_format(out, ",\"requestState\":%.*s", VIEW_ARGS(state));
    return true;
}
