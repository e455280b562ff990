"""Undo beside builds: output never blocks it, and make is right afterwards."""
import os
import re
import subprocess
import time

import pytest

from test_undo import undo

pytestmark = pytest.mark.sandbox

MAIN = '#include "config.h"\nint main(void) { return 10 * M + N; }\n'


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


def test_an_ignored_file_of_the_persons_that_is_left_can_still_be_had(world):
    world.commit({".gitignore": "local.json"})
    world.write("local.json", "mine")
    world.exec("echo default > local.json", status=0)
    world.write("local.json", "default and more")
    copy = re.search(r"What local.json held before is in (\S+)\.$", undo(world).stderr, re.MULTILINE)[1]
    assert world.read(copy) == "mine" and world.read("local.json") == "default and more"


@pytest.fixture
def program(world):
    """Returns a function that builds it outside and gives its exit status, which is 10 times M and then N."""
    world.commit({".gitignore": "config.h\n*.o\n", "README": "", "m.c": "#define M 1\n" + MAIN,
                  "Makefile": "prog: m.o\n\tcc -o prog m.o\nm.o: m.c config.h\n\tcc -c m.c\n"})
    world.write("config.h", "#define N 1\n")

    def build():
        outside(world, "make")
        return subprocess.run(world.path("prog")).returncode
    assert build() == 11
    return build


def test_an_ignored_input_that_undo_brings_back_is_built_again(world, program):
    world.exec("sed -i s/1/2/ config.h", status=0)
    assert program() == 12
    undo(world)
    assert program() == 11


@pytest.mark.parametrize("later", ["README", "dev.o"])
def test_compiled_output_stays_stale_whatever_was_written_since(world, program, later):
    world.write("m.c", "#define M 2\n" + MAIN)
    world.exec("make", status=0)
    world.write(later, "more")
    undo(world)
    assert program() == 21


def test_undo_does_not_make_an_unrelated_stale_program_look_fresh(world, program):
    world.write("config.h", "#define N 2\n")
    world.exec("echo more >> README", status=0)
    undo(world)
    assert program() == 12


@pytest.mark.parametrize("existed", [True, False])
def test_a_database_whose_journal_holds_later_commits_is_not_undone(world, existed):
    def sql(script, ending="db.close()"):
        code = f'import os, sqlite3; db = sqlite3.connect("app.db"); db.executescript("{script}"); {ending}'
        return f"python3 -c '{code}'"

    if existed:
        outside(world, sql("create table old (n)"))
    world.exec(sql("pragma journal_mode=wal; create table t (n)"), status=0)
    os.utime(world.path("app.db"), (time.time() - 1,) * 2)
    outside(world, sql("insert into t values (1)", "os._exit(0)"))

    assert "app.db-wal holds later commits" in undo(world, status=1).stderr

    outside(world, sql("", 'assert db.execute("select * from t").fetchall()'))
