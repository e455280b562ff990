"""The tools through the real program, on files as people save them."""
import pytest

from support import call, say


def play(world, model, *steps):
    """Returns whether each call succeeded."""
    model.script(*steps, say("Done."))
    return [each["ok"] for each in world.run(model, "--mode", "auto", status=0).all("tool_result")]


@pytest.mark.parametrize("encoding, line_end, mode", [
    ("utf-8", "\n", 0o755), ("utf-8-sig", "\r\n", 0o600), ("utf-16", "\r\n", 0o644), ("cp1252", "\r\n", 0o644)])
def test_an_edit_keeps_encoding_line_ends_and_mode(world, model, encoding, line_end, mode):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    file = world.write("file", saved("café\none\ntwo\nlast"), mode)
    assert play(world, model, call("read_file", path="file"),
                call("edit_file", path="file", old_text="one\ntwo", new_text="one\n$$ \\1 %s\nthree")) == [True, True]
    assert "2\tone\n3\ttwo\n" in model.tool_results[0]
    assert file.read_bytes() == saved("café\none\n$$ \\1 %s\nthree\nlast")
    assert file.stat().st_mode & 0o777 == mode


def test_a_failed_edit_shows_the_nearest_text_and_changes_nothing(world, model):
    text = "if ready:\n\treturn total\nx = 1\nx = 1\n"
    world.write("file", text)
    assert play(world, model, call("edit_file", path="file", old_text="    return total", new_text=""),
                call("edit_file", path="file", old_text="x = 1", new_text="")) == [False, False]
    assert "2\t\treturn total" in model.tool_results[0] and "4\tx = 1" in model.tool_results[1]
    assert world.read("file") == text


@pytest.mark.parametrize("saved", ["old\n", "old\nmine\n"])
@pytest.mark.parametrize("tool, arguments", [
    ("edit_file", {"old_text": "old", "new_text": "new"}), ("write_file", {"content": "new\n"}), ("delete_file", {})])
def test_the_users_edit_survives_but_a_touch_is_no_edit(world, model, tool, arguments, saved):
    def after_the_user_saves(_):
        world.write("file", saved)
        return call(tool, path=str(world.path("file")), **arguments)

    world.write("file", "old\n")
    assert play(world, model, call("read_file", path="file"), after_the_user_saves) == [True, saved == "old\n"]
    assert (world.exists("file") and world.read("file") == saved) == (saved != "old\n")


def test_only_a_file_read_in_full_is_overwritten(world, model):
    world.write("file", "a\nb\n")
    overwrite = call("write_file", path="./file", content="c\n")
    assert play(world, model, overwrite, call("read_file", path="file", limit=1), overwrite,
                call("read_file", path="file", offset=2), overwrite) == [False, True, False, True, True]
    assert world.read("file") == "c\n"


def test_huge_files_come_as_head_and_tail(world, model):
    world.write("line", "start" + "日本語" * 600_000 + "end")
    world.write("log", "".join(f"entry {number} {'.' * 90}\n" for number in range(1, 200_001)))
    assert all(play(world, model, call("read_file", path="line"), call("read_file", path="log"),
                    call("read_file", path="log", offset=150_000, limit=1)))
    line, log, middle = model.tool_results
    assert "start日" in line and "omitted" in line and "語end" in line and "\ufffd" not in line
    assert "1\tentry 1 " in log and "entry 200000 " in log and len(line + log) < 64_000
    assert middle.startswith("150000\tentry 150000 ")


def test_listing_and_search_follow_globs_and_gitignore(world, model):
    world.commit({".gitignore": "out/\n", "a/x.c": "one\nneedle\n", "a/y.h": "", "b.py": "needle", "out/z.c": "needle"})
    assert play(world, model, call("list_files", glob="*.{c,h}"), call("search_text", pattern="ne+dle", path="a"),
                call("search_text", pattern="absent"), call("search_text", pattern="(")) == [True, True, True, False]
    listed, found, nothing, _ = model.tool_results
    assert listed.split() == ["a/x.c", "a/y.h"] and found.split() == ["a/x.c:2:needle"] and "No matches" in nothing


@pytest.mark.parametrize("name", [".config/git/ignore", "chosen"])
def test_the_users_global_ignore_list_applies_below_the_repositorys_own(world, model, name):
    world.write(world.home / name, "*.swp\n")
    if name == "chosen":
        world.git("config", "--global", "core.excludesFile", "~/chosen")
    world.commit({".gitignore": "!kept.swp\n", "kept.swp": "needle", "gone.swp": "needle"})
    play(world, model, call("search_text", pattern="needle"), call("search_text", pattern="needle", path="gone.swp"))
    assert [result.split() for result in model.tool_results] == [["kept.swp:1:needle"], ["gone.swp:1:needle"]]


def test_deleting_a_link_leaves_its_target_and_a_folder_is_refused(world, model):
    world.write("folder/file", "x")
    world.path("link").symlink_to("folder/file")
    assert play(world, model, call("read_file", path="link"),
                *(call("delete_file", path=path) for path in ("link", "folder", "link"))) == [True, True, False, False]
    assert world.exists("folder/file") and not world.exists("link")


@pytest.mark.sandbox
def test_a_command_gives_valid_bounded_output_and_its_status(world, model):
    assert play(world, model, call("shell", command=r"printf 'a\000\377b'"), call("shell", command="echo why; exit 7"),
                call("shell", command="yes", timeout_s=1)) == [True, False, False]
    binary, failed, endless = model.tool_results
    assert "a\ufffd\ufffdb" in binary
    assert "why" in failed and "exit code 7" in failed
    assert "timed out" in endless and "omitted" in endless and len(endless) < 100_000
