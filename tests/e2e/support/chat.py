"""The Chat Completions wire format, as strict as the strictest real servers. wire.py says what a format is."""
import json

from .replies import raw, status
from .wire import check_basics, check_tools, new_token, pieces, require

BASE_PATH = "/v1"
PATH = "/v1/chat/completions"

REQUEST_KEYS = {
    "model", "messages", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls", "temperature",
    "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort", "prompt_cache_key",
}
MESSAGE_KEYS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "refusal", "reasoning_content", "reasoning", "reasoning_details"},
    "tool": {"role", "content", "tool_call_id"},
}


def check_calls(tool_calls):
    require(isinstance(tool_calls, list) and tool_calls, "tool_calls must be a list that is not empty")
    for each in tool_calls:
        require(isinstance(each["id"], str) and each["id"], "a call has no id")
        require(each["type"] == "function" and each["function"]["name"], "a call names no function")
        require(isinstance(each["function"]["arguments"], str), "a call's arguments must be a string")
    ids = {each["id"] for each in tool_calls}
    require(len(ids) == len(tool_calls), "two calls share an id")
    return ids


def check_messages(messages):
    require(isinstance(messages, list) and messages, "messages must be a list that is not empty")
    unanswered = set()
    for index, message in enumerate(messages):
        role = message["role"]
        require(role in MESSAGE_KEYS, f"unknown role {role!r}")
        require(set(message) <= MESSAGE_KEYS[role], f"unknown keys in a {role} message: {sorted(message)}")
        require(role != "system" or index == 0, "there may be one system message, and it must come first")
        content = message.get("content")
        require(isinstance(content, str) or (content is None and "tool_calls" in message),
                f"message {index} has no content")
        if role == "tool":
            require(message["tool_call_id"] in unanswered, f"message {index} answers no open call")
            unanswered.remove(message["tool_call_id"])
            continue
        require(not unanswered, f"calls without a result: {sorted(unanswered)}")
        if "tool_calls" in message:
            unanswered = check_calls(message["tool_calls"])
    require(not unanswered, f"calls without a result: {sorted(unanswered)}")
    require(messages[-1]["role"] in ("user", "tool"), "the last message must be the user's or a tool's")


def check_reasoning(body, issued):
    """DeepSeek's rule: the reasoning that led to a call comes back with it."""
    for message in body["messages"]:
        for each in message.get("tool_calls", []):
            model, reasoning = issued.get(each["id"], (None, None))
            require(model != body["model"] or message.get("reasoning_content") == reasoning,
                    "the reasoning_content in thinking mode must be passed back unchanged")


def check(body, headers, issued):
    check_basics(body, REQUEST_KEYS)
    if "tools" in body:
        require(all(tool["type"] == "function" for tool in body["tools"]), "a tool is not a function")
        check_tools([tool["function"] for tool in body["tools"]], "parameters")
    check_messages(body["messages"])
    check_reasoning(body, issued)


def overflow():
    error = {"message": "This model's maximum context length is 8192 tokens.", "type": "invalid_request_error",
             "param": "messages", "code": "context_length_exceeded"}
    return status(400, body=json.dumps({"error": error}).encode())


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def stream(answer, body, number, issued):
    def event(choices, **more):
        return {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "model": body["model"],
                "choices": choices, **more}

    def delta(finish=None, **fields):
        return event([{"index": 0, "delta": fields, "finish_reason": finish}])

    def encode(events):
        return raw(*(f"data: {json.dumps(each, ensure_ascii=False)}\n\n" for each in events)).chunks

    text = [delta(role="assistant", content="")]
    text += [delta(reasoning_content=piece) for piece in pieces(answer.reasoning)]
    text += [delta(content=piece) for piece in pieces(answer.text)]
    rest = []
    for index, each in enumerate(answer.calls):
        call_id = f"call_{number}_{index}"
        if answer.reasoning:
            call_id += new_token()
            issued[call_id] = (body["model"], answer.reasoning)
        rest.append(delta(tool_calls=[{"index": index, "id": call_id, "type": "function",
                                       "function": {"name": each.name, "arguments": ""}}]))
        rest += [delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
                 for piece in pieces(each.arguments)]
    rest.append(delta(finish=answer.finish or ("tool_calls" if answer.calls else "stop")))
    if body.get("stream_options", {}).get("include_usage"):
        rest.append(event([], usage={"prompt_tokens": answer.usage[0], "completion_tokens": answer.usage[1],
                                     "total_tokens": sum(answer.usage)}))
    return encode(text), encode(rest) + [b"data: [DONE]\n\n"]
