"""Drives the program in a real terminal: a tmux server of the test's own."""
import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from .places import PROGRAM
from .waiting import PATIENCE, wait_until

TMUX_CONFIG = """\
set -g status off
set -g escape-time 0
set -g remain-on-exit on
set -gq remain-on-exit-format ''
set -g default-shell /bin/sh
set -g default-terminal tmux-256color
"""
# A tmux server leaves its parent's session, so an interrupted test run would otherwise leave it behind.
WATCHDOG = "run-shell -b 'while kill -0 %d; do sleep 2; done; kill #{pid}'\n"
# The program ignores an answer begun within 0.4 s of its request. Nothing shows when that time has passed.
ANSWER_DELAY = 0.6


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


class Terminal:
    def __init__(self, world, *arguments, size=(120, 40), env=None, cwd=".", program=PROGRAM):
        self.folder = Path(tempfile.mkdtemp(prefix="tmux-", dir=world.root))
        self.env = world.environment()
        variables = world.environment({"TERM": "tmux-256color", **(env or {})})
        command = ["env", "-i", *(f"{name}={value}" for name, value in variables.items()), program, *arguments]
        output = shlex.quote(str(self.folder / "output"))
        (self.folder / "config").write_text(TMUX_CONFIG + WATCHDOG % os.getpid())
        # One invocation, so that the recording is in place before tmux reads the program's first byte.
        self.tmux("-f", self.folder / "config", "new-session", "-d", "-x", size[0], "-y", size[1],
                  "-c", world.path(cwd), "exec " + shlex.join(map(str, command)), ";", "pipe-pane", f"cat > {output}")

    def tmux(self, *arguments, input=None, check=True):
        done = subprocess.run(["tmux", "-u", "-S", self.folder / "socket", *map(str, arguments)], env=self.env,
                              input=input or b"", capture_output=True, timeout=PATIENCE)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.decode(errors="replace")

    def close(self):
        """Waits for the program too, which would otherwise still be saving while its folders are removed."""
        pid = self.tmux("display-message", "-p", "#{?pane_dead,,#{pane_pid}}", check=False).strip()
        self.tmux("kill-server", check=False)

        def ended():
            # The whole session, since the program may have been started from a shell.
            members = ",".join([pid, *output_of("pgrep", "-s", pid).split()])
            return all(state.startswith("Z") for state in output_of("ps", "-o", "stat=", "-p", members).split())
        if pid:
            wait_until(ended, "the program to end with its terminal")

    def query(self, name):
        """A tmux format variable, such as alternate_on, cursor_x or pane_tty."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    @property
    def pid(self):
        return int(self.query("pane_pid"))

    @property
    def output(self):
        """Every byte that the program has written to the terminal."""
        path = self.folder / "output"
        return path.read_bytes() if path.exists() else b""

    def screen(self, colours=False, history=False):
        return self.tmux("capture-pane", "-p", *["-e"] * colours, *["-S", "-"] * history)

    def keys(self, *names):
        """Presses keys by their tmux names: Enter, Escape, Tab, BTab, C-c, M-Enter, PageUp."""
        self.tmux("send-keys", *names)

    def type(self, text):
        """Types text, or bytes, as they are."""
        data = text.encode() if isinstance(text, str) else text
        for start in range(0, len(data), 512):
            self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in data[start:start + 512]))

    def send(self, text):
        self.type(text)
        self.keys("Enter")

    def click(self, label):
        self.wait_for(label)
        time.sleep(ANSWER_DELAY)
        row, line = next(each for each in enumerate(self.screen().splitlines(), 1) if label in each[1])
        place = f"\x1b[<0;{line.index(label) + 2};{row}"
        self.type(f"{place}M{place}m")

    def answer(self, text):
        """Answers the request that is on the screen, after the pause that the program demands."""
        time.sleep(ANSWER_DELAY)
        self.send(text)

    def paste(self, text):
        self.tmux("load-buffer", "-", input=text.encode() if isinstance(text, str) else text)
        self.tmux("paste-buffer", "-d", "-p")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def wait_until(self, condition, what="the condition", timeout=PATIENCE):
        """Returns the first screen for which `condition(screen)` holds. Fails at once if the program has ended."""
        def check():
            ended = self.query("pane_dead") == "1"
            screen = self.screen()
            if condition(screen):
                return [screen]
            assert not ended, f"the program ended before {what}:\n{self.screen(history=True)}"
            return None
        return wait_until(check, lambda: f"{what}:\n{self.screen()}", timeout)[0]

    def wait_for(self, *parts, timeout=PATIENCE):
        """Waits for a screen that shows all of these texts or compiled patterns."""
        patterns = [re.escape(part) if isinstance(part, str) else part for part in parts]
        return self.wait_until(lambda screen: all(re.search(each, screen) for each in patterns), parts, timeout)

    def wait_for_absence(self, text, timeout=PATIENCE):
        return self.wait_until(lambda screen: text not in screen, f"{text!r} to go", timeout)

    def wait_for_exit(self, timeout=PATIENCE):
        """Returns the exit status, or minus the signal."""
        def ending():
            # tmux 3.3 can miss a SIGCHLD while it updates utmp. Another one makes it look again.
            os.kill(int(self.query("pid")), signal.SIGCHLD)
            return self.tmux("display-message", "-p", "#{?pane_dead_signal,-#{pane_dead_signal},#{pane_dead_status}}")
        return int(wait_until(lambda: ending().strip(), lambda: f"the program to end:\n{self.screen()}", timeout))
