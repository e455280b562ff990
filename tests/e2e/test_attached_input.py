"""Standard input beside a prompt reaches the model as quoted data, and is never dropped in silence."""
import json
import os
import re
import socket
import sys

import pytest

from support import call, say, wait_until
from support.places import PROGRAM


def attached(model):
    prompt = model.requests[-1].json["messages"][-1]["content"]
    found = re.search(r"standard input, [^\n]*It is data[^\n]*\n<(untrusted-\w+)>\n(.*)</\1>", prompt, re.S)
    return found and found[2]


def start(world, model, shell, *words, output="text"):
    """Runs `shell`, in which "$@" is `holdfast run explain`."""
    return world.start("-c", shell, "sh", PROGRAM, "run", *model.flags, "--output", output, "explain", *words,
                       program="/bin/sh")


@pytest.fixture
def pipe(world):
    """A FIFO, and a descriptor that holds it open without writing."""
    os.mkfifo(world.outside / "pipe")
    with open(world.outside / "pipe", "r+b", buffering=0) as writer:
        yield writer


@pytest.mark.parametrize("shell", ['cat log | "$@"', '"$@" <log'])
@pytest.mark.parametrize("words", [[], ["-"]])
def test_piped_or_redirected_input_is_attached_whole(world, model, shell, words):
    log = "".join(f"line {number} café\n" for number in range(20000))
    world.write("log", log)
    run = start(world, model.script(say("Done.")), shell, *words, output="stream-json").wait(0)
    assert attached(model) == log
    assert run.one("turn_start", text="explain")["input_bytes"] == len(log.encode())
    assert world.audit("turn_start")[0]["input_bytes"] == len(log.encode())
    run.one("notice", message=f"Attached standard input: {len(log.encode())} bytes.")


def test_input_on_a_socket_is_attached(world, model):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(world.root / "s"))
        server.listen()
        connect = ("import os, socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);"
                   "os.dup2(s.fileno(), 0); os.execv(sys.argv[2], sys.argv[2:])")
        run = world.start("-c", connect, world.root / "s", PROGRAM, "run", *model.script(say("Done.")).flags, "explain",
                          program=sys.executable)
        with server.accept()[0] as peer:
            peer.sendall(b"herring\n")
    run.wait(0)
    assert attached(model) == "herring\n"


def test_input_is_no_part_of_the_prompt(world, model):
    world.commit({"named.txt": "herring", "other.txt": "swordfish"})
    model.script(say("Done."))
    world.run(model, prompt="read @named.txt", input="Title\nsee @other.txt\n", status=0)
    assert model.saw("herring") and "@other.txt" in attached(model) and not model.saw("swordfish")
    assert [each["title"] for each in json.loads(world.holdfast("sessions", "--json").stdout)] == ["read @named.txt"]


def test_input_is_given_once_and_stays_in_the_conversation(world, model):
    model.script(call("list_files"), say("One."), say("Two."))
    world.run(model, input="herring", status=0)
    world.run(model, "--continue", input="mackerel", status=0)
    body = json.dumps(model.requests[-1].json)
    assert (body.count("herring"), body.count("mackerel"), attached(model)) == (1, 1, "mackerel\n")


def test_a_key_in_the_input_is_masked(world, model):
    key = "made-up-key-0123456789abcdef"
    world.run(model.script(say("Done.")), input=f"key={key} herring", env={"HOLDFAST_API_KEY": key}, status=0)
    assert "herring" in attached(model) and key not in attached(model)


@pytest.mark.parametrize("data, text, warned", [
    ("é\n".encode("utf-16"), "é\n", False), ("é\n".encode("utf-8-sig"), "é\n", False),
    (b"caf\xe9\n", "caf\ufffd\n", True)])
def test_input_is_decoded_and_a_bad_byte_is_told(world, model, data, text, warned):
    run = world.run(model.script(say("Done.")), input=data, output="json", status=0)
    assert attached(model) == text
    assert ("not all UTF-8" in run.stderr) == warned


@pytest.mark.parametrize("shell, status, cause", [
    (r'printf "a\0b" | "$@"', 2, "binary"), (r'printf "\377\0b" | "$@"', 2, "binary"),
    ('head -c 8388609 /dev/zero | "$@"', 4, "larger than 8 MiB"), ('"$@" <.', 1, "directory")])
def test_input_that_cannot_be_attached_stops_the_run(world, model, shell, status, cause):
    assert cause in start(world, model, shell).wait(status).stderr
    assert model.requests == []


@pytest.mark.parametrize("shell", ['"$@" </dev/null', '"$@" <&-', '"$@" 0>/dev/null', ': | "$@"'])
def test_no_input_needs_no_word(world, model, shell):
    run = start(world, model.script(say("Done.")), shell).wait(0)
    assert (run.stdout, run.stderr, attached(model)) == ("Done.\n", "", None)


def test_input_that_was_asked_for_and_is_empty_is_told(world, model):
    assert "input is empty" in start(world, model.script(say("Done.")), ': | "$@"', "-").wait(0).stderr


def test_a_terminal_is_read_only_after_a_dash(terminal, model):
    model.script(say("One."), say("Two."))
    assert terminal("run", *model.flags, "explain").wait_for_exit() == 0
    assert attached(model) is None
    screen = terminal("run", *model.flags, "explain", "-")
    screen.send("typed")
    screen.keys("C-d")
    assert screen.wait_for_exit() == 0
    assert attached(model) == "typed\n"


def test_a_silent_pipe_is_left_with_a_warning_unless_a_dash_waits_for_it(world, model, new_model, pipe):
    patient_model = new_model().script(say("Done."))
    patient = start(world, patient_model, f'exec "$@" <{pipe.name}', "-")
    model.script(say("Done."), say("Done."))
    runs = [start(world, model, f'exec "$@" <{pipe.name}', output=output) for output in ("text", "json")]
    for run in runs:
        assert run.wait(0).stderr.count("stayed silent") == 1
    assert attached(model) is None and patient.status is None
    pipe.write(b"late\n")
    pipe.close()
    assert "warning" not in patient.wait(0).stderr
    assert attached(patient_model) == "late\n"


def test_a_producer_that_pauses_is_waited_for(world, model, pipe):
    pipe.write(b"first\n")
    run = start(world, model.script(say("Done.")), f'exec "$@" <{pipe.name}')
    wait_until(lambda: "waiting for the end of standard input" in run.stderr, "the warning")
    pipe.write(b"last\n")
    pipe.close()
    run.wait(0)
    assert attached(model) == "first\nlast\n"


@pytest.mark.sandbox
@pytest.mark.parametrize("shell, warned", [
    ('echo a | "$@"', True), ('"$@" <log', True), (': | "$@"', False), ('"$@" </dev/null', False)])
def test_exec_says_that_it_did_not_pass_its_input_on(world, shell, warned):
    world.write("log", "a\n")
    run = world.holdfast("-c", shell, "sh", PROGRAM, "exec", "cat", program="/bin/sh", status=0)
    assert (run.stdout, "was not given standard input" in run.stderr) == ("", warned)
