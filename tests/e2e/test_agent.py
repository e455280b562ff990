"""The turn loop through the real gate: what the model is sent, and what becomes of its bad answers."""
import signal

import pytest

from support import call, calls, raw, say, stall, status

AT_ONCE = {"Retry-After": "0"}
WRITE = call("write_file", path="new.txt", content="made\n")


def text_piece(text):
    return {"choices": [{"delta": {"content": text}}]}


def test_text_is_reported_before_the_answer_ends(world, model):
    held = stall(say("The first words.", reasoning="Let me think.", usage=(120, 7)))
    run = world.start_run(model.script(held))
    run.wait_for("assistant_text")
    assert run.status is None
    held.release()
    run.wait(0)
    assert "".join(event["text"] for event in run.all("assistant_text")) == run.result["output"] == "The first words."
    assert "".join(event["text"] for event in run.all("reasoning")) == "Let me think."
    assert run.one("usage", input_tokens=120, output_tokens=7)
    assert not run.all("history")


def test_each_request_extends_the_last_and_reasoning_goes_back(world, model):
    world.commit({"a.txt": "alpha\n", "b.txt": "beta\n"})
    both = calls(call("read_file", path="a.txt"), call("read_file", path="b.txt"), reasoning="Read both.")
    world.run(model.script(both, call("list_files"), say("Done.")), status=0)

    bodies = [request.json for request in model.requests]
    for earlier, later in zip(bodies, bodies[1:]):
        assert later["tools"] == earlier["tools"]
        assert later["messages"][:len(earlier["messages"])] == earlier["messages"]
    assert bodies[-1]["messages"][2]["reasoning_content"] == "Read both."
    assert "alpha" in model.tool_results[0] and "beta" in model.tool_results[1]


def test_the_mode_is_told_in_the_turn(world, model):
    for mode in ("plan", "auto"):
        world.run(model.script(say("Done.")), "--mode", mode, status=0)
    plan, auto = (request.json["messages"] for request in model.requests)
    assert plan[0] == auto[0]
    assert "mode is now plan" in plan[1]["content"] and "mode is now auto" in auto[1]["content"]


@pytest.mark.parametrize("files, given", [
    ({"AGENTS.md": "Use tabs.", "CLAUDE.md": "Use spaces."}, "Use tabs."),
    ({"CLAUDE.md": "Use spaces."}, "Use spaces."),
    ({"AGENTS.md": "Use tabs.\r\n".encode("utf-16")}, "Use tabs."),
])
def test_project_instructions_are_quoted_as_untrusted(world, model, files, given):
    world.commit(files)
    world.run(model.script(say("Done.")), status=0)
    system = model.requests[0].json["messages"][0]["content"]
    assert f">\n{given}\n</untrusted-" in system
    assert ("Use tabs." in system) != ("Use spaces." in system)


def test_denied_instructions_and_tools_do_not_reach_the_model(world, model):
    world.commit({"AGENTS.md": "Use tabs."})
    world.policy({"paths": {"deny": ["AGENTS.md"]}, "tools": {"deny": ["shell"]}})
    world.run(model.script(call("shell", command="true"), say("Done.")), status=0)
    offered = [tool["function"]["name"] for tool in model.requests[0].json["tools"]]
    assert "read_file" in offered and "shell" not in offered
    assert not model.saw("Use tabs.")
    assert model.tool_results[0].startswith("Error (denied)")


def test_bad_calls_are_explained_and_good_ones_beside_them_run(world, model):
    bad = {
        "unknown tool": call("teleport", to="mars"),
        "not a valid JSON object": call("write_file", '{"path": "bad.txt", "content": "x'),
        '"content" is missing': call("write_file", path="bad.txt"),
        '"path" must be of type string': call("read_file", path=7),
        'no argument "mode"': call("write_file", path="bad.txt", content="x", mode="append"),
    }
    run = world.run(model.script(calls(*bad.values(), WRITE), say("Done.")), "--mode", "auto", status=0)
    assert [event["ok"] for event in run.all("tool_result")] == [False] * len(bad) + [True]
    for expected, result in zip(bad, model.tool_results):
        assert expected in result
    assert world.read("new.txt") == "made\n" and not world.exists("bad.txt")


@pytest.mark.parametrize("finish, runs", [("length", False), ("stop", True)])
def test_a_call_runs_unless_its_answer_was_cut_off(world, model, finish, runs):
    world.run(model.script(calls(WRITE, finish=finish), say("Done.")), "--mode", "auto", status=0)
    assert world.exists("new.txt") == runs
    assert ("cut off" in model.tool_results[0]) != runs


@pytest.mark.parametrize("finish, stop_reason, exit_status", [("length", "limit", 4), ("content_filter", "refusal", 1)])
def test_an_unfinished_answer_is_kept_but_is_no_success(world, model, finish, stop_reason, exit_status):
    result = world.run(model.script(say("So far", finish=finish)), status=exit_status).result
    assert (result["ok"], result["stop_reason"], result["output"]) == (False, stop_reason, "So far")


@pytest.mark.parametrize("fault", [
    status(429, headers=AT_ONCE),
    status(503, headers={"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}),
    raw(text_piece("Void"), complete=False),
    raw(text_piece("Void")),
    raw(text_piece("Void"), {"error": {"message": "Busy", "type": "overloaded_error"}}),
], ids=["429", "503", "dropped", "unfinished", "error in a 200"])
def test_a_passing_fault_is_retried_visibly(world, model, fault):
    run = world.run(model.script(fault, say("Done.")), status=0)
    assert "Retry 1 of 3" in run.one("notice", retry=True)["message"]
    assert run.result["output"] == "Done."
    assert model.requests[0].body == model.requests[1].body


@pytest.mark.parametrize("fault, requests, exit_status, message", [
    (status(401, "Bad key"), 1, 1, "Bad key (check the API key"),
    (status(429, "Pay up", AT_ONCE, type="insufficient_quota"), 1, 1, "quota is spent"),
    (status(400, "The maximum context length is 8 tokens"), 1, 4, "does not fit"),
    (raw("data: {oops\n\n"), 1, 1, "malformed JSON"),
    (raw("<html>Sign in</html>"), 1, 1, "check the base URL"),
    (status(500, "Broken", AT_ONCE), 4, 1, "gave up after 4 attempts"),
], ids=["401", "quota", "overflow", "malformed", "html", "500"])
def test_a_fault_that_lasts_ends_the_run_with_its_cause(world, model, fault, requests, exit_status, message):
    run = world.run(model.script(*[fault] * requests), status=exit_status)
    assert message in run.one("error")["message"]
    assert len(model.requests) == requests


def test_an_interrupt_ends_the_wait_for_a_retry(world, model):
    run = world.start_run(model.script(status(429, headers={"Retry-After": "3600"})))
    assert "in 60.0 s" in run.wait_for("notice", retry=True)["message"]
    run.signal(signal.SIGINT)
    assert run.wait(4, timeout=30).result["stop_reason"] == "interrupted"
    assert len(model.requests) == 1


def test_a_model_that_never_stops_meets_the_limit(world, model):
    run = world.run(model.script(call("list_files"), call("list_files")), "--max-turns", "2", status=4)
    assert (run.result["stop_reason"], len(run.all("tool_result"))) == ("limit", 2)
