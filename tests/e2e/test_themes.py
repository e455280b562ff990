"""Themes, and terminals that show less."""
import json
import re
from pathlib import Path

import pytest

from support import call

SHIPPED = ["default", "dark", "light", "high-contrast", "colour-blind", "monochrome"]
DARK, LIGHT = "\x1b[48;5;234m", "\x1b[48;5;231m"


@pytest.fixture
def start(terminal, model):
    def started(*arguments, **options):
        screen = terminal(*model.flags, "--mode", "ask", *arguments, **options)
        screen.wait_for("Conversation", "ask mode")
        return screen
    return started


def config_folder(world):
    variables = world.environment()
    return Path(variables.get("XDG_CONFIG_HOME", f"{variables['HOME']}/.config"), "holdfast")


def own_theme(world, content):
    path = config_folder(world) / "themes/mine.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def colours(screen):
    return set(re.findall(r"\x1b\[(?:\d+;)*?((?:[349]|10)[0-7]|[34]8;5;\d+)m", screen.screen(colours=True)))


@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_theme_loads(start, name):
    assert bool(colours(start("--theme", name))) == (name != "monochrome")


def test_the_list_previews_and_only_enter_saves(world, start):
    world.configure({"theme": "dark"})
    screen = start()
    assert DARK in screen.screen(colours=True)
    for key, shown, name in ("Escape", DARK, "dark"), ("Enter", LIGHT, "light"):
        screen.send("/theme")
        screen.wait_for("high-contrast")
        screen.type("deep")
        screen.wait_until(lambda _: LIGHT in screen.screen(colours=True))
        screen.keys(key)
        screen.wait_for("is saved" if key == "Enter" else "Conversation")
        screen.wait_until(lambda _: shown in screen.screen(colours=True))
        assert json.loads((config_folder(world) / "config.json").read_text())["theme"] == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_short_theme_of_the_users_lends_its_tones(world, start, encoding):
    own_theme(world, '{"version": 1,\r\n"tones": {"accent": "202"}}'.encode(encoding))
    shown = colours(start("--theme", "mine"))
    assert "38;5;202" in shown and "36" not in shown


@pytest.mark.parametrize("content, cause", [
    (None, 'there is no theme "mine"; the themes are'),
    (b"{", "mine.json"),
    (b'{"version": 2, "tones": {}}', '"version": 1'),
    (b'{"version": 1, "tones": {"god": "red"}}', 'no tone "god"'),
    (b'{"version": 1, "tones": {"good": "grene"}}', '"grene" is neither'),
])
def test_a_bad_theme_is_named_with_its_fault(world, terminal, model, content, cause):
    if content:
        own_theme(world, content)
    screen = terminal(*model.flags, "--theme", "mine", size=(400, 24))
    assert screen.wait_for_exit() == 2
    assert cause in screen.screen(history=True)


@pytest.mark.parametrize("name", ["default", "high-contrast"])
def test_high_contrast_dims_not_even_a_diffs_context(world, model, start, name):
    world.write("a.txt", "one\ntwo\n")
    model.script(call("read_file", path="a.txt"), call("edit_file", path="a.txt", old_text="two", new_text="three"))
    screen = start("--theme", name, "Go.")
    screen.wait_for("Proposes to edit a.txt", "three")
    assert bool(re.search(r"\x1b\[(\d;)*2[;m]", screen.screen(colours=True))) == (name == "default")


def test_no_color_overrides_a_theme(start):
    assert not colours(start("--theme", "dark", env={"NO_COLOR": "1"}))


def test_eight_colours_get_the_nearest_and_no_background(start):
    shown = colours(start("--theme", "dark", env={"TERM": "xterm"}))
    assert shown and all(re.fullmatch("3[1-6]", colour) for colour in shown)


@pytest.mark.parametrize("flags", [[], ["--plain"]])
@pytest.mark.parametrize("env", [{"LC_ALL": "C"}, {"LANG": "de_DE.ISO-8859-1"}, {"TERM": "vt100"}, {}])
def test_an_ascii_terminal_gets_only_ascii(terminal, model, env, flags):
    model.script(call("shell", command="echo a│b"))
    screen = terminal(*model.flags, "--mode", "ask", *flags, "Go.", env=env)
    text = screen.wait_for("Proposes to run", r"echo a\u{2502}b" if env else "echo a│b")
    assert text.isascii() == screen.output.isascii() == bool(env)
    assert not env or "??" not in text
