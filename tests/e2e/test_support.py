"""Other tests trust the mock to be strict and the drivers to see what happens, so those are tested too."""
import json
import urllib.error
import urllib.request

import pytest

from support import call, say, stall

USER = {"role": "user", "content": "hello"}
SYSTEM = {"role": "system", "content": "rules"}
CALL = {"role": "assistant", "content": None,
        "tool_calls": [{"id": "a", "type": "function", "function": {"name": "shell", "arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "output"}


def body(*messages):
    return json.dumps({"model": "m", "stream": True, "messages": messages}).encode()


def post(url, data):
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


def test_the_mock_streams_its_script_and_records_requests(model):
    model.script(call("shell", command="ls"))
    stream = post(model.url + "/chat/completions", body(SYSTEM, USER, CALL, RESULT)).read()
    assert b'"name": "shell"' in stream and stream.endswith(b"data: [DONE]\n\n")
    assert model.tool_results == ["output"]
    assert model.saw("hello") and not model.saw("goodbye")


@pytest.mark.parametrize("data, reason", [
    (body(USER, CALL, USER), "without a result"),
    (body(USER, RESULT), "answers no open call"),
    (body(USER, CALL, RESULT, RESULT), "answers no open call"),
    (body(SYSTEM, SYSTEM, USER), "one system message"),
    (body(USER).replace(b"hello", b"\xff"), "UnicodeDecodeError"),
    (body(USER).replace(b"hello", b"\\ud800"), "surrogate"),
    (body(USER).replace(b'"stream"', b'"model": "n", "stream"'), "repeated"),
], ids=["unanswered", "unasked", "answered twice", "two systems", "bad UTF-8", "lone surrogate", "repeated key"])
def test_the_mock_rejects_what_real_servers_reject(model, data, reason):
    model.script(say("never sent"))
    with pytest.raises(urllib.error.HTTPError, match="400"):
        post(model.url + "/chat/completions", data)
    assert reason in model.rejections.pop()


def test_a_stalled_answer_goes_on_when_released(model):
    paused = stall(say("first"))
    response = post(model.script(paused).url + "/chat/completions", body(USER))
    assert any(b"first" in line for line in response)
    paused.release()
    assert b"[DONE]" in response.read()


def test_the_listener_records_each_connection(listener):
    assert listener.connections == []
    assert post(listener.url, b"payload").status == 200
    listener.wait_for(b"payload")
    assert len(listener.connections) == 1


def test_a_world_inherits_no_variable(world, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "inherited")
    output = world.holdfast(program="env", status=0).stdout
    assert f"HOME={world.home}\n" in output and "inherited" not in output


def test_the_terminal_types_pastes_resizes_and_reports_the_exit(terminal):
    screen = terminal("-c", 'echo ready; read a; read b; echo "got $a$b"; read c; stty size; read d; exit 7',
                      program="sh")
    screen.wait_for("ready")
    screen.send("é;")
    screen.paste("two\n")
    screen.wait_for("got é;two")
    screen.resize(80, 24)
    screen.wait_until(lambda _: screen.query("pane_width") == "80")
    screen.keys("Enter")
    screen.wait_for("24 80")
    screen.keys("Enter")
    assert screen.wait_for_exit() == 7
    assert screen.output.startswith(b"ready")
