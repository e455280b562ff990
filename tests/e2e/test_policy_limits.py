"""The terms of a run: endpoint, budgets, unattended limits, audit, and the machine's layer."""
import json
import os
import shutil

import pytest

from support import call, calls, say, stall
from support.resolver import Resolver
from support.places import PROGRAM


def writes(count, **details):
    return [calls(call("write_file", path=f"f{number}", content="x"), **details) for number in range(count)]


def written(world):
    return len(list(world.workspace.glob("f[0-9]*")))


@pytest.mark.parametrize("key", ["providers", "models"])
def test_an_unlisted_endpoint_is_sent_nothing(world, model, key):
    world.policy({key: {"allow": ["openai", "custom", "https://llm.corp.example"]}})
    run = world.run(model, "--model", "m", status=3)
    assert run.one("policy_violation")["rule"].startswith(f"{key}.allow") and not model.requests
    assert world.audit("policy_violation")

    world.policy({key: {"allow": [model.origin + "/", "m"]}})
    model.script(say("Done."))
    world.run(model, "--model", "m", status=0)
    assert model.requests


def test_the_screen_cannot_switch_to_an_unlisted_model(world, model, terminal):
    world.policy({"models": {"allow": ["another"]}})
    screen = terminal()
    screen.wait_for("Enter a base URL")
    screen.keys("Down", "Enter")
    screen.send(model.url)
    screen.send(model.name)
    screen.wait_for("models.allow")
    assert world.audit("policy_violation") and not world.audit("settings") and not model.requests


def test_the_tool_budget_stops_within_one_answer(world, model):
    world.policy({"maxToolCalls": 50})
    world.policy({"maxToolCalls": 2}, "user")
    model.script(calls(*writes(4)))
    run = world.run(model, "--mode", "auto", status=4)
    assert written(world) == 2 and len(model.requests) == 1
    assert run.one("policy_violation")["layer"] == "user"
    assert run.result["stop_reason"] == "limit" and "maxToolCalls: 2" in run.stderr


def test_a_run_within_its_budgets_is_done(world, model):
    world.policy({"maxToolCalls": 2, "maxTokens": 100000, "unattended": {"maxIterations": 3, "maxWallMinutes": 5}})
    model.script(*writes(2), say("Done."))
    world.run(model, "--mode", "auto", status=0)
    assert written(world) == 2


def test_reported_tokens_are_counted(world, model):
    world.policy({"maxTokens": 100000})
    model.script(*writes(5, usage=(40000, 20000)))
    world.run(model, "--mode", "auto", status=4)
    assert len(model.requests) == 2


def test_an_endpoint_that_reports_no_usage_is_still_stopped(world, model):
    world.policy({"maxTokens": 10000})
    model.script(*writes(40, usage=(0, 0)))
    run = world.run(model, "--mode", "auto", status=4)
    assert 20000 < sum(len(request.body) for request in model.requests) < 40200
    assert run.one("policy_violation")["rule"] == "maxTokens: 10000"


def test_a_flag_cannot_raise_the_unattended_iterations(world, model):
    world.policy({"unattended": {"maxIterations": 2}})
    model.script(*writes(5))
    world.run(model, "--mode", "auto", "--max-turns", "9", status=4)
    assert len(model.requests) == 2


def test_an_unattended_run_ends_when_its_time_is_up(world, model):
    world.policy({"unattended": {"maxWallMinutes": 0.005}})
    model.script(stall())
    run = world.run(model, "--timeout", "600", status=4)
    assert run.result["stop_reason"] == "timeout" and "maxWallMinutes" in run.stderr


def test_the_unattended_mode_binds_only_headless_runs(world, model):
    world.policy({"unattended": {"maxPermissionMode": "plan"}})
    world.run(model, "--mode", "auto", status=3)
    assert not model.requests
    model.script(*writes(1), say("Done."))
    assert world.run(model, status=0).one("run_start")["mode"] == "plan" and not written(world)


def test_the_screen_ignores_unattended_and_outlives_a_budget(world, model, terminal):
    world.policy({"maxToolCalls": 1, "unattended": {"maxPermissionMode": "plan", "maxIterations": 1}})
    model.script(*writes(2), say("Still here."))
    screen = terminal(*model.flags, "--mode", "auto", "Go on.")
    screen.wait_for("maxToolCalls", "Ask anything")
    screen.send("And now?")
    screen.wait_for("Still here.")
    assert written(world) == 1


@pytest.mark.parametrize("policy, layer, cause", [
    ({"maxCostUsd": 5}, "repository", "price"),
    ({"network": "off", "audit": {"sinks": [{"type": "syslog", "url": "tcp://logs.invalid", "required": True}]}},
     "user", "audit.sinks: syslog"),
])
def test_a_rule_that_cannot_be_kept_stops_the_start(world, model, policy, layer, cause):
    world.policy(policy, layer)
    Resolver(world)
    assert cause in world.run(model, status=3).stderr and not model.requests
    assert cause in world.holdfast("policy", "check", status=0).stdout


@pytest.mark.sandbox
@pytest.mark.parametrize("layer", ["user", "repository"])
def test_only_the_user_decides_what_the_audit_log_holds(world, layer):
    sinks = [{"type": "journald", "url": str(world.outside / "none"), "required": True}] * (layer == "repository")
    world.policy({"audit": {"detail": "full", "sinks": sinks}}, layer)
    world.exec("echo swordfish", status=0)
    assert ("swordfish" in world.audit("exec_start")[0]["command"].get("text", "")) == (layer == "user")
    assert ("swordfish" in world.audit_file().read_text()) == (layer == "user")
    world.holdfast("report", "verify", status=0)


@pytest.mark.sandbox
@pytest.mark.parametrize("tier, status", [("reduced", 0), ("direct", 0), ("transactions", 126)])
def test_a_command_needs_the_sandbox_that_policy_names(world, tier, status):
    world.configure({"sandbox": "direct"})
    world.policy({"sandbox": {"atLeast": tier}})
    world.exec("touch made", status=status)
    assert world.exists("made") == (status == 0)


@pytest.mark.sandbox
@pytest.mark.parametrize("uid, mode, refusal", [(0, 0o644, None), (0, 0o666, "go-w"), (1000, 0o644, "chown root")])
def test_the_machine_layer_holds_and_must_be_roots(world, model, uid, mode, refusal):
    """In a user and mount namespace whose root folder and /etc are the test's own."""
    world.commit({"secret": "swordfish", "open": "herring"})
    world.policy({"paths": {"allow": ["**"]}})
    file = world.outside / "etc/holdfast/policy.json"
    world.write(file, json.dumps({"paths": {"deny": ["secret"]}}), mode)
    for folder in file.parents[0], file.parents[1]:
        folder.chmod(0o755)
    mounts = ["--bind", str(file.parents[1]), "/etc"]
    for name in set(os.listdir("/")) - {"etc"}:
        path = f"/{name}"
        mounts += ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--dev-bind-try", path, path]
    model.script(call("read_file", path="secret"), call("read_file", path="open"), say("Done."))

    run = world.holdfast("--unshare-user", "--uid", str(uid), *mounts, str(PROGRAM), "run", *model.flags,
                         "--output", "stream-json", "Go on.", program=shutil.which("bwrap"), status=3 if refusal else 0)

    if refusal:
        assert refusal in run.stderr and not model.requests
    else:
        assert run.one("policy_violation")["layer"] == "machine"
        assert model.saw("herring") and not model.saw("swordfish")
