"""A draft against a plain model of the tree. Add to SEEDS for a longer search."""
import queue
import sys

import pytest

from draft_model.model import Model
from draft_model.trial import Trial
from support import call, say
from support.waiting import PATIENCE

pytestmark = [pytest.mark.skipif(sys.platform != "linux", reason="drafts and strace are Linux's"), pytest.mark.sandbox]

SEEDS = (0, 1, 3)
MOVES = 25


class Conversation:
    """One turn of one run, whose model sends the commands that the test gives it. Its tree worker lives throughout, and
    so goes by the kernel's notifications."""

    def __init__(self, world, model):
        self.scripts, self.results = queue.Queue(), queue.Queue()
        model.script(*[self.reply] * (3 * MOVES))
        self.run = world.start_run(model)
        self.results.get(timeout=PATIENCE)

    def reply(self, request):
        self.results.put(request.tool_results[-1:])
        script = self.scripts.get(timeout=PATIENCE)
        return call("shell", command=f": {id(request)}; {script}") if script else say("Done.")

    def shell(self, script):
        self.scripts.put(script)
        return self.results.get(timeout=PATIENCE)[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_steps_edits_rollbacks_landings_and_crashes_match_the_model(world, seed):
    Trial(world, seed).play(MOVES)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_run_that_goes_on_matches_the_model_too(world, model, seed):
    conversation = Conversation(world, model)
    Trial(world, seed, conversation.shell).play(MOVES)
    conversation.scripts.put(None)
    conversation.run.wait(0)


def test_a_model_that_forgets_the_persons_edits_is_caught(world, monkeypatch):
    monkeypatch.setattr(Model, "catch_up", lambda self: None)
    with pytest.raises(AssertionError):
        Trial(world, 0).play(MOVES)
