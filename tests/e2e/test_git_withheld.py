"""The git tools show no more than a command could read, wherever the repository leads git."""
import subprocess
import sys

import pytest

from support import call, say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the git reader is built on Linux")

PRELUDE = """
save() { git add -A 2>/dev/null; git commit -qm "${1:-Save}"; }
echo one > a; save
"""
PRIVATE = "git init -q private; (cd private; echo swordfish > marlin; save herring); "
SUBMODULE = "(cd ~; git init -q lib; cd lib; echo swordfish > marlin; save herring); " \
            "git -c protocol.file.allow=always submodule add -q ~/lib private; save; "
BRANCH = "cp private/.git/refs/heads/main {}/refs/heads/x; "

# Each leaves a branch x, with the commit in private/, in the repository at that path.
ROUTES = {
    "linked objects": (PRIVATE + "mv .git/objects ~/; ln -s ../private/.git/objects .git/objects; "
                       "cp -r ~/objects private/.git; ln -s ../../../private/.git/refs/heads/main .git/refs/heads/x",
                       "."),
    "alternates": (PRIVATE + BRANCH.format(".git") + "echo ../../private/.git/objects > .git/objects/info/alternates",
                   "."),
    "gitfile": (PRIVATE + "git -C private branch x; mkdir pub; echo gitdir: ../private/.git > pub/.git", "pub/"),
    "linked git directory": (PRIVATE + "git -C private branch x; mkdir pub; ln -s ../private/.git pub/.git", "pub/"),
    "commondir": (PRIVATE + "git -C private branch x; git init -q pub; echo ../../private/.git > pub/.git/commondir",
                  "pub/"),
    "submodule's directory": (SUBMODULE + "git -C private branch x; mkdir pub; "
                              "echo gitdir: ../.git/modules/private > pub/.git", "pub/"),
    "hard links": (PRIVATE + "git clone -qn private pub; git -C pub branch x", "pub/"),
}


def prepare(world, script):
    subprocess.run(["sh", "-ec", PRELUDE + script], cwd=world.workspace, env=world.env, check=True)


def play(world, model, *steps):
    model.script(*steps, say("Done."))
    world.run(model, status=None)
    assert len(model.tool_results) == len(steps)
    return model.tool_results


def deny(world, *patterns):
    world.policy({"paths": {"deny": list(patterns)}}, "user")


@pytest.mark.parametrize("denied", [True, False])
@pytest.mark.parametrize("route", ROUTES)
def test_no_route_leads_git_into_a_denied_repository(world, model, route, denied):
    script, path = ROUTES[route]
    prepare(world, script)
    deny(world, "private/" if denied else "other/")
    play(world, model, call("git_diff", commit="x", path=path), call("git_log", revision="x", path=path))
    assert [model.saw(word) for word in ("swordfish", "marlin", "herring")] == [not denied] * 3


@pytest.mark.parametrize("denied", [True, False])
def test_a_single_denied_file_is_out_of_reach_too(world, model, denied):
    prepare(world, PRIVATE + BRANCH.format(".git") + "git -C private repack -qad; mkdir kept; "
            "for file in private/.git/objects/pack/*; do "
            "mv $file kept; ln -s ../../../kept/${file##*/} .git/objects/pack; done")
    deny(world, "/kept/*.pack" if denied else "other/")
    _, ours = play(world, model, call("git_diff", commit="x"), call("git_diff", commit="HEAD"))
    assert model.saw("swordfish") != denied and "+one" in ours


@pytest.mark.parametrize("change, count", [("", 0), ("echo two > vault/key", 1), ("rm key", 1)])
def test_denied_files_that_git_tracks_count_only_when_they_change(world, model, change, count):
    # With an index that is no newer than the files, git wants to read each of them.
    prepare(world, "mkdir vault; echo one | tee key > vault/key; echo '*.o' > vault/.gitignore; "
                   "echo '* text' > vault/.gitattributes; save; touch -d 2001-01-01 .git/index; " + change)
    deny(world, "vault/", "/key")
    status, *diffs = play(world, model, call("git_status"), call("git_diff"), call("git_diff", revision="HEAD"))
    if count:
        assert all(each.endswith(f"may not be read: {count}]\n") and each.count("[") == 1 for each in (status, *diffs))
    else:
        assert status == "## main\nNo changes.\n" and diffs == ["No differences.\n"] * 2


@pytest.mark.parametrize("script", [SUBMODULE, PRIVATE + "save; "], ids=["gitfile", "git directory"])
@pytest.mark.parametrize("pattern", ["private/", "/private"])
def test_a_denied_submodule_does_not_stop_the_rest(world, model, script, pattern):
    prepare(world, script + "echo two | tee a > private/marlin")
    deny(world, pattern)
    status, diff = play(world, model, call("git_status"), call("git_diff"))
    assert status.startswith("## main\n M a\n[") and diff.startswith(world.git("diff", "a") + "[")
    assert "ubmodules" in status and "ubmodules" in diff and not model.saw("warning")


def test_the_ignore_file_applies_although_the_allow_list_leaves_it_out(world, model):
    prepare(world, "mkdir src; echo '*.o' > .gitignore; echo one > src/b; save; touch src/b.o; echo two > src/b")
    world.policy({"paths": {"allow": ["src/"]}}, "user")
    assert play(world, model, call("git_status")) == ["## main\n M src/b\n"]


def test_a_denied_git_config_is_done_without(world, model):
    prepare(world, "echo two > a")
    deny(world, "/.git/config")
    status, diff = play(world, model, call("git_status"), call("git_diff"))
    assert status.startswith("## main\n M a\n[") and "not applied: config]" in status and "+two" in diff


def test_a_hard_link_to_a_denied_file_is_not_called_modified_without_a_word(world, model):
    prepare(world, "echo /key > .gitignore; save; ln a key")
    deny(world, "/key")
    assert "whether or not they are: a]" in play(world, model, call("git_status"))[0]
