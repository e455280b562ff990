"""A passing state of the person's tree, such as a stash, costs the draft nothing."""
import subprocess

import pytest

from support import call, say
from support.drafts import drafted, held, land

pytestmark = pytest.mark.sandbox

LINES = "".join(f"{number}\n" for number in range(1, 21))


def patch_of(world):
    return world.holdfast("drafts", "diff", status=0).stdout


def apply(world, patch, *flags):
    subprocess.run(["git", "apply", *flags], input=patch, text=True, cwd=world.workspace, check=True)


def test_what_the_draft_cleaned_up_is_gone_again_after_a_stash_is_popped(world):
    world.commit({"a": LINES, "b": LINES})
    for name in ("a", "b", "notes/scratch"):
        world.write(name, LINES.replace("10\n", "10\nDEBUG\n"))
    drafted(world, "sed -i /DEBUG/d a b; sed -i s/^2$/two/ b; rm notes/scratch")
    patch = patch_of(world)

    world.git("stash", "-u")
    assert held(world) == ["b"]
    world.git("stash", "pop")

    assert patch_of(world) == patch
    land(world)
    assert (world.read("a"), world.read("b")) == (LINES, LINES.replace("\n2\n", "\ntwo\n"))
    assert not world.exists("notes/scratch")


def test_the_person_can_try_the_patch_and_take_it_out_again(world):
    world.commit({"a": LINES, "gone": "x\n"})
    drafted(world, "sed -i s/^2$/two/ a; rm gone; mkdir -p new/deep; echo n > new/deep/run; chmod +x new/deep/run; "
                   "ln -s a link")
    patch = patch_of(world)

    apply(world, patch)
    assert held(world) == []
    apply(world, patch, "-R")

    assert patch_of(world) == patch
    assert drafted(world, "sed -n 2p link; test -x new/deep/run && ls").split() == ["two", "a", "link", "new"]
    land(world)
    assert world.read("new/deep/run") == "n\n" and not world.exists("gone")


def test_a_change_that_the_person_took_over_and_reworded_stays_theirs(world):
    world.commit({"a": LINES})
    drafted(world, "sed -i s/^2$/two/ a")
    apply(world, patch_of(world))
    assert held(world) == []

    world.write("a", LINES.replace("\n2\n", "\nTWO\n"))

    assert (held(world), drafted(world, "sed -n 2p a")) == ([], "TWO\n")


@pytest.fixture
def taken_over(world):
    """The draft has let go of a change to `a`, which the person has made too."""
    world.commit({"a": LINES})
    drafted(world, "sed -i s/^2$/two/ a")
    apply(world, patch_of(world))
    assert held(world) == []


@pytest.mark.parametrize("later", ["undo", "landing"])
def test_a_change_does_not_return_after_an_undo_or_once_the_rest_has_landed(world, taken_over, later):
    if later == "undo":
        world.holdfast("undo", status=0)
    else:
        drafted(world, "touch b")
        land(world)

    world.write("a", LINES)

    assert drafted(world, "cat a") == LINES


def test_a_change_that_has_returned_does_not_land_by_itself(world, taken_over):
    world.write("a", LINES)

    world.exec("touch z", status=0)

    assert world.exists("z") and world.read("a") == LINES and held(world) == ["a"]


def test_a_step_that_is_taken_while_the_persons_work_is_stashed_costs_nothing(world):
    world.commit({"a": LINES, "b": LINES})
    for name in "ab":
        world.write(name, LINES.replace("10\n", "DEBUG\n"))
    drafted(world, "sed -i s/DEBUG/10/ a b; sed -i s/^2$/two/ b")

    world.git("stash")
    drafted(world, "sed -i s/^5$/five/ a b")
    world.git("stash", "pop")

    land(world)
    assert world.read("a") == LINES.replace("\n5\n", "\nfive\n")
    assert world.read("b") == world.read("a").replace("\n2\n", "\ntwo\n")


def test_a_run_that_goes_on_hears_of_the_passing_state_and_of_its_end(world, model):
    world.commit({"a": "old\n"})

    def write_then(text, command):
        def reply(request):
            world.write("a", text)
            return call("shell", command=command)
        return reply
    model.script(call("shell", command="echo new > a"), write_then("new\n", "cat a"), write_then("old\n", "cat ./a"),
                 say("Done."))
    assert world.run(model, status=0).result["draft"]["files"] == ["a"]
    assert model.tool_results[-1].startswith("new\n")
