"""The user's config, as the program reads it."""
import json

import pytest

from support import call, say


def profile(model, **more):
    return {"provider": "work", "providers": {"work": {"baseUrl": model.url, "model": "modèle", **more}}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_config_works_however_it_was_saved(world, model, encoding):
    text = json.dumps(profile(model, keyVariable="WORK_KEY"), indent=2, ensure_ascii=False)
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    world.configure((mark + text).replace("\n", "\r\n").encode(encoding))
    model.script(say("Hello."))

    world.holdfast("run", "Hi.", env={"WORK_KEY": "work-key", "HOLDFAST_API_KEY": "other"}, status=0)

    assert model.requests[0].json["model"] == "modèle"
    assert model.requests[0].headers["Authorization"] == "Bearer work-key"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_refused_with_the_cause(world, model, encoding):
    world.configure("{}\n".encode(encoding))
    assert "without a byte order mark" in world.run(model, status=2).stderr
    world.configure({})
    world.write("holdfast.policy.json", "{}\n".encode(encoding))
    assert "without a byte order mark" in world.run(model, status=3).stderr and not model.requests


def test_an_invalid_config_stops_the_run_with_file_and_line(world, model):
    path = world.configure('{\n  "mode": "auto",\n  "modle": "x"\n}\n')
    run = world.run(model, output="text", status=2)
    assert f'{path}: line 3: unknown key "modle"' in run.stderr
    assert not model.requests


def test_a_key_file_is_used_only_while_it_is_private(world, model):
    world.configure(profile(model, keyFile="work.key"))
    key = world.write(world.config / "work.key", "filed-key\n", 0o644)
    refused = world.holdfast("run", "Hi.", status=2)
    assert "chmod 600" in refused.stderr and "filed-key" not in refused.stderr

    key.chmod(0o600)
    model.script(say("Hello."))
    world.holdfast("run", "Hi.", status=0)
    assert [request.headers["Authorization"] for request in model.requests] == ["Bearer filed-key"]


def test_a_key_does_not_follow_base_url_to_another_origin(world, model, new_model):
    other = new_model().script(say("Hello."))
    world.configure(profile(model, keyVariable="WORK_KEY"))
    world.env["WORK_KEY"] = "work-key"

    world.run(model.script(say("Hello.")), "--provider", "work", status=0)
    world.run(other, "--provider", "work", status=0)

    assert model.requests[0].headers["Authorization"] == "Bearer work-key"
    assert "work-key" not in str(other.requests[0].headers)


def test_the_mode_comes_from_the_config_unless_a_flag_gives_one(world, model):
    world.configure({"mode": "auto"})
    model.script(say("One."), say("Two."))
    assert world.run(model, status=0).one("run_start")["mode"] == "auto"
    assert world.run(model, "--mode", "plan", status=0).one("run_start")["mode"] == "plan"


def test_a_run_with_no_endpoint_names_the_flags(world):
    run = world.holdfast("run", "Hi.", status=2)
    assert "--provider" in run.stderr and "--base-url" in run.stderr


@pytest.mark.sandbox
def test_commands_see_only_the_paths_and_variables_that_the_config_adds(world, model):
    path = world.write(world.home / "sdk" / "version", "sdk-seven")
    world.env["FLAVOUR"] = "vanilla"
    seen = []
    for config in ({}, {"readablePaths": ["~/sdk"], "variables": ["FLAVOUR"]}):
        world.configure(config)
        model.script(call("shell", command=f"cat {path}; echo $FLAVOUR"), say("Done."))
        world.run(model, "--mode", "auto", status=0)
        seen.append([word in model.tool_results[-1] for word in ("sdk-seven", "vanilla")])
    assert seen == [[False, False], [True, True]]
