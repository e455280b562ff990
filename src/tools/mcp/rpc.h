/* MCP's JSON-RPC messages, read from bytes and written to them. No I/O. */
#pragma once

#include "core/base/json_text.h"

#define MCP_MAX_MESSAGE MIB(8)
#define MCP_STATELESS_REVISION "2026-07-28"
#define MCP_HANDSHAKE_REVISION "2025-11-25"

enum mcp_kind { MCP_REQUEST, MCP_NOTIFICATION, MCP_RESULT, MCP_ERROR };

/* Each view is raw JSON within the text that was parsed, and empty if the member is absent. */
struct mcp_message {
    enum mcp_kind kind;
    struct view id;
    struct view method;
    struct view content; /* the object `result` or `error` */
};

/* Validates `text` first. */
MUST_USE bool mcp_rpc_parse(struct mcp_message *message, struct view text, struct error *err);
/* Whether it is the result of the request with this id, or its error. */
bool mcp_rpc_answers(const struct mcp_message *message, int64_t id);
/* Says what an MCP_ERROR says, and returns false. */
bool mcp_rpc_explain(const struct mcp_message *message, struct error *err);
/* Whether an MCP_ERROR is one that only a stateless server sends. */
bool mcp_rpc_is_stateless_error(const struct mcp_message *message);
/* Whether a raw list holds this string. */
bool mcp_rpc_lists(struct view list, const char *text);
/* The revision that a result of `initialize` names, or NULL unless Holdfast speaks it. */
const char *mcp_rpc_agreed_revision(struct view result);

/* One line without its end: a request, or with `id` 0 a notification. `members` are those of `params`, without the
 * braces. */
void mcp_rpc_write(struct buf *out, int64_t id, const char *method, struct view members, bool stateless);
/* The members of `initialize`. */
void mcp_rpc_write_greeting(struct buf *out);
/* The answer to a server's request: `ping` succeeds, and Holdfast offers nothing else. */
void mcp_rpc_write_reply(struct buf *out, const struct mcp_message *request);
/* The members, each after a comma, with which a call is repeated after the `input_required` in `result`. Questions for
 * the person are declined, and any other demand is an error. */
MUST_USE bool mcp_rpc_write_inputs(struct buf *out, struct view result, struct error *err);
