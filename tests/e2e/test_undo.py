"""Undo, redo and rewind."""
import base64
import hashlib
import json
import os
import shutil
import stat

import pytest

import record_undo
from support import SOURCE, call, calls, say, wait_until

LINES = "".join(f"line {number}\n" for number in range(20))


def tree(world):
    found = {}
    for folder, folders, files in os.walk(os.fsencode(world.workspace)):
        folders[:] = [name for name in folders if name != b".git"]
        for name in folders + files:
            path = os.path.join(folder, name)
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[path] = mode, file.read()
            else:
                found[path] = mode, stat.S_ISLNK(mode) and os.readlink(path)
    return found


def turn(world, model, *steps, prompt="Change it"):
    model.script(*steps, say("Done."))
    run = world.run(model, "--mode", "auto", prompt=prompt, status=0)
    assert run.all("file_change")
    return run


def write(path, content):
    return call("write_file", path=path, content=content)


def rewrite(path, content):
    return calls(call("read_file", path=path), write(path, content))


def undo(world, *arguments, status=0):
    return world.holdfast("undo", *arguments, status=status)


def log(world):
    return next(world.state.glob("undo/*/log.jsonl"))


def copies(world):
    return sum(path.stat().st_size for path in world.state.glob("undo/*/objects/*"))


@pytest.mark.parametrize("git", [True, False])
def test_a_turn_is_undone_after_a_restart(world, model, git):
    if not git:
        shutil.rmtree(world.workspace / ".git")
    world.write("changed", "old")
    world.write("deleted", b"\0\xff", 0o751)
    os.symlink("changed", world.path("link"))
    before = tree(world)
    turn(world, model, rewrite("changed", "new"), write("changed", "newer"), write("a/b/added", "x"),
         call("delete_file", path="deleted"), call("delete_file", path="link"))

    run = undo(world)

    assert tree(world) == before
    assert all(text in run.stdout for text in ('Undid "Change it"', "restored deleted", "removed  a/b/added"))
    assert world.audit("decision")[0]["layer"] == "person" and len(world.audit("file_change")) == 6
    assert "nothing to undo" in undo(world, status=1).stderr


def test_steps_are_undone_newest_first_and_a_bad_number_changes_nothing(world, model):
    for name in "abc":
        turn(world, model, write(name, name))
    assert "only 3 steps" in undo(world, "4", status=2).stderr
    for bad in (["0"], ["two"], ["1", "2"], [""]):
        assert "one number of steps" in undo(world, *bad, status=2).stderr

    undo(world)
    assert [world.exists(name) for name in "abc"] == [True, True, False]
    undo(world, "2")
    assert not tree(world)


def test_later_edits_are_kept(world, model):
    world.write("file", LINES)
    turn(world, model, rewrite("file", LINES.replace("line 1\n", "model\n")),
         write("file", LINES.replace("line 1\n", "model again\n")), write("new/added", "x"))
    world.write("file", LINES.replace("line 1\n", "model again\n").replace("line 15", "person"), 0o755)
    world.write("new/mine", "mine")

    run = undo(world)

    assert world.path("file").read_text() == LINES.replace("line 15", "person")
    assert world.path("file").stat().st_mode & 0o777 == 0o755
    assert os.listdir(world.path("new")) == ["mine"]
    assert "Later edits were kept in file" in run.stderr


@pytest.mark.parametrize("edited", ["file", "added"])
def test_a_conflict_changes_nothing(world, model, edited):
    world.write("file", "old\n")
    turn(world, model, rewrite("file", "model\n"), write("added", "model\n"), write("other", "x"))
    world.write(edited, "person\n")
    before = tree(world)

    assert f"conflict: later edits to {edited} " in undo(world, status=1).stderr
    assert tree(world) == before

    world.write(edited, "model\n")
    undo(world)
    assert world.path("file").read_text() == "old\n" and len(tree(world)) == 1


def test_policy_holds_and_the_mode_does_not(world, model):
    turn(world, model, write("file", "x"), write(".env", "A=1"))
    world.configure({"mode": "plan"})
    world.policy({"paths": {"readOnly": ["file"]}}, "user")
    undo(world, status=3)
    assert world.exists("file") and world.exists(".env")

    world.policy({"paths": {"readOnly": ["other"]}}, "user")
    undo(world)
    assert not tree(world)


@pytest.mark.parametrize("landed", [True, False])
def test_a_landing_without_an_outcome_is_judged_by_the_files(world, model, landed):
    turn(world, model, write("first", "x"))
    turn(world, model, write("second", "x"))
    log(world).write_bytes(log(world).read_bytes()[:-20])
    if not landed:
        world.path("second").unlink()
    turn(world, model, write("third", "x"))

    undo(world, "2")

    assert [world.exists(name) for name in ("first", "second", "third")] == [landed, False, False]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_undo_data_of_each_release_still_opens(world, model, version):
    record_undo.shell(world, f"{record_undo.START} && echo later >> text")
    wanted = tree(world)
    record_undo.shell(world, record_undo.STEP)
    name = hashlib.sha256(bytes(world.workspace)).hexdigest()[:32]
    shutil.copytree(SOURCE / f"tests/e2e/fixtures/undo-{version}", world.state / "undo" / name)
    (world.state / "undo" / name / "pruned").unlink()
    world.configure({"undo": {"days": 100_000}})
    world.run(model.script(write("newer", "x"), say("Done.")), "--mode", "auto", status=0)
    undo(world)

    assert "Later edits were kept in text" in undo(world).stderr

    assert tree(world) == wanted
    assert "nothing to undo" in undo(world, status=1).stderr


def test_a_log_of_another_version_and_a_damaged_copy_are_refused(world, model):
    world.write("file", "old")
    turn(world, model, call("delete_file", path="file"))
    text = log(world).read_text()
    log(world).write_text(text.replace('"version":3', '"version":4'))
    assert "it is in format 4" in undo(world, status=1).stderr
    log(world).write_text(text)
    next(world.state.glob("undo/*/objects/*")).write_text("bad")
    assert "old content of file is lost" in undo(world, status=1).stderr
    assert not world.exists("file")


def test_instances_share_the_log(world, new_model):
    models = [new_model() for _ in range(3)]
    for number, model in enumerate(models):
        model.script(*(write(f"{number}-{index}", "x") for index in range(8)), say("Done."))
    for run in [world.start_run(model, "--mode", "auto") for model in models]:
        run.wait(0)
    assert len(tree(world)) == 24

    undo(world)
    assert len(tree(world)) == 16
    undo(world, "2")
    assert not tree(world)


def test_a_tool_asks_before_it_removes_what_cannot_be_kept(world, model):
    world.configure({"undo": {"maxBytes": 100}})
    world.write("large", "x" * 101)
    world.write("small", "y" * 100)
    model.script(call("delete_file", path="large"), call("delete_file", path="small"), say("Done."))

    run = world.run(model, "--mode", "auto", status=3)

    request = run.one("approval_request", rule="cannot be undone")
    assert "cannot be undone for large" in request["warning"] and "grant" not in request
    assert world.exists("large") and not world.exists("small") and copies(world) == 100


def test_the_oldest_steps_make_room(world, model):
    world.configure({"undo": {"maxBytes": 250}})
    for name in "abc":
        world.write(name, name * 100)
        turn(world, model, call("delete_file", path=name))
    assert copies(world) == 200
    undo(world, "3", status=2)
    undo(world, "2")
    assert [world.exists(name) for name in "abc"] == [False, True, True]


@pytest.mark.parametrize("days, kept", [(2, False), (4, True)])
def test_old_steps_expire(world, model, days, kept):
    world.configure({"undo": {"days": days}})
    world.write("old", "content")
    turn(world, model, call("delete_file", path="old"))
    record, outcome = map(json.loads, log(world).read_text().splitlines())
    record["time"] -= 3 * 86400 * 1000
    log(world).write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in (record, outcome)))
    log(world).with_name("pruned").unlink()

    turn(world, model, write("new", "x"))

    assert (copies(world) > 0) == kept
    undo(world, "2", status=0 if kept else 2)


def test_a_bad_limit_is_named(world):
    world.configure({"undo": {"maxBytes": "1G"}})
    assert "maxBytes: expected a whole number" in undo(world, status=2).stderr


def converse(model, terminal, *prompts):
    screen = terminal(*model.flags, "--mode", "auto")
    screen.wait_for("Ask anything")
    for prompt in prompts:
        screen.send(f"make {prompt}")
        screen.wait_for(f"Made {prompt}.")
    return screen


def wait_for_turns(world, count):
    wait_until(lambda: len(world.audit("turn_end")) == count)


def test_undo_and_redo_on_the_screen_and_the_model_is_told(world, model, terminal):
    model.script(write("a/one", "1"), say("Made one."), say("Heard."), say("Nothing new."))
    screen = converse(model, terminal, "one")
    wait_for_turns(world, 1)
    screen.send("/undo")
    screen.wait_for('Undid "make one"')
    assert not tree(world)
    screen.send("/redo")
    screen.wait_for('Redid "make one"')
    assert world.path("a/one").read_text() == "1"
    screen.send("/redo")
    screen.wait_for("nothing to redo")
    undo(world)

    screen.send("go on")
    screen.wait_for("Heard.")
    screen.send("again")
    screen.wait_for("Nothing new.")

    told, quiet = (request.json["messages"][-1]["content"] for request in model.requests[-2:])
    assert told.count("undid") == 2 and "a/one (removed)" in told and quiet == "again"


@pytest.mark.parametrize("downs, code, conversation", [(0, True, True), (1, False, True), (2, True, False)])
def test_esc_esc_rewinds(world, model, terminal, downs, code, conversation):
    world.write("file", "old")
    model.script(write("one", "1"), say("Made one."), calls(call("read_file", path="file"), write("two", "2")),
                 say("Made two."), write("file", "new"), say("Tried."))
    screen = converse(model, terminal, "one", "two")
    wait_for_turns(world, 2)

    screen.keys("Escape", "Escape")
    screen.wait_for("Rewind to before", "turn 2")
    screen.keys("Enter")
    screen.wait_for("Code and conversation")
    screen.keys(*["Down"] * downs, "Enter")
    screen.wait_for("Rewound the conversation" if conversation else "Undid")

    assert world.exists("one") and world.exists("two") != code
    screen.send(" differently")
    screen.wait_for("Tried.")
    sent = json.dumps(model.requests[-1].json)
    assert "Made one." in sent and ("Made two." in sent) != conversation
    assert ("make two differently" in sent) == conversation
    assert world.path("file").read_text() == ("old" if conversation else "new")
    lines = [json.loads(line) for path in (world.state / "journal").iterdir() for line in path.read_text().splitlines()]
    entries = [json.loads(base64.b64decode(line["body_base64"])) for line in lines if line.get("type") == "history"]
    assert [entry["keep"] for entry in entries if entry["role"] == "rewind"] == [5] * conversation


def test_a_rewind_beyond_what_is_kept_is_refused(world, model, terminal):
    world.configure({"undo": {"maxBytes": 150}})
    world.commit({"one": "1" * 100, "two": "2" * 100})
    model.script(call("delete_file", path="one"), say("Made one."), call("delete_file", path="two"), say("Made two."))
    screen = converse(model, terminal, "one", "two")
    wait_for_turns(world, 2)

    screen.send("/rewind")
    screen.wait_for("Rewind to before")
    screen.keys("Down", "Enter", "Enter")

    screen.wait_for("cannot go back that far")
    assert not tree(world) and not world.audit("rewind")


def test_a_request_says_what_cannot_be_undone(world, model, terminal):
    world.configure({"undo": {"maxBytes": 0}})
    world.write("file", "old")
    model.script(call("delete_file", path="file"), say("Done."))
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")

    screen.send("remove it")

    screen.wait_for("This cannot be undone")
    assert world.exists("file")
