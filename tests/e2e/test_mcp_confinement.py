"""The sandbox of a stdio MCP server, seen through a server whose one tool runs a shell line."""
import json

import pytest

from support import call, say

pytestmark = pytest.mark.sandbox

SERVER = """import json, subprocess, sys
print("not a message", file=sys.stderr)
for line in sys.stdin:
    message = json.loads(line)
    method, answer = message.get("method"), {"error": {"code": -32601, "message": "unknown"}}
    if method == "initialize":
        answer = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}}
    elif method == "tools/list":
        answer = {"result": {"tools": [{"name": "sh", "inputSchema": {"type": "object"}}]}}
    elif method == "tools/call":
        text = subprocess.getoutput("exec </dev/null; " + message["params"]["arguments"]["line"])
        answer = {"result": {"content": [{"type": "text", "text": text}]}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""


def approve(world, status=0, **entry):
    world.write("server.py", SERVER)
    entry = {"command": "/usr/bin/python3", "args": ["server.py"], "allow": ["sh"], **entry}
    world.configure({"mcpServers": {"box": entry}})
    return world.holdfast("mcp", "approve", "box", "--yes", status=status)


def sh(line):
    return call("mcp__box__sh", line=line)


def results(world, model, *steps):
    world.run(model.script(*steps, say("Done.")), "--mode", "auto")
    return model.tool_results


def test_a_server_sees_the_real_workspace_and_the_model_is_told_so(world, model):
    world.commit({"notes": "real words"})
    approve(world)
    model.script(call("shell", command="echo drafted words > notes"), sh("cat notes"), say("Done."))
    world.run(model, "--mode", "draft", status=0)
    assert "real words" in model.tool_results[1]
    assert "An MCP server sees the developer's real files" in model.requests[0].json["messages"][0]["content"]


def test_a_server_has_its_variables_and_a_masked_read_only_workspace(world, model):
    world.write(".env", "private words")
    world.write("notes", "public words")
    world.env["OTHER"] = "withheld"
    approve(world, env={"GIVEN": "a $b"})
    seen, = results(world, model, sh('echo "[$GIVEN|$OTHER]"; cat notes .env; touch made'))
    assert "[a $b|]" in seen and "public words" in seen and "private words" not in seen
    assert "Read-only" in seen and not world.exists("made")


def test_a_server_shares_neither_network_nor_cache_with_commands(world, model):
    approve(world)
    net = "readlink /proc/self/ns/net"
    shell = call("shell", command=f"{net}; ls ~/.npm")
    before, server, after = results(world, model, shell, sh(f"{net}; touch ~/.npm/kept"), shell)
    assert server.startswith("net:") and server.strip() not in after and before.split()[0] in after
    assert "kept" not in after
    assert "kept" in results(world, model, sh("ls ~/.npm"))[-1]


def test_a_writing_server_cannot_change_the_git_directory(world, model):
    world.commit({"a": "a"})
    approve(world, workspace="write")
    results(world, model, sh("touch made .git/made"))
    assert world.exists("made") and not world.exists(".git/made")


@pytest.mark.parametrize("mode, policy", [("plan", {}), ("auto", {"sandbox": {"atLeast": "transactions"}})])
def test_a_writing_server_is_refused_where_direct_writes_are(world, model, mode, policy):
    approve(world, workspace="write")
    world.policy(policy)
    run = world.run(model.script(sh("touch made"), say("Done.")), "--mode", mode)
    assert "write to the workspace" in json.dumps(run.all("notice"))
    assert not world.exists("made") and not world.audit("exec_start", server="box")


def test_a_secret_saved_later_never_reaches_the_model(world, model):
    def save(request):
        world.write(".env", "private words")
        return sh("cat .env")
    approve(world)
    first, second = results(world, model, sh("echo alive"), save)
    assert "alive" in first and "private words" not in second and ".env" in second


def test_a_program_that_is_missing_or_not_shown_is_explained(world):
    outside = world.write(world.root / "elsewhere" / "server", "#!/bin/sh\n", 0o755)
    for command, words in ((str(outside), "does not show"), ("no-such-program", "not on PATH")):
        run = approve(world, status=None, command=command)
        assert words in run.stdout + run.stderr and "readablePaths" in run.stdout + run.stderr
