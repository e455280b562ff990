"""A draft survives a kill and a full disk at every call that changes it. strace injects the faults."""
import collections
import os
import re
import stat
import subprocess
import sys

import pytest

from support.places import PREFIX
from support.waiting import PATIENCE
from support.world import remove_tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="drafts and strace are Linux's")

DRIVER = PREFIX / "tests" / "revise_driver"
MUTATING = "/^(openat|write|ftruncate|(mkdir|mknod|unlink|rename)(at2?)?|fchmod(at2?)?|f(set|remove)xattr|fsync)$"
FIRST = "i edited one  i new one  w gone -  w gone/x -  w gone/y -  f made -  i made/in one  i lib/deep/a one".split()
SECOND = "i edited two  n new -  f gone -  i gone/x two  i made two  n made/in -  w lib/deep/a -  w kept -".split()


class Draft:
    def __init__(self, world):
        self.world, self.folder, self.log = world, world.outside / "draft", world.outside / "trace"
        for name in ("edited", "kept", "gone/x", "gone/y", "lib/deep/a"):
            world.write(name, "real")

    def revise(self, words, *injections):
        command = [DRIVER, self.world.workspace, self.folder, *words]
        if words:
            command = ["strace", "-o", self.log, f"--trace={MUTATING}", *injections, *command]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE,
                              env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})

    def start_from(self, words):
        remove_tree(self.folder) if self.folder.exists() else None
        assert self.revise(words).returncode == 0

    def state(self):
        """What the manifest holds and what the layer shows, once a new process has opened the draft."""
        opened = self.revise([])
        assert opened.returncode == 0, opened.stderr
        layer = self.folder / "layer"
        return opened.stdout, {str(path.relative_to(layer)): path.read_text() if path.is_file() else
                               stat.filemode(path.lstat().st_mode) for path in layer.rglob("*")}

    def points(self):
        counts = collections.Counter()
        for name, rest in re.findall(r"(?m)^(\w+)\((.*)", self.log.read_text()):
            counts[name] += 1
            if (name != "openat" or "O_CREAT" in rest) and not (name == "write" and rest.startswith("1,")):
                yield name, counts[name]


@pytest.mark.parametrize("earlier, words", [([], FIRST), (FIRST, SECOND)], ids=["a new draft", "a later step"])
@pytest.mark.parametrize("fault", ["signal=KILL:when={}", "error=ENOSPC:when={}", "error=ENOSPC:when={}+"],
                         ids=["a kill", "a full disk once", "a full disk from then on"])
def test_a_fault_at_any_call_leaves_the_whole_step_or_none_of_it(world, earlier, words, fault):
    draft = Draft(world)
    draft.start_from(earlier)
    before = draft.state()
    draft.revise(words)
    points = list(draft.points())
    after = draft.state()
    assert before != after and len(points) > 20
    outcomes = set()
    for name, number in points:
        draft.start_from(earlier)
        done = draft.revise(words, f"--inject={name}:{fault.format(number)}")
        found = draft.state()
        assert found == after if done.returncode == 0 else found in (before, after), (name, number, done.stderr)
        outcomes.add(found == after)
        if found == before:
            assert draft.revise(words).returncode == 0 and draft.state() == after, (name, number)
    assert outcomes == {False, True}


def test_a_draft_of_a_later_version_is_left_alone_and_named(world):
    draft = Draft(world)
    draft.start_from(FIRST)
    manifest = draft.folder / "manifest"
    later = manifest.read_text().replace("holdfast-draft 1", "holdfast-draft 2")
    manifest.write_text(later)
    refused = draft.revise(SECOND)
    assert refused.returncode == 1 and "later version" in refused.stderr
    assert manifest.read_text() == later and (draft.folder / "layer/edited").read_text() == "one"
