"""The Conversation pane, in tmux: long streams, search, folding and copying."""
import base64
import re

import pytest

from support import call, say, wait_until


def start(terminal, model):
    screen = terminal(*model.flags, "--mode", "auto", size=(80, 24))
    screen.wait_for("Ready")
    return screen


def numbered(first, last):
    return "```c\n" + "".join(f"int line_{number};\n" for number in range(first, last + 1)) + "```\n"


def test_output_costs_no_more_after_5000_lines(terminal, model):
    model.script(say(numbered(1, 50)), say("one done"), say(numbered(51, 5000)), say("two done"))
    screen = start(terminal, model)
    costs = []
    for ending in ("line_50;", "one done", "line_5000;", "two done"):
        before = len(screen.output)
        screen.send("go")
        screen.wait_for(ending, "Ready")
        wait_until(lambda: len(screen.output) > before, "the output to be recorded")
        costs.append(len(screen.output) - before)
    assert costs[3] < 4 * costs[1]
    screen.keys("Home")
    screen.wait_for("line_1;", "more below")
    screen.keys("End")
    screen.wait_for("two done")
    screen.send("/find LINE_499")
    screen.wait_for("11 of 11", "line_4999;")
    screen.keys("Down")
    screen.wait_for(" 1 of 11", "line_499;")


def test_copying_gives_the_source_and_no_hidden_character(terminal, model):
    code = "if (a)\n\treturn " + "long_name + " * 9 + "1;"
    model.script(say(f"**Try** \x1b this:\n\n```c\n{code}\n```\n"))
    screen = start(terminal, model)
    screen.send("go")
    screen.wait_for("long_name", "Ready")
    for keys, expected in ((["Enter"], f"**Try** \\x1b this:\n\n```c\n{code}\n```\n"), (["Down", "Enter"], code)):
        screen.send("/copy")
        screen.wait_for("The whole answer", "Code 1 c")
        screen.keys(*keys)
        screen.wait_for("clipboard")
        wait_until(lambda: b"\x1b]52;c;" + base64.b64encode(expected.encode()) + b"\a" in screen.output, "the copy")


@pytest.mark.sandbox
def test_a_command_shows_its_time_and_unfolds_by_itself(terminal, model):
    model.script(call("shell", command="seq 101 112; sleep 600"))
    screen = start(terminal, model)
    screen.send("go")
    assert "│ 101" not in screen.wait_for("│ 112", re.compile(r"\d s so far"))
    screen.keys("M-o")
    screen.wait_for("│ 101")
    screen.keys("Escape")
    screen.wait_for_absence("so far")


def test_an_unfinished_plan_stays_in_view(terminal, model):
    model.script(call("update_plan", steps=["Read it", "Mend it"], done=1), say(numbered(1, 50)),
                 call("update_plan", steps=["Read it", "Mend it"], done=2), say("Finished."))
    screen = start(terminal, model)
    screen.send("go")
    screen.wait_for("line_50;", "1 of 2 done", "[>] Mend it", "Ready")
    screen.send("go")
    assert "of 2 done" not in screen.wait_for("Finished.", "[x] Mend it")
