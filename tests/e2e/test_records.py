"""The helpers that keep the records, read a list of models and run the editor: their limits and their deaths."""
import json
import os
import re
import signal
import threading
from pathlib import Path

import pytest

from support import say, wait_until
from support.places import SANITIZED
from support.programs import descendants, has_ended, process_of, running

MIB = 1 << 20


def status_of(pid, name):
    return int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not Path(f"/proc/{pid}").exists(), "the gate to reap it")


def index_of(world, session):
    return json.loads((world.state / "sessions" / session / "index.json").read_text())


def store_conversation(world, model, padding=0):
    """One turn, and after it `padding` MiB of events that a screen is sent however old they are."""
    session = world.run(model.script(say("Answered one.")), prompt="one", status=0).result["session_id"]
    with (world.state / "journal" / f"{session}.jsonl").open("a") as journal:
        journal.write((json.dumps({"type": "usage", "padding": "x" * (MIB // 16)}) + "\n") * 16 * padding)
    return session


@pytest.fixture
def screen(terminal, model):
    started = terminal(*model.flags)
    started.wait_for("Ask anything")
    return started


def begin_stalled_replay(world, screen, session):
    """Sends /resume and a prompt, and stops the screen's process. Returns the gate, the screen and the worker."""
    gate = process_of(screen.pid, "holdfast-gate")
    client = process_of(gate, "holdfast-screen")
    screen.send("/resume")
    screen.wait_for("1 turn")
    screen.keys("Escape")
    screen.wait_for_absence("1 turn")
    worker = process_of(gate, "holdfast-records")
    os.kill(worker, signal.SIGSTOP)
    screen.send(f"/resume {session}")
    screen.send("two")
    screen.type("mark")
    screen.wait_for("› mark")
    os.kill(client, signal.SIGSTOP)
    os.kill(worker, signal.SIGCONT)

    def is_blocked():
        resumed = any('"type":"session"' in path.read_text()[:MIB] for path in world.state.glob("journal/*"))
        return resumed and all("State:\tS" in Path(f"/proc/{pid}/status").read_text() for pid in (gate, worker))
    wait_until(is_blocked, "the replay to wait for the screen")
    return gate, client, worker


def test_a_replay_waits_for_the_screen_and_a_prompt_waits_for_the_replay(world, model, screen):
    session = store_conversation(world, model, padding=48)
    gate, client, worker = begin_stalled_replay(world, screen, session)
    assert len(model.requests) == 1

    model.script(say("Answered two."))
    os.kill(client, signal.SIGCONT)

    screen.wait_for("Answered one.", "Resumed conversation", "Answered two.")
    assert "Answered one." in json.dumps(model.requests[-1].json)
    if not SANITIZED:
        assert max(status_of(gate, "VmHWM"), status_of(worker, "VmHWM")) < 32 * 1024


def test_a_death_in_a_replay_ends_the_run_and_leaves_the_conversation_whole(world, model, screen, terminal):
    session = store_conversation(world, model, padding=8)
    _, client, worker = begin_stalled_replay(world, screen, session)

    kill(worker)
    os.kill(client, signal.SIGCONT)

    assert screen.wait_for_exit() == 1 and "records process ended" in screen.screen(history=True)
    assert len(model.requests) == 1 and index_of(world, session)["turns"] == 1
    terminal(*model.flags, "--continue").wait_for("Answered one.", "Resumed conversation")


def test_a_conversation_is_saved_and_locked_again_after_the_records_process_died(world, model, screen):
    model.script(say("Answered one."), say("Answered two."))
    screen.send("one")
    screen.wait_for("Answered one.")
    [session] = wait_until(lambda: [path.parent.name for path in world.state.glob("sessions/*/index.json")])
    worker = process_of(screen.pid, "holdfast-records")
    assert status_of(worker, "Seccomp_filters") > status_of(screen.pid, "Seccomp_filters")

    kill(worker)

    screen.send("two")
    screen.wait_for("Answered two.")
    wait_until(lambda: index_of(world, session)["turns"] == 2, "the second turn to be saved")
    assert index_of(world, session)["parts"] == [{"run": session, "part": 0}]
    assert "open in another Holdfast" in world.run(model, "--continue", status=2).result["error"]["message"]


def test_the_death_of_the_catalog_process_fails_the_list(world, model):
    reached, released = threading.Event(), threading.Event()

    def page(request):
        if "after_id" not in request.path:
            return {"data": [{"id": "a"}], "has_more": True, "last_id": "a"}
        reached.set()
        released.wait(30)
        return {"data": []}

    model.models = page
    run = world.start("models", "--base-url", model.url, "--api", model.api)
    assert reached.wait(30)
    worker = process_of(run.pid, "holdfast-catalog")
    assert status_of(worker, "Seccomp_filters") > status_of(run.pid, "Seccomp_filters")

    kill(worker)
    released.set()

    assert "catalog process ended" in run.wait(1).stderr


@pytest.mark.parametrize("victim", ["holdfast-editor", "holdfast-gate"])
def test_a_death_while_the_editor_is_open(world, model, terminal, victim):
    editor = world.root / "edit"
    editor.write_text("#!/bin/sh\necho open; exec sleep 30\n")
    editor.chmod(0o755)
    screen = terminal(*model.flags, env={"EDITOR": str(editor)})
    screen.wait_for("Ask anything")
    screen.type("mine")
    screen.keys("C-g")
    screen.wait_for("open\n")
    sleeper = process_of(screen.pid, "sleep")
    helper = process_of(screen.pid, "holdfast-editor")
    children = descendants(screen.pid)[1:]

    os.kill(process_of(screen.pid, victim), signal.SIGKILL)

    if victim == "holdfast-editor":
        screen.wait_for("editor process ended", "› mine ")
        os.kill(sleeper, signal.SIGKILL)
    else:
        wait_until(lambda: all(map(has_ended, children)), "all of the gate's children to end")
    wait_until(lambda: has_ended(sleeper) and has_ended(helper))


def test_watching_starts_no_gate(world, model, terminal):
    store_conversation(world, model)
    watcher = terminal("watch")
    watcher.wait_for("a finished run", "Answered one.")
    assert running(watcher.pid, "holdfast-screen") and not running(watcher.pid, "holdfast-gate")


def test_a_conversation_stays_locked_while_no_records_process_runs(world, model, screen):
    model.script(say("Answered one."), say("Answered two."))
    screen.send("one")
    screen.wait_for("Answered one.")
    screen.send("/export")
    screen.wait_for("Exported to")

    kill(process_of(screen.pid, "holdfast-records"))

    assert "open in another Holdfast" in world.run(model, "--continue", status=2).result["error"]["message"]
    screen.send("/new")
    screen.wait_for_absence("Answered one.")
    world.run(model, "--continue", status=0)


def test_a_run_that_ends_before_its_turn_is_saved_waits_for_that_without_an_error(world, model, screen):
    model.script(say("Answered one."), say("Answered two."))
    screen.send("/export")
    records = process_of(screen.pid, "holdfast-records")
    wait_until(lambda: Path(f"/proc/{records}/status").read_text().count("Seccomp:\t2"))
    os.kill(records, signal.SIGSTOP)
    screen.send("one")
    screen.wait_for("Answered one.")

    screen.send("/quit")

    wait_until(lambda: world.audit("result"))
    assert world.audit()[-3]["type"] != "error"
    wait_until(lambda: has_ended(records))
    world.run(model, "--continue", status=0)
