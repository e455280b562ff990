"""Every character that a person approves or reads reaches a real terminal, as itself or as an escape."""
import random
import re

import pytest

from support import call, say, wait_until

WRITING = ["น้ำ", "ｶﾞｷﾞ", "पढ़ें", "स्त्री", "தமிழ்", "e\u0323\u0302", "か\u3099", "\u1112\u1161\u11ab", "👍🏽", "🇳🇴"]
AWKWARD = ["\u0301a", "e" + "".join(map(chr, range(0x300, 0x309))), "👨\u200d👩\u200d👧\u200d👦", "⚠\ufe0f",
           "1\ufe0f\u20e3", "é\u200d;", "\u0600;", "a\u1161", "\U0001fae8", "\U000e0041", "क्\u200d" * 6, "a→b"]
BLOCKS = [(0x61, 0x62), (0x300, 0x304), (0x900, 0x94d), (0xe30, 0xe4e), (0x1100, 0x1102), (0x1160, 0x1163),
          (0x200c, 0x200d), (0x2764, 0x2764), (0x3099, 0x309e), (0xfe0f, 0xfe0f), (0xff9d, 0xff9f), (0x1f3fb, 0x1f3fc),
          (0x1f468, 0x1f469), (0xa1, 0xd7ff), (0x10000, 0x1faff)]


def marked(samples):
    return [f"Q{sample}Z" for sample in samples]


def seeded(count):
    generator = random.Random(12)
    return ["".join(chr(generator.randint(*generator.choice(BLOCKS))) for _ in range(5)) for _ in range(count)]


def read_back(screen):
    """The samples on the screen, with escapes undone. An emoji sequence may leave some of its cells blank."""
    plain = re.sub(r"\\u\{(\w+)\}", lambda match: chr(int(match[1], 16)), screen)
    return [sample.replace(" ", "") for sample in re.findall("Q.*?Z", plain)]


@pytest.mark.parametrize("flags, env", [([], {}), (["--plain"], {}), ([], {"LC_ALL": "C"})])
def test_a_diff_under_approval_shows_or_escapes_every_character(terminal, model, flags, env):
    samples = marked(WRITING + AWKWARD[:-2] + AWKWARD[-1:] + seeded(30))
    model.script(call("write_file", path="a.txt", content="\n".join(samples) + "\nthe end\n"), say("Done."))
    shown = terminal(*model.flags, *flags, "Go.", size=(240, 120), env=env)
    screen = shown.wait_until(lambda text: "Proposes to" in text and read_back(text) == samples, "every sample")
    assert env or all(sample in screen.replace(" ", "") for sample in marked(WRITING))


def test_a_command_and_a_path_under_approval_do_too(terminal, model):
    model.script(call("shell", command="echo Qน้ำZ Qｶﾞ\u00a0Z"), call("write_file", path="Qか\u3099น้ำZ", content="x"))
    screen = terminal(*model.flags, "--mode", "ask", "Go.")
    screen.wait_for(r"│ echo Qน้ำZ Qｶﾞ\u{a0}Z")
    screen.answer("n")
    screen.wait_for("Proposes to create Qか\u3099น้ำZ")


@pytest.mark.parametrize("flags", [[], ["--plain"]])
def test_an_answer_does_too_and_keeps_its_emoji(terminal, model, flags):
    samples = marked(WRITING + AWKWARD + seeded(30))
    model.script(say("\n".join(samples) + "\nthe end"))
    screen = terminal(*model.flags, *flags, "Go.", size=(240, 120))
    shown = screen.wait_until(lambda text: "the end" in text and read_back(text) == samples, "every sample")
    assert "Q⚠\ufe0f" in shown and "👨\u200d👩\u200d👧" in shown


@pytest.mark.parametrize("flags", [[], ["--plain"]])
def test_what_is_typed_is_shown_whole(terminal, model, flags):
    screen = terminal(*model.flags, *flags)
    screen.wait_for("lists the commands" if flags else "Ask anything")
    screen.type("Qน้ำ ｶﾞ पढ़ें か\u3099Z")
    screen.wait_for("Qน้ำ ｶﾞ पढ़ें か\u3099Z")


def test_the_cursor_is_placed_afresh_after_each_emoji_sequence(terminal, model):
    """This tmux may agree with wcwidth on the sequence, where other terminals give it one cell more."""
    model.script(say("a ⚠\ufe0f b ⚠\ufe0f c"))
    screen = terminal(*model.flags, "Go.")
    screen.wait_for(re.compile("a ⚠\ufe0f +b ⚠\ufe0f +c"))

    def placed():
        sent = screen.output.decode(errors="replace")
        moves = re.findall("⚠\ufe0f(?:\x1b\\[[0-9;]*m|\x0f)*\x1b\\[[0-9]+;[0-9]+H", sent)
        return len(moves) == sent.count("⚠\ufe0f") >= 2
    wait_until(placed, lambda: f"an absolute move after each: {screen.output[-600:]}")
