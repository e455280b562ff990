"""The full screen, in tmux. The rules for approvals have their finer tests in tests/unit/test_panes.c."""
import contextlib
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support import PROGRAM, broken_project as project, call, say, stall, wait_until
from support.programs import descendants

PASTE_ON, PASTE_OFF = b"\x1b[?2004h", b"\x1b[?2004l"


@pytest.fixture
def start(terminal, model):
    def started(*arguments, **options):
        screen = terminal(*model.flags, "--mode", "ask", *arguments, **options)
        screen.wait_for("Ask anything")
        return screen
    return started


def leave(screen):
    screen.wait_for("Ready")
    screen.keys("C-c", "C-c")
    assert screen.wait_for_exit() == 0


def assert_restored(screen):
    assert screen.query("alternate_on") == "0"
    wait_until(lambda: screen.output.rfind(PASTE_OFF) > screen.output.rfind(PASTE_ON) >= 0, "bracketed paste to end")
    wait_until(lambda: screen.output.rfind(b"\x1b[?25h") > screen.output.rfind(b"\x1b[?25l"), "the cursor to show")


@pytest.mark.sandbox
@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
def test_a_fix_is_approved_from_its_diff_tested_and_verified(world, model, start, size):
    world.commit(project.FILES)
    model.script(*(call(tool, **arguments) for tool, arguments, _ in project.STEPS[1:]), say("It passes now."))
    screen = start(size=size)
    screen.wait_for("Conversation", "Approvals", "Diff", "Boundaries")
    screen.send(project.PROMPT)

    screen.wait_for("Proposes to edit cart.py", project.BROKEN, project.MENDED)
    assert project.BROKEN in world.read("cart.py")
    screen.answer("y")
    screen.wait_for("Proposes to run", project.TEST_COMMAND, "network only to hosts")
    assert project.MENDED in world.read("cart.py") and not world.audit("exec_start")
    screen.answer("y")
    screen.wait_for(f"ran {project.TEST_COMMAND}", project.PASSING_OUTPUT, "exit 0", "It passes now.", "enforced")
    leave(screen)

    assert_restored(screen)
    assert [line["answer"] for line in world.audit("approval")] == ["once", "once"]
    world.holdfast("report", "verify", re.search(r"report verify\s+(\S+)", screen.screen(history=True))[1], status=0)


def test_a_pasted_answer_is_ignored_and_a_rejection_reaches_the_model(world, model, start):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("Understood."))
    screen = start("Write it.")
    screen.wait_for("Proposes to create new.txt")
    screen.paste("y")
    screen.keys("Enter")
    screen.wait_for("typed, not pasted")
    screen.keys("C-u")
    screen.answer("n wrong folder")
    screen.wait_for("rejected: create new.txt", "Understood.")
    assert model.saw("wrong folder") and not world.exists("new.txt")


@pytest.mark.sandbox
def test_a_long_command_runs_only_after_it_was_scrolled_through(world, model, start):
    model.script(call("shell", command="echo a" + "\n" * 200 + "touch m"), say("Finished."))
    screen = start("Go.", size=(80, 24))
    screen.wait_for("Proposes to run", "more lines")
    screen.answer("y")
    screen.wait_for("scroll through")
    screen.keys(*["PageDown"] * 30)
    screen.wait_for("│ touch m")
    assert not world.exists("m")
    screen.send("y")
    screen.wait_for("Proposes to create m")
    screen.answer("y")
    screen.wait_for("Finished.")
    assert world.exists("m")


def test_resizing_down_to_one_cell_loses_nothing(model, start):
    model.script(call("write_file", path="new.txt", content="日本語\n"))
    screen = start("Write it.")
    screen.type("a start")
    before = screen.wait_for("Proposes to create", "a start", re.compile("enforced|blocked"))
    for size in [(80, 24), (41, 15), (1, 1), (200, 3), (2, 60), (30, 10)]:
        screen.resize(*size)
    screen.wait_for("Too small")
    screen.resize(120, 40)
    screen.wait_until(lambda now: now == before, "the first screen again")


def test_escape_interrupts_a_streaming_answer(model, start):
    model.script(stall(say("Thinking aloud")), say("Second answer."))
    screen = start("Go.")
    screen.wait_for("Thinking aloud", "Working")
    screen.keys("Escape")
    screen.wait_for("stopped: interrupted")
    screen.send("Again.")
    screen.wait_for("Second answer.")


def test_a_paste_of_several_lines_is_one_prompt(model, start):
    model.script(say("Got it."))
    screen = start()
    screen.paste("one\ntwo\nthree")
    screen.keys("C-j")
    screen.type("四")
    screen.wait_for("四")
    assert (screen.query("cursor_x"), len(model.requests)) == ("6", 0)
    screen.keys("Enter")
    screen.wait_for("Got it.")
    assert model.saw("one\ntwo\nthree\n四")


@pytest.mark.sandbox
def test_no_outside_text_reaches_the_terminal_raw(model, start):
    model.script(say("a\x1b]0;title\x07b \u202e 日本語"))
    screen = start("Go.")
    screen.wait_for(r"a\x1b]0;title\x07b \u{202e} 日本語", "Ready")
    screen.keys("BTab")
    for mode in ("review", "draft"):
        screen.wait_for(f"{mode} mode")
        screen.keys("BTab")
    screen.wait_for("auto mode")
    screen.send(r"!printf '\033]0;%s\007' title")
    screen.wait_for("exit 0")
    assert b"\x1b]0;" not in screen.output and "\u202e".encode() not in screen.output


def test_ctrl_z_returns_to_the_shell_and_fg_keeps_the_input(terminal, model):
    screen = terminal("--norc", "-i", program="bash", env={"PS1": "shell> "})
    screen.wait_for("shell>")
    screen.send(" ".join([str(PROGRAM), *model.flags]))
    screen.wait_for("Ask anything")
    screen.type("a start")
    screen.keys("C-z")
    screen.wait_for("Stopped")
    assert screen.query("alternate_on") == "0"
    screen.send("fg")
    screen.wait_for("Conversation", "› a start")
    screen.type(" goes on")
    screen.wait_for("› a start goes on")


def test_sigterm_restores_the_terminal(start):
    screen = start()
    os.kill(screen.pid, signal.SIGTERM)
    screen.wait_for_exit()
    assert_restored(screen)


def test_the_log_is_sealed_when_the_terminal_goes_away(world, start):
    start().close()
    wait_until(lambda: world.audit("result"), "the run to end")
    world.holdfast("report", "verify", status=0)


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")
def test_an_idle_screen_makes_no_wake_ups(start):
    screen = start()

    def switches():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # A probe's process has just ended.
            return [re.findall(r"ctxt_switches:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
                    for pid in descendants(screen.pid)]
        return [time.monotonic()]

    def rests():
        before = switches()
        time.sleep(0.5)
        return before if switches() == before else None

    resting = wait_until(rests, "half a second without a wake-up")
    screen.type("control")
    screen.wait_for("control")
    assert switches() != resting


@pytest.mark.parametrize("env", [{"TERM": "no-such-terminal"}, {"LANG": "C", "LC_ALL": "C"}, {"NO_COLOR": "1"}, {}])
def test_unusual_terminals_work(start, env):
    screen = start(env=env)
    screen.wait_for("Conversation", "ask mode")
    assert ("\x1b[36m" in screen.screen(colours=True)) == ("NO_COLOR" not in env)
    leave(screen)


def test_without_a_terminal_it_points_to_run(world, model):
    run = world.holdfast(*model.flags, status=2)
    assert run.stderr.count("holdfast run") == 1 and not run.stdout


def test_a_run_that_cannot_start_says_why(world, terminal, model):
    world.policy('{"netwrok": "off"}')
    screen = terminal(*model.flags)
    assert screen.wait_for_exit() == 3
    assert screen.screen(history=True).count("netwrok") == 1


def test_the_first_run_takes_a_base_url(terminal, model):
    model.script(say("Hello there."))
    screen = terminal("Say hello.", size=(80, 24))
    screen.wait_for("Try the demo", "Enter a base URL", "needs OPENAI_API_KEY")
    screen.keys("Down", "Enter")
    screen.send("nonsense")
    screen.send(model.name)
    screen.wait_for(re.compile("http"), "Model")
    screen.keys("Escape")
    screen.wait_for("Base URL")
    screen.keys("C-u")
    screen.send(model.url)
    screen.keys("Enter")
    screen.wait_for("Conversation", "› Say hello.")
    screen.keys("Enter")
    screen.wait_for("Hello there.")


def test_the_first_run_starts_the_demo(terminal):
    screen = terminal()
    screen.wait_for("Try the demo")
    screen.keys("Enter")
    screen.wait_for("Demo: the model is a script", "refused to", "Waiting for you")
    screen.keys("C-c", "C-c")
    assert screen.wait_for_exit() == 0
    assert b"--resume" not in screen.output
