"""The overlay through the whole program. What is harvested from it is tested in unit/test_transaction.c."""
import os
import tempfile

import pytest

from support import call, say, wait_until
from support.world import remove_tree

pytestmark = pytest.mark.sandbox


@pytest.mark.parametrize("script, lands", [("touch -d @2100000000 a", True),
                                           ("echo new >a; touch -d @2100000000 a", False)])
def test_a_mere_touch_lands_without_asking(world, model, script, lands):
    world.commit({"a": "old\n"})
    model.script(call("shell", command=script), say("Done."))
    world.run(model, "--mode", "review")
    assert world.read("a") == "old\n" and (world.path("a").stat().st_mtime == 2100000000) == lands


def test_a_workspace_that_holds_the_state_folder_keeps_it_hidden_and_its_caches_lasting(world):
    world.exec("echo kept >~/.cache/mark; echo made >file", cwd=world.home, status=0)
    run = world.exec(f"cat ~/.cache/mark file; ls {world.state}", cwd=world.home)
    assert run.stdout == "kept\nmade\n" and "Permission denied" in run.stderr


def test_the_next_start_removes_the_layers_of_a_run_that_was_killed(world):
    world.write("a", "old")
    run = world.start("exec", "--", "sh", "-c", "echo new >a; sleep 600")
    wait_until(lambda: list(world.state.glob("scratch/*/layer-*/upper/a")))
    run.process.kill()
    run.wait()
    world.exec("true", status=0)
    assert world.read("a") == "old" and not list(world.state.glob("scratch/*/layer-*"))


def test_a_touch_carries_nothing_but_the_time_and_is_logged_but_is_no_step(world):
    world.commit({"a": "old\n"})
    world.exec("echo made >b", status=0)
    world.path("a").chmod(0o2755)
    os.setxattr(world.path("a"), "user.mine", b"1")
    before = world.path("a").stat()
    marking = "python3 -c \"import os; os.setxattr('a', 'user.other', b'2'); os.removexattr('a', 'user.mine')\""
    world.exec(f"{marking} && touch -d @2100000000 a", "--mode", "review", status=0)
    after = world.path("a").stat()
    assert (after.st_mtime, after.st_ino, after.st_mode) == (2100000000, before.st_ino, before.st_mode)
    assert os.listxattr(world.path("a")) == ["user.mine"]
    assert world.audit("file_change", path="a", touched=True)
    world.holdfast("undo", status=0)
    assert not world.exists("b")


def test_a_touch_is_named_on_the_screen(world, model, terminal):
    world.commit({"file": "x"})
    screen = terminal(*model.flags, "--mode", "review")
    screen.wait_for("Ask anything")
    screen.send("!touch -d tomorrow file")
    screen.wait_for("landed changes to file times")


def test_a_policy_that_demands_transactions_gets_them(world):
    world.policy({"sandbox": {"atLeast": "transactions"}})
    assert not world.exec("touch made", status=0).stderr
    assert world.exists("made") and world.audit("exec_start", access="overlay")


def test_exec_warns_of_direct_mode(world):
    world.configure({"sandbox": "direct"})
    assert "cannot be undone" in world.exec("touch made", status=0).stderr


def test_the_state_folder_may_be_on_another_file_system(world):
    files = {f"src/{number}": str(number) for number in range(20)}
    world.commit(files)
    env = {"XDG_STATE_HOME": tempfile.mkdtemp(dir="/dev/shm")}
    try:
        world.exec("mv src lib; echo new >lib/0", env=env, status=0)
        assert world.read("lib/0") == "new\n" and not world.exists("src")
        world.holdfast("undo", env=env, status=0)
        assert not world.git("status", "--porcelain")
    finally:
        remove_tree(env["XDG_STATE_HOME"])
