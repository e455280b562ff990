"""Runs many seeds, and counts the differences by class."""
import argparse
import collections
import os
import sys
import time

from .trial import DESCRIBED, Settings, attempt, shrink

NOBODY = 65534


def parse():
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("holdfast", type=os.path.abspath)
    parser.add_argument("--seeds", default="0:100")
    parser.add_argument("--ops", type=int, default=Settings.operations, help="operations in a step")
    parser.add_argument("--steps", type=int, default=Settings.steps)
    parser.add_argument("--seconds", type=int, default=600, help="start no seed after this long")
    parser.add_argument("--scratch", help="the folder for the trees")
    parser.add_argument("--state-on", help="a folder on another file system, for the state")
    parser.add_argument("--draft", action="store_true", help="work in a draft, and land it at the end")
    parser.add_argument("--strict", action="store_true", help="fail on the differences that the manual describes too")
    parser.add_argument("--shrink", action="store_true", help="reduce the first trial of each class")
    return parser.parse_args()


def main():
    options = parse()
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    settings = Settings(options.holdfast, options.ops, options.steps, options.scratch, options.state_on,
                        options.draft)
    tolerated = set() if options.strict else DESCRIBED
    seeds, end, count, ran = collections.defaultdict(list), time.monotonic() + options.seconds, 0, 0
    for seed in range(*map(int, options.seeds.split(":"))):
        if time.monotonic() > end:
            break
        steps, found = attempt(settings, seed)
        count, ran = count + 1, ran + sum(map(len, steps))
        for fault, detail in dict(reversed(found)).items():
            seeds[fault].append(seed)
            if len(seeds[fault]) <= 3 and fault not in tolerated:
                print(f"seed {seed}: {fault}: {detail}", flush=True)
                if options.shrink and len(seeds[fault]) == 1:
                    print("    shrunk: %.700s\n    %s" % shrink(settings, seed, steps, fault), flush=True)
    print(f"{count} seeds, {ran} operations")
    for fault, where in sorted(seeds.items()):
        print(f"  {fault}{' (described)' * (fault in DESCRIBED)}: {len(where)} seeds, such as {where[:8]}")
    return any(fault not in tolerated for fault in seeds)


sys.exit(main())
