"""Collects what ASan, UBSan and LeakSanitizer say in any process. tests/sanitizer/linux/reports.c writes it."""
import os
import re
import struct
import subprocess
import tempfile

VARIABLE = "HOLDFAST_SANITIZER_REPORTS"
CAPACITY = 256 * 1024
COUNTER = struct.Struct("=Q")
# A confined process cannot start the symbolizer, and prints its frames like this.
BARE_FRAME = re.compile(r"\((/[^()\s]+)\+(0x[0-9a-f]+)\)")
# What LeakSanitizer says if a test kills a process in the middle of its last check.
KILLED_IN_LEAK_CHECK = re.compile(r"==\d+==Unable to get registers from thread \d+\.\n")
PRINTED_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|\.[ch]:\d+:\d+: runtime error")


def name_frames(text):
    frames = set(BARE_FRAME.findall(text))
    for program in {program for program, _ in frames}:
        offsets = [offset for each, offset in frames if each == program]
        done = subprocess.run(["addr2line", "--pretty-print", "--functions", "--exe", program, *offsets],
                              capture_output=True, text=True)
        for offset, name in zip(offsets, done.stdout.splitlines()):
            text = text if name.startswith("??") else text.replace(f"({program}+{offset})", name)
    return text


class Reports:
    """Hears from each program that has `path` in VARIABLE, and from its children and helpers."""

    def __init__(self):
        self.file = tempfile.NamedTemporaryFile(prefix="sanitizer-")
        self.file.truncate(CAPACITY)
        self.path = self.file.name

    @property
    def text(self):
        (used,) = COUNTER.unpack(os.pread(self.file.fileno(), COUNTER.size, 0))
        text = os.pread(self.file.fileno(), used, COUNTER.size).decode(errors="replace")
        return name_frames(KILLED_IN_LEAK_CHECK.sub("", text))

    def close(self):
        self.file.close()


def printed_reports(runs):
    """The helper inside a sandbox cannot reach the file, so its report shows only as a command's output."""
    return [output for run in runs for output in (run.stdout, run.stderr) if PRINTED_REPORT.search(output)]
