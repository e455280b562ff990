"""The reviewer's pane, on the smallest ordinary screen."""
import re

import pytest

from support import wait_until


def test_a_row_opens_its_evidence_and_only_its_own_gaps(world, model, terminal):
    screen = terminal(*model.flags, size=(80, 24))
    screen.wait_for("enforced")
    screen.keys("Tab", "Tab", "Tab")
    screen.wait_for(re.compile(r"▸ provider_http +enforced +\d\d:\d\d:\d\d UTC"), "Enter opens")
    screen.keys(*["Down"] * 7, "Enter")
    opened = screen.wait_for("Evidence", "rewrite logs and ledger", "Esc goes back")
    assert re.search(r"(?s)Evidence (?:(?!Known gap).)*Known gap The signing key", opened)
    screen.keys("Escape")
    screen.wait_for("▸ audit")
    screen.keys("Down", "Down", "Enter")
    screen.wait_for(world.audit("run_start")[0]["policy_hash"])
    screen.keys("C-p")
    wait_until(lambda: len(world.audit("boundary", id="audit")) == 2, "a second round of probes")


@pytest.mark.sandbox
def test_the_gaps_of_other_settings_are_left_out(model, terminal):
    screen = terminal(*model.flags, size=(100, 150))
    screen.wait_for("8 enforced")
    screen.keys("Tab", "Tab", "Tab", "Down", "Down", "Down", "Enter")
    opened = screen.wait_for("shell_files", "Git's history", "A probe shows that one attempt")
    assert "macOS" not in opened and "reduced sandbox" not in opened
