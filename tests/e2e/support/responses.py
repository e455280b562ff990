"""OpenAI's Responses format, at a server that stores nothing. wire.py says what a format is."""
from .replies import raw
from .wire import TOOL_NAME, check_basics, check_keys, check_tools, named_events, new_token, pieces, require

BASE_PATH = "/v1"
PATH = "/v1/responses"

REQUEST_KEYS = {"model", "stream", "store", "include", "instructions", "input", "tools", "tool_choice", "reasoning",
                "parallel_tool_calls", "max_output_tokens", "prompt_cache_key"}
ITEM_KEYS = {
    "message": {"role", "content", "status", "phase"},
    "reasoning": {"summary", "content", "encrypted_content"},
    "function_call": {"call_id", "name", "arguments", "status"},
    "function_call_output": {"call_id", "output"},
}
PART_TYPES = {"user": {"input_text"}, "assistant": {"output_text", "refusal"}}
INCOMPLETE_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}


def check_pairs(items):
    unanswered = set()
    for item in items:
        check_keys(item, ITEM_KEYS[item["type"]] | {"type", "id"})
        if item["type"] == "function_call":
            require(0 < len(item["call_id"]) <= 64 and item["call_id"] not in unanswered, "invalid call_id")
            require(TOOL_NAME.fullmatch(item["name"]) and isinstance(item["arguments"], str), "invalid function_call")
            unanswered.add(item["call_id"])
        elif item["type"] == "function_call_output":
            require(item["call_id"] in unanswered, "an output answers no open call")
            unanswered.remove(item["call_id"])
        elif item["type"] == "message":
            require({part["type"] for part in item["content"]} <= PART_TYPES[item["role"]], "invalid content type")
    require(not unanswered, f"calls without a result: {sorted(unanswered)}")


def check_reasoning(body, issued):
    items = body["input"]
    for index, item in enumerate(items):
        if item["type"] == "reasoning":
            require("encrypted_content" in item, "items are not persisted when store is false")
            model, sent, follower = issued.get(item["encrypted_content"], (None, None, None))
            require((model, sent) == (body["model"], item), "the encrypted content could not be verified")
            require(follower in [each.get("id") for each in items[index + 1:index + 2] if "id" in each],
                    "reasoning was provided without its required following item")
        elif needed := issued.get(item.get("id")) or issued.get(item.get("call_id")):
            require(needed in items[:index], "an item was provided without its required reasoning item")


def check(body, headers, issued):
    check_basics(body, REQUEST_KEYS)
    require(body.get("store") is False, "store must be false")
    if "tools" in body:
        check_tools(body["tools"], "parameters")
        require(all(tool["type"] == "function" and tool["strict"] is False for tool in body["tools"]),
                "a strict tool must require every property")
    require(body["input"], "input must not be empty")
    check_pairs(body["input"])
    check_reasoning(body, issued)


def tool_results(body):
    return [item["output"] for item in body["input"] if item["type"] == "function_call_output"]


def overflow():
    error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}
    return raw(*named_events([{"type": "response.created", "response": {"status": "in_progress"}},
                              {"type": "response.failed", "response": {"status": "failed", "error": error}}]))


def remember(output, body, issued):
    reasoning, *led_to = output
    issued[reasoning["encrypted_content"]] = (body["model"], reasoning, led_to[0]["id"] if led_to else None)
    issued.update({item[key]: reasoning for item in led_to for key in ("id", "call_id") if key in item})


def stream(answer, body, number, issued):
    response = {"id": f"resp_{number}", "object": "response", "model": body["model"]}
    events = [{"type": "response.created", "response": {**response, "status": "in_progress", "output": []}}]
    output = []

    def item(whole, at_first, kind, text):
        place = {"output_index": len(output)}
        events.append({"type": "response.output_item.added", **place, "item": {**whole, **at_first}})
        events.extend({"type": f"response.{kind}.delta", **place, "item_id": whole["id"], "delta": piece}
                      for piece in pieces(text))
        events.append({"type": "response.output_item.done", **place, "item": whole})
        output.append(whole)

    if answer.reasoning:
        item({"type": "reasoning", "id": f"rs_{new_token()}", "encrypted_content": new_token(),
              "summary": [{"type": "summary_text", "text": answer.reasoning}]},
             {"summary": [], "encrypted_content": "incomplete"}, "reasoning_summary_text", answer.reasoning)
    if answer.text:
        item({"type": "message", "id": f"msg_{new_token()}", "role": "assistant", "status": "completed",
              "phase": "commentary" if answer.calls else "final_answer",
              "content": [{"type": "output_text", "text": answer.text, "annotations": [], "logprobs": []}]},
             {"content": [], "status": "in_progress"}, "output_text", answer.text)
    said = len(events)
    for each in answer.calls:
        item({"type": "function_call", "id": f"fc_{new_token()}", "call_id": f"call_{new_token()}", "name": each.name,
              "arguments": each.arguments, "status": "completed"},
             {"arguments": "", "status": "in_progress"}, "function_call_arguments", each.arguments)
    if answer.reasoning:
        remember(output, body, issued)
    reason = INCOMPLETE_REASONS.get(answer.finish)
    state = "incomplete" if reason else "completed"
    events.append({"type": f"response.{state}", "response": {
        **response, "status": state, "output": output, "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "usage": {"input_tokens": answer.usage[0], "output_tokens": answer.usage[1]}}})
    return named_events(events[:said]), named_events(events[said:])
