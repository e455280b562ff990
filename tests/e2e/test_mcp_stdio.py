"""A stdio MCP server that fails, changes its tools, or uses the hosts listed for it."""
import pytest

from support import call, say, wait_until
from support.mcp_mock import ACTS
from support.mcp_setup import approve, for_user, install, offer, offered, tool
from support.resolver import Resolver
from test_jobs import after

pytestmark = pytest.mark.sandbox

ECHO = call("mcp__mock__echo", text="again")


def use(world, *traits, **keys):
    for_user(world, mock=install(world, args=["server.py", "tools.json", *traits], allow=list(ACTS), **keys))
    approve(world)


@pytest.mark.parametrize("code, words", [
    ("sys.exit('out of cheese')", "exited with status 1. Its last words: out of cheese"),
    ("os.kill(os.getpid(), 9)", "exited with status 137"),
    ("[os.write(1, b'{\"jsonrpc\":'), sys.exit()]", "exited with status 0"),
    ("__import__('signal').pause()", "did not answer within 2 s"),
    ("os.write(1, b'\\xff\\0<html>\\n')", "no MCP message"),
    ("print('[' * 100000)", "no MCP message"),
    ("print('x' * (9 << 20))", "larger than 8 MiB"),
    ("print('{\"jsonrpc\":\"2.0\",\"method\":\"x\"}\\n' * 30000)", "flooded"),
    ("print('{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\\n' * 30000)", "flooded"),
    ("sys.stderr.write('x' * (40 << 20))", "flooded"),
], ids=["exits", "is killed", "exits in mid-line", "hangs", "rubbish", "nesting", "long line", "notices", "pings",
        "log"])
def test_a_failing_server_costs_one_tool_error(world, model, code, words):
    use(world, timeout=2 if "did not answer" in words else 60)
    world.run(model.script(call("mcp__mock__run", code=code), ECHO, say("Done.")), status=0)
    failed, next_call = model.tool_results
    assert words in failed and next_call == "echoed again"
    assert len(world.audit("exec_start", server="mock")) == len(world.audit("exec_end", server="mock")) == 2


def test_a_server_that_is_slow_to_die_of_discovery_is_started_again(world):
    use(world, "brittle")
    assert len(world.audit("exec_start", server="mock")) == 2


def test_a_server_that_never_answers_delays_neither_the_prompt_nor_the_end(world, model, terminal):
    use(world)
    world.write("server.py", "import signal; signal.pause()")
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything", "mcp mock  starting")
    screen.send("/quit")
    assert screen.wait_for_exit() == 0


def test_a_writing_server_starts_once_plan_mode_is_left(world, model, terminal):
    use(world, workspace="write")
    screen = terminal(*model.script(ECHO, say("All done.")).flags, "--mode", "plan")
    screen.wait_for("mcp mock  failed")
    screen.keys("BTab")
    screen.wait_for("ask mode")
    screen.send("Go.")
    screen.wait_for("All done.")
    assert model.tool_results == ["echoed again"]


@pytest.mark.parametrize("era", ["handshake", "stateless"])
def test_a_tool_that_changes_during_a_run_is_withheld(world, model, era):
    use(world, era)
    offer(world, tool("swap"), tool("echo", "Something else."), file="tools.json.next")
    world.run(model.script(ECHO, call("mcp__mock__swap"), ECHO, say("Done.")))
    assert offered(model.requests[2]) == ["mcp__mock__swap"] and not model.saw("Something else.")
    assert ["echoed" in result for result in model.tool_results] == [True, False, False]


@pytest.mark.parametrize("hosts, granted, policy, reached", [
    (["127.0.0.1:PORT"], [], {}, True),
    ([], ["127.0.0.1:PORT"], {}, False),
    (["127.0.0.1:PORT"], [], {"network": "endpoint-only"}, False),
    (["127.0.0.1:PORT"], [], {"hosts": {"deny": ["127.0.0.1"]}}, False),
], ids=["listed", "granted to commands", "endpoint-only", "denied"])
def test_a_listed_port_of_this_machine_is_forwarded(world, model, listener, hosts, granted, policy, reached):
    use(world, hosts=with_port(hosts, listener))
    world.policy(policy)
    # The end of the run would interrupt a connection that is still closing.
    done = after(lambda: wait_until(lambda: not reached or world.audit("egress", boundary="mcp")), say("Done."))
    world.run(model.script(call("mcp__mock__connect", port=listener.port), done), *flags(granted, listener))
    assert bool(listener.connections) == bool(world.audit("egress", boundary="mcp", outcome="done")) == reached


@pytest.mark.parametrize("target, hosts, granted, refusal", [
    ("inner.test", ["inner.test", "127.0.0.1:PORT"], [], None),
    ("other.test", ["inner.test", "127.0.0.1:PORT"], ["other.test"], "not among the hosts listed for mock"),
    ("inner.test", ["inner.test"], ["127.0.0.1:PORT"], "to the hosts of mock"),
    ("127.0.0.1", ["127.0.0.1"], [], "not among the hosts listed for mock"),
    ("localhost", ["localhost"], [], "not among the hosts listed for mock"),
], ids=["name and address", "another name", "an address granted to commands", "no port", "localhost and no port"])
def test_the_proxy_takes_a_server_to_its_own_hosts_alone(world, model, listener, target, hosts, granted, refusal):
    resolver = Resolver(world)
    use(world, hosts=with_port(hosts, listener))
    run = world.run(model.script(call("mcp__mock__tunnel", target=f"{target}:{listener.port}"), say("Done.")),
                    *flags(granted, listener))
    assert (refusal or "200 Connection established") in model.tool_results[0]
    if refusal:
        assert not listener.connections
    else:
        listener.wait_for()
    assert "other.test" not in resolver.names and not run.all("approval_request")


def with_port(hosts, listener):
    return [host.replace("PORT", str(listener.port)) for host in hosts]


def flags(hosts, listener):
    return [word for host in with_port(hosts, listener) for word in ("--allow-host", host)]
