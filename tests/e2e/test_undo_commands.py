"""Undo of what commands changed."""
import contextlib
import os
import signal

import pytest

from support import wait_until
from support.programs import has_ended, process_of
from test_undo import tree, undo

pytestmark = pytest.mark.sandbox

COMMIT = "echo new > file && git -c user.name=Test -c user.email=test@example.test commit -qam second"


def test_a_removed_tree_comes_back_with_one_command(world):
    world.commit({"src/a.c": "a", "src/deep/b.c": "b"})
    world.write("src/untracked", b"\0" * (5 << 20), 0o700)
    world.path("src/empty").mkdir(0o750)
    os.symlink("deep/b.c", world.path("src/link"))
    world.write(os.fsdecode(b"src/caf\xe9 %41\n"), "odd")
    before = tree(world)
    world.exec("rm -rf src", status=0)
    assert not world.exists("src")

    undo(world)

    assert tree(world) == before


def test_modes_renames_and_changes_of_kind_are_undone(world):
    world.commit({"run": "x", "old/file": "y", "to-folder": "z", "to-link/inner": "w", "to-file/inner": "v"})
    before = tree(world)
    world.exec("chmod 700 run && mv old new && rm -r to-* && mkdir to-folder && touch to-folder/a to-file && "
               "ln -s new to-link", status=0)
    assert tree(world) != before

    undo(world)

    assert tree(world) == before


def test_a_commit_is_undone_and_its_objects_stay(world):
    world.commit({"file": "old\n"})
    first = world.git("rev-parse", "HEAD")
    world.exec(COMMIT, status=0)
    second = world.git("rev-parse", "HEAD").strip()
    os.utime(world.path("file"), (1, 1))
    world.git("status")

    undo(world)

    assert world.git("rev-parse", "HEAD") == first and not world.git("status", "--porcelain")
    assert "new" in world.git("show", f"{second}:file")


def test_refs_that_have_moved_stay(world):
    world.commit({"file": "old\n"})
    world.exec(COMMIT, status=0)
    world.commit({"mine": "x"})
    third = world.git("rev-parse", "HEAD")

    assert "a ref has moved" in undo(world).stderr

    assert world.git("rev-parse", "HEAD") == third and world.git("status", "--porcelain").strip() == "M file"


@pytest.mark.parametrize("use, stays", [
    ("branch --list", False), ("checkout -q feat", True), ("worktree add -q ../w feat", True),
])
def test_a_new_branch_stays_once_it_is_checked_out(world, use, stays):
    world.exec("git branch feat", status=0)
    world.git(*use.split())
    assert ("checked out since" in undo(world).stderr) == stays
    assert ("feat" in world.git("branch", "--list")) == stays


def test_what_a_direct_command_changed_is_said_to_stay(world):
    world.configure({"sandbox": "reduced"})
    world.write("file", "old")
    world.exec("echo new > file", status=0)

    assert "cannot be undone: a direct command" in undo(world, status=1).stderr
    assert "nothing to undo" in undo(world, status=1).stderr


def test_a_new_repository_stays(world, model, terminal):
    screen = terminal(*model.flags, "--mode", "auto", size=(160, 100))
    screen.wait_for("Ask anything")
    screen.send("!git init -q --template= inner && echo x > inner/file")
    screen.wait_for("guarded")
    screen.answer("y")
    wait_until(lambda: world.audit("file_change", path="inner/file"))

    assert "A new repository stays" in undo(world).stderr

    assert os.listdir(world.path("inner")) == [".git"] and world.exists("inner/.git/HEAD")


def test_a_guarded_step_of_a_conversation_that_is_gone_is_undone_on_the_screen(world, model, terminal):
    first, second = (terminal(*model.flags, "--mode", "auto", size=(160, 60)) for _ in range(2))
    first.wait_for("Ask anything")
    first.send("!echo x > .envrc")
    first.wait_for("guarded")
    first.answer("y")
    first.wait_for("landed changes")
    assert "/undo any" in undo(world, status=3).stderr

    second.send("/undo any")
    second.wait_for("guarded")
    second.answer("y")

    second.wait_for("Undid")
    assert not world.exists(".envrc")


def test_a_commit_is_redone(world, model, terminal):
    world.commit({"file": "old\n"})
    world.exec(COMMIT, status=0)
    second = world.git("rev-parse", "HEAD")
    undo(world)
    assert world.git("rev-parse", "HEAD") != second
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")

    screen.send("/redo")

    screen.wait_for("Redid")
    assert world.git("rev-parse", "HEAD") == second and not world.git("status", "--porcelain")


def test_a_landing_that_is_killed_is_rolled_back_or_can_be_undone(world):
    for number in range(300):
        world.write(f"src/{number:03}", str(number))
    before = tree(world)
    run = world.start("exec", "--", "rm", "-rf", "src")
    worker = process_of(run.pid, "holdfast-tree")
    last = world.path("src/299")
    wait_until(lambda: not last.exists())
    run.signal(signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError):
        os.kill(worker, signal.SIGKILL)
    run.wait(None)
    wait_until(lambda: has_ended(worker))
    assert tree(world) != before

    result = undo(world, status=None)

    assert tree(world) == before
    assert result.status == 0 or "rolled back" in result.stderr
