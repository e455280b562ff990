"""One gate serves two real agents at once. Each has its own turn, calls, requests and interrupts."""
import json
import os
import sys

import pytest

from support import PREFIX, call, say, stall
from support.process import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="its commands need transactions")


class Pair:
    """The gate of tests/drivers/two_agents.c. Each agent follows its own script of the one mock model."""

    def __init__(self, world, model, mode, first, second):
        self.scripts = {"first": list(first), "second": list(second)}
        self.requests = {"first": [], "second": []}
        model.script(*[self.answer] * (len(first) + len(second)))
        reader, self.ops = os.pipe()
        command = [PREFIX / "tests/two_agents_driver", *model.flags, "--mode", mode]
        self.run = Run(command, world.workspace, world.environment(), stdin=reader)
        world.runs.append(self.run)
        os.close(reader)

    def answer(self, request):
        name = "first" if b"You are the first." in request.body else "second"
        self.requests[name].append(request)
        return self.scripts[name].pop(0)

    def send(self, type, **fields):
        os.write(self.ops, json.dumps({"type": type, **fields}).encode() + b"\n")

    def prompt_both(self):
        self.send("prompt", agent=1, text="You are the first.")
        self.send("prompt", agent=2, text="You are the second.")

    def ending_of(self, agent):
        return self.run.wait_for("turn_end", agent=agent)["stop_reason"]

    def results_of(self, name):
        return self.requests[name][-1].tool_results

    def quit(self, world):
        self.send("quit")
        self.run.wait(0)
        os.close(self.ops)
        world.holdfast("report", "verify", status=0)


def test_one_agent_works_a_whole_turn_while_the_others_stream_is_open(world, model):
    world.commit({"note.txt": "herring\n"})
    waiting = stall(say("One moment."))
    pair = Pair(world, model, "auto", [waiting], [call("read_file", path="note.txt"), say("Read.")])
    pair.send("prompt", agent=1, text="You are the first.")
    assert waiting.reached.wait(20)

    pair.send("prompt", agent=2, text="You are the second.")

    assert pair.ending_of(2) == "done" and not pair.run.all("turn_end", agent=1)
    assert "herring" in pair.results_of("second")[0]
    waiting.release()
    assert pair.ending_of(1) == "done"
    assert "".join(event["text"] for event in pair.run.all("assistant_text", agent=1)) == "One moment."
    pair.quit(world)


def test_two_commands_run_at_once_and_each_lands_under_its_own_origin(world, model):
    """They meet on the sandboxes' shared loopback, so neither can end unless the other is running."""
    listen = "import socket; socket.create_server(('127.0.0.1', 4711)).accept()"
    connect = "import socket; socket.create_connection(('127.0.0.1', 4711))"
    first = f'python3 -c "{listen}" && echo one >one.txt && echo said-one'
    second = (f'for try in $(seq 200); do python3 -c "{connect}" 2>/dev/null && echo two >two.txt && break; '
              'sleep 0.1; done; echo said-two')
    pair = Pair(world, model, "auto", [call("shell", command=first), say("Done.")],
                [call("shell", command=second), say("Done.")])

    pair.prompt_both()

    assert (pair.ending_of(1), pair.ending_of(2)) == ("done", "done")
    assert (world.read("one.txt"), world.read("two.txt")) == ("one\n", "two\n")
    for agent, name, word, other in [(1, "first", "one", "two"), (2, "second", "two", "one")]:
        [result] = pair.results_of(name)
        assert f"said-{word}" in result and f"said-{other}" not in result
        decision = pair.run.one("decision", action=pair.run.one("file_change", path=f"{word}.txt")["action"])
        assert (decision["agent"], decision["call"]) == (agent, pair.run.one("tool_call", agent=agent)["call"])
    pair.quit(world)
    assert sorted(record["agent"] for record in world.audit("tool_call")) == [1, 2]


def writing(name):
    return [call("write_file", path=name, content="new\n"), say("Done.")]


def test_two_approvals_wait_at_once_and_each_answer_reaches_its_own_agent(world, model):
    pair = Pair(world, model, "review", writing("one.txt"), writing("two.txt"))
    pair.prompt_both()
    first, second = (pair.run.wait_for("approval_request", agent=agent) for agent in (1, 2))

    pair.send("answer", request=second["request"], hash=first["hash"], answer="once")
    pair.send("answer", request=second["request"], hash=second["hash"], answer="reject", note="not this one")
    assert pair.ending_of(2) == "done" and not pair.run.all("turn_end", agent=1)
    pair.send("answer", request=first["request"], hash=first["hash"], answer="once")

    assert pair.ending_of(1) == "done"
    assert world.exists("one.txt") and not world.exists("two.txt")
    assert "not this one" in pair.results_of("second")[0] and "not this one" not in pair.results_of("first")[0]
    pair.quit(world)


def test_an_interrupt_stops_one_agent_and_leaves_the_others_request_waiting(world, model):
    pair = Pair(world, model, "review", [call("shell", command="echo begun; sleep 600")], writing("two.txt"))
    pair.prompt_both()
    pair.run.wait_for("exec_output")
    request = pair.run.wait_for("approval_request", agent=2)

    pair.send("interrupt", agent=1)

    assert pair.ending_of(1) == "interrupted"
    assert pair.run.one("exec_end")["outcome"] == "stopped" and not pair.run.all("approval")
    pair.send("answer", request=request["request"], hash=request["hash"], answer="once")
    assert pair.ending_of(2) == "done" and world.exists("two.txt")
    pair.quit(world)


def test_each_agent_hears_only_of_its_own_jobs(world, model):
    waiting = stall(call("job", id=1, action="output"))
    pair = Pair(world, model, "auto", [call("shell", command="echo private-words", background=True), say("Done.")],
                [waiting, say("Done.")])
    pair.prompt_both()
    assert pair.ending_of(1) == "done"

    waiting.release()

    assert pair.ending_of(2) == "done"
    assert "private-words" in pair.results_of("first")[0] and "no job 1" in pair.results_of("second")[0]
    pair.quit(world)


def test_both_draw_on_one_budget(world, model):
    world.commit({"note.txt": "herring\n"})
    world.policy({"maxToolCalls": 1}, "user")
    reading = call("read_file", path="note.txt")
    pair = Pair(world, model, "auto", [reading, say("Done.")], [reading])
    pair.send("prompt", agent=1, text="You are the first.")
    assert pair.ending_of(1) == "done"

    pair.send("prompt", agent=2, text="You are the second.")

    assert pair.ending_of(2) == "limit"
    assert [each for each in pair.run.all("decision", agent=2) if "call" in each] == []
    pair.quit(world)
