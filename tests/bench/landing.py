#!/usr/bin/env python3
"""Times landings of 1,000 and of 10,000 files. If landing is linear, each file costs about the same in both."""
import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

SIZES = (1000, 10000)
KINDS = {"add": ("upper",), "replace": ("work", "upper"), "remove": ("work",)}


def measure(driver, count, sides):
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        names = [f"folder{number // 100}/file{number}" for number in range(count)]
        for side in ("work", "upper"):
            (top / side).mkdir()
            for name in names if side in sides else ():
                (top / side / name).parent.mkdir(exist_ok=True)
                (top / side / name).write_text(f"{side} {name}\n" * 40)
        os.sync()
        taken = subprocess.check_output([driver, top / "work", top / "state", top / "upper"], text=True,
                                        input="".join(f"{name}\0" for name in names))
        landed = sum(path.read_text().startswith("upper") for path in top.glob("work/*/*"))
        if landed != (count if "upper" in sides else 0):
            raise SystemExit(f"{landed} of {count} files landed")
        return int(taken)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", type=Path, help="tests/land_driver in the build folder")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(f"{options.runs} runs, {os.cpu_count()} processors, load {os.getloadavg()[0]:.1f}")
    for kind, sides in KINDS.items():
        small, large = (statistics.median(measure(options.driver, count, sides) for _ in range(options.runs))
                        for count in SIZES)
        print(f"{kind:8} {SIZES[0]} files {small:6.0f} ms   {SIZES[1]} files {large:6.0f} ms   "
              f"ratio {large / small:.1f}")


if __name__ == "__main__":
    main()
