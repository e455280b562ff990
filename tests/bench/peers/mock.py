"""Scripted model server on 127.0.0.1 (Python stdlib only).

Speaks streaming OpenAI Chat Completions, OpenAI Responses and Anthropic
Messages.  The newest user message that holds "PB-<name>"
picks a script; the number of tool results after it picks the step.  A shell
action is mapped onto the tools that the request offers.
"""
import itertools
import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = "ZZDONEZZ"  # last word of every script
IDS = itertools.count(1)


def markdown(size):
    """Deterministic mix of headings, prose, lists, code and tables."""
    out, n = "", 0
    while len(out) < size:
        n += 1
        out += (f"## Section {n}\n\nThe **parser** reads `token_{n}` and then *checks* each bound "
                f"before it copies the bytes, so that record {n} can never run past the end of "
                "its buffer, whatever the caller has passed in.\n\n"
                f"- first point about item {n}\n- second point with `code`\n- third point\n\n"
                f"```c\nstatic int f{n}(const char *s, size_t n)\n{{\n    for (size_t i = 0; i < n; i++)\n"
                f"        if (s[i] == '\\n')\n            return {n};\n    return -1;\n}}\n```\n\n")
        if n % 5 == 0:
            out += f"| name | value |\n|---|---|\n| alpha | {n} |\n| beta | {2 * n} |\n\n"
    return out


def step(text="", action=None, chunk=1 << 30, delay=0.0):
    return {"text": text, "action": action, "chunk": chunk, "delay": delay}


SCRIPTS = {
    "hello": [step(DONE)],
    "loop": [step(action=("shell", "true"))] * 50 + [step(DONE)],
    # 200 KB in 2,000 deltas of 100 bytes, 200 deltas a second: 10 s on the wire.
    "stream": [step(markdown(200_000) + DONE + "\n", chunk=100, delay=0.005)],
    "where": [step(action=("shell", "readlink /proc/self/ns/net /proc/self/ns/mnt")), step(DONE)],
}


def bind(action, tools):
    """Map an abstract action to (tool name, arguments); a str means a freeform tool."""
    kind, *a = action
    if kind == "shell":
        if "exec_command" in tools or "exec" in tools:
            args = {"cmd": a[0]}
            if "exec_command" in tools:
                return "exec_command", args
            return "exec", f"text(await tools.exec_command({json.dumps(args)}))"
        if "shell" in tools:
            return "shell", {"command": a[0]}
        for name in ("Bash", "bash", "run_shell_command"):
            if name in tools:
                return name, {"command": a[0], "description": "Run this step"}
    raise KeyError(f"no tool for {kind} among {sorted(tools)}")


def compact(x):
    return x if isinstance(x, str) else json.dumps(x, separators=(",", ":"), ensure_ascii=False)


def flat_tools(items):
    for t in items:
        inner = t.get("tools") or t.get("functionDeclarations")
        yield from flat_tools(inner) if inner else [t.get("function", t)]


def text_of(x):
    if isinstance(x, list):
        return "".join(map(text_of, x))
    if isinstance(x, dict):
        return text_of(x.get("text") or x.get("content") or x.get("parts") or "")
    return x or ""


def digest(body):
    """Reduce a request in any of the three protocols to the same few facts."""
    msgs = body.get("messages") or body.get("input") or body.get("contents") or []
    defs = list(body.get("tools") or [])
    system = text_of(body.get("system") or body.get("instructions") or body.get("systemInstruction"))
    script, results = None, []
    for m in msgs:
        parts = m.get("content") or m.get("parts") or []
        parts = [{"text": parts}] if isinstance(parts, str) else parts
        defs += m.get("tools") or []
        if m.get("role") in ("system", "developer"):
            system += text_of(parts)
        if m.get("role") == "tool" or m.get("type", "").endswith("call_output"):
            results.append(m)
            continue
        for p in parts:
            if p.get("type") == "tool_result" or "functionResponse" in p:
                results.append(p)
            elif m.get("role") == "user" and (names := re.findall(r"PB-([a-z]+)", p.get("text", ""))):
                script, results = names[-1], []
    tools = {t.get("name") or t.get("type"): compact(t) for t in flat_tools(defs)}
    return {"script": script if tools else None, "step": len(results), "tools": tools,
            "last_result": compact(results[-1])[:600] if results else "",
            "system_bytes": len(system.encode()), "tool_bytes": len(compact(defs).encode())}


# Each encoder yields (SSE event name or None, payload).

def chat(pieces, call, model):
    base = {"id": f"chatcmpl-{next(IDS)}", "object": "chat.completion.chunk", "created": 1, "model": model}

    def delta(d, why=None):
        return None, {**base, "choices": [{"index": 0, "delta": d, "finish_reason": why}]}
    yield delta({"role": "assistant", "content": ""})
    for p in pieces:
        yield delta({"content": p})
    if call:
        yield delta({"tool_calls": [{"index": 0, "id": f"call_{next(IDS)}", "type": "function",
                                     "function": {"name": call[0], "arguments": compact(call[1])}}]})
    yield delta({}, "tool_calls" if call else "stop")
    yield None, {**base, "choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1020}}
    yield None, "[DONE]"


def responses(pieces, call, model):
    def ev(kind, **kw):
        return "response." + kind, {"type": "response." + kind, **kw}
    resp, out, text = {"id": f"resp_{next(IDS)}", "object": "response", "created_at": 1, "model": model}, [], ""
    yield ev("created", response=resp)
    msg = {"type": "message", "id": f"msg_{next(IDS)}", "role": "assistant", "content": []}
    for p in pieces:
        if not text:
            yield ev("output_item.added", output_index=0, item=msg)
        text += p
        yield ev("output_text.delta", item_id=msg["id"], output_index=0, content_index=0, delta=p)
    if text:
        out.append({**msg, "content": [{"type": "output_text", "text": text, "annotations": []}]})
        yield ev("output_item.done", output_index=0, item=out[0])
    if call:
        kind, key = ("custom_tool_call", "input") if isinstance(call[1], str) else ("function_call", "arguments")
        item = {"type": kind, "id": f"fc_{next(IDS)}", "call_id": f"call_{next(IDS)}", "name": call[0],
                key: compact(call[1]), "status": "completed"}
        yield ev("output_item.added", output_index=len(out), item={**item, key: ""})
        yield ev("output_item.done", output_index=len(out), item=item)
        out.append(item)
    yield ev("completed", response={**resp, "status": "completed", "output": out,
                                    "usage": {"input_tokens": 1000, "output_tokens": 20, "total_tokens": 1020}})


def anthropic(pieces, call, model):
    def ev(kind, **kw):
        return kind, {"type": kind, **kw}
    yield ev("message_start", message={"id": f"msg_{next(IDS)}", "type": "message", "role": "assistant",
             "model": model, "content": [], "stop_reason": None, "usage": {"input_tokens": 1000, "output_tokens": 1}})
    n = 0
    for p in pieces:
        if not n:
            n = 1
            yield ev("content_block_start", index=0, content_block={"type": "text", "text": ""})
        yield ev("content_block_delta", index=0, delta={"type": "text_delta", "text": p})
    if n:
        yield ev("content_block_stop", index=0)
    if call:
        yield ev("content_block_start", index=n,
                 content_block={"type": "tool_use", "id": f"toolu_{next(IDS)}", "name": call[0], "input": {}})
        yield ev("content_block_delta", index=n, delta={"type": "input_json_delta", "partial_json": compact(call[1])})
        yield ev("content_block_stop", index=n)
    yield ev("message_delta", delta={"stop_reason": "tool_use" if call else "end_turn"}, usage={"output_tokens": 20})
    yield ev("message_stop")


ROUTES = {"/chat/completions": chat, "/responses": responses, "/messages": anthropic}


def paced(s):
    start = time.monotonic()
    for n, i in enumerate(range(0, len(s["text"]), s["chunk"])):
        time.sleep(max(0, start + n * s["delay"] - time.monotonic()))
        yield s["text"][i:i + s["chunk"]]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, code, obj):
        data = compact(obj).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_GET(self):
        self.reply(404, {"error": {"message": "not scripted"}})

    do_HEAD = do_GET

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        arrived, path = time.monotonic(), self.path.split("?")[0]
        if path.endswith(("count_tokens", "countTokens")):
            return self.reply(200, {"input_tokens": 1000, "totalTokens": 1000})
        encode = next((f for end, f in ROUTES.items() if path.endswith(end)), None)
        if not encode:
            return self.do_GET()
        body = json.loads(raw)
        req = {**digest(body), "arrived": arrived, "bytes": len(raw), "model": body.get("model", "mock")}
        self.server.log.append(req)
        steps = SCRIPTS.get(req["script"], [step("Mock reply")])  # titles and other side requests
        s = steps[min(req["step"], len(steps) - 1)]
        call = s["action"] and bind(s["action"], req["tools"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for name, payload in encode(paced(s), call, req["model"]):
            data = ((f"event: {name}\n" if name else "") + f"data: {compact(payload)}\n\n").encode()
            req["sent"] = time.monotonic()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


class Mock(ThreadingHTTPServer):
    """Serves from a background thread.  `log` has one record per model request."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.log = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # an interrupted client is normal
            super().handle_error(request, address)
