"""git_status, git_diff and git_log, in repositories of each format."""
import os
import re
import shutil
import sys

import pytest

from support import call, say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the git reader is built on Linux")

KINDS = {
    "plain": [],
    "sha256": [["init", "-q", "--object-format=sha256"], ["commit", "-q", "--allow-empty", "-m", "Start"]],
    "split index": [["config", "core.splitIndex", "true"]],
}


@pytest.fixture(params=KINDS)
def repository(world, request):
    if request.param == "sha256":
        shutil.rmtree(world.path(".git"))
    for command in KINDS[request.param]:
        world.git(*command)
    return world


def play(world, model, *steps, **options):
    model.script(*steps, say("Done."))
    world.run(model, status=None, **options)
    assert len(model.tool_results) == len(steps)
    return model.tool_results


def added(patch):
    return re.findall(r"^\+(?!\+\+)(.*)", patch, re.M)


def test_each_comparison_shows_its_own_changes(repository, model):
    world = repository
    world.commit({"a.txt": "first\n", "src/b.txt": "b\n"})
    world.write("a.txt", "second\n")
    world.git("commit", "-qam", "Second thoughts\n\nThe reason.")
    world.write("a.txt", "staged\n")
    world.git("add", "a.txt")
    world.write("src/b.txt", "loose\n")
    world.write("new/c.txt", "c\n")
    status, loose, staged, against, one, between, narrow, log, path_log = play(
        world, model, call("git_status"), call("git_diff"), call("git_diff", staged=True),
        call("git_diff", revision="HEAD~1"), call("git_diff", commit="HEAD"),
        call("git_diff", revision="HEAD~2", commit="HEAD"), call("git_diff", revision="HEAD", path="src"),
        call("git_log", count=2), call("git_log", path="src/b.txt"), cwd=world.path("src"))
    assert sorted(status.splitlines()[1:]) == [" M src/b.txt", "?? new/", "M  a.txt"] and status.startswith("## ")
    assert [added(each) for each in (loose, staged, against, one, between, narrow)] == [
        ["loose"], ["staged"], ["staged", "loose"], ["second"], ["second", "b"], ["loose"]]
    assert "Second thoughts\n\nThe reason." in one
    assert log.strip() == world.git("log", "-2", "--abbrev=10", "--format=%h %as %an: %s").strip()
    assert path_log.splitlines() == log.splitlines()[1:]
    assert len(world.audit("decision", verdict="allow", tool="git_diff")) == 6


def test_denied_content_is_withheld_under_any_name(repository, model):
    world = repository
    world.commit({"old.txt": "swordfish\n" * 9, "vault/key": "marlin\n", "open.txt": "herring\n"})
    world.git("mv", "old.txt", "vault/moved")
    world.git("commit", "-qm", "Move")
    world.write("vault/key", "marlin two\n")
    world.policy({"paths": {"deny": ["vault/"]}})
    blob = world.git("rev-parse", "HEAD:vault/key").strip()
    results = play(world, model, call("git_diff", commit="HEAD~1"), call("git_diff", commit="HEAD", path="old.txt"),
                   call("git_diff"), call("git_status"), call("git_diff", commit=blob),
                   call("git_diff", commit="HEAD:vault/key"))
    assert added(results[0]) == ["herring"] and "may not be read: 2" in results[0]
    assert not model.saw("swordfish") and not model.saw("marlin") and "vault" not in results[3]
    assert "no such commit" in results[4] and "must name one commit" in results[5]


@pytest.mark.parametrize("kind", ["worktree", "submodule", "shallow"])
def test_the_tools_work_in_other_kinds_of_checkout(world, model, kind):
    world.commit({"a.txt": "one\n"})
    folder = world.outside / "other"
    if kind == "worktree":
        world.git("worktree", "add", "-q", str(folder))
    else:
        world.git("clone", "-q", "--depth=1", f"file://{world.workspace}", str(folder))
    if kind == "submodule":
        world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(folder), "inner")
        folder = world.path("inner")
    (folder / "a.txt").write_text("two\n")
    status, diff, log = play(world, model, call("git_status"), call("git_diff"), call("git_log"), cwd=folder)
    assert status.splitlines()[1:] == [" M a.txt"] and added(diff) == ["two"]
    assert log.startswith(world.git("rev-parse", "HEAD")[:10])


def test_a_sparse_checkout_shows_no_false_deletions(world, model):
    world.commit({"in/a": "a\n", "out/b": "b\n"})
    world.git("sparse-checkout", "set", "in")
    status, diff = play(world, model, call("git_status"), call("git_diff"))
    assert not world.exists("out/b") and "No changes" in status and "No differences" in diff


def test_long_output_is_cut_and_says_so(world, model):
    world.commit({f"d/{number:03}": "line\n" * 200 for number in range(230)})
    diff, = play(world, model, call("git_diff", commit="HEAD"))
    assert len(diff) < 50_000 and "30 more changed files" in diff and "Cut at 48 KiB" in diff


def test_outside_a_repository_the_tools_say_so(world, model):
    assert "not a git repository" in play(world, model, call("git_log"), cwd=world.outside)[0]


def test_a_reader_that_hangs_does_not_hold_up_the_gate(world, model):
    os.mkfifo(world.path(".gitignore.d"))
    world.git("config", "include.path", "../.gitignore.d")
    model.script(call("git_status"))
    run = world.start_run(model)
    run.wait_for("decision", tool="git_status")
    run.signal(2)
    run.wait(4)
    assert run.one("error")["kind"] == "interrupted"


@pytest.mark.parametrize("held", [True, False])
def test_a_held_secret_is_masked_in_diffs_messages_and_names(repository, model, held):
    world, secret = repository, "sk-swordfish-0123456789"
    world.commit({"a": f"key={secret}\n"})
    world.git("commit", "-q", "--amend", "-m", f"Use {secret}")
    world.write("a", f"key={secret}\nmore\n")
    world.write(secret, "")
    results = play(world, model, call("git_diff"), call("git_diff", commit="HEAD"), call("git_log"), call("git_status"),
                   env={"GROQ_API_KEY": secret if held else None})
    assert all(("[masked:GROQ_API_KEY]" if held else secret) in result for result in results)
    assert model.saw(secret) != held
