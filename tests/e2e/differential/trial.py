"""One seed: two equal trees, some steps on each, and then the undo of them all."""
import json
import os
import random
import shutil
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from .choices import choose_features, choose_operation, choose_tree
from .trees import differences, snapshot, without_earlier_times

RUNNER = Path(__file__).with_name("operations.py").read_text()
GIT_STATE = "git for-each-ref; git symbolic-ref HEAD; git ls-files -s; git stash list; git fsck --no-dangling 2>&1"
# The differences that docs/sandbox.md describes, and the times of folders and links.
DESCRIBED = {"hard links", "undo hard links", "attributes", "special bits", "folder time", "link time",
             "result of from_inside"}


@dataclass
class Settings:
    program: str
    operations: int = 14
    steps: int = 3
    scratch: str = None
    state_on: str = None
    draft: bool = False  # all steps go into one draft, which lands at the end


class Trial:
    def __init__(self, settings, seed):
        self.settings, self.rng = settings, random.Random(seed)
        self.features = choose_features(self.rng) + ["ignored"] * (settings.draft and seed % 2)
        self.root = tempfile.mkdtemp(dir=settings.scratch)
        self.state = tempfile.mkdtemp(dir=settings.state_on or settings.scratch)
        self.native, self.held = f"{self.root}/native", f"{self.root}/held"
        home = Path(self.root, "home")
        self.env = {"HOME": str(home), "XDG_STATE_HOME": self.state, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        # Where a sanitizer build leaves its reports for the test; see support/sanitizer.py.
        self.env.update({name: value for name, value in os.environ.items() if name == "HOLDFAST_SANITIZER_REPORTS"})
        home.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = T\nemail = t@example.invalid\n")

    def close(self):
        subprocess.run(["chmod", "-R", "u+rwX", self.root, self.state], check=False)
        shutil.rmtree(self.root)
        shutil.rmtree(self.state)

    def run(self, folder, *command):
        return subprocess.run(command, cwd=folder, env=self.env, capture_output=True, text=True, errors="replace",
                              timeout=60, stdin=subprocess.DEVNULL)

    def apply(self, folder, operations, *through):
        return self.run(folder, *through, "python3", "-IS", "-c", RUNNER, json.dumps(operations))

    def git_state(self, folder):
        return self.run(folder, "sh", "-c", GIT_STATE).stdout if "git" in self.features else ""

    def compare(self, operations, wanted, got, before):
        results = zip(operations, json.loads(wanted.stdout), json.loads(got.stdout)) if operations else []
        parted = [(f"result of {each[0]}", f"{each!r:.150}: {old} became {new}")
                  for each, old, new in results if old != new][:1]
        if operations and self.settings.draft:
            return [("hard links", detail) for _, detail in parted] if "links" in self.features else parted
        lines = sorted({*self.git_state(self.native).splitlines()} ^ {*self.git_state(self.held).splitlines()})
        parted = parted or [*differences(without_earlier_times(snapshot(self.native), before), snapshot(self.held)),
                            *[("git", f"{lines!r:.300}")] * bool(lines)]
        # A write reaches one name only, and a rename onto the other is no longer idle.
        return [("hard links", detail) for _, detail in parted] if "links" in self.features else parted

    def land(self):
        """Lands the draft with its ignored output, and compares."""
        listed = json.loads(self.run(self.held, self.settings.program, "drafts", "--json").stdout)
        picked = [word for draft in listed for path in draft["ignored"] for word in ("--with", "./" + path)]
        landed = listed and self.run(self.held, self.settings.program, "drafts", "land", "--yes", *picked)
        if landed and landed.returncode:
            return [("landing refused", landed.stderr[-300:])]
        # A source lands with the present time.
        return [each for each in self.compare([], None, None, {}) if each[0] != "file time"]

    def undo(self, count, start, git_start):
        for _ in range(count):
            done = self.run(self.held, self.settings.program, "undo")
            if done.returncode and "nothing to undo" not in done.stderr:
                return [("undo refused", done.stderr[-300:])]
        lost = [(f"undo {name}", detail) for name, detail in differences(start, snapshot(self.held), undone=True)]
        return lost + [("undo git", "")] * (git_start != self.git_state(self.held))

    def play(self, script=None):
        """Returns the steps that ran and what differed. A step after which the trees have parted is the last."""
        tree = choose_tree(self.rng, self.features)
        for folder in (self.native, self.held):
            os.mkdir(folder)
            self.apply(folder, tree)
        start, git_start = snapshot(self.held), self.git_state(self.held)
        steps, found = [], []
        mode = ["--mode", "draft"] * self.settings.draft
        for number in range(len(script) if script else self.settings.steps):
            before = snapshot(self.held)
            seen = snapshot(self.native) if self.settings.draft else before
            steps.append(script[number] if script else
                         [choose_operation(self.rng, seen, self.features) for _ in range(self.settings.operations)])
            wanted = self.apply(self.native, steps[-1])
            got = self.apply(self.held, steps[-1], self.settings.program, "exec", *mode, "--")
            if got.returncode:
                found.append(("refused", got.stderr[-300:]))
                found += [(f"refused but {name}", detail) for name, detail in differences(before, snapshot(self.held))]
                break
            parted = self.compare(steps[-1], wanted, got, before)
            found += parted
            if any(not name.endswith("time") for name, _ in parted):
                break
            if self.settings.draft:
                found += [(f"unlanded {name}", detail) for name, detail in differences(start, snapshot(self.held))]
                continue
            # So that one wrong time is not counted again at each step.
            for path in snapshot(self.held):
                os.utime(f"{self.native}/{path}", ns=(0, os.lstat(f"{self.held}/{path}").st_mtime_ns),
                         follow_symlinks=False)
        if self.settings.draft:
            return steps, found or self.land() + self.undo(1, start, git_start)
        return steps, found + self.undo(len(steps), start, git_start)


def attempt(settings, seed, script=None):
    with closing(Trial(settings, seed)) as trial:
        return trial.play(script)


def shrink(settings, seed, steps, fault):
    """Returns fewer steps that still show the fault, and its detail."""
    for index in reversed(range(len(steps))):
        for size in (len(steps[index]), 4, 1):
            for start in reversed(range(0, len(steps[index]), size or 1)):
                fewer = [*steps[:index], steps[index][:start] + steps[index][start + size:], *steps[index + 1:]]
                if any(fewer) and fault in dict(attempt(settings, seed, [step for step in fewer if step])[1]):
                    steps = fewer
    steps = [step for step in steps if step]
    return steps, dict(attempt(settings, seed, steps)[1]).get(fault)
