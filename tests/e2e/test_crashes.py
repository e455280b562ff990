"""A fix is cut short at seeded, arbitrary points. test_landing.py stops a landing at each of its system calls."""
import os
import random
import signal
import termios
import threading

import pytest

from support import PROGRAM, broken_project as project, call, raw, say, stall, wait_until
from support.programs import has_ended, process_of
from test_gate import agent_and_ui

pytestmark = pytest.mark.sandbox

SEEDS = range(3)
OLD = project.FILES["cart.py"]
NEW = OLD.replace(project.BROKEN, project.MENDED)
TABLES = {f"table{number}": "".join(f"{row}\n" for row in range(1, 2001)) for number in range(20)}
STEPS = [call("shell", command=project.TEST_COMMAND),
         call("read_file", path="cart.py"),
         call("write_file", path="cart.py", content=NEW),
         call("shell", command=f"for name in {' '.join(TABLES)}; do seq 2000 > $name; done")]


def line_modes(screen):
    with open(os.open(screen.query("pane_tty"), os.O_RDONLY | os.O_NOCTTY), "rb", buffering=0) as tty:
        return termios.tcgetattr(tty)


def tables(world):
    return {name: world.read(name) for name in TABLES if world.exists(name)}


def check_nothing_is_lost(world, model):
    """Returns what the verifier said of the run that was cut short."""
    assert world.read("cart.py") in (OLD, NEW)
    assert tables(world).items() <= TABLES.items()
    log = world.audit_file()
    verdict = world.holdfast("report", "verify", log.stem, status=0).stdout
    told = model.tool_results

    model.steps.clear()
    world.run(model.script(say("Here again.")), "--continue", status=0)
    assert project.PROMPT.encode() in model.requests[-1].body
    assert model.tool_results[:len(told)] == told
    assert tables(world) in ({}, TABLES), "a landing is whole or absent once the next start has seen to it"
    assert {line[3:] for line in world.git("status", "--porcelain").splitlines()} <= {"cart.py", *TABLES}

    world.run(model.script(*STEPS[1:], STEPS[0], say(project.ANSWER)), "--continue", "--mode", "auto", status=0)
    assert (world.read("cart.py"), tables(world)) == (NEW, TABLES)
    assert project.PASSING_OUTPUT in model.tool_results[-1]
    world.holdfast("report", "verify", status=0)
    log.write_bytes(log.read_bytes().replace(b'"mode":"auto"', b'"mode":"plan"', 1))
    world.holdfast("report", "verify", status=5)
    return verdict


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("victim", ["gate", "agent", "ui"])
def test_a_killed_process_loses_nothing(world, model, terminal, victim, seed):
    chance = random.Random(f"{victim} {seed}")
    world.commit(project.FILES)
    # Unlike bash, this shell does not repair the terminal itself.
    screen = terminal("-i", program="dash", env={"PS1": "shell> "})
    screen.wait_for("shell>")
    modes = line_modes(screen)
    screen.send(" ".join([str(PROGRAM), "--mode", "auto", *model.flags]))
    screen.wait_for("Ask anything")
    assert screen.query("alternate_on") == "1" and line_modes(screen) != modes
    gate = process_of(screen.pid, "holdfast-gate")
    pids = dict(zip(["gate", "agent", "ui"], [gate, *agent_and_ui(gate, "holdfast-screen")]))

    # The point is a step, and 0.1 to 100 ms after the model began to send it.
    steps, index = [*STEPS, stall()], chance.randrange(len(STEPS))
    killer = threading.Timer(10 ** chance.uniform(-4, -1), os.kill, (pids[victim], signal.SIGKILL))
    steps[index] = lambda request: killer.start() or STEPS[index]
    model.script(*steps)
    screen.send(project.PROMPT)

    wait_until(lambda: all(map(has_ended, pids.values())), "all three processes to end")
    wait_until(lambda: line_modes(screen) == modes, "the line discipline to be restored")
    wait_until(lambda: [screen.query(name) for name in ("alternate_on", "mouse_any_flag", "cursor_flag")]
               == ["0", "0", "1"], "the screen to be restored")
    assert ("UNFINISHED" in check_nothing_is_lost(world, model)) == (victim == "gate")


def test_a_dropped_connection_loses_nothing(world, each_model):
    model, chance = each_model, random.Random(each_model.api)
    fatal = chance.randrange(1, len(STEPS))

    def answer(request):
        """The first request is cut once, and the fatal one every time."""
        done = len(request.tool_results)
        if done != fatal and len(model.requests) > 1:
            return STEPS[done]
        text, rest = model.wire.stream(STEPS[done], request.json, len(model.requests), model.issued)
        stream = b"".join(raw(*text, *rest).chunks)
        return raw(stream[:chance.randrange(len(stream))], complete=False)
    world.commit(project.FILES)

    run = world.run(model.script(*[answer] * 10), "--mode", "auto", prompt=project.PROMPT, status=1)

    assert "gave up" in run.result["error"]["message"] and run.result["tool_calls"] == fatal
    assert "no result" not in check_nothing_is_lost(world, model)
