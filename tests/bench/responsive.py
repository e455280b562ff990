#!/usr/bin/env python3
"""Times the answers to Esc, an approval, a watcher and a model's stream while a command's many files are harvested and
landed. It drives the full screen on a pseudo-terminal. The watcher attaches again and again from the command's end
until its last file is recorded, so its worst time is the longest gap in the gate's answers."""
import argparse
import contextlib
import json
import math
import os
import pty
import re
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import MockModel, World, call, say  # noqa: E402
from support.model import Handler  # noqa: E402

TARGET_MS = 100
PATIENCE = 300
PACE = 0.02
# The screen sends only the cells that change, so each word of the stream is one character, from here on.
FIRST_WORD = 0x4e00


def wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the run made no progress")
        time.sleep(0.002)
    return time.perf_counter()


class Session:
    """A screen in auto mode. One thread drains the terminal, and notes when each piece arrived."""

    def __init__(self, stack, options):
        self.world = stack.enter_context(contextlib.closing(World()))
        self.model = stack.enter_context(contextlib.closing(MockModel()))
        self.world.commit({".gitignore": "" if options.listed else "out\n"})
        self.command = f"sleep 2; mkdir out; cd out; seq {options.files} | split -l 1 -a 5"
        self.terminal, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        process = subprocess.Popen(["setsid", "--ctty", options.program.resolve(), *self.model.flags, "--mode", "auto"],
                                   cwd=self.world.workspace, env=self.world.environment({"TERM": "xterm-256color"}),
                                   stdin=device, stdout=device, stderr=device)
        os.close(device)
        stack.callback(process.wait)
        stack.callback(os.close, self.terminal)
        stack.callback(process.terminate)
        self.pieces = []
        threading.Thread(target=self.drain, daemon=True).start()
        self.shown("Ask anything")
        self.log = stack.enter_context(self.world.audit_file().open("rb"))
        self.logged = set()
        self.tail = b""

    def drain(self):
        with contextlib.suppress(OSError):
            while piece := os.read(self.terminal, 1 << 16):
                self.pieces.append((time.perf_counter(), piece))

    def shown(self, text, first=0):
        return wait(lambda: text.encode() in b"".join(piece for _, piece in self.pieces[first:]))

    def press(self, keys):
        os.write(self.terminal, keys.encode())
        return time.perf_counter()

    def send(self, text):
        self.press(text)
        time.sleep(0.2)
        self.press("\r")
        time.sleep(0.2)

    def has_logged(self, kind):
        self.tail = self.tail[-64:] + self.log.read()
        self.logged.update(re.findall(rb'"type":"(\w+)"', self.tail))
        return kind.encode() in self.logged

    def reach(self, phase):
        wait(lambda: self.has_logged("exec_end"))
        if phase == "landing":
            wait(lambda: any(self.world.state.glob("landings/*")))


def time_esc(session, phase):
    session.model.script(call("shell", command=session.command))
    session.send("Go on.")
    session.reach(phase)
    first = len(session.pieces)
    pressed = session.press("\x1b")
    answered = session.shown("interrupted" if phase == "harvest" else "Stopping.", first)
    wait(lambda: session.has_logged("turn_end"))
    assert session.world.exists("out") == session.has_logged("file_change") == (phase == "landing")
    return [answered - pressed]


def time_approval(session, phase):
    session.model.script(call("write_file", path=".envrc", content="x"), say("Done."))
    session.send(f"!{session.command}")
    session.send("Go on.")
    wait(lambda: session.has_logged("approval_request"))
    time.sleep(1)
    session.press("n")
    session.reach(phase)
    pressed = session.press("\r")
    return [wait(lambda: session.has_logged("approval")) - pressed]


def attach(world):
    """By descriptor, because the path is too long for a socket address."""
    folder = os.open(world.state / "sockets", os.O_RDONLY)
    with socket.socket(socket.AF_UNIX) as client:
        began = time.perf_counter()
        client.connect(f"/proc/self/fd/{folder}/{os.listdir(folder)[0]}")
        os.close(folder)
        text = json.dumps({"type": "attach"}).encode()
        client.sendall(struct.pack(">II", len(text), 0) + text)
        assert b'"more"' in client.recv(4096)
        return time.perf_counter() - began


def time_watcher(session):
    attach(session.world)
    session.send(f"!{session.command}")
    session.reach("harvest")
    samples = []
    while not session.has_logged("landing"):
        samples.append(attach(session.world))
        time.sleep(0.005)
    return samples


def time_stream(session):
    sent, over = {}, threading.Event()

    class Paced(Handler):
        def respond(self, response, stall=None, pause_at=None):
            if self.command != "POST":
                return super().respond(response, stall, pause_at)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
            while not over.wait(PACE):
                word = chr(FIRST_WORD + len(sent)).encode()
                sent[word] = time.perf_counter()
                self.wfile.write(b'data: {"choices":[{"delta":{"content":"%s "}}]}\n\n' % word)
            self.close_connection = True

    session.model.RequestHandlerClass = Paced
    session.model.script(say(""))
    session.send(f"!{session.command}")
    session.send("Go on.")
    session.reach("harvest")
    began = time.perf_counter()
    ended = wait(lambda: session.has_logged("landing"))
    time.sleep(1)
    over.set()
    seen = {}
    for arrived, piece in list(session.pieces):
        for word in re.findall(rb"[\xe4-\xe9][\x80-\xbf]{2}", piece):
            seen.setdefault(word, arrived)
    # A word that two reads have split is taken to show with the next one.
    samples, shown = [], math.inf
    for word, at in reversed(list(sent.items())):
        shown = min(shown, seen.get(word, math.inf))
        if began <= at <= ended:
            samples.append(shown - at)
    return samples


CASES = {
    "Esc during the harvest": lambda session: time_esc(session, "harvest"),
    "Esc during the landing": lambda session: time_esc(session, "landing"),
    "an approval during the harvest": lambda session: time_approval(session, "harvest"),
    "an approval during the landing": lambda session: time_approval(session, "landing"),
    "a watcher, throughout": time_watcher,
    "a model's stream, throughout": time_stream,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--files", type=int, default=30000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--listed", action="store_true", help="git does not ignore the files, so each gets a diff")
    parser.add_argument("--only", default="", help="run the cases whose names hold this")
    options = parser.parse_args()
    print(f"{options.files} files, {options.runs} runs, {os.cpu_count()} processors, load {os.getloadavg()[0]:.1f}")
    worst = 0
    for name, measure in CASES.items():
        samples = []
        for _ in range(options.runs if options.only in name else 0):
            with contextlib.ExitStack() as stack:
                samples += [each * 1000 for each in measure(Session(stack, options))]
        if samples:
            samples.sort()
            worst = max(worst, samples[-1])
            print(f"{name:32} {len(samples):5} samples   median {samples[len(samples) // 2]:6.1f} ms   "
                  f"worst {samples[-1]:6.1f} ms", flush=True)
    print(f"the worst is {worst / TARGET_MS:.0%} of the {TARGET_MS} ms target")
    sys.exit(worst >= TARGET_MS)


if __name__ == "__main__":
    main()
