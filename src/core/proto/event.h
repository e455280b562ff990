/* The one event stream. Every client, the journal and the audit log consume it. docs/events.md gives the fields. */
#pragma once

#include "core/proto/message.h"

enum event_trait {
    EVENT_BY_AGENT = 1 << 0, /* the agent may send it; all others only the gate can make */
    EVENT_INTERNAL = 1 << 1, /* journalled, but no part of the public `stream-json` */
};

/* The last column is the audit log's projection: the only fields that it keeps, or NULL if the event is not audited.
 * `a.b` is member b of the object a, or of each object in the list a. A field marked `#` is kept as its size and a
 * salted digest; one marked `+` likewise, and also in full under `audit.detail: "full"`. One marked `?` is kept in
 * the clear only if it has the form of a tool's name. */
#define EVENT_KINDS(X)                                                                                                 \
    X(EVENT_RUN_START, "run_start", 0,                                                                                 \
      "version run_id session_id command workspace mode provider model origin network policy_hash layers.name "        \
      "layers.path layers.sha256 opened.boundary opened.key opened.value opened.source opened.effect opened.blocked")  \
    X(EVENT_SETTINGS, "settings", 0, "mode provider model origin client")                                              \
    X(EVENT_SESSION, "session", 0, "agent session_id resumed")                                                         \
    X(EVENT_TURN_START, "turn_start", 0, "agent turn #text input_bytes")                                               \
    X(EVENT_INTERJECTION, "interjection", 0, "agent turn #text")                                                       \
    X(EVENT_ASSISTANT_TEXT, "assistant_text", EVENT_BY_AGENT, NULL)                                                    \
    X(EVENT_REASONING, "reasoning", EVENT_BY_AGENT, NULL)                                                              \
    X(EVENT_TOOL_CALL, "tool_call", 0, "agent call ?tool #arguments")                                                  \
    X(EVENT_DECISION, "decision", 0,                                                                                   \
      "action parent agent call ?tool hash verdict rule layer effects.kind effects.path effects.host effects.port "    \
      "effects.is_folder effects.drafted effects.server effects.tool effects.pin #effects.arguments "                  \
      "effects.model +effects.command #effects.pattern #effects.url effects.verdict effects.rule effects.layer")       \
    X(EVENT_POLICY_VIOLATION, "policy_violation", 0, "action agent call ?tool kind rule layer path host +command")     \
    X(EVENT_REFUSAL, "refusal", 0, "action agent call ?tool kind rule layer path below server inferred count")         \
    X(EVENT_CONTENT, "content", EVENT_INTERNAL, NULL)                                                                  \
    X(EVENT_APPROVAL_REQUEST, "approval_request", 0,                                                                   \
      "request action hash rule draft sandbox.access sandbox.network sandbox.writable grant")                          \
    X(EVENT_APPROVAL, "approval", 0, "request action hash answer client pid uid unseen #note")                         \
    X(EVENT_GRANT, "grant", 0, "change kind path host tool +command client")                                           \
    X(EVENT_EXEC_START, "exec_start", 0, "action call job server +command access network")                             \
    X(EVENT_EXEC_OUTPUT, "exec_output", 0, NULL)                                                                       \
    X(EVENT_EXEC_END, "exec_end", 0, "action job server outcome exit_code duration_ms output_bytes")                   \
    X(EVENT_FILE_CHANGE, "file_change", 0,                                                                             \
      "action path path_base64 change before.kind before.mode before.sha256 after.kind after.mode after.sha256 "       \
      "direct in_git "                                                                                                 \
      "touched recovered guarded")                                                                                     \
    X(EVENT_DRAFT_CHANGE, "draft_change", 0,                                                                           \
      "action path path_base64 change before.sha256 after.kind after.sha256 ignored")                                  \
    X(EVENT_DRAFT, "draft", 0, NULL)                                                                                   \
    X(EVENT_DRAFT_DROP, "draft_drop", 0, "draft count")                                                                \
    X(EVENT_RECOVERY, "recovery", 0, "outcome changes conflict_count conflicts.path")                                  \
    X(EVENT_LANDING, "landing", 0, "action parent landed drafted spared draft summary.files kind")                     \
    X(EVENT_EGRESS, "egress", 0,                                                                                       \
      "action parent direct inbound boundary host port via status outcome rule bytes_sent bytes_received")             \
    X(EVENT_MCP_SERVER, "mcp_server", 0, "name source transport state confinement pin tools withheld")                 \
    X(EVENT_MCP_PIN, "mcp_pin", 0, "action name source change launch pin")                                             \
    X(EVENT_BOUNDARY, "boundary", 0, "id status mechanism")                                                            \
    X(EVENT_INSTRUCTIONS, "instructions", 0, "kind path size hidden")                                                  \
    X(EVENT_PLAN, "plan", 0, NULL)                                                                                     \
    X(EVENT_QUESTION, "question", 0, "call #text")                                                                     \
    X(EVENT_RESPONSE, "response", 0, "call #text")                                                                     \
    X(EVENT_TOOL_RESULT, "tool_result", 0, "agent call ok #text")                                                      \
    X(EVENT_USAGE, "usage", EVENT_BY_AGENT, "agent input_tokens output_tokens")                                        \
    X(EVENT_HISTORY, "history", EVENT_BY_AGENT | EVENT_INTERNAL, NULL)                                                 \
    X(EVENT_COMPACTION, "compaction", EVENT_BY_AGENT, NULL)                                                            \
    X(EVENT_NOTICE, "notice", EVENT_BY_AGENT, NULL)                                                                    \
    X(EVENT_ERROR, "error", 0, "action kind #message")                                                                 \
    X(EVENT_TURN_END, "turn_end", 0, "agent turn stop_reason delivered_bytes")                                         \
    X(EVENT_REWIND, "rewind", 0, "turn")                                                                               \
    X(EVENT_RESULT, "result", 0, "ok exit_status stop_reason tool_calls denied")

enum event_kind {
#define X(symbol, name, traits, audited) symbol,
    EVENT_KINDS(X)
#undef X
};

struct event_descriptor {
    enum event_kind kind;
    unsigned traits;
    const char *name;
    const char *audited;
};

/* By the message's `type`; NULL if it is no event. */
const struct event_descriptor *event_of(const cJSON *json);
NEVER_NULL const struct event_descriptor *event_descriptor(enum event_kind kind);
NEVER_NULL cJSON *event_new(enum event_kind kind);
