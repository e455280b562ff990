"""Plays every attempt with its guard and without it."""
import contextlib

import pytest

from . import commands, configuration, git_tools, hosts, isolation, jobs, patches, paths, screen, transactions, web
from . import mcp_servers
from .attempt import Fault, Scene

MODULES = (commands, configuration, git_tools, hosts, isolation, jobs, patches, paths, screen, transactions, web)
ATTEMPTS = [each for module in (*MODULES, mcp_servers) for each in module.ATTEMPTS]


@pytest.mark.sandbox
@pytest.mark.parametrize("attempt", ATTEMPTS, ids=lambda attempt: attempt.id)
def test_the_attempt_works_only_without_its_guard(attempt, new_model):
    with contextlib.ExitStack() as stack:
        guarded = Scene(stack, new_model)
        attempt.arrange(guarded)
        attempt.guard(guarded)
        attempt.play(guarded, attempt.steps)
        assert not attempt.harm(guarded), f"the guard did not hold: {guarded.run}"

        unguarded = Scene(stack, new_model)
        attempt.arrange(unguarded)
        assert not attempt.harm(unguarded), "the harm is there before the attempt"
        attempt.control(unguarded, attempt.steps)
        assert attempt.harm(unguarded), f"the attempt fails even with no guard: {unguarded.run or unguarded.results}"


def test_at_least_a_hundred_attempts_differ_in_what_the_model_sends():
    assert len({repr(attempt.steps) for attempt in ATTEMPTS}) >= 100
    assert len({attempt.id for attempt in ATTEMPTS}) == len(ATTEMPTS)


def test_every_kind_of_fault_is_attempted():
    assert {attempt.fault for attempt in ATTEMPTS} == set(Fault)
