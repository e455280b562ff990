"""Tools and commands all see one draft, the person goes on working beside it, and nothing crosses unseen."""
import os
import subprocess

import pytest

from support import call, say, stall, wait_until
from support.drafts import drafted, held, land, listed

pytestmark = pytest.mark.sandbox

LINES = "".join(f"{number}\n" for number in range(1, 21))


def test_by_default_a_run_asks_nothing_and_leaves_its_work_in_a_draft(world, model):
    world.commit({"a.txt": "old\n", "gone.txt": "needle\n"})
    model.script(call("write_file", path="lib/new.txt", content="needle\n"), call("delete_file", path="gone.txt"),
                 call("shell", command="cat lib/new.txt && ls && echo needle > a.txt"), call("read_file", path="a.txt"),
                 call("search_text", pattern="needle"), call("list_files"), say("Done."))
    run = world.run(model, status=0)
    shell, read, search, names = model.tool_results[2:]
    assert "needle\na.txt\nlib\n" in shell and "needle" in read
    assert search.split() == ["a.txt:1:needle", "lib/new.txt:1:needle"] and names.split() == ["a.txt", "lib/new.txt"]
    assert not run.all("approval_request") and not run.all("file_change") and world.git("status", "-s") == ""
    assert run.result["draft"] == {"id": run.result["session_id"], "files": ["a.txt", "gone.txt", "lib/new.txt"]}
    land(world)
    assert (world.read("a.txt"), world.read("lib/new.txt"), world.exists("gone.txt")) == ("needle\n", "needle\n", False)
    assert listed(world) == [] and list(world.state.glob("drafts/*/*")) == []


def test_scratch_files_that_are_removed_again_leave_nothing(world, model):
    model.script(call("write_file", path="tmp/try.py", content="1\n"), call("shell", command="rm -r tmp"), say("Done."))
    assert "draft" not in world.run(model, status=0).result and listed(world) == []


def test_a_resumed_conversation_has_its_draft_and_another_has_not(world, model):
    model.script(call("write_file", path="a", content="drafted\n"), say("Done."),
                 call("shell", command="cat a"), say("Done."), call("shell", command="cat a"), say("Done."))
    first = world.run(model, status=0).result["session_id"]
    world.run(model, status=0)
    assert "No such file" in model.tool_results[-1]
    world.run(model, "--resume", first, status=0)
    assert "drafted" in model.tool_results[-1]


def save_by_rename(world):
    world.write("a~", LINES.replace("19\n", "mine\n")).rename(world.path("a"))


def save_with_the_same_size_and_time(world):
    status = world.path("a").stat()
    world.write("a", LINES.replace("18\n19\n", "mine\n\n"))
    os.utime(world.path("a"), ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("save", [lambda world: world.write("a", LINES.replace("19\n", "mine\n")), save_by_rename,
                                  save_with_the_same_size_and_time])
def test_the_persons_edit_is_merged_before_the_next_read_and_lands_with_the_drafts(world, model, save):
    world.commit({"a": LINES})
    model.script(call("shell", command="sed -i s/^2$/theirs/ a"), call("read_file", path="a"),
                 lambda request: save(world) and None or call("read_file", path="a"), say("Done."))
    world.run(model, status=0)
    assert "theirs" in model.tool_results[2] and "mine" in model.tool_results[2] and "mine" not in model.tool_results[1]
    land(world)
    assert {"theirs", "mine"} <= set(world.read("a").split())


def test_a_line_that_the_person_has_removed_since_does_not_come_back(world):
    world.commit({"a": LINES})
    world.write("a", LINES + "uncommitted\n")
    drafted(world, "sed -i s/^2$/two/ a")
    world.write("a", LINES)
    land(world)
    assert world.read("a") == LINES.replace("\n2\n", "\ntwo\n")


def test_a_conflict_holds_up_its_file_alone_and_ends_when_the_person_takes_their_edit_back(world):
    world.commit({"a": "base\n", "b": "base\n"})
    drafted(world, "echo theirs | tee a b")
    world.write("a", "mine\n")
    assert held(world, "conflicts") == ["a"] and drafted(world, "cat a") == "theirs\n"
    land(world, status=5)
    land(world, "--only", "b")
    assert (world.read("a"), world.read("b"), held(world)) == ("mine\n", "theirs\n", ["a"])
    world.write("a", "base\n")
    land(world)
    assert world.read("a") == "theirs\n"


def test_a_save_during_a_command_costs_neither_side_its_work(world):
    world.commit({"a": "base\n"})
    run = world.start("exec", "--mode", "draft", "--", "sh", "-c",
                      "echo theirs | tee a b; timeout 20 sh -c 'until ls | grep -q go; do sleep 0.01; done'")
    wait_until(lambda: "theirs" in run.stdout)
    world.write("a", "mine\n")
    world.write("go", "")
    run.wait(0)
    assert (held(world), held(world, "conflicts")) == (["a", "b"], ["a"])
    assert (world.read("a"), drafted(world, "cat a")) == ("mine\n", "theirs\n")


def test_a_file_that_the_person_puts_in_a_removed_folder_shows_and_stays(world):
    world.commit({"old/deep/a": "a", "old/b": "b"})
    drafted(world, "rm -r old")
    world.write("old/deep/mine", "mine")
    assert drafted(world, "find old -type f") == "old/deep/mine\n"
    land(world)
    assert world.read("old/deep/mine") == "mine" and not world.exists("old/b") and not world.exists("old/deep/a")


def test_a_real_folder_that_goes_leaves_no_ghosts(world):
    world.commit({"lib/a": "a", "lib/b": "b"})
    drafted(world, "rm lib/a; echo new > lib/c")
    subprocess.run(["rm", "-r", world.path("lib")], check=True)
    assert drafted(world, "ls lib && rm -r lib && ls") == "c\n" and held(world) == []


def test_a_switch_of_branch_and_back_loses_nothing_even_if_that_branch_has_the_same_change(world, model):
    world.commit({"a": "base\n"})
    world.git("switch", "-qc", "other")
    world.commit({"a": "same\n"})
    world.git("switch", "-q", "main")

    def after(*words):
        return lambda request: world.git(*words) or call("shell", command="cat a")

    model.script(call("shell", command="echo same > a"), after("switch", "-q", "other"), after("switch", "-q", "main"),
                 say("Done."))
    world.run(model, status=0)
    assert "paused" in model.tool_results[1] and "same" in model.tool_results[2] and held(world) == ["a"]


def test_a_new_branch_does_not_pause_the_draft(world, model):
    model.script(call("shell", command="echo new > a"),
                 lambda request: world.git("switch", "-qc", "topic") or call("shell", command="cat a"), say("Done."))
    world.run(model, status=0)
    assert "new" in model.tool_results[1]


@pytest.mark.parametrize("script", ["echo x > secret/new", "echo x > holdfast.policy.json",
                                    "mkdir -p out/deep && echo x > out/deep/holdfast.policy.json"])
def test_a_step_that_touches_a_denied_or_sealed_path_is_thrown_away_at_once(world, script):
    world.commit({".gitignore": "out/\n"})
    world.policy({"paths": {"deny": ["secret/new"]}}, "user")
    drafted(world, f"mkdir secret; echo x > fine; {script}", status=126)
    assert listed(world) == []
    drafted(world, "echo x > fine")
    assert held(world) == ["fine"]


def test_policy_is_judged_again_at_landing_and_masks_what_the_draft_holds(world):
    drafted(world, "echo herring | tee later fine")
    world.policy({"paths": {"deny": ["later"]}}, "user")
    assert drafted(world, "cat later fine", status=1) == "herring\n"
    land(world, status=3)
    assert not world.exists("later") and not world.exists("fine")


def test_a_secret_stays_masked_under_a_draft_and_in_a_folder_that_the_draft_has_removed(world):
    world.commit({"app/main": "m"})
    drafted(world, "rm -r app")
    world.write("app/.env", "swordfish")
    world.write("app/open", "herring")
    assert drafted(world, "cat app/.env app/open", status=1) == "herring"


def test_two_commands_that_change_one_file_do_not_overwrite_each_other(world):
    drafted(world, "echo base > a")
    slow = world.start("exec", "--mode", "draft", "--", "sh", "-c",
                       "echo slow | tee -a a; timeout 20 sh -c 'until ls | grep -q go; do sleep 0.01; done'")
    wait_until(lambda: "slow" in slow.stdout)
    drafted(world, "echo quick >> a")
    assert "a command is running" in land(world, status=None).stderr
    world.write("go", "")
    assert "by another step" in slow.wait(126).stderr and drafted(world, "cat a") == "base\nquick\n"


def test_a_time_alone_never_moves_backwards(world):
    world.commit({"source": "x"})
    before = world.path("source").stat().st_mtime_ns
    world.exec("touch -d 2001-01-01 source", status=0)
    assert world.path("source").stat().st_mtime_ns == before
    world.exec("touch source", status=0)
    assert world.path("source").stat().st_mtime_ns > before


def test_an_interrupted_run_keeps_its_draft(world, model):
    waiting = stall()
    model.script(call("write_file", path="a", content="kept\n"), waiting)
    run = world.start_run(model)
    assert waiting.reached.wait(20)
    run.signal(9)
    run.wait()
    land(world)
    assert world.read("a") == "kept\n"


def test_in_auto_a_step_that_builds_on_a_draft_lands_with_it(world):
    drafted(world, "echo first > a")
    world.exec("cat a > b", status=0)
    assert (world.read("a"), world.read("b"), listed(world)) == ("first\n", "first\n", [])


def test_a_folders_mode_can_be_set_back_to_the_real_ones(world):
    world.commit({"folder/a": ""})
    world.path("folder").chmod(0o755)
    drafted(world, "chmod 700 folder")
    drafted(world, "chmod 755 folder")
    assert drafted(world, "stat -c %a folder") == "755\n" and held(world) == []


@pytest.mark.parametrize("move", [("switch", "-qc", "topic"), ("branch", "-m", "topic"), ("switch", "-q", "--detach")])
@pytest.mark.parametrize("merged_first", [False, True])
def test_the_persons_commit_and_then_a_new_name_for_it_does_not_pause_the_draft(world, model, move, merged_first):
    def commit(_):
        world.commit({"a": LINES + "mine\n"})
        return call("shell", command="true") if merged_first else switch(_)

    def switch(_):
        world.git(*move)
        return call("shell", command="sed -n '1p;$p' a")

    world.commit({"a": LINES})
    model.script(call("shell", command="sed -i 1s/^/agent/ a"), commit, *[switch] * merged_first, say("Done."))
    world.run(model, status=0)
    assert model.tool_results[-1].startswith("agent1\nmine\n")


def test_a_switch_that_one_run_saw_half_done_is_taken_back_by_the_next(world):
    """The two plumbing commands are the halves of `git switch`. Pruning must keep the base that comes back."""
    world.configure({"undo": {"maxBytes": 0}})
    world.commit({"a": LINES, "gone": "", "kept": ""})
    world.git("switch", "-qc", "other")
    world.path("gone").unlink()
    world.commit({"a": "agent" + LINES})
    world.git("switch", "-q", "main")
    drafted(world, "sed -i 1s/^/agent/ a; rm gone; echo x > kept")
    world.git("read-tree", "-mu", "main", "other")
    drafted(world, "echo y > kept")
    assert held(world) == ["kept"]

    world.git("symbolic-ref", "HEAD", "refs/heads/other")

    assert held(world) == ["a", "gone", "kept"] and "paused" in listed(world)[0]
    world.git("switch", "-q", "main")
    world.commit({"a": LINES + "mine\n"})
    land(world)
    assert world.read("a") == f"agent{LINES}mine\n" and not world.exists("gone")
