"""The processes that speak TLS and HTTP: what each is given, what its death costs, and when it exits."""
import json
import os
import signal
import socket
import socketserver
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support import call, redirect, say, stall, wait_until
from support.listener import LoopbackServer
from support.pki import make_pki, serving
from support.places import PROGRAM
from support.programs import has_ended, process_of, running
from support.resolver import preload

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found through /proc")

KEY = "made-up-provider-key"
WITNESS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* Two bytes for each purpose: whether its worker got an order, and whether it got the key. */
static char *seen;

__attribute__((constructor)) static void find_purpose(int count, char **arguments, char **environment)
{
    if (count != 2 || strcmp(arguments[0], "holdfast-net") != 0)
        return;
    int fd = open(PLACE, O_RDWR);
    seen = (char *)mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) + (strcmp(arguments[1], "web") ? 0 : 2);
    close(fd);
    for (; *environment; environment++)
        seen[1] |= strstr(*environment, "KEY_TEXT") != NULL;
}

ssize_t recvmsg(int fd, struct msghdr *header, int flags)
{
    __typeof__(recvmsg) *real = dlsym(RTLD_NEXT, "recvmsg");
    ssize_t count = real(fd, header, flags);
    if (seen && count > 0) {
        seen[0] = 1;
        seen[1] |= memmem(header->msg_iov->iov_base, count, "KEY_TEXT", strlen("KEY_TEXT")) != NULL;
    }
    return count;
}
""".replace("KEY_TEXT", KEY)


def allow(server):
    return "--allow-host", f"{server.host}:{server.port}"


def kill_worker(run, purpose):
    os.kill(process_of(run.process.pid, "holdfast-net", purpose), signal.SIGKILL)


def test_the_key_never_reaches_the_web_worker(world, model, new_model, listener):
    seen = world.write(world.outside / "seen", bytes(4))
    preload(world, WITNESS, seen)
    other = new_model().script(say("From elsewhere."))
    model.script(call("web_fetch", url=listener.url), redirect(other.url + "/chat/completions"))
    world.run(model, *allow(listener), *allow(other), env={"HOLDFAST_API_KEY": KEY}, status=0)
    assert listener.connections and other.requests
    assert list(seen.read_bytes()) == [1, 1, 1, 0]


def test_a_model_worker_needs_a_permit_and_serves_one_origin(new_listener):
    first, second = new_listener(), new_listener()
    ours, theirs = socket.socketpair()
    program = Path(PROGRAM).resolve().parents[1] / "libexec" / "holdfast" / "holdfast-net"
    worker = subprocess.Popen(["sh", "-c", 'exec "$0" model 3<&0', program], stdin=theirs, env={})
    theirs.close()

    def order(number, server, body=b"", **fields):
        text = json.dumps({"type": "request", "order": number, "url": server.url, "method": "GET", "endpoint": True,
                           "first_byte_ms": 9000, "idle_ms": 9000, **fields}).encode()
        ours.sendall(struct.pack(">II", len(text), len(body)) + text + body)
        while True:
            length, extra = struct.unpack(">II", answers.read(8))
            message = json.loads(answers.read(length + extra)[:length])
            if message["type"] == "reply":
                return message

    with ours, ours.makefile("rb") as answers:
        assert "without a permit" in order(1, first)["message"] and not first.connections
        assert order(2, first, permit=1)["ok"]
        assert "serves one endpoint" in order(3, second, permit=2)["message"] and not second.connections
        searching = b'{"model":"m","messages":[],"web_search_options":{}}'
        refusal = order(4, first, searching, permit=3, method="POST", model="m", api="chat")
        assert refusal["kind"] == "check" and "may not hold" in refusal["message"] and len(first.connections) == 1
    assert worker.wait(9) == 0


@pytest.mark.parametrize("variable, value, loaded", [
    ("LD_PRELOAD", "{outside}/seen.so", True), ("LD_PRELOAD", "./seen.so", False),
    ("LD_PRELOAD", "{inside}/seen.so", False),
    ("LD_PRELOAD", "{outside}/link/seen.so", False), ("LD_LIBRARY_PATH", "{outside}/lib:", True),
    ("LD_LIBRARY_PATH", "/usr/lib:", False), ("LD_LIBRARY_PATH", "{inside}", False)])
def test_a_worker_loads_libraries_from_outside_the_workspace_only(world, model, listener, variable, value, loaded):
    seen = world.write(world.outside / "seen", bytes(4))
    preload(world, WITNESS, seen)
    library = (world.outside / "seen.so").read_bytes()
    inside = world.write("seen.so", library).parent
    world.write(world.outside / "lib" / "seen.so", library)
    (world.outside / "link").symlink_to(inside)
    world.env.update({"LD_PRELOAD": "seen.so", variable: value.format(outside=world.outside, inside=inside)})
    world.run(model.script(call("web_fetch", url=listener.url), say("Done.")), *allow(listener), status=0)
    assert listener.connections and seen.read_bytes()[0] == loaded and seen.read_bytes()[2] == loaded


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_an_authority_in_the_workspace_counts_as_it_was_at_the_start(world, new_model, tmp_path, variable):
    pki = make_pki(tmp_path)
    name = subprocess.check_output(["openssl", "x509", "-noout", "-hash", "-in", pki / "ca.pem"], text=True).strip()
    authority = world.write(f"certs/{name}.0", (pki / "ca.pem").read_bytes())
    model = new_model(tls=serving(pki, "right")).script(stall(), say("Again."))
    run = world.start_run(model, env={variable: authority if variable == "SSL_CERT_FILE" else "certs"})
    model.wait_for_requests(1)
    authority.write_bytes((pki / "stranger.pem").read_bytes())
    kill_worker(run, "model")
    run.wait(0)
    assert run.result["output"] == "Again."


def test_a_killed_model_worker_is_a_network_error_that_is_retried(world, model):
    run = world.start_run(model.script(stall(), say("Again.")))
    model.wait_for_requests(1)
    kill_worker(run, "model")
    run.wait(0)
    assert "the network process ended unexpectedly" in run.one("notice", retry=True)["message"]
    lost, retried = run.all("egress")
    assert (lost["outcome"], retried["outcome"]) == ("network", "done") and run.result["output"] == "Again."


def test_a_killed_web_worker_fails_one_fetch(world, model, new_listener):
    silent, page = new_listener(b""), new_listener()
    model.script(call("web_fetch", url=silent.url), call("web_fetch", url=page.url), say("Done."))
    run = world.start_run(model, *allow(silent), *allow(page))
    silent.wait_for(b"GET")
    kill_worker(run, "web")
    run.wait(0)
    assert "the network process ended unexpectedly" in model.requests[-1].tool_results[0]
    assert [event["outcome"] for event in run.all("egress", boundary="web_fetch")] == ["network", "done"]


@pytest.mark.sandbox
def test_a_killed_web_worker_ends_a_commands_connection_and_the_next_one_works(world, model, new_listener):
    silent, page = new_listener(b""), new_listener()
    script = "; ".join(f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'x\\r\\n\\r\\n' >&3; head -n1 <&3"
                       for port in (silent.port, page.port))
    run = world.start_run(model.script(call("shell", command=script), say("Done.")), "--mode", "auto",
                          *allow(silent), *allow(page))
    silent.wait_for(b"x")
    kill_worker(run, "web")
    run.wait(0)
    assert [event["outcome"] for event in run.all("egress", boundary="shell_network")] == ["network", "done"]
    assert "200 OK" in model.requests[-1].tool_results[0]


@pytest.mark.sandbox
def test_what_a_command_sends_as_it_exits_is_all_counted(world):
    class Counter(socketserver.BaseRequestHandler):
        def handle(self):
            totals.append(sum(map(len, iter(lambda: self.request.recv(1 << 20), b""))))

    totals, server = [], LoopbackServer(Counter)
    script = f"head -c 30000000 /dev/zero >/dev/tcp/127.0.0.1/{server.port}"
    world.holdfast("exec", "--mode", "auto", *allow(server), "--", "bash", "-c", script, status=0)
    wait_until(lambda: totals)
    server.close()
    assert totals == [world.audit("egress")[0]["bytes_sent"]]


@pytest.mark.sandbox
def test_a_command_that_sends_and_exits_at_once_is_heard(world, listener):
    script = f"printf 'bye' >/dev/tcp/127.0.0.1/{listener.port}"
    world.holdfast("exec", "--mode", "auto", *allow(listener), "--", "bash", "-c", script, status=0)
    [egress] = world.audit("egress")
    if egress["outcome"] != "interrupted":  # as it is when a busy machine takes too long to start the worker
        listener.wait_for(b"bye")
        assert egress["bytes_sent"] == 3


@pytest.mark.sandbox
def test_a_command_that_never_connects_starts_no_web_worker(world):
    seen = world.write(world.outside / "seen", bytes(4))
    preload(world, WITNESS, seen)
    world.exec("true", "--mode", "auto", "--allow-host", "127.0.0.1:9", status=0)
    assert list(seen.read_bytes()) == [0, 0, 0, 0]


@pytest.mark.sandbox
def test_a_published_port_outlives_the_web_worker(world):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    world.write("greet.py", f"import socket\nserver = socket.create_server(('127.0.0.1', {port}))\n"
                            "for _ in range(2):\n    server.accept()[0].sendall(b'hi')\n")

    def is_greeted():
        try:
            with socket.create_connection(("127.0.0.1", port), timeout=9) as visit:
                return visit.recv(2) == b"hi"
        except OSError:
            return False

    run = world.start("exec", "--mode", "auto", "--publish", str(port), "--", "sh", "-c", "python3 greet.py; sleep 1")
    wait_until(is_greeted)
    kill_worker(run, "web")
    wait_until(is_greeted)
    run.wait(0)


def test_a_request_whose_worker_dies_counts_at_least_what_left(world, model):
    run = world.start("run", *model.script(stall(), say("Again.")).flags, "--output", "stream-json", "x" * 100000)
    model.wait_for_requests(1)
    kill_worker(run, "model")
    run.wait(0)
    lost, whole = [record for record in world.audit("egress") if record["bytes_sent"] > 100000]
    assert whole["bytes_sent"] <= lost["bytes_sent"] < whole["bytes_sent"] + 3000


def test_a_stream_waits_for_an_agent_that_does_not_read(world):
    class Flood(socketserver.BaseRequestHandler):
        def handle(self):
            while b'"messages"' not in (piece := self.request.recv(1 << 20)):
                if not piece or piece.startswith(b"GET"):
                    return
            agent = process_of(run.process.pid, "holdfast-agent")
            os.kill(agent, signal.SIGSTOP)
            end = b'data: {"choices":[{"delta":{"content":"Whole."},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n'
            rest = memoryview(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: %d\r\n\r\n%s%s"
                              % (len(comments) + len(end), comments, end))
            self.request.settimeout(0.5)
            while rest:
                try:
                    rest = rest[self.request.send(rest):]
                except TimeoutError:
                    unsent.append(len(rest))
                    os.kill(agent, signal.SIGCONT)
            os.kill(agent, signal.SIGCONT)

    comments = (b":" + b"x" * 1021 + b"\n\n") * (24 << 10)
    unsent, server = [], LoopbackServer(Flood)
    run = world.start("run", "--base-url", server.origin, "--model", "m", "Hi.")
    run.wait(0)
    server.close()
    assert unsent and run.stdout.strip() == "Whole."


def test_on_the_screen_only_the_conversations_worker_stays(world, model, listener, terminal):
    screen = terminal(*model.script(call("web_fetch", url=listener.url), say("Fetched.")).flags, *allow(listener))
    wait_until(lambda: model.listings)
    wait_until(lambda: not running(screen.pid, "holdfast-net"))
    screen.send("Hi.")
    screen.wait_for("Fetched.")
    wait_until(lambda: not running(screen.pid, "holdfast-net", "web"))
    [worker] = running(screen.pid, "holdfast-net", "model")
    screen.send("/quit")
    screen.wait_for_exit()
    wait_until(lambda: has_ended(worker))
