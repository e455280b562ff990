"""The overlay through the whole program. What is harvested from it is tested in unit/test_transaction.c."""
import pytest

from support import call, say, wait_until

pytestmark = pytest.mark.sandbox


@pytest.mark.parametrize("script, lands", [("touch -d @1000 a", True), ("echo new >a; touch -d @1000 a", False)])
def test_a_mere_touch_lands_without_asking(world, model, script, lands):
    world.commit({"a": "old\n"})
    model.script(call("shell", command=script), say("Done."))
    world.run(model, "--mode", "review")
    assert world.read("a") == "old\n" and (world.path("a").stat().st_mtime == 1000) == lands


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
