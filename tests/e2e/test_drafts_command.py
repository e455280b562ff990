"""Drafts without a screen: `holdfast drafts`, and what `run` and `exec` say about theirs."""
import json

import pytest

from support import call, say

WORKFLOW = ".github/workflows/ci.yml"


def step(world, script):
    """A step in the workspace's standing draft."""
    return world.exec(script, "--mode", "draft", status=0)


def turn(world, model, path, content="new\n"):
    """A conversation that writes one file. Returns its draft's id."""
    model.script(call("write_file", path=path, content=content), say("Done."))
    return world.run(model, status=0).result["draft"]["id"]


def listed(world, **options):
    return json.loads(world.holdfast("drafts", "--json", status=0, **options).stdout)


def land(world, *arguments, status=0, **options):
    return world.holdfast("drafts", "land", "--yes", *arguments, status=status, **options)


def test_a_draft_is_listed_and_landed_on_the_record(world, model):
    first = turn(world, model, "a.txt")
    assert not world.exists("a.txt")
    [entry] = listed(world)
    assert (entry["id"], entry["session_id"], entry["files"], entry["conflicts"]) == (first, first, ["a.txt"], [])
    text = world.holdfast("drafts", status=0).stdout
    assert text.startswith(first) and "1 file\n  a.txt\n" in text

    assert "a.txt" in land(world).stdout

    assert world.read("a.txt") == "new\n"
    assert world.audit("run_start")[0]["command"] == "drafts land"
    assert [(each["answer"], each["client"]) for each in world.audit("approval")] == [("once", "--yes")]
    assert [each["path"] for each in world.audit("file_change")] == ["a.txt"]
    assert world.audit("landing", landed=True, draft=first)
    assert listed(world) == []
    world.holdfast("undo", status=0)
    assert not world.exists("a.txt")


@pytest.mark.parametrize("verb", ["land", "drop"])
def test_no_draft_is_said_plainly(world, verb):
    assert world.holdfast("drafts", status=0).stdout == "This workspace has no drafts.\n"
    run = world.holdfast("drafts", verb, "--yes", status=1)
    assert run.stderr == f"holdfast: there is no draft to {verb} in this workspace\n"


def test_the_newest_is_meant_unless_the_start_of_an_id_is_given(world, model):
    world.commit({"shared.txt": "".join(f"{number}\n" for number in range(20))})
    step(world, "sed -i s/^1$/one/ shared.txt")
    first, second = turn(world, model, "a.txt"), turn(world, model, "b.txt")
    # Merging the person's edit into the oldest draft does not make that the newest.
    world.write("shared.txt", world.read("shared.txt") + "mine\n")
    assert [(each["id"], each["session_id"]) for each in listed(world)] == [
        (second, second), (first, first), ("exec", None)]

    assert "2 drafts begin with 2" in land(world, "2", status=2).stderr
    assert 'no draft "../x"' in land(world, "../x", status=1).stderr
    land(world)
    assert world.exists("b.txt") and not world.exists("a.txt")
    world.holdfast("drafts", "drop", "ex", "--yes", status=0)
    assert world.audit("draft_drop", draft="exec", count=1)
    assert [each["id"] for each in listed(world)] == [first]
    assert "one" not in world.read("shared.txt")


def test_only_lands_those_paths_from_wherever_one_stands(world):
    world.commit({"sub/keep": ""})
    step(world, "mkdir sub/new other; for f in top sub/new/a sub/newer sub/b other/c; do echo x > $f; done")
    (world.root / "link").symlink_to(world.workspace)

    assert "outside the workspace" in land(world, "--only", "../..", cwd="sub", status=2).stderr
    assert "nothing at sub/top" in land(world, "--only", "top", cwd="sub", status=2).stderr
    land(world, "--only", "new/", "--only", "../top", cwd="sub")
    assert listed(world)[0]["files"] == ["other/c", "sub/b", "sub/newer"]
    land(world, "-C", "sub", "--only", "./b", "--only", world.root / "link/other")

    assert listed(world)[0]["files"] == ["sub/newer"]
    assert world.git("status", "--short", "-uall") == "?? other/c\n?? sub/b\n?? sub/new/a\n?? top\n"


@pytest.mark.parametrize("flag", ["--with", "--only"])
def test_an_ignored_folder_lands_only_if_it_is_named(world, flag):
    world.commit({".gitignore": "build/\n"})
    step(world, "mkdir build; echo o > build/o; echo s > source")
    assert "--with biuld names nothing" in land(world, "--with", "biuld").stderr
    assert world.exists("source") and not world.exists("build")
    assert [(each["files"], each["ignored"]) for each in listed(world)] == [([], ["build"])]

    land(world, flag, "build/")

    assert world.read("build/o") == "o\n"
    assert listed(world) == []


@pytest.mark.parametrize("named", [WORKFLOW, ".github/"])
@pytest.mark.parametrize("mode", ["auto", "plan"])
def test_yes_does_not_cover_a_guarded_path_unless_it_is_named(world, mode, named):
    world.configure({"mode": mode})
    step(world, f"mkdir -p .github/workflows; echo x > {WORKFLOW}; echo x > .envrc; echo x > plain")

    assert ".envrc is guarded" in land(world, status=3).stderr
    assert ".envrc is guarded" in land(world, "--with", named, status=3).stderr
    assert f"{WORKFLOW} is guarded" in land(world, "--with", ".envrc", "--with", ".git", status=3).stderr
    land(world, "--with", ".", status=2)
    assert world.git("status", "--short") == ""

    land(world, "--with", named, "--with", ".envrc")
    assert world.exists(WORKFLOW) and world.exists(".envrc") and world.exists("plain")


def test_a_conflict_lands_nothing_unless_it_is_left_out(world):
    world.commit({"a": "old\n"})
    step(world, "echo theirs > a; echo x > b")
    world.write("a", "mine\n")
    assert listed(world)[0]["conflicts"] == ["a"]

    assert "conflict in a" in land(world, status=5).stderr
    assert not world.exists("b")

    land(world, "--only", "b")
    assert (world.read("a"), world.read("b")) == ("mine\n", "x\n")


@pytest.mark.parametrize("policy", [{"paths": {"deny": ["b"]}}, {"modes": ["plan"]},
                                    {"unattended": {"maxPermissionMode": "plan"}}])
def test_policy_is_judged_again_at_landing(world, policy):
    step(world, "echo x > a; echo x > b")
    path = world.policy({"version": 1, **policy}, "flag")

    land(world, "--policy", path, status=3)

    assert not world.exists("a") and not world.exists("b")
    assert listed(world)[0]["files"] == ["a", "b"]


@pytest.mark.parametrize("verb", ["land", "drop"])
def test_without_a_terminal_or_yes_nothing_is_done(world, verb):
    world.configure({"mode": "auto"})
    step(world, "echo x > a")

    assert "no terminal to ask on" in world.holdfast("drafts", verb, input="y\n", status=3).stderr

    assert not world.exists("a") and listed(world)


def test_a_damaged_draft_is_listed_and_can_be_dropped(world):
    step(world, "echo x > a")
    [manifest] = world.state.glob("drafts/*/exec/manifest")
    manifest.write_text("holdfast-draft 99\nsomething else\n")

    assert "later version" in listed(world)[0]["damaged"]
    assert "later version" in land(world, status=1).stderr
    world.holdfast("drafts", "drop", "--yes", status=0)

    assert not manifest.parent.exists()
    step(world, "echo x > a")
