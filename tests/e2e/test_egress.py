"""Where a request may lead: grants, policy, resolved addresses, redirects and the company proxy."""
import base64
import contextlib
import json
import select
import socket
import socketserver
import sys

import pytest

from support import call, redirect, say
from support.listener import LoopbackServer
from support.pki import make_pki, serving
from support.resolver import Resolver

KEY = {"HOLDFAST_API_KEY": "the-key"}


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return make_pki(tmp_path_factory.mktemp("pki"))


@pytest.fixture
def resolver(world):
    if sys.platform != "linux":
        pytest.skip("the stand-in for DNS is preloaded as Linux does it")
    return Resolver(world)


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (byte := self.request.recv(1)):
            head += byte
        self.server.heads.append(head)
        with socket.create_connection(self.server.target) as far:
            self.request.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            other = {self.request: far, far: self.request}
            while piece := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(piece)


@pytest.fixture
def company(new_model, pki):
    """A proxy that answers each CONNECT with a tunnel to its `model`, whose certificate is for other.invalid."""
    proxy = LoopbackServer(Tunnel)
    proxy.model = new_model(tls=serving(pki, "wrong"))
    proxy.target, proxy.heads = proxy.model.server_address, []
    yield proxy
    proxy.close()


def address(server):
    return f"{server.host}:{server.port}"


def detour(model, other, name=None):
    """Has `model` send its next request on to `other`, under `name` if one is given."""
    other.script(say("From elsewhere."))
    return model.script(redirect(f"http://{name or other.host}:{other.port}/v1/chat/completions"))


def run_at(world, url, **options):
    return world.holdfast("run", "--base-url", url, "--model", "mock-model", "Hi.", **options)


@pytest.mark.parametrize("source", ["flag", "config"])
def test_a_refusal_names_the_grant_that_lifts_it_and_the_key_stays_behind(world, model, new_model, source):
    other = new_model()
    refused = world.run(detour(model, other), "--allow-host", other.host, env=KEY, output="text", status=3)
    assert f"--allow-host {address(other)} " in refused.stderr and not other.requests

    world.configure({"hosts": [address(other)] if source == "config" else []})
    flags = ["--allow-host", address(other)] if source == "flag" else []
    world.run(detour(model, other), *flags, env=KEY, status=0)
    assert "the-key" in str(model.requests[-1].headers) and "the-key" not in str(other.requests[0].headers)


@pytest.mark.parametrize("policy, rule", [
    ({"network": "endpoint-only"}, "network"),
    ({"hosts": {"deny": ["127.0.0.1"]}}, "hosts.deny"),
    ({"hosts": {"allow": ["a.test"]}}, "hosts.allow"),
])
def test_a_grant_never_beats_a_policy(world, model, new_model, policy, rule):
    other = new_model()
    world.policy(policy)
    run = world.run(detour(model, other), "--allow-host", address(other), status=3)
    assert run.one("policy_violation")["rule"].startswith(rule)
    assert model.requests and not other.requests


def test_with_the_network_off_the_endpoint_is_not_even_looked_up(world, model, resolver):
    url = f"http://model.test:{model.port}/v1"
    model.script(say("Private, and configured."))
    run_at(world, url, status=0)
    world.policy({"network": "off"})
    run_at(world, url, status=3)
    assert resolver.names == ["model.test"] and len(model.requests) == 1


def test_a_name_is_not_looked_up_before_it_is_allowed_nor_trusted_after(world, model, new_model, resolver):
    other = new_model()
    world.run(detour(model, other, "secret.test"), status=3)
    assert resolver.names == []

    run = world.run(detour(model, other, "secret.test"), "--allow-host", "secret.test", status=3)
    assert resolver.names == ["secret.test"] and not other.requests
    assert f"--allow-host {address(other)} would" in run.one("policy_violation", host="secret.test")["message"]
    assert world.audit("egress", host="secret.test", outcome="denied", bytes_sent=0)

    both = ["--allow-host", "secret.test", "--allow-host", address(other)]
    world.run(detour(model, other, "secret.test"), *both, status=0)
    assert len(other.requests) == 1


@pytest.mark.parametrize("denied", ["127.0.0.1", "localhost"])
def test_another_name_does_not_reach_a_denied_address(world, model, new_model, resolver, denied):
    other = new_model()
    world.policy({"hosts": {"deny": [denied]}})
    run = world.run(detour(model, other, "a.test"), "--allow-host", "a.test", "--allow-host", address(other), status=3)
    assert run.one("policy_violation")["rule"] == f"hosts.deny: {denied}" and not other.requests


@pytest.mark.parametrize("code, method", [(301, "GET"), (302, "GET"), (303, "GET"), (307, "POST"), (308, "POST")])
def test_only_307_and_308_repeat_the_body(world, model, new_listener, code, method):
    other = new_listener(b"HTTP/1.1 400 No\r\nContent-Length: 0\r\n\r\n")
    world.run(model.script(redirect(other.url, code)), "--allow-host", address(other), prompt="CANARY", status=1)
    other.wait_for(b"CANARY" if method == "POST" else b"\r\n\r\n")
    [sent] = other.connections
    assert sent.startswith(method.encode())
    assert (b"CANARY" in sent) == (b"Content-" in sent) == (method == "POST")


def test_no_grant_allows_a_redirect_from_https_to_http(world, new_model, pki):
    secure, other = new_model(tls=serving(pki, "right")), new_model()
    run = world.run(detour(secure, other), "--allow-host", address(other), env={"SSL_CERT_FILE": pki / "ca.pem"},
                    status=3)
    assert run.one("policy_violation")["rule"] == "redirect from https to http"
    assert secure.requests and not other.requests


def test_a_host_that_is_not_one_is_refused_with_the_form_to_use(world, model):
    assert "HOST or HOST:PORT" in world.run(model, "--allow-host", "https://a.test/", output="text", status=2).stderr
    world.configure({"hosts": ["a.test:99999"]})
    assert "line 1: hosts: expected HOST or HOST:PORT" in world.run(model, output="text", status=2).stderr


def test_a_company_proxy_carries_verified_tls_and_is_recorded_without_its_password(world, company, pki, resolver):
    company.model.script(say("Through."))
    env = {**KEY, "HTTPS_PROXY": f"http://me:sesame@{address(company)}", "SSL_CERT_FILE": pki / "ca.pem"}
    assert "Through." in run_at(world, "https://other.invalid/v1", env=env, status=0).stdout
    [head] = company.heads
    assert head.startswith(b"CONNECT other.invalid:443 ") and base64.b64encode(b"me:sesame") in head
    assert b"the-key" not in head and "Proxy-Authorization" not in company.model.requests[0].headers
    assert world.audit("egress", host="other.invalid", via=company.origin)
    assert "sesame" not in world.audit_file().read_text() and resolver.names == []

    run = run_at(world, "https://other.invalid/v1", env={**env, "SSL_CERT_FILE": pki / "stranger.pem"}, status=1)
    assert "cannot verify the TLS certificate" in run.stderr and len(company.model.requests) == 1


class Socks(socketserver.StreamRequestHandler):
    """Notes where it is asked to connect, and refuses."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        named = self.rfile.read(4)[3] == 3
        self.server.targets.append(self.rfile.read(self.rfile.read(1)[0]).decode() if named
                                   else socket.inet_ntoa(self.rfile.read(4)))
        self.wfile.write(b"\5\2\0\1" + bytes(6))


@pytest.mark.parametrize("scheme, target", [("socks5", "127.0.0.1"), ("socks5h", "inner.test")])
def test_a_socks_proxy_gets_only_allowed_names_and_trust_admits_that_addresses_go_unchecked(
        world, model, resolver, scheme, target):
    with contextlib.closing(LoopbackServer(Socks)) as proxy:
        proxy.targets = []
        world.env["ALL_PROXY"] = f"{scheme}://{address(proxy)}"
        for flags, targets in ([], []), (["--allow-host", "inner.test"], [target]):
            world.run(model.script(call("web_fetch", url=f"http://inner.test:{proxy.port}/"), say("Done.")), *flags)
            assert proxy.targets == targets
    gaps = json.loads(world.holdfast("trust", "--json", status=0).stdout)["gaps"]
    assert any(gap["id"] == "company_proxy" and "SOCKS" in str(gap) for gap in gaps)


def test_no_proxy_sends_a_host_direct(world, model, new_listener, resolver):
    proxy = new_listener(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")
    url = f"http://model.test:{model.script(say('Direct.')).port}/v1"
    run_at(world, url, env={"HTTP_PROXY": proxy.origin, "NO_PROXY": ".test"}, status=0)
    assert not proxy.connections
    run_at(world, url, env={"HTTP_PROXY": proxy.origin}, status=1)
    proxy.wait_for(f"POST {url}".encode())


@pytest.mark.parametrize("scheme, cause", [("http", "answered 407"), ("gopher", "check HTTPS_PROXY")])
def test_a_failing_proxy_is_named_and_its_password_is_not(world, new_listener, resolver, scheme, cause):
    proxy = new_listener(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
    env = {"https_proxy": f"{scheme}://me:sesame@{address(proxy)}"}
    run = run_at(world, "https://other.invalid/v1", env=env, status=1)
    assert f"the proxy {scheme}://{address(proxy)}" in run.stderr and cause in run.stderr
    assert "sesame" not in run.stderr + world.audit_file().read_text()
