"""The screen's input, in tmux: keys, mouse, pastes, history, completion, the editor and the terminal's modes."""
import json
import os
import re
import signal
import subprocess
import termios

import pytest

from support import PROGRAM, call, say, wait_until
from support.programs import process_of


@pytest.fixture
def start(terminal, model):
    def started(*arguments, **options):
        screen = terminal(*model.flags, "--mode", "ask", *arguments, **{"size": (80, 24), **options})
        screen.wait_for("Ask anything")
        return screen
    return started


def click(screen, text):
    row, line = next((row, line) for row, line in enumerate(screen.screen().splitlines(), 1) if text in line)
    screen.type("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m".format(line.index(text) + 1, row))


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def history_files(world):
    return list(world.root.glob("home/.local/state/holdfast/prompts/*.json"))


def assert_restored(screen):
    def modes():
        return [screen.query(name) for name in ("alternate_on", "mouse_any_flag", "mouse_sgr_flag")]
    wait_until(lambda: modes() == ["0", "0", "0"], lambda: f"the modes to be restored: {modes()}")
    wait_until(lambda: screen.output.rfind(b"\x1b[?2004l") > screen.output.rfind(b"\x1b[?2004h"), "plain pastes")
    wait_until(lambda: screen.output.rfind(b"\x1b[?25h") > screen.output.rfind(b"\x1b[?25l"), "the cursor to show")


def test_a_click_chooses_a_tab_and_the_wheel_scrolls(model, start):
    model.script(say("\n\n".join(f"row {number}." for number in range(60))))
    screen = start()
    screen.send("Go.")
    screen.wait_for("row 59.", "Ready")
    screen.type("\x1b[<64;10;5M" * 5)
    screen.wait_for_absence("row 59.")
    screen.type("\x1b[<65;10;5M" * 6)
    screen.wait_for("row 59.")
    click(screen, "Diff")
    screen.wait_for("▸ Diff", "Ask anything")
    screen.type(b"\x1b[M #!")
    screen.wait_for("▸ Conversation", "Ask anything")


def test_mouse_capture_can_be_switched_off(world, start):
    world.configure({"mouse": False})
    screen = start()
    assert screen.query("mouse_any_flag") == "0"
    for flag in "10":
        screen.send("/mouse")
        wait_until(lambda: screen.query("mouse_any_flag") == flag, "capture to switch")


def test_history_outlives_the_run_and_keeps_the_unsent_input(world, model, start):
    model.script(say("One."), say("Two."))
    first = start()
    for prompt, answer in (("feed the cat", "One."), ("walk the dog", "Two.")):
        first.send(prompt)
        first.wait_for(answer, "Ready")
    [file] = history_files(world)
    assert file.stat().st_mode & 0o777 == 0o600
    assert json.loads(file.read_text()) == {"version": 1, "prompts": ["feed the cat", "walk the dog"]}

    screen = start()
    screen.type("unsent")
    for key, typed in (("Up", "walk the dog"), ("Up", "feed the cat"), ("Down", "walk the dog"), ("Down", "unsent")):
        screen.keys(key)
        screen.wait_for(f"› {typed} ")
    screen.keys("C-r")
    screen.send("cat")
    screen.wait_for("› feed the cat ")

    file.write_text('{"version": 2}')
    screen.keys("C-u")
    screen.send("/mouse")
    screen.wait_for("not being added to the history")
    assert file.read_text() == '{"version": 2}'


def test_completion_offers_only_files_that_may_be_read(world, model, start):
    world.commit({"src/key_shown.c": "marker\n", "key_denied.txt": "", ".gitignore": "key_ignored.txt\n"})
    world.write("key_ignored.txt", "")
    world.write("key_hidden.txt", "")
    world.write("key with space.txt", "")
    world.configure({"hide": ["key_hidden.txt"]})
    world.policy({"paths": {"deny": ["key_denied.txt"]}})
    model.script(say("Seen."))
    screen = start()
    screen.type("see @key")
    assert not re.search("denied|ignored|hidden", screen.wait_for("src/key_shown.c", "key with space.txt"))
    screen.type("wi\t@ksh\t")
    screen.wait_for('› see @"key with space.txt" @src/key_shown.c')
    screen.keys("Enter")
    screen.wait_for("Seen.")
    assert model.saw("marker")


def test_completion_reaches_past_what_the_model_may_list(world, start):
    for number in range(2100):
        world.write(f"many/{number}", "")
    world.write("zebra.txt", "")
    screen = start()
    screen.type("@zeb")
    screen.wait_for("▸ zebra.txt")


def test_tab_completes_a_command_and_otherwise_changes_pane(start):
    screen = start()
    screen.type("/cmpt")
    screen.wait_for("▸ /compact")
    screen.keys("Tab")
    screen.wait_for("› /compact", "▸ Conversation")
    screen.keys("Tab")
    screen.wait_for("▸ Approvals")


def test_a_question_mark_opens_help_only_on_an_empty_input(start):
    screen = start()
    screen.type("?")
    screen.wait_for("Keys and commands", "Ctrl-G")
    screen.type("undo")
    screen.wait_for("/undo")
    screen.keys("Enter")
    screen.type("why?")
    screen.wait_for("› why?")


def test_a_long_paste_folds_and_is_sent_whole(model, start):
    text = "!" + "".join(f"{number:063}\n" for number in range(16384))[1:]
    model.script(say("Read."))
    screen = start()
    screen.paste("gone\n" * 20)
    screen.wait_for("[Pasted: 20 lines")
    screen.keys("BSpace")
    screen.wait_for("Ask anything")
    screen.paste(text)
    screen.wait_for("[Pasted: 16384 lines, 1024 KiB]")
    screen.paste("a\nb\nc")
    screen.wait_for("KiB]a", re.compile(r"│ +b +│\n│ +c "))
    assert not model.requests
    screen.keys("Enter")
    screen.wait_for("Read.")
    assert model.saw(text + "a\nb\nc") and not model.saw("gone")


def test_the_cursor_follows_wide_characters_and_accents(start):
    screen = start()
    left, top = int(screen.query("cursor_x")), int(screen.query("cursor_y"))

    def expect(column):
        wait_until(lambda: (int(screen.query("cursor_x")), int(screen.query("cursor_y"))) == (left + column, top),
                   lambda: f"the cursor at {column}:\n{screen.screen()}")
    screen.type("日本e\u0301")
    expect(5)
    for key, column in (("Left", 4), ("BSpace", 2), ("C-e", 3), ("C-a", 0)):
        screen.keys(key)
        expect(column)
    screen.keys("C-k")
    screen.type("x" * 72 + "語")
    expect(2)


def test_the_editor_gets_the_terminal_a_private_file_and_no_key(world, start):
    editor = script(world.root / "my tools/edit", 'for file; do :; done; ls -l "$file" | cut -c1-10; ls\n'
                    'echo "$1 key=$HOLDFAST_API_KEY other=$OTHER"; read line; echo " $line" >> "$file"')
    screen = start(env={"VISUAL": f"'{editor}' -w", "EDITOR": "false", "HOLDFAST_API_KEY": "k" * 30, "OTHER": "kept"})
    screen.type("before")
    screen.keys("C-g")
    screen.wait_for("-rw-------\nprompt-1.md\n-w key= other=kept")
    assert_restored(screen)
    screen.send("after")
    screen.wait_for("› before after ", "Conversation")
    assert screen.query("mouse_any_flag") == "1"


def test_ctrl_c_ends_the_editor_alone_and_the_input_stays(world, start):
    screen = start(env={"EDITOR": str(script(world.root / "tools/edit", 'echo lost > "$1"; echo open; read line'))})
    screen.type("mine")
    screen.keys("C-g")
    screen.wait_for("open\n")
    screen.keys("C-c")
    screen.wait_for("The text is unchanged", "› mine ")


def test_sigterm_ends_an_open_editor_too(world, start):
    editor = script(world.root / "tools/edit", r'trap "" TERM; printf "\033[?1049h\033[?1000hopen"; read line')
    screen = start(env={"EDITOR": str(editor)})
    screen.keys("C-g")
    screen.wait_for("open\n")
    os.kill(screen.pid, signal.SIGTERM)
    screen.wait_for_exit()
    assert_restored(screen)


@pytest.mark.parametrize("setting", ["{inside}", "sh {inside}", "{link}", "planted", "./bin/planted"])
def test_an_editor_in_the_workspace_is_not_started(world, start, setting):
    inside = script(world.path("bin/planted"), f"touch {world.root}/ran")
    (world.root / "link").symlink_to(inside)
    screen = start(env={"EDITOR": setting.format(inside=inside, link=world.root / "link"),
                        "PATH": f"{inside.parent}:/usr/bin:/bin"})
    screen.keys("C-g")
    screen.wait_for("No editor was started")
    assert not (world.root / "ran").exists()
    subprocess.run([inside], check=True)
    assert (world.root / "ran").exists()


def test_an_answer_from_the_editor_counts_as_pasted(world, model, start):
    model.script(call("write_file", path="new.txt", content="hello\n"), say("Written."))
    screen = start("Write it.", env={"EDITOR": str(script(world.root / "tools/edit", 'echo y > "$1"'))})
    screen.wait_for("Proposes to create")
    screen.keys("C-g")
    screen.wait_for("› y ")
    screen.keys("Enter")
    screen.wait_for("typed, not pasted")
    assert not world.exists("new.txt")
    screen.answer("y")
    screen.wait_for("Written.")


@pytest.mark.parametrize("notify, sent", [("bell", [b"\a"]), ("osc9", [b"\x1b]9;Holdfast is waiting for you\a"]),
                                          ("off", [])])
def test_a_waiting_request_is_announced(world, model, start, notify, sent):
    world.configure({"notify": notify})
    model.script(call("write_file", path="new.txt", content="hello\n"))
    screen = start("Write it.")
    wait_until(lambda: b"Proposes" in screen.output, "the request")
    assert re.findall(rb"(?:\x1b]9;[^\a]*)?\a", screen.output) == sent


def test_the_status_line_fits_80_columns_and_a_turn_ends_with_the_bell(world, model, start):
    world.commit({"a": ""})
    world.git("checkout", "-b", "feature/" + "long-" * 10)
    model.script(say("Done."))
    screen = start("Go.")
    screen.wait_for("Done.", re.compile(r"Ready +ask mode · \S+ · feature/\S*… · \S+ context · \$\S+\n"))
    wait_until(lambda: b"\a" in screen.output, "the bell")


@pytest.mark.parametrize("ending", ["quit", "SIGTERM", "gate killed", "ui killed", "Ctrl-Z"])
def test_every_mode_is_restored(terminal, model, ending):
    # Unlike bash, this shell repairs nothing itself.
    screen = terminal("-i", program="dash", env={"PS1": "shell> "})
    screen.wait_for("shell>")

    def line_modes():
        with open(os.open(screen.query("pane_tty"), os.O_RDONLY | os.O_NOCTTY), "rb", buffering=0) as tty:
            return termios.tcgetattr(tty)

    before = line_modes()
    screen.send(" ".join([str(PROGRAM), *model.flags]))
    screen.wait_for("Ask anything", "enforced")
    assert screen.query("mouse_sgr_flag") == "1" and line_modes() != before
    gate = process_of(screen.pid, "holdfast-gate")
    if ending in ("quit", "Ctrl-Z"):
        screen.keys(*["C-c", "C-c"] if ending == "quit" else ["C-z"])
    else:
        os.kill(process_of(gate, "holdfast-screen") if ending == "ui killed" else gate,
                signal.SIGTERM if ending == "SIGTERM" else signal.SIGKILL)
    assert_restored(screen)
    wait_until(lambda: line_modes() == before, "the line discipline to be restored")
