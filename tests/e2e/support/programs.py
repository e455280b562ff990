"""Finds the processes of a run by the program that each one runs."""
from pathlib import Path

from .waiting import wait_until


def descendants(pid):
    """The process and all below it, parents first."""
    try:
        children = [child for task in Path(f"/proc/{pid}/task").iterdir()
                    for child in (task / "children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return []
    return [pid, *(each for child in children for each in descendants(int(child)))]


def command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().decode(errors="replace").split("\0")
    except (FileNotFoundError, ProcessLookupError):
        return [""]


def parent_of(pid):
    """0 if the process has gone."""
    try:
        return int(Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()[1])
    except (FileNotFoundError, ProcessLookupError):
        return 0


def is_own(pid, root):
    """Whether the process is still below `root`, and not part of a scratch gate that holdfast-probe started."""
    while pid not in (root, 0):
        pid = parent_of(pid)
        if pid != root and command_line(pid)[0] == "holdfast-probe":
            return False
    return pid == root


def running(root, program, *arguments):
    """The run's own processes at or below `root` that run `program`, with these first arguments."""
    lines = {pid: command_line(pid) for pid in descendants(root)}
    return [pid for pid, line in lines.items()
            if Path(line[0]).name == program and tuple(line[1:len(arguments) + 1]) == arguments and is_own(pid, root)]


def process_of(root, program, *arguments):
    """Waits for such a process, and returns the first. The client is `holdfast-screen`, or in a
    headless run `holdfast`."""
    found = []
    wait_until(lambda: found.extend(running(root, program, *arguments)) or found)
    return found[0]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True
