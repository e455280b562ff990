#!/usr/bin/env python3
"""Times `holdfast report verify` on a million records with 1,000 seals, in turn with sha256sum. The log is written here
and signed by openssl, from docs/audit.md alone. Exits with 1 if a target is missed."""
import argparse
import base64
import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAX_RATIO = 10
MAX_GROWTH_KIB = 1024
RECORDS_PER_SEAL = 1000
CURVE_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551
DIGEST = "5" * 64
BODIES = (
    ("tool_call", f'"call":7,"tool":"read_file","arguments":{{"bytes":31,"digest":"{DIGEST}"}}'),
    ("decision", f'"action":9,"call":7,"tool":"read_file","hash":"{DIGEST}","verdict":"allow","rule":"mode: auto",'
                 '"layer":"built-in","effects":[{"kind":"read","path":"src/main.c"}]'),
    ("tool_result", f'"call":7,"ok":true,"text":{{"bytes":2048,"digest":"{DIGEST}"}}'),
    ("usage", '"input_tokens":1200,"output_tokens":80'),
)


def openssl(*words, data=None):
    return subprocess.check_output(["openssl", *words], input=data)


def sign(key, text):
    der = openssl("dgst", "-sha256", "-sign", key, data=text.encode())
    s = int.from_bytes(der[6 + der[3]:], "big")
    s = min(s, CURVE_ORDER - s)
    size = s.bit_length() // 8 + 1
    numbers = der[2:4 + der[3]] + bytes([2, size]) + s.to_bytes(size, "big")
    return base64.b64encode(bytes([0x30, len(numbers)]) + numbers).decode()


def write_log(path, key, seals):
    public = base64.b64encode(openssl("pkey", "-in", key, "-pubout", "-outform", "DER")).decode()
    head, count = hashlib.sha256(b"run").hexdigest(), seals * (RECORDS_PER_SEAL + 1)
    with open(path, "w") as log:
        for seq in range(count):
            kind, body = BODIES[seq % len(BODIES)] if seq else ("run_start", '"format":1,"run_id":"run"')
            if seq % (RECORDS_PER_SEAL + 1) == RECORDS_PER_SEAL:
                scope = "run" if seq == count - 1 else "turn"
                kind, body = "seal", f'"run_id":"run","scope":"{scope}","key":"{public}"'
            line = f'{{"seq":{seq},"ts":"2026-01-02T03:04:05.678Z","type":"{kind}","prev":"{head}",{body}'
            line += f',"sig":"{sign(key, line)}"}}' if kind == "seal" else "}"
            head = hashlib.sha256(line.encode()).hexdigest()
            log.write(line + "\n")
    return f"{count} records, {seals} seals, head {head}\n"


def measure(command, home, ending=""):
    """Seconds, and the most memory in KiB. The kernel's own figure would count this script's, from before the exec."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          env={"HOME": str(home), "PATH": os.environ["PATH"]}) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak] + [int(line.split()[1]) for line in status if line.startswith("VmHWM")])
            time.sleep(0.005)
        if process.returncode != 0 or not process.stdout.read().endswith(ending):
            sys.exit(f"a time would mean nothing: {command} did not check the whole file")
    return time.perf_counter() - start, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        key, public, small, large = (Path(scratch, name) for name in ("key", "public", "small", "large"))
        openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key)
        openssl("pkey", "-in", key, "-pubout", "-out", public)
        verify = [options.program.resolve(), "report", "verify", "--key", public]
        _, base = measure([*verify, small], scratch, write_log(small, key, 20))
        ending = write_log(large, key, 1000)
        rounds = [(measure(["sha256sum", large], scratch)[0], *measure([*verify, large], scratch, ending))
                  for _ in range(options.runs)]
        hashing, verifying, peak = map(statistics.median, zip(*rounds))
        print(f"{large.stat().st_size / 1e6:.0f} MB: sha256sum {hashing:.2f} s, verify {verifying:.2f} s, "
              f"ratio {verifying / hashing:.1f}; memory {peak} KiB, and {base} KiB for a fiftieth of the records")
    return int(verifying > MAX_RATIO * hashing or peak > base + MAX_GROWTH_KIB)


if __name__ == "__main__":
    sys.exit(main())
