"""The connection to the model: TLS, redirects, and what the environment may not change."""
import socket

import pytest

from support import redirect, say
from support.pki import make_pki, serving

KEY = {"HOLDFAST_API_KEY": "the-key"}


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    return make_pki(tmp_path_factory.mktemp("pki"))


def test_a_company_authority_works_and_no_tls_secret_is_written(world, new_model, pki):
    model = new_model(tls=serving(pki, "right")).script(say("Secure."))
    secrets = world.outside / "tls-secrets"
    run = world.run(model, env={"SSL_CERT_FILE": pki / "ca.pem", "SSLKEYLOGFILE": secrets}, status=0)
    assert run.result["output"] == "Secure."
    assert not secrets.exists()

    world.holdfast("--cacert", pki / "ca.pem", model.url, program="curl", env={"SSLKEYLOGFILE": secrets}, status=0)
    assert secrets.read_text() and "no route" in model.rejections.pop()


@pytest.mark.parametrize("certificate, bundle", [
    ("right", None), ("right", "stranger.pem"), ("right", "absent.pem"), ("wrong", "ca.pem"),
])
def test_an_unverified_server_gets_nothing_and_the_error_names_the_bundle(world, new_model, pki, certificate, bundle):
    model = new_model(tls=serving(pki, certificate))
    run = world.run(model, output="text", env={**KEY, "SSL_CERT_FILE": bundle and pki / bundle}, status=1)
    assert f"certificate of {model.origin} with the CA bundle {pki / bundle if bundle else ''}" in run.stderr
    assert not model.requests


def test_a_redirect_within_the_origin_keeps_the_key(world, model):
    world.run(model.script(redirect("/v1/chat/completions"), say("Here.")), env=KEY, status=0)
    assert [request.headers["Authorization"] for request in model.requests] == ["Bearer the-key"] * 2


def test_a_redirect_to_another_origin_is_not_followed_unasked(world, model, listener):
    run = world.run(model.script(redirect(listener.url)), env=KEY, status=3)
    assert run.one("approval")["answer"] == "no_approver"
    assert not listener.connections


def test_an_approved_redirect_to_another_origin_carries_no_key(world, model, new_model, terminal):
    other = new_model().script(say("From elsewhere."))
    model.script(redirect(other.url + "/chat/completions"))
    screen = terminal(*model.flags, "Hi.", env=KEY)
    screen.wait_for(f"{other.host}:{other.port}")
    screen.answer("y")
    screen.wait_for("From elsewhere.")
    assert model.requests[0].headers["Authorization"] == "Bearer the-key"
    assert "the-key" not in str(other.requests[0].headers)


def test_a_loopback_endpoint_goes_direct_and_netrc_is_ignored(world, model, listener):
    world.write(world.home / ".netrc", "default login someone password netrc-secret\n", 0o600)
    proxies = dict.fromkeys(["http_proxy", "HTTPS_PROXY", "ALL_PROXY"], listener.origin)
    world.run(model.script(say("Direct.")), env=proxies, status=0)
    assert not listener.connections
    assert "Authorization" not in model.requests[0].headers

    world.holdfast("--netrc", model.url, program="curl", env=proxies, status=0)
    listener.wait_for(b"Authorization: Basic")


def test_a_dead_endpoint_is_named_and_its_query_is_not(world):
    with socket.socket() as reserved:  # Bound and not listening, so that no other test can take the port.
        reserved.bind(("127.0.0.1", 0))
        origin = "http://127.0.0.1:%d" % reserved.getsockname()[1]
        run = world.holdfast("run", "--base-url", f"{origin}/v1?token=CANARY", "--model", "m", "Hi.", status=1)
    assert f"cannot connect to {origin}" in run.stderr
    assert "CANARY" not in run.stderr + world.audit_file().read_text()
    assert world.audit("result", ok=False)


def test_a_server_that_does_not_speak_http_is_named(world, new_listener):
    server = new_listener(b"220 mail ready\r\n\r\n")
    run = world.holdfast("run", "--base-url", server.url, "--model", "m", "Hi.", status=1)
    assert f"{server.origin} does not answer in HTTP" in run.stderr
