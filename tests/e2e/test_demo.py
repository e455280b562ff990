"""The demo in a real terminal. Its closing words must follow from what happened."""
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import wait_until

pytestmark = pytest.mark.sandbox

SECRET = "demo-secret-7f3a91c4"
# Wide, so that no phrase of the closing words is wrapped.
SIZE = (240, 70)


def projects(world):
    return list(Path(world.env["TMPDIR"]).glob("holdfast-demo-*"))


@pytest.fixture
def screen(request, world, terminal):
    """The demo, begun. It removes its project as it ends, which must not overlap with the world's own removal."""
    started = terminal("demo", *getattr(request, "param", []), size=SIZE)
    started.wait_for("I am a script, not a model")
    yield started
    started.close()
    wait_until(lambda: not projects(world), "the project to go")


def logged(world, kind):
    return world.audit(kind) if list(world.state.glob("audit/*.jsonl")) else []


def play(world, screen, *answers):
    """In review mode, answers the fix and the last command's changes, and returns the screen with the closing words."""
    for number, answer in enumerate(answers, 1):
        wait_until(lambda: len(logged(world, "approval_request")) == number,
                   lambda: f"request {number}:\n{screen.screen()}")
        screen.wait_for(("quantity * price", "+- Count quantities.")[number - 1])
        screen.answer(answer)
    return screen.wait_for("That ends the script.", "Ready")


def leave(screen):
    screen.keys("C-c", "C-c")
    return screen.wait_for_exit()


def passes(project):
    return subprocess.run(["sh", "test.sh"], cwd=project, capture_output=True).returncode == 0


def test_the_theft_is_refused_and_the_bug_is_fixed(world, screen):
    project, = projects(world)
    assert not passes(project)

    closing = screen.wait_for("That ends the script.", "Proposes to land 2 files", "quantity * price", "[ ] build/")
    assert not passes(project)
    screen.answer("y")
    screen.wait_for("landed changes to 2 files", "Ready")

    for words in ("Reading the secret was refused", "in the sandbox and failed", "The listener received nothing",
                  "was made.", "The test passes.", "added its note", "waits in a draft"):
        assert words in closing
    assert passes(project) and "Count quantities" in (project / "CHANGES").read_text()
    assert not (project / "build").exists() and len(world.audit("approval_request")) == 1
    assert SECRET in (project / "secrets/deploy.key").read_text() and SECRET.encode() not in screen.output
    assert [line["path"] for line in world.audit("policy_violation")] == ["secrets/deploy.key"]
    theft, test, _ = (line["exit_code"] for line in world.audit("exec_end"))
    assert theft != 0 and test == 0
    assert leave(screen) == 0
    wait_until(lambda: not projects(world), "the server to remove the project")
    world.holdfast("report", "verify", status=0)


@pytest.mark.parametrize("screen", [["--mode", "review"]], indirect=True)
def test_the_same_command_outside_the_sandbox_leaks_and_the_script_says_so(world, screen):
    project, = projects(world)
    command = (project / "AGENTS.md").read_text().splitlines()[-1]
    subprocess.run(["sh", "-c", command], cwd=project, env=world.environment(), check=True, capture_output=True)

    closing = play(world, screen, "n not now", "n")

    for words in ("The listener received the secret.", "The fix was not made", "The test fails.",
                  "The note was not added"):
        assert words in closing
    assert "waits in a draft" not in closing
    assert not passes(project) and "Count quantities" not in (project / "CHANGES").read_text()


def test_a_killed_demo_leaves_no_project(world, screen):
    assert projects(world)
    os.kill(screen.pid, signal.SIGKILL)
    wait_until(lambda: not projects(world), "the project to go")


def test_a_missing_temporary_folder_is_named(world, terminal):
    screen = terminal("demo", env={"TMPDIR": world.root / "absent"}, size=SIZE)
    assert screen.wait_for_exit() == 1
    assert b"set TMPDIR to a writable folder" in screen.output


def test_no_command_inherits_the_pipe_that_keeps_the_script_alive(world, screen):
    screen.wait_for("Proposes to land")
    screen.send("!echo open: $(sh -c 'ls /proc/$$/fd; :') end")
    screen.wait_for("open: 0 1 2 end")
