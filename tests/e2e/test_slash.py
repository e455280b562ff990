"""Slash commands and the picker."""


def test_a_mode_is_picked_from_a_narrowed_list(world, model, terminal):
    screen = terminal(*model.flags, size=(80, 24))
    screen.wait_for("Ask anything", "draft mode")

    screen.send("/mode")
    screen.wait_for("Type to narrow", "plan", "draft  now: changes gather in a draft", "auto")
    screen.send("PLA")

    screen.wait_for("plan mode", "Ask anything")
    assert world.audit("settings")[-1]["mode"] == "plan"


def test_an_unknown_command_keeps_the_input_and_sends_nothing(model, terminal):
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")

    screen.send("/frobnicate now")

    screen.wait_for("There is no /frobnicate", "› /frobnicate now")
    assert not model.requests


def test_help_lists_the_commands(model, terminal):
    screen = terminal(*model.flags, size=(80, 24))
    screen.wait_for("Ask anything")

    screen.send("/help")

    screen.wait_for("/help", "/mode")
    screen.keys("Escape")
    screen.wait_for_absence("Type to narrow")
