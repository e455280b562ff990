#!/usr/bin/env python3
"""Measure terminal coding agents against a scripted local model. See docs/performance.md."""
import argparse
import contextlib
import ctypes
import fcntl
import json
import os
import pty
import pwd
import re
import resource
import select
import shutil
import signal
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import mock
from peers import PATH, PEERS, ROOT

now = time.monotonic
SCRATCH = os.environ.get("PEERBENCH_SCRATCH", f"{ROOT}/scratch")  # Codex wants its home outside the temp folder
PROJECT = {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n",
    "test_calc.py": "import unittest\nimport calc\n\n\nclass T(unittest.TestCase):\n"
                    "    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n",
    ".gitignore": "__pycache__\n",
}


def isolate(user):
    """Re-run this script as `user`, with an empty environment, in a network namespace that has only loopback."""
    if os.geteuid():
        sys.exit("start it as root: in a user namespace made for the purpose, Codex's sandbox does not start")
    if "PEERBENCH_INSIDE" not in os.environ:
        env = {k: v for k, v in os.environ.items() if k in ("PEERS_ROOT", "PEERBENCH_SCRATCH", "HOLDFAST")}
        env.update(PEERBENCH_INSIDE="1", PATH="/usr/sbin:/usr/bin:/sbin:/bin", LANG="C.UTF-8")
        os.execvpe("unshare", ["unshare", "-n", sys.executable, "-B", *sys.argv], env)
    links = [line.split(":")[0].strip() for line in Path("/proc/net/dev").read_text().splitlines()[2:]]
    if links != ["lo"]:
        sys.exit(f"refusing to run: network interfaces are {links}")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    account = pwd.getpwnam(user)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setresuid(account.pw_uid, account.pw_uid, 0)  # The last is for as_root, and no program inherits it.
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: daemons stay in our tree


# ---- process accounting: everything below this process belongs to the peer under test

def tree():
    """{pid: stat fields after the name} of our descendants."""
    stats = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            stats[int(pid)] = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    found, parents = {}, {os.getpid()}
    while parents:
        parents = {p for p, f in stats.items() if int(f[1]) in parents}
        found.update((p, stats[p]) for p in parents)
    return found


def cpu():
    """CPU seconds used so far by all descendants, living or reaped."""
    r = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = r.ru_utime + r.ru_stime
    for pid, f in tree().items():
        with contextlib.suppress(OSError):
            total += time.clock_gettime(~pid << 3 | 2) + (int(f[13]) + int(f[14])) / os.sysconf("SC_CLK_TCK")
    return total


@contextlib.contextmanager
def as_root():
    """A process that refuses debuggers shows its memory to root alone."""
    os.seteuid(0)
    try:
        yield
    finally:
        os.seteuid(os.getuid())


@as_root()
def memory():
    out = {"pss_mib": 0, "rss_mib": 0, "procs": 0}
    for pid in tree():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, KeyError):
            kb = dict(re.findall(r"^(Pss|Rss): +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M))
            out["pss_mib"] += int(kb["Pss"]) / 1024
            out["rss_mib"] += int(kb["Rss"]) / 1024
            out["procs"] += 1
    return out


def end_descendants():
    """End, by id, the processes that this run started."""
    while pids := tree():
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        time.sleep(0.01)


class Scratch:
    """A home, a small git project and a mock server for one peer."""

    def __init__(self, name):
        self.peer = PEERS[name]
        os.makedirs(SCRATCH, exist_ok=True)
        self.dir = Path(tempfile.mkdtemp(prefix=name[:3], dir=SCRATCH))
        self.home, self.ws, tmp = self.dir / "home", self.dir / "ws", self.dir / "t"
        for d in (self.home, self.ws, tmp):
            d.mkdir()
        self.mock = mock.Mock()
        self.env = {"HOME": str(self.home), "TMPDIR": str(tmp), "PATH": PATH, "SHELL": "/bin/bash", "LANG": "C.UTF-8",
                    "TERM": "xterm-256color", **{k: self.fill(v) for k, v in self.peer["env"].items()}}
        for rel, body in self.peer["files"].items():
            (self.home / rel).parent.mkdir(parents=True, exist_ok=True)
            (self.home / rel).write_text(self.fill(body if isinstance(body, str) else json.dumps(body)))
        for rel, body in PROJECT.items():
            (self.ws / rel).write_text(body)
        subprocess.run("git init -qb main && git add . && git -c user.name=t -c user.email=t@localhost commit -qm init",
                       shell=True, check=True, cwd=self.ws, env=self.env)

    def fill(self, s):
        return s.replace("@URL@", self.mock.url).replace("@HOME@", str(self.home)).replace("@WS@", str(self.ws))

    def argv(self, mode, *more):
        return [self.fill(a) for a in self.peer["exe"] + self.peer.get(mode, []) + list(more)]

    def requests(self):
        return [r for r in self.mock.log if r["script"]]

    def run(self, argv, expect=""):
        """Run to completion; return (timings, output)."""
        self.mock.log.clear()
        with tempfile.TemporaryFile() as out:
            c0, t0 = cpu(), now()
            p = subprocess.Popen(argv, cwd=self.ws, env=self.env, stdin=subprocess.DEVNULL, stdout=out, stderr=out,
                                 start_new_session=True)
            fd = os.pidfd_open(p.pid)
            ended = select.select([fd], [], [], 120)[0]
            wall = now() - t0
            os.close(fd)
            code = p.wait() if ended else "timeout"
            used = cpu() - c0
            end_descendants()
            out.seek(0)
            text = out.read().decode(errors="replace")
        if code or expect not in text:
            raise RuntimeError(f"exit {code}: {text[-600:]}")
        return {"wall_ms": wall * 1e3, "cpu_ms": used * 1e3}, text


class Terminal:
    """A 120x40 pty that answers the usual terminal queries at once."""
    ANSWERS = {rb"\x1b\[6n": b"\x1b[1;1R", rb"\x1b\]10;\?": b"\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
               rb"\x1b\]11;\?": b"\x1b]11;rgb:0000/0000/0000\x1b\\", rb"\x1b\[>0?q": b"\x1bP>|XTerm(379)\x1b\\",
               rb"\x1b\[0?c": b"\x1b[?62;22c"}
    QUERY = re.compile(b"|".join(b"(%s)" % q for q in ANSWERS))
    ESCAPE = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\)|[()].|.)", re.S)

    def __init__(self, s, *more):
        self.fd, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.ready, self.tail, self.count = s.peer["ready"], b"", 0
        s.mock.log.clear()
        self.c0, self.t0 = cpu(), now()
        self.proc = subprocess.Popen(["setsid", "-c", *s.argv("tui", *more)], cwd=s.ws, env=s.env,
                                     stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)

    def elapsed(self):
        return {"wall_ms": (now() - self.t0) * 1e3, "cpu_ms": (cpu() - self.c0) * 1e3}

    def await_prompt(self):
        """Usable means drawn, and the agent itself echoes what is typed."""
        self.until(self.ready)
        for _ in range(300):
            if not termios.tcgetattr(self.fd)[3] & termios.ECHO:
                self.send("zqxj")
            if self.until("zqxj", 0.1, must=False):
                return self.elapsed()
        raise RuntimeError("the prompt never took input")

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def until(self, pattern, timeout=60, must=True):
        """Drain output until `pattern` shows (spaces ignored) or time is up."""
        end, self.tail = now() + timeout, b""
        while select.select([self.fd], [], [], max(0, end - now()))[0] and now() < end:
            data = os.read(self.fd, 1 << 16)
            self.count += len(data)
            for m in self.QUERY.finditer(data):
                os.write(self.fd, list(self.ANSWERS.values())[m.lastindex - 1])
            self.tail = self.tail[-2000:] + data
            if pattern and re.search(pattern.replace(" ", ""), self.text().replace(" ", "")):
                return True
        if must:
            raise RuntimeError(f"never saw {pattern!r}: {self.text()[-600:]!r}")

    def text(self):
        return self.ESCAPE.sub(b"", self.tail).decode(errors="replace")

    def drain(self, seconds):
        self.until(None, seconds, must=False)

    def close(self):
        """Quit politely: some agents treat a kill as a crash and change mode on the next start."""
        with contextlib.suppress(OSError):
            for _ in range(8):
                self.send("\x03")
                self.drain(0.25)
        end_descendants()
        os.close(self.fd)


# ---- benchmarks: Scratch -> {metric: value}

def b_version(s):
    t, text = s.run(s.argv(None, "--version"))
    return {**t, "version": re.search(r"\d+\.\d+\.\d+", text)[0]}


def b_size(s):
    return {"mib": int(subprocess.check_output(["du", "-sk", s.peer["install"]]).split()[0]) / 1024}


def b_where(s):
    """Does the shell tool run in namespaces of its own under the headless arguments?"""
    s.run(s.argv("headless", "PB-where"), mock.DONE)
    got = s.requests()[-1]["last_result"]
    if "net:[" not in got:
        raise RuntimeError(got)
    return {f"own_{n}_ns": str(os.readlink(f"/proc/self/ns/{n}") not in got) for n in ("net", "mnt")}


def b_turn(s):
    t, _ = s.run(s.argv("headless", "PB-hello"), mock.DONE)
    r = s.requests()[0]
    return {**t, "system_bytes": r["system_bytes"], "tool_bytes": r["tool_bytes"], "tools": len(r["tools"]),
            "request_bytes": r["bytes"], "model": r["model"]}


def b_loop(s):
    t, _ = s.run(s.argv("headless", "PB-loop"), mock.DONE)
    rs = s.requests()
    if [r["step"] for r in rs] != list(range(51)):
        raise RuntimeError(f"expected steps 0..50, got {[r['step'] for r in rs]}")
    gaps = [(b["arrived"] - a["sent"]) * 1e3 for a, b in zip(rs, rs[1:])]
    return {**t, "per_call_ms": statistics.median(gaps), "last_result": rs[-1]["last_result"]}


def b_start(s):
    with contextlib.closing(Terminal(s)) as t:
        return t.await_prompt()


def b_reply(s):
    """Exec to the first answer on screen: a prompt drawn early does not help here."""
    with contextlib.closing(Terminal(s, "PB-hello")) as t:
        t.until(mock.DONE)
        return t.elapsed()


def b_tui(s):
    """One run: settle 10 s, idle 10 s, then stream 200 KB of markdown."""
    with contextlib.closing(Terminal(s)) as t:
        t.await_prompt()
        t.send("\x15")
        t.drain(10)
        c0 = cpu()
        t.drain(10)
        out = {"idle_cpu_ms": (cpu() - c0) * 1e3, **memory()}
        t.send("PB-stream")
        t.drain(0.6)
        c0, n0 = cpu(), t.count
        t.send("\r")
        t.until(mock.DONE, 120)
        wall = now() - s.requests()[0]["arrived"]
        t.drain(1)
        r = s.requests()[0]
        return {**out, "stream_cpu_ms": (cpu() - c0) * 1e3, "stream_wall_ms": wall * 1e3,
                "stream_tty_kib": (t.count - n0) / 1024, "stream_pss_mib": memory()["pss_mib"],
                "system_bytes": r["system_bytes"], "tool_bytes": r["tool_bytes"], "request_bytes": r["bytes"]}


# name: (function, default number of runs, discarded warm-up runs)
BENCHES = {"size": (b_size, 1, 0), "version": (b_version, 7, 1), "turn": (b_turn, 5, 1), "where": (b_where, 1, 0),
           "loop": (b_loop, 3, 0), "start": (b_start, 5, 1), "reply": (b_reply, 3, 0),
           "tui": (b_tui, 3, 0)}


def measure(args):
    results, homes = {}, {}

    def home(name):
        return homes.get(name) or homes.setdefault(name, Scratch(name))

    for bench in args.bench:
        fn, runs, warm = BENCHES[bench]
        jobs = {n: (fn, n) for n in args.peers if bench in PEERS[n].get("only", BENCHES)}
        for i in range(-warm, min(runs, args.max_runs)):
            for name, (job, peer) in jobs.items():  # interleaved, so that noise falls on all alike
                try:
                    row = job(home(peer))
                except (RuntimeError, OSError) as e:
                    row = {"error": str(e)}
                    end_descendants()
                row["load"] = os.getloadavg()[0]
                print(bench, name, i, {k: round(v, 1) if isinstance(v, float) else v for k, v in row.items()},
                      file=sys.stderr, flush=True)
                if i >= 0:
                    results.setdefault(bench, {}).setdefault(name, []).append(row)
                    Path(args.out).write_text(json.dumps(results, indent=1))
    for s in homes.values():
        shutil.rmtree(s.dir, ignore_errors=True)
    report(results)


def report(results):
    """Markdown tables of median (min-max)."""
    def cell(values):
        if not values or isinstance(values[0], str):
            return " ".join(values[0].split())[:60] if values else ""
        lo, mid, hi = (f"{v:,.{1 if v < 20 and v % 1 else 0}f}"
                       for v in (min(values), statistics.median(values), max(values)))
        return mid if lo == hi else f"{mid} ({lo}–{hi})"

    for bench, peers in results.items():
        keys = list(dict.fromkeys(k for rows in peers.values() for r in rows for k in r if k != "last_result"))
        print(f"\n### {bench}\n\n| peer | n | {' | '.join(keys)} |\n{'|---' * (len(keys) + 2)}|")
        for name, rows in peers.items():
            print(f"| {name} | {sum('error' not in r for r in rows)} |",
                  " | ".join(cell([r[k] for r in rows if k in r]) for k in keys), "|")


def main():
    ap = argparse.ArgumentParser(description=__doc__)
    ap.add_argument("-p", "--peers", nargs="+", choices=PEERS, default=list(PEERS))
    ap.add_argument("-b", "--bench", nargs="+", choices=BENCHES, default=list(BENCHES))
    ap.add_argument("-u", "--user", default="hftest", help="who runs the agents; scripts/test creates the default")
    ap.add_argument("-n", "--max-runs", type=int, default=99)
    ap.add_argument("-o", "--out", default="results.json")
    ap.add_argument("--report", nargs="+", metavar="JSON", help="print tables from saved results")
    args = ap.parse_args()
    if args.report:
        return [report(json.loads(Path(f).read_text())) for f in args.report]
    isolate(args.user)
    try:
        measure(args)
    finally:
        end_descendants()


if __name__ == "__main__":
    main()
