"""Anthropic's Messages format, with the rules of its newest models. wire.py says what a format is."""
import json
import re

from .replies import status
from .wire import TOOL_NAME, check_basics, check_keys, check_tools, named_events, new_token, pieces, require

BASE_PATH = ""
PATH = "/v1/messages"

REQUEST_KEYS = {"model", "max_tokens", "stream", "system", "messages", "tools", "tool_choice", "thinking",
                "output_config", "cache_control"}
BLOCK_KEYS = {
    "user": {"text": {"text"}, "tool_result": {"tool_use_id", "content", "is_error"}},
    "assistant": {"text": {"text"}, "thinking": {"thinking", "signature"}, "tool_use": {"id", "name", "input"}},
}
STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal", "stop": "end_turn", "tool_calls": "tool_use"}


def blocks_of(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def of_type(kind, message):
    return [block for block in blocks_of(message) if block["type"] == kind]


def prefix(body, length):
    """All that a signature covers."""
    return [body["model"], body.get("system"), body.get("tools"), body["messages"][:length]]


def check_blocks(message):
    check_keys(message, {"role", "content"})
    require(blocks_of(message), "a message is empty")
    for block in blocks_of(message):
        check_keys(block, BLOCK_KEYS[message["role"]][block["type"]] | {"type", "cache_control"})
    require(all(block["text"].strip() for block in of_type("text", message)), "text blocks must not be blank")
    for block in of_type("tool_use", message):
        require(re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]), f"invalid tool_use id {block['id']!r}")
        require(TOOL_NAME.fullmatch(block["name"]) and isinstance(block["input"], dict), "invalid tool_use")


def check_pairs(messages):
    asked, used = [], []
    for message in messages:
        answered = [block["tool_use_id"] for block in of_type("tool_result", message)]
        require(set(asked) <= set(answered), f"calls without a result: {asked}")
        require(sorted(answered) == sorted(asked), "a tool_result answers no open call")
        require(blocks_of(message)[:len(answered)] == of_type("tool_result", message), "results must come first")
        asked = [block["id"] for block in of_type("tool_use", message)]
        used += asked
    require(not asked, f"calls without a result: {asked}")
    require(len(set(used)) == len(used), "tool_use ids must be unique")


def check_signatures(body, issued):
    for index, message in enumerate(body["messages"]):
        for block in of_type("thinking", message):
            thinking, bound_to = issued.get(block["signature"], (None, None))
            require(block["thinking"] == thinking, "invalid signature in thinking block")
            require(bound_to == prefix(body, index), "the thinking block is bound to a different conversation")
        for block in of_type("tool_use", message):
            require(blocks_of(message)[0].get("signature") == issued[block["id"]] if block["id"] in issued else True,
                    "expected the thinking block that led to this tool_use")


def check_options(body):
    require(isinstance(body["max_tokens"], int) and body["max_tokens"] > 0, "max_tokens must be positive")
    thinking = body.get("thinking", {"type": "adaptive"})
    require(thinking["type"] in ("adaptive", "enabled"), "this model cannot disable thinking")
    require(thinking["type"] == "adaptive" or 1024 <= thinking["budget_tokens"] < body["max_tokens"],
            "budget_tokens must be from 1024 to below max_tokens")
    require(body.get("output_config", {}).get("effort", "low") in ("low", "medium", "high", "xhigh", "max"),
            "unknown effort")


def check(body, headers, issued):
    require(headers["anthropic-version"] in ("2023-06-01", "2026-10-21"), "anthropic-version is required")
    check_basics(body, REQUEST_KEYS)
    check_options(body)
    if "tools" in body:
        check_tools(body["tools"], "input_schema")
    messages = body["messages"]
    for message in messages:
        check_blocks(message)
    check_pairs(messages)
    require(messages[0]["role"] == messages[-1]["role"] == "user", "the first and last message must be the user's")
    check_signatures(body, issued)


def tool_results(body):
    return [block["content"] for message in body["messages"] for block in of_type("tool_result", message)]


def overflow():
    error = {"type": "invalid_request_error", "message": "prompt is too long: 9000 tokens > 8192 maximum"}
    return status(400, body=json.dumps({"type": "error", "error": error}).encode())


def stream(answer, body, number, issued):
    events = [{"type": "message_start", "message": {
        "id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"], "content": [],
        "usage": {"input_tokens": answer.usage[0], "output_tokens": 1}}}, {"type": "ping"}]

    def block(start, kind, member, text, *last):
        index = sum(each["type"] == "content_block_start" for each in events)
        deltas = [{"type": kind, member: piece} for piece in pieces(text)] + list(last)
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events.extend({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})

    signature = new_token()
    if answer.reasoning:
        issued[signature] = (answer.reasoning, prefix(body, None))
        block({"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", answer.reasoning,
              {"type": "signature_delta", "signature": signature})
    if answer.text:
        block({"type": "text", "text": ""}, "text_delta", "text", answer.text)
    said = len(events)
    for each in answer.calls:
        call_id = f"toolu_{new_token()}"
        if answer.reasoning:
            issued[call_id] = signature
        block({"type": "tool_use", "id": call_id, "name": each.name, "input": {}}, "input_json_delta", "partial_json",
              each.arguments)
    finish = answer.finish or ("tool_calls" if answer.calls else "stop")
    events += [{"type": "message_delta", "delta": {"stop_reason": STOP_REASONS.get(finish, finish)},
                "usage": {"output_tokens": answer.usage[1]}}, {"type": "message_stop"}]
    return named_events(events[:said]), named_events(events[said:])
