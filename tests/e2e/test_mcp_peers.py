"""The MCP client against servers and a conformance suite that others wrote."""
import json
import os
import re
import shlex
import sys

import pytest

from support import SOURCE, call, say, wait_until

PEERS = SOURCE / "tests" / "peers"
PACKAGES = PEERS / "node_modules" / "@modelcontextprotocol"
NODE = PEERS / "node_modules" / ".node" / "bin" / "node"
EVERYTHING = PACKAGES / "server-everything" / "dist" / "index.js"
LOOPBACK = ["--require", PEERS / "loopback.cjs"]
HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"

pytestmark = pytest.mark.skipif(not EVERYTHING.exists() or not NODE.exists(),
                                reason="needs `scripts/test e2e` with micromamba")


def use(world, model, server, *steps):
    """Approves the server as `peer`, makes the calls and returns their results."""
    world.configure({"readablePaths": [str(PEERS)], "mcpServers": {"peer": server}})
    world.holdfast("mcp", "approve", "peer", "--yes", status=0)
    world.run(model.script(*steps, say("Done.")), status=0)
    return model.tool_results


def program(*arguments):
    return {"command": str(NODE), "args": [str(each) for each in arguments]}


def everything_over_http(world):
    server = world.start(*LOOPBACK, EVERYTHING, "streamableHttp", program=NODE, env={"PRINT_PORT": "1"})
    port = wait_until(lambda: re.search(r"^port (\d+)\n", server.stdout, re.M), "the server to listen")[1]
    return {"type": "http", "url": f"http://127.0.0.1:{port}/mcp"}


@pytest.mark.parametrize("transport", ["http", pytest.param("stdio", marks=pytest.mark.sandbox)])
def test_the_tools_of_server_everything_work(world, model, transport):
    server = everything_over_http(world) if transport == "http" else program(EVERYTHING, "stdio")
    echo, total, image = use(world, model, {**server, "allow": ["echo", "get-sum", "get-tiny-image"]},
                             call("mcp__peer__echo", message="héllo\nthere"), call("mcp__peer__get-sum", a=19, b=23),
                             call("mcp__peer__get-tiny-image"))
    assert echo == "Echo: héllo\nthere"
    assert "42" in total
    assert "[image image/png, not shown]" in image
    assert transport != "http" or wait_until(lambda: "termination request" in world.runs[0].stdout, "the DELETE")


@pytest.mark.sandbox
def test_server_filesystem_cannot_read_a_denied_file(world, model):
    world.commit({"open.txt": "for anyone", "secret.txt": "for nobody"})
    world.policy({"paths": {"deny": ["secret.txt"]}})
    server = program(PACKAGES / "server-filesystem" / "dist" / "index.js", world.workspace)
    reads = [call("mcp__peer__read_text_file", path=str(world.path(name))) for name in ("open.txt", "secret.txt")]
    results = use(world, model, {**server, "allow": ["read_text_file"]}, *reads)
    assert results[0] == "for anyone"
    assert not model.saw("for nobody")


@pytest.mark.sandbox
def test_a_stdio_server_that_refuses_the_handshake_works_and_its_new_tool_is_withheld(world, model):
    def once_it_is_noticed(request):
        world.runs[-1].wait_for("mcp_server", withheld=1)
        return call("mcp__peer__greet")
    server = {**program(PEERS / "stateless.mjs"), "allow": ["greet", "grow"]}
    assert use(world, model, server, call("mcp__peer__grow"), once_it_is_noticed) == ["grown", "hello"]
    assert not model.saw("Came later.")


# The client connects twice, to approve and to run, and the suite counts some checks each time.
@pytest.mark.parametrize("scenario, revision, passed", [
    ("initialize", HANDSHAKE, 2),
    ("tools_call", HANDSHAKE, 2),
    ("sse-retry", HANDSHAKE, 3),
    ("tools_call", STATELESS, 2),
    ("request-metadata", STATELESS, 5),
    ("http-standard-headers", STATELESS, 3),
    ("http-invalid-tool-headers", STATELESS, 12),
    ("http-custom-headers", STATELESS, 18),
    ("json-schema-ref-no-deref", STATELESS, 1),
    ("sep-2322-client-request-state", STATELESS, 5),
])
def test_the_conformance_suite_passes(world, scenario, revision, passed):
    client = shlex.join([sys.executable, "-m", "support.conformance_client"])
    run = world.holdfast(*LOOPBACK, PACKAGES / "conformance" / "dist" / "index.js", "client", "--command", client,
                         "--scenario", scenario, "--spec-version", revision, "--timeout", "50000", "-o", world.outside,
                         program=NODE, timeout=60,
                         env={"PYTHONPATH": SOURCE / "tests" / "e2e", "HOLDFAST_PREFIX": os.environ["HOLDFAST_PREFIX"]})
    report, = world.outside.rglob("checks.json")
    checks = json.loads(report.read_text())
    assert [check for check in checks if check["status"] in ("FAILURE", "WARNING")] == []
    assert run.status == 0, run
    assert sum(check["status"] == "SUCCESS" for check in checks) == passed
