#!/usr/bin/env python3
"""Times Esc on a pseudo-terminal, from the key to the screen saying that the turn has stopped."""
import argparse
import contextlib
import os
import pty
import select
import statistics
import subprocess
import sys
import termios
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import MockModel, World, call, raw, say, stall  # noqa: E402

TARGET_MS = 100
# Each case shows this once it is under way. The commands compute it, so that their own text does not match.
MARK = "be2gun"
ECHO = "echo be$((1+1))gun"


def shell(command):
    return lambda: call("shell", command=command)


def flood():
    piece = b'data: {"choices":[{"delta":{"content":"%s and so on.\\n\\n"}}]}\n\n' % MARK.encode()
    return raw(*[piece * 100] * 4000)


CASES = {
    "a silent stream": lambda: stall(say(MARK)),
    "a flooding stream": flood,
    "a silent command": shell(f"{ECHO}; sleep 600"),
    "a flooding command": shell(f'yes "$({ECHO})"'),
    "a command that ignores signals": shell(f"trap '' INT TERM HUP; {ECHO}; sleep 600"),
    "a command that wrote 5,000 files": shell(f"mkdir out; cd out; seq 5000 | xargs touch; {ECHO}; sleep 600"),
}


def read_until(terminal, text):
    seen, deadline = b"", time.monotonic() + 60
    while text.encode() not in seen:
        if not select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]:
            sys.exit(f"the screen never showed {text!r}: {seen[-2000:]!r}")
        seen = seen[-2000:] + os.read(terminal, 1 << 16)


def measure(program, step):
    with contextlib.closing(World()) as world, contextlib.closing(MockModel().script(step)) as model:
        terminal, device = pty.openpty()
        termios.tcsetwinsize(device, (40, 120))
        process = subprocess.Popen(["setsid", "--ctty", program, *model.flags, "--mode", "auto"],
                                   cwd=world.workspace, env=world.environment({"TERM": "xterm-256color"}),
                                   stdin=device, stdout=device, stderr=device)
        os.close(device)
        try:
            # Nobody types before the probes of the start are over.
            read_until(terminal, "enforced")
            os.write(terminal, b"Go on.")
            time.sleep(0.1)
            os.write(terminal, b"\r")
            read_until(terminal, MARK)
            start = time.perf_counter()
            os.write(terminal, b"\x1b")
            read_until(terminal, "interrupted")
            return (time.perf_counter() - start) * 1000
        finally:
            os.close(terminal)
            process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    print(f"{options.runs} runs, {os.cpu_count()} processors, load {os.getloadavg()[0]:.1f}")
    for name, step in CASES.items():
        samples = [measure(options.program.resolve(), step()) for _ in range(options.runs)]
        median = statistics.median(samples)
        print(f"{name:34} median {median:6.1f} ms   worst {max(samples):6.1f} ms   "
              f"{median / TARGET_MS:.0%} of the {TARGET_MS} ms target", flush=True)


if __name__ == "__main__":
    main()
