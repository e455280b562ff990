"""An approver's whole job in a real terminal at 80x24: the diff, the buttons and /grants."""
import json
import re

from support.replies import call, say

SMALL = (80, 24)


def open_first_grant(screen, label):
    screen.send("/grants")
    screen.wait_for("Permits", label)
    screen.keys("Enter")
    screen.wait_for("Revoke")


def test_requests_are_rejected_with_a_note_and_approved_by_mouse(world, model, terminal):
    model.script(call("shell", command="touch first"), call("write_file", path="second", content="2\n"), say("Ended."))
    screen = terminal(*model.flags, "--mode", "ask", "Go.", size=SMALL)
    screen.wait_for("touch first", "Sandbox", "Rule", "Grant")

    screen.click("[n why")
    screen.wait_for("Type a note")
    screen.send("not that one")
    screen.wait_for("Diff proposed")
    screen.click("[y approve]")

    screen.wait_for("Ended.")
    assert model.saw("They said: not that one") and not world.exists("first") and world.exists("second")


def test_a_revoked_grant_asks_again_and_is_audited(world, model, terminal):
    run = call("shell", command="echo private-words")
    model.script(run, run, say("Ran twice."), run, say("Ended."))
    screen = terminal(*model.flags, "--mode", "ask", "Go.", size=SMALL)
    screen.wait_for("running this exact command")
    screen.answer("a")
    screen.wait_for("Ran twice.", "Ready")

    open_first_grant(screen, "command echo private-words")
    assert "Save" not in screen.screen()
    screen.keys("Enter")
    screen.wait_for("Revoked the grant")
    screen.send("Again.")

    screen.wait_for("[y approve]")
    assert len(world.audit("approval_request")) == 2
    [line] = world.audit("grant")
    assert (line["change"], line["kind"]) == ("revoke", "command") and "private-words" not in json.dumps(line)


def test_a_revoked_host_is_closed_however_often_it_was_named(world, model, terminal, listener):
    host = f"127.0.0.1:{listener.port}"
    fetch = call("shell", command=f"curl -s {listener.url}")
    model.script(fetch, say("Fetched."), fetch, say("Ended."))
    screen = terminal(*model.flags, "--mode", "auto", "--allow-host", host, "--allow-host", host, "Go.", size=SMALL)
    screen.wait_for("Fetched.", "Ready")

    open_first_grant(screen, host)
    screen.keys("Enter")
    screen.wait_for("Revoked the grant")
    screen.send("Again.")

    screen.wait_for(re.compile(r"Ended\.|\[y approve\]"))
    assert len(listener.connections) == 1 and world.audit("grant")[0]["host"] == host


def test_a_host_is_saved_only_by_an_explicit_choice(world, model, terminal, listener):
    host = f"127.0.0.1:{listener.port}"
    config = world.configure({"hide": ["kept"]})
    before = config.read_text()
    screen = terminal(*model.flags, "--allow-host", host, size=SMALL)
    screen.wait_for("Ask anything")

    for choice in (["Enter"], ["Down", "Enter"]):
        open_first_grant(screen, host)
        assert config.read_text() == before
        screen.keys("Down", "Enter")
        screen.wait_for(f"Always allow {host}?")
        screen.keys(*choice)
        screen.wait_for_absence("Always allow")

    screen.wait_for("Saved")
    saved = json.loads(config.read_text())
    assert (saved["hosts"], saved["hide"]) == ([host], ["kept"])
    assert [line["change"] for line in world.audit("grant")] == ["save"]
    world.exec(f"curl -fs {listener.url}", "--mode", "auto", status=0)
