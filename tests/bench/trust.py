#!/usr/bin/env python3
"""Times `holdfast trust` in a scratch repository, beside the program's bare start and one sandboxed command."""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_MS = 300
PROBED = ("provider_http", "shell_network", "shell_files", "transactions", "process_isolation", "audit", "mcp")
COMMANDS = (["--version"], ["exec", "--", "true"], ["trust"])


def make_repository(folder, files, environment):
    for number in range(files):
        path = folder / f"folder{number // 50}" / f"file{number}.c"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"int value{number};\n")
    (folder / "holdfast.policy.json").write_text(json.dumps({"paths": {"deny": ["file0.c"]}}))
    for words in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *words], cwd=folder, env=environment, check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--files", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace, home = Path(scratch, "workspace"), Path(scratch, "home")
        workspace.mkdir()
        home.mkdir()
        environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
        make_repository(workspace, options.files, environment)

        def run(words):
            return subprocess.check_output([options.program.resolve(), *words], cwd=workspace, env=environment)

        # A sandbox that cannot start would be quick too.
        found = {item["id"]: item["status"] for item in json.loads(run(["trust", "--json"]))["boundaries"]}
        if any(found[name] != "enforced" for name in PROBED):
            sys.exit(f"not every probe passes here, so a time would mean nothing: {found}")
        times = [[] for _ in COMMANDS]
        for _ in range(options.runs):
            for words, samples in zip(COMMANDS, times):
                start = time.perf_counter()
                run(words)
                samples.append((time.perf_counter() - start) * 1000)

    print(f"{options.runs} runs, {options.files} files, {os.cpu_count()} processors, load {os.getloadavg()[0]:.1f}")
    for words, samples in zip(COMMANDS, times):
        print(f"{' '.join(words):14} median {statistics.median(samples):6.1f} ms   worst {max(samples):6.1f} ms")
    bare, _, trust = map(statistics.median, times)
    print(f"trust takes {trust / bare:.1f} times a bare start: {trust / TARGET_MS:.0%} of its {TARGET_MS} ms target")


if __name__ == "__main__":
    main()
