"""Runs the program, headless or on a pseudo-terminal, and measures what all its processes use. Linux only."""
import contextlib
import ctypes
import http.server
import os
import pty
import re
import select
import subprocess
import sys
import termios
import threading
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import chat  # noqa: E402
from support.listener import LoopbackServer  # noqa: E402
from support.replies import Answer  # noqa: E402

SAMPLE_SECONDS = 0.02
PATIENCE = 300
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
BELL = "\a"
PR_SET_CHILD_SUBREAPER = 36


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        server = self.server
        server.last = self.rfile.read(int(self.headers["Content-Length"]))
        server.requests += 1
        step = next(server.steps)
        if isinstance(step, Answer):
            step = [b"".join(sum(chat.stream(step, {"model": "mock"}, server.requests, {}), []))]
        with contextlib.suppress(OSError):
            self.wfile.write(HEAD)
            for chunk in step:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")


class Model(LoopbackServer):
    """Unlike the tests' model it parses no request and keeps only the `last`. A step is an Answer or yields bytes."""

    def __init__(self, steps):
        self.steps, self.requests, self.last = iter(steps), 0, b""
        super().__init__(Handler, None)
        self.flags = ["--base-url", self.origin + chat.BASE_PATH, "--model", "mock", "--mode", "auto"]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def peak_kilobytes(pid):
    """The sum of the resident high-water marks of a process and its living descendants."""
    try:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return int(found[1] if found else 0) + sum(map(peak_kilobytes, children))


def adopt_orphans():
    """The gate does not wait for its workers to exit. They then come to this process, which can count their time."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def reap_orphans():
    """Waits for every child, and returns what each has used."""
    usages = []
    with contextlib.suppress(ChildProcessError):
        while True:
            usages.append(os.wait4(-1, 0)[2])
    return usages


class Metered:
    def __init__(self, world, command, **streams):
        adopt_orphans()
        self.process = subprocess.Popen(command, cwd=world.workspace, env=world.environment({"TERM": "xterm-256color"}),
                                        **streams)
        self.peak = 0
        self.ended = threading.Event()
        threading.Thread(target=self.sample, daemon=True).start()

    def sample(self):
        while not self.ended.is_set():
            self.peak = max(self.peak, peak_kilobytes(self.process.pid))
            self.ended.wait(SAMPLE_SECONDS)

    def wait(self):
        _, status, usage = os.wait4(self.process.pid, 0)
        self.ended.set()
        self.process.returncode = os.waitstatus_to_exitcode(status)
        usages = [usage, *reap_orphans()]
        return Cost(sum(each.ru_utime + each.ru_stime for each in usages), self.peak / 1024)


def headless(world, *command):
    """Returns the cost, and the number of bytes and of lines on standard output."""
    with open(world.outside / "errors", "w+b") as errors:
        run = Metered(world, command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        size = lines = 0
        with run.process.stdout as output:
            while piece := output.read(1 << 16):
                size, lines = size + len(piece), lines + piece.count(b"\n")
        cost = run.wait()
        if run.process.returncode:
            errors.seek(0)
            sys.exit(f"{command} ended with {run.process.returncode}: {errors.read()[-2000:]!r}")
    return cost, size, lines


class Screen(Metered):
    def __init__(self, world, *command):
        self.terminal, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        super().__init__(world, ["setsid", "--ctty", *command], stdin=device, stdout=device, stderr=device)
        os.close(device)

    def type(self, text):
        os.write(self.terminal, text.encode())

    def send(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")
        self.drain(0.03)
        self.type("\r")

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self.terminal], [], [], left)[0]:
            os.read(self.terminal, 1 << 16)

    def wait_for(self, text):
        seen, deadline = b"", time.monotonic() + PATIENCE
        while text.encode() not in seen:
            if time.monotonic() > deadline or not select.select([self.terminal], [], [], PATIENCE)[0]:
                sys.exit(f"the screen never showed {text!r}: {seen[-2000:]!r}")
            seen = seen[-2000:] + os.read(self.terminal, 1 << 16)

    def quit(self):
        self.peak = max(self.peak, peak_kilobytes(self.process.pid))
        with contextlib.suppress(OSError):  # Reading fails once the program has closed the terminal.
            while True:
                self.type("\x03")
                self.drain(0.2)
        os.close(self.terminal)
        return self.wait()
