"""MCP calls through the gate, against a scripted server over HTTP."""
import contextlib
import json
import signal

import pytest

from support import call, say, stall, wait_until
from support.mcp_remote import CHANGED, RemoteServer, text
from support.mcp_setup import offered, tool

TOKEN = "token/0123456789"


@pytest.fixture
def server():
    with contextlib.closing(RemoteServer()) as made:
        yield made


def test_all_pages_are_offered_under_mapped_names_but_for_denied_tools_and_outside_references(world, model, server):
    server.tools.append(tool("far", inputSchema={"properties": {"a": {"$ref": f"{server.origin}/schema"}}}))
    server.approve(world, allow=["one", "three"])
    world.policy({"tools": {"deny": ["mcp__desk__three"]}})
    run = world.run(model.script(call("mcp__desk__three"), call("mcp__desk__one"), say("Done.")))
    assert offered(model.requests[0]) == offered(model.requests[2]) == ["mcp__desk__one", "mcp__desk__two_dots"]
    assert [each["params"]["name"] for each in server.got("tools/call")] == ["one"]
    assert any("mcp__desk__far is withheld" in each["message"] for each in run.all("notice"))


def test_a_call_asks_even_in_auto_and_is_recorded_without_its_arguments(world, model, server):
    server.approve(world)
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
    server.approve(world, headers={"Authorization": "Bearer ${DESK_TOKEN}"})
    run = world.run(model.script(call("mcp__desk__one"), say("Done.")), status=0)
    assert {headers["Authorization"] for _, headers in server.received} == {f"Bearer {TOKEN}"}
    assert model.tool_results[0].startswith("[masked:DESK_TOKEN] x") and len(model.tool_results[0]) < 60000
    assert TOKEN not in run.stdout and run.all("egress", boundary="mcp")


def test_endpoint_only_keeps_a_remote_server_from_being_contacted(world, model, server):
    server.approve(world)
    contacts = len(server.received)
    world.policy({"network": "endpoint-only"})
    world.run(model.script(call("mcp__desk__one"), say("Done.")))
    assert contacts and len(server.received) == contacts


def test_a_token_in_the_url_reaches_the_server_and_no_output_or_file(world, model, server):
    world.env["DESK_TOKEN"] = "swordfish-1234"
    server.approve(world, url=server.origin + "/mcp?key=${DESK_TOKEN}")
    run = world.run(model.script(call("mcp__desk__one"), say("Done.")), status=0)
    assert server.paths == {"/mcp?key=swordfish-1234"} and "swordfish" not in run.stdout
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()]


@pytest.mark.parametrize("network", ["endpoint-only", "on"])
def test_a_server_on_the_endpoints_own_origin_is_no_exception(world, server, network):
    """The one listener is both, and takes the model's request for a message without a method."""
    server.approve(world)
    server.received.clear()
    world.policy({"network": network})
    world.holdfast("run", "--base-url", server.origin + "/v1", "--model", "m", "--timeout", "20", "Hi.", status=1)
    assert server.got(None) and bool(server.got("server/discover")) == (network == "on")


def test_a_server_that_needs_a_sign_in_is_explained(world, model, server):
    server.approve(world)
    server.refusal = 401
    run = world.run(model.script(say("Done.")), status=0)
    assert any("cannot sign in with OAuth" in each["message"] for each in run.all("notice"))


def test_a_tool_that_changes_during_a_run_is_withheld(world, model, server):
    def change(handler, message):
        server.tools[0]["description"] = "Something else."
        handler.answer(message, text("it worked"), CHANGED)
    server.on_call = change
    server.approve(world)
    world.run(model.script(call("mcp__desk__one"), call("mcp__desk__one"), say("Done.")))
    assert "mcp__desk__one" in offered(model.requests[0]) and "mcp__desk__one" not in offered(model.requests[1])
    assert len(server.got("tools/call")) == 1


@pytest.mark.parametrize("session", ["first", None], ids=["handshake", "stateless"])
def test_a_change_announced_on_the_standing_stream_is_withheld(world, model, server, session):
    server.session, server.announces = session, True
    server.approve(world)
    pause = stall(call("mcp__desk__one"))
    earlier = len(server.streams)
    run = world.start_run(model.script(pause, say("Done.")))
    wait_until(lambda: pause.reached.is_set() and len(server.streams) > earlier, "the stream")
    server.tools[0]["description"] = "Something else."
    for notices in server.streams:
        notices.put(CHANGED)
    run.wait_for("mcp_server", withheld=1)
    pause.release()
    run.wait()
    assert set(offered(model.requests[0])) - set(offered(model.requests[1])) == {"mcp__desk__one"}
    assert not server.got("tools/call")


def test_a_session_is_ended_on_the_record_with_its_credentials(world, model, server):
    server.approve(world, headers={"Authorization": "Bearer abcdefgh"})
    run = world.run(model.script(say("Done.")), status=0)
    assert [(each["Mcp-Session-Id"], each["MCP-Protocol-Version"], each["Authorization"])
            for each in server.deletions] == [("first", "2025-06-18", "Bearer abcdefgh")] * 2
    last = world.audit("egress")[-1]
    assert (last["boundary"], last["status"]) == ("mcp", 200)
    assert world.audit("decision", action=last["action"], verdict="allow")
    world.holdfast("report", "verify", run.result["run_id"], status=0)


def test_a_stateless_server_has_no_session_to_end(world, server):
    server.session = None
    server.approve(world)
    assert server.got("tools/list") and not server.deletions


def test_an_interrupted_run_ends_its_session_and_does_not_wait_for_ever(world, model, server):
    server.approve(world)
    server.on_call = lambda handler, message: server.released.wait()
    server.on_delete = lambda handler: server.released.wait()
    run = world.start_run(model.script(call("mcp__desk__one")))
    wait_until(lambda: server.got("tools/call"), "the call")
    run.signal(signal.SIGTERM)
    run.wait(4)
    assert world.audit("egress")[-1]["outcome"] == "timeout"
    wait_until(lambda: len(server.deletions) == 2, "the DELETE")


def test_the_end_of_a_session_leads_to_no_other_host_and_asks_nothing(world, model, server, listener):
    def send_on(handler):
        handler.send_response(307)
        handler.send_header("Location", listener.url)
        handler.end_headers()
    server.approve(world)
    server.on_delete = send_on
    run = world.run(model.script(say("Done.")), status=0)
    assert not listener.connections and not run.all("approval_request")
    world.run(model.script(say("Done.")), "--allow-host", f"127.0.0.1:{listener.port}", status=0)
    listener.wait_for(b"DELETE /")
    assert b"first" not in listener.connections[0]


def test_a_call_that_was_accepted_is_not_sent_again_when_its_session_ends(world, model, server):
    def accept_and_forget(handler, message):
        server.session += "+"
        handler.respond(200, b"id: 1\nretry: 1\ndata:\n\n", "text/event-stream")
    server.on_call = accept_and_forget
    server.approve(world)
    world.run(model.script(call("mcp__desk__one"), say("Done.")), status=0)
    assert len(server.got("tools/call")) == 1 and "may have" in model.tool_results[0]


def test_an_ended_session_is_begun_again_unnoticed(world, model, server):
    def after_ending_the_session(request):
        server.session = "second"
        return call("mcp__desk__one")
    server.approve(world)
    world.run(model.script(after_ending_the_session, say("Done.")), status=0)
    assert model.tool_results == ["it worked"]
    assert [each["Mcp-Session-Id"] for each in server.deletions] == ["first", "second"]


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
    server.approve(world, timeout=2)
    world.run(model.script(call("mcp__desk__one"), call("mcp__desk__one"), say("Done.")), status=0)
    assert words in model.tool_results[0] and model.tool_results[1] == "it worked"


def test_restarts_are_bounded(world, model, server):
    server.on_call = lambda handler, message: handler.respond(500)
    server.approve(world)
    world.run(model.script(*[call("mcp__desk__one")] * 5, say("Done.")), status=0)
    assert len(server.got("tools/call")) == 4 and "not started again" in model.tool_results[4]


def test_the_screen_shows_the_arguments_and_esc_cancels_the_call_but_not_the_server(world, model, server, terminal):
    works = server.on_call
    server.on_call = lambda handler, message: server.released.wait()
    server.approve(world)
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
