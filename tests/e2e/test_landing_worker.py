"""The tree worker's death, the gate's death and Esc, at each stage of a change. strace stops the worker on the way."""
import contextlib
import os
import re
import shutil
import signal
import sys

import pytest

from support import call, say, stall, wait_until
from support.places import PROGRAM
from support.programs import process_of, running

pytestmark = [pytest.mark.skipif(sys.platform != "linux", reason="strace is Linux's"), pytest.mark.sandbox]

SCRIPT = "printf new | tee a b"
ENV = {"ASAN_OPTIONS": "detect_leaks=0"}
DEATH = "the workspace process ended unexpectedly"
# How to know each stage of the landing.
STAGES = {
    "staging": lambda world: list(world.state.glob("staging/.holdfast-*")),
    "moving": lambda world: contents(world) == ("new", "old"),
    "tidying": lambda world: any(path.read_text().endswith("done\n") for path in world.state.glob("landings/*")),
}


def contents(world):
    return world.read("a"), world.read("b")


def resume(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)


class Stopped:
    """A run whose tree worker is stopped at a stage of its landing. strace stops every process after each sync and each
    rename, and all the other stops are ended at once."""

    def __init__(self, world, stage, *arguments):
        self.log = world.root / "trace"
        self.stops = 0
        world.commit({"a": "old", "b": "old"})
        self.run = world.start("-f", "-o", self.log, "--trace=fsync,renameat2", "--inject=fsync,renameat2:signal=STOP",
                               PROGRAM, *arguments, program=shutil.which("strace"), env=ENV)

        def reached():
            for pid in self.new_stops():
                if pid in running(self.run.pid, "holdfast-tree") and STAGES[stage](world):
                    self.worker = pid
                    return True
                resume(pid)
            return False

        wait_until(reached)
        self.gate = process_of(self.run.pid, "holdfast-gate")

    def new_stops(self):
        text = self.log.read_text() if self.log.exists() else ""
        for pid in re.findall(r"(?m)^(\d+) +--- stopped by SIGSTOP", text)[self.stops:]:
            self.stops += 1
            yield int(pid)

    def finish(self, status=None):
        def ended():
            for pid in self.new_stops():
                resume(pid)
            return self.run.status is not None

        wait_until(ended)
        return self.run.wait(status)


@pytest.mark.parametrize("stage", STAGES)
def test_a_worker_that_dies_in_a_landing_costs_one_error_and_the_log_says_what_happened(world, model, stage):
    model.script(call("shell", command=SCRIPT), call("write_file", path="later", content="x"), say("Done."))
    stopped = Stopped(world, stage, "run", *model.flags, "--output", "stream-json", "--mode", "auto", "Go on.")
    os.kill(stopped.worker, signal.SIGKILL)
    run = stopped.finish(0)
    lands = stage == "tidying"
    assert contents(world) == (("new", "new") if lands else ("old", "old")) and world.exists("later")
    assert DEATH in run.one("error")["message"]
    assert world.audit("recovery", outcome="completed" if lands else "rolled_back")
    assert [each["landed"] for each in world.audit("landing")] == [lands]
    assert [each["path"] for each in world.audit("file_change")] == ["a", "b"] * lands + ["later"]
    assert not list(world.state.glob("landings/*")) and not list(world.state.glob("staging/*"))
    world.holdfast("undo", status=0)
    assert not world.git("status", "--porcelain")


def test_a_change_that_waits_for_approval_is_refused_when_its_worker_dies(world, model):
    model.script(call("write_file", path="new", content="x"), call("list_files"), say("Done."))
    run = world.start_run(model, "--mode", "ask", "--wait-for-approver")
    run.wait_for("approval_request")
    os.kill(process_of(run.pid, "holdfast-tree"), signal.SIGKILL)
    run.wait(0)
    assert run.one("approval")["answer"] == "cancelled" and not world.exists("new")
    assert [each["ok"] for each in run.all("tool_result")] == [False, True] and DEATH in model.tool_results[0]


def test_a_landing_that_its_gate_never_recorded_is_logged_by_the_next_run(world):
    stopped = Stopped(world, "moving", "exec", "--", "sh", "-c", SCRIPT)
    os.kill(stopped.gate, signal.SIGSTOP)
    wait_until(lambda: resume(stopped.worker) or not list(world.state.glob("landings/*")))
    os.kill(stopped.gate, signal.SIGKILL)
    stopped.finish()
    assert contents(world) == ("new", "new") and not world.audit("file_change")
    world.exec("true", status=0)
    assert [each["path"] for each in world.audit("file_change") if each["recovered"]] == ["a", "b"]


def test_the_end_of_the_run_does_not_cut_a_landing_short(world):
    stopped = Stopped(world, "moving", "exec", "--", "sh", "-c", SCRIPT)
    os.kill(stopped.gate, signal.SIGTERM)
    os.kill(stopped.worker, signal.SIGCONT)
    stopped.finish(4)
    assert contents(world) == ("new", "new")
    assert [each["path"] for each in world.audit("file_change")] == ["a", "b"]


def test_esc_is_answered_while_the_worker_is_busy_and_the_landing_still_completes(world, model, terminal):
    model.script(call("write_file", path="new", content="x"))
    screen = terminal(*model.flags, "--mode", "ask", "Go on.", size=(160, 40))
    screen.wait_for("Proposes to create new")
    worker = process_of(screen.pid, "holdfast-tree")
    os.kill(worker, signal.SIGSTOP)
    try:
        screen.answer("y")
        wait_until(lambda: world.audit("approval", answer="once"))
        screen.keys("Escape")
        screen.wait_for("will still land whole")
    finally:
        os.kill(worker, signal.SIGCONT)
    wait_until(lambda: world.audit("turn_end", stop_reason="interrupted"))
    assert world.read("new") == "x" and world.audit("file_change", path="new")


def test_an_edit_that_was_asked_for_in_plan_mode_does_not_land_after_a_switch(world, model, terminal):
    """In plan mode the worker checks neither whether the model has read the file, nor its other names."""
    waiting = stall(call("delete_file", path="twin"))
    world.write(".env", "TOKEN=made-up\n")
    os.link(world.workspace / ".env", world.workspace / "twin")
    model.script(waiting, say("Finished."))
    screen = terminal(*model.flags, "--mode", "plan", "Go on.")
    assert waiting.reached.wait(20)
    worker = process_of(screen.pid, "holdfast-tree")
    os.kill(worker, signal.SIGSTOP)
    try:
        waiting.release()
        wait_until(lambda: world.audit("tool_call"))
        screen.send("/mode auto")
        wait_until(lambda: world.audit("settings", mode="auto"))
    finally:
        os.kill(worker, signal.SIGCONT)

    screen.wait_for("Finished.")
    assert world.exists("twin") and not world.audit("file_change")


def test_the_screen_says_why_a_request_went_with_its_worker(world, model, terminal):
    screen = terminal(*model.flags, "--mode", "auto")
    screen.wait_for("Ask anything")
    model.script(call("write_file", path=".envrc", content="x"), stall())
    screen.send("Go on.")
    screen.wait_for("Waiting for you")

    os.kill(process_of(screen.pid, "holdfast-tree"), signal.SIGKILL)

    screen.wait_for("nothing was changed: the workspace")
    assert len(world.audit("error")) == 1 and not world.exists(".envrc")


def test_while_an_undo_runs_a_prompt_shows_as_queued_and_esc_takes_it_back(world, model, terminal):
    screen = terminal(*model.flags, "--mode", "auto")
    screen.wait_for("Ask anything")
    screen.send("!echo new >made.txt")
    wait_until(lambda: world.exists("made.txt"))
    screen.wait_for_absence("Esc interrupts")
    worker = process_of(screen.pid, "holdfast-tree")
    os.kill(worker, signal.SIGSTOP)
    screen.send("/undo")
    screen.wait_for("Esc interrupts")
    screen.send("Second thoughts.")
    screen.wait_for("1 queued: Second thoughts.")

    screen.type("\x1b")

    screen.wait_for("1 queued message was not sent")
    resume(worker)
    screen.wait_for("Ready")
    assert "Second thoughts." in screen.screen() and not model.requests and world.exists("made.txt")
