"""apply_patch through the real program."""
import pytest

from support import call, say


def apply(world, model, patch):
    return world.run(model.script(call("apply_patch", patch=patch), say("Done.")), "--mode", "auto", status=0)


def test_a_diff_made_by_git_lands_as_one_action(world, model):
    lines = "".join(f"{number}\n" for number in range(30))
    world.write("run", lines, 0o755)
    world.commit({"é x.txt": "\ufeffa\r\nb", "gone": "bye\n", "tool": "t\n"})
    world.git("mv", "run", "moved")
    world.git("rm", "gone")
    world.write("moved", lines.replace("\n7\n", "\nseven\n"), 0o755)
    world.write("é x.txt", "\ufeffA\r\nb\r\nc".encode())
    world.write("new/empty", "")
    world.path("tool").chmod(0o755)
    world.git("add", "-A")
    world.git("diff", "--cached", "-M", f"--output={world.outside}/patch")
    wanted = world.git("write-tree")
    world.git("reset", "--hard")

    run = apply(world, model, (world.outside / "patch").read_bytes().decode())

    world.git("add", "-A")
    assert wanted and world.git("write-tree") == wanted, model.tool_results
    assert len({each["action"] for each in run.all("file_change")}) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_moved_file_keeps_encoding_line_ends_and_mode(world, model, encoding):
    world.write("a", "café\r\none\r\nlast".encode(encoding), 0o600)
    apply(world, model, "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-one\n+1\n+2\n*** End Patch")
    assert world.path("b").read_bytes() == "café\r\n1\r\n2\r\nlast".encode(encoding)
    assert world.path("b").stat().st_mode & 0o777 == 0o600 and not world.exists("a")


@pytest.mark.parametrize("part, cause", [
    ("*** Update File: a\n-two\n+2", "not found"), ("*** Add File: a\n+x", "already exists"),
    ("*** Delete File: absent", "does not exist"), ("*** Add File: new\n+y", "named twice")])
def test_one_bad_part_changes_nothing(world, model, part, cause):
    world.write("a", "one\n")
    apply(world, model, f"*** Begin Patch\n*** Add File: new\n+x\n{part}\n*** End Patch")
    assert cause in model.tool_results[0] and "no file was changed" in model.tool_results[0]
    assert not world.exists("new") and world.read("a") == "one\n"


@pytest.mark.parametrize("deletion", ["", "*** Delete File: ./file\n"])
def test_adding_a_file_rewrites_it_once_it_has_been_read(world, model, deletion):
    world.write("file", "old\r\n", 0o755)
    patch = call("apply_patch", patch=f"*** Begin Patch\n{deletion}*** Add File: ./file\n+new\n*** End Patch")
    world.run(model.script(patch, call("read_file", path="file"), patch, say("Done.")), "--mode", "auto", status=0)
    assert "read all of it" in model.tool_results[0] and "old" in model.tool_results[1]
    assert world.read("file") == "new\r\n" and world.path("file").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("patch", [
    "*** Begin Patch\n*** Update File: file\n@@\n-a\n+1\n*** Update File: file\n@@\n-c\n+3\n*** End Patch",
    "*** Begin Patch\n*** Update File: file\n*** Move to: file\n@@\n-a\n+1\n b\n-c\n+3\n*** End Patch",
    "--- a/file\n+++ b/file\n@@ -1 +1 @@\n-a\n+1\n--- a/file\n+++ b/file\n@@ -3 +3 @@\n-c\n+3\n",
], ids=["two headings", "moved to itself", "two diffs"])
def test_a_patch_may_name_its_file_again(world, model, patch):
    world.write("file", "a\nb\nc\n")
    world.run(model.script(call("apply_patch", patch=patch), say("Done.")), "--mode", "auto", status=0)
    assert world.read("file") == "1\nb\n3\n"


def test_a_file_that_changed_is_not_deleted_under_its_absolute_path(world, model):
    def edit_then_delete(request):
        path = world.write("file", "the user's")
        return call("apply_patch", patch=f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch")

    world.write("file", "old")
    world.run(model.script(call("read_file", path="file"), edit_then_delete, say("Done.")), "--mode", "auto", status=0)
    assert world.read("file") == "the user's" and "Error (stale)" in model.tool_results[1]
