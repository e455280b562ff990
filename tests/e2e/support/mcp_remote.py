"""A Streamable HTTP MCP server that does what a test tells it to, in either era of the protocol."""
import http.server
import json
import queue
import threading

from .listener import LoopbackServer
from .mcp_setup import for_user, tool

CHANGED = {"method": "notifications/tools/list_changed"}


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def as_events(*messages):
    """Slashes are escaped, as some JSON writers have it."""
    return "".join(f"data: {json.dumps({'jsonrpc': '2.0', **each})}\n\n" for each in messages).replace("/", "\\/")


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def respond(self, status, body=b"", kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if self.server.session:
            self.send_header("Mcp-Session-Id", self.server.session)
        self.end_headers()
        self.wfile.write(body)

    def answer(self, message, result, *before):
        self.respond(200, as_events(*before, {"id": message["id"], "result": result}).encode(), "text/event-stream")

    def stand(self):
        notices = queue.Queue()
        self.server.streams.append(notices)
        self.respond(200, kind="text/event-stream")
        for notice in iter(notices.get, None):
            self.wfile.write(as_events(notice).encode())

    def do_GET(self):
        if self.headers["Mcp-Session-Id"] == self.server.session:
            self.stand()
        else:
            self.respond(404)

    def do_DELETE(self):
        self.server.deletions.append(self.headers)
        self.server.on_delete(self)

    def do_POST(self):
        server = self.server
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.received.append((message, self.headers))
        server.paths.add(self.path)
        method = message.get("method")
        capabilities = {"capabilities": {"tools": {"listChanged": server.announces}}}
        if server.refusal:
            self.respond(server.refusal)
        elif method == "server/discover" and not server.session:
            self.answer(message, {"supportedVersions": ["2026-07-28"], **capabilities})
        elif method == "initialize":
            self.answer(message, {"protocolVersion": "2025-06-18", **capabilities})
        elif self.headers["Mcp-Session-Id"] != server.session:
            self.respond(404 if self.headers["Mcp-Session-Id"] else 400)
        elif method == "subscriptions/listen":
            self.stand()
        elif method == "tools/list":
            # One tool a page, and the empty string is a cursor too.
            index = len(message["params"]["cursor"]) + 1 if "cursor" in message["params"] else 0
            more = {"nextCursor": "x" * index} if index + 1 < len(server.tools) else {}
            self.answer(message, {"tools": [server.tools[index]], **more})
        elif method == "tools/call":
            server.on_call(self, message)
        else:
            self.respond(202)


class RemoteServer(LoopbackServer):
    """With `session` set to None it is stateless. `streams` has a queue of notices for each standing stream."""

    def __init__(self):
        self.session, self.refusal, self.announces = "first", None, False
        self.received, self.deletions, self.streams, self.paths = [], [], [], set()
        self.tools = [tool("one"), tool("two.dots"), tool("three")]
        self.on_call = lambda handler, message: handler.answer(message, text("it worked"))
        self.on_delete = lambda handler: handler.respond(200)
        self.released = threading.Event()
        super().__init__(Handler)

    def got(self, method):
        return [message for message, _ in self.received if message.get("method") == method]

    def approve(self, world, status=0, **entry):
        """Declares it as `desk`, with its tool `one` allowed."""
        for_user(world, desk={"type": "http", "url": f"{self.origin}/mcp", "allow": ["one"], **entry})
        return world.holdfast("mcp", "approve", "desk", "--yes", status=status)

    def close(self):
        self.released.set()
        for notices in self.streams:
            notices.put(None)
        super().close()
