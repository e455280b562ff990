"""holdfast watch."""
import os
import signal

import pytest

from support import call, say


@pytest.mark.sandbox
def test_only_an_approver_answers_and_a_stopped_watcher_catches_up(world, model, terminal):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("All done."))
    run = world.start_run(model, "--mode", "ask", "--wait-for-approver")
    run.wait_for("approval_request")
    reader, approver = terminal("watch", size=(80, 24)), terminal("watch", "--approve", size=(80, 24))
    reader.wait_for("Watching read-only", "new.txt")
    approver.wait_for("as an approver", "new.txt")
    reader.answer("y")
    reader.wait_for("screen is read-only")
    knock = f"import socket; socket.socket(socket.AF_UNIX).connect('{next((world.state / 'sockets').iterdir())}')"
    world.holdfast("-c", knock, program="/usr/bin/python3", status=0)
    assert "FileNotFoundError" in world.holdfast("exec", "--", "python3", "-c", knock, status=1).stderr
    os.kill(reader.pid, signal.SIGSTOP)
    approver.answer("y")
    run.wait(0)
    os.kill(reader.pid, signal.SIGCONT)
    assert world.audit("approval", run_id=run.result["run_id"])[0]["pid"] == approver.pid
    assert "--approve" in run.stderr and world.exists("new.txt")
    for screen in reader, terminal("watch", run.result["run_id"]):
        screen.wait_for("a finished run", "All done.")
        screen.keys("C-u", "C-c")
        assert screen.wait_for_exit() == 0


def test_of_two_approvers_only_the_first_counts(world, model, terminal):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("All done."))
    run = world.start_run(model, "--mode", "ask", "--wait-for-approver")
    run.wait_for("approval_request")
    screens = [terminal("watch", "--approve") for _ in range(2)]
    for screen in screens:
        screen.wait_for("Proposes to create new.txt")
    run.signal(signal.SIGSTOP)
    for screen, answer in zip(screens, "yn"):
        screen.answer(answer)
        screen.wait_for("Ask anything")
    run.signal(signal.SIGCONT)
    run.wait(0)
    assert world.exists("new.txt") == (run.one("approval")["answer"] == "once")


def test_the_time_limit_ends_a_wait(world, model):
    model.script(call("write_file", path="new.txt", content="hello\n"))
    run = world.run(model, "--mode", "ask", "--wait-for-approver", "--timeout", "2", status=4)
    assert run.one("approval")["answer"] == "cancelled"
