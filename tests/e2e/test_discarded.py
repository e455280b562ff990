"""What the person and the model are told when a command's changes do not land."""
import pytest

from support import call, say

pytestmark = pytest.mark.sandbox

COMMIT = "echo new > file && git commit -am second"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@pytest.mark.parametrize("mode, script", [
    ("review", COMMIT), ("plan", COMMIT), ("auto", COMMIT + " && touch .envrc"), ("review", COMMIT + " && false"),
])
def test_the_last_word_is_that_nothing_landed(world, model, mode, script):
    world.commit({"file": "old"})
    world.run(model.script(call("shell", command=script), say("Done.")), "--mode", mode)
    result, = model.tool_results
    assert "] second" in result and result.strip().splitlines()[-1].startswith("[Nothing landed.")
    assert "already sent" not in result and world.read("file") == "old"


@pytest.mark.parametrize("mode, script", [("auto", COMMIT), ("plan", "cat file")])
def test_it_is_not_said_of_a_command_that_landed_or_changed_nothing(world, model, mode, script):
    world.commit({"file": "old"})
    world.run(model.script(call("shell", command=script), say("Done.")), "--mode", mode, status=0)
    assert "Nothing landed" not in model.tool_results[0]


def test_what_already_left_the_machine_is_in_the_request_and_reaches_the_model(world, model, terminal, new_listener):
    server = new_listener(OK)
    host = f"127.0.0.1:{server.port}"
    model.script(call("shell", command=f"curl -s -d forced {server.url}; touch pushed"), say("Ended."))
    screen = terminal(*model.flags, "--mode", "review", "--allow-host", host, "Go.", size=(200, 50))

    screen.wait_for(f"already sent data to {host}")
    screen.answer("n")

    screen.wait_for("Ended.")
    result, = model.tool_results
    assert f"already sent data to {host} ({len(server.connections[0])} bytes)" in result
    assert "nothing was done" not in result and not world.exists("pushed")


@pytest.mark.parametrize("script", ["echo x > /etc/holdfast-test", "/usr/bin/touch /etc/holdfast-test"])
def test_the_program_that_complains_is_not_taken_for_what_was_refused(world, model, script):
    world.run(model.script(call("shell", command=script), say("Done.")), "--mode", "auto")
    assert [each["path"] for each in world.audit("refusal")] == ["/etc"]
