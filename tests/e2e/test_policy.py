"""Policy through the real program: what a rule forbids does not happen, and without the rule it does."""
import json

import pytest

from support import PROGRAM, call, say


def play(world, model, *steps, flags=(), status=0, **options):
    model.script(*steps, say("Done."))
    return world.run(model, "--mode", "auto", *flags, status=status, **options)


@pytest.mark.parametrize("layer", ["user", "repository", "flag", None])
def test_each_layer_keeps_a_denied_file_from_the_model(world, model, layer):
    world.commit({"secrets/key": "word swordfish\n", "a/open": "word herring\n"})
    world.path("link").symlink_to("secrets/key")
    file = world.policy({"paths": {"deny": ["secrets/**"]}}, layer) if layer else None
    spellings = ["secrets/key", "./secrets//key", "a/../secrets/key", "link", str(world.path("secrets/key"))]

    run = play(world, model, *(call("read_file", path=path) for path in spellings), call("search_text", pattern="word"),
               flags=["--policy", str(file)] if layer == "flag" else [])

    assert model.saw("herring")
    assert model.saw("swordfish") == (layer is None)
    expected = [("paths.deny: secrets/**", layer)] * len(spellings) if layer else []
    assert [(each["rule"], each["layer"]) for each in run.all("policy_violation")] == expected
    assert len(world.audit("policy_violation")) == len(expected)


@pytest.mark.parametrize("text, line, cause", [
    ('{\n"modes": [],\n}', 2, "trailing comma"),
    ('{\n"paths": {"deny": "x"}}', 2, "list of strings"),
    ('{\n\n"netwrok": "off"}', 3, "netwrok"),
    ('{"network": "off",\n"network": "on"}', 2, "network"),
    ('{"commands": {"deny": [\n"("]}}', 2, "bad pattern"),
    ("", 1, "empty"),
])
def test_an_invalid_policy_stops_the_program(world, model, text, line, cause):
    world.policy(text)
    run = world.run(model, output="text", status=3)
    assert all(part in run.stderr for part in ("holdfast.policy.json", f"line {line}", cause))
    assert not model.requests


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_policy_saved_on_windows_holds(world, model, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    world.write("holdfast.policy.json", (mark + '{\r\n"paths": {"deny": ["clé"]}\r\n}\r\n').encode(encoding))
    play(world, model, call("write_file", path="clé", content="x"), call("write_file", path="open", content="x"))
    assert world.exists("open") and not world.exists("clé")


def test_sealed_files_are_read_but_never_changed(world, model):
    world.commit({"LICENSE": "terms\n", "notes": "terms\n"})
    policy = {"paths": {"readOnly": ["LICENSE"]}}
    world.policy(policy)
    play(world, model, call("read_file", path="LICENSE"), call("delete_file", path="LICENSE"),
         *(call("edit_file", path=path, old_text="terms", new_text="none") for path in ("LICENSE", "notes")),
         call("edit_file", path="holdfast.policy.json", old_text="LICENSE", new_text="x"),
         call("write_file", path="a/dvalin.policy.json", content="{}"))
    assert "terms" in model.tool_results[0]
    assert (world.read("LICENSE"), world.read("notes")) == ("terms\n", "none\n")
    assert json.loads(world.read("holdfast.policy.json")) == policy and not world.exists("a")


def test_a_hidden_file_can_be_created_but_not_read_or_replaced(world, model):
    world.write(".env", "swordfish")
    world.write(".env.example", "herring")
    play(world, model, call("read_file", path=".env"), call("read_file", path=".env.example"),
         call("write_file", path=".env", content="x"), call("write_file", path=".env.test", content="new"))
    assert model.saw("herring") and not model.saw("swordfish")
    assert (world.read(".env"), world.read(".env.test")) == ("swordfish", "new")


def test_a_guarded_path_asks_even_in_auto(world, model):
    world.git("config", "core.hooksPath", "checks")
    guarded = [".git/commondir", ".GIT/config", "a/.git/config", "bare/HEAD", ".envrc", ".github/workflows/ci.yml",
               "checks/pre-commit", "tools/ls"]
    run = play(world, model, *(call("write_file", path=path, content="x") for path in [*guarded, "plain/file"]),
               env={"PATH": f"{world.env['PATH']}:{world.path('tools')}"}, status=3)
    assert len(run.all("decision", verdict="ask")) == len(guarded)
    assert world.exists("plain/file") and not any(world.exists(path) for path in guarded)


def test_a_denied_tool_does_nothing(world, model):
    world.commit({"file": "x"})
    world.policy({"tools": {"deny": ["delete_file"]}})
    run = play(world, model, call("delete_file", path="file"), call("write_file", path="new", content="x"))
    assert world.exists("file") and world.exists("new")
    assert run.one("policy_violation")["rule"] == "tools.deny: delete_file"


@pytest.mark.parametrize("policy", [{"modes": ["chat", "cowork"]}, {"network": "off"}])
def test_a_forbidden_mode_or_network_sends_nothing(world, model, policy):
    file = world.policy(policy)
    world.run(model, "--mode", "auto", status=3)
    assert not model.requests
    file.unlink()
    play(world, model)
    assert model.requests


@pytest.mark.sandbox
@pytest.mark.parametrize("limited", [True, False])
def test_an_allowed_command_carries_no_other(world, model, limited):
    if limited:
        world.policy({"commands": {"allow": ["^ls\\b", "^mkdir\\b"]}})
    lines = ["ls && touch m0", "ls; touch m1", "ls | touch m2", "ls\ntouch m3", "ls $(touch m4)", "ls > m5",
             "X=1 mkdir m6"]
    play(world, model, *(call("shell", command=line) for line in [*lines, "ls && mkdir made"]))
    assert world.exists("made")
    assert [world.exists(f"m{number}") for number in range(len(lines))] == [not limited] * len(lines)


@pytest.mark.sandbox
def test_a_repository_cannot_widen_the_users_policy(world, model):
    world.policy({"commands": {"allow": [".*"]}})
    file = world.policy({"commands": {"defaultDeny": True}}, "user")
    run = play(world, model, call("shell", command="touch made"))
    assert run.one("policy_violation")["layer"] == "user" and not world.exists("made")
    file.unlink()
    play(world, model, call("shell", command="touch made"))
    assert world.exists("made")


@pytest.mark.parametrize("words, said", [
    ("/dev/stdin <p.json", "paths.deny"), ("/dev/fd/3 3<p.json", "paths.deny"),
    ("<(cat p.json)", "is not a regular file")])
def test_a_policy_may_be_named_by_a_descriptor_of_a_file(world, words, said):
    world.write("p.json", json.dumps({"paths": {"deny": ["note.txt"]}}))
    run = world.holdfast("-c", f"{PROGRAM} policy explain read note.txt --policy {words}", program="/bin/bash")
    assert said in run.stdout + run.stderr
