"""Drafts without a screen: `holdfast drafts`, and what `run` and `exec` say about theirs."""
import json
import os
import random
import shutil
import signal
import stat
import time

import pytest

from support import call, say, wait_until
from support.drafts import drafted, land, listed
from test_evidence import export, forge, verify

WORKFLOW = ".github/workflows/ci.yml"


def turn(world, model, path, content="new\n"):
    """A conversation that writes one file. Returns its draft's id."""
    model.script(call("write_file", path=path, content=content), say("Done."))
    return world.run(model, status=0).result["draft"]["id"]


def test_a_draft_is_listed_and_landed_on_the_record(world, model):
    first = turn(world, model, "a.txt")
    assert not world.exists("a.txt")
    [entry] = listed(world)
    assert (entry["id"], entry["session_id"], entry["files"], entry["conflicts"]) == (first, first, ["a.txt"], [])
    text = world.holdfast("drafts", status=0).stdout
    assert text.startswith(first) and "1 file\n  a.txt\n" in text

    assert "a.txt" in land(world).stdout

    assert world.read("a.txt") == "new\n"
    assert world.audit("run_start")[0]["command"] == "drafts land"
    assert [(each["answer"], each["client"]) for each in world.audit("approval")] == [("once", "--yes")]
    assert [each["path"] for each in world.audit("file_change")] == ["a.txt"]
    assert world.audit("landing", landed=True, draft=first)
    assert listed(world) == []
    world.holdfast("undo", status=0)
    assert not world.exists("a.txt")


@pytest.mark.parametrize("verb", ["land", "drop"])
def test_no_draft_is_said_plainly(world, verb):
    assert world.holdfast("drafts", status=0).stdout == "This workspace has no drafts.\n"
    run = world.holdfast("drafts", verb, "--yes", status=1)
    assert run.stderr == f"holdfast: there is no draft to {verb} in this workspace\n"


def test_the_newest_is_meant_unless_the_start_of_an_id_is_given(world, model):
    world.commit({"shared.txt": "".join(f"{number}\n" for number in range(20))})
    drafted(world, "sed -i s/^1$/one/ shared.txt")
    first, second = turn(world, model, "a.txt"), turn(world, model, "b.txt")
    # Merging the person's edit into the oldest draft does not make that the newest.
    world.write("shared.txt", world.read("shared.txt") + "mine\n")
    assert [(each["id"], each["session_id"]) for each in listed(world)] == [
        (second, second), (first, first), ("exec", None)]

    assert "2 drafts begin with 2" in land(world, "2", status=2).stderr
    assert 'no draft "../x"' in land(world, "../x", status=1).stderr
    land(world)
    assert world.exists("b.txt") and not world.exists("a.txt")
    world.holdfast("drafts", "drop", "ex", "--yes", status=0)
    assert world.audit("draft_drop", draft="exec", count=1)
    assert [each["id"] for each in listed(world)] == [first]
    assert "one" not in world.read("shared.txt")


def test_only_lands_those_paths_from_wherever_one_stands(world):
    world.commit({"sub/keep": ""})
    drafted(world, "mkdir sub/new other; for f in top sub/new/a sub/newer sub/b other/c; do echo x > $f; done")
    (world.root / "link").symlink_to(world.workspace)

    assert "outside the workspace" in land(world, "--only", "../..", cwd="sub", status=2).stderr
    assert "nothing at sub/top" in land(world, "--only", "top", cwd="sub", status=2).stderr
    land(world, "--only", "new/", "--only", "../top", cwd="sub")
    assert listed(world)[0]["files"] == ["other/c", "sub/b", "sub/newer"]
    land(world, "-C", "sub", "--only", "./b", "--only", world.root / "link/other")

    assert listed(world)[0]["files"] == ["sub/newer"]
    assert world.git("status", "--short", "-uall") == "?? other/c\n?? sub/b\n?? sub/new/a\n?? top\n"


@pytest.mark.parametrize("flag", ["--with", "--only"])
def test_an_ignored_folder_lands_only_if_it_is_named(world, flag):
    world.commit({".gitignore": "build/\n"})
    drafted(world, "mkdir build; echo o > build/o; echo s > source")
    assert "--with biuld names nothing" in land(world, "--with", "biuld").stderr
    assert world.exists("source") and not world.exists("build")
    assert [(each["files"], each["ignored"]) for each in listed(world)] == [([], ["build"])]
    assert "only ignored output" in land(world, status=1).stderr

    land(world, flag, "build/")

    assert world.read("build/o") == "o\n"
    assert listed(world) == []


@pytest.mark.parametrize("named", [WORKFLOW, ".github/"])
@pytest.mark.parametrize("mode", ["auto", "plan"])
def test_yes_does_not_cover_a_guarded_path_unless_it_is_named(world, mode, named):
    world.configure({"mode": mode})
    drafted(world, f"mkdir -p .github/workflows; echo x > {WORKFLOW}; echo x > .envrc; echo x > plain")

    assert ".envrc is guarded" in land(world, status=3).stderr
    assert ".envrc is guarded" in land(world, "--with", named, status=3).stderr
    assert f"{WORKFLOW} is guarded" in land(world, "--with", ".envrc", "--with", ".git", status=3).stderr
    land(world, "--with", ".", status=2)
    assert world.git("status", "--short") == ""

    land(world, "--with", named, "--with", ".envrc")
    assert world.exists(WORKFLOW) and world.exists(".envrc") and world.exists("plain")


def test_added_conflict_markers_are_named_before_the_question_and_with_yes(world, terminal):
    world.commit({"old": "<<<<<<< an example\n"})
    drafted(world, "echo more >> old; printf '<<<<<<< draft\\na\\n=======\\nb\\n>>>>>>> work tree\\n' > a")
    screen = terminal("drafts", "land")
    screen.wait_for("+5 -0  conflict markers", "warning: this adds conflict markers to a", "Land it?")
    screen.send("n")
    screen.wait_for_exit()

    said = land(world).stderr

    assert "warning: this adds conflict markers to a" in said and "markers to old" not in said and "+more" not in said
    assert world.exists("a")


def test_a_conflict_lands_nothing_unless_it_is_left_out(world):
    world.commit({"a": "old\n"})
    drafted(world, "echo theirs > a; echo x > b")
    world.write("a", "mine\n")
    assert listed(world)[0]["conflicts"] == ["a"]

    assert "conflict in a" in land(world, status=5).stderr
    assert not world.exists("b")

    land(world, "--only", "b")
    assert (world.read("a"), world.read("b")) == ("mine\n", "x\n")


@pytest.mark.parametrize("policy", [{"paths": {"deny": ["b"]}}, {"modes": ["plan"]},
                                    {"unattended": {"maxPermissionMode": "plan"}}])
def test_policy_is_judged_again_at_landing(world, policy):
    drafted(world, "echo x > a; echo x > b")
    path = world.policy({"version": 1, **policy}, "flag")

    land(world, "--policy", path, status=3)

    assert not world.exists("a") and not world.exists("b")
    assert listed(world)[0]["files"] == ["a", "b"]


@pytest.mark.parametrize("verb", ["land", "drop"])
def test_without_a_terminal_or_yes_nothing_is_done(world, verb):
    world.configure({"mode": "auto"})
    drafted(world, "echo x > a")

    assert "no terminal to ask on" in world.holdfast("drafts", verb, input="y\n", status=3).stderr

    assert not world.exists("a") and listed(world)


def test_a_damaged_draft_is_listed_and_can_be_dropped(world):
    drafted(world, "echo x > a")
    [manifest] = world.state.glob("drafts/*/exec/manifest")
    manifest.write_text("holdfast-draft 99\nsomething else\n")

    assert "later version" in listed(world)[0]["damaged"]
    assert "later version" in land(world, status=1).stderr
    world.holdfast("drafts", "drop", "--yes", status=0)

    assert not manifest.parent.exists()
    drafted(world, "echo x > a")


def test_a_policy_that_permits_only_auto_strands_no_draft(world):
    drafted(world, "echo x > a; echo x > .envrc")
    world.policy({"version": 1, "modes": ["auto"]}, "user")

    land(world, status=3)
    land(world, "--only", "a")

    assert world.audit("approval", answer="once") and world.exists("a") and not world.exists(".envrc")


def test_a_terminal_is_shown_the_draft_and_asked(world, terminal):
    world.commit({"a": "old line\n", "c": "old\n"})
    drafted(world, r"echo new line > a; echo theirs > c; printf '#\0\nrun \033[2J this\n' > .envrc")
    world.write("c", "mine\n")
    world.configure({"mode": "auto"})
    world.policy({"version": 1, "unattended": {"maxPermissionMode": "plan"}}, "user")

    for answer in "ny":
        assert world.read("a") == "old line\n"
        screen = terminal("drafts", "land", size=(80, 40))
        screen.wait_for("c stays in the draft", "old line", "new line", r"run \x1b[2J this", "guarded", "Land it?")
        screen.send(answer)
        assert screen.wait_for_exit() == (0 if answer == "y" else 3)

    assert (world.read("a"), world.read("c")) == ("new line\n", "mine\n") and world.exists(".envrc")
    assert world.audit("approval", answer="once", client="ui")


def test_a_terminal_is_asked_before_a_draft_is_dropped(world, terminal):
    drafted(world, "echo x > precious")
    for answer in ["", "yes"]:
        assert listed(world)
        screen = terminal("drafts", "drop")
        screen.wait_for("precious", "for good? [y/N]")
        screen.send(answer)
        assert screen.wait_for_exit() == (0 if answer else 3)
    assert listed(world) == []


def files_in(folder):
    """As far as git knows them."""
    found = {}
    for parent, folders, files in os.walk(os.fsencode(folder)):
        folders[:] = [name for name in folders if name != b".git"]
        for path in (os.path.join(parent, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                found[os.path.relpath(path, os.fsencode(folder))] = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    found[os.path.relpath(path, os.fsencode(folder))] = mode & stat.S_IXUSR, file.read()
    return found


EVERY_KIND = r"""
import os, shutil
def write(name, content):
    with open(name, "wb") as file:
        file.write(content)
write("text", open("text", "rb").read().replace(b"\n5\n", b"\nfive\n").replace(b"\n35\n", b"\n"))
write("crlf", b"one\r\n2\r\nthree\n")
write("gains", b"end\n")
write("loses", b"end")
write("latin", b"caf\xe9\n-- \n")
write("emptied", b"")
write("filled", b"x")
write("new-empty", b"")
write("binary", open("binary", "rb").read() + b"\0more")
write("large", open("large", "rb").read()[:-9] + b"the end")
write("new-binary", bytes(range(256)))
write("now-binary", b"\0")
write("both", b"#!/bin/sh\n")
for name in [b"with space ", b'q"uo\\te', b"tab\tnew\nline", "é漢".encode(), b"bad\xff", b"-dash", b"x b"]:
    write(name, name)
    write(name + b"0", b"")
for name in ["both", "program", "new-empty"]:
    os.chmod(name, 0o755)
for name in ["gone", "gone-empty", "gone-binary", "to-link", "to-file", "relinked", "to-folder"]:
    os.remove(name)
for name in ["to-link", "relinked", "new-link"]:
    os.symlink("text", name)
write("to-file", b"a file\n")
os.mkdir("to-folder")
write("to-folder/in", b"in\n")
shutil.rmtree("was-folder")
write("was-folder", b"a file\n")
os.rename("old-name", "new-name")
"""


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_patch_makes_exactly_what_landing_makes(world, object_format):
    shutil.rmtree(world.path(".git"))
    world.git("init", "--quiet", f"--object-format={object_format}")
    noise = random.Random(1).randbytes
    for name in ["to-file", "relinked"]:
        world.path(name).symlink_to("crlf")
    world.commit({"text": "".join(f"{number}\n" for number in range(40)), "crlf": "one\r\ntwo\r\n", "gains": "end",
                  "loses": "end\n", "latin": b"na\xefve\n", "emptied": "x\n", "filled": "", "now-binary": "text\n",
                  "binary": b"\0" + noise(3000), "large": b"\0" * (17 << 20) + noise(99), "both": "", "program": "x\n",
                  "gone": "x\n", "gone-empty": "", "gone-binary": b"\0\1", "to-link": "x\n", "to-folder": "x\n",
                  "was-folder/in": "x\n", "old-name": "moves\n"})
    world.holdfast("exec", "--mode", "draft", "--", "python3", "-c", EVERY_KIND, status=0)
    world.write("text", world.read("text").replace("\n20\n", "\nmine\n"))
    before = files_in(world.workspace)
    copy = shutil.copytree(world.workspace, world.root / "copy", symlinks=True)

    run = world.holdfast("drafts", "diff", status=0)

    assert run.stderr == "" and files_in(world.workspace) == before
    patch = world.write(world.root / "draft.patch", run.stdout_bytes)
    world.git("-C", copy, "apply", "--whitespace=nowarn", patch)
    land(world)
    assert files_in(copy) == files_in(world.workspace) != before
    world.git("-C", copy, "apply", "--whitespace=nowarn", "--reverse", patch)
    assert files_in(copy).keys() == before.keys() and files_in(copy)[b"binary"] == before[b"binary"]


def test_the_patch_names_what_it_leaves_out_and_holds_nothing_that_is_denied(world):
    world.commit({"vault/key": "made-up-secret\n", "clash": "old\n", "private": "x\n", ".gitignore": "build/\n"})
    drafted(world, "echo more >> vault/key; echo theirs > clash; chmod 600 private; mkdir empty build; "
                   "echo o > build/o; echo fine > a")
    world.write("clash", "mine\n")
    assert "made-up-secret" in world.holdfast("drafts", "diff", status=0).stdout
    world.policy({"version": 1, "paths": {"deny": ["vault/"]}}, "user")

    run = world.holdfast("drafts", "diff", status=0)

    assert [line for line in run.stdout.splitlines() if line.startswith("diff")] == ["diff --git a/a b/a"]
    assert all(name in run.stderr for name in ["vault/key", "clash", "private", "empty"])
    assert "made-up-secret" not in run.stderr
    chosen = world.holdfast("drafts", "diff", "--only", "build", status=0).stdout
    assert "+++ b/build/o\n" in chosen and "fine" not in chosen


def test_the_patch_of_a_paused_draft_is_for_its_own_branch(world):
    world.commit({"a": "".join(f"{number}\n" for number in range(20))})
    world.git("switch", "--quiet", "-c", "other")
    world.commit({"a": world.read("a") + "other\n"})
    world.git("switch", "--quiet", "main")
    drafted(world, "sed -i s/^1$/one/ a")
    patch = world.holdfast("drafts", "diff", status=0).stdout
    world.git("switch", "--quiet", "other")

    run = world.holdfast("drafts", "diff", status=0)

    assert run.stdout == patch and "+one" in patch and "for another branch" in run.stderr
    assert "paused" in listed(world)[0]


def test_yes_is_told_what_cannot_be_undone(world):
    world.write("only-copy", "x" * 5000)
    world.configure({"undo": {"maxBytes": 1000}})
    drafted(world, "rm only-copy")
    assert "undo" in land(world).stderr and not world.exists("only-copy")


def test_the_patch_is_escaped_only_on_a_terminal(world, terminal):
    drafted(world, r"printf 'a \033[31m b\n' > text; printf '\0' > binary")
    assert "+a \x1b[31m b\n" in world.holdfast("drafts", "diff", status=0).stdout
    terminal("drafts", "diff").wait_for(r"+a \x1b[31m b", "Binary files /dev/null and b/binary differ")


def test_a_run_says_what_waits_and_never_that_it_landed(world, model):
    world.commit({".gitignore": "build/\n"})
    model.script(call("write_file", path="a", content="x"),
                 call("shell", command="touch b; mkdir build; touch build/o"), say("Done."))

    run = world.run(model, output="text", status=0)

    [draft] = listed(world)
    assert run.stdout == "Done.\n" and world.git("status", "--short", "--ignored") == ""
    assert "  in the draft: added a\n" in run.stderr and "  in the draft: ignored output in build\n" in run.stderr
    assert "  its changes are in the draft\n" in run.stderr
    assert "landed" not in run.stderr and "discarded" not in run.stderr
    assert run.stderr.endswith(
        "holdfast: this waits in a draft, and is not in your workspace yet:\n  a\n  b\n"
        f"To see it:  holdfast drafts diff {draft['id']}\nTo land it: holdfast drafts land {draft['id']}\n"
        "holdfast: ignored output stays in the draft:\n  build\n"
        f"To land some: holdfast drafts land {draft['id']} --with PATH\n")


def test_the_result_has_a_draft_only_when_something_waits(world, model):
    model.script(say("Nothing to do."))
    assert "draft" not in world.run(model, status=0).result
    result = world.exec("touch a", "--mode", "draft", "--output", "json", status=0).result
    assert result["draft"] == {"id": "exec", "files": ["a"]}


def test_exec_speaks_of_its_draft_only_after_a_change(world):
    assert "holdfast drafts land exec\n" in world.exec("touch a", "--mode", "draft", status=0).stderr
    assert world.exec("cat a", "--mode", "draft", status=0).stderr == ""


def test_review_says_that_ignored_output_stayed_and_names_the_draft_as_the_way(world):
    world.commit({".gitignore": "build/\n"})
    run = world.exec("mkdir build; touch build/o", "--mode", "review", status=0)
    assert "ignored output stays in the draft:\n  build\n" in run.stderr and not world.exists("build")

    assert "Use --mode draft" in world.exec("touch a", "--mode", "review", status=126).stderr
    # The output that the draft holds would land first, so this step goes into the draft too.
    assert "It waits in the draft" in world.exec("touch .envrc", status=126).stderr
    world.holdfast("drafts", "drop", "--yes", status=0)
    assert "Use --mode draft" in world.exec("touch .envrc", status=126).stderr
    world.policy({"version": 1, "modes": ["review", "auto"]}, "user")
    assert "--mode draft" not in world.exec("touch a", "--mode", "review", status=126).stderr


@pytest.mark.parametrize("answer", ["y", "n"])
def test_an_approver_is_asked_once_at_the_end(world, model, terminal, answer):
    model.script(call("write_file", path="a", content="x"), call("shell", command="touch b"), say("Done."))
    run = world.start_run(model, "--wait-for-approver")
    request = run.wait_for("approval_request")
    assert [each["path"] for each in request["effects"]] == ["a", "b"] and run.all("turn_end")

    screen = terminal(*request["attach"].split()[1:])
    screen.wait_for("[y ")
    screen.answer(answer)

    run.wait(0 if answer == "y" else 3)
    assert run.result["output"] == "Done." and len(run.all("approval_request")) == 1
    assert world.exists("a") == (answer == "y") == ("draft" not in run.result) == (not listed(world))


def test_direct_mode_offers_no_draft_but_can_land_an_earlier_one(world, model):
    drafted(world, "touch a")
    world.configure({"sandbox": "direct"})
    assert not world.run(model.script(say("Done.")), "--wait-for-approver", status=0).all("approval_request")
    land(world)
    assert world.exists("a")


def account(world):
    return json.loads(world.holdfast("report", "--format", "json", status=0).stdout)


def test_a_report_tells_drafting_from_landing_and_dropping(world):
    drafted(world, "touch a b .envrc")
    drafting = account(world)
    assert drafting["changed"] == drafting["refused"] == []
    assert [each["path"] for each in drafting["drafted"]] == [".envrc", "a", "b"]
    assert not [each for each in drafting["timeline"] if each.get("alert")]
    assert "Changed (0)" in world.holdfast("report", status=0).stdout

    land(world, status=3)
    assert len(account(world)["refused"]) == 1
    land(world, "--only", "a")
    landing = account(world)
    assert [(each["path"], each["allowed_by"]) for each in landing["changed"]] == [("a", "approval (--yes)")]
    assert [(each["draft"], each["outcome"], each["count"]) for each in landing["drafts"]] == [("exec", "landed", 1)]

    world.holdfast("drafts", "drop", "--yes", status=0)
    assert [(each["outcome"], each["count"]) for each in account(world)["drafts"]] == [("dropped", 2)]
    export(world)
    verify(world)


def test_going_on_in_a_draft_is_no_refusal_and_an_export_says_what_landed(world, model, terminal):
    model.script(call("write_file", path="a", content="x"), say("First."), say("Second."))
    screen = terminal(*model.flags, "Go.")
    screen.wait_for("First.", "[y ")
    screen.send("Go on.")
    screen.wait_for("Second.", "[y ")
    wait_until(lambda: len(world.audit("approval_request")) == 2, "the second request")
    screen.answer("y")
    wait_until(lambda: world.audit("landing", landed=True), "the landing")
    screen.send("/quit")
    screen.wait_for_exit()

    assert world.audit("approval", answer="cancelled") and account(world)["refused"] == []
    text = world.holdfast("sessions", "export", world.audit("run_start")[0]["session_id"], status=0).stdout
    headings = [line.strip("*") for line in text.splitlines() if line.startswith("**")]
    assert [each for each in headings if "File" in each or "draft" in each or each == "Approval"] == [
        "File in the draft", "Approval", "File", "Landed from the draft"]


def as_landed(records):
    next(each for each in records if each["type"] == "draft_change")["type"] = "file_change"


def as_landed_without_the_mark(records):
    as_landed(records)
    for effect in [effect for each in records for effect in each.get("effects", [])]:
        effect.pop("drafted", None)


def of_another_file(records):
    next(each for each in records if each["type"] == "draft_change")["path"] = "b"


@pytest.mark.parametrize("change", [as_landed, as_landed_without_the_mark, of_another_file])
def test_a_decision_for_the_draft_allows_nothing_else(world, change):
    drafted(world, "touch a")
    statement = export(world)
    forge(world, statement, lambda records: None)
    verify(world)

    forge(world, statement, change)

    run = verify(world, status=5)
    assert "has no earlier decision" in run.stdout + run.stderr


@pytest.mark.parametrize("policy, mode", [
    ({"modes": ["code"]}, "draft"), ({"modes": ["plan", "review", "auto"]}, "review"),
    ({"unattended": {"maxPermissionMode": "draft"}}, "draft")])
def test_policy_chooses_the_default_mode(world, model, policy, mode):
    world.policy({"version": 1, **policy}, "user")
    model.script(say("Done."))
    assert world.run(model, status=0).one("run_start")["mode"] == mode


def test_an_unattended_run_can_be_held_to_drafts(world):
    world.policy({"version": 1, "unattended": {"maxPermissionMode": "draft"}}, "user")
    assert "maxPermissionMode: draft" in world.exec("touch a", "--mode", "auto", status=3).stderr
    world.exec("touch a", status=0)
    assert not world.exists("a") and listed(world)[0]["files"] == ["a"]


def test_policy_explain_judges_the_landing_and_says_so(world):
    run = world.holdfast("policy", "explain", "write", "a", status=0)
    assert run.stdout.startswith("ask:") and "goes into the draft unasked" in run.stderr
    assert world.holdfast("policy", "explain", "--mode", "review", "write", "a", status=0).stderr == ""


def age(world, days):
    then = time.time() - days * 24 * 3600
    for folder in world.state.glob("drafts/*/*"):
        for path in [folder, *folder.iterdir()]:
            os.utime(path, (then, then))


def kept(world):
    return sorted(path.name for path in world.state.glob("drafts/*/*"))


def end_a_run_elsewhere(world):
    world.exec("true", "-C", world.outside, status=0)


def test_only_a_draft_without_source_is_pruned_after_undo_days(world, model):
    world.commit({".gitignore": "build/\n"})
    world.configure({"undo": {"days": 30}})
    source = turn(world, model, "a")
    drafted(world, "mkdir build; touch build/o")
    age(world, 29)
    end_a_run_elsewhere(world)
    assert kept(world) == [source, "exec"]

    # A command that only reads it is a use too.
    age(world, 31)
    drafted(world, "cat build/o")
    assert kept(world) == [source, "exec"]

    age(world, 3000)
    end_a_run_elsewhere(world)
    assert kept(world) == [source]


def test_a_damaged_draft_is_never_pruned(world):
    drafted(world, "touch a")
    next(world.state.glob("drafts/*/exec/manifest")).write_text("holdfast-draft 99\n")
    age(world, 3000)
    end_a_run_elsewhere(world)
    assert kept(world) == ["exec"]


def test_a_draft_that_is_open_is_not_pruned(world, model, terminal):
    world.commit({".gitignore": "build/\n"})
    model.script(call("shell", command="mkdir build; touch build/o"), say("Built."))
    screen = terminal(*model.flags, "Go.")
    screen.wait_for("Built.", "Ready")
    age(world, 3000)
    end_a_run_elsewhere(world)
    assert len(kept(world)) == 1

    screen.send("/quit")
    screen.wait_for_exit()
    end_a_run_elsewhere(world)
    assert kept(world) == []


def test_a_draft_outlives_its_conversation_and_its_logs(world, model):
    turn(world, model, "a")
    listed(world)
    assert "pruned" in world.holdfast("report", "prune", "--keep", "1", status=0).stdout
    for name in ["sessions", "journal", "undo"]:
        shutil.rmtree(world.state / name)
    land(world)
    assert world.read("a") == "new\n"


def test_drafts_follow_a_renamed_folder_and_go_to_no_other(world, model):
    first = turn(world, model, "a")
    drafted(world, "touch b")
    renamed = world.workspace.rename(world.root / "renamed")
    other = world.holdfast("drafts", "--json", cwd=world.outside, status=0)
    assert json.loads(other.stdout) == []
    assert f"The draft {first} was made in {world.workspace}, which is no longer there" in other.stderr

    world.exec("test -e b", "--mode", "draft", cwd=renamed, status=0)
    land(world, first, cwd=renamed)

    assert (renamed / "a").exists() and [each["id"] for each in listed(world, cwd=renamed)] == ["exec"]
    assert world.holdfast("drafts", cwd=world.outside, status=0).stderr == ""


def test_a_draft_stays_with_its_path_if_another_folder_takes_that(world):
    drafted(world, "touch a")
    backup = world.workspace.rename(world.root / "backup")
    shutil.copytree(backup, world.workspace)

    assert f"when this folder was {world.workspace}" in world.holdfast("drafts", cwd=backup, status=0).stderr
    assert listed(world)[0]["files"] == ["a"]


def test_a_draft_with_only_a_commit_is_kept_follows_its_folder_and_lands(world):
    drafted(world, "git commit --quiet --allow-empty --message Drafted")
    age(world, 3000)
    end_a_run_elsewhere(world)
    world.workspace = world.workspace.rename(world.root / "renamed")

    assert "Drafted" in listed(world)[0]["git"] and "Drafted" not in world.git("log")
    run = world.holdfast("drafts", "diff", status=0)
    assert run.stdout == "" and "changes to git" in run.stderr
    land(world)
    assert "Drafted" in world.git("log") and listed(world) == []


def test_yes_does_not_cover_a_guarded_path_that_is_only_in_a_commit(world):
    drafted(world, "git switch -qc side && echo x > .envrc && git add .envrc && git commit -qm Side && "
                   "git switch -q main")

    assert ".envrc is guarded" in land(world, status=3).stderr
    assert "side" not in world.git("branch")

    land(world, "--with", ".envrc")
    assert world.git("show", "side:.envrc") == "x\n"
    export(world)
    verify(world)


def test_a_terminal_is_shown_a_commit_before_it_lands(world, terminal):
    drafted(world, "echo committed-text > a && git add a && git commit -qm Subject && echo other-text > a")
    terminal("drafts", "land").wait_for("committed-text", "other-text", "Subject", "Land it?")


def test_a_part_of_a_draft_is_dropped_and_the_rest_stays(world):
    world.write("kept.txt", "mine\n")
    drafted(world, "mkdir sub && echo a > sub/a && echo b > b && echo theirs > kept.txt")

    world.holdfast("drafts", "drop", "--yes", "--only", "sub", "--only", "kept.txt", status=0)

    assert [entry["files"] for entry in listed(world)] == [["b"]]
    assert drafted(world, "cat kept.txt b; ls -d sub 2>/dev/null || true") == "mine\nb\n"
    assert "holds nothing there" in world.holdfast("drafts", "drop", "--yes", "--only", "sub", status=2).stderr


def test_git_settings_that_hold_only_in_a_draft_are_listed_and_can_be_dropped(world):
    world.commit({"a": ""})
    world.exec("git config user.name ghost", status=0)
    assert "in its git directory only: " in world.holdfast("drafts", status=0).stdout
    assert "user.name" in listed(world)[0]["draft_only"][0]

    world.holdfast("drafts", "drop", "--yes", status=0)

    assert listed(world) == [] and "ghost" not in world.exec("git config user.name; true", status=0).stdout


def test_picking_an_ignored_folder_approves_no_guarded_file_in_it(world):
    world.commit({".gitignore": "build/\n"})
    drafted(world, "mkdir build && touch build/a.o build/.envrc")

    assert "build/.envrc is guarded" in land(world, "--with", "build", status=3).stderr
    assert not world.exists("build")

    land(world, "--with", "build", "--with", "build/.envrc")
    assert world.exists("build/a.o") and world.exists("build/.envrc")


def test_picked_output_that_the_person_has_too_says_why_it_does_not_land(world):
    world.commit({".gitignore": "build/\n"})
    world.write("build/a.o", "old\n")
    drafted(world, "echo new > build/a.o")
    world.write("build/a.o", "new\n")

    assert "build has nothing that differs from yours" in land(world, "--with", "build", status=1).stderr


@pytest.mark.parametrize("op", ["land", "drop"])
def test_a_draft_waits_for_a_command_that_began_before_it_held_anything(world, op):
    first = world.start("exec", "--mode", "draft", "--", "sh", "-c", "echo > first; echo up; sleep 600")
    wait_until(lambda: "up" in first.stdout)
    drafted(world, "echo > second")
    assert "a command is running in this draft" in world.holdfast("drafts", op, "--yes", status=1).stderr
    first.signal(signal.SIGKILL)
    wait_until(lambda: world.holdfast("drafts", op, "--yes").status == 0)
    assert world.exists("second") == (op == "land")
