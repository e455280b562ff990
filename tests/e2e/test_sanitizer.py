"""A sanitizer's report fails a test, whichever process made it. A preloaded library commits the faults."""
import contextlib
import shutil
import subprocess
import sys

import pytest

from support import PREFIX, SOURCE, call, say
from support.sanitizer import VARIABLE, Reports
from support.unsanitized import UNSANITIZED

PLANTED = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *volatile block;
static volatile int large = INT_MAX;

static void planted_fault(void)
{
    block = malloc(8);
    if (!strcmp(FAULT, "overflow"))
        memset(block, 0, large % 10 + 2);
    if (!strcmp(FAULT, "undefined"))
        large++;
    if (strcmp(FAULT, "leak"))
        free(block);
    block = NULL;
}

/* Only the gate calls this, as it ends. Several faults, since a stale pointer on the stack can hide the last leak. */
int shutdown(int fd, int how)
{
    for (int i = 0; i < 10 && !strcmp(VICTIM, "gate"); i++)
        planted_fault();
    return syscall(SYS_shutdown, fd, how);
}

/* Each confined process calls this just after it has loaded its filter. */
void seccomp_release(void *filter)
{
    if (!strcmp(VICTIM, program_invocation_short_name))
        planted_fault();
}
"""
WORDS = {"overflow": "heap-buffer-overflow", "undefined": "signed integer overflow", "leak": "detected memory leaks"}
FORGETFUL_TEST = """\
def test_it(world):
    world.holdfast("undo", env={"LD_PRELOAD": %r})
"""


def plant(world, victim, fault):
    library = world.outside / f"{fault}.so"
    subprocess.run(["clang", "-shared", "-fPIC", "-g", "-fsanitize=undefined", f'-DVICTIM="{victim}"',
                    f'-DFAULT="{fault}"', "-o", library, "-x", "c", "-"], input=PLANTED, text=True, check=True)
    return library


@pytest.fixture
def reports(world):
    """Takes the world's reports in place of the check that would fail this test."""
    with contextlib.closing(Reports()) as made:
        world.env[VARIABLE] = made.path
        yield made
        while world.runs:
            world.runs.pop().close()


@pytest.mark.sanitizer
@pytest.mark.parametrize("victim, fault", [
    ("gate", "overflow"), ("gate", "undefined"), ("gate", "leak"), ("holdfast", "overflow")])
def test_a_fault_is_reported_even_from_a_confined_process(world, model, reports, victim, fault):
    model.script(say("Done."), say("Done."))
    world.run(model, env={"LD_PRELOAD": plant(world, victim, "none")}, status=0)
    assert reports.text == ""
    world.run(model, env={"LD_PRELOAD": plant(world, victim, fault)})
    text = reports.text
    assert WORDS[fault] in text and "planted_fault" in text


@pytest.mark.sanitizer
@pytest.mark.parametrize("helper, fault, step", [
    ("holdfast-agent", "overflow", say("Done.")), ("holdfast-agent", "undefined", say("Done.")),
    ("holdfast-net", "overflow", say("Done.")), ("holdfast-reader", "overflow", call("search_text", pattern="a")),
    ("holdfast-git", "overflow", call("git_status"))], ids=["agent", "agent-undefined", "net", "search", "git"])
def test_a_fault_in_a_confined_helper_is_reported(world, model, reports, helper, fault, step):
    """A helper inherits no variable, so a script in its place preloads the library."""
    prefix = world.outside / "prefix"
    helpers = prefix / "libexec/holdfast"
    shutil.copytree(PREFIX / "bin", prefix / "bin")
    shutil.copytree(PREFIX / "libexec/holdfast", helpers)
    library = shutil.move(plant(world, "real", fault), helpers)
    (helpers / helper).rename(helpers / "real")
    world.write(helpers / helper, f'#!/bin/sh\nLD_PRELOAD={library} exec {helpers}/real "$@"\n', 0o755)
    model.script(step, say("Done."))
    world.run(model, program=prefix / "bin/holdfast")
    assert WORDS[fault] in reports.text


@pytest.mark.sanitizer
@pytest.mark.parametrize("fault, status", [("none", 0), ("leak", 1)])
def test_a_report_fails_a_test_that_looks_at_nothing(world, reports, fault, status):
    world.write("test_it.py", FORGETFUL_TEST % str(plant(world, "gate", fault)))
    done = world.holdfast("-m", "pytest", "-p", "conftest", program=sys.executable, status=status,
                          env={"PYTHONPATH": SOURCE / "tests/e2e", "HOLDFAST_PREFIX": PREFIX})
    assert ("a sanitizer reported" in done.stdout) == bool(status)


def test_a_report_in_a_commands_output_fails_the_test(world):
    world.write("test_it.py", "def test_it(world):\n"
                              "    world.holdfast('SUMMARY: AddressSanitizer', program='/bin/echo', status=0)\n")
    done = world.holdfast("-m", "pytest", "-p", "conftest", "--tb=no", "-rN", program=sys.executable, status=1,
                          env={"PYTHONPATH": SOURCE / "tests/e2e"})
    assert "1 passed" in done.stdout and "1 error" in done.stdout


def test_each_test_that_is_left_out_exists():
    for name in (name for names in UNSANITIZED.values() for name in names):
        file, _, test = name.partition("::")
        source = (SOURCE / "tests/e2e" / file).read_text()
        assert not test or f"def {test.partition('[')[0]}(" in source, name
