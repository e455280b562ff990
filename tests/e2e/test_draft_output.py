"""Ignored output stays in the draft, and builds are right on both sides."""
import subprocess

import pytest

from support import call, say
from support.drafts import drafted, held, land, listed

pytestmark = pytest.mark.sandbox

PLANTED = ["__pycache__/a.pyc", "node_modules/.bin/git", ".claude/settings.local.json"]
MAKEFILE = "out/app: source\n\t@mkdir -p out && cp source out/app\n"


def plant(names):
    return " && ".join(f"mkdir -p $(dirname {name}) && echo planted > {name}" for name in names)


@pytest.mark.parametrize("mode", ["review", "draft"])
def test_ignored_files_stay_in_the_draft_and_ask_nothing(world, mode):
    world.commit({".gitignore": "__pycache__/\nnode_modules/\n"})
    world.write(world.home / ".config/git/ignore", "settings.local.json\n")
    world.write(".claude/mine", "")
    world.exec(plant(PLANTED), "--mode", mode, status=0)
    assert not any(map(world.exists, PLANTED)) and held(world) == []
    assert sorted(held(world, "ignored")) == [".claude/settings.local.json", "__pycache__", "node_modules"]
    assert world.exec("cat " + " ".join(PLANTED), "--mode", mode, status=0).stdout == "planted\n" * 3


def test_a_file_that_the_drafts_own_ignore_line_covers_stays_until_it_is_picked(world):
    drafted(world, "echo out/ > .gitignore && " + plant(["out/deep/a"]))
    land(world)
    assert world.exists(".gitignore") and not world.exists("out")
    land(world, "--with", "out")
    assert world.read("out/deep/a") == "planted\n" and listed(world) == []


def test_an_ignore_line_cannot_hide_a_change_to_a_file_that_is_there(world):
    world.commit({"tracked": "old\n"})
    world.write("untracked", "old\n")
    drafted(world, "echo '*tracked' > .gitignore; echo new | tee tracked untracked")
    assert held(world) == [".gitignore", "tracked", "untracked"]


def test_what_is_output_follows_the_ignore_rules_as_they_change(world):
    drafted(world, plant(["out/a", "out/b"]))
    assert held(world) == ["out/a", "out/b"]
    drafted(world, "echo out/ > .gitignore")
    assert (held(world), held(world, "ignored")) == ([".gitignore"], ["out"])
    drafted(world, "echo out/b > .gitignore")
    assert (held(world), held(world, "ignored")) == ([".gitignore", "out/a"], ["out/b"])
    land(world)
    assert world.exists("out/a") and not world.exists("out/b")


def test_what_a_file_tool_wrote_is_never_output(world, model):
    world.commit({".gitignore": "out/\n"})
    model.script(call("shell", command=plant(["out/built"])), call("write_file", path="out/config", content="one\n"),
                 call("shell", command="echo two >> out/config"), say("Done."))
    world.run(model, status=0)
    assert held(world) == ["out/config"]
    land(world)
    assert world.read("out/config") == "one\ntwo\n" and not world.exists("out/built")


def test_a_file_tools_ignored_file_is_the_persons_once_it_has_landed(world, model):
    world.commit({".gitignore": "notes/\n"})
    model.script(call("write_file", path="notes/plan", content="drafted\n"),
                 call("shell", command=plant(["notes/log"])),
                 say("Done."), call("shell", command="cat notes/plan notes/log"), say("Done."))
    world.run(model, status=0)
    land(world)
    world.write("notes/plan", "mine\n")
    world.run(model, "--continue", status=0)
    assert model.tool_results[-1].startswith("mine\nplanted\n") and not world.exists("notes/log")


def test_output_that_both_sides_changed_never_holds_up_the_source(world):
    world.commit({".gitignore": "out/\n"})
    world.write("out/a", "old")
    drafted(world, "echo theirs | tee source out/a")
    world.write("out/a", "mine")
    land(world, "--with", "out", status=5)
    land(world)
    assert (world.read("source"), world.read("out/a")) == ("theirs\n", "mine")


def test_two_installs_do_not_mix(world):
    world.commit({".gitignore": "node_modules/\n"})
    drafted(world, plant(["node_modules/lib/theirs"]))
    world.write("node_modules/lib/mine", "")
    assert drafted(world, "ls node_modules/lib") == "theirs\n"


def test_an_ignored_file_that_a_command_only_opens_does_not_cover_the_persons(world):
    world.commit({".gitignore": "*.db\n"})
    world.write("app.db", "old")
    drafted(world, ": >> app.db")
    world.write("app.db", "new")
    assert drafted(world, "cat app.db") == "new"


def test_the_persons_ignored_files_outlast_the_removal_of_their_folder_but_caches_do_not(world):
    world.commit({".gitignore": "*.db\n__pycache__/\n", "one/a": "a", "two/a": "a"})
    world.write("one/mine.db", "mine")
    world.write("two/__pycache__/a.pyc", "")
    drafted(world, "rm -r one two")
    land(world)
    assert world.read("one/mine.db") == "mine" and not world.exists("one/a") and not world.exists("two")
    assert held(world) == [] and drafted(world, "ls") == ""


def test_in_auto_guarded_output_stays_behind_and_the_rest_lands(world):
    world.commit({".gitignore": "out/\n"})
    run = world.exec(plant(["source", "out/a", "out/.envrc"]), status=0)
    assert "out/.envrc" in run.stderr and world.exists("source") and world.exists("out/a")
    world.exec("cat out/.envrc > out/b", status=0)
    assert world.read("out/b") == "planted\n" and not world.exists("out/.envrc")


@pytest.fixture
def project(world):
    world.commit({".gitignore": "out/\n", "Makefile": MAKEFILE, "source": "real\n"})
    return world


def built_outside(world):
    return subprocess.check_output("make -s && cat out/app", shell=True, cwd=world.workspace, text=True)


def test_the_persons_build_after_the_drafts_edit_does_not_pass_for_the_drafts(project):
    drafted(project, "echo draft > source")
    assert built_outside(project) == "real\n"
    assert drafted(project, "make -s && cat out/app") == "draft\n"


def test_nor_does_it_within_one_run(project, model):
    model.script(call("shell", command="echo draft > source"), call("shell", command="true"),
                 lambda request: built_outside(project) and call("shell", command="make -s && cat out/app"),
                 say("Done."))
    project.run(model, status=0)
    assert model.tool_results[-1].startswith("draft\n")


def test_a_source_lands_newer_than_what_the_person_built_meanwhile(project):
    drafted(project, "echo draft > source")
    assert built_outside(project) == "real\n"
    land(project)
    assert built_outside(project) == "draft\n"


def test_output_is_built_again_when_its_source_leaves_the_draft(project):
    assert drafted(project, "echo draft > source && make -s && cat out/app") == "draft\n"
    project.holdfast("drafts", "drop", "--yes", "--only", "source", status=0)
    assert drafted(project, "make -s && cat out/app") == "real\n" and held(project) == []


def test_nothing_is_built_again_when_nothing_has_changed(project):
    drafted(project, "echo draft > source && make -s")
    drafted(project, "make -q")


@pytest.mark.parametrize("dropped", [False, True])
def test_output_that_lands_without_its_source_is_built_again(world, dropped):
    world.commit({".gitignore": "out/\n", "Makefile": MAKEFILE, "source": "mine\n"})
    drafted(world, "echo theirs > source && make")
    if dropped:
        world.holdfast("drafts", "drop", "--yes", "--only", "source", status=0)
    land(world, "--only", "out")
    assert world.read("out/app") == "theirs\n"
    subprocess.run(["make"], cwd=world.workspace, check=True)
    assert world.read("out/app") == "mine\n"


def test_a_step_that_ends_the_ignoring_of_output_is_said_to_leave_source(world):
    world.commit({".gitignore": "out/\n"})
    drafted(world, plant(["out/a"]))
    said = world.exec(": > .gitignore", "--mode", "draft", status=0).stderr
    assert "out/a" in said and "ignored output" not in said
