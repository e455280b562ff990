"""The stages of scripts/test. Every chosen stage runs, whatever the others found, and one line sums them up."""
from __future__ import annotations

import argparse
import concurrent.futures
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Sequence, Union
from xml.etree import ElementTree

SOURCE = Path(__file__).resolve().parents[2]
BUILDS = SOURCE / "build" / "test"
PROCESSORS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
FOREIGN_PLATFORM = "linux" if sys.platform == "darwin" else "macos"
UNIT_PROGRAM_SECONDS = 300
FUZZ_RUNS = 3000
# An input of `requests` or `workers` is a whole run of the gate and its workers, and one of `model` takes no time.
FUZZ_RUNS_OF = {"requests": 200, "workers": 100, "model": 10000}
# The slow targets start first, so that the others fill the time beside them.
FUZZERS = {"gate_fuzzer": "tests/fuzz/linux/gate/seeds"} if sys.platform == "linux" else {}
FUZZERS["fuzzer"] = "tests/fuzz/seeds"
FUZZ_OPTIONS = ["-seed=1", "-max_len=4096", "-rss_limit_mb=1024", "-timeout=25", "-verbosity=0"]
# For sources that this platform's build leaves out, such as those under other/.
UNBUILT_FLAGS = ["--", "-std=gnu11", "-D_GNU_SOURCE", "-Isrc", "-Itests/fuzz", '-DSEEDS_FOLDER=""']
# Starting clang-tidy costs a quarter of checking a file.
TIDY_BATCH = 12
ZIG = "zig=0.15"
# The MCP conformance suite needs a newer Node.js than distributions ship.
NODE = "nodejs=22"
# Reftable needs a newer git than some distributions ship.
GIT = "git>=2.45"
LIBRARY_HEADERS = ["cjson", "curl", "git2", "git2.h", "md4c.h", "mbedtls", "psa", "pcre2.h", "utf8proc.h", "*curses*.h",
                   "unctrl.h"]

Command = Sequence[Union[str, Path]]


@dataclass
class Tally:
    """Only test cases pass. A failure is a test case, or a check or build that said no."""

    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)
    seconds: float = 0

    def fail(self, name: str, output: str = "") -> None:
        self.failures.append(name)
        if output:
            print(f"\n--- {name}\n{output.rstrip()}", flush=True)

    def check(self, name: str, command: Command) -> bool:
        succeeded, output = capture(command)
        if not succeeded:
            self.fail(name, output)
        return succeeded


def capture(command: Command, timeout: float | None = None) -> tuple[bool, str]:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              timeout=timeout)
    except subprocess.TimeoutExpired as error:
        return False, f"{(error.output or b'').decode(errors='replace')}\nstopped after {timeout} s"
    except OSError as error:
        return False, str(error)
    return done.returncode == 0, done.stdout.decode(errors="replace")


def capture_each(commands: Sequence[Command], timeout: float | None = None) -> list[tuple[bool, str]]:
    with concurrent.futures.ThreadPoolExecutor(PROCESSORS) as pool:
        return list(pool.map(lambda command: capture(command, timeout), commands))


def files(pattern: str, *folders: str) -> list[Path]:
    return sorted(path for folder in folders for path in Path(folder).rglob(pattern)
                  if path.is_file() and "node_modules" not in path.parts)


def configure(tally: Tally, name: str, *options: str) -> bool:
    cache = ["-DCMAKE_C_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") and not os.environ.get("CI") else []
    return tally.check(f"configuring the {name} build",
                       ["cmake", "-S", SOURCE, "-B", BUILDS / name, "-G", "Ninja", *cache, *options])


def build(tally: Tally, name: str, target: str, *options: str) -> bool:
    command: Command = ["ninja", "-C", BUILDS / name, "-k", "0", "-j", str(PROCESSORS), target]
    if not configure(tally, name, "-DHOLDFAST_WERROR=ON", *options):
        return False
    succeeded, output = capture(command)
    if not succeeded:
        tally.fail(f"the {name} build", re.sub(r"(?m)^\[\d+/\d+\] .*\n", "", output))
    return succeeded


def build_sanitized(tally: Tally, target: str) -> bool:
    """One build serves the unit tests, the fuzzers and the end-to-end tests."""
    return build(tally, "sanitizers", target, "-DCMAKE_C_COMPILER=clang", "-DCMAKE_BUILD_TYPE=Debug",
                 "-DHOLDFAST_FUZZ=ON")


def stage_format(tally: Tally) -> None:
    tally.check("clang-format", ["clang-format", "--dry-run", "--Werror", *files("*.[ch]", "src", "tests")])


def stage_lint(tally: Tally) -> None:
    scripts = [path for path in files("*", ".ci", "scripts", "share", "tests")
               if path.suffix in (".sh", ".bash") or re.match(rb"#!.*\b(ba)?sh\b", path.read_bytes())]
    tally.check("flake8", ["flake8", "scripts", "tests"])
    tally.check("shellcheck", ["shellcheck", "--external-sources", *scripts])


def stage_tidy(tally: Tally) -> None:
    if not configure(tally, "tidy", "-DCMAKE_BUILD_TYPE=Debug"):
        return
    sources = [path for path in files("*.c", "src", "tests") if FOREIGN_PLATFORM not in path.parts]
    built = {Path(entry["file"]) for entry in json.loads((BUILDS / "tidy" / "compile_commands.json").read_text())}
    commands: list[Command] = []
    for group, flags in (([path for path in sources if SOURCE / path in built], []),
                         ([path for path in sources if SOURCE / path not in built], UNBUILT_FLAGS)):
        commands += [["nice", "clang-tidy", "--quiet", "-p", BUILDS / "tidy", *group[start:start + TIDY_BATCH], *flags]
                     for start in range(0, len(group), TIDY_BATCH)]
    for succeeded, output in capture_each(commands):
        if not succeeded:
            named = dict.fromkeys(re.findall(r"(?m)^(\S+):\d+:\d+: error", output))
            tally.fail(" ".join(["clang-tidy", *map(os.path.relpath, named)]), output)


def find_in_conda(tally: Tally, package: str, program: Path, loss: str) -> Path | None:
    """Installs the package once, so that `program` is in its bin folder."""
    if program.exists():
        return program
    if shutil.which("micromamba"):
        return program if tally.check(f"installing {package}", [
            "micromamba", "create", "--yes", "--quiet", "--prefix", program.parents[1], "--override-channels",
            "--channel", "conda-forge", package]) else None
    if os.environ.get("CI"):
        tally.fail(f"micromamba is missing, so {loss}")
    else:
        print(f"micromamba is missing, so {loss}", flush=True)
        tally.skipped += 1
    return None


def find_zig(tally: Tally) -> Path | None:
    """Zig's C compiler carries the macOS headers."""
    return find_in_conda(tally, ZIG, BUILDS / "zig" / "bin" / "zig", "the macOS sources are not compiled")


def install_newer_git(tally: Tally) -> None:
    """Only the program and its libraries go among the peers, since every run of the tests copies those."""
    git = find_in_conda(tally, GIT, BUILDS / "git" / "bin" / "git", "reftable is not tested")
    if not git:
        return
    prefix = git.parents[1]
    listing = subprocess.run(["ldd", git], capture_output=True, text=True, check=False).stdout
    libraries = [prefix / "lib" / Path(path).name for path in re.findall(rf"=> ({re.escape(str(prefix))}\S+)", listing)]
    for path in (git, *libraries):
        copy = SOURCE / "tests/peers/node_modules/.newer-git" / path.relative_to(prefix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)


def link_library_headers(folder: Path) -> None:
    """The libraries' headers without the C library's beside them, which would hide what macOS lacks."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for pattern in LIBRARY_HEADERS:
        for header in [*Path("/usr/include").glob(pattern), *Path("/usr/include").glob(f"*-linux-*/{pattern}")]:
            if not (folder / header.name).exists():
                (folder / header.name).symlink_to(header)


def stage_platforms(tally: Tally) -> None:
    if not configure(tally, "platforms", "-DBUILD_TESTING=OFF", "-DHOLDFAST_WERROR=ON"):
        return
    folder = BUILDS / "platforms"
    # The warnings and definitions are those of the real build.
    native = shlex.split(json.loads((folder / "compile_commands.json").read_text())[0]["command"])
    flags = [*(flag for flag in native if flag.startswith(("-W", "-D", "-std"))), "-Isrc", f"-I{folder}/generated"]
    sources = files("*.c", "src")
    commands: dict[str, Command] = {
        str(path): ["cc", *flags, "-fsyntax-only", path] for path in sources if "other" in path.parts}
    zig = find_zig(tally) if sys.platform == "linux" else None
    if zig:
        link_library_headers(folder / "include")
        for path in sources:
            replaced = "other" in path.parts and path.parent.parent / "macos" / path.name in sources
            if "linux" not in path.parts and not replaced:
                commands[f"{path} for macOS"] = [
                    "env", f"ZIG_GLOBAL_CACHE_DIR={folder}/cache", f"ZIG_LOCAL_CACHE_DIR={folder}/cache", zig, "cc",
                    "-target", "aarch64-macos", *flags, "-O0", "-g0", "-fno-sanitize=undefined", "-isystem",
                    folder / "include", "-c", path, "-o", folder / ("-".join(path.parts) + ".o")]
    for name, (succeeded, output) in zip(commands, capture_each(list(commands.values()))):
        if not succeeded:
            tally.fail(f"compiling {name}", output)


def count_unit_cases(tally: Tally, program: str, succeeded: bool, output: str) -> None:
    started, passed, skipped = (re.findall(rf"(?m)\[ *{word} *\] (\S+)$", output) for word in ("RUN", "OK", "SKIPPED"))
    skipped = [] if os.environ.get("CI") else [name for name in started if name in skipped]
    failed = [name for name in started if name not in passed and name not in skipped]
    # A leak is found after the last case has passed.
    if not failed and not (succeeded and started):
        failed = ["the program failed, or ran no test"]
    tally.passed += len(passed)
    tally.skipped += len(skipped)
    for index, name in enumerate(failed):
        tally.fail(f"{program}: {name}", "" if index else output)


def stage_unit(tally: Tally) -> None:
    if not build_sanitized(tally, "all"):
        return
    # ctest knows the programs, but counts each as one test; so they are run here, where their cases can be counted.
    listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=BUILDS / "sanitizers")
    programs = json.loads(listing)["tests"]
    results = capture_each([program["command"] for program in programs], UNIT_PROGRAM_SECONDS)
    for program, result in zip(programs, results):
        count_unit_cases(tally, program["name"], *result)


def stage_fuzz(tally: Tally) -> None:
    if not build_sanitized(tally, "fuzzers"):
        return
    # libFuzzer adds to its first folder, which must start empty for the run to be the same each time.
    found = BUILDS / "found"
    shutil.rmtree(found, ignore_errors=True)
    commands: dict[str, Command] = {}
    for program, folder in FUZZERS.items():
        for seeds in sorted(Path(folder).iterdir()):
            target = seeds.name
            (found / target).mkdir(parents=True)
            commands[target] = ["env", f"HOLDFAST_FUZZ_TARGET={target}", BUILDS / "sanitizers/tests/fuzz" / program,
                                f"-runs={FUZZ_RUNS_OF.get(target, FUZZ_RUNS)}", *FUZZ_OPTIONS,
                                f"-artifact_prefix={found / target}-", found / target, seeds]
    for name, (succeeded, output) in zip(commands, capture_each(list(commands.values()), UNIT_PROGRAM_SECONDS)):
        if succeeded and "No input reached" not in output:
            tally.passed += 1
        else:
            tally.fail(f"fuzzing {name}", output)


def count_junit_cases(tally: Tally, report: Path) -> None:
    for case in ElementTree.parse(report).iter("testcase"):
        outcomes = {child.tag for child in case}
        if outcomes & {"failure", "error"}:
            tally.fail(f"{case.get('classname')}: {case.get('name')}")
        elif "skipped" in outcomes:
            tally.skipped += 1
        else:
            tally.passed += 1


def build_package(tally: Tally) -> Command:
    """Returns the arguments that give the Debian package to scripts/e2e, where one can be made."""
    if not shutil.which("dpkg-shlibdeps"):
        return []
    folder = BUILDS / "package"
    shutil.rmtree(folder, ignore_errors=True)
    tally.check("packaging", ["cpack", "--config", BUILDS / "release" / "CPackConfig.cmake", "-B", folder])
    return [argument for package in folder.glob("*.deb") for argument in ("--package", str(package))]


def run_e2e(tally: Tally, name: str, *arguments: str | Path) -> None:
    report = BUILDS / f"{name}.xml"
    report.unlink(missing_ok=True)
    done = subprocess.run(["bash", "scripts/e2e", "--build", BUILDS / name, "--junit", report, *arguments])
    if report.exists():
        count_junit_cases(tally, report)
    if done.returncode and not tally.failures:
        tally.fail(f"scripts/e2e ended with status {done.returncode}")


def stage_e2e(tally: Tally) -> None:
    if not build(tally, "release", "e2e", "-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=ON"):
        return
    tally.check("installing tests/peers", ["npm", "ci", "--prefix", "tests/peers", "--ignore-scripts", "--no-audit",
                                           "--no-fund", "--prefer-offline"])
    find_in_conda(tally, NODE, SOURCE / "tests/peers/node_modules/.node/bin/node", "the MCP peers are not tested")
    install_newer_git(tally)
    run_e2e(tally, "release", *build_package(tally))


def stage_sanitized(tally: Tally) -> None:
    if build_sanitized(tally, "e2e"):
        run_e2e(tally, "sanitizers", "-m", "sampled")


STAGES: dict[str, Callable[[Tally], None]] = {
    "format": stage_format, "lint": stage_lint, "tidy": stage_tidy, "platforms": stage_platforms,
    "unit": stage_unit, "fuzz": stage_fuzz, "e2e": stage_e2e, "sanitized": stage_sanitized,
}
# The longest stage runs beside the others at a low priority, on the processor time that they leave.
BACKGROUND = "tidy"


def run_stage(name: str) -> Tally:
    print(f"== {name}", flush=True)
    tally = Tally()
    start = time.monotonic()
    STAGES[name](tally)
    tally.seconds = time.monotonic() - start
    return tally


def summarise(tallies: dict[str, Tally]) -> int:
    print()
    for name, tally in tallies.items():
        print(f"{name:10}{tally.seconds:5.0f} s  {'FAILED' if tally.failures else 'ok'}")
        print("".join(f"    {failure}\n" for failure in tally.failures), end="")
    passed = sum(tally.passed for tally in tallies.values())
    failed = sum(len(tally.failures) for tally in tallies.values())
    skipped = sum(tally.skipped for tally in tallies.values())
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test", description="Builds, lints and tests Holdfast.")
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"any of {', '.join(STAGES)}; by default all")
    chosen = parser.parse_args().stages or list(STAGES)
    for name in chosen:
        if name not in STAGES:
            parser.error(f"there is no stage {name!r}; choose from {', '.join(STAGES)}")
    os.chdir(SOURCE)
    # Ctrl-C ends everything at once; as an exception it would wait for the background stage.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        background = pool.submit(run_stage, BACKGROUND) if BACKGROUND in chosen else None
        tallies = {name: run_stage(name) for name in STAGES if name in chosen and name != BACKGROUND}
        if background:
            tallies[BACKGROUND] = background.result()
    return summarise(tallies)


if __name__ == "__main__":
    sys.exit(main())
