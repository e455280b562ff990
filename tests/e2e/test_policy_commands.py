"""`holdfast policy`, the JSON Schema, and DvalinCode's files."""
import json
import re

import jsonschema
import pytest

from support import SOURCE, call, say
from support.places import PROGRAM

EVERY_KEY = {
    "$schema": "policy.schema.json", "version": 1,
    "modes": ["plan", "ask", "review", "auto", "chat", "cowork", "code", "dvalin"],
    "providers": {"allow": ["anthropic", "https://llm.corp.example", "http://[::1]:8080/"]},
    "models": {"allow": ["some-model"]},
    "tools": {"allow": ["*"], "deny": ["web_fetch"]},
    "commands": {"allow": ["^make\\b"], "deny": ["^curl\\b"], "defaultDeny": False},
    "paths": {"allow": ["**"], "deny": ["**/.env*", "secrets/**"], "readOnly": ["LICENSE"]},
    "sandbox": {"atLeast": "direct"},
    "network": "on",
    "hosts": {"allow": ["*.corp.example", "*:443", "192.0.2.1:80"], "deny": ["paste.corp.example"]},
    "mcp": {"allow": ["tickets"]},
    "maxToolCalls": 100, "maxTokens": 2000000, "maxCostUsd": 5,
    "unattended": {"maxPermissionMode": "auto", "maxIterations": 40, "maxWallMinutes": 30},
    "audit": {"detail": "minimal", "sinks": [{"type": "otlp", "url": "https://logs.example/v1", "required": True,
                                              "header": "X-Key", "headerVariable": "LOGS_KEY"}]},
}


@pytest.fixture(scope="module")
def schema():
    loaded = json.loads((PROGRAM.parents[1] / "share/holdfast/policy.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(loaded)
    return jsonschema.Draft7Validator(loaded)


def mutations(value):
    """`value` with one part replaced, removed or added."""
    yield from (None, True, 0, -1, 1.0, 2.5, 1e13, "word", [], {})
    if isinstance(value, dict):
        yield {**value, "unknown": 1}
        for key in value:
            yield {name: each for name, each in value.items() if name != key}
            yield from ({**value, key: changed} for changed in mutations(value[key]))
    elif isinstance(value, list):
        yield from ([changed] for changed in mutations(value[0]))


def corpus():
    yield EVERY_KEY
    for key, value in EVERY_KEY.items():
        yield from ({key: changed} for changed in mutations(value))
    for text in ("", "*", "a.*", "*a.b", "a..b", "a.b.", "a:0", "a:x", "a b", "u@a",
                 "https://a", "https://a/v1", "ftp://a"):
        yield from ({key: {"allow": [text]}} for key in ("hosts", "providers", "models", "mcp", "tools"))
    for kind in ("syslog", "journald", "otlp"):
        yield from ({"audit": {"sinks": [{"type": kind, **more}]}} for more in ({}, {"url": "http://a:1/x"}))
        yield from ({"audit": {"sinks": [{"type": kind, "url": url}]}} for url in ("/a", "unix:///a", "tcp://a:1", "a"))
    for word in ("off endpoint-only on reduced direct transactions plan ask auto bypass minimal full".split()):
        yield from ({"network": word}, {"sandbox": {"atLeast": word}}, {"audit": {"detail": word}},
                    {"unattended": {"maxPermissionMode": word}})


def test_the_schema_and_the_parser_agree(world, schema):
    verdicts = []
    for policy in corpus():
        verdicts.append(schema.is_valid(policy))
        run = world.holdfast("policy", "check", str(world.policy(json.dumps(policy), "flag")))
        assert run.status == (0 if verdicts[-1] else 5), policy
    assert verdicts[0] and 100 < sum(verdicts) < len(verdicts) - 100


def test_the_corpus_has_every_key_of_the_parser():
    table = re.findall(r'\{"([\w.]*)", "([\w$]+)", SHAPE', (SOURCE / "src/core/store/policy/parse.c").read_text())
    objects = {"": EVERY_KEY, "audit.sinks": EVERY_KEY["audit"]["sinks"][0], **EVERY_KEY}
    assert len(table) > 30 and all(name in objects[parent] for parent, name in table)


def test_check_names_every_layer_or_the_fault(world, model):
    assert "No policy" in world.holdfast("policy", "check", status=0).stdout
    files = [world.policy({}, "user"), world.policy({"audit": {"detail": "full"}})]
    said = world.holdfast("policy", "check", status=0).stdout
    model.script(say("Done."))
    assert all(str(file) in said for file in files) and "audit counts only" in said
    assert world.run(model, status=0).result["policy_hash"] in said
    world.policy('{\n"maxTokens": 0}')
    assert "line 2: maxTokens" in world.holdfast("policy", "check", status=5).stderr


def explain(world, *words, **options):
    return world.holdfast("policy", "explain", *words, status=0, **options).stdout.splitlines()


def test_explain_says_what_the_gate_decides(world, model):
    world.commit({"secrets/key": "x", "a/open": "x", "LICENSE": "x"})
    world.write(".env", "x")
    world.path("link").symlink_to("secrets/key")
    world.policy({"paths": {"deny": ["secrets/**"], "readOnly": ["LICENSE"]}, "commands": {"deny": ["^curl"]}})
    cases = [("read", path) for path in ("link", "a/../secrets/key", "a/open", "../out", ".env")]
    cases += [("write", path) for path in ("link", "LICENSE", "new", ".envrc", ".env")] + [("command", "ls; curl")]
    said = [explain(world, "--mode", "review", *case) for case in cases]
    tools = {"read": lambda path: call("read_file", path=path), "command": lambda line: call("shell", command=line),
             "write": lambda path: call("write_file", path=path, content="y")}
    model.script(*(tools[kind](value) for kind, value in cases), say("Done."))

    decided = [each for each in world.run(model, "--mode", "review").all("decision") if each.get("call")]

    assert [(lines[0].split(":")[0], *lines[1:]) for lines in said] == [
        (each["verdict"], f"rule: {each['rule']}", f"layer: {each['layer']}") for each in decided]
    assert {each["verdict"] for each in decided} == {"allow", "ask", "deny"}
    assert explain(world, "read", "../link", cwd="a")[0] == "deny: reading secrets/key"


def test_explain_covers_hosts_and_tools(world):
    world.policy({"hosts": {"deny": ["*.paste.example"]}, "tools": {"deny": ["web_*"]}})
    assert explain(world, "host", "A.paste.example:80")[1] == "rule: hosts.deny: *.paste.example"
    assert explain(world, "host", "docs.example")[0].startswith("ask")
    world.configure({"hosts": ["docs.example"]})
    assert explain(world, "host", "docs.example")[0].startswith("allow")
    assert explain(world, "tool", "web_fetch")[1] == "rule: tools.deny: web_*"
    assert explain(world, "tool", "shell")[0].startswith("allow")
    assert "\x1b" not in explain(world, "read", "\x1b[2J")[0]
    for words in (["colour", "x"], ["read"], ["command", "ls", "x"], ["host", "a b"]):
        world.holdfast("policy", "explain", *words, status=2)


@pytest.mark.parametrize("preset", ["locked-down", "endpoint-only", "everyday"])
def test_a_preset_is_valid_runs_and_is_never_overwritten(world, model, schema, preset):
    world.holdfast("policy", "init", preset, status=0)
    text = world.read("holdfast.policy.json")
    schema.validate(json.loads(text))
    model.script(say("Done."))
    assert world.run(model, status=0).one("run_start")["layers"]
    world.write("holdfast.policy.json", "mine")
    assert "exists" in world.holdfast("policy", "init", preset, status=1).stderr
    assert world.read("holdfast.policy.json") == "mine"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_dvalincodes_files_deny_all_that_they_denied_there(world, model, encoding):
    denied = ["private/a", "deep/conf/prod.yml", "app/[id]/key", "x.log", "vault/a/b.pem", "vault/c.pem", "[slug]/page"]
    world.commit({**{path: "swordfish" for path in denied}, "vault/open": "herring"})
    world.write(".dvalincodeignore",
                "  private \r\n# note\r\n\r\nconf/prod.yml\r\napp/[id]/key\r\n*.log".encode(encoding))
    world.write("dvalin.policy.json", json.dumps(
        {"modes": ["chat", "dvalin"], "paths": {"deny": ["vault/**.pem", "[slug]/**"]}}).encode(encoding))
    model.script(*(call("read_file", path=path) for path in [*denied, "vault/open"]), say("Done."))
    run = world.run(model, status=0)
    assert model.saw("herring") and not model.saw("swordfish")
    assert [each["path"] for each in run.all("policy_violation")] == denied


@pytest.mark.parametrize("text", ["a\nb[\n", "a\nb\rc\r"])
def test_a_bad_ignore_line_is_not_skipped(world, text):
    world.write(".dvalincodeignore", text)
    assert ".dvalincodeignore: line 2" in world.holdfast("policy", "check", status=5).stderr
