"""scripts/run and scripts/test, on a stand-in project and with stand-ins for the package managers."""
import shutil
import sys

import pytest

from support import SOURCE

CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(stand_in C)
add_executable(holdfast main.c)
install(TARGETS holdfast RUNTIME DESTINATION bin)
"""
MAIN = r"""
#include <stdio.h>
#include <unistd.h>
int main(int count, char **words)
{
    char folder[4096];
    printf("%s\n%s\n%s\n%c\n", words[0], getcwd(folder, sizeof folder), words[1], getchar());
    return 7;
}
"""
TABLE = """\
# for probe apt dnf pacman brew
run   command:sh      present  present  present  present
run   command:absent  a1,a2    d        p        b
run   library:absent  linux    linux    linux    -
test  python:absent   t        t        t        t
"""
RECORDER = '#!/bin/sh\necho "${0##*/} $*" >> "$HOME/calls"\n'


@pytest.fixture
def checkout(world):
    """Has the real scripts, and a package table that asks for nothing."""
    folder = world.root / "a checkout"
    shutil.copytree(SOURCE / "scripts", folder / "scripts")
    world.write(folder / "scripts/lib/packages.txt", "")
    world.write(folder / "CMakeLists.txt", CMAKE)
    world.write(folder / "main.c", MAIN)
    return folder


@pytest.fixture
def install(world, checkout):
    """Installs for "run" with only the named stand-ins, and the few tools that the script needs, on PATH."""
    def run(*stand_ins, table=TABLE):
        tools = world.root / "tools"
        world.write(checkout / "scripts/lib/packages.txt", table)
        world.write(world.home / "calls", "")
        tools.mkdir()
        for name in stand_ins:
            world.write(tools / name, RECORDER, 0o755)
        for name in ("dirname", "id", "sh", "sort", "tr"):
            (tools / name).symlink_to(shutil.which(name))
        done = world.holdfast("-euc", '. "$1/common.sh"; . "$1/packages.sh"; install_packages run', "install",
                              checkout / "scripts/lib", program=shutil.which("bash"), env={"PATH": tools})
        return done, world.read(world.home / "calls").splitlines()
    return run


@pytest.mark.parametrize("manager, start, end", [
    ("apt-get", "sudo env DEBIAN_FRONTEND=noninteractive apt-get install", "=300 a1 a2 linux"),
    ("dnf", "sudo dnf install", "-y d linux"),
    ("pacman", "sudo pacman -S", "--noconfirm linux p"),
    ("brew", "brew install", "install b"),
])
def test_only_missing_packages_are_installed(install, manager, start, end):
    done, calls = install(manager, "sudo")
    assert done.status == 0
    assert calls[-1].startswith(start) and calls[-1].endswith(end)


def test_nothing_is_asked_of_sudo_when_nothing_is_missing(install):
    done, calls = install("apt-get", "sudo", table="run command:sh a d p b\n")
    assert (done.status, done.stderr, calls) == (0, "", [])


def test_without_sudo_the_command_for_root_is_printed(install):
    done, calls = install("dnf")
    assert (done.status, calls) == (1, [])
    assert "dnf install -q -y d linux" in done.stderr


def test_without_a_known_manager_what_is_missing_is_named(install):
    done, _ = install("sudo")
    assert done.status == 1 and "command:absent library:absent" in done.stderr


def test_every_row_of_the_package_table_is_whole():
    lines = (SOURCE / "scripts/lib/packages.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    assert {(row[0], len(row)) for row in rows} == {("run", 6), ("test", 6)}


def test_run_hands_the_callers_folder_arguments_and_streams_to_the_program(world, checkout):
    first = world.holdfast("two words", program=checkout / "scripts/run", input="x", status=7)
    program, *rest = first.stdout.splitlines()
    assert rest == [str(world.workspace), "two words", "x"]
    assert not program.startswith(str(checkout)), "a sandbox working on the checkout could rewrite the program"
    assert world.holdfast("again", program=checkout / "scripts/run", input="x", status=7).stderr == ""

    moved = checkout.rename(world.root / "moved")
    world.holdfast("moved", program=moved / "scripts/run", input="x", status=7)

    world.write(moved / "main.c", "#error no longer builds\n")
    broken = world.holdfast(program=moved / "scripts/run", status=1)
    assert "no longer builds" in broken.stderr and broken.stdout == ""


UNIT_PROGRAMS = {
    "passes": "echo '[ RUN      ] a'; echo '[       OK ] a'; echo '[ RUN      ] b'; echo '[       OK ] b'",
    "crashes": "echo '[ RUN      ] c'; exit 1",
    "leaks": "echo '[ RUN      ] d'; echo '[       OK ] d'; exit 23",
    "skips": "echo '[ RUN      ] e'; echo '[  SKIPPED ] e'",
    "empty": "true",
}


@pytest.mark.parametrize("ci, summary", [(None, "3 passed, 3 failed, 1 skipped"), ("true", "3 passed, 4 failed")])
def test_the_last_line_counts_single_cases_and_ci_allows_no_skip(world, checkout, ci, summary):
    tests = "".join(f"add_test(NAME {name} COMMAND {world.write(name, f'#!/bin/sh{chr(10)}{script}', 0o755)})\n"
                    for name, script in UNIT_PROGRAMS.items())
    world.write(checkout / "CMakeLists.txt", "project(stand_in NONE)\nenable_testing()\n" + tests)
    done = world.holdfast("unit", program=checkout / "scripts/test", env={"CI": ci}, status=1)
    assert done.stdout.splitlines()[-1] == summary


def test_an_unknown_stage_is_refused(world, checkout):
    assert "no stage 'unti'" in world.holdfast("unti", program=checkout / "scripts/test", status=2).stderr


@pytest.mark.parametrize("ci, status, summary", [(None, 0, "1 skipped"), ("true", 1, "1 error")])
def test_a_sandbox_test_that_cannot_run_fails_in_ci(world, ci, status, summary):
    world.write("test_it.py", "import pytest\n@pytest.mark.sandbox\ndef test_it(): pass\n")
    done = world.holdfast("-m", "pytest", "-p", "conftest", program=sys.executable, status=status,
                          env={"CI": ci, "PATH": world.outside, "PYTHONPATH": SOURCE / "tests/e2e"})
    assert summary in done.stdout
