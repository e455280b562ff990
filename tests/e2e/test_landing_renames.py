"""A folder that the changes remove and add under another name is renamed, and takes only what they name with it."""
import hashlib
import os
import signal
import subprocess
import sys

import pytest

from support.waiting import PATIENCE, wait_until
from support.world import remove_tree
from test_landing import FULL, KILL, ODD, SETTINGS, Site, landing_points, survey, sweep_full_disks, sweep_kills
from test_landing import top  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace is Linux's")


def files(*names):
    return {name: (os.fsencode(name.split("/")[-1]), 0o644) for name in names}


# The folder gets new parents and loses its old one, a link takes that one's place, and a subfolder goes its own way.
BEFORE = {
    "old": 0o755, "old/pkg": 0o750, "old/pkg/closed": 0o500, "old/pkg/apart": 0o755, "old/pkg/link": "same",
    **files("old/pkg/same", f"old/pkg/{ODD}", "old/pkg/closed/x", "old/pkg/edited", "old/pkg/removed",
            "old/pkg/apart/y", "bystander"),
}
AFTER = {
    "old": "new", "new": 0o755, "new/lib": 0o700, "new/lib/closed": 0o500, "alone": 0o755, "new/lib/link": "same",
    **files("new/lib/same", f"new/lib/{ODD}", "new/lib/closed/x", "new/lib/closed/added", "alone/y", "bystander"),
    "new/lib/edited": (b"new text", 0o644),
}
RENAMED = {"old/pkg": "new/lib", "old/pkg/apart": "alone", "old/pkg/apart/y": "alone/y", "bystander": "bystander",
           **{f"old/pkg/{name}": f"new/lib/{name}" for name in ("same", ODD, "closed", "closed/x", "link")}}


def inodes(folder, names):
    return [(folder / name).lstat().st_ino for name in names]


class Move(Site):
    def __init__(self, parent, before=BEFORE, after=AFTER, **options):
        super().__init__(parent, before, after, **options)
        self.inodes = before is BEFORE and inodes(self.work, RENAMED)

    def settled(self):
        done = self.recover()
        tree = survey(self.work)
        assert done.returncode == 0, done.stderr
        assert tree in (BEFORE, AFTER)
        assert done.stdout in (b"", b"completed\n" if tree == AFTER else b"rolled_back\n")
        assert inodes(self.work, RENAMED.values() if tree == AFTER else RENAMED) == self.inodes
        assert not list(self.state.glob("landings/*")) and not list(self.state.glob("staging/*"))
        kept = list(self.state.glob("objects/*"))
        assert all(hashlib.sha256(path.read_bytes()).hexdigest() == path.name for path in kept)
        assert all(path.stat().st_nlink == 1 for path in kept)
        assert tree == BEFORE or len(kept) == 6
        remove_tree(self.top)
        return tree == AFTER


def crashed(parent):
    """A landing that was killed at its last rename, when both folders had their new names."""
    site = Move(parent)
    last = [point for point in landing_points(parent, kind=Move) if point[0] == "renameat2"][-1]
    assert site.land((KILL, *last)).returncode == -signal.SIGKILL
    assert (site.work / "new/lib/same").exists()
    return site


@pytest.mark.parametrize("setting, staged", SETTINGS, ids=["staged", "no staging folder", "plain renames"])
def test_a_kill_at_any_step_of_a_rename_leaves_all_or_nothing(top, setting, staged):  # noqa: F811
    assert sweep_kills(top, Move, setting, staged) > 8


@pytest.mark.parametrize("lasting", ["", "+"], ids=["once", "from then on"])
def test_a_full_disk_at_any_step_of_a_rename_leaves_all_or_nothing(top, lasting):  # noqa: F811
    assert sweep_full_disks(top, Move, lasting) == {True, False}


@pytest.mark.parametrize("fault", [KILL, FULL])
def test_what_is_put_in_a_renamed_folder_keeps_its_name_through_any_recovery(top, fault):  # noqa: F811
    mine = files("new/lib/mine", "new/lib/closed/mine")

    def with_later_work():
        site = crashed(top)
        for name, (content, mode) in mine.items():
            (site.work / name).write_bytes(content)
            (site.work / name).chmod(mode)
        return site

    site = with_later_work()
    told = site.recover().stdout.decode().splitlines()
    assert told[0] == "rolled_back" and set(mine) <= set(told)
    points = site.points()
    assert len(points) > 15
    for point in points:
        site = with_later_work()
        site.recover((fault, *point))
        assert site.recover().returncode == 0, point
        tree = survey(site.work)
        assert all(tree.pop(name) & 0o700 == 0o700 for name in ("new", "new/lib", "new/lib/closed")), point
        assert tree == {**BEFORE, **mine} and inodes(site.work, RENAMED) == site.inodes, point
        remove_tree(site.top)


def test_recovery_names_a_renamed_folder_that_is_no_longer_there(top):  # noqa: F811
    site = crashed(top)
    (site.work / "alone").rename(site.work / "elsewhere")
    assert site.recover().stdout == b"rolled_back\nold/pkg/apart\n"
    assert (site.work / "elsewhere/y").exists() and (site.work / "old/pkg/same").exists()


@pytest.mark.parametrize("name", ["old/pkg/unjudged", "old/pkg/closed/unjudged", "old/pkg/same", None])
def test_nothing_that_was_not_judged_travels_with_a_folder(top, name):  # noqa: F811
    site = Move(top)
    # The first write is the journal's, after every path has been checked.
    command = site.command([("signal=STOP", "write", 1)], site.upper)
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True,
                          env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}) as live:
        try:
            live.stdin.write(site.names)
            live.stdin.close()
            wait_until(lambda: site.log.exists() and "stopped by SIGSTOP" in site.log.read_text())
            if name:
                (site.work / "old/pkg/closed").chmod(0o755)
                (site.work / name).write_bytes(b"mine, and longer")
                (site.work / name).chmod(0o644)
                (site.work / "old/pkg/closed").chmod(0o500)
            os.killpg(live.pid, signal.SIGCONT)
            assert (live.wait(PATIENCE) == 0) == (not name)
        finally:
            if live.poll() is None:
                os.killpg(live.pid, signal.SIGKILL)
    assert survey(site.work) == ({**BEFORE, name: (b"mine, and longer", 0o644)} if name else AFTER)


@pytest.mark.parametrize("after, renamed", [
    ({"b/one": (b"1", 0o644), "b/two": (b"2", 0o644), "b/three": (b"3", 0o644)}, True),
    (files("b/one", *(f"b/{number}" for number in range(20)), "b/two"), True),
    (files("b/one", "b/x", "b/y"), False), (files("b/x"), False),
], ids=["all edited", "many added", "one file in common", "nothing in common"])
def test_only_a_folder_that_is_much_like_the_old_one_is_taken_for_it(top, after, renamed):  # noqa: F811
    after = {"b": 0o755, **after}
    site = Move(top, {"a": 0o755, **files("a/one", "a/two", "a/three")}, after)
    old = inodes(site.work, ["a"])
    assert site.land().returncode == 0 and survey(site.work) == after
    assert (inodes(site.work, ["b"]) == old) == renamed


def test_the_number_of_renames_and_syncs_does_not_grow_with_the_folder(top):  # noqa: F811
    def calls(count):
        site = Move(top, *({name: 0o755, **files(*(f"{name}/{n}" for n in range(count)))} for name in "ab"))
        assert site.land().returncode == 0
        return sum("sync" in name or name == "renameat2" for name, _ in site.points())

    assert 0 < calls(30) == calls(300) < 15


@pytest.mark.sandbox
@pytest.mark.parametrize("script", ["mv pkg lib", "git mv pkg lib; echo more >> lib/b; rm lib/c; touch lib/d"])
def test_a_shell_in_a_renamed_folder_follows_it_there_and_back(world, script):
    world.commit({f"pkg/{name}": name for name in ("a", "b", "c", "deep/e")})
    shell = os.open(world.path("pkg/deep"), os.O_RDONLY)
    try:
        old = world.path("pkg/a").stat()
        world.exec(script, "--mode", "auto", status=0)
        assert os.readlink(f"/proc/self/fd/{shell}") == str(world.path("lib/deep")) and os.listdir(shell) == ["e"]
        new = world.path("lib/a").stat()
        assert (new.st_ino, new.st_mtime_ns, new.st_nlink) == (old.st_ino, old.st_mtime_ns, 1)
        assert {"pkg/a", "lib/a", "pkg/deep/e", "lib/deep/e"} <= {each["path"] for each in world.audit("file_change")}

        world.holdfast("undo", status=0)
        assert os.readlink(f"/proc/self/fd/{shell}") == str(world.path("pkg/deep"))
        back = world.path("pkg/a").stat()
        assert back.st_ino == old.st_ino and back.st_mtime_ns > old.st_mtime_ns
        assert not world.git("status", "--porcelain") and not world.exists("lib")
    finally:
        os.close(shell)


@pytest.mark.sandbox
def test_undo_restores_a_file_that_was_removed_after_its_folder_was_renamed(world):
    world.commit({"pkg/a": "first", "pkg/b": "second"})
    world.exec("mv pkg lib", "--mode", "auto", status=0)
    world.write("lib/a", "spoilt in place")
    world.path("lib/a").unlink()
    world.holdfast("undo", status=0)
    assert (world.read("pkg/a"), world.read("pkg/b")) == ("first", "second")
