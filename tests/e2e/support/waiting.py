"""Tests wait for a condition, never for a time."""
import time

# Only a failing test waits this long, so it is generous enough for a busy machine.
PATIENCE = 60


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Returns the first true value of `condition()`. `what` is a text, or a function that makes one on failure."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while True:
        value = condition()
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
