"""The git tools answer for the draft, as git in a command does, and see no more of it than a command."""
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from support import call, say, wait_until
from support.places import PREFIX
from support.programs import has_ended, parent_of, process_of, running
from support.waiting import PATIENCE
import test_git_withheld as withheld
from test_draft_git import NEWER_GIT
from test_git_agreement import prepare
from test_sandbox import build_inside

pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(sys.platform != "linux", reason="drafts are Linux's")]

HELPERS = PREFIX / "libexec/holdfast"
QUESTIONS = {
    "git status --short --branch": call("git_status"),
    "git diff": call("git_diff"),
    "git diff --cached": call("git_diff", staged=True),
    "git diff HEAD": call("git_diff", revision="HEAD"),
    "git log --abbrev=10 --format='%h %as %an: %s'": call("git_log"),
}


def shell(command):
    return call("shell", command=command)


def play(world, model, *steps, **options):
    model.script(*steps, say("Done."))
    world.run(model, "--mode", "draft", status=0, **options)
    assert len(model.tool_results) == len(steps)
    return model.tool_results


def compare(world, model, *steps, **options):
    """Takes the steps, requires each tool to say what git says in a command, and returns the tools' answers."""
    commands = [shell(f"echo '<'; {command}; echo '>'") for command in QUESTIONS]
    results = play(world, model, *steps, *QUESTIONS.values(), *commands, **options)[len(steps):]
    ours = [re.sub("No changes.\n|No differences.\n", "", each) for each in results[:len(QUESTIONS)]]
    assert ours == [re.search(r"<\n(.*)>\n", each, re.S)[1] for each in results[len(QUESTIONS):]]
    return ours


def real_state(world):
    return [world.git("status", "--short", "--branch"), world.git("diff", "HEAD"), world.git("for-each-ref")]


# What the person has, what a command does in the draft, and a line of the status that follows.
WORK = {
    "files": ("mkdir d; echo one | tee d/x d/y > m; save",
              "echo two > a; rm z; echo new > n; chmod +x m; rm -r d; mkdir -p e/f; ln -s ../a e/f/link", " D d/x"),
    "renamed folder": ("mkdir pkg; seq 9 > pkg/x; save", "mv pkg lib", "?? lib/"),
    "file for folder": ("mkdir d; echo one > d/x; save", "rm -r d a; echo file > d; mkdir a; touch a/x", " D a"),
    "ignore rules": ("echo '*.o' > .gitignore; touch old.o; save", "echo 'out/' > .gitignore; mkdir out; touch out/x",
                     "?? old.o"),
    "both sides": ("echo mine > z; echo staged > s; git add s", "echo two > a", "A  s"),
    "staged": ("", "echo two > a; git add a; echo three > a; git mv z y", "MM a"),
    "only git": ("echo two > a", "git add a", "M  a"),
    "commits": ("git gc -q", "echo two > a; git commit -qam Second; git switch -qc topic; git rm -q z; "
                "git commit -qm Third; touch new", "## topic"),
    "stash": ("echo two > a; touch new", "git stash -q", "?? new"),
    "merge under way": ("git switch -qc side; echo side > a; save; git switch -q main; echo main > a; save",
                        "git merge -q side", "UU a"),
}


@pytest.mark.parametrize("name", WORK)
def test_the_tools_agree_with_git_in_a_command(world, model, name):
    setup, script, line = WORK[name]
    prepare(world, setup)
    before = real_state(world)
    status = compare(world, model, shell(script))[0]
    assert line in status.splitlines() and status != before[0] and real_state(world) == before


def test_a_file_tools_edit_shows_at_once_and_so_does_the_persons(world, model):
    world.commit({"a": "one\n", "z": "one\n"})

    def meanwhile(request):
        world.write("saved", "mine\n").rename(world.path("z"))
        return call("git_diff")

    results = play(world, model, call("git_status"), call("write_file", path="d/new", content="x"),
                   call("read_file", path="a"), call("write_file", path="a", content="two\n"), call("git_status"),
                   meanwhile, call("git_status", path="d/new"))
    assert "No changes" in results[0] and results[4] == "## main\n M a\n?? d/\n"
    assert re.findall(r"(?m)^\+(\w+)", results[5]) == ["two", "mine"] and "?? d/new" in results[6]
    assert world.read("a") == "one\n"


def test_a_linked_work_tree_is_seen_through_its_draft(world, model):
    prepare(world, f"git worktree add -q {world.outside}/side")
    status, *_, log = compare(world, model, shell("echo two > z; git commit -qam Second; echo two > a"),
                              cwd=world.outside / "side")
    assert status == "## side\n M a\n" and "Second" in log and "Second" not in world.git("log", "side")
    assert (world.outside / "side/a").read_text() == "one\n"


@pytest.mark.skipif(not NEWER_GIT.exists(), reason="scripts/test installs a git with reftable")
def test_a_reftable_is_read_through_the_draft(world, model):
    world.env["PATH"] = f"{NEWER_GIT}:{world.env['PATH']}"
    shutil.rmtree(world.path(".git"))
    world.git("init", "-q", "--ref-format=reftable")
    world.git("config", "maintenance.auto", "false")
    world.commit({"a": "one\n"})
    real, _, status, log = play(world, model, call("git_status"),
                                shell("git switch -qc topic; echo two > a; git commit -qam Second; rm a"),
                                call("git_status"), call("git_log"))
    assert real.startswith("## main\n") and status.startswith("## topic\n D a\n") and "Second" in log


def test_a_submodule_is_seen_through_the_draft(world, model):
    prepare(world, "submodule sub")
    _, dirty, inner, _, moved, log = play(
        world, model, shell("echo two > sub/file"), call("git_status"), call("git_diff", path="sub/file"),
        shell("git -C sub commit -qam Second"), call("git_status"), call("git_log", path="sub/"))
    assert " m sub\n" in dirty and "+two\n" in inner and moved == "## main\n M sub\n" and "Second" in log
    assert world.read("sub/file") == "one\n" and not world.git("status", "--short")


def test_the_persons_commit_does_not_look_like_an_edit_and_the_header_keeps_their_branch(world, model):
    def meanwhile(request):
        world.commit({"z": "mine\n"})
        return call("git_status")

    world.commit({"a": "one\n", "z": "one\n"})
    model.script(shell("echo two > a; git commit -qam Second"), meanwhile, call("git_log"),
                 shell("git switch -qc topic"), call("git_status"), say("Done."))
    run = world.run(model, "--mode", "draft", status=0)
    _, status, log, _, switched = model.tool_results
    assert status == "## main\nNo changes.\n" and switched.startswith("## topic\n")
    assert log.splitlines()[0].endswith("Second") and world.git("rev-parse", "--short=10", "HEAD").strip() in log
    assert run.one("turn_end")["head"] == {"branch": "main"}


@pytest.mark.parametrize("folder", [".", "inner"])
def test_a_repository_that_only_the_draft_has_answers(world, model, folder):
    if folder == ".":
        shutil.rmtree(world.path(".git"))
    script = f"git init -q -b fresh {folder}; cd {folder}; touch a b; git add a; git commit -qm Herring"
    before, _, status, log = play(world, model, call("git_log"), shell(script), call("git_status", path=f"{folder}/"),
                                  call("git_log", path=f"{folder}/a"))
    assert ("not a git repository" in before) == (folder == ".") and not world.exists(f"{folder}/.git")
    assert status.startswith("## fresh\n?? " + os.path.normpath(f"{folder}/b")) and "Herring" in log


def test_the_persons_settings_apply_and_the_state_folder_may_be_behind_a_link(world, model):
    prepare(world, "mkdir -p ~/.config/git; echo '*.tmp' > ~/.config/git/ignore")
    (world.outside / "st:ate,").mkdir()
    (world.home / "link").symlink_to(world.outside / "st:ate,")
    results = play(world, model, call("write_file", path="x.tmp", content="x"), shell("touch y"), call("git_status"),
                   env={"XDG_STATE_HOME": str(world.home / "link")})
    assert results[2] == "## main\n?? y\n" and not world.exists("y")


@pytest.mark.parametrize("hidden", [True, False])
@pytest.mark.parametrize("owner", ["person", "draft"])
def test_git_cannot_open_a_hidden_file_of_either_side(world, model, owner, hidden):
    """The repository names the file as an ignore list, so the status tells whether git has read it."""
    name = ".env" if hidden else "list"
    prepare(world, f"git config core.excludesFile {name}" + (f"; echo swordfish > {name}" if owner == "person" else ""))
    script = "touch swordfish" + (f"; echo swordfish > {name}" if owner == "draft" else "")
    status = play(world, model, shell(script), call("git_status"))[1]
    assert ("?? swordfish" in status) == ("core.excludesfile" in status) == hidden and ".env" not in status


@pytest.mark.parametrize("denied", [True, False])
def test_denied_content_stays_out_of_a_diff_of_the_draft(world, model, denied):
    world.commit({"private/key": "old\n", "a": "one\n"})
    world.write("private/key", "swordfish\n")
    world.policy({"paths": {"deny": ["private/" if denied else "other/"]}}, "user")
    diff = play(world, model, shell("echo two > a; git commit -qm Second a"), call("git_diff", revision="HEAD~"))[1]
    assert "+two\n" in diff and ("swordfish" in diff) == (not denied) and ("left out" in diff) == denied


@pytest.mark.parametrize("denied", [True, False])
@pytest.mark.parametrize("route", withheld.ROUTES)
def test_no_route_leads_git_through_a_draft_into_a_denied_repository(world, model, route, denied):
    script, path = withheld.ROUTES[route]
    withheld.prepare(world, script)
    withheld.deny(world, "private/" if denied else "other/")
    play(world, model, call("write_file", path="new", content="x"), call("git_diff", commit="x", path=path),
         call("git_log", revision="x", path=path))
    assert [model.saw(word) for word in ("swordfish", "marlin", "herring")] == [not denied] * 3


def test_helpers_in_the_workspace_are_not_the_ones_that_mount_the_draft(world, model):
    program = build_inside(world)

    def swap(request):
        for name in ("holdfast-sandbox", "holdfast-git"):
            world.path(f"build/libexec/holdfast/{name}").unlink()
            world.write(f"build/libexec/holdfast/{name}", f"#!/bin/sh\n: >{world.outside}/ran\n", 0o755)
        return call("git_status")

    results = play(world, model, call("write_file", path="new", content="x"), swap, program=program)
    assert results[1] == "## main\n?? new\n" and not (world.outside / "ran").exists()


def workers(run):
    """The tree worker and its deputy."""
    found = running(run.pid, "holdfast-tree")
    deputy, = [pid for pid in found if parent_of(pid) in found]
    return parent_of(deputy), deputy


def test_only_a_draft_needs_the_deputy_and_without_it_the_real_tree_does_not_answer(world, model):
    def kill_deputy(request):
        wait_until(lambda: runs)
        deputy = workers(runs[0])[1]
        os.kill(deputy, signal.SIGKILL)
        wait_until(lambda: has_ended(deputy))
        return call("git_status")

    runs = []
    model.script(kill_deputy, call("write_file", path="new", content="x"), call("git_status"), say("Done."))
    runs.append(world.start_run(model, "--mode", "draft"))
    runs[0].wait()
    assert "No changes" in model.tool_results[0]
    assert "cannot have the draft mounted" in model.tool_results[2]


@pytest.mark.parametrize("ending", ["interrupt", "death of the worker"])
def test_a_reader_that_waits_for_ever_ends_with_its_question(world, model, ending):
    def block(request):
        os.mkfifo(world.path(".git/info/attributes"))
        return call("git_diff")

    world.commit({"a": "one\n"})
    model.script(shell("echo two > a"), block, say("Done."))
    run = world.start_run(model, "--mode", "draft")
    stage = process_of(run.pid, "holdfast-sandbox", "view")
    reader = process_of(stage, "holdfast-git")
    if ending == "interrupt":
        run.signal(signal.SIGINT)
    else:
        os.kill(workers(run)[0], signal.SIGKILL)
    wait_until(lambda: has_ended(stage) and has_ended(reader))
    run.wait()


class Stage:
    """holdfast-sandbox view, with a script in place of the reader. The job is the script's command."""

    def __init__(self, world):
        self.world, self.layers, self.helpers = world, world.outside / "layers", world.outside / "helpers"
        world.write(self.helpers / "holdfast-git", '#!/bin/sh\neval "$1"\n', 0o755)
        world.write(self.layers / "layer/file", "drafted")
        world.write(world.outside / "private/file", "swordfish")
        world.write("file", "real")

    def ask(self, job, target, *sources):
        def fields(*pairs):
            return "".join(f"{len(str(value)) + 1}:{tag}{value}" for tag, value in pairs)

        work = self.world.workspace
        terms = fields(("g", work / ".git"), ("r", work), ("f", work), ("f", self.helpers), ("l", self.layers))
        request = fields(("j", job), ("t", target), *(("s", each) for each in sources))
        done = subprocess.run(["sh", "-c", 'exec "$@" 3>&2 2>/dev/null', "sh", HELPERS / "holdfast-sandbox", "view",
                               self.helpers, terms, request], capture_output=True, text=True, timeout=PATIENCE)
        return done.stdout, done.stderr


def test_the_stage_mounts_nothing_that_its_terms_do_not_name(world):
    stage, work, private = Stage(world), world.workspace, world.outside / "private"
    read = f"cat {work}/file"
    (stage.layers / "link").symlink_to(private)
    world.path("link").symlink_to(private)
    assert stage.ask(read, work, stage.layers / "layer", work) == ("drafted", "0")
    assert stage.ask(read, work, stage.layers / "layer") == ("drafted", "0")
    for source in (private, f"{stage.layers}/../private", stage.layers / "link", work / "link"):
        for sources in ([source], [source, work]):
            text, outcome = stage.ask(read, work, *sources)
            assert not text and outcome.startswith("!") and str(source) in outcome
    for target in (private, f"{work}/..", work / "link"):
        assert stage.ask(read, target, stage.layers / "layer")[1].startswith("!")


def test_what_the_stage_starts_can_only_read_the_workspace(world):
    stage, work = Stage(world), world.workspace
    for job in (f"cat {world.outside}/private/file", f"cat {stage.layers}/layer/file", f"echo x > {work}/new",
                f"echo x > {world.outside}/new", "unshare -U true"):
        assert stage.ask(job, work, stage.layers / "layer", work) == ("", "1"), job
        subprocess.run(["sh", "-c", job], check=True, capture_output=True)


def test_a_folder_that_is_renamed_in_a_draft_lands_later_as_a_rename(world, terminal, model):
    world.commit({f"pkg/{name}": name for name in ("a", "b", "c")})
    old = [world.path(name).stat().st_ino for name in ("pkg", "pkg/a")]
    model.script(shell("mv pkg lib"), shell("echo more >> lib/b; rm lib/c; touch lib/d"), say("Done."))
    screen = terminal(*model.flags, "--mode", "draft")
    screen.wait_for("Ready")
    screen.send("Go on.")
    screen.wait_for("Done.", "lib/d")
    assert not world.exists("lib")
    screen.answer("y")
    wait_until(lambda: world.exists("lib/d"))
    assert [world.path(name).stat().st_ino for name in ("lib", "lib/a")] == old
    assert sorted(os.listdir(world.path("lib"))) == ["a", "b", "d"] and world.read("lib/b") == "bmore\n"
