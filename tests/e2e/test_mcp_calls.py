"""MCP calls through the gate, against a scripted server over HTTP."""
import http.server
import json
import threading

import pytest

from support import call, say, wait_until

TOKEN = "token/0123456789"


def tool(name, **schema):
    return {"name": name, "description": f"The tool {name}.", "inputSchema": {"type": "object", **schema}}


def text(words):
    return {"content": [{"type": "text", "text": words}]}


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def respond(self, status, body=b"", kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Mcp-Session-Id", self.server.session)
        self.end_headers()
        self.wfile.write(body)

    def answer(self, message, result, *before):
        events = [*before, {"id": message["id"], "result": result}]
        body = "".join(f"data: {json.dumps({'jsonrpc': '2.0', **each})}\n\n" for each in events)
        self.respond(200, body.replace("/", "\\/").encode(), "text/event-stream")

    def do_POST(self):
        server = self.server
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.received.append((message, self.headers))
        method = message.get("method")
        if server.refusal:
            self.respond(server.refusal)
        elif method == "initialize":
            self.answer(message, {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})
        elif self.headers["Mcp-Session-Id"] != server.session:
            self.respond(404 if self.headers["Mcp-Session-Id"] else 400)
        elif method == "tools/list":
            # One tool a page, and the empty string is a cursor too.
            index = len(message["params"]["cursor"]) + 1 if "cursor" in message["params"] else 0
            more = {"nextCursor": "x" * index} if index + 1 < len(server.tools) else {}
            self.answer(message, {"tools": [server.tools[index]], **more})
        elif method == "tools/call":
            server.on_call(self, message)
        else:
            self.respond(202)


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.session, self.refusal, self.received = "first", None, []
        self.tools = [tool("one"), tool("two.dots"), tool("three")]
        self.on_call = lambda handler, message: handler.answer(message, text("it worked"))
        self.released = threading.Event()

    def got(self, method):
        return [message for message, _ in self.received if message.get("method") == method]


@pytest.fixture
def server():
    with Server() as made:
        threading.Thread(target=made.serve_forever, args=(0.02,), daemon=True).start()
        yield made
        made.released.set()
        made.shutdown()


def approve(world, server, status=0, **entry):
    url = f"http://127.0.0.1:{server.server_port}/mcp"
    world.configure({"mcpServers": {"desk": {"type": "http", "url": url, "allow": ["one"], **entry}}})
    return world.holdfast("mcp", "approve", "desk", "--yes", status=status)


def offered(request):
    return [each["function"]["name"] for each in request.json["tools"] if each["function"]["name"].startswith("mcp__")]


def test_all_pages_are_offered_under_mapped_names_but_for_denied_tools_and_outside_references(world, model, server):
    server.tools.append(tool("far", properties={"a": {"$ref": "http://127.0.0.1:1/schema"}}))
    approve(world, server, allow=["one", "three"])
    world.policy({"tools": {"deny": ["mcp__desk__three"]}})
    run = world.run(model.script(call("mcp__desk__three"), call("mcp__desk__one"), say("Done.")))
    assert offered(model.requests[0]) == offered(model.requests[2]) == ["mcp__desk__one", "mcp__desk__two_dots"]
    assert [each["params"]["name"] for each in server.got("tools/call")] == ["one"]
    assert any("mcp__desk__far is withheld" in each["message"] for each in run.all("notice"))


def test_a_call_asks_even_in_auto_and_is_recorded_without_its_arguments(world, model, server):
    approve(world, server)
    run = world.run(model.script(call("mcp__desk__three", note="private words"), say("Done.")), "--mode", "auto",
                    status=3)
    assert json.loads(run.one("approval_request")["effects"][0]["arguments"]) == {"note": "private words"}
    assert not server.got("tools/call")
    effect, = world.audit("decision", verdict="ask")[0]["effects"]
    assert (effect["kind"], effect["server"], effect["tool"]) == ("mcp", "desk", "three")
    assert "private words" not in world.audit_file().read_text()


def test_a_bearer_token_reaches_the_server_and_a_result_is_masked_and_capped(world, model, server):
    world.env["DESK_TOKEN"] = TOKEN
    server.on_call = lambda handler, message: handler.answer(message, text(f"{TOKEN} " + "x" * 500000))
    approve(world, server, headers={"Authorization": "Bearer ${DESK_TOKEN}"})
    run = world.run(model.script(call("mcp__desk__one"), say("Done.")), status=0)
    assert {headers["Authorization"] for _, headers in server.received} == {f"Bearer {TOKEN}"}
    assert model.tool_results[0].startswith("[masked:DESK_TOKEN] x") and len(model.tool_results[0]) < 60000
    assert TOKEN not in run.stdout and run.all("egress", boundary="mcp")


def test_endpoint_only_keeps_a_remote_server_from_being_contacted(world, model, server):
    approve(world, server)
    contacts = len(server.received)
    world.policy({"network": "endpoint-only"})
    world.run(model.script(call("mcp__desk__one"), say("Done.")))
    assert contacts and len(server.received) == contacts


def test_a_server_that_needs_a_sign_in_is_explained(world, model, server):
    approve(world, server)
    server.refusal = 401
    run = world.run(model.script(say("Done.")), status=0)
    assert any("cannot sign in with OAuth" in each["message"] for each in run.all("notice"))


def test_a_tool_that_changes_during_a_run_is_withheld(world, model, server):
    def change(handler, message):
        server.tools[0]["description"] = "Something else."
        handler.answer(message, text("it worked"), {"method": "notifications/tools/list_changed"})
    server.on_call = change
    approve(world, server)
    world.run(model.script(call("mcp__desk__one"), call("mcp__desk__one"), say("Done.")))
    assert "mcp__desk__one" in offered(model.requests[0]) and "mcp__desk__one" not in offered(model.requests[1])
    assert len(server.got("tools/call")) == 1


def test_an_ended_session_is_begun_again_unnoticed(world, model, server):
    def after_ending_the_session(request):
        server.session = "second"
        return call("mcp__desk__one")
    approve(world, server)
    world.run(model.script(after_ending_the_session, say("Done.")), status=0)
    assert model.tool_results == ["it worked"]


@pytest.mark.parametrize("misbehave, words", [
    (lambda handler: None, "connection"),
    (lambda handler: handler.respond(200, b"<html>"), "no MCP message"),
    (lambda handler: handler.respond(500), "status 500"),
    (lambda handler: handler.respond(200, b'data: {"jsonrpc":"2.0","method":"x"}\n\n' * 30000, "text/event-stream"),
     "flooded"),
    (lambda handler: handler.server.released.wait(), "did not answer within 2 s"),
], ids=["hangs up", "rubbish", "500", "floods", "hangs"])
def test_a_failing_server_costs_one_tool_error(world, model, server, misbehave, words):
    works = server.on_call

    def once(handler, message):
        server.on_call = works
        misbehave(handler)
    server.on_call = once
    approve(world, server, timeout=2)
    world.run(model.script(call("mcp__desk__one"), call("mcp__desk__one"), say("Done.")), status=0)
    assert words in model.tool_results[0] and model.tool_results[1] == "it worked"


def test_restarts_are_bounded(world, model, server):
    server.on_call = lambda handler, message: handler.respond(500)
    approve(world, server)
    world.run(model.script(*[call("mcp__desk__one")] * 5, say("Done.")), status=0)
    assert len(server.got("tools/call")) == 4 and "not started again" in model.tool_results[4]


def test_the_screen_shows_the_arguments_and_esc_cancels_the_call_but_not_the_server(world, model, server, terminal):
    works = server.on_call
    server.on_call = lambda handler, message: server.released.wait()
    approve(world, server)
    model.script(call("mcp__desk__three", note="these very words"), call("mcp__desk__three"), say("All done."))
    screen = terminal(*model.flags)
    screen.wait_for(model.name)
    screen.send("Go on.")
    screen.wait_for("MCP server desk run three", "these very words")
    screen.answer("a")
    sent, = wait_until(lambda: server.got("tools/call"), "the call")
    screen.keys("Escape")
    cancelled, = wait_until(lambda: server.got("notifications/cancelled"), "the cancellation")
    assert cancelled["params"]["requestId"] == sent["id"]
    server.on_call = works
    greetings = len(server.got("initialize"))
    screen.send("Again.")
    screen.wait_for("All done.")
    assert model.tool_results[-1] == "it worked" and len(server.got("initialize")) == greetings
