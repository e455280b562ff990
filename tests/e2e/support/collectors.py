"""What receives an audit sink's records: a real rsyslog, a journal's socket, and an OTLP collector."""
import http.server
import json
import os
import re
import shutil
import socket
import subprocess
import threading

from .listener import LoopbackServer
from .waiting import PATIENCE, wait_until

RSYSLOGD = shutil.which("rsyslogd", path=os.environ.get("PATH", "") + ":/usr/sbin:/sbin")
RSYSLOG_CONFIG = """
global(workDirectory="{folder}" net.enableDNS="off" localHostname="collector")
module(load="imuxsock" SysSock.Use="off")
module(load="imtcp")
module(load="imudp")
template(name="fields" type="string"
         string="%protocol-version% %pri% %app-name% %procid% %msgid% %timereported:::date-rfc3339% %msg%\\n")
ruleset(name="keep") {{
    action(type="omfile" file="{folder}/messages")
    action(type="omfile" file="{folder}/fields" template="fields")
}}
input(type="imuxsock" Socket="{folder}/socket" UseSpecialParser="off" ParseHostname="on" IgnoreTimestamp="off"
      UseSysTimeStamp="off" ruleset="keep")
input(type="imudp" address="127.0.0.1" port="{udp}" ruleset="keep")
input(type="imtcp" address="127.0.0.1" port="0" listenPortFileName="{folder}/port" ruleset="keep")
"""


def lines_of(path):
    """Only the whole ones."""
    return path.read_text().split("\n")[:-1] if path.exists() else []


class Rsyslog:
    """Listens on loopback and in `folder` alone. `messages` is in its default format; `urls` is by transport."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.messages = folder, folder / "messages"
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            udp = free.getsockname()[1]
        (folder / "config").write_text(RSYSLOG_CONFIG.format(folder=folder, udp=udp))
        # A copy, because a system may confine the installed one to its own folders.
        self.process = subprocess.Popen([shutil.copy(RSYSLOGD, folder), "-n", "-f", folder / "config",
                                         "-i", folder / "pid"])
        try:
            port = wait_until(lambda: (folder / "port").exists() and (folder / "port").read_text(), "rsyslog's port")
            wait_until((folder / "pid").exists, "rsyslog to be ready")
        except AssertionError:
            self.close()
            raise
        self.urls = {"unix": f"unix://{folder}/socket", "udp": f"udp://127.0.0.1:{udp}",
                     "tcp": f"tcp://127.0.0.1:{port.strip()}"}

    def wait_for(self, count):
        """The version, priority, program, process, type, time and text of each message."""
        wait_until(lambda: min(len(lines_of(self.folder / name)) for name in ("fields", "messages")) >= count,
                   f"{count} messages in rsyslog's files")
        return [line.split(" ", 6) for line in lines_of(self.folder / "fields")]

    def close(self):
        self.process.terminate()
        self.process.wait(PATIENCE)


class Journal:
    """A datagram socket that reads the simple form of journald's native protocol into `entries`."""

    def __init__(self, path):
        self.path, self.entries, self.open = path, [], True
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(path))
        self.socket.settimeout(0.02)
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def serve(self):
        while self.open:
            try:
                datagram = self.socket.recv(1 << 20).decode()
            except socket.timeout:
                continue
            assert re.fullmatch(r"([A-Z][A-Z0-9_]*=[^\n]*\n)+", datagram)
            self.entries.append(dict(field.split("=", 1) for field in datagram.split("\n")[:-1]))

    def wait_for(self, count):
        wait_until(lambda: len(self.entries) >= count, f"{count} journal entries")
        return [entry["MESSAGE"] for entry in self.entries]

    def close(self):
        self.open = False
        self.thread.join()
        self.socket.close()
        self.path.unlink(missing_ok=True)


# The messages of opentelemetry-proto that a logs request may hold, as its JSON encoding spells them.
INT64, ENUM = "a 64-bit integer, as a string", "an enum, as an integer"
ANY_VALUE = {"stringValue": str, "boolValue": bool, "intValue": INT64, "doubleValue": float}
ATTRIBUTES = [{"key": str, "value": ANY_VALUE}]
LOG_RECORD = {"timeUnixNano": INT64, "observedTimeUnixNano": INT64, "severityNumber": ENUM, "severityText": str,
              "body": ANY_VALUE, "attributes": ATTRIBUTES}
REQUEST = {"resourceLogs": [{"resource": {"attributes": ATTRIBUTES},
                             "scopeLogs": [{"scope": {"name": str, "version": str}, "logRecords": [LOG_RECORD]}]}]}


def check_otlp(value, shape=REQUEST):
    if isinstance(shape, dict):
        assert isinstance(value, dict) and set(value) <= set(shape), f"unknown fields in {value}"
        assert shape is not ANY_VALUE or len(value) == 1, "a value has one kind"
        for name in value:
            check_otlp(value[name], shape[name])
    elif isinstance(shape, list):
        assert isinstance(value, list)
        for item in value:
            check_otlp(item, shape[0])
        assert shape is not ATTRIBUTES or len({item["key"] for item in value}) == len(value), "a key is repeated"
    elif shape == INT64:
        assert isinstance(value, str) and re.fullmatch(r"\d+", value) and int(value) < 1 << 64, INT64
    elif shape == ENUM:
        assert type(value) is int and 1 <= value <= 24, ENUM
    else:
        assert type(value) is shape


class Export(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            assert (self.path, self.headers["Content-Type"]) == ("/v1/logs", "application/json")
            check_otlp(json.loads(body))
        except (AssertionError, ValueError) as fault:
            self.server.faults.append(repr(fault))
        self.server.requests.append((self.headers, body))
        status, headers, answer = self.server.answers.pop(0) if self.server.answers else self.server.usual
        if status is None:
            self.server.closing.wait(PATIENCE)
            return
        if status == 200:
            self.server.stored.append(body)
        text = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(text), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *arguments):
        pass


class Collector(LoopbackServer):
    """Gives the `answers` in turn and then the `usual`, each a status (None never answers), headers and a body."""

    TAKEN = (200, {}, {})

    def __init__(self, tls=None):
        self.answers, self.usual, self.closing = [], self.TAKEN, threading.Event()
        self.requests, self.stored, self.faults = [], [], []
        super().__init__(Export, tls)
        self.url = self.origin + "/v1/logs"

    @property
    def records(self):
        return [record for body in list(self.stored) for resource in json.loads(body)["resourceLogs"]
                for scope in resource["scopeLogs"] for record in scope["logRecords"]]

    def lines(self, run_id):
        mark = {"key": "holdfast.run", "value": {"stringValue": run_id}}
        return [record["body"]["stringValue"] for record in self.records if mark in record["attributes"]]

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up."""

    def close(self):
        self.closing.set()
        super().close()
        assert not self.faults
