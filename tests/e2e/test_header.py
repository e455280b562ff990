"""What the header and the status line say stays true."""
import pytest

from support import call, say


def header(name):
    return lambda screen: screen.splitlines()[0].endswith(f" on {name}")


@pytest.mark.sandbox
def test_the_header_follows_a_switch_that_lands_and_its_undo(terminal, model):
    model.script(call("shell", command="git switch -qc topic"), say("Switched."))
    screen = terminal(*model.flags, "--mode", "review", "Go.")
    assert header("main")(screen.wait_for("Proposes to land"))
    screen.answer("y")
    assert header("topic")(screen.wait_for("Switched."))
    screen.wait_for("Ready")
    screen.send("/undo")
    screen.wait_until(header("main"), "the old branch")


@pytest.mark.sandbox
@pytest.mark.parametrize("place", ["direct", "linked"])
def test_it_follows_a_direct_command_and_a_linked_worktree(terminal, world, model, place):
    if place == "direct":
        world.configure({"sandbox": "direct"})
    else:
        world.git("worktree", "add", "-qb", "side", world.outside / "linked")
    screen = terminal(*model.flags, "--mode", "auto", cwd=world.outside / "linked" if place == "linked" else ".")
    screen.wait_until(header("side" if place == "linked" else "main"), "the first branch")
    screen.send("!git switch -qc topic")
    screen.wait_until(header("topic"), "the new branch")


def test_a_switch_in_another_terminal_shows_by_the_next_prompt_and_to_a_watcher(terminal, world, model):
    model.script(say("One."), say("Two."))
    screen = terminal(*model.flags)
    screen.wait_until(header("main"), "the first branch")
    world.git("switch", "-q", "--detach")
    screen.send("Go.")
    detached = world.git("rev-parse", "HEAD")[:7] + " (detached)"
    assert header(detached)(screen.wait_for("One."))
    watcher = terminal("watch")
    watcher.wait_until(header(detached), "the commit")
    world.git("switch", "-qc", "other")
    screen.send("Again.")
    assert header("other")(watcher.wait_for("Two."))


def test_a_branch_that_cannot_be_read_is_not_named(world, model):
    model.script(say("One."), say("Two."))
    run = world.run(model, status=0)
    assert (run.one("run_start")["branch"], run.one("turn_start")["head"]) == ("main", {"branch": "main"})
    world.write(".git/HEAD", "ref: refs/heads/.invalid\n")
    assert world.run(model, status=0).one("turn_start")["head"] == {}
