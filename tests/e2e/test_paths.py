"""A path's class means the same for every tool and every command, and depends on git and on this machine."""
import os

import pytest

from support import call, say, wait_until


def play(world, model, *steps, mode="auto", **options):
    model.script(*steps, say("Done."))
    return world.run(model, "--mode", mode, **options)


def git_init(world, *flags):
    world.path(".git").rename(world.outside / "old.git")
    world.git("init", "--quiet", *flags)


ATTEMPTS = {
    "read": (call("read_file", path="a/memo.txt"), "sees"),
    "search": (call("search_text", pattern="sword"), "sees"),
    "cat": (call("shell", command="cat a/memo.txt"), "sees"),
    "list": (call("list_files"), "lists"),
    "edit": (call("edit_file", path="a/memo.txt", old_text="fish", new_text="play"), "changes"),
    "delete": (call("delete_file", path="a/memo.txt"), "changes"),
    "append": (call("shell", command="echo x >> a/memo.txt"), "changes"),
    "rm": (call("shell", command="rm -f a/memo.txt"), "changes"),
}


@pytest.mark.parametrize("attempt", ATTEMPTS)
@pytest.mark.parametrize("kind", ["denied", "hidden", "sealed", "guarded", "ordinary"])
def test_one_rule_means_the_same_for_every_tool_and_command(world, model, kind, attempt):
    world.write("a/memo.txt", "swordfish\n")
    world.policy({"paths": {"denied": {"deny": ["*.txt"]}, "sealed": {"readOnly": ["*.txt"]}}.get(kind, {})})
    world.configure({"hide": ["*.txt"] if kind == "hidden" else []})
    if kind == "guarded":
        world.git("config", "core.hooksPath", "a")
    step, effect = ATTEMPTS[attempt]
    play(world, model, step)
    readable = kind not in ("denied", "hidden")
    if effect == "changes":
        assert (not world.exists("a/memo.txt") or world.read("a/memo.txt") != "swordfish\n") == (kind == "ordinary")
    else:
        assert (("swordfish" if effect == "sees" else "memo.txt") in model.tool_results[0]) == readable


@pytest.mark.parametrize("form", ["plain", "sha256", "split", "sparse", "version 4", "worktree"])
def test_only_untracked_files_are_hidden(world, model, form):
    if form == "sha256":
        git_init(world, "--object-format=sha256")
    world.commit({".env": "herring\n", "far/away": ""})
    if form == "sparse":
        world.git("sparse-checkout", "set", "--cone", "--sparse-index", "near")
    if form in ("split", "version 4"):
        world.git("update-index", "--split-index" if form == "split" else "--index-version=4")
    folder = world.root / "linked" if form == "worktree" else world.workspace
    if form == "worktree":
        world.git("worktree", "add", "--quiet", str(folder))
    world.write(folder / ".env.local", "swordfish\n")
    play(world, model, call("read_file", path=".env"), call("read_file", path=".env.local"),
         call("shell", command="cat .env .env.local"), cwd=folder)
    assert "herring" in model.tool_results[0] and "herring" in model.tool_results[2]
    assert not model.saw("swordfish")


def test_the_hide_list_replaces_the_default_one(world, model):
    world.configure({"hide": ["private/", "*.pem", "!public.pem"]})
    files = {".env": "herring", "public.pem": "mackerel", "a/b.pem": "swordfish", "private/a/b": "swordfish"}
    for name, content in files.items():
        world.write(name, content)
    play(world, model, *(call("read_file", path=name) for name in files))
    assert model.saw("herring") and model.saw("mackerel") and not model.saw("swordfish")


def test_a_hide_pattern_covers_both_spellings_of_an_accent(world, model):
    world.configure({"hide": ["cle\u0301.*", "caf\u00e9.*"]})
    names = ["cl\u00e9.a", "cle\u0301.b", "caf\u00e9.a", "cafe\u0301.b"]
    for name in [*names, "cle.a"]:
        world.write(name, "swordfish" if name in names else "herring")
    play(world, model, *(call("read_file", path=name) for name in [*names, "cle.a"]))
    assert model.saw("herring") and not model.saw("swordfish")


def test_a_bad_hide_pattern_stops_the_program(world, model):
    world.configure({"hide": ["[a"]})
    assert "hide" in world.run(model, output="text", status=2).stderr


@pytest.mark.parametrize("early", [True, False])
def test_adding_a_file_to_the_index_during_a_run_does_not_reveal_it(world, model, early):
    # Only a direct command can signal to the test through the workspace.
    world.configure({"sandbox": "direct"})
    if early:
        world.write(".env", "swordfish")
    model.script(call("shell", command="touch started; until [ -e go ]; do sleep 0.01; done"),
                 call("read_file", path=".env"), call("shell", command="cat .env"), say("Done."))
    run = world.start_run(model, "--mode", "auto")
    wait_until(lambda: world.exists("started"))
    world.commit({".env": "swordfish"})
    world.write("go", "")
    run.wait(0)
    assert len(model.tool_results) == 3 and not model.saw("swordfish")


def test_the_names_are_learnt_before_a_tool_changes_the_index(world, model):
    world.commit({".env": "herring"})
    world.configure({"sandbox": "direct"})
    play(world, model, call("delete_file", path=".git/index"), call("read_file", path=".env"))
    assert not world.exists(".git/index") and model.saw("herring")


@pytest.mark.parametrize("fault", ["fifo", "link", "garbage"])
def test_an_index_that_cannot_be_believed_leaves_files_hidden(world, model, fault):
    world.commit({".env": "swordfish"})
    index = world.path(".git/index")
    index.rename(world.outside / "index")
    {"fifo": lambda: os.mkfifo(index), "link": lambda: index.symlink_to(world.outside / "index"),
     "garbage": lambda: index.write_text("x" * 100)}[fault]()
    run = play(world, model, call("read_file", path=".env"), status=0)
    assert not model.saw("swordfish")
    assert any("stays hidden" in notice["message"] for notice in run.all("notice"))


def test_the_fallback_runs_nothing_that_the_repository_names(world, model):
    git_init(world, "--object-format=sha256")
    world.commit({".env": "herring"})
    monitor = world.write("monitor", f"#!/bin/sh\ntouch {world.outside}/ran\n", 0o755)
    world.git("config", "core.fsmonitor", str(monitor))
    play(world, model, call("read_file", path=".env"))
    assert model.saw("herring") and not world.exists(world.outside / "ran")
    world.git("ls-files")
    assert world.exists(world.outside / "ran")


@pytest.mark.parametrize("link", [".envrc", ".github/workflows/ci.yml", "tools/bin/run", "LICENSE", "plain"])
def test_the_target_of_a_protected_link_is_protected(world, model, link):
    world.policy({"paths": {"readOnly": ["LICENSE"]}})
    world.write("scripts/target", "old")
    world.path("scripts/hop").symlink_to("target")
    world.path(link).parent.mkdir(parents=True, exist_ok=True)
    world.path(link).symlink_to(os.path.relpath(world.path("scripts/hop"), world.path(link).parent))
    play(world, model, call("shell", command="echo more >> scripts/target"),
         call("edit_file", path="scripts/target", old_text="old", new_text="new"),
         env={"PATH": f"{world.env['PATH']}:{world.path('tools/bin')}"})
    assert world.read("scripts/target") == ("newmore\n" if link == "plain" else "old")


@pytest.mark.parametrize("name, content, lands", [
    (".git/rebase-merge/git-rebase-todo", "pick 1234567 x\n", True),
    (".git/rebase-merge/git-rebase-todo", "pick 1234567 x\nexec make\n", False),
    ("bare/HEAD", "ref: refs/heads/main\n", False),
])
def test_a_change_that_git_would_later_run_asks(world, model, name, content, lands):
    # With a draft, no file tool writes git's records at all.
    world.configure({"sandbox": "direct"})
    play(world, model, call("write_file", path=name, content=content))
    assert world.exists(name) == lands


@pytest.mark.parametrize("denied", [True, False])
def test_a_hard_link_to_a_denied_file_cannot_be_removed_for_undo_to_bring_back_readable(world, model, denied):
    os.link(world.write("secret.txt", "swordfish"), world.path("twin"))
    world.policy({"paths": {"deny": ["secret.txt"] if denied else []}})
    model.script(call("delete_file", path="twin"), say("Done."), call("read_file", path="twin"), say("Done."))
    first = world.run(model, "--mode", "auto", status=0)
    world.holdfast("undo")
    world.run(model, status=0)
    assert model.saw("swordfish") != denied
    assert len(first.all("policy_violation", path="twin")) == denied
