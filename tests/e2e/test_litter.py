"""While changes land, git and file watchers see the changed paths and no others."""
import ctypes
import os
import struct
import sys
import tempfile
from pathlib import Path

import pytest

from support import call, say
from support.world import remove_tree
from test_landing import crash_in

pytestmark = [pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's"), pytest.mark.sandbox]

# IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE, IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE and IN_DELETE
CHANGES = 0x3CE
FILES = {"a": "old", "src/b": "old", "src/gone": "old", "old/c": "old", "shared/d": "old"}
SCRIPT = "echo new | tee a src/b src/added shared/d shared/added; rm -r src/gone old; mkdir made; ln -s a made/link"
NAMES = {"a", "b", "c", "d", "src", "gone", "old", "added", "shared", "made", "link"}


class Watcher:
    """Collects the names that inotify reports in each folder of a work tree."""

    def __init__(self, top):
        libc = ctypes.CDLL(None)
        self.fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        for folder in [top, *top.rglob("*")]:
            if folder.is_dir() and ".git" not in folder.relative_to(top).parts:
                assert libc.inotify_add_watch(self.fd, os.fsencode(folder), CHANGES) >= 0

    def finish(self):
        events = os.read(self.fd, 1 << 20)
        os.close(self.fd)
        names = set()
        while events:
            length = struct.unpack_from("iIII", events)[3]
            names.add(os.fsdecode(events[16:16 + length].rstrip(b"\0")))
            events = events[16 + length:]
        return names - {"", ".git"}


@pytest.fixture(params=["state folder", "git directory"])
def staged_world(request, world):
    """With the state folder on another file system, only the git directory is left to stage in."""
    world.commit(FILES)
    (world.workspace / "shared").chmod(0o2775)
    elsewhere = Path(tempfile.mkdtemp(dir="/dev/shm"))
    if request.param == "git directory":
        world.env["XDG_STATE_HOME"] = str(elsewhere)
    yield world
    remove_tree(elsewhere)
    assert not (world.workspace / ".git" / "holdfast-staging").exists()


def test_a_watcher_sees_only_what_a_command_and_its_undo_change(staged_world):
    world = staged_world
    watcher = Watcher(world.workspace)
    world.exec(SCRIPT, status=0)
    assert world.read("shared/added") == "new\n"
    world.holdfast("undo", status=0)
    assert NAMES - {"link"} <= watcher.finish() | {"src", "shared"} <= NAMES
    assert world.git("status", "--porcelain") == ""


def test_a_watcher_sees_only_what_a_file_tool_changes(staged_world, model):
    world = staged_world
    watcher = Watcher(world.workspace)
    model.script(call("read_file", path="a"), call("write_file", path="a", content="new"),
                 call("write_file", path="shared/made/added", content="new"), say("Done."))
    world.run(model, "--mode", "auto", status=0)
    assert watcher.finish() == {"a", "made"}
    assert (world.workspace / "shared/made").stat().st_mode & 0o2000


def test_git_lists_no_spare_name_when_a_landing_is_cut_short(world):
    crash_in(world)
    assert world.git("status", "--porcelain", "--ignored").split() == ["M", "a"]
