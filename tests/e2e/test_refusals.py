"""Whatever the model or the person is told was refused is in the log and the report, as what it is."""
import pytest

from support import call, say
from support.mcp_setup import for_user, install, tool
from test_evidence import export, verify
from test_mcp_calls import server  # noqa: F401
from test_mcp_confinement import approve, results, sh
from test_proxy import python
from test_report import column, report
from test_trust import with_bwrap

INFERRED = "inferred from the command's output"


def refused(world, *names):
    return column(report(world)["refused"], *(names or ("what", "rule", "by", "basis")))


@pytest.mark.sandbox
def test_a_file_that_a_command_is_told_was_blocked_is_recorded_as_inferred(world, model):
    world.commit({"secret.txt": "s", "open.txt": "o"})
    world.write(".env", "KEY=value")
    outside = world.write(world.home / "notes.txt", "n")
    world.policy({"paths": {"deny": ["secret.txt"]}})
    commands = ["cat secret.txt", "cat .env", f"cat {outside}", "touch /usr/new", "cat open.txt absent.txt"]
    world.run(model.script(*[call("shell", command=each) for each in commands], say("Done.")), "--mode", "auto")

    assert "blocked by the repository policy" in model.tool_results[0] and "Inferred" in model.tool_results[0]
    assert refused(world, "what", "by", "basis") == [
        ("access secret.txt", "repository", INFERRED), ("access .env", "built-in", INFERRED),
        (f"access {outside}", "built-in", INFERRED), ("write below /usr", "built-in", INFERRED)]
    assert world.audit("refusal")[0]["rule"] == "paths.deny: secret.txt" and world.audit("refusal")[0]["inferred"]
    assert world.audit("refusal")[0]["action"] == world.audit("exec_start")[0]["action"]
    text = world.holdfast("report", status=0).stdout
    assert "Refused (4)" in text and INFERRED in text
    export(world)
    verify(world)


@pytest.mark.sandbox
def test_words_of_the_output_are_neither_called_blocked_nor_logged(world):
    world.commit({"src/a": "a", "vault/key": "k"})
    world.policy({"paths": {"allow": ["src/**"]}}, "user")

    run = world.exec("echo CANARY: Permission denied; cat vault/CANARY")

    assert run.stderr.count("was blocked") == 1 and "CANARY" not in world.audit_file().read_text()
    assert refused(world, "what") == [("access below vault",)]


@pytest.mark.sandbox
def test_what_the_proxy_turns_away_unasked_is_listed_once(world, listener):
    request = f"GET {listener.url} HTTP/1.1\r\n\r\n".encode()
    python(world, f"ask({request!r}); ask({request!r}); ask(b'GET / HTTP/1.1\\r\\n\\r\\n')")

    assert listener.connections == [] and report(world)["contacted"] == []
    assert refused(world, "what", "rule") == [
        (f"connect 127.0.0.1:{listener.port}", "a port of this machine that was not named"),
        ("http", "form of a request to the proxy")]


@pytest.mark.sandbox
def test_connections_beyond_the_cap_are_counted_and_those_told_of_are_named(world, new_listener):
    first, last = (f"GET {new_listener(b'').url} HTTP/1.1\r\n\r\n".encode() for _ in range(2))
    run = python(world, f"[ask({first!r}) for _ in range(40)]; ask({last!r})")

    assert run.stderr.count("was blocked") == 2 and "7 more connections" in run.stderr
    assert refused(world, "count") == [(None,), (None,), (7,)]


@pytest.mark.sandbox
def test_a_host_that_a_server_does_not_list_is_recorded(world, model, listener):
    approve(world)
    results(world, model, sh(f"curl -s --noproxy '' {listener.url}"))

    assert refused(world, "what", "rule") == [(f"connect 127.0.0.1:{listener.port}", "not among the server's hosts")]


@pytest.mark.sandbox
def test_a_command_without_a_sandbox_is_recorded(world):
    world.exec("true", env=with_bwrap(world, "exit 0"), status=126)

    assert refused(world) == [("execute", "the sandbox did not pass its probes", "built-in", None)]


@pytest.mark.sandbox
def test_changes_that_plan_mode_throws_away_are_recorded(world, model):
    world.run(model.script(call("shell", command="echo x > new"), say("Done.")), "--mode", "plan", status=0)

    assert model.saw("thrown away") and refused(world, "what") == [("land a command's changes",)]


def test_withheld_servers_and_tools_are_recorded(world, model, server):  # noqa: F811
    server.tools.append(tool("far", inputSchema={"$ref": f"{server.origin}/schema"}))
    server.approve(world)
    assert refused(world, "what") == [("mcp mcp__desk__far of desk",)]
    server.tools.append(tool("late"))
    world.write(".mcp.json", '{"mcpServers": {"new": {"command": "true"}, "banned": {"command": "true"}}}')
    world.policy({"mcp": {"allow": ["desk", "new"]}})

    world.run(model.script(call("mcp__desk__late"), say("Done.")))

    found = dict(refused(world, "what", "rule"))
    assert found.pop("mcp banned").startswith("mcp.allow")
    assert found == {"mcp new": "the server is not approved", "mcp desk": "new or changed tools are withheld",
                     "mcp mcp__desk__far of desk": "form of a tool's definition",
                     "mcp mcp__desk__late": "no such tool is approved"}


@pytest.mark.sandbox
def test_a_writing_server_that_plan_mode_keeps_from_starting_is_recorded(world, model):
    for_user(world, mock=install(world, workspace="write"))
    world.holdfast("mcp", "approve", "mock", "--yes", status=0)

    world.run(model.script(say("Done.")), "--mode", "plan")

    assert refused(world, "what", "rule") == [("execute mock", "mode: plan")]


def test_a_request_beyond_max_turns_is_recorded(world, model):
    world.run(model.script(call("list_files")), "--max-turns", "1", status=4)

    assert refused(world, "what", "rule") == [("budget", "--max-turns")]


def test_a_mention_that_policy_keeps_from_being_attached_is_recorded(world, model):
    world.commit({"a.txt": "a"})
    world.policy({"tools": {"deny": ["read_file"]}})
    world.run(model.script(say("Done.")), prompt="See @a.txt", status=0)

    assert model.saw("not attached") and refused(world, "what", "rule") == [("read a.txt", "tools.deny: read_file")]


def test_a_file_that_a_diff_leaves_out_is_counted(world, model):
    world.commit({"secret.txt": "swordfish"})
    world.policy({"paths": {"deny": ["secret.txt"]}})
    world.git("mv", "secret.txt", "open.txt")
    world.run(model.script(call("git_diff", staged=True), say("Done.")), status=0)

    assert model.saw("left out because") and refused(world, "count") == [(1,)]


def test_a_link_out_of_a_personal_skill_is_recorded(world, model):
    skill = world.write(world.home / ".claude/skills/own/SKILL.md", "---\nname: own\ndescription: Mine.\n---\n")
    (skill.parent / "link").symlink_to(world.write(world.outside / "private", "p"))
    world.run(model.script(call("read_skill", name="own", file="link"), say("Done.")), status=0)

    assert model.saw("leads out") and refused(world, "rule") == [("outside the skill's folder",)]
