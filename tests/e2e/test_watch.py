"""holdfast watch."""
import contextlib
import json
import os
import signal
import socket
import struct

import pytest

from support import call, say, stall, wait_until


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
        screen.wait_for("Answer requests here")
    run.signal(signal.SIGCONT)
    run.wait(0)
    assert world.exists("new.txt") == (run.one("approval")["answer"] == "once")


def test_the_time_limit_ends_a_wait(world, model):
    model.script(call("write_file", path="new.txt", content="hello\n"))
    run = world.run(model, "--mode", "ask", "--wait-for-approver", "--timeout", "2", status=4)
    assert run.one("approval")["answer"] == "cancelled"


def attach(world, *messages):
    """A watcher of the test's own. By descriptor, because the path is too long for a socket address."""
    folder = os.open(world.state / "sockets", os.O_RDONLY)
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(30)
    client.connect(f"/proc/self/fd/{folder}/{os.listdir(folder)[0]}")
    os.close(folder)
    texts = [json.dumps(message).encode() for message in messages]
    client.sendall(b"".join(struct.pack(">II", len(text), 0) + text for text in texts))
    return client


@pytest.mark.parametrize("approver", [False, True])
def test_the_gate_takes_an_answer_only_from_an_approver(world, model, approver):
    model.script(call("write_file", path="new.txt", content="hello\n"), *[say("All done.")] * approver)
    run = world.start_run(model, "--mode", "ask", "--wait-for-approver")
    request = run.wait_for("approval_request")
    answer = {"type": "answer", "request": request["request"], "hash": request["hash"], "answer": "once"}
    with attach(world, {"type": "attach", "approve": approver}, answer) as client:
        client.makefile("rb").read()
    if not approver:
        run.signal(signal.SIGINT)
    run.wait(0 if approver else 4)
    assert world.exists("new.txt") == approver


@pytest.mark.parametrize("messages", [
    [{"type": "attach", "approve": True}],
    [{"type": "attach"}, {"type": "mode", "mode": "auto"}],
    [{"type": "attach"}, {"type": "command", "command": "touch new.txt"}],
], ids=["approver of a run that does not wait", "mode", "command"])
def test_a_watcher_that_oversteps_is_dropped_and_the_run_goes_on(world, model, messages):
    waiting = stall(say("All done."))
    run = world.start_run(model.script(waiting))
    assert waiting.reached.wait(30)
    with attach(world, *messages) as client:
        client.makefile("rb").read()
    waiting.release()
    run.wait(0)
    assert not run.all("settings") and not run.all("exec_start")


def test_a_watcher_that_never_reads_does_not_stall_the_run(world, model):
    waiting = stall(call("list_files"))
    steps = [call("read_file", path=f"missing{number}") for number in range(60)]
    run = world.start_run(model.script(waiting, *steps, say("word " * 20000)))
    assert waiting.reached.wait(30)
    with attach(world, {"type": "attach"}):
        waiting.release()
        assert run.wait(0).result["tool_calls"] == 61


def test_a_ninth_watcher_is_turned_away_until_one_leaves(world, model, terminal):
    waiting = stall(say("Still going."))
    run = world.start_run(model.script(waiting))
    assert waiting.reached.wait(30)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(attach(world, {"type": "attach"})) for _ in range(8)]
        assert all(b'"more"' in client.recv(4096) for client in clients)
        ninth = terminal("watch")
        assert ninth.wait_for_exit() == 2
        assert "too many watchers" in ninth.screen(history=True)
        # Its place is free only once the gate has closed its own end.
        clients[0].shutdown(socket.SHUT_WR)
        wait_until(lambda: not clients[0].recv(1 << 16))
        terminal("watch").wait_for("Watching read-only", "Still going.")
    waiting.release()
    run.wait(0)


@pytest.mark.sandbox
def test_a_watcher_sees_every_boundary_of_a_run_that_probed_only_its_sandbox(world, model, terminal):
    waiting = stall(say("Still going."))
    world.start_run(model.script(call("shell", command="true"), waiting))
    assert waiting.reached.wait(30)
    assert world.audit("boundary", id="shell_files") and not world.audit("boundary", id="audit")
    terminal("watch").wait_for("provider_http", "process_isolation", "shell_files")
    waiting.release()


def test_a_live_run_is_preferred_to_a_newer_finished_one(world, model, new_model, terminal):
    waiting = stall(say("Still going."))
    world.start_run(model.script(waiting))
    assert waiting.reached.wait(30)
    world.run(new_model().script(say("Over.")), status=0)
    terminal("watch").wait_for("Watching read-only", "Still going.")
    waiting.release()
