"""What the user opened is in `run_start`, `trust`, the report and the pack: by name, and never with a secret."""
import pytest

from support import say
from support.mcp_setup import approve, install
from test_evidence import compact, export, verify
from test_jobs import free_port
from test_mcp_calls import server  # noqa: F401
from test_report import column, report
from test_trust import trust


def opened(holder):
    return set(column(holder["opened"], "key", "value"))


def words(run):
    return " ".join(run.stdout.split())


@pytest.mark.sandbox
def test_every_opening_is_stated_wherever_a_boundary_is(world, model, server):  # noqa: F811
    sdk, port, flagged = world.outside / "sdk", free_port(), free_port()
    sdk.mkdir()
    local = install(world, hosts=["api.invalid"], workspace="write", env={"TOKEN": "CANARY-env"}, allow=["echo"])
    world.configure({"hosts": ["mirror.invalid"], "publish": [port], "readablePaths": [str(sdk)], "variables": ["CC"],
                     "hide": ["*.pem"], "sandbox": "direct",
                     "mcpServers": {"mock": local, "desk": {"url": f"{server.origin}/CANARY-path?key=CANARY-query"},
                                    "unapproved": {"command": "true", "hosts": ["never.invalid"]}}})
    approve(world)
    approve(world, "desk")
    world.env.update(CC="CANARY-value", HTTPS_PROXY="http://me:CANARY-password@proxy.invalid:3128", SSL_CERT_DIR=sdk)
    standing = {("hosts", "mirror.invalid"), ("publish", str(port)), ("readablePaths", str(sdk)), ("variables", "CC"),
                ("hide", "*.pem"), ("sandbox", "direct"), ("authorities", str(sdk)),
                ("proxy for https", "http://proxy.invalid:3128"), ("mcpServers.desk.url", server.origin),
                ("mcpServers.mock.hosts", "api.invalid"), ("mcpServers.mock.workspace", "write"),
                ("mcpServers.mock.env", "TOKEN"), ("mcpServers.mock.allow", "echo")}
    flags = {("--allow-host", "once.invalid:443"), ("--publish", str(flagged)), ("--wait-for-approver", "on")}

    run = world.run(model.script(say("Done.")), "--allow-host", "once.invalid:443", "--publish", str(flagged),
                    "--wait-for-approver", status=0)

    assert opened(run.one("run_start")) == opened(world.audit("run_start")[0]) == standing | flags
    assert opened(report(world)) == standing | flags and opened(trust(world)) == standing
    statement = export(world, "--last", "1", "--html", world.root / "pack.html")
    assert opened(statement["predicate"]["trust"]) == standing and "--allow-host" in verify(world).stdout
    pages = [(world.root / "pack.html").read_text(), world.holdfast("report").stdout]
    assert all(value in page for _, value in standing | flags for page in pages)
    assert "CANARY" not in "".join([compact(statement), world.holdfast("trust").stdout, *pages])


@pytest.mark.sandbox
def test_trust_does_not_call_refused_what_an_opening_lets_through(world, listener):
    plain = words(world.holdfast("trust", status=0))
    assert "opened" not in plain.split("Known gaps")[0] and trust(world)["opened"] == []
    world.write(world.outside / "sdk/file", "read")
    world.write(".env", "shown")
    world.env["MY_API_KEY"] = "passed"
    world.configure({"hosts": [f"127.0.0.1:{listener.port}"], "readablePaths": [str(world.outside / "sdk")],
                     "variables": ["MY_API_KEY"], "hide": []})
    script = f"curl -s {listener.url}; cat {world.outside}/sdk/file .env; echo $MY_API_KEY"
    assert world.exec(script, status=0).stdout == "readshownpassed\n" and listener.connections

    shown = words(world.holdfast("trust", status=0))

    assert all(each in shown for each in (
        "shell_network enforced but for what you opened", "shell_files enforced but for what you opened",
        "loopback, except as opened by hosts", "read a file outside the workspace, except as opened by readablePaths",
        "secret variable, except as opened by variables", "hide []: no file is hidden"))
    assert "but you opened: readablePaths" in trust(world)["boundaries"]["shell_files"]["probe"]
    [control] = [each for each in export(world)["predicate"]["controls"] if each["id"] == "SC-7"]
    assert "except as opened by hosts" in control["evidence"]


@pytest.mark.sandbox
def test_an_opening_that_policy_blocks_is_no_exception(world):
    world.configure({"hosts": ["mirror.invalid"]})
    world.policy({"network": "endpoint-only"})

    found = trust(world)

    assert column(found["opened"], "value", "blocked") == [("mirror.invalid", True)]
    assert found["boundaries"]["shell_network"]["opened"] == []
    assert "but blocked by policy - hosts mirror.invalid" in words(world.holdfast("trust"))
