"""A run of the program, live or finished, and what it printed."""
import json
import os
import signal
import subprocess
import tempfile

from .waiting import PATIENCE, wait_until


def json_lines(data):
    """Parses each whole line. Only LF ends one: U+2028 may stand inside a string."""
    return [json.loads(line.decode("utf-8")) for line in data.split(b"\n")[:-1]]


def matching(records, kind, **fields):
    """The events or audit lines of this type that have these fields."""
    return [record for record in records
            if record["type"] == kind and all(record.get(name) == value for name, value in fields.items())]


def contents(file):
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)


class Run:
    """Starts at once, in a session of its own and so without a terminal. Output goes to files, so it never blocks."""

    def __init__(self, command, cwd, env, input=None, stdin=subprocess.DEVNULL):
        self.command = [part if isinstance(part, bytes) else str(part) for part in command]
        self.output_file, self.error_file = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        with tempfile.TemporaryFile() as source:
            source.write(input.encode() if isinstance(input, str) else input or b"")
            source.seek(0)
            self.process = subprocess.Popen(self.command, cwd=cwd, env=env, start_new_session=True,
                                            stdin=stdin if input is None else source,
                                            stdout=self.output_file, stderr=self.error_file)
        self.pid = self.process.pid

    def __repr__(self):
        return (f"{self.command} with status {self.status}\n"
                f"--- stdout\n{self.stdout[-4000:]}\n--- stderr\n{self.stderr[-4000:]}")

    @property
    def status(self):
        """The exit status, or None while it runs."""
        return self.process.poll()

    @property
    def stdout_bytes(self):
        return contents(self.output_file)

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self):
        return contents(self.error_file).decode(errors="replace")

    @property
    def events(self):
        return json_lines(self.stdout_bytes)

    @property
    def result(self):
        events = self.events
        assert events and events[-1]["type"] == "result", f"the last event is not a result: {self}"
        return events[-1]

    def all(self, kind, **fields):
        return matching(self.events, kind, **fields)

    def one(self, kind, **fields):
        found = self.all(kind, **fields)
        assert len(found) == 1, f"{len(found)} events are {kind} {fields}: {self}"
        return found[0]

    def wait_for(self, kind, **fields):
        """Returns the first such event once it is printed. Fails at once if the program ends without it."""
        wait_until(lambda: self.status is not None or self.all(kind, **fields), lambda: f"{kind} {fields}: {self}")
        found = self.all(kind, **fields)
        assert found, f"ended without {kind} {fields}: {self}"
        return found[0]

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self, status=None, timeout=PATIENCE):
        """Waits for the end and, if `status` is given, requires it."""
        wait_until(lambda: self.status is not None, lambda: f"the end of {self}", timeout)
        assert status is None or self.status == status, f"expected status {status}: {self}"
        return self

    def close(self):
        if self.status is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()
        self.output_file.close()
        self.error_file.close()
