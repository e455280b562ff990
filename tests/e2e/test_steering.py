"""What changes the course of a turn under way: the person's messages, the mode, and a model that repeats itself."""
import pytest

from support import call, calls, overflow, say, stall

LOOK = calls(call("list_files"), text="Looking.", reasoning="Look first.")
WARNING = "same calls with the same results"


def begin(terminal, model):
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("Tidy up.")
    screen.wait_for("Looking.")
    return screen


def test_messages_typed_during_a_turn_reach_the_next_step(world, each_model, terminal):
    first, second = stall(LOOK), stall(say("Understood."))
    model = each_model.script(first, second)
    screen = begin(terminal, model)
    screen.send("Spare the docs.")
    screen.send("And the tests.")
    screen.wait_for("2 queued")
    first.release()

    screen.wait_for("Understood.", "Spare the docs.", "And the tests.")
    screen.wait_for_absence("queued")
    sent = model.requests[1].body.decode()
    assert sent.index("Spare the docs.") < sent.index("And the tests.")
    assert "Spare" not in model.tool_results[0]
    assert (len(world.audit("turn_start")), len(world.audit("interjection"))) == (1, 2)
    assert "Spare" not in world.audit_file().read_text()


def test_a_message_typed_during_the_last_answer_begins_the_next_turn(world, model, terminal):
    held = stall(say("Looking."))
    screen = begin(terminal, model.script(held, say("Understood.")))
    screen.send("Spare the docs.")
    screen.wait_for("1 queued")
    held.release()
    screen.wait_for("Understood.")
    assert len(world.audit("turn_start")) == 2


def test_a_message_typed_during_a_turn_survives_compaction(model, terminal):
    held = stall(LOOK)
    screen = begin(terminal, model.script(held, overflow(), say("Notes."), say("Understood.")))
    screen.send("Spare the docs.")
    screen.wait_for("1 queued")
    held.release()
    screen.wait_for("Understood.")
    assert b"Tidy up." in model.requests[-1].body and b"Spare the docs." in model.requests[-1].body


def test_a_change_of_mode_reaches_the_next_step_and_only_extends_the_request(each_model, terminal):
    held = stall(LOOK)
    model = each_model.script(held, call("list_files", glob="*.c"), say("Understood."))
    screen = begin(terminal, model)
    screen.send("/mode plan")
    screen.wait_for("plan mode")
    held.release()
    screen.wait_for("Understood.")

    assert ["mode is now plan" in result for result in model.tool_results] == [True, False]
    before, after = model.requests[0].json, model.requests[-1].json
    name = "input" if model.api == "responses" else "messages"
    assert {**after, name: after[name][:len(before[name])]} == before


@pytest.mark.parametrize("length", [1, 2, 4])
def test_a_model_that_goes_in_circles_is_warned_and_then_stopped(world, each_model, length):
    cycle = [call("read_file", path=f"missing{number}") for number in range(length)]
    run = world.run(each_model.script(*cycle * 6), status=4)
    assert (run.result["stop_reason"], run.result["tool_calls"]) == ("limit", 5 * length)
    assert WARNING in run.one("error")["message"] and run.all("notice", level="warning")
    assert [WARNING in result for result in each_model.tool_results].index(True) == 3 * length - 1


@pytest.mark.sandbox
@pytest.mark.parametrize("command, rounds", [("false", 5), ("true", 60)])
def test_a_command_that_passes_may_be_repeated_longer(world, model, command, rounds):
    run = world.run(model.script(*[call("shell", command=command)] * 61), "--mode", "auto", status=4)
    assert run.result["tool_calls"] == rounds


def test_a_model_that_heeds_the_warning_goes_on(world, model):
    world.run(model.script(*[LOOK] * 4, call("read_file", path="other"), *[LOOK] * 2, say("Done.")), status=0)
    assert [WARNING in result for result in model.tool_results] == [False, False, True, True, False, False, False]


@pytest.mark.sandbox
def test_the_same_call_with_new_results_is_progress(world, model):
    count = call("shell", command="echo x >> tally; wc -l tally")
    world.run(model.script(*[count] * 6, say("Done.")), "--mode", "auto", status=0)
    assert not model.saw(WARNING)


@pytest.mark.sandbox
@pytest.mark.parametrize("stopped, exit_status", [(False, 0), (True, 4)])
def test_polling_a_job_is_no_repetition_while_it_runs(world, model, stopped, exit_status):
    model.script(call("shell", command="sleep 600", background=True), *[call("job", id=1, action="stop")] * stopped,
                 *[call("job", id=1, action="output")] * 8, say("Done."))
    world.run(model, "--mode", "auto", status=exit_status)
    assert model.saw(WARNING) == stopped
