"""web_fetch against listeners on loopback. Each refusal is paired with a run in which the same attempt arrives."""
import contextlib
import gzip
import http.server
import json
import socketserver
import sys
import time

import pytest

from support import call, say
from support.clock import Clock
from support.listener import LoopbackServer
from support.pki import make_pki, serving
from support.resolver import Resolver


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.headers)
        self.server.paths.append(self.path)
        status, headers, body = self.server.page
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def serve():
    sites = []

    def start(body=b"", kind="text/html", status=200, headers=(), tls=None, handler=Handler):
        site = LoopbackServer(handler, tls)
        site.page, site.seen = (status, {"Content-Type": kind, **dict(headers)}, body), []
        site.paths = []
        site.host = f"127.0.0.1:{site.port}"
        site.url = f"{site.origin}/docs/a/page?q=swordfish"
        sites.append(site)
        return site
    yield start
    for site in sites:
        site.close()


def fetch(world, model, site, *granted, **arguments):
    model.script(call("web_fetch", url=site.url, **arguments), say("Done."))
    flags = [word for each in granted for word in ("--allow-host", each.host)]
    return world.run(model, "--mode", "auto", *flags, status=None).one("tool_result")["text"]


def test_html_becomes_text_and_no_credentials_are_sent(world, model, serve):
    site = serve(b"<title>T</title><script>x<y</script><h2>A &amp; B</h2><p hidden>no</p><ul><li><a href=../b>b</a>"
                 b"</ul><pre>a\n  b</pre><div style='display: none'><div>no</div>no</div><table><tr><td>1</td></tr>")
    label, text = fetch(world, model, site, site).split("\n", 1)
    assert "untrusted" in label
    assert text == f"Title: T\n\n## A & B\n\n- [b](http://{site.host}/docs/b)\n\n```\na\n  b\n```\n\n| 1 |"
    assert not {"authorization", "x-api-key", "cookie"} & {name.lower() for name in site.seen[0]}


def test_blocks_do_not_run_together_and_a_hidden_item_ends_with_its_list(world, model, serve):
    site = serve(b"<details><summary>a</summary>b</details><main>c</main><select><option>d<option>e</select>"
                 b"<ul><li>f<li hidden>no<ul><li>no</ul>no</ul>g<div><p hidden>no<b>no</b></div>h")
    assert fetch(world, model, site, site).split("\n", 1)[1].split() == list("abcde-fgh")


@pytest.mark.parametrize("body, kind, headers, expected", [
    ("é€".encode("cp1252"), "text/plain; charset=ISO-8859-1", {}, "é€"),
    ("é€".encode("utf-16"), "text/plain", {}, "é€"),
    ('<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("cp1252"), "text/xml", {}, "<a>é</a>"),
    ("<中文>".encode("gbk"), "text/plain", {}, "<\ufffd\ufffd\ufffd\ufffd>"),
    (json.dumps("<b>").encode(), "application/json", {}, '"<b>"'),
    (b"\x82\xa0", "text/plain; charset=shift_jis", {}, "is in shift_jis"),
    (b"\x89PNG", "image/png", {}, "not text"),
    (gzip.compress(b"x"), "text/plain", {"Content-Encoding": "gzip"}, "compressed"),
    (b"x" * (6 << 20), "text/plain", {}, str(5 << 20)),
    (b"x" * 40005, "text/plain", {}, "5 bytes remain. Continue with offset 40000."),
], ids=["latin", "utf-16", "xml", "undeclared", "json", "foreign", "binary", "gzip", "huge", "long"])
def test_a_page_is_read_or_the_reason_is_given(world, model, serve, body, kind, headers, expected):
    site = serve(body, kind, headers=headers)
    assert expected in fetch(world, model, site, site)


@pytest.mark.parametrize("granted", [False, True])
def test_a_redirect_needs_its_own_grant(world, model, serve, granted):
    target = serve(b"herring")
    site = serve(status=302, headers={"Location": target.url})
    text = fetch(world, model, site, site, *[target] * granted)
    assert site.seen and bool(target.seen) == ("herring" in text) == granted


@pytest.mark.parametrize("network", ["endpoint-only", "on"])
def test_policy_beats_a_grant(world, model, serve, network):
    world.policy({"network": network})
    site = serve(b"herring")
    fetch(world, model, site, site)
    assert bool(site.seen) == (network == "on")
    assert ("web_fetch" in str(model.requests[0].json["tools"])) == (network == "on")


def test_with_the_network_off_nothing_is_fetched_or_asked_of_the_model(world, model, serve):
    world.policy({"network": "off"})
    site = serve(b"herring")
    world.run(model.script(call("web_fetch", url=site.url)), "--allow-host", site.host, status=3)
    assert not site.seen and not model.requests


def test_https_is_verified_and_never_left_for_http(world, model, serve, tmp_path):
    pki = make_pki(tmp_path)
    site, impostor = (serve(b"herring", tls=serving(pki, name)) for name in ("right", "wrong"))
    assert "cannot verify" in fetch(world, model, site, site) and not site.seen
    world.env["SSL_CERT_FILE"] = pki / "ca.pem"
    assert "herring" in fetch(world, model, site, site)
    assert "cannot verify" in fetch(world, model, impostor, impostor) and not impostor.seen

    plain = serve(b"herring")
    site.page = (302, {"Location": plain.url}, b"")
    assert "from https to http" in fetch(world, model, site, site, plain) and not plain.seen


@pytest.mark.skipif(sys.platform != "linux", reason="the clock is preloaded as Linux does it")
@pytest.mark.parametrize("seconds, ends", [(5, True), (10 ** 6, False)])
def test_a_page_that_drips_is_cut_off(world, model, serve, seconds, ends):
    clock = Clock(world)

    class Dripping(socketserver.StreamRequestHandler):
        def handle(self):
            list(iter(lambda: self.rfile.readline().strip(), b""))
            with contextlib.suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                while clock.seconds < seconds:
                    self.wfile.write(b"drip ")
                    time.sleep(0.005)
                    clock.advance(1)

    site = serve(handler=Dripping)
    text = fetch(world, model, site, site)
    assert ("drip" in text) == ends == ("30 seconds" not in text)
    assert world.audit("egress", boundary="web_fetch", outcome="done" if ends else "timeout")


def test_the_endpoints_own_origin_is_no_exception(world, model):
    world.policy({"network": "endpoint-only"})
    model.script(call("web_fetch", url=model.origin + "/v1/models"), say("Done."))
    assert not world.run(model, "--mode", "auto").one("tool_result")["ok"]
    assert not world.audit("egress", boundary="web_fetch")

    world.policy({})
    model.script(call("web_fetch", url=model.origin + "/v1/models"), say("Done."))
    world.run(model, "--mode", "auto", "--allow-host", f"127.0.0.1:{model.port}")
    assert world.audit("egress", boundary="web_fetch")


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in for DNS is preloaded as Linux does it")
def test_a_redirects_name_is_not_looked_up_before_it_is_allowed_nor_trusted_after(world, model, serve):
    resolver = Resolver(world)
    target = serve(b"herring")
    site = serve(status=302, headers={"Location": target.url.replace("127.0.0.1", "inner.test")})
    fetch(world, model, site, site)
    assert "inner.test" not in resolver.names

    world.configure({"hosts": [f"inner.test:{target.port}"]})
    fetch(world, model, site, site)
    assert "inner.test" in resolver.names and not target.seen
    assert "herring" in fetch(world, model, site, site, target)


def test_a_circle_of_redirects_ends(world, model, serve):
    site = serve(status=302, headers={"Location": "/again"})
    assert "more than 5 times" in fetch(world, model, site, site) and len(site.seen) == 6


@pytest.mark.parametrize("outcome", ["fetched", "ungranted", "denied", "missing", "malformed"])
def test_the_log_keeps_no_path_or_query(world, model, serve, outcome):
    site = serve(b"herring", status=404 if outcome == "missing" else 200)
    if outcome == "denied":
        world.policy({"hosts": {"deny": [site.host]}})
    if outcome == "malformed":
        site.url = site.url.replace("http:", "ftp:")
    fetch(world, model, site, *[site] * (outcome != "ungranted"))
    log = world.audit_file().read_text()
    assert site.paths == ["/docs/a/page?q=swordfish"] * (outcome in ("fetched", "missing"))
    assert "web_fetch" in log and "swordfish" not in log and "docs/a" not in log


def test_the_parts_of_a_long_page_join_up(world, model, serve):
    page = "€" * 20000
    site = serve(page.encode(), "text/plain")
    _, first, note = fetch(world, model, site, site).split("\n")
    _, second = fetch(world, model, site, site, offset=int(note.split()[-1].rstrip(".]"))).split("\n")
    assert first + second == page
    assert "past the end" in fetch(world, model, site, site, offset=60000)


def test_a_known_secret_in_a_page_is_masked(world, model, serve):
    world.env["HOLDFAST_API_KEY"] = "sk-herring-12345678"
    site = serve(b"before sk-herring-12345678 after")
    text = fetch(world, model, site, site)
    assert "before [masked" in text and "herring" not in text


@pytest.mark.parametrize("piece", [b"<", b"<a href='", b"&#", b"<!--", b"<script></", b"<ul><li>", b"<p hidden>",
                                   b"<a href=../x>"])
def test_a_megabyte_of_broken_markup_is_read(world, model, serve, piece):
    site = serve(b"herring " + piece * ((1 << 20) // len(piece)))
    assert "herring" in fetch(world, model, site, site)


def test_the_approval_shows_the_whole_url_and_escape_ends_the_wait(world, model, new_listener, terminal):
    silent = new_listener(b"")
    model.script(call("web_fetch", url=f"http://localhost:{silent.port}/start?q={'z' * 200}-ending"))
    screen = terminal(*model.flags, "--mode", "ask")
    screen.wait_for("Ask anything")
    screen.send("Go.")
    screen.wait_until(lambda text: text.count("z") >= 200 and "/start?q=" in text)
    assert not silent.connections
    screen.answer("y")
    silent.wait_for(b"-ending")
    screen.keys("Escape")
    screen.wait_for("stopped: interrupted")
    assert world.audit("egress", boundary="web_fetch", outcome="interrupted")
