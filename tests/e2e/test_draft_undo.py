"""Undo, redo and rewind of steps that are in a draft, or that landed from one."""
import json

import pytest

LINES = "".join(f"line {number}\n" for number in range(20))
LOOK = r"""find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
           find . -name .git -prune -o -type f -print | sort | xargs -r cksum"""


def edited(**changes):
    return "".join(changes.get(f"l{number}", f"line {number}") + "\n" for number in range(20))


def drafted(world, script, *flags):
    return world.exec(script, "--mode", "draft", *flags, status=0).stdout


def view(world):
    return drafted(world, LOOK)


def undo(world, *arguments, status=0):
    return world.holdfast("undo", *arguments, status=status)


def land(world, *flags):
    return world.holdfast("drafts", "land", "--yes", *flags, status=0)


@pytest.fixture
def project(world):
    world.commit({"a": LINES, "b": "b\n", "src/one": "1\n", "src/deep/two": "2\n", ".gitignore": "build/\n*.log\n"})
    world.write("build/old", "the person's\n")


STEPS = [
    "echo more >> a; chmod +x b; ln -s a link; mkdir -p new/inner; echo x > new/inner/x",
    "mkdir -p build/obj; echo 1 > build/obj/o; echo 1 > run.log; rm src/deep/two",
    "rm -r src new/inner; echo file > src; echo 2 > build/obj/o; rm build/old; echo again >> a",
    "rm -r build src link; mkdir -p src/deep build; echo 3 > src/deep/three; echo 3 > build/p; echo 2 >> run.log",
    "echo build/ > .gitignore; echo new/ >> .gitignore; echo y > new/y; chmod 700 src build",
    "rm .gitignore a; echo 4 > build/p",
]


@pytest.mark.parametrize("stride", [1, 2, 3, 6])
def test_each_step_in_a_draft_is_rolled_back_with_its_output(world, project, stride):
    views = []
    for step in STEPS:
        views.append(view(world))
        drafted(world, step)

    for wanted in views[::stride][::-1]:
        assert " in the draft: " in undo(world, str(stride)).stdout
        assert view(world) == wanted

    assert "nothing to undo" in undo(world, status=1).stderr
    assert world.git("status", "--porcelain") == "" and world.read("build/old") == "the person's\n"
    assert json.loads(world.holdfast("drafts", "--json", status=0).stdout) == []
