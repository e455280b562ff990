#!/usr/bin/env python3
"""Runs jobs at a tenth of their size and in full, and prints processor time and peak memory. Use a Release build."""
import argparse
import itertools
import json
import os
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path

from meter import BELL, Model, Screen, headless
from support import World, call, say

FRAME_MS = 16
PARAGRAPH = "The **parser** reads each `token` once, and keeps its place in a table of states. " * 3 + "\n\n"
ANSWER = PARAGRAPH + "- one\n- two\n\n```c\nint count = 0;\n```\n"
FLOOD = "yes 'a line of output, about as long as a compiler would print for one file'"
PAGE_DOWN = "\x1b[6~"
# Nothing else on the screen holds these.
KEYS = "абвгдежзийклмнопрстуфхцчшщъыьэюя"


def require(condition, what):
    if not condition:
        sys.exit(f"the job was not done: {what}")


def conversation(world, program, turns):
    with closing(Model(itertools.repeat(say(ANSWER)))) as model:
        screen = Screen(world, program, *model.flags)
        screen.wait_for("Ready")
        for turn in range(turns):
            screen.send(f"Explain part {turn}.")
            screen.wait_for(BELL)
        yield "live", screen.quit()
        screen = Screen(world, program, *model.flags, "--continue", "Go on.")
        screen.wait_for(BELL)
        require(model.last.count(b"Explain part") == turns, "the history is not whole")
        yield "resumed", screen.quit()


def sessions(world, program, count):
    """One conversation is real. The others are copies of its index, which is all that the list reads."""
    with closing(Model([say(ANSWER)])) as model:
        headless(world, program, "run", *model.flags, "Go on.")
    index = json.loads(next(world.state.glob("sessions/*/index.json")).read_text())
    for number in range(1, count):
        name = f"{number:08x}{index['id'][8:]}"
        world.write(world.state / "sessions" / name / "index.json", json.dumps({**index, "id": name}))
    cost, _, lines = headless(world, program, "sessions")
    require(lines >= count, "conversations are missing from the list")
    yield "listed", cost


def tree(world, program, files):
    for folder in range(files // 100):
        path = world.write(f"part{folder // 30}/module{folder}/0.c", "").parent
        for number in range(1, 100):
            os.mknod(path / f"{number}.c")
    world.policy({"paths": {"deny": ["*.secret"]}})
    world.commit()
    with closing(Model([call("list_files", path="."), say("Done.")])) as model:
        screen = Screen(world, program, *model.flags)
        screen.wait_for("Ready")
        yield "start", screen.quit()
        yield "list_files", headless(world, program, "run", *model.flags, "List.")[0]
        require(b"part0" in model.last, "nothing was listed")
    yield "first command", headless(world, program, "exec", "--", "true")[0]


def diff(world, program, lines):
    """Two lines in three change, which makes a diff of `lines` lines."""
    world.commit({"big.c": "".join(f"int {'old' if n % 3 else 'kept'}_{n} = {n};\n" for n in range(lines * 3 // 5))})
    with closing(Model([call("shell", command="sed -i s/old/new/ big.c"), say("Done.")])) as model:
        screen = Screen(world, program, *model.flags, "Go on.")
        screen.wait_for(BELL)
        require("old" not in world.read("big.c"), "the change did not land")
        for key in ["\t", "\t", *[PAGE_DOWN] * 20]:
            screen.type(key)
            screen.drain(0.05)
        yield "shown and paged", screen.quit()


def output(world, program, megabytes):
    command = f"{FLOOD} | head -c {megabytes}000000; echo end$((1+1))"
    with closing(Model([call("shell", command=command, timeout_s=600), say("Done.")] * 2)) as model:
        screen = Screen(world, program, *model.flags, "Go on.")
        screen.wait_for(BELL)
        require(b"end2" in model.last, "the command did not finish")
        yield "screen", screen.quit()
        yield "headless", headless(world, program, "run", *model.flags, "Go on.")[0]
        require(b"end2" in model.last, "the command did not finish")
    cost, size, _ = headless(world, program, "exec", "--", "sh", "-c", command)
    require(size == megabytes * 1000000 + len("end2\n"), "output was lost")
    yield "exec", cost


def writing(files, word):
    return (f"for d in $(seq {files // 100}); do mkdir -p folder$d; "
            f"for f in $(seq 100); do echo {word} $d $f > folder$d/$f; done; done")


def receipts(world, program, files):
    with closing(Model([call("shell", command=writing(files, "first"), timeout_s=600), say("Done.")])) as model:
        screen = Screen(world, program, *model.flags, "Go on.")
        screen.wait_for(BELL)
        yield "added on the screen", screen.quit()
    require(len(list(world.workspace.glob("folder*/*"))) == files, "the files did not land")


def landing(world, program, files):
    def step(*arguments, holding):
        cost = headless(world, program, *arguments)[0]
        found = [path.read_text().split()[0] for path in world.workspace.glob("folder*/*")]
        require(found == ([holding] * files if holding else []), f"{len(found)} files after {arguments}")
        return cost

    yield "add", step("exec", "--", "sh", "-c", writing(files, "first"), holding="first")
    yield "replace", step("exec", "--", "sh", "-c", writing(files, "second"), holding="second")
    yield "remove", step("exec", "--", "sh", "-c", "rm -r folder*", holding=None)
    yield "undo", step("undo", holding="second")


JOBS = {
    "conversation": (conversation, 1000, "turns"),
    "sessions": (sessions, 10000, "runs"),
    "tree": (tree, 100000, "files"),
    "diff": (diff, 50000, "lines"),
    "output": (output, 1000, "MB"),
    "landing": (landing, 10000, "files"),
    "receipts": (receipts, 10000, "files"),
}


def compare(program, name):
    job, size, unit = JOBS[name]
    costs = []
    for each in (size // 10, size):
        with closing(World()) as world:
            costs.append(dict(job(world, program, each)))
    for part, small in costs[0].items():
        large = costs[1][part]
        print(f"{f'{name}, {size} {unit}: {part}':44} {small.seconds:6.2f} s {large.seconds:6.2f} s   "
              f"ratio {large.seconds / small.seconds:4.1f}   {small.megabytes:5.1f} MiB {large.megabytes:5.1f} MiB   "
              f"load {os.getloadavg()[0]:.0f}", flush=True)


def endless_answer():
    """About 500 tokens a second."""
    for piece in itertools.cycle(ANSWER[start:start + 20] for start in range(0, len(ANSWER), 20)):
        yield b"data: %s\n\n" % json.dumps({"choices": [{"delta": {"content": piece}}]}).encode()
        time.sleep(0.01)


def time_keys(screen, label):
    samples = []
    for number, key in enumerate(KEYS * 3):
        screen.drain(0.04 + number % 17 / 1000)  # Out of step with the frames.
        start = time.perf_counter()
        screen.type(key)
        screen.wait_for(key)
        samples.append((time.perf_counter() - start) * 1000)
    screen.type("\x15")
    print(f"{'a key, ' + label:44} median {statistics.median(samples):.1f} ms   "
          f"95% {statistics.quantiles(samples, n=20)[-1]:.1f} ms   worst {max(samples):.1f} ms   "
          f"{sum(each <= FRAME_MS for each in samples)} of {len(samples)} within {FRAME_MS} ms   "
          f"load {os.getloadavg()[0]:.0f}", flush=True)


def keys(program):
    steps = [call("shell", command=FLOOD, background=True), endless_answer()]
    with closing(World()) as world, closing(Model(steps)) as model:
        screen = Screen(world, program, *model.flags)
        screen.wait_for("Ready")
        time_keys(screen, "idle")
        screen.send("Go on.")
        screen.wait_for("parser")
        require(b"a line of output" in model.last.partition(b'"role":"tool"')[2], "the job did not start")
        time_keys(screen, "during a stream and a flood")
        screen.quit()


def main():
    names = [*JOBS, "keys"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--only", action="append", choices=names, help="may be repeated")
    options = parser.parse_args()
    for name in options.only or names:
        if name == "keys":
            keys(options.program.resolve())
        else:
            compare(options.program.resolve(), name)


if __name__ == "__main__":
    main()
