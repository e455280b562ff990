"""The gate's proxy for commands. Names end in .invalid, and lead only to a mock company proxy on loopback."""
import re
import socketserver

import pytest

from support import call, say, wait_until
from support.listener import LoopbackServer

pytestmark = pytest.mark.sandbox

HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\nhello\n"
CLIENT = r"""
import os, socket, sys
def ask(request):
    client = socket.create_connection(("127.0.0.1", int(os.environ["HTTP_PROXY"].strip("/").rsplit(":", 1)[1])))
    client.sendall(request)
    client.shutdown(socket.SHUT_WR)
    return client.makefile("rb").read().decode()
"""


def share_the_workspace(world):
    """For a test and a running command that signal to each other through files."""
    world.configure({"sandbox": "direct"})


class Greeter(socketserver.StreamRequestHandler):
    """Accepts a CONNECT, and then plays the server itself."""

    def read_head(self):
        return list(iter(lambda: self.rfile.readline().strip(), b""))

    def handle(self):
        target = self.read_head()[0].split()[1]
        self.server.targets.append(target.decode())
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.read_head()
        self.wfile.write(HELLO.replace(b"hello", b"hi-" + target[:2]))


@pytest.fixture(autouse=True)
def company(world):
    server = LoopbackServer(Greeter)
    server.targets = []
    world.env.update(https_proxy=server.origin, http_proxy=server.origin, no_proxy="127.0.0.1,localhost")
    yield server
    server.close()


def named(server):
    return "--allow-host", f"127.0.0.1:{server.port}"


def python(world, script, *flags, **options):
    world.write("client.py", CLIENT + script)
    return world.exec("/usr/bin/python3 client.py", "--mode", "auto", *flags, **options)


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("way", ["", "--noproxy ''", "--noproxy '' --proxytunnel"])
def test_a_port_of_the_host_is_reached_only_when_named(world, new_listener, name, way):
    server = new_listener(HELLO)
    fetch = f"curl -fsS {way} http://{name}:{server.port}/"
    assert world.exec(fetch, "--mode", "auto").status != 0
    assert server.connections == []

    assert world.exec(fetch, "--mode", "auto", "--allow-host", f"{name}:{server.port}", status=0).stdout == "hello\n"
    [start], [egress] = world.audit("exec_start"), world.audit("egress")
    assert start["network"] == "proxy" and egress["parent"] == start["action"]
    assert (egress["host"], egress["port"], egress["outcome"]) == (name, server.port, "done")
    assert (egress["bytes_sent"], egress["bytes_received"]) == (len(server.connections[0]), len(HELLO))


@pytest.mark.parametrize("network", ["off", "endpoint-only"])
def test_no_grant_gives_a_command_a_network_that_policy_denies(world, listener, network):
    script = f'echo "[$HTTP_PROXY]"; curl -fsS {listener.url}'
    world.exec(script, "--mode", "auto", *named(listener), status=0)
    world.policy({"network": network})
    assert world.exec(script, "--mode", "auto", *named(listener), status=7).stdout == "[]\n"
    assert len(listener.connections) == 1 and world.audit("exec_start")[0]["network"] == "none"


def test_a_new_host_gets_a_403_and_the_model_learns_the_smallest_grant(world, model, company):
    model.script(call("shell", command="curl -si http://a.invalid/; curl -s http://bb.invalid/"), say("Done."))
    run = world.run(model, "--mode", "auto", "--allow-host", "bb.invalid", status=3)
    assert company.targets == ["bb.invalid:80"]
    assert model.saw("403 Blocked by Holdfast") and model.saw("hi-bb")
    told = run.one("tool_result")["text"]
    assert re.search(r"\[A connection to a.invalid:80 was blocked.*--allow-host a.invalid:80", told)
    assert any("--allow-host a.invalid:80" in notice["message"] for notice in run.all("notice"))
    assert run.one("egress", host="a.invalid")["outcome"] == "rejected"


def test_a_host_that_policy_denies_is_refused_despite_a_grant(world, company):
    world.policy({"hosts": {"deny": ["a.invalid"]}})
    run = world.exec("curl -s http://A.invalid./; curl -s http://bb.invalid/", "--mode", "auto",
                     "--allow-host", "a.invalid", "--allow-host", "bb.invalid")
    assert "denied" in run.stdout and company.targets == ["bb.invalid:80"]
    assert world.audit("policy_violation")[0]["host"] == "a.invalid"


def test_plain_http_carries_one_request_with_the_judged_host(world, new_listener):
    server = new_listener(HELLO)
    first = f"PUT {server.url} HTTP/1.1\r\nHost: a.invalid\r\nProxy-Authorization: x\r\nContent-Length: 2\r\n\r\nok"
    request = (first + "GET http://a.invalid/ HTTP/1.1\r\n\r\n").encode()
    assert "hello" in python(world, f"print(ask({request!r}))", *named(server), status=0).stdout
    assert server.connections == [
        f"PUT / HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok".encode()]


def test_a_bad_request_is_told_its_cause(world):
    run = python(world, r"print(ask(b'GET / HTTP/1.1\r\n\r\n'), ask(b'x' * 200000))", status=0)
    assert run.stdout.count("HTTP/1.1 400") == 2 and "whole URL" in run.stdout and "at most 64 KiB" in run.stdout


def test_endless_refusals_do_not_fill_the_log(world, company):
    script = r"print(sum(' 403 ' in ask(b'CONNECT h%d.invalid:1 HTTP/1.1\r\n\r\n' % i) for i in range(300)))"
    run = python(world, script)
    assert run.stdout == "300\n" and company.targets == []
    assert len(world.audit("egress")) == 96 and "204 more connections" in run.stderr


def test_more_clients_than_the_cap_are_all_served(world, company):
    script = r"""
from concurrent.futures import ThreadPoolExecutor
replies = ThreadPoolExecutor(150).map(ask, [b"GET http://bb.invalid/ HTTP/1.1\r\n\r\n"] * 150)
print(sum("hi-bb" in reply for reply in replies))
"""
    company.socket.listen(256)
    assert python(world, script, "--allow-host", "bb.invalid", status=0).stdout == "150\n"


def test_a_slow_reader_holds_the_server_back_and_loses_nothing(world):
    share_the_workspace(world)
    size = 128 << 20

    class Flood(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.settimeout(0.3)
            sent = 0
            while sent < size:
                try:
                    sent += self.request.send(bytes(min(1 << 20, size - sent)))
                except TimeoutError:
                    stalls.append(sent)
                    world.write("stalled", "")

    stalls, server = [], LoopbackServer(Flood)
    script = f"exec 3</dev/tcp/127.0.0.1/{server.port}; until [ -e stalled ]; do sleep 0.05; done; wc -c <&3"
    run = world.holdfast("exec", "--mode", "auto", *named(server), "--", "bash", "-c", script, status=0)
    server.close()
    assert stalls[0] < size / 2 and int(run.stdout) == size == world.audit("egress")[0]["bytes_received"]


def test_connections_end_with_their_command(world, model, listener):
    script = f"exec 3<>/dev/tcp/127.0.0.1/{listener.port}; printf 'x\\r\\n\\r\\n' >&3; head -c1 <&3; sleep 60"
    model.script(call("shell", command=script, timeout_s=2), say("Done."))
    run = world.run(model, "--mode", "auto", *named(listener), status=0)
    ends = [event for event in run.events if event["type"] == "exec_end" or event.get("boundary") == "shell_network"
            and event["type"] == "egress"]
    assert [event["outcome"] for event in ends] == ["done", "timed_out"] and ends[0]["bytes_sent"] == 5


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
def test_two_hosts_wait_at_once_and_each_asks_once(world, model, terminal, company, size):
    share_the_workspace(world)
    world.write("fetch.sh", "for i in 1 2 3; do curl -s http://aa.invalid/ & done\n"
                            "until [ -e next ]; do sleep 0.05; done; curl -s http://bb.invalid/; wait\n")
    model.script(call("shell", command="sh fetch.sh"), say("Fetched."))
    screen = terminal(*model.flags, "--mode", "auto", "Fetch.", size=size)
    screen.wait_for("Proposes to contact aa.invalid:80", "cannot be undone", "sh fetch.sh")
    world.write("next", "")
    screen.wait_for("1 of 2")
    assert company.targets == []
    screen.answer("y")
    screen.wait_for("Proposes to contact bb.invalid:80", "1 waiting")
    screen.answer("n not that one")
    screen.wait_for("Fetched.")
    assert company.targets == ["aa.invalid:80"] * 3 and len(world.audit("approval_request")) == 2
    assert model.saw("hi-aa") and model.saw("not that one")


def test_once_lasts_for_a_command_and_a_grant_for_the_run(world, model, terminal, company):
    model.script(*(call("shell", command=f"curl -s http://aa.invalid/ # step {n}") for n in (1, 2, 3)), say("Fetched."))
    screen = terminal(*model.flags, "--mode", "auto", "Fetch.")
    for step, answer in ((1, "y"), (2, "a")):
        screen.wait_for(re.compile(rf"Command +curl -s http://aa.invalid/ # step {step}"))
        screen.answer(answer)
    screen.wait_for("Fetched.")
    assert len(company.targets) == 3 and [line["answer"] for line in world.audit("approval")] == ["once", "grant"]


def test_a_slow_person_does_not_use_up_the_time_limit(world, model, terminal):
    share_the_workspace(world)
    script = "(sleep 3; touch late) & curl -s http://aa.invalid/"
    model.script(call("shell", command=script, timeout_s=2), say("Fetched."))
    screen = terminal(*model.flags, "--mode", "auto", "Fetch.")
    screen.wait_for("Proposes to contact aa.invalid:80")
    wait_until(lambda: world.exists("late"), "the command to outlive its limit")
    screen.answer("y")
    screen.wait_for("Fetched.")
    assert model.saw("hi-aa") and world.audit("exec_end")[0]["outcome"] == "exited"


def test_a_question_is_withdrawn_when_its_command_ends(world, model, terminal, company):
    share_the_workspace(world)
    script = "curl -s http://aa.invalid/ & until [ -e enough ]; do sleep 0.05; done"
    model.script(call("shell", command=script), say("Gave up."))
    screen = terminal(*model.flags, "--mode", "auto", "Fetch.")
    screen.wait_for("Proposes to contact aa.invalid:80")
    world.write("enough", "")
    screen.wait_for("cancelled: contact aa.invalid:80", "Gave up.")
    assert company.targets == [] and model.saw("still waiting")
