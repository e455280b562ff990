#!/usr/bin/env python3
"""Runs Holdfast against a real llama-server on all three APIs. docs/providers.md says how to get one.

On each API the server streams a tool call, Holdfast runs it, and the server must accept the call and its result in the
next request. A second run must recognise the server's own overflow error. Everything stays on loopback.
"""
import argparse
import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

sys.dont_write_bytecode = True

import scripted_gguf  # noqa: E402

APIS = ("chat", "responses", "messages")
CONTEXT = 32768  # The model takes one token for each byte.
PATIENCE = 120


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_ready(server, origin, log):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), opener.open(f"{origin}/health", timeout=5):
            return
        time.sleep(0.1)
    sys.exit(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")


@contextlib.contextmanager
def serve(program, folder):
    model, log, port = folder / "scripted.gguf", folder / "server.log", free_port()
    model.write_bytes(scripted_gguf.model())
    command = [program, "-m", model, "--alias", "scripted", "--host", "127.0.0.1", "--port", str(port),
               "-c", str(CONTEXT), "-np", "1", "-t", "1", "--offline"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            wait_until_ready(server, f"http://127.0.0.1:{port}", log)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def run(holdfast, folder, origin, api, prompt):
    """The events of a run of two model requests, in a home and a project of its own."""
    place = Path(tempfile.mkdtemp(dir=folder))
    for name in ("home", "project"):
        (place / name).mkdir()
    done = subprocess.run(
        [holdfast, "run", "--base-url", f"{origin}/v1", "--api", api, "--model", "scripted", "--mode", "auto",
         "--max-turns", "2", "--output", "stream-json", prompt],
        cwd=place / "project", env={"HOME": str(place / "home"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)
    if not done.stdout:
        sys.exit(f"holdfast did not start: {done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def values(events, kind, name):
    return [event[name] for event in events if event["type"] == kind]


def made_two_calls(events):
    inputs = values(events, "usage", "input_tokens")
    return values(events, "exec_end", "exit_code") == [0, 0] and len(inputs) == 2 and 0 < inputs[0] < inputs[1]


def overflowed(events):
    return events[-1]["stop_reason"] == "limit" and "context" in json.dumps(events[-1].get("error"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("holdfast", type=os.path.abspath, help="the built program")
    parser.add_argument("llama_server", type=os.path.abspath)
    options = parser.parse_args()
    for program in (options.holdfast, options.llama_server):
        if not os.access(program, os.X_OK):
            parser.error(f"{program} is not a program")
    checks = [("tool call", "Say hi.", made_two_calls), ("overflow", "x" * 2 * CONTEXT, overflowed)]
    failures = 0
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name, serve(options.llama_server, Path(name)) as origin:
        for api in APIS:
            for title, prompt, passed in checks:
                events = run(options.holdfast, name, origin, api, prompt)
                print(f"{api}, {title}: " + ("ok" if passed(events) else f"FAILED: {events[-1]}"), flush=True)
                failures += not passed(events)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
