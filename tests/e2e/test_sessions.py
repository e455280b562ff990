"""Saved conversations: resume, list and export."""
import base64
import json
import re
import shutil
import signal

from support import APIS, SOURCE, call, calls, say, stall, wait_until

STORED = SOURCE / "tests/e2e/fixtures/conversation-1"


def talk(world, model, prompt, *flags, steps=(), **options):
    model.script(*steps, say(f"Answered {prompt}.", reasoning="Thinking."))
    return world.run(model, *flags, prompt=prompt, status=0, **options)


def sent(model):
    return json.dumps(model.requests[-1].json)


def test_a_resumed_request_begins_as_the_last_one_did(world, each_model):
    world.write("file", "old")
    first = talk(world, each_model, "one", steps=[calls(call("read_file", path="file"), reasoning="Signed.")])
    before = each_model.requests[-1].json
    world.write("AGENTS.md", "A later instruction.")

    second = talk(world, each_model, "two", "--resume", first.result["session_id"][:-2])

    after = each_model.requests[-1].json
    key = "input" if "input" in before else "messages"
    assert after[key][:len(before[key]) - 1] == before[key][:-1]
    assert all(after.get(name) == before.get(name) for name in ("tools", "system", "instructions"))
    assert "Answered one." in sent(each_model)
    assert second.result["session_id"] == first.result["session_id"]
    assert second.one("turn_start")["turn"] == 2 and not second.all("tool_call")


def test_a_killed_call_is_reported_and_not_run_again(world, model):
    model.script(call("shell", command="sleep 20"))
    run = world.start_run(model, "--mode", "auto")
    run.wait_for("exec_start")
    run.signal(signal.SIGKILL)
    run.wait()
    with next((world.state / "journal").iterdir()).open("a") as journal:
        journal.write('{"type":"hist')

    for prompt in ("two", "three"):
        resumed = talk(world, model, prompt, "--continue")
        assert resumed.one("run_start")["mode"] == "draft" and not resumed.all("exec_start")
        [result] = model.requests[-1].tool_results
        assert "has not run it again" in result


def test_a_file_must_be_read_again(world, model):
    world.write("file", "old")
    read, write = call("read_file", path="file"), call("write_file", path="file", content="new")
    talk(world, model, "one", steps=[read])
    talk(world, model, "two", "--continue", "--mode", "auto", steps=[write])
    assert world.read("file") == "old"
    talk(world, model, "three", "--continue", "--mode", "auto", steps=[read, write])
    assert world.read("file") == "new"


def test_a_live_or_foreign_conversation_is_refused(world, model):
    held = stall(say("Late."))
    model.script(held)
    live = world.start_run(model)
    model.wait_for_requests(1)
    wait_until(lambda: list(world.state.glob("sessions/*/index.json")), "the conversation to be saved")
    assert "open in another Holdfast" in world.run(model, "--continue", status=2).result["error"]["message"]
    held.release()
    session = live.wait(0).result["session_id"]

    foreign = world.run(model, "--resume", session, cwd=world.outside, status=2)
    assert "belongs to the workspace" in foreign.result["error"]["message"]
    assert world.holdfast("sessions", "--json", cwd=world.outside).stdout == "[]\n"
    assert session in world.holdfast("sessions", "--all", cwd=world.outside).stdout
    talk(world, model, "two", "--resume", session)


def test_exported_text_stays_text(world, model):
    session = talk(world, model, "```\n<img src=x>\x1b[2J").result["session_id"]
    page = world.holdfast("sessions", "export", session, status=0).stdout
    assert "````text\n```\n<img src=x>\\x1b[2J\n````\n" in page and "\x1b" not in page


def test_the_screen_resumes_rewinds_and_starts_anew(world, model, terminal):
    talk(world, model, "one")
    talk(world, model, "two", "--continue", "--mode", "auto", steps=[call("write_file", path="made", content="2")])
    screen = terminal(*model.flags, "--resume")
    screen.wait_for("2 turns")
    screen.keys("Enter")
    screen.wait_for("Answered one.", "Answered two.", "Resumed conversation")
    assert world.exists("made")

    screen.send("/rewind")
    screen.wait_for("Rewind to before")
    screen.keys("Enter", "Enter")
    screen.wait_for("Rewound the conversation")
    assert not world.exists("made")
    screen.keys(*["BSpace"] * len("two"))
    screen.send("/export")
    wait_until(lambda: list(world.state.glob("sessions/*/conversation.md")), "the export")
    screen.send("/new")
    screen.wait_for_absence("Answered one.")

    talk(world, model, "three", "--continue")
    assert "Answered one." in sent(model) and "Answered two." not in sent(model)
    model.script(say("Fresh."))
    screen.send("four")
    screen.wait_for("Fresh.")
    assert "Answered one." not in sent(model)


def test_a_resumed_turn_is_rewound_however_long_it_took_to_begin(world, model, terminal):
    """A turn's changes are known by their time, and copying a prompt of this size takes some milliseconds."""
    model.script(call("write_file", path="made", content="1"), say("Made it."))
    world.holdfast("run", *model.flags, "--mode", "auto", "-", input="one\n" + "word " * 800000, status=0)
    screen = terminal(*model.flags, "--continue")
    screen.wait_for("Made it.", "Resumed conversation")

    screen.send("/rewind")
    screen.wait_for("Rewind to before")
    screen.keys("Enter", "Enter")

    screen.wait_for("Rewound the conversation")
    assert not world.exists("made")


def restore(world, model):
    """Installs what record_conversation.py had the program write, as if in this workspace and with this endpoint."""
    shutil.copytree(STORED, world.state, dirs_exist_ok=True)
    [index] = world.state.glob("sessions/*/index.json")
    index.write_text(json.dumps({**json.loads(index.read_text()), "workspace": str(world.workspace)}))

    def move(match):
        body = re.sub(rb"http://127\.0\.0\.1:\d+", model.origin.encode(), base64.b64decode(match[0]))
        return base64.b64encode(body).decode()

    for journal in world.state.glob("journal/*"):
        journal.write_text(re.sub(r'(?<="body_base64":")[^"]+', move, journal.read_text()))
    return index.parent.name


def test_a_conversation_of_the_first_format_still_opens(world, each_model):
    model = each_model
    session = restore(world, model)
    model.check = lambda request: None  # It would refuse reasoning that an earlier mock signed.
    talk(world, model, "again", "--continue")

    *read, killed = model.tool_results
    assert read == ["1\tstored text\n"] * len(APIS) and "has not run it again" in killed
    assert all(map(model.saw, ["Stored prompt.", "Stored notes.", *(f"Answer on {api}." for api in APIS)]))
    assert [api for api in APIS if model.saw(f"Thought on {api}.")] == [model.api]
    assert not model.saw("Taken back.")
    assert "Answer on chat." in world.holdfast("sessions", "export", session, status=0).stdout


def test_the_screen_shows_a_conversation_of_the_first_format(world, model, terminal):
    restore(world, model)
    terminal(*model.flags, "--continue").wait_for("sleep 20", "the run ended during this turn", "Resumed conversation")
