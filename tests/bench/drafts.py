#!/usr/bin/env python3
"""What a large draft adds to a step, and what a draft adds to a command that writes much output. All figures are
processor time over every process, and the ratios come from one run. Use a Release build, and an ordinary user."""
import argparse
import os
import statistics
import sys
from contextlib import closing

from meter import Model, headless
from support import World, call, say

STEPS = 100
WRITER = """\
import os, sys
top, count = sys.argv[1], int(sys.argv[2])
for number in range(count):
    folder = f"{top}/package{number // 300}/lib{number // 15 % 20}"
    if number % 15 == 0:
        os.makedirs(folder, exist_ok=True)
    with open(f"{folder}/{number}.js", "w") as file:
        file.write(f"export default {number};\\n" * 20)
"""


def project():
    world = World()
    world.commit({".gitignore": "node_modules/\n", "write.py": WRITER, "notes": ""})
    return closing(world)


def cpu_seconds(pid):
    """Of a process, its living descendants, and those that they have waited for."""
    try:
        with open(f"/proc/{pid}/stat") as stat, open(f"/proc/{pid}/task/{pid}/children") as children:
            ticks = sum(map(int, stat.read().rpartition(")")[2].split()[11:15]))
            return ticks / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children.read().split()))
    except OSError:
        return 0


def step_ms(program, folder, files):
    """Each step appends to a file. The clock starts after two steps, which pay for taking up what came before."""
    readings = []

    def steps():
        yield call("shell", command=f"python3 write.py {folder} {files}", timeout_s=600)
        for number in range(STEPS + 2):
            if number == 2:
                readings.append(cpu_seconds(gate()))
            yield call("shell", command=f"echo {number} >> notes")
        readings.append(cpu_seconds(gate()))
        yield say("Done.")

    def gate():
        with open(f"/proc/{os.getpid()}/task/{os.getpid()}/children") as children:
            return children.read().split()[0]

    with project() as world, closing(Model(steps())) as model:
        headless(world, program, "run", *model.flags, "--mode", "draft", "--max-turns", str(2 * STEPS), "Go.")
        if b"modified notes" not in model.last or world.read("notes"):
            sys.exit("the steps did not go into a draft")
    return (readings[1] - readings[0]) * 1000 / STEPS


def output(files, *through):
    with project() as world:
        os.sync()
        cost = headless(world, *through, "python3", "write.py", "node_modules", str(files))[0]
        if world.exists("node_modules") == bool(through):
            sys.exit("the output is in the wrong place")
    return cost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--files", type=int, default=30000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(f"{options.runs} runs, {os.cpu_count()} processors, load {os.getloadavg()[0]:.1f}")
    kinds = {"empty": ("src", 0), "source": ("src", options.files), "ignored": ("node_modules", options.files)}
    rounds = [{name: step_ms(options.program, *each) for name, each in kinds.items()} for _ in range(options.runs)]
    for name in kinds:
        print(f"a step, draft {name:8} {statistics.median(each[name] for each in rounds):6.1f} ms   "
              f"ratio {statistics.median(each[name] / each['empty'] for each in rounds):.2f}")
    pairs = [(output(options.files), output(options.files, options.program, "exec", "--mode", "draft", "--"))
             for _ in range(options.runs)]
    print(f"{options.files} ignored files: native {statistics.median(native.seconds for native, _ in pairs):.2f} s, "
          f"drafted {statistics.median(held.seconds for _, held in pairs):.2f} s   "
          f"ratio {statistics.median(held.seconds / native.seconds for native, held in pairs):.2f}   "
          f"peak {max(held.megabytes for _, held in pairs):.0f} MiB")


if __name__ == "__main__":
    main()
