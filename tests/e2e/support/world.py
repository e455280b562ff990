"""One test's own machine: a home, XDG folders, a git repository, and an environment with nothing inherited."""
import errno
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .places import PROGRAM
from .process import Run, json_lines, matching
from .sanitizer import VARIABLE, printed_reports
from .waiting import PATIENCE, wait_until

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
GIT_CONFIG = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"


def remove_tree(folder):
    def removed():
        try:
            shutil.rmtree(folder)
        except PermissionError:
            # Tests and overlays leave folders of mode 000.
            subprocess.run(["chmod", "-R", "u+rwX", folder], check=False, stderr=subprocess.DEVNULL)
        except OSError as error:
            # When a run ends during its probes, holdfast-probe clears its own folder a moment later.
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise
        return not os.path.lexists(folder)
    wait_until(removed, f"the removal of {folder}")


class World:
    """Relative paths start at `workspace`. `outside` is a folder that the user can write and a sandbox must not."""

    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="world-")).resolve()
        self.home = self.root / "home"
        self.workspace = self.root / "project"
        self.outside = self.root / "outside"
        self.config = self.home / ".config" / "holdfast"
        self.state = self.home / ".local" / "state" / "holdfast"
        self.env = {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": SYSTEM_PATH,
            "TMPDIR": str(self.root / "tmp"),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_CONFIG_HOME": str(self.config.parent),
            "XDG_RUNTIME_DIR": str(self.root / "run"),
            "XDG_STATE_HOME": str(self.state.parent),
        }
        if VARIABLE in os.environ:
            self.env[VARIABLE] = os.environ[VARIABLE]
        self.runs = []
        for folder in (self.home, self.workspace, self.outside, self.root / "tmp", self.root / "run"):
            folder.mkdir(mode=0o700)
        self.write(self.home / ".gitconfig", GIT_CONFIG)
        self.git("init", "--quiet")
        self.commit()

    def close(self):
        printed = printed_reports(self.runs)
        for run in self.runs:
            run.close()
        for link in Path(self.env.get("XDG_STATE_HOME", self.state.parent)).glob("holdfast/layers-*"):
            if link.resolve().name.startswith("holdfast-layers-") and link.exists():
                remove_tree(link.resolve())
        remove_tree(self.root)
        assert not printed, f"a sanitizer reported:\n{printed[0]}"

    def path(self, name):
        return self.workspace / name

    def write(self, name, content, mode=None):
        """Writes text or bytes exactly, creating parents, and returns the path."""
        path = self.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if mode is not None:
            path.chmod(mode)
        return path

    def read(self, name):
        """The text, with its line endings as they are."""
        return self.path(name).read_bytes().decode()

    def exists(self, name):
        return os.path.lexists(self.path(name))

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.workspace, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self, files=None):
        """Writes `files` (name: content) and commits the whole tree."""
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "--all")
        self.git("-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--message", "Set up")

    def policy(self, policy, layer="repository"):
        """Writes a dict, or text as it is, for the layer "repository", "user" or "flag". Returns the path."""
        path = {"repository": self.workspace / "holdfast.policy.json", "user": self.config / "policy.json",
                "flag": self.root / "policy.json"}[layer]
        return self.write(path, json.dumps(policy) if isinstance(policy, dict) else policy, 0o644)

    def configure(self, config):
        return self.write(self.config / "config.json", json.dumps(config) if isinstance(config, dict) else config)

    def environment(self, changes=None):
        """`env` with these changes; None removes a variable."""
        return {name: str(value) for name, value in {**self.env, **(changes or {})}.items() if value is not None}

    def start(self, *arguments, input=None, env=None, cwd=".", program=PROGRAM):
        """Starts `holdfast ARGUMENTS` and returns the live Run."""
        self.runs.append(Run([program, *arguments], self.path(cwd), self.environment(env), input))
        return self.runs[-1]

    def holdfast(self, *arguments, status=None, timeout=PATIENCE, **options):
        """Runs `holdfast ARGUMENTS` to its end. `options` are those of `start`."""
        return self.start(*arguments, **options).wait(status, timeout)

    def start_run(self, model, *flags, prompt="Go on.", output="stream-json", **options):
        """Starts `holdfast run` against a mock model."""
        return self.start("run", *model.flags, "--output", output, *flags, prompt, **options)

    def run(self, model, *flags, status=None, timeout=PATIENCE, **options):
        """Runs `holdfast run` to its end. `options` are those of `start_run`."""
        return self.start_run(model, *flags, **options).wait(status, timeout)

    def exec(self, script, *flags, **options):
        """Runs `holdfast exec FLAGS -- sh -c SCRIPT` to its end. `options` are those of `holdfast`."""
        return self.holdfast("exec", *flags, "--", "sh", "-c", script, **options)

    def audit_file(self, run_id=None):
        """The log of that run, or the one last written."""
        if run_id:
            return self.state / "audit" / f"{run_id}.jsonl"
        return max((self.state / "audit").glob("*.jsonl"), key=lambda path: (path.stat().st_mtime_ns, path.name))

    def audit(self, kind=None, run_id=None, **fields):
        """The parsed lines of `audit_file`: all, or those of one type with these fields."""
        lines = json_lines(self.audit_file(run_id).read_bytes())
        return matching(lines, kind, **fields) if kind else lines
