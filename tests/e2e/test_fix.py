"""The whole product once through, headless: see a test fail, read, edit, see it pass, and verify the log."""
import json
import signal

import pytest

from support import broken_project as project, call, calls, overflow, say, stall, status

pytestmark = pytest.mark.sandbox


@pytest.fixture
def fix(world, model):
    world.commit(project.FILES)
    model.script(*(call(tool, **arguments) for tool, arguments, _ in project.STEPS), say(project.ANSWER))
    return lambda **options: world.run(model, "--mode", "auto", prompt=project.PROMPT, status=0, **options)


def test_a_headless_run_fixes_a_failing_test(world, each_model):
    world.commit(project.FILES)
    steps = [calls(call(tool, **arguments), reasoning=f"Next is {tool}.") for tool, arguments, _ in project.STEPS]
    model = each_model.script(*steps, say(project.ANSWER))
    project.check_fixed(world, world.run(model, "--mode", "auto", prompt=project.PROMPT, status=0))
    assert model.saw(project.PROMPT)
    assert len(model.tool_results) == len(project.STEPS)
    for result, (_, _, expected) in zip(model.tool_results, project.STEPS):
        assert expected in result


def test_the_fix_survives_an_interrupt_a_429_an_overflow_a_kill_and_a_resume(world, each_model):
    world.commit(project.FILES)
    model = each_model
    test, read, edit, retest = (calls(call(tool, **arguments), reasoning=f"Next is {tool}.")
                                for tool, arguments, _ in project.STEPS)
    notes = "The total is wrong; see cart.py."

    first = world.start_run(model.script(test, stall(say("Let me see"))), "--mode", "auto", prompt=project.PROMPT)
    first.wait_for("assistant_text")
    first.signal(signal.SIGINT)
    assert first.wait(4).result["stop_reason"] == "interrupted"

    slow = calls(call("shell", command="sleep 600"), reasoning="Wait.")
    model.script(status(429, headers={"Retry-After": "0"}), overflow(), say(notes), read, edit, slow)
    second = world.start_run(model, "--mode", "auto", "--continue", prompt="Keep fixing it.")
    second.wait_for("exec_start", command="sleep 600")
    assert "HTTP 429" in second.all("notice", retry=True)[0]["message"]
    assert second.one("compaction", reason="overflow", method="summary")
    assert b"wrong total" in model.requests[4].body and project.PROMPT.encode() in model.requests[4].body
    second.signal(signal.SIGKILL)
    second.wait()
    before = model.requests[-1].json

    third = world.run(model.script(retest, say(project.ANSWER)), "--mode", "auto", "--resume",
                      first.result["session_id"], status=0)
    after = model.requests[-1].json
    name = "input" if model.api == "responses" else "messages"
    assert {**after, name: after[name][:len(before[name])]} == before
    assert notes in json.dumps(after) and "Keep fixing it." in json.dumps(after)
    assert "interrupted" in model.tool_results[2] and project.PASSING_OUTPUT in model.tool_results[3]
    assert third.one("exec_start")["command"] == project.TEST_COMMAND
    assert third.result["output"] == project.ANSWER
    assert world.read("cart.py") == project.FILES["cart.py"].replace(project.BROKEN, project.MENDED)


def test_an_edit_to_the_log_of_the_fix_is_detected(world, fix):
    run_id = fix().result["run_id"]
    log = world.audit_file(run_id)
    world.holdfast("report", "verify", status=0)
    log.write_bytes(log.read_bytes().replace(b'"exit_code":1', b'"exit_code":0'))
    world.holdfast("report", "verify", run_id, status=5)
    world.holdfast("report", "verify", status=5)


def test_text_output_has_the_answer(world, fix):
    assert project.ANSWER in fix(output="text").stdout
    assert project.MENDED in world.read("cart.py")


def test_json_output_is_the_result_alone(fix):
    result = json.loads(fix(output="json").stdout)
    assert (result["type"], result["output"]) == ("result", project.ANSWER)
