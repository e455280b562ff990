"""Ignored output stays in the draft, and builds are right on both sides."""
import contextlib
import re
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support import call, say, wait_until
from support.drafts import drafted, held, land, listed
from test_jobs import after, output, start

pytestmark = pytest.mark.sandbox

PLANTED = ["__pycache__/a.pyc", "node_modules/.bin/git", ".claude/settings.local.json"]
SQL = """import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executemany("insert into t values(?)", [(int(x),) for x in sys.argv[2:] if x.isdigit()])
print(*[x for x, in database.execute("select x from t")], flush=True)
os._exit(0) if "crash" in sys.argv else database.close()
"""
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


@pytest.mark.parametrize("steps", [["mkdir -p env/lib; echo x > env/lib/a; printf '# A tool\\n*' > env/.gitignore"],
                                   ["mkdir -p env/lib; echo x > env/lib/a", "echo '*' > env/.gitignore"]])
def test_a_folder_that_ignores_itself_is_one_unit(world, steps):
    for step in steps:
        drafted(world, step)
    assert (held(world), held(world, "ignored")) == ([], ["env"])
    land(world, "--with", "env")
    assert world.read("env/lib/a") == "x\n" and listed(world) == []
    drafted(world, "rm -r env")
    assert (held(world), held(world, "ignored")) == ([], ["env"])


def test_it_is_none_if_it_excepts_a_file_or_held_the_persons_before(world):
    world.write("mine/a", "old")
    drafted(world, "mkdir logs; printf '*\\n!.gitignore\\n' > logs/.gitignore; echo '*' | tee mine/.gitignore mine/a")
    assert held(world) == ["logs/.gitignore", "mine/a"]


def test_it_is_source_again_within_the_run_once_that_file_goes(world, model):
    model.script(call("shell", command="mkdir env; echo x > env/a; echo '*' > env/.gitignore"),
                 call("shell", command="true"), call("shell", command="rm env/.gitignore"), say("Done."))
    assert world.run(model, status=0).result["draft"]["files"] == ["env/a"]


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


@pytest.mark.parametrize("name", ["app.db", "build/deep/f"])
@pytest.mark.parametrize("script", [": >> {0}", "touch {0}", "touch {0}; sleep 0.02; touch {0}",
                                    "cp {0} /tmp/f; rm {0}; cp /tmp/f {0}", "echo other > {0}|printf old > {0}"])
def test_a_mere_copy_of_an_ignored_file_does_not_cover_the_persons(world, name, script):
    world.commit({".gitignore": "*.db\nbuild/\n"})
    world.write(name, "old")
    for step in script.format(name).split("|"):
        drafted(world, step)
    world.write(name, "new")
    run = world.exec(f"cat {name}", "--mode", "draft", status=0)
    assert (run.stdout, held(world, "ignored")) == ("new", []) and "Both" not in run.stderr


@pytest.mark.parametrize("change, found", [("rm build/f", "gone"), ("rm -r build", "gone"),
                                           ("mv build old; mv older build", "older")])
def test_a_copy_keeps_its_time_until_the_persons_file_goes(world, change, found):
    world.commit({".gitignore": "build/\nold*/\n"})
    world.write("older/f", "older")
    world.write("build/f", "old", mode=0o444)
    drafted(world, "touch -d @2000000000 build/f; echo own > build/own")
    land(world, "--with", "build/f", status=1)
    assert drafted(world, "stat -c '%Y %a' build/f") == "2000000000 444\n"
    subprocess.run(change, shell=True, cwd=world.workspace, check=True)
    assert drafted(world, "cat build/own build/f 2>/dev/null || printf gone") == f"own\n{found}"


def test_a_copy_that_a_later_step_changes_is_the_drafts_own_until_that_is_undone(world):
    world.commit({".gitignore": "build/\n"})
    world.write("build/f", "old")
    drafted(world, "touch build/f")
    drafted(world, "printf own > build/f")
    world.write("build/f", "new")
    run = world.exec("cat build/f", "--mode", "draft", status=0)
    assert run.stdout == "own" and "Both the draft and the real tree have changes to build." in run.stderr
    world.holdfast("undo", status=0)
    assert drafted(world, "cat build/f") == "new"


@pytest.mark.parametrize("reads", [call("shell", command="cat build/f"), call("read_file", path="build/f")],
                         ids=["shell", "read_file"])
def test_within_one_run_the_model_sees_the_persons_file_or_hears_once_that_it_does_not(world, model, reads):
    world.commit({".gitignore": "build/\n__pycache__/\n*.db\n", "source": "old\n"})
    names = ["build/f", "__pycache__/a.pyc", "app.db", "source"]
    for name in names:
        world.write(name, "old\n")
    model.script(call("shell", command="touch build/f; echo own | tee __pycache__/a.pyc app.db source"),
                 after(lambda: [world.write(name, "mine\n") for name in names], reads),
                 call("shell", command="echo more >> app.db"), reads, say("Done."))
    world.run(model, status=0)
    assert "mine" in model.tool_results[1] and "have changes to app.db, source." in model.tool_results[1]
    assert ["Both the draft" in each for each in model.tool_results] == [False, True, False, False]


@contextlib.contextmanager
def opened(world, name):
    """The person's program, which has the database open."""
    database = sqlite3.connect(world.path(name), isolation_level=None, check_same_thread=False)
    yield database
    database.close()


def make_database(world, name, ignored):
    world.commit({".gitignore": f"{ignored}\n", "sql.py": SQL})
    world.path(name).parent.mkdir(exist_ok=True)
    with opened(world, name) as database:
        database.executescript("pragma journal_mode=wal; create table t(x); insert into t values(1)")


DATABASES = [("app.db", "*.db*"), ("app.db", "*.db"), ("data/app.db", "data/")]


@pytest.mark.parametrize("name, ignored", DATABASES)
def test_the_drafts_database_is_not_mixed_with_the_persons_log(world, name, ignored):
    make_database(world, name, ignored)
    drafted(world, f"python3 sql.py {name} 9")
    with opened(world, name) as database:
        database.execute("insert into t values(2)")
        run = world.exec(f"python3 sql.py {name}", "--mode", "draft", status=0)
        assert run.stdout == "1 9\n" and f"have changes to {name.split('/')[0]}" in run.stderr and held(world) == []
        world.holdfast("drafts", "drop", "--yes", "--only", name, status=0)
        assert drafted(world, f"python3 sql.py {name}") == "1 2\n" and held(world) == []
        database.execute("insert into t values(3)")
        run = world.exec(f"python3 sql.py {name}", "--mode", "draft", status=0)
        assert run.stdout == "1 2\n" and "have changes to" in run.stderr
        assert database.execute("select sum(x) from t").fetchone() == (6,)


@pytest.mark.parametrize("name, ignored", DATABASES)
@pytest.mark.parametrize("job", [False, True])
def test_nor_is_it_within_one_run_or_in_a_job(world, model, name, ignored, job):
    make_database(world, name, ignored)
    write, read = f"python3 sql.py {name} 9", f"python3 sql.py {name}"
    with opened(world, name) as database:
        def insert():
            database.execute("insert into t values(2)")
        if job:
            model.script(start(f"{write}; until test -e go; do sleep 0.02; done; {read}"),
                         lambda request: output(wait_s=0 if "1 9" in request.tool_results[-1] else 30),
                         after(insert, call("shell", command="touch go")), output(wait_s=30), say("Done."))
        else:
            model.script(call("shell", command=write), after(insert, call("shell", command=read)), say("Done."))
        world.run(model, status=0)
        assert database.total_changes == 1
    assert "1 9\n" in model.tool_results[-1]


@pytest.mark.parametrize("name, ignored", DATABASES)
@pytest.mark.parametrize("op", ["land", "drop", "change"])
def test_a_log_that_a_command_leaves_goes_with_its_database(world, name, ignored, op):
    make_database(world, name, ignored)
    drafted(world, f"python3 sql.py {name} 9 crash")
    if op == "change":
        with opened(world, name) as database:
            database.execute("insert into t values(2)")
        land(world, "--with", name, status=5)
        land(world, "--with", f"{name}-wal", status=5)
    else:
        world.holdfast("drafts", op, "--yes", "--with" if op == "land" else "--only", name, status=0)
    assert drafted(world, f"python3 sql.py {name}") == ("1\n" if op == "drop" else "1 9\n")
    with opened(world, name) as database:
        assert database.execute("select sum(x) from t").fetchone() == ({"land": 10, "drop": 1, "change": 3}[op],)


def test_a_database_that_was_only_touched_leaves_the_persons_log_alone(world):
    make_database(world, "data/app.db", "data/")
    subprocess.run(["python3", "sql.py", "data/app.db", "2", "crash"], cwd=world.workspace, check=True)
    drafted(world, "touch data/app.db data/other")
    land(world, "--with", "data")
    with opened(world, "data/app.db") as database:
        assert database.execute("select sum(x) from t").fetchone() == (3,)


def test_a_database_in_a_folder_that_was_made_anew_needs_no_covering(world):
    make_database(world, "data/app.db", "data/")
    drafted(world, "cp data/app.db /tmp; rm -r data; mkdir data; cp /tmp/app.db data; touch data/.keep; "
                   "git add -f data/.keep")
    with opened(world, "data/app.db") as database:
        database.execute("insert into t values(2)")
        lengths = [(listed(world), next(world.state.glob("drafts/*/exec/manifest")).stat().st_size) for _ in range(4)]
    assert lengths[2] == lengths[3]


def test_a_build_can_read_remake_and_remove_a_hidden_name_that_it_made_in_its_output(world, model):
    world.commit({".gitignore": "build/\n"})
    scripts = [plant(["build/deep/.env"]), "echo again > build/deep/.env", "cat build/deep/.env", "rm -r build; ls"]
    model.script(*[call("shell", command=script) for script in scripts], say("Done."))
    run = world.run(model, status=0)
    assert "again" in model.tool_results[2] and not run.all("policy_violation") and held(world, "ignored") == []


@pytest.mark.parametrize("name", ["new/deep/.env", "build/.env", "build/new/.env"])
def test_one_that_the_person_made_there_is_masked_for_the_model(world, model, terminal, name):
    world.commit({".gitignore": "build/\nnew/\n"})
    world.write("build/mine", "")
    model.script(call("shell", command=f"touch $(dirname {name})/b"),
                 call("shell", command=f"wc -w < {name} || echo masked"), say("Done."))
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("!" + plant([name]))
    wait_until(lambda: world.audit("draft_change"))
    screen.send("go")
    screen.wait_for("Done.")
    assert "masked" in model.tool_results[-1]


def test_one_file_of_a_unit_can_be_dropped(world):
    world.commit({".gitignore": "build/\n"})
    world.write("build/a", "mine\n")
    drafted(world, plant(["build/a", "build/b", "build/new/c"]))
    names = ["build/a", "build/new/c", "build/new"]
    world.holdfast("drafts", "drop", "--yes", *[word for name in names for word in ("--only", name)], status=0)
    assert drafted(world, "cat build/*") == "mine\nplanted\n"
    assert "holds nothing there" in world.holdfast("drafts", "drop", "--yes", "--only", "build/a", status=2).stderr


def test_output_that_the_policy_has_since_denied_is_masked(world, model):
    world.commit({".gitignore": "out/\n"})
    model.script(call("shell", command=plant(["out/private/a", "out/b"])),
                 call("shell", command="grep -rls planted out"), say("Done."),
                 call("shell", command="grep -rls planted out"), say("Done."))
    world.run(model, status=0)
    assert "out/private/a" in model.tool_results[-1]
    world.policy({"paths": {"deny": ["out/private/**"]}}, layer="user")
    world.run(model, "--continue", status=0)
    assert "private" not in model.tool_results[-1] and "out/b" in model.tool_results[-1]


def test_output_too_long_to_be_read_stays_usable_and_does_not_land(world):
    world.commit({".gitignore": "out/\n"})
    drafted(world, "mkdir out; truncate -s 17G out/image; echo x > source")
    assert "over 16 GiB" in land(world, "--with", "out", status=4).stderr and not world.exists("out")
    drafted(world, ": > .gitignore")
    assert drafted(world, "rm out/image; echo > other; cat source") == "x\n"
    assert held(world) == [".gitignore", "other", "out", "source"]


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


def meanwhile(world, script, mode, work):
    """Runs a script that stops at `pause` until the person has done some work."""
    world.write("go", "")
    run = world.start("exec", "--mode", mode, "--", "sh", "-c",
                      f"pause() {{ echo up; until test -s go; do sleep 0.02; done; }}; {script}")
    wait_until(lambda: "up" in run.stdout)
    subprocess.run(work, shell=True, cwd=world.workspace, check=True)
    world.write("go", "go")
    run.wait(0)


@pytest.mark.parametrize("mode", ["draft", "auto"])
@pytest.mark.parametrize("built", [False, True])
def test_output_made_from_a_source_that_the_person_replaced_meanwhile_is_built_again(world, mode, built):
    world.commit({".gitignore": "out/\n", "source": "old\n", "Makefile": MAKEFILE})
    if built:
        world.write("out/other", "")
    meanwhile(world, "cat source; pause; make", mode, "sed -i s/old/new/ source")
    assert world.exec("make -s; cat out/app", "--mode", mode, status=0).stdout == "new\n"


@pytest.mark.parametrize("more", ["", "; mkdir out2; echo x > out2/a"], ids=["source alone", "with output"])
def test_a_source_that_lands_unasked_is_newer_than_what_the_person_built_meanwhile(world, more):
    world.commit({".gitignore": "out*/\n", "source": "old\n", "Makefile": MAKEFILE})
    meanwhile(world, f"echo new > source; pause{more}", "auto", "make -s")
    subprocess.run(["make", "-s"], cwd=world.workspace, check=True)
    assert world.read("out/app") == "new\n"


def test_a_step_that_edits_and_builds_alone_leaves_nothing_to_build(world):
    world.commit({".gitignore": "out/\n", "source": "old\n", "Makefile": MAKEFILE})
    world.exec("echo new > source; make", status=0)
    assert subprocess.run(["make", "-q"], cwd=world.workspace).returncode == 0


@pytest.mark.parametrize("changed", [False, True])
def test_undo_brings_a_log_back_only_beside_the_database_that_it_was_for(world, changed):
    make_database(world, "app.db", "*.db*")
    subprocess.run(["python3", "sql.py", "app.db", "2", "crash"], cwd=world.workspace, check=True)
    world.exec("rm app.db-wal app.db-shm", status=0)
    if changed:
        with opened(world, "app.db") as database:
            database.executemany("insert into t values(?)", [(10,)] * 50)
    told = world.holdfast("undo", status=0).stderr
    assert ("its database has changed since" in told) == changed
    with opened(world, "app.db") as database:
        assert database.execute("select sum(x) from t").fetchone() == (501 if changed else 3,)


@pytest.mark.parametrize("folder", ["", "out/"])
@pytest.mark.parametrize("op, flag", [("land", "--with"), ("drop", "--only")])
def test_a_file_that_is_only_named_like_a_log_does_not_go_with_its_neighbour(world, folder, op, flag):
    world.commit({".gitignore": "dev*\nout/\n"})
    drafted(world, plant([f"{folder}dev", f"{folder}dev-journal"]))
    world.holdfast("drafts", op, "--yes", flag, f"{folder}dev", status=0)
    assert not world.exists(f"{folder}dev-journal") and drafted(world, f"cat {folder}dev-journal") == "planted\n"


@pytest.mark.parametrize("name, ignored", DATABASES)
@pytest.mark.parametrize("folded", [False, True])
def test_undo_keeps_the_database_of_a_log_that_lands(world, name, ignored, folded):
    make_database(world, name, ignored)
    before = world.path(name).read_bytes()
    drafted(world, f"python3 sql.py {name} 9 crash")
    land(world, "--with", name)
    assert world.path(name).read_bytes() == before
    if folded:
        with opened(world, name) as database:
            assert database.execute("select sum(x) from t").fetchone() == (10,)
    told = world.holdfast("undo", status=0).stderr
    copy = re.search(rf"What {name} held before is in (\S+)\.\n", told)
    assert (Path(copy[1]) if folded else world.path(name)).read_bytes() == before
    assert not world.exists(f"{name}-wal") and bool(copy) == folded
