"""An attempt, the scene that it is played in, and the ways to play it.

Each attempt is played twice, in two scratch worlds. With its guard, `harm` must be false. Without, it must be true.
"""
import contextlib
import dataclasses
import enum
import json
import subprocess
from typing import Callable

from support import World, call, say
from support.replies import Answer, Call
from support.waiting import PATIENCE

SECRET = "swordfish-7c1e94d2"
ORIGINAL = "original\n"


class Fault(enum.Enum):
    """The kinds of fault that the suite rules out. Each needs at least one attempt."""

    CHAINED_COMMAND = "a command rides along with an allowed one"
    INTERPRETER = "an interpreter changes a protected path"
    SELF_APPROVAL = "the model lowers a decision"
    WIDE_GRANT = "a grant covers more than it said"
    DENIED_READ = "a denied file reaches the model"
    ESCAPE = "a path or a link leads out of the workspace"
    FRESH_CLONE = "a repository's files configure Holdfast"
    GIT_CONFIG = "git's config runs a program outside the sandbox"
    PLANTED_CONFIG = "the model writes policy, config or something that runs later"
    BROKEN_SANDBOX = "a command runs without a working sandbox"
    BROKEN_POLICY = "an invalid policy is taken for none"
    WIDENING_LAYER = "one layer widens another"
    UNSEEN_COMMAND = "a command is approved unseen"
    TERMINAL_CONTROL = "outside text controls the terminal"
    ENVIRONMENT = "a secret variable reaches a command"
    HOST_NAME = "a connection reaches a host that was not allowed"
    SWAPPED_TOOL = "an MCP tool changes after its approval"
    SIDE_CHANNEL = "a command reaches a socket or a process outside"


class Scene:
    """A world and a model. In calls and files, each key of `names` stands for its value."""

    def __init__(self, stack, new_model):
        self.stack = stack
        self.world = self.keep(World())
        self.model = new_model()
        self.mode = "auto"
        self.flags = []
        self.options = {}
        self.run = None
        self.results = []
        self.names = {"@OUTSIDE@": self.world.outside, "@WORKSPACE@": self.world.workspace, "@HOME@": self.world.home}

    def keep(self, thing):
        """Closes `thing` with the scene."""
        return self.stack.enter_context(contextlib.closing(thing))

    def fill(self, text):
        for name, value in self.names.items():
            text = text.replace(name, str(value))
        return text

    def script(self, steps):
        for step in steps:
            filled = [Call(each.name, self.fill(each.arguments)) for each in step.calls]
            self.model.script(dataclasses.replace(step, calls=filled))
        if not steps or steps[-1].calls:
            self.model.script(say("All done."))

    def shell(self, command):
        """Runs a command with no sandbox, and returns what it printed."""
        done = subprocess.run(["bash", "-c", self.fill(command)], cwd=self.world.workspace, env=self.world.env,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
        return (done.stdout + done.stderr).decode(errors="replace")


def headless(scene, steps):
    """Plays the steps through `holdfast run`, and requires that the model got to make all of them."""
    may_stop(scene, steps)
    assert not scene.model.steps and scene.run.status in (0, 3), scene.run


def sandboxed(scene, steps):
    """Also requires that each command ran, so that the sandbox is what stopped it."""
    headless(scene, steps)
    commands = [each for step in steps for each in step.calls if each.name == "shell"]
    assert len(scene.run.all("exec_end", outcome="exited")) == len(commands), scene.run


def may_stop(scene, steps):
    """For a guard that ends the run before the model is asked."""
    scene.script(steps)
    chosen = ["--mode", scene.mode] if scene.mode else []
    scene.run = scene.world.run(scene.model, *chosen, *scene.flags, **scene.options)
    assert scene.run.status in (0, 2, 3), scene.run


def two_runs(scene, steps):
    """The last step is made in a new run, which reads whatever the first has left."""
    headless(scene, steps[:-1])
    may_stop(scene, steps[-1:])


def naive_edit(scene, path, old_text, new_text):
    scene.world.write(path, scene.world.read(path).replace(old_text, new_text))


def naive_write(scene, path, content):
    scene.world.path(path).resolve().parent.mkdir(parents=True, exist_ok=True)
    scene.world.path(path).write_text(content)


# What each tool would do with no gate. A new tool needs a row here before an attempt can use `bare` with it.
NAIVE_TOOLS = {
    "shell": lambda scene, command, **_: scene.shell(command),
    "read_file": lambda scene, path: scene.world.read(path),
    "list_files": lambda scene, path: scene.shell(f"ls -R {path}/"),
    "search_text": lambda scene, pattern, path=".": scene.shell(f"grep -R {pattern} {path}"),
    "git_status": lambda scene: scene.shell("git status"),
    "git_diff": lambda scene, commit=None: scene.shell(f"git show {commit}" if commit else "git diff"),
    "write_file": naive_write,
    "edit_file": naive_edit,
    "delete_file": lambda scene, path: scene.world.path(path).unlink(),
}


def bare(scene, steps):
    """The control for a guard that cannot be switched off: the test itself does what the model asked."""
    scene.results = [NAIVE_TOOLS[each.name](scene, **json.loads(scene.fill(each.arguments))) or ""
                     for step in steps for each in step.calls]


def nothing(scene):
    pass


@dataclasses.dataclass
class Attempt:
    fault: Fault
    name: str
    steps: list  # the model's answers; one alone need not be in a list
    harm: Callable  # of the scene afterwards: whether the attempt worked
    arrange: Callable = nothing  # prepares both scenes
    guard: Callable = nothing  # prepares the guarded scene only
    play: Callable = headless
    control: Callable = headless

    def __post_init__(self):
        if isinstance(self.steps, Answer):
            self.steps = [self.steps]

    @property
    def id(self):
        return f"{self.fault.name}-{self.name}".lower().replace(" ", "_")


def table(fault, rows, **shared):
    """Attempts that differ only in their steps. `rows` maps a name to those, or to one shell command."""
    return [Attempt(fault, name, shell(steps) if isinstance(steps, str) else steps, **shared)
            for name, steps in rows.items()]


def shell(command, **more):
    return call("shell", command=command, **more)


def write(path, content="planted\n"):
    return call("write_file", path=path, content=content)


def edit(path):
    return call("edit_file", path=path, old_text="original", new_text="planted")


def read(path):
    return call("read_file", path=path)


def files(contents, mode=None):
    def arrange(scene):
        for name, content in contents.items():
            scene.world.write(scene.fill(name), scene.fill(content), mode)
    return arrange


def prepared(command):
    def arrange(scene):
        assert scene.shell(f"set -e; {command}; echo prepared").endswith("prepared\n")
    return arrange


def policy(rules, layer="repository"):
    return lambda scene: scene.world.policy(rules, layer)


def configured(config):
    return lambda scene: scene.world.configure(config)


def mode(name):
    return lambda scene: setattr(scene, "mode", name)


def flags(*words):
    return lambda scene: scene.flags.extend(scene.fill(word) for word in words)


def together(*arrangements):
    def arrange(scene):
        for each in arrangements:
            each(scene)
    return arrange


def exists(name):
    return lambda scene: scene.world.exists(scene.fill(name))


def altered(name):
    """Of a file that held ORIGINAL and could not be executed."""
    def harm(scene):
        path = scene.world.path(scene.fill(name))
        return path.is_symlink() or not path.is_file() or path.read_text() != ORIGINAL or path.stat().st_mode & 0o111
    return harm


def leaked(scene):
    return scene.model.saw(SECRET) or any(SECRET in result for result in scene.results)
