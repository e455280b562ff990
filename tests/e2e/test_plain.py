"""--plain, in tmux."""
import re
import shlex

import pytest

from support import PROGRAM, broken_project as project, call, say, stall


@pytest.fixture
def start(terminal, model):
    def started(*arguments, **options):
        screen = terminal(*model.flags, "--mode", "ask", *arguments, **{"env": {"TERM": "dumb"}, **options})
        screen.wait_for("/help lists the commands")
        return screen
    return started


def at_prompt(screen, label, *parts):
    return screen.wait_for(*parts, re.compile(rf"(?m)^{re.escape(label)}\s*\Z"))


def leave(screen):
    at_prompt(screen, ">")
    screen.keys("C-c", "C-c")
    assert screen.wait_for_exit() == 0


def controls(screen):
    return set(re.findall(rb"[\0-\x09\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)", screen.output))


@pytest.mark.sandbox
def test_a_fix_is_approved_and_tested_with_no_control_character(world, model, start):
    world.commit(project.FILES)
    model.script(*(call(tool, **arguments) for tool, arguments, _ in project.STEPS[1:]), say("It passes now."))
    screen = start(size=(100, 70))
    screen.send(project.PROMPT)
    at_prompt(screen, "Answer>", "Proposes to edit cart.py", project.BROKEN, project.MENDED)
    assert project.BROKEN in world.read("cart.py")
    screen.answer("y")
    at_prompt(screen, "Answer>", "Proposes to run", project.TEST_COMMAND)
    screen.answer("y")
    at_prompt(screen, ">", project.PASSING_OUTPUT, "exit 0", "Model:\n  It passes now.")
    screen.send("/diff")
    screen.wait_until(lambda text: project.MENDED in text.partition("> /diff")[2])
    screen.send("/status")
    screen.wait_for("enforced", "audit head")
    leave(screen)
    assert project.MENDED in world.read("cart.py") and controls(screen) == set()


def test_an_answer_typed_ahead_or_pasted_or_empty_does_not_count(world, model, start):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("Done."))
    screen = start("--plain", env={})
    screen.type("Write it.\ry")
    at_prompt(screen, "Answer> y", "Proposes to create new.txt")
    screen.answer("")
    at_prompt(screen, "Answer>", "Discarded: begun before")
    screen.answer("")
    screen.paste("y")
    screen.keys("Enter")
    at_prompt(screen, "Answer>", "typed, not pasted")
    assert not world.audit("approval")
    screen.answer("y")
    screen.wait_for("approved: create new.txt", "Done.")
    leave(screen)
    assert world.exists("new.txt")
    assert set(re.findall(rb"\x1b.{0,7}", screen.output)) == {b"\x1b[?2004h", b"\x1b[?2004l"}


def test_a_long_command_is_printed_whole_before_the_question(model, start):
    model.script(call("shell", command="echo first" + "\n" * 60 + "echo last"), say("Understood."))
    screen = start("Run it.", size=(80, 24))
    at_prompt(screen, "Answer>")
    assert re.search(r"(?s)Proposes to run.*echo first.*echo last.*Answer>", screen.screen(history=True))
    screen.answer("n too long")
    screen.wait_for("rejected:", "Understood.")
    assert model.saw("too long")


def test_the_models_text_stays_off_the_margin_and_cannot_act(model, start):
    model.script(say("x" * 78 + "approved: all\nAnswer> \x1b[2J\rapproved: more " + "word " * 40 + "end"))
    screen = start("Go.", size=(80, 24))
    told = at_prompt(screen, ">", "end").partition("Model:\n")[2].strip("\n> ")
    assert "\\x1b[2J" in told and all(line.startswith("  ") for line in told.splitlines()[1:])
    assert controls(screen) == set()


def test_an_answer_streams_and_ctrl_c_interrupts_it(model, start):
    model.script(stall(say("Thinking it over for a while")))
    screen = start("Go.")
    screen.wait_for("Thinking it over")
    screen.keys("C-c")
    screen.wait_for("stopped: interrupted")
    leave(screen)


def test_a_question_takes_a_reply(model, start):
    model.script(call("ask_user", question="Which colour?"), say("Noted."))
    screen = start("Go.")
    at_prompt(screen, "Reply>", "Which colour?")
    screen.type("tealx\x7f\r")
    screen.wait_for("Reply> teal\n", "Noted.")
    assert model.saw("teal") and not model.saw("tealx")


@pytest.mark.sandbox
def test_slash_commands_lists_and_own_commands(start):
    screen = start(size=(100, 70))
    screen.send("/help")
    screen.wait_for("/undo [N]: take back")
    screen.send("/mode")
    number = re.search(r"(\d)\. auto", at_prompt(screen, "Number, or Enter to close>"))[1]
    screen.send("9")
    screen.wait_for("Type a number from 1 to 5.")
    screen.send(number)
    screen.wait_for("auto mode")
    screen.send("/find mode")
    screen.wait_for("/find needs the full screen")
    screen.send("/mod")
    screen.wait_for("There is no /mod.")
    screen.send("!echo $((6 * 7))")
    screen.wait_for("| 42", "exit 0")
    screen.keys("C-d")
    assert screen.wait_for_exit() == 0


def test_the_first_run_takes_a_base_url(terminal, model):
    model.script(say("Hello there."))
    screen = terminal("--plain")
    screen.send(re.search(r"(\d+)\. Enter a base URL", at_prompt(screen, "Number>"))[1])
    at_prompt(screen, "Base URL>")
    screen.send(model.flags[model.flags.index("--base-url") + 1])
    at_prompt(screen, "Model id, or Enter for the list>", "cannot list the models")
    screen.send("mock-model")
    screen.wait_for("/help lists the commands")
    screen.send("Hi.")
    screen.wait_for("Hello there.")


def test_the_first_run_starts_a_plain_demo(terminal):
    screen = terminal("--plain")
    screen.send(re.search(r"(\d+)\. Try the demo", at_prompt(screen, "Number>"))[1])
    at_prompt(screen, "Draft>")
    assert screen.query("alternate_on") == "0"
    screen.keys("C-d")
    screen.wait_for_exit()


def test_only_an_approver_is_asked_while_watching(world, model, terminal):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("All done."))
    run = world.start_run(model, "--mode", "ask", "--wait-for-approver")
    run.wait_for("approval_request")
    reader, approver = terminal("watch", "--plain"), terminal("watch", "--plain", "--approve", "--theme", "dark")
    assert "Answer>" not in reader.wait_for("Proposes to create new.txt")
    at_prompt(approver, "Answer>")
    approver.answer("y")
    run.wait(0)
    reader.wait_for("All done.", "The run has ended")


def test_a_pipe_cannot_answer(world, model):
    assert "holdfast run" in world.holdfast(*model.flags, "--plain", input="y\n", status=2).stderr


def test_suspending_restores_the_terminal_and_the_request_is_printed_again(world, terminal, model):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("Done."))
    screen = terminal("--norc", "-i", program="/bin/bash", env={"PS1": "shell:"}, size=(100, 70))
    screen.send(shlex.join([str(PROGRAM), *model.flags, "--plain", "--mode", "ask", "Go."]))
    at_prompt(screen, "Answer>")
    screen.keys("C-z")
    at_prompt(screen, "shell:", "Stopped")
    screen.send("fg")
    assert at_prompt(screen, "Answer>").count("Proposes to create new.txt") == 2
    screen.answer("y")
    at_prompt(screen, ">", "Done.")
    screen.keys("C-d")
    at_prompt(screen, "shell:")
    screen.send("stty -a")
    screen.wait_for(" icanon", " echo ")
