"""What the mock's wire formats share. model.py lists them. Each is a module with:

- BASE_PATH and PATH;
- check(body, headers, issued), which raises ValueError, KeyError or TypeError where a real server answers 400;
- stream(answer, body, number, issued), the events as two lists of bytes: up to the end of the text, and the rest;
- tool_results(body) and overflow().

`issued` is one server's memory of the reasoning that it has sent, so it knows an altered, missing or foreign piece.
"""
import json
import re
import secrets

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
PIECE_LENGTH = 7
MOST_PIECES = 64


def require(condition, reason):
    if not condition:
        raise ValueError(reason)


def check_keys(value, keys):
    require(set(value) <= keys, f"unknown keys: {sorted(set(value) - keys)}")


def check_basics(body, keys):
    check_keys(body, keys)
    require(isinstance(body["model"], str) and body["model"], "no model")
    require(body.get("stream") is True, "stream must be true")


def check_tools(tools, schema):
    require(isinstance(tools, list) and tools, "tools must be a list that is not empty")
    require(len({tool["name"] for tool in tools}) == len(tools), "two tools share a name")
    for tool in tools:
        require(TOOL_NAME.fullmatch(tool["name"]), f"invalid tool {tool['name']!r}")
        require(tool[schema]["type"] == "object", f"the parameters of {tool['name']} are not an object")


def new_token():
    return secrets.token_hex(8)


def pieces(text):
    length = max(PIECE_LENGTH, len(text) // MOST_PIECES)
    return [text[start:start + length] for start in range(0, len(text), length)]


def named_events(events):
    return [f"event: {each['type']}\ndata: {json.dumps(each, ensure_ascii=False)}\n\n".encode() for each in events]
