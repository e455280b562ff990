"""One seed: does the same random things to the model and to the real program, and compares after each."""
import copy
import json
import random
import shlex
import shutil

from support.places import PROGRAM

from .model import IGNORED, SLOTS, Model, text_of

FOLDERS = ["", "", "lib/", "lib/deep/", "doc/"]
DUMP = "find . -path ./.git -prune -o -type f ! -name .gitignore -exec grep -H ^slot {} +; true"
CRASH_CALLS = ["renameat", "renameat", "renameat2", "fsync", "fsync", "mknodat", "fsetxattr", "ftruncate"]


def parse_dump(text):
    files = {}
    for line in text.splitlines():
        if line.startswith("./"):
            files.setdefault(line[2:].split(":")[0], []).append(int(line.split()[-1]))
    return {name: tuple(slots) for name, slots in files.items()}


def script_for(changes, folder=None):
    lines = [f"rm -r {folder}"] if folder else []
    for name, slots in changes.items():
        parent = name.rpartition("/")[0] or "."
        lines.append(f"mkdir -p {parent} && printf %s {shlex.quote(text_of(slots))} > {name}" if slots else
                     f"rm -f {name}")
    return " && ".join(lines)


class Trial:
    """`shell` runs a script in the draft and returns its output. Without it, each script is an `exec` of its own, which
    can also be crashed and undone."""

    def __init__(self, world, seed, shell=None):
        self.world, self.rng, self.shell = world, random.Random(seed), shell
        self.values = iter(range(1, 10 ** 6))
        self.model = Model({self.some_name(): self.new_file() for _ in range(8)})
        self.done = []
        world.commit({".gitignore": IGNORED + "\n", **{name: text_of(each) for name, each in self.model.real.items()}})

    def some_name(self, folders=FOLDERS):
        return self.rng.choice(folders) + self.rng.choice("abc")

    def new_file(self):
        return tuple(next(self.values) for _ in range(SLOTS))

    def edited(self, slots):
        slot = self.rng.randrange(SLOTS)
        return (*slots[:slot], next(self.values), *slots[slot + 1:])

    def choose_changes(self, tree, folders):
        """Returns the changes, and the folder that they remove, if they do."""
        folder = self.rng.choice(folders)
        if folder and self.rng.random() < .15 and any(name.startswith(folder) for name in tree):
            return {name: None for name in tree if name.startswith(folder)}, folder
        changes = {}
        for _ in range(self.rng.randint(1, 3)):
            # What the draft already holds is where the two sides meet.
            held = sorted(self.model.held)
            name = self.rng.choice(held) if held and self.rng.random() < .5 else self.some_name(folders)
            if name not in tree:
                changes[name] = self.new_file()
            elif self.rng.random() < .2:
                changes[name] = None
            else:
                changes[name] = self.edited(tree[name])
        return changes, None

    def holdfast(self, *arguments, crash=False, status=0):
        if not crash:
            return self.world.holdfast(*arguments, status=status)
        call = self.rng.choice(CRASH_CALLS)
        self.done.append(call)
        return self.world.holdfast("-f", "-o", "/dev/null", f"--trace={call}",
                                   f"--inject={call}:signal=KILL:when={self.rng.randint(1, 3)}", PROGRAM, *arguments,
                                   program=shutil.which("strace"), env={"ASAN_OPTIONS": "detect_leaks=0"})

    def run(self, script, crash=False):
        if self.shell:
            return self.shell(script)
        return self.holdfast("exec", "--mode", "draft", "--", "sh", "-c", script, crash=crash).stdout

    def real(self):
        files = {str(path.relative_to(self.world.workspace)): path for path in self.world.workspace.rglob("[abc]")
                 if ".git" not in path.parts}
        return {name: path.read_text() for name, path in files.items()}

    def matches(self, model, view):
        return view == model.view() and self.real() == {name: text_of(slots) for name, slots in model.real.items()}

    def accept_either(self, before):
        """What was cut short has happened whole, or not at all."""
        view = parse_dump(self.run(DUMP))
        if not self.matches(self.model, view):
            self.model = before

    def step(self, crash=False, chosen=None):
        changes, folder = chosen or self.choose_changes(self.model.view(), [*FOLDERS, IGNORED, IGNORED + "deep/"])
        self.done.append(changes)
        before = copy.deepcopy(self.model)
        self.run(script_for(changes, folder), crash)
        self.model.step(changes)
        if crash:
            self.accept_either(before)

    def edit_outside(self, chosen=None):
        changes, folder = chosen or self.choose_changes(self.model.real, FOLDERS)
        self.done.append(changes)
        if folder:
            shutil.rmtree(self.world.path(folder))
        for name, slots in changes.items():
            if not slots:
                self.world.path(name).unlink(missing_ok=True)
            elif self.rng.random() < .5:
                self.world.write(name, text_of(slots))
            else:
                self.world.write(name + "~", text_of(slots)).rename(self.world.path(name))
        self.model.edit_outside(changes)
        self.model.catch_up()

    def edit_on_both_sides(self):
        """Chance alone seldom gives a merge."""
        shared = sorted(set(self.model.view()) & set(self.model.real) - set(self.model.conflicts()))
        if shared:
            name = self.rng.choice(shared)
            self.step(chosen=({name: self.edited(self.model.view()[name])}, None))
            self.edit_outside(({name: self.edited(self.model.real[name])}, None))

    def land(self, crash=False):
        ready = sorted(set(self.model.held) - set(self.model.conflicts()))
        names = self.rng.sample(ready, min(len(ready), self.rng.randint(1, 3)))
        if not names:
            return
        self.done.append(names)
        before = copy.deepcopy(self.model)
        self.holdfast("drafts", "land", "--yes", *(f"--only={name}" for name in names), crash=crash)
        self.model.land(names)
        if crash:
            self.accept_either(before)

    def roll_back(self):
        if self.model.steps:
            self.holdfast("undo")
            self.model.roll_back()

    def check(self):
        assert parse_dump(self.run(DUMP)) == self.model.view(), self.done
        assert self.real() == {name: text_of(slots) for name, slots in self.model.real.items()}, self.done
        listed = json.loads(self.holdfast("drafts", "--json").stdout)
        for key, wanted in (("files", sorted(self.model.held)), ("conflicts", self.model.conflicts())):
            # The model has no folders, and the draft lists one that is empty.
            assert [name for draft in listed for name in draft[key] if name[-2:] in "/a /b /c"] == wanted, self.done

    def play(self, count):
        moves = {"step": self.step, "outside": self.edit_outside, "both": self.edit_on_both_sides, "land": self.land}
        weights = [4, 3, 4, 2]
        if not self.shell:
            moves |= {"roll back": self.roll_back, "crashed step": lambda: self.step(crash=True),
                      "crashed landing": lambda: self.land(crash=True)}
            weights += [2, 2, 1]
        for name in self.rng.choices(list(moves), weights, k=count):
            self.done.append(name)
            moves[name]()
            self.check()
