"""The Chat Completions wire format, as strict as the strictest real servers.

A wire format is a module with PATH, BASE_PATH, check, tool_results and stream. model.py lists them.
"""
import json
import re

from .replies import raw

BASE_PATH = "/v1"
PATH = "/v1/chat/completions"

REQUEST_KEYS = {
    "model", "messages", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls", "temperature",
    "top_p", "max_tokens", "max_completion_tokens", "reasoning_effort",
}
MESSAGE_KEYS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "refusal", "reasoning_content", "reasoning", "reasoning_details"},
    "tool": {"role", "content", "tool_call_id"},
}
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
PIECE_LENGTH = 7
MOST_PIECES = 64


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def check_tools(tools):
    require(isinstance(tools, list) and tools, "tools must be a list that is not empty")
    names = [tool["function"]["name"] for tool in tools]
    require(len(set(names)) == len(names), "two tools share a name")
    for tool, name in zip(tools, names):
        require(tool["type"] == "function" and TOOL_NAME.fullmatch(name), f"invalid tool {name!r}")
        require(tool["function"]["parameters"]["type"] == "object", f"the parameters of {name} are not an object")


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


def check(body):
    """Raises ValueError, KeyError or TypeError for a request that a real server would answer with 400."""
    require(set(body) <= REQUEST_KEYS, f"unknown keys: {sorted(set(body) - REQUEST_KEYS)}")
    require(isinstance(body["model"], str) and body["model"], "no model")
    require(body.get("stream") is True, "stream must be true")
    if "tools" in body:
        check_tools(body["tools"])
    check_messages(body["messages"])


def tool_results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def pieces(text):
    length = max(PIECE_LENGTH, len(text) // MOST_PIECES)
    return [text[start:start + length] for start in range(0, len(text), length)]


def stream(answer, body, number):
    """The events for the `number`th answer, as two lists of bytes: up to the end of its text, and the rest."""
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
        rest.append(delta(tool_calls=[{"index": index, "id": f"call_{number}_{index}", "type": "function",
                                       "function": {"name": each.name, "arguments": ""}}]))
        rest += [delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
                 for piece in pieces(each.arguments)]
    rest.append(delta(finish=answer.finish or ("tool_calls" if answer.calls else "stop")))
    if body.get("stream_options", {}).get("include_usage"):
        rest.append(event([], usage={"prompt_tokens": answer.usage[0], "completion_tokens": answer.usage[1],
                                     "total_tokens": sum(answer.usage)}))
    return encode(text), encode(rest) + [b"data: [DONE]\n\n"]
