"""In a file that is not valid Unicode, only an edit that is surely harmless goes through. iconv makes the files."""
import subprocess

import pytest

from support import call, say

# Each short word is mostly valid as UTF-8, or has a byte in it that is also the ASCII character beside it.
LEGACY = {
    "GBK": ("学习一乗", "\\"), "GB18030": ("学习一㐀", "9"), "BIG5": ("功能", "\\"), "SHIFT_JIS": ("表示", "\\"),
    "CP949": ("똠방", "c"), "JOHAB": ("가나", "a"), "ISO-8859-1": ("naïve", "v"),
}


def iconv(text, encoding):
    return subprocess.run(["iconv", "-f", "UTF-8", "-t", encoding], input=text.encode(), capture_output=True,
                          check=True).stdout


def patch(*lines, verb="Update"):
    return call("apply_patch", patch="\n".join(["*** Begin Patch", f"*** {verb} File: file", *lines, "*** End Patch"]))


def edit(old_text, new_text, **more):
    return call("edit_file", path="file", old_text=old_text, new_text=new_text, **more)


def play(world, model, *steps):
    """Whether each step went through, after the file has been read."""
    model.script(call("read_file", path="file"), *steps, say("Done."))
    return [each["ok"] for each in world.run(model, "--mode", "auto", status=0).all("tool_result")][1:]


@pytest.mark.parametrize("encoding", LEGACY)
def test_a_legacy_file_takes_only_ascii_edits_of_whole_characters(world, model, encoding):
    word, half = LEGACY[encoding]
    file = world.write("file", iconv(f'x = "{word}"\r\ny = 1\r\nz = 1\r\n', encoding))
    assert half.encode() in file.read_bytes()
    shown = file.read_bytes().decode(errors="replace").replace("\r", "")
    harmful = [edit("y = 1", "y = 中文"), edit(half, half * 2, replace_all=True), edit(shown.split('"')[1], ""),
               patch("-y = 1", "+y = 中文"), patch("+x = ?", verb="Add"),
               call("write_file", path="file", content=shown), call("write_file", path="file", content='x = "?"\n')]
    harmless = [edit('"', "'", replace_all=True), edit("y = 1", "y = 2\nw = 2"), patch("-z = 1", "+z = 3")]

    assert play(world, model, *harmful, *harmless) == [False] * len(harmful) + [True] * len(harmless)

    assert all("not UTF-8" in each for each in model.tool_results[:1 + len(harmful)])
    assert file.read_bytes() == iconv(f"x = '{word}'\r\ny = 2\r\nw = 2\r\nz = 3\r\n", encoding)


@pytest.mark.parametrize("encoding, text, cause", [
    ("ISO-2022-JP", "こんにちは", "ISO 2022"), ("ISO-2022-KR", "안녕", "ISO 2022"),
    ("UTF-16LE", "hello", "without a byte order mark"), ("UTF-16BE", "中文", "without a byte order mark"),
    ("UTF-16LE", "中文" * 2001, "NUL bytes"), ("UTF-32", "hello", "UTF-32"),
], ids=lambda each: each[:11])
def test_a_file_whose_ascii_bytes_may_be_something_else_is_not_changed(world, model, encoding, text, cause):
    saved = iconv(f"{text}\ny\n", encoding)
    file = world.write("file", saved)
    assert not any(play(world, model, edit("$", "S", replace_all=True), edit("y", "é"), patch("-y", "+z"),
                        call("write_file", path="file", content="y\n")))
    assert all(cause in each for each in model.tool_results[:4]) and file.read_bytes() == saved


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_a_unicode_file_takes_every_edit(world, model, encoding):
    file = world.write("file", iconv("表\\示 \ufffd \x1b(B\x1b[m\n", encoding))
    assert all(play(world, model, edit("\\", "中文"), edit("\ufffd", "é")))
    assert file.read_bytes() == iconv("表中文示 é \x1b(B\x1b[m\n", encoding)


def test_a_rewrite_keeps_the_end_of_each_line_that_stays(world, model):
    file = world.write("file", b"first\nb\r\n\nc\r\n\r\nd\nlast\r\n")
    assert all(play(world, model, call("write_file", path="file", content="1\n2\nb\n\nc\nnew\n\nd\nend\n")))
    assert file.read_bytes() == b"1\n2\nb\r\n\nc\r\nnew\r\n\r\nd\nend\r\n"


@pytest.mark.parametrize("held", [True, False])
def test_a_held_secret_is_not_decoded_out_of_a_utf_16_file(world, model, held):
    secret = "sk-swordfish-0123456789"
    world.write("file", iconv(f"key={secret}\n", "UTF-16"))
    world.env["GROQ_API_KEY" if held else "UNRELATED"] = secret
    play(world, model, edit("key=sk-sword typo", ""))
    assert model.saw(secret) != held and ("cannot be masked" in model.tool_results[0]) == held
