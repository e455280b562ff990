"""A command's changes on their way through the gate: the modes, build output, and what people and the model see."""
import json
import os
import time

import pytest

from support import call, say, wait_until
from support.drafts import held

pytestmark = pytest.mark.sandbox

FIFTY = {f"src/f{number:02}.txt": f"colour {number}\n" for number in range(50)}
SED = "sed -i s/colour/color/ src/*.txt"


def snapshot(world):
    """Every name with its mode, inode, time and bytes."""
    found = {}
    for path in world.workspace.rglob("*"):
        status = path.lstat()
        found[path] = (status.st_mode, status.st_ino, status.st_mtime_ns, path.is_file() and path.read_bytes())
    return found


def run(world, model, command, mode="review", **options):
    model.script(call("shell", command=command, **options), say("Done."))
    return world.run(model, "--mode", mode)


def told(done):
    return done.all("tool_result")[-1]["text"]


@pytest.fixture
def start(world, terminal, model):
    def started(*arguments, **options):
        if not (world.config / "config.json").exists():
            world.configure({"mode": "review"})
        screen = terminal(*model.flags, *arguments, **options)
        screen.wait_for("Ask anything")
        return screen
    return started


@pytest.mark.parametrize("size", [(120, 40), (80, 24)])
def test_fifty_files_show_as_a_diff_before_the_disk_changes_and_a_rejection_leaves_no_trace(world, model, start, size):
    world.commit(FIFTY)
    before = snapshot(world)
    model.script(call("shell", command=SED), call("shell", command=SED + " # again"), say("Finished."))
    screen = start(size=size)
    screen.send("Use American spelling.")

    screen.wait_for("Proposes to land changes to 50 files", "50 files  +50 -50", "colour 0", "color 0")
    assert snapshot(world) == before
    screen.answer("n keep it British")
    screen.wait_for("# again", "Proposes to land")
    assert snapshot(world) == before
    assert model.saw("changes were all discarded") and model.saw("keep it British")

    screen.answer("y")
    screen.wait_for("Finished.", "landed changes to 50 files")
    assert [world.read(name) for name in FIFTY] == [f"color {number}\n" for number in range(50)]
    assert len(world.audit("file_change")) == 50


def test_guarded_paths_modes_links_and_renames_are_shown_and_ignored_folders_stay(world, start):
    world.commit({".gitignore": "build/\n", "old.txt": "text\n", "run.sh": "true\n"})
    screen = start(size=(160, 60))
    screen.send("!mv old.txt new.txt; chmod 755 run.sh; ln -s run.sh alias; mkdir build z; touch build/a build/b; "
                "echo x > z/.envrc")
    shown = screen.wait_for("guarded: .envrc", "renamed from old.txt", "mode 644 to 755", "a link")
    assert shown.index("create z/.envrc") < shown.index("create alias") and "a grant" not in shown
    screen.answer("y")
    screen.wait_for("5 files changed")
    assert world.exists("z/.envrc") and not world.exists("build") and held(world, "ignored") == ["build"]


def test_ask_mode_asks_twice_and_a_grant_for_a_command_never_lands_its_changes(world, model, start):
    model.script(*[call("shell", command="echo line >> log")] * 2, say("Finished."))
    screen = start("--mode", "ask")
    screen.send("Go.")
    screen.wait_for("Proposes to run")
    screen.answer("a")
    screen.wait_for("Proposes to create log")
    assert not world.exists("log")
    screen.answer("y")
    screen.wait_for("Proposes to edit log")
    assert world.read("log") == "line\n"
    screen.answer("n")
    screen.wait_for("Finished.")
    assert world.read("log") == "line\n"


def test_changes_to_the_users_ignored_files_stay_in_the_draft(world, model, start):
    world.commit({".gitignore": "data/\n"})
    for name in ("data/one/a", "data/b", "database"):
        world.write(name, "mine\n")
    model.script(*(call("shell", command=f"echo new > {name}") for name in ("data/one/a", "data/b", "database")),
                 say("Finished."))
    screen = start(size=(160, 50))
    screen.send("Go.")
    screen.wait_for("Proposes to edit database")
    assert [world.read(name) for name in ("data/one/a", "data/b", "database")] == ["mine\n"] * 3
    assert held(world, "ignored") == ["data"]


def test_an_edit_made_while_the_request_waits_is_a_conflict(world, start):
    world.commit({"a": "one\n", "b": "one\n"})
    screen = start()
    screen.send("!echo two | tee a b")
    screen.wait_for("Proposes to land changes to 2 files")
    world.write("b", "mine\n")
    screen.answer("y")
    screen.wait_for("Conflict b cannot land")
    assert (world.read("a"), world.read("b")) == ("one\n", "mine\n") and held(world) == ["a", "b"]


def test_an_interrupted_commands_changes_are_discarded(world, start):
    screen = start("--mode", "auto")
    screen.send("!touch made; echo re$((1+1))dy; sleep 60")
    screen.wait_for("re2dy")
    screen.keys("Escape")
    screen.wait_for("discarded all of the command's changes", "was interrupted")
    assert not world.exists("made")


@pytest.mark.parametrize("ending, options", [("exit 7", {}), ("sleep 60", {"timeout_s": 1})])
def test_a_failed_or_timed_out_commands_changes_are_judged_like_any_other(world, model, ending, options):
    assert run(world, model, f"touch made; {ending}", **options).all("approval_request")
    assert not world.exists("made")
    assert "Landed: added made" in told(run(world, model, f"touch made; {ending}", "auto", **options))
    assert world.exists("made")


def test_a_command_that_changes_nothing_or_only_refreshes_the_index_asks_nothing(world, model):
    world.commit({"a": "one\n"})
    os.utime(world.path("a"), (time.time() - 100,) * 2)
    index = world.path(".git/index").read_bytes()
    done = run(world, model, "touch b; rm b; cp .git/index /tmp/index; git status; ! cmp .git/index /tmp/index")
    assert done.status == 0 and done.all("exec_end", exit_code=0) and done.all("exec_start", access="overlay")
    assert not done.all("approval_request") and not done.all("landing")
    assert world.path(".git/index").read_bytes() == index


def test_plan_mode_runs_a_command_and_throws_its_changes_away(world, model):
    done = run(world, model, "echo written > made; cat made", "plan")
    assert "written" in told(done) and "thrown away" in told(done) and done.status == 0
    assert not world.exists("made")
    assert "thrown away" in world.exec("touch made", "--mode", "plan", status=0).stderr


@pytest.mark.parametrize("name, reason", [("new.key", "paths.deny"), ("sub/holdfast.policy.json", "sealed"),
                                          (".envrc", "guarded")])
def test_one_protected_path_discards_the_lot_and_exec_says_why(world, model, name, reason):
    world.policy({"paths": {"deny": ["*.key"]}})
    command = f"mkdir sub; echo x > fine; echo {{}} > {name}"
    done = run(world, model, command, "auto")
    assert not done.all("tool_result")[-1]["ok"] and "all discarded" in told(done) and reason in told(done)
    assert reason in world.exec(command, status=126).stderr
    assert not any(world.exists(each) for each in ("fine", "sub", name))


def test_output_never_asks_in_review_and_what_changes_the_ignore_rules_does(world):
    world.commit({".gitignore": "build/\n"})
    world.write("build/a", "mine\n")
    for command in ("echo 1 > build/a", "rm -r build", "mkdir build; echo 2 > build/a; touch build/.envrc"):
        world.exec(command, "--mode", "review", status=0)
    assert world.exec("cat build/a", "--mode", "review").stdout == "2\n"
    for command in ("echo b >> .git/info/exclude; touch b", "echo c >> .gitignore; touch c"):
        assert "needs approval" in world.exec(command, "--mode", "review", status=126).stderr
    assert world.read("build/a") == "mine\n" and not world.exists("build/.envrc")
    assert held(world, "ignored") == ["build"]


def test_the_log_has_every_ignored_file_and_the_clients_only_their_sum(world, model):
    world.commit({".gitignore": "node_modules/\n"})
    done = run(world, model, "mkdir -p node_modules/a; cd node_modules/a; for i in $(seq 2000); do echo $i > $i; done",
               "auto")
    assert len(done.stdout) < 20000 and "2000 ignored files" in told(done)
    assert done.all("landing")[0]["summary"]["ignored"] == [
        {"folder": "node_modules", "added": 2000, "modified": 0, "removed": 0, "own": 0}]
    assert len({line["after"].get("sha256") for line in world.audit("file_change")} - {None}) == 2000


def test_a_commit_shows_as_a_ref_and_a_commit_and_not_as_objects(world, model):
    world.write("a", "one\n")
    model.script(call("shell", command="git add a; git -c user.name=T -c user.email=t@example.invalid commit -qm Fix; "
                                       "git pack-refs --all"), say("Done."))
    shown = world.run(model, "--mode", "auto", output="text", status=0).stderr
    assert "git: branch main" in shown and "Fix" in shown and "its changes landed" in shown and "objects" not in shown
    assert world.git("log", "-1", "--format=%s") == "Fix\n"


def test_a_grant_counts_gits_files_apart_from_those_that_the_request_lists(world, model):
    model.script(call("shell", command="touch a b; git add a b"), say("Done."))
    assert world.run(model, "--mode", "review", status=3).one("approval_request")["grant"].startswith(
        "changes to these 2 files and to the same 1 of git's own files,")


def test_a_secrets_mask_never_lands_over_its_value(world):
    key = "sk-test-0123456789abcdef"
    world.write("settings", f"key={key}\n")
    env = {"HOLDFAST_API_KEY": key}
    shown = world.exec("cat settings", env=env).stdout.strip()
    assert "[masked:" in shown
    assert "in place of the secret" in world.exec(f"echo '{shown} x' > settings", env=env, status=126).stderr
    world.exec(f"echo '{shown}' > notes; echo more >> settings", env=env, status=0)
    assert world.read("settings") == f"key={key}\nmore\n"


def test_direct_mode_asks_first_and_is_shown_everywhere(world, model, start):
    world.configure({"sandbox": "direct", "mode": "review"})
    model.script(call("shell", command="touch made"), say("Finished."))
    screen = start(size=(160, 50))
    screen.send("Go.")
    screen.wait_for("Proposes to run", "(direct)", "review mode · direct", "direct mode")
    screen.answer("y")
    wait_until(lambda: world.exists("made"), "the file")
    assert world.audit("exec_start")[0]["access"] == "direct"
    boundaries = json.loads(world.holdfast("trust", "--json").stdout)["boundaries"]
    assert [each["status"] for each in boundaries if each["id"] == "transactions"] == ["open"]


def test_a_tracked_file_is_never_build_output(world):
    world.commit({"__pycache__/kept": "old", "build/gone": "old"})
    world.commit({".gitignore": "__pycache__/\nbuild/\n"})
    world.path("build/gone").unlink()
    world.exec("echo new >__pycache__/other; echo new >build/other", "--mode", "review", status=0)
    for command in ("echo new >__pycache__/kept", "rm __pycache__/kept", "echo new >build/gone"):
        assert world.exec(command, "--mode", "review").status != 0 and world.audit("approval_request")
    assert world.read("__pycache__/kept") == "old" and not world.exists("build/gone")
    assert held(world, "ignored") == ["__pycache__/other", "build/other"]
