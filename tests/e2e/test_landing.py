"""A landing survives a kill and a full disk at every step. strace injects the faults, so the program has no hook."""
import collections
import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import call, say
from support.places import PREFIX, PROGRAM
from support.waiting import PATIENCE, wait_until
from support.world import remove_tree
from test_landing_worker import Stopped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace and mount namespaces are Linux's")

DRIVER = PREFIX / "tests" / "land_driver"
MUTATING = ("/^(openat|write|f?truncate|(mkdir|symlink|link|unlink|rename)(at2?)?|f?ch(mod|own)(at2?)?|utimensat|"
            "fremovexattr|fsync|syncfs)$")
KILL = "signal=KILL"
FULL = "error=ENOSPC"
ODD = "odd \n\udcff name"

# A name has a folder's mode, a link's target, or a file's content and mode.
BEFORE = {
    "edited": (b"old", 0o644), "large": (b"L" * 300_000, 0o644), "tree": 0o755, "tree/y": (b"y", 0o600),
    "was-folder": 0o755, "was-file": (b"f", 0o644), "link": "edited", "closed": 0o555, "closed/x": (b"c", 0o444),
}
AFTER = {
    "edited": (b"new", 0o755), "was-folder": (b"file", 0o666), "was-file": 0o500, "was-file/x": (b"inner", 0o644),
    "link": "/nowhere", "closed": 0o555, "closed/x": (b"d", 0o444), "empty": 0o777, ODD: (b"odd", 0o644),
}


def build(folder, entries):
    folder.mkdir()
    for name, entry in entries.items():
        if isinstance(entry, int):
            (folder / name).mkdir()
        elif isinstance(entry, str):
            (folder / name).symlink_to(entry)
        else:
            (folder / name).write_bytes(entry[0])
    for name, entry in entries.items():
        if not isinstance(entry, str):
            (folder / name).chmod(entry if isinstance(entry, int) else entry[1])


def survey(folder):
    def entry(path):
        if path.is_symlink():
            return os.readlink(path)
        mode = path.stat().st_mode & 0o7777
        return mode if path.is_dir() else (path.read_bytes(), mode)

    return {str(path.relative_to(folder)): entry(path) for path in folder.rglob("*")}


class Site:
    """A workspace, an upper folder and a state folder, in memory so that syncs cost nothing."""

    def __init__(self, top, before=BEFORE, after=AFTER, staged=True):
        self.before, self.after = before, after
        self.top = Path(tempfile.mkdtemp(dir=top))
        self.work, self.upper, self.state, self.log = (self.top / name for name in ("work", "upper", "state", "log"))
        self.names = b"".join(os.fsencode(name) + b"\0" for name in {**before, **after}
                              if before.get(name) != after.get(name))
        self.state.mkdir()
        if staged:
            (self.state / "staging").mkdir()
        build(self.work, before)
        build(self.upper, after)
        for path in self.upper.rglob("*"):
            if path.is_dir() and path.stat().st_mode & 0o777 == 0o555:
                path.chmod(0o755)

    def command(self, faults, *more):
        injections = [f"--inject={name}:{fault}:when={when}" for fault, name, when in faults]
        return ["strace", "-o", self.log, f"--trace={MUTATING}", *injections, DRIVER, self.work, self.state, *more]

    def run(self, faults, *more):
        # The leak checker cannot work in a traced process.
        return subprocess.run(self.command(faults, *more), input=self.names, capture_output=True, timeout=PATIENCE,
                              env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})

    def land(self, *faults):
        return self.run(faults, self.upper)

    def recover(self, *faults):
        return self.run(faults)

    def points(self):
        """Each call of the last run that changed something, as its name and its number among those of that name."""
        counts = collections.Counter()
        found = []
        for name, rest in re.findall(r"^(\w+)\((.*)", self.log.read_text(), re.MULTILINE):
            counts[name] += 1
            if (name != "openat" or "O_CREAT" in rest) and not (name == "write" and rest.startswith("1,")):
                found.append((name, counts[name]))
        return found

    def settled(self):
        """Recovers, checks that all is in order, and returns whether the change landed."""
        done = self.recover()
        tree = survey(self.work)
        assert done.returncode == 0, done.stderr
        assert tree in (BEFORE, AFTER)
        assert done.stdout in (b"", b"completed\n" if tree == AFTER else b"rolled_back\n")
        assert not list(self.state.glob("landings/*")) and not list(self.state.glob("staging/*"))
        kept = list(self.state.glob("objects/*"))
        assert all(hashlib.sha256(path.read_bytes()).hexdigest() == path.name for path in kept)
        assert all(path.stat().st_nlink == 1 for path in kept)
        assert tree == BEFORE or len(kept) == 6
        remove_tree(self.top)
        return tree == AFTER


@pytest.fixture
def top():
    folder = tempfile.mkdtemp(dir="/dev/shm")
    yield folder
    remove_tree(folder)


def landing_points(top, *faults, staged=True, kind=Site):
    site = kind(top, staged=staged)
    assert site.land(*faults).returncode == 0
    points = site.points()
    assert site.settled()
    return points


def last_move(top):
    return [point for point in landing_points(top) if point[0] == "renameat2"][-1]


def sweep_kills(top, kind, setting, staged):
    """Kills a landing at each of its steps in turn. Returns how often that left the tree torn until recovery."""
    outcomes, torn = [], 0
    for point in landing_points(top, *setting, staged=staged, kind=kind):
        if setting and point[0] != "renameat":
            continue
        site = kind(top, staged=staged)
        assert site.land(*setting, (KILL, *point)).returncode == -signal.SIGKILL
        torn += survey(site.work) not in (site.before, site.after)
        outcomes.append(site.settled())
    assert outcomes == sorted(outcomes) and not outcomes[0] and (setting or outcomes[-1])
    return torn


def sweep_full_disks(top, kind, lasting):
    """Fails each step of a landing in turn. Returns the outcomes that were seen: whether it landed."""
    outcomes = set()
    for name, number in landing_points(top, kind=kind):
        site = kind(top)
        landed = site.land((FULL, name, f"{number}{lasting}")).returncode == 0
        assert landed or lasting or survey(site.work) == site.before, (name, number)
        assert site.settled() == landed, (name, number)
        outcomes.add(landed)
    return outcomes


# As on NFS, where a swap takes three plain renames.
SETTINGS = [([], True), ([], False), ([("error=EINVAL", "renameat2", "1+")], True)]


@pytest.mark.parametrize("setting, staged", SETTINGS, ids=["swaps", "no staging folder", "plain renames"])
def test_a_kill_at_any_step_leaves_all_or_nothing(top, setting, staged):
    assert sweep_kills(top, Site, setting, staged) > 10


@pytest.mark.parametrize("lasting", ["", "+"], ids=["once", "from then on"])
def test_a_full_disk_at_any_step_leaves_all_or_nothing(top, lasting):
    assert sweep_full_disks(top, Site, lasting) == {True, False}


@pytest.mark.parametrize("fault", [KILL, FULL])
@pytest.mark.parametrize("phase", ["staging", "moving", "tidying"])
def test_recovery_survives_the_same_faults(top, phase, fault):
    stop = {"staging": ("mkdirat", 2), "moving": last_move(top), "tidying": ("unlinkat", 1)}[phase]

    def crashed():
        site = Site(top)
        assert site.land((KILL, *stop)).returncode == -signal.SIGKILL
        return site

    site = crashed()
    site.recover()
    points = site.points()
    assert len(points) > 5
    for point in points:
        site = crashed()
        site.recover((fault, *point))
        assert site.settled() == (phase == "tidying"), point


def test_recovery_never_overwrites_later_work(top):
    site = Site(top)
    site.land((KILL, *last_move(top)))
    mine = {"edited": b"my edit", "large": b"my file", "empty/note": b"my note", ODD: b"my odd one"}
    for name, content in mine.items():
        (site.work / name).write_bytes(content)
    told = os.fsdecode(site.recover().stdout)
    tree = survey(site.work)
    assert {name: tree.pop(name)[0] for name in mine} == mine
    assert told.startswith("rolled_back\n") and all(f"\n{name.split('/')[0]}\n" in told for name in mine)
    assert {re.sub(r"\.before-.*", "", name): entry for name, entry in tree.items()} == {**BEFORE, "empty": 0o777}


@pytest.mark.parametrize("version", [1, 2])
def test_a_journal_of_an_earlier_version_still_recovers(top, version):
    site = Site(top, staged=version > 1)
    site.land((KILL, *last_move(top)))
    journal, = (site.state / "landings").iterdir()
    heading, rest = journal.read_text().split("\n", 1)
    assert heading == "holdfast-landing 3" and not re.search(r"(?m)^(step [56]|carried) ", rest)
    if version == 1:
        rest = re.sub(r"(?m)^(step .*) \S+$", r"\1", rest)
    journal.write_text(f"holdfast-landing {version}\n{rest}")
    assert survey(site.work) not in (BEFORE, AFTER)
    assert not site.settled()


def test_a_live_landing_is_left_alone(top):
    site = Site(top)
    command = site.command([("signal=STOP", *last_move(top))], site.upper)
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as live:
        try:
            live.stdin.write(site.names)
            live.stdin.close()
            wait_until(lambda: site.log.exists() and "stopped by SIGSTOP" in site.log.read_text())
            during = survey(site.work)
            assert subprocess.check_output([DRIVER, site.work, site.state]) == b""
            assert survey(site.work) == during and during not in (BEFORE, AFTER)
            os.killpg(live.pid, signal.SIGCONT)
            live.wait(PATIENCE)
        finally:
            if live.poll() is None:
                os.killpg(live.pid, signal.SIGKILL)
    assert site.settled()


@pytest.mark.parametrize("moved", [True, False], ids=["moved", "copied"])
def test_files_arrive_with_their_times_and_without_privileges(top, world, moved):
    site = Site(world.root, {}, {"tool": (b"run", 0o6777), "sparse": (b"", 0o600), "folder": 0o775})
    os.truncate(site.upper / "sparse", 20 << 20)
    os.setxattr(site.upper / "tool", "user.overlay.origin", b"x")
    for path in site.upper.iterdir():
        os.utime(path, ns=(0, 1_000_000_000_123_456_789))
    inode = (site.upper / "tool").stat().st_ino
    if not moved:
        site.upper = Path(shutil.copytree(site.upper, Path(top, "upper")))
    assert site.land().returncode == 0
    assert survey(site.work) == {"tool": (b"run", 0o777), "sparse": (bytes(20 << 20), 0o600), "folder": 0o775}
    assert ((site.work / "tool").stat().st_ino == inode) == moved
    assert "user.overlay.origin" not in os.listxattr(site.work / "tool")
    assert (site.work / "sparse").stat().st_blocks < 100
    assert {path.stat().st_mtime_ns for path in site.work.iterdir()} == {1_000_000_000_123_456_789}


def test_the_number_of_syncs_does_not_grow_with_the_change(top):
    def syncs(count):
        site = Site(top, *({f"f{n}": (b"%s%d" % (text, n), 0o644) for n in range(count)} for text in (b"a", b"b")))
        assert site.land().returncode == 0
        return sum("sync" in name for name, _ in site.points())

    assert 0 < syncs(30) == syncs(300) < 10


def crash_in(world):
    world.commit({"a": "old", "b": "old"})
    site = Site(world.root, {}, {"a": (b"new", 0o644), "b": (b"new", 0o644)})
    site.work, site.state = world.workspace, world.state
    site.land((KILL, "renameat2", 2))
    assert (world.read("a"), world.read("b")) == ("new", "old")


@pytest.mark.parametrize("first", [[], ["trust"]], ids=["at once", "after a command without a log"])
def test_the_next_start_recovers_and_says_so(world, model, first):
    crash_in(world)
    if first:
        world.holdfast(*first)
        assert world.git("status", "--porcelain") == ""
    model.script(say("One."), say("Two."))
    run = world.run(model, status=0)
    assert world.git("status", "--porcelain") == ""
    assert any("2 paths here. The change has been rolled back" in each["message"] for each in run.all("notice"))
    assert len(world.audit("recovery", outcome="rolled_back", changes=2)) == 1
    assert not world.run(model, status=0).all("recovery")


def test_a_journal_of_another_version_is_reported_and_kept(world, model):
    crash_in(world)
    journal, = (world.state / "landings").iterdir()
    journal.write_text(journal.read_text().replace("holdfast-landing 3", "holdfast-landing 4"))
    model.script(say("Done."))
    run = world.run(model, status=0)
    assert any(f"{journal} is not a journal of this version" in each["message"] for each in run.all("notice"))
    assert world.audit("recovery", outcome="failed") and journal.exists() and world.read("a") == "new"


@pytest.mark.sandbox
def test_a_disk_that_is_really_full_loses_nothing(world, model):
    model.script(call("read_file", path="file"), call("write_file", path="file", content="x" * 100_000),
                 call("write_file", path="small", content="fits"), say("Done."))
    script = 'printf old > file; "$@"; cp -a . "$0"'
    run = world.holdfast("--unshare-user", "--dev-bind", "/", "/", "--size", "65536", "--tmpfs", world.outside,
                         "--chdir", world.outside, "sh", "-ec", script, world.root / "after",
                         PROGRAM, "run", *model.flags, "--output", "stream-json", "--mode", "auto", "Go on.",
                         program=shutil.which("bwrap"), status=0)
    assert [each["ok"] for each in run.all("tool_result")] == [True, False, True]
    assert "No space left on device" in model.tool_results[1]
    left = {name: entry[0] for name, entry in survey(world.root / "after").items()}
    assert left == {"file": b"old", "small": b"fits"}
    assert not list((world.state / "landings").iterdir())


@pytest.mark.sandbox
def test_a_landing_that_recovery_completes_is_logged_once_and_can_be_undone(world):
    # The gate is killed while its worker is stopped in the tidying, so that it cannot start another.
    stopped = Stopped(world, "tidying", "exec", "--", "sh", "-c", "printf new | tee a b")
    os.kill(stopped.gate, signal.SIGKILL)
    os.kill(stopped.worker, signal.SIGKILL)
    stopped.finish()
    assert world.read("a") == "new" and not world.audit("file_change")

    world.exec("true", status=0)
    assert world.audit("recovery", outcome="completed")
    assert [each["path"] for each in world.audit("file_change") if each["recovered"]] == ["a", "b"]
    world.exec("true", status=0)
    assert not world.audit("file_change")
    world.holdfast("undo", status=0)
    assert not world.git("status", "--porcelain")
