"""The gate as a whole: its children, its log, and what it does when either fails."""
import os
import resource
import signal
from pathlib import Path

import pytest

from support import call, say, stall, status, wait_until
from support.programs import descendants, has_ended, process_of


def agent_and_ui(pid, client="holdfast"):
    gate = process_of(pid, "holdfast-gate")
    return [process_of(gate, "holdfast-agent"), process_of(gate, client)]


def start_stalled(world, model, *later):
    waiting = stall(*later[:1])
    model.script(waiting, *later[1:])
    run = world.start_run(model, "--mode", "auto")
    assert waiting.reached.wait(20)
    return run, waiting


def test_agent_and_ui_run_under_seccomp(world, model):
    run, waiting = start_stalled(world, model, say("Done."))

    filters = [int(Path(f"/proc/{pid}/status").read_text().split("Seccomp_filters:")[1].split()[0])
               for pid in [run.pid, *agent_and_ui(run.pid)]]

    assert filters[1:] == [filters[0] + 1] * 2
    waiting.release()
    run.wait(0)


def test_the_agents_death_is_reported_and_the_log_is_closed(world, model):
    run, _ = start_stalled(world, model, say("Done."))

    os.kill(agent_and_ui(run.pid)[0], signal.SIGKILL)

    run.wait(1)
    assert "agent process ended" in run.result["error"]["message"]
    assert world.audit()[-1]["type"] in ("result", "seal")
    world.holdfast("report", "verify", status=0)


def test_the_children_end_with_the_gate(world, model):
    run, _ = start_stalled(world, model, say("Done."))
    pids = descendants(run.pid)[1:]

    run.signal(signal.SIGKILL)

    wait_until(lambda: all(has_ended(pid) for pid in pids))


def test_the_terminal_is_restored_when_the_ui_dies(world, model, terminal):
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    assert screen.query("alternate_on") == "1"

    os.kill(agent_and_ui(screen.pid, "holdfast-screen")[1], signal.SIGKILL)

    assert screen.wait_for_exit() == 1
    assert screen.query("alternate_on") == "0"
    assert "ui process ended" in screen.screen(history=True)


@pytest.mark.parametrize("writable", [True, False])
def test_nothing_happens_that_cannot_be_recorded(world, model, writable):
    run, waiting = start_stalled(world, model, call("write_file", path="made", content="x"), say("Done."))
    if not writable:
        size = world.audit_file().stat().st_size
        resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (size, size))

    waiting.release()

    run.wait(0 if writable else 1)
    assert world.exists("made") == writable
    assert len(model.requests) == (2 if writable else 1)


def test_a_key_that_the_endpoint_quotes_goes_no_further(world, model):
    key = "sk-canary-0123456789"
    model.script(status(401, f"Incorrect API key provided: {key}"))

    run = world.run(model, env={"HOLDFAST_API_KEY": key}, status=1)

    assert "Incorrect API key" in run.result["error"]["message"]
    assert key not in run.stdout + run.stderr
    assert not [path for path in world.state.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]


def test_a_conversation_refuses_the_home_folder(world, model):
    run = world.run(model, "-C", str(world.home), status=2)

    assert "home folder" in run.result["error"]["message"]
    assert not model.requests


@pytest.mark.sandbox
@pytest.mark.parametrize("program", ["holdfast-tree", "holdfast-launcher", "holdfast-records", "holdfast-net"])
@pytest.mark.parametrize("command", ["true", "echo begun; sleep 600"])
def test_a_stopped_worker_does_not_keep_the_run_from_ending(world, model, program, command):
    waiting = stall(say("Done."))
    model.script(call("shell", command=command), waiting)
    run = world.start_run(model, "--mode", "auto")
    assert waiting.reached.wait(20) if command == "true" else run.wait_for("exec_output")
    worker = process_of(run.pid, program)
    os.kill(worker, signal.SIGSTOP)
    try:
        run.signal(signal.SIGTERM)

        run.wait(4)
        wait_until(lambda: has_ended(worker))
    finally:
        if not has_ended(worker):
            os.kill(worker, signal.SIGKILL)
    world.holdfast("report", "verify", status=0)
