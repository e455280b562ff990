"""Undo beside builds: output never blocks it, and make is right afterwards."""
import os
import subprocess
import time

import pytest

from test_undo import undo

pytestmark = pytest.mark.sandbox


def outside(world, script):
    subprocess.run(["sh", "-ec", script], cwd=world.workspace, env=world.env, check=True, stdout=subprocess.DEVNULL)


def built(world, ignored, output="out"):
    """A project that was built a while ago."""
    world.commit({".gitignore": ignored, "Makefile": f"{output}: in\n\tcp in {output}\n", "in": "one", "other": ""})
    outside(world, "make")
    for age, name in enumerate([output, "in", "other", "Makefile", ".gitignore"]):
        os.utime(world.path(name), (time.time() - 100 - age,) * 2)


@pytest.mark.parametrize("output", ["ignored", "untracked", "tracked"])
@pytest.mark.parametrize("command", ["make", "rm out"])
def test_output_that_undo_brings_back_does_not_look_fresh(world, output, command):
    built(world, "out" if output == "ignored" else "")
    if output == "tracked":
        world.commit()
    world.write("in", "two")
    untouched = world.path("other").stat().st_mtime_ns
    world.exec(command, status=0)

    undo(world)

    assert world.read("out") == "one" and world.path("other").stat().st_mtime_ns == untouched
    outside(world, "make")
    assert world.read("out") == "two"


@pytest.mark.parametrize("ignored, output", [("out", "out"), ("", "out"), ("", "../outside/out")])
def test_a_source_that_undo_brings_back_is_built_again(world, ignored, output):
    built(world, ignored, output)
    world.exec("printf two > in", status=0)
    outside(world, "make")
    assert world.read(output) == "two"
    os.utime(world.path(output), (time.time() - 0.001,) * 2)

    undo(world)

    outside(world, "make")
    assert world.read(output) == "one"


@pytest.mark.parametrize("ignored", ["__pycache__/", ""])
@pytest.mark.parametrize("compiled_before", [True, False])
def test_bytecode_that_both_sides_rebuilt_does_not_block_undo(world, ignored, compiled_before):
    world.commit({".gitignore": ignored, "lib.py": "".join(f"v{n} = {n}\n" for n in range(9))})
    if compiled_before:
        outside(world, "python3 -c 'import lib'")
    world.exec("sed -i 's/v0 = 0/v0 = 100/' lib.py; python3 -c 'import lib'", status=0)
    outside(world, "echo 'mine = 1' >> lib.py; python3 -c 'import lib'")

    assert "__pycache__/lib" in undo(world).stderr

    outside(world, "python3 -c 'import lib; assert (lib.v0, lib.mine) == (0, 1)'")


def test_a_folder_of_output_stays_whole_but_the_persons_ignored_files_come_back(world):
    world.commit({".gitignore": "out/"})
    world.write("out/mine", "old")
    world.exec("rm out/mine; echo 1 | tee out/index out/part", status=0)
    world.write("out/index", "2")

    undo(world)

    assert sorted(os.listdir(world.path("out"))) == ["index", "mine", "part"] and world.read("out/index") == "2"


def test_an_old_journal_is_not_put_beside_a_database_that_has_moved_on(world):
    world.commit({".gitignore": "app.db*"})
    world.write("app.db", b"\0one")
    world.write("app.db-wal", b"\0pages")
    world.exec("printf '\\0two' > app.db; rm app.db-wal", status=0)
    world.write("app.db", b"\0three")
    undo(world)
    assert not world.exists("app.db-wal") and world.read("app.db") == "\0three"
