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


@pytest.mark.parametrize("later", ["undo", "step"])
def test_a_change_does_not_return_over_what_has_happened_in_the_draft_since(world, later):
    world.commit({"a": LINES})
    drafted(world, "sed -i s/^2$/two/ a")
    apply(world, patch_of(world))
    assert held(world) == []
    if later == "undo":
        world.holdfast("undo", status=0)
    else:
        drafted(world, "sed -i s/^19$/nineteen/ a")

    world.write("a", LINES)

    assert drafted(world, "grep '[a-z]' a; true") == ("nineteen\n" if later == "step" else "")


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
