"""A short seeded run of the differential test."""
import pytest

from differential.trial import DESCRIBED, Settings, attempt
from support.places import PROGRAM

pytestmark = pytest.mark.sandbox


def faults(program, seed, draft=False):
    steps, found = attempt(Settings(str(program), draft=draft), seed)
    assert steps
    return {name: detail for name, detail in found if name not in DESCRIBED}


@pytest.mark.parametrize("seed", range(12))
def test_random_work_lands_as_it_runs_natively_and_is_undone(seed):
    assert faults(PROGRAM, seed) == {}


@pytest.mark.parametrize("seed", range(8))
def test_random_work_in_a_draft_runs_as_it_does_natively_and_lands_at_the_end(seed):
    assert faults(PROGRAM, seed, draft=True) == {}


@pytest.mark.parametrize("script, fault", [
    (f'"{PROGRAM}" "$@"; test $1 = undo || touch stray', "extra"),
    (f'test $1 = undo || "{PROGRAM}" "$@"', "undo content"),
], ids=["a stray file", "an undo that does nothing"])
def test_a_wrong_program_is_caught(world, script, fault):
    assert fault in faults(world.write(world.outside / "holdfast", f"#!/bin/sh\n{script}\n", 0o755), 0)
