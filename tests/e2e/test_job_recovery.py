"""What a job wrote outlasts the death of its run: the next start has it judged, and puts it in the job's draft."""
import fcntl
import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, call, say, stall, wait_until
from support.drafts import held, land, listed
from support.programs import descendants, has_ended, process_of
from test_job_mirror import describe, edit, end_in_review, enter_linked_tree, serve, shell, text_in_mirror
from test_jobs import after, make_large

pytestmark = pytest.mark.sandbox

WORK = "echo job >> a.txt; mv old.txt new.txt; rm -r gone; mkdir made out; echo x | tee made/file out/built big/own"
COMMIT = "echo job > own; git add own; git commit -qm 'By the job'"
SOURCE = ["a.txt", "gone/file", "made/file", "new.txt", "old.txt"]


def prepare(world):
    make_large(world, "big")
    world.commit({".gitignore": "big/\nout/\n", "a.txt": "one\n", "old.txt": "moved\n", "gone/file": ""})


def begin(world, model, script, *steps, mode="draft"):
    pause = stall()
    model.script(*serve(script), *steps, pause)
    run = world.start_run(model, "--mode", mode)
    wait_until(pause.reached.is_set)
    return run


def kill(run):
    processes = descendants(run.process.pid)
    run.signal(signal.SIGKILL)
    run.wait()
    wait_until(lambda: all(map(has_ended, processes)), "the end of its workers")


def leftovers(world):
    world.holdfast("drafts", status=0)
    return os.listdir(world.state / "scratch")


def cut_short_until_recovered(world, name, fault):
    """Starts again and again, with the fault at an ever later call. Returns the number of starts."""
    log = world.root / "strace"
    for number in itertools.count(1):
        assert number < 200, world.holdfast("drafts").stderr
        world.start("-f", "-o", log, f"--trace={name}", f"--inject={name}:{fault}:when={number}", PROGRAM, "drafts",
                    program="strace").wait()
        if not any(world.state.glob("scratch/*/jobs/*")):
            return number


def check_landed(world):
    land(world, "--with", "out", "--with", "big")
    assert (world.read("a.txt"), world.read("new.txt")) == ("one\njob\n", "moved\n")
    assert [world.read(name) for name in ("made/file", "out/built", "big/own")] == ["x\n"] * 3
    assert not world.exists("old.txt") and not world.exists("gone")


@pytest.mark.parametrize("mode", ["draft", "review", "auto"])
def test_after_a_kill_the_next_start_puts_the_jobs_work_in_its_draft(world, model, mode):
    prepare(world)
    before = describe(world.workspace)
    run = begin(world, model, WORK, mode=mode)
    kill(run)

    told = world.exec("true", status=0).stderr

    [draft] = listed(world)
    assert f"job 1. That is now in the draft {draft['id']}" in told and "Left out" not in told
    assert describe(world.workspace) == before
    assert (draft["id"], draft["files"]) == (run.one("run_start")["session_id"], SOURCE)
    assert leftovers(world) == []
    check_landed(world)


def test_it_is_recorded_can_be_undone_and_is_seen_by_the_resumed_conversation(world, model):
    kill(begin(world, model, "echo job > made"))
    model.script(shell("cat made"), say("Done."))

    world.run(model, "--continue", status=0)

    assert model.tool_results[-1].startswith("job\n") and world.audit("draft_change", path="made")
    world.holdfast("undo", status=0)
    assert held(world) == []


def test_what_others_changed_before_or_after_the_kill_is_not_taken_for_the_jobs(world, model):
    world.commit({name: "one\n" for name in ("agents", "early", "late", "both", "contested", "removed", "dropped")})
    run = begin(world, model, "echo job | tee both contested", edit("agents", "one", "agent"))
    for name in ("early", "contested", "added"):
        world.write(name, "mine\n")
        wait_until(lambda: text_in_mirror(world, name) == "mine\n")
    world.path("removed").unlink()
    wait_until(lambda: not text_in_mirror(world, "removed"))
    kill(run)
    for name in ("early", "late", "both", "removed"):
        world.write(name, "later\n")
    world.path("added").unlink()
    world.path("dropped").unlink()

    land(world)

    assert {name: content for name, (content, _) in describe(world.workspace).items()} == {
        "agents": "agent\n", "early": "later\n", "late": "later\n", "removed": "later\n", "both": "later\n",
        "both.job-1": "job\n", "contested": "mine\n", "contested.job-1": "job\n"}


@pytest.mark.parametrize("linked", [False, True])
def test_its_commits_and_index_are_recovered_beside_the_drafts_and_the_persons(world, model, linked):
    world.commit({"a.txt": "one\n"})
    if linked:
        enter_linked_tree(world)
    kill(begin(world, model, f"{COMMIT}; echo x > staged; git add staged",
               shell("echo x > later; git add later; git commit -qm Later")))
    world.write("a.txt", "mine\n")
    world.git("commit", "-qam", "Mine")

    land(world)

    assert world.git("log", "-3", "--format=%s") == "By the job\nLater\nMine\n"
    assert world.git("status", "--short") == "A  staged\n" and leftovers(world) == []


def test_in_auto_a_recovered_commit_waits_with_its_files(world, model):
    kill(begin(world, model, COMMIT, mode="auto"))
    model.script(shell("echo x > later"), say("Done."))
    world.run(model, "--continue", "--mode", "auto", status=0)
    assert world.exists("later") and held(world) == ["own"] and "By the job" not in world.git("log")
    land(world)
    assert world.git("show", "HEAD:own") == "job\n"


def test_a_recovered_commit_is_judged(world, model):
    world.policy({"paths": {"deny": ["private"]}}, layer="user")
    kill(begin(world, model, "echo x > private; git add private; git commit -qm Private; rm private"))
    assert listed(world) == [] and world.audit("policy_violation") and leftovers(world) == []


def test_torn_files_of_git_do_not_cost_it_the_rest(world, model):
    kill(begin(world, model, f"{COMMIT}; : > .git/index"))
    assert "without its git changes" in world.holdfast("drafts", status=0).stderr
    land(world)
    assert world.git("status", "--short") == "?? own\n"


@pytest.mark.parametrize("name", ["renameat", "unlink"])
def test_a_commit_is_recovered_once_however_often_that_is_cut_short(world, model, name):
    kill(begin(world, model, COMMIT))
    assert cut_short_until_recovered(world, name, "signal=KILL") > 1
    land(world)
    assert world.git("log", "--format=%s") == "By the job\nSet up\n" and world.git("status", "--short") == ""


def test_a_running_job_and_one_of_another_workspace_are_left_alone(world, model):
    run = begin(world, model, "echo job > made")
    assert listed(world) == []
    kill(run)
    other = world.write(world.root / "other/file", "").parent
    subprocess.run(["git", "init", "-q", other], check=True)
    assert "job" not in world.holdfast("drafts", cwd=other, status=0).stderr
    assert "job" not in world.exec("true", "--mode", "plan", status=0).stderr
    assert held(world) == ["made"]


@pytest.mark.parametrize("script, mode", [("echo x > made", "plan"), ("true", "draft"),
                                          ("echo x > made; mkdir private; echo x > private/a", "draft")])
def test_nothing_is_recovered_that_would_not_have_been_kept(world, model, script, mode):
    world.policy({"paths": {"deny": ["private/**"]}}, layer="user")
    kill(begin(world, model, script, mode=mode))
    world.holdfast("drafts", status=0)
    assert bool(world.audit("policy_violation")) == ("private" in script)
    assert listed(world) == [] and leftovers(world) == []


@pytest.mark.parametrize("new", [True, False])
def test_a_secret_without_a_mask_in_a_shared_folder_discards_it(world, model, new):
    make_large(world, "big")
    world.write("big/.env", "TOKEN=made-up")
    kill(begin(world, model, "echo x > made"))
    world.write("big/inner/.env" if new else ".env", "TOKEN=made-up")
    told = world.holdfast("drafts", status=0).stderr
    assert ("big/inner/.env may have come within its reach" in told) == new
    assert held(world) == ([] if new else ["made"]) and leftovers(world) == []


def test_a_damaged_log_is_named_and_kept_and_a_torn_last_note_is_passed_over(world, model):
    kill(begin(world, model, "echo x > made"))
    [log] = world.state.glob("scratch/*/jobs/1")
    whole = log.read_bytes()
    log.write_bytes(whole + b"2:?x")
    assert f"its log is damaged. The next start tries again, unless you remove {log}" in \
        world.holdfast("drafts", status=0).stderr
    log.write_bytes(whole + b"40:r1 0 4")
    assert held(world) == ["made"]


@pytest.mark.parametrize("worker", ["holdfast-tree", "holdfast-launcher"])
def test_it_outlasts_the_death_of_a_worker_too(world, model, worker):
    run = begin(world, model, "echo x > made")
    os.kill(process_of(run.process.pid, worker), signal.SIGKILL)
    run.wait_for("exec_end", job=1)
    run.signal(signal.SIGTERM)
    run.wait()
    assert held(world) == ["made"]


@pytest.mark.parametrize("answer", [None, "n"])
def test_a_request_that_is_unanswered_when_the_person_quits_is_recovered(world, model, terminal, answer):
    screen = end_in_review(world, model, terminal, "echo x > made")
    if answer:
        screen.answer(answer)
        wait_until(lambda: world.audit("landing"))
    processes = descendants(int(screen.query("pane_pid")))

    screen.close()

    wait_until(lambda: all(map(has_ended, processes)))
    assert held(world) == ([] if answer else ["made"]) and not world.exists("made")


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("name", ["renameat", "mknodat", "linkat", "mkdirat"])
def test_a_recovery_that_is_cut_short_again_and_again_loses_nothing(world, model, name, fault):
    prepare(world)
    kill(begin(world, model, WORK))
    assert cut_short_until_recovered(world, name, fault) > 1 and held(world) == SOURCE
    check_landed(world)


def test_a_file_that_the_person_touches_between_two_tries_is_not_taken_for_removed(world, model):
    world.commit({"a.txt": "one\n", "z.txt": "one\n"})
    kill(begin(world, model, "echo job | tee a.txt z.txt"))
    world.start("-f", "-o", world.root / "strace", "--inject=renameat:error=ENOSPC:when=2", PROGRAM, "drafts",
                program="strace").wait()
    assert not any(world.state.glob("scratch/*/mirror-*/copy/a.txt")) and any(world.state.glob("scratch/*/jobs/1"))
    world.path("a.txt").touch()

    land(world)

    assert [world.read(name) for name in ("a.txt", "a.txt.job-1", "z.txt")] == ["one\n", "job\n", "job\n"]


def test_a_repository_that_the_job_made_outlasts_a_recovery_that_fails_late(world, model):
    kill(begin(world, model, "git init -q inner; cd inner; echo x > made; git add .; git commit -qm Inner"))
    (world.state / "drafts").chmod(0o500)
    assert "Permission denied" in world.holdfast("drafts", "--json").stderr
    (world.state / "drafts").chmod(0o700)
    land(world, "--with", "inner/.git")
    assert world.git("-C", "inner", "show", "HEAD:made") == "x\n"


def test_auto_does_not_land_it_and_the_resumed_screen_says_what_happened(world, model, terminal):
    world.commit({".gitignore": "out/\n"})
    kill(begin(world, model, "mkdir out; echo half | tee cut out/cut", shell("mkdir out; echo x > out/built")))
    model.script(shell("echo x > later"), say("Done."))
    screen = terminal(*model.flags, "--mode", "auto", "--continue")
    screen.wait_for("Resumed conversation", "An earlier run stopped")
    screen.send("go on")
    screen.wait_for("Done.", "Ready")
    assert world.exists("later") and not world.exists("cut") and held(world) == ["cut"]
    assert not world.exists("out/cut")
    screen.send("/undo")
    wait_until(lambda: not world.exists("later"), screen.screen)
    screen.wait_for("Undid")
    screen.send("/undo")
    wait_until(lambda: held(world) == [], screen.screen)


def test_undo_after_a_kill_takes_back_the_last_step_and_not_the_recovery(world, model):
    kill(begin(world, model, "echo job > made", shell("echo x > landed"), mode="auto"))
    world.holdfast("undo", status=0)
    assert not world.exists("landed") and held(world) == ["made"]


def test_a_secret_that_the_draft_covers_in_a_shared_folder_is_no_obstacle(world, model):
    make_large(world, "big")
    pause = stall()
    model.script(shell("mkdir big/new; echo x > big/new/a"),
                 after(lambda: world.write("big/new/.env", "TOKEN=made-up"), shell("true")),
                 *serve("echo x > made"), pause)
    run = world.start_run(model)
    wait_until(pause.reached.is_set)
    kill(run)
    assert held(world) == ["made"]


@pytest.mark.parametrize("ending", ["killed", "stopped"])
def test_a_draft_stays_paused_when_a_jobs_work_comes_in_on_another_branch(world, model, ending):
    world.commit({"a.txt": "one\n"})
    world.git("switch", "-qc", "other")
    world.commit({"a.txt": "two\n"})
    world.git("switch", "-q", "-")
    if ending == "killed":
        kill(begin(world, model, "echo x > made", shell("echo two > a.txt")))
        world.git("switch", "-q", "other")
    else:
        model.script(*serve("echo x > made"), shell("echo two > a.txt"),
                     after(lambda: world.git("switch", "-q", "other"), call("job", id=1, action="stop")), say("Done."))
        world.run(model, status=0)
    [draft] = listed(world)
    assert draft["paused"] and draft["files"] == ["a.txt", "made"]


def test_recovery_waits_for_the_lock_that_the_jobs_worker_holds(world, model):
    def is_locked(path):
        return f":{path.stat().st_ino} " in Path("/proc/locks").read_text()

    run = begin(world, model, "echo x > made")
    [log] = world.state.glob("scratch/*/jobs/1")
    assert is_locked(log)
    kill(run)
    with open(log) as worker:
        fcntl.flock(worker, fcntl.LOCK_EX)
        later = world.start("drafts")
        wait_until(lambda: world.audit("run_start", command="drafts") and is_locked(log.parent.parent))
        assert later.status is None and log.exists()
    assert "made" in later.wait(0).stdout


def test_a_log_that_has_been_written_anew_recovers_the_same(world, model):
    names = [f"{number:0200}" for number in range(300)]
    world.commit({"contested": "one\n"})
    run = begin(world, model, "echo job | tee made contested")
    [log] = world.state.glob("scratch/*/jobs/1")
    os.link(log, world.root / "first")
    for text in map(str, range(12)):
        for name in ["contested", *names]:
            world.write(name, text)
        wait_until(lambda: all(text_in_mirror(world, name) == text for name in names[-2:]))
    wait_until(lambda: not log.samefile(world.root / "first"))
    kill(run)
    for name in names:
        world.write(name, "later")
    assert held(world) == ["contested.job-1", "made"]


def test_a_job_that_was_seen_exposed_is_not_recovered_though_the_secret_has_gone(world, model):
    make_large(world, "big")
    run = begin(world, model, "echo x > made")
    run.signal(signal.SIGSTOP)
    secret = world.write("big/.env", "TOKEN=made-up")
    wait_until(lambda: not any(world.state.glob("scratch/*/jobs/1")))
    kill(run)
    secret.unlink()
    assert listed(world) == []


def test_a_landing_of_a_jobs_work_that_meets_a_full_disk_leaves_all_of_it_for_the_next_start(world, model):
    prepare(world)
    before = describe(world.workspace)
    model.script(*serve(WORK), call("job", id=1, action="stop"), say("Done."))

    world.start("-f", "-o", world.root / "strace", "--trace=renameat2", "--inject=renameat2:error=ENOSPC:when=3",
                PROGRAM, "run", *model.flags, "--mode", "auto", "go", program="strace").wait()

    assert "wait for Holdfast's next start" in model.tool_results[-1] and describe(world.workspace) == before
    land(world, "--with", "out", "--with", "big")
    assert "one\njob\n" in [path.read_text() for path in world.workspace.glob("a.txt*")]
    assert [world.read(name) for name in ("made/file", "out/built", "big/own")] == ["x\n"] * 3
