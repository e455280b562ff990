"""An `egress` event counts what the other end saw: request lines and headers too."""
import contextlib
import socket
import socketserver
from threading import Thread

import pytest

from support import call, say, wait_until
from support.listener import EMPTY_RESPONSE, LoopbackServer
from test_mcp_calls import server  # noqa: F401
from test_report import column, report


class Relay(socketserver.BaseRequestHandler):
    """Passes a connection on to `server.target`, and counts both ways. With `server.greeting`, it is a proxy."""

    def pass_on(self, source, sink, way):
        with contextlib.suppress(OSError):
            while piece := source.recv(65536):
                way.append(len(piece))
                sink.sendall(piece)
            sink.shutdown(socket.SHUT_WR)

    def handle(self):
        relay = self.server
        if relay.greeting:
            relay.sent.append(len(self.request.recv(65536)))
            relay.received.append(len(relay.greeting))
            self.request.sendall(relay.greeting)
        with socket.create_connection(("127.0.0.1", relay.target)) as target:
            Thread(target=self.pass_on, args=(self.request, target, relay.sent), daemon=True).start()
            self.pass_on(target, self.request, relay.received)


@pytest.fixture
def relay():
    with contextlib.closing(LoopbackServer(Relay)) as made:
        made.sent, made.received, made.greeting = [], [], None
        yield made


def counted(world, **fields):
    records = world.audit("egress", **fields)
    return sum(each["bytes_sent"] for each in records), sum(each["bytes_received"] for each in records)


def fetch(world, model, url, *listeners):
    hosts = [word for each in listeners for word in ("--allow-host", f"127.0.0.1:{each.port}")]
    world.run(model.script(call("web_fetch", url=url), say("Done.")), *hosts, status=0)


def test_a_fetch_counts_its_long_url_and_so_does_its_redirect(world, model, new_listener):
    last = new_listener(EMPTY_RESPONSE)
    target = last.url + "b" * 2000
    moved = new_listener(f"HTTP/1.1 302 Found\r\nLocation: {target}\r\nContent-Length: 0\r\n\r\n".encode())

    fetch(world, model, moved.url + "a" * 4000, moved, last)

    assert len(moved.connections[0]) > 4000 and len(last.connections[0]) > 2000
    expected = [(len(each.connections[0]), len(each.response)) for each in (moved, last)]
    assert [counted(world, port=each.port) for each in (moved, last)] == expected
    fetched = [row for row in report(world)["contacted"] if row["boundary"] == "web_fetch"]
    assert column(fetched, "bytes_sent", "bytes_received") == expected


def test_a_request_that_fails_half_way_counts_what_had_passed(world, model, new_listener):
    broken = new_listener(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\nno length\r\n")

    fetch(world, model, broken.url + "a" * 4000, broken)

    assert world.audit("egress", port=broken.port)[0]["outcome"] != "done"
    assert counted(world, port=broken.port) == (len(broken.connections[0]), len(broken.response))


@pytest.mark.parametrize("size", [10, 120000], ids=["small", "large"])
def test_a_model_request_is_counted_once_with_its_headers(world, model, relay, size):
    relay.target = model.port
    model.script(call("list_files"), say("Done."))
    # With a known window, no list of models is fetched in the background, which the end of the run could cut short.
    url = model.url.replace(model.origin, relay.origin)
    world.configure({"providers": {"mock": {"baseUrl": url, "api": model.api, "contextWindow": 1000000}}})

    world.holdfast("run", "--provider", "mock", "--model", model.name, "x" * size, status=0)

    assert sum(relay.sent) > size and counted(world) == (sum(relay.sent), sum(relay.received))


def test_requests_to_a_remote_mcp_server_are_counted_with_their_headers(world, model, relay, server):  # noqa: F811
    relay.target = server.port
    world.configure({"mcpServers": {"desk": {"url": relay.origin, "headers": {"X-Team": "t" * 3000}}}})

    world.holdfast("mcp", "approve", "desk", "--yes", status=0)

    assert counted(world, boundary="mcp")[0] == sum(relay.sent) > 3000 * len(server.received)


@pytest.mark.sandbox
def test_a_commands_connection_counts_the_request_to_a_company_proxy(world, listener, relay):
    relay.target, relay.greeting = listener.port, b"HTTP/1.1 200 OK\r\n\r\n"

    world.exec("curl -fsS http://a.invalid/", "--allow-host", "a.invalid", env={"https_proxy": relay.origin}, status=0)

    wait_until(lambda: counted(world) == (sum(relay.sent), sum(relay.received)))
    assert sum(relay.sent) > len(listener.connections[0]) > 0
