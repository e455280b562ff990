"""What providers get wrong, on each API. Overflow is in test_compaction.py; streams' forms are in tests/unit."""
import json
import signal

import pytest

from support import call, calls, raw, say, stall, status

AT_ONCE = {"Retry-After": "0"}
WRITE = call("write_file", path="new.txt", content="made\n")
BUSY = {"type": "overloaded_error", "code": "server_error", "message": "Busy"}
ERRORS_IN_A_200 = {
    "chat": {"error": BUSY},
    "messages": f"event: error\ndata: {json.dumps({'type': 'error', 'error': BUSY})}\n\n",
    "responses": {"type": "response.failed", "response": {"status": "failed", "error": BUSY}},
}


@pytest.mark.parametrize("finish, runs", [("length", False), ("content_filter", False), ("stop", True)])
def test_a_whole_call_runs_whatever_the_finish_reason_unless_cut_off_or_refused(world, each_model, finish, runs):
    world.run(each_model.script(calls(WRITE, finish=finish), say("Done.")), "--mode", "auto",
              status=int(finish == "content_filter"))
    assert world.exists("new.txt") == runs


def test_half_a_call_is_never_repaired(world, each_model):
    half = calls(call("write_file", '{"path": "new.txt", "content": "ma'), finish="length", reasoning="Write it.")
    run = world.run(each_model.script(half, half, half), "--mode", "auto", status=4)
    assert "cut off" in run.one("error")["message"] and not world.exists("new.txt")


@pytest.mark.parametrize("answer, stop_reason, exit_status, message", [
    (say("So far", finish="length"), "limit", 4, "cut off"),
    (say("", reasoning="Hmm.", finish="length"), "limit", 4, "cut off"),
    (say("So far", finish="content_filter"), "refusal", 1, "refused"),
    (say(""), "error", 1, "was empty"),
], ids=["cut off", "cut off in thought", "refusal", "empty"])
def test_an_answer_that_is_none_ends_clearly(world, each_model, answer, stop_reason, exit_status, message):
    run = world.run(each_model.script(answer), status=exit_status)
    assert (run.result["stop_reason"], run.result["output"]) == (stop_reason, answer.text)
    assert message in run.one("error")["message"]


def test_an_empty_answer_after_calls_is_only_a_warning(world, each_model):
    run = world.run(each_model.script(call("list_files"), say("")), status=0)
    assert "was empty" in run.one("notice", level="warning")["message"]


def test_passing_faults_are_retried_visibly(world, each_model):
    faults = [raw(ERRORS_IN_A_200[each_model.api]), status(429, headers=AT_ONCE), status(529, headers=AT_ONCE)]
    run = world.run(each_model.script(*faults, say("Done.")), status=0)
    assert [notice["message"][:12] for notice in run.all("notice", retry=True)] == [f"Retry {n} of 3" for n in "123"]
    assert len({request.body for request in each_model.requests}) == 1


@pytest.mark.parametrize("fault, requests, message", [
    (status(401, "Bad key"), 1, "check the API key"),
    (status(429, "Pay up", AT_ONCE, type="insufficient_quota"), 1, "quota is spent"),
    (status(429, "Slow down", AT_ONCE), 4, "gave up after 4 attempts"),
], ids=["401", "quota", "429"])
def test_lasting_faults_end_the_run_with_their_cause(world, each_model, fault, requests, message):
    run = world.run(each_model.script(*[fault] * 5), status=1)
    assert message in run.one("error")["message"] and len(each_model.requests) == requests


@pytest.mark.parametrize("key, said", [("firstTokenSeconds", None), ("idleSeconds", say("Void"))])
def test_silence_meets_its_own_limit_and_is_retried(world, each_model, key, said):
    world.configure({"timeouts": {key: 1}})
    run = world.run(each_model.script(stall(said), say("Done.")), status=0)
    assert f"timeouts.{key}" in run.one("notice", retry=True)["message"]
    assert run.result["output"] == "Done."


def test_a_slow_first_token_outlasts_the_idle_limit(world, new_model):
    world.configure({"timeouts": {"idleSeconds": 1}})
    held = stall()
    slow = new_model().script(held)
    run = world.start_run(slow)
    slow.wait_for_requests(1)
    # A later run that meets the idle limit shows that so long has passed.
    world.run(new_model().script(stall(say("Void")), say("Done.")), status=0)
    assert run.status is None and not run.all("notice", retry=True)
    run.signal(signal.SIGINT)
    run.wait(4)


@pytest.mark.parametrize("counted, warnings", [(100, 1), (9000, 0)])
def test_a_server_that_drops_input_is_noticed_once(world, each_model, counted, warnings):
    each_model.script(calls(call("list_files"), usage=(counted, 5)), say("Done.", usage=(counted, 5)))
    run = world.run(each_model, prompt="word " * 6000, status=0)
    assert sum("OLLAMA_CONTEXT_LENGTH" in notice["message"] for notice in run.all("notice")) == warnings


@pytest.mark.sandbox
def test_after_an_interrupt_between_calls_each_has_one_result_and_none_runs_again(world, each_model, terminal):
    both = calls(call("shell", command="echo be$((1+1))gun; sleep 600"), WRITE, reasoning="Both.")
    screen = terminal(*each_model.script(both, say("Understood.")).flags, "--mode", "auto")
    screen.wait_for("Ask anything")
    screen.send("Go on.")
    screen.wait_for("be2gun")
    screen.keys("Escape")
    screen.wait_for("stopped: interrupted")
    screen.send("Leave it.")
    screen.wait_for("Understood.")
    assert len(each_model.tool_results) == 2 and "not run" in each_model.tool_results[1]
    assert len(world.audit("exec_start")) == 1 and not world.exists("new.txt")
