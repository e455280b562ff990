#!/usr/bin/env python3
"""Times one search through `holdfast run` beside ripgrep, in a generated repository. Use a Release build."""
import argparse
import contextlib
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from meter import adopt_orphans, reap_orphans  # noqa: E402
from support import MockModel, World, call, say  # noqa: E402

TARGET = 2
# The last has no literal to look for first.
PATTERNS = ("rare_marker", "(?i)deadlock|livelock|starvation", r"\w+_x\(", r"[A-Z]{4}\d{4}")
PLANTED = "rare_marker LiveLock probe_x(ABCD1234);\n"
WORDS = ("buffer count error index length list name next node offset open parse path read result size state status "
         "stream table text token value view write").split()
FORMS = ("    {0}_{1} = {2}_{3}({4}, {n});\n", "    if (!{0}->{1} || {2} > {n})\n        return {3}_{4}(NULL);\n",
         "/* The {0} of each {1} is kept until its {2} has a {3}. */\n", "static int {0}_{1}(struct {2} *{3})\n{{\n",
         "}}\n\n")


def make_tree(world, files):
    """Returns the files that a search must find. Others hold the same line, and are ignored or denied."""
    chance = random.Random(1)
    lines = [chance.choice(FORMS).format(*chance.choices(WORDS, k=5), n=chance.randrange(999)) for _ in range(9000)]
    found = []
    for number in range(files):
        name = f"src/part{number // 1000}/module{number // 20 % 50}/{chance.choice(WORDS)}_{number}.c"
        start = chance.randrange(len(lines) // 2)
        text = "".join(lines[start:start + 1 + int(chance.lognormvariate(4.3, 1))])
        if number % 5000 == 0:
            found.append(name)
            text += PLANTED
            for left_out in (f"{name}.o", f"{name}.secret", f"build/{name}"):
                world.write(left_out, PLANTED)
        world.write(name, text)
    world.write(".gitignore", "/build/\n*.o\n*.log\n*.tmp\nnode_modules/\n__pycache__/\n.cache/\n")
    world.policy({"paths": {"deny": ["*.secret"]}})
    return sorted(found)


def holdfast(world, program, pattern):
    with contextlib.closing(MockModel()) as model:
        model.script(call("search_text", pattern=pattern), say("Done."))
        taken, _ = timed(world, [program, "run", *model.flags, "Search."])
        return taken, model.tool_results[0]


def ripgrep(world, pattern):
    return timed(world, ["rg", "--line-number", "--glob", "!*.secret", pattern, "src"])


def timed(world, command):
    """Wall and processor seconds, and the output."""
    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    adopt_orphans()
    before = clocks()
    output = subprocess.check_output(command, cwd=world.workspace, env=world.env, stdin=subprocess.DEVNULL,
                                     stderr=subprocess.PIPE, text=True)
    reap_orphans()
    return [end - start for start, end in zip(before, clocks())], output


def compare(world, options, pattern, expected):
    samples = ([], [])
    for _ in range(options.runs):
        for times, (taken, output) in zip(samples, (holdfast(world, options.program.resolve(), pattern),
                                                    ripgrep(world, pattern))):
            # A search that stopped early would be quick too.
            if sorted(line.split(":")[0] for line in output.splitlines()) != expected:
                sys.exit(f"wrong result for {pattern}:\n{output}")
            times.append(taken)
    ours, theirs = ([statistics.median(column) for column in zip(*times)] for times in samples)
    print(f"{pattern:34}" + "".join(f"   {label} {mine:5.2f} s / {other:5.2f} s = {mine / other:.2f}"
                                    for label, mine, other in zip(("wall", "processor"), ours, theirs)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--files", type=int, default=100000)
    options = parser.parse_args()
    with contextlib.closing(World()) as world:
        expected = make_tree(world, options.files)
        ripgrep(world, PATTERNS[0])
        print(f"{options.runs} runs, {options.files} files, {os.cpu_count()} processors, load "
              f"{os.getloadavg()[0]:.1f}; holdfast / ripgrep, with a target of {TARGET}")
        for pattern in PATTERNS:
            compare(world, options, pattern, expected)


if __name__ == "__main__":
    main()
