"""Git work that outlasts what it began on: a job's, and a merge or rebase under which the person commits."""
import pytest

from support import stall, wait_until
from support.drafts import held, land, listed
from test_draft_git import CONFLICT, LINES, assert_sound, outside, project, step, subjects  # noqa: F401
from test_job_mirror import STOP, play, serve, shell
from test_job_recovery import begin, kill
from test_jobs import after

pytestmark = pytest.mark.sandbox

JOB = ("echo j > j; git add j; git commit -qm Job j; git switch -qc result; echo r > r; git add r; "
       "git commit -qm Result r; git switch -q main; git tag v1")


def finish(world, model, ending, before, script, meanwhile, mode="draft"):
    """Has a job do its work, and end only after the test has done something."""
    if ending == "stop":
        return play(world, model, mode, shell(before), *serve(script), after(meanwhile, STOP))
    pause = stall()
    model.script(shell(before), *serve(script), pause)
    run = world.start_run(model, "--mode", mode)
    wait_until(pause.reached.is_set)
    meanwhile()
    kill(run)
    return None


@pytest.mark.parametrize("ending", ["stop", "kill"])
@pytest.mark.parametrize("fate, history", [("land", ["Job", "Agent", "Mine"]), ("drop", ["Job", "Mine"])])
def test_a_jobs_git_work_outlasts_the_commit_that_it_began_on(world, model, ending, fate, history):
    def meanwhile():
        outside(world, "echo mine >> b; git commit -qam Mine")
        world.holdfast("drafts", fate, "--yes", status=0)

    finish(world, model, ending, "echo agent >> a; git commit -qam Agent", JOB, meanwhile)
    land(world)
    assert subjects(world) == history and subjects(world, "v1") == ["Job", "Agent"]
    assert world.git("show", "result:r") == "r\n" and world.git("status", "--short") == ""
    assert_sound(world)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_jobs_git_work_outlasts_what_the_person_prunes(world, model, ending):
    outside(world, "echo first > w; git add w")
    finish(world, model, ending, "true", "git stash -q",
           lambda: outside(world, "echo second > w; git add w; git gc -q --prune=now"))
    land(world)
    assert world.git("show", "stash:w") == "first\n" and world.read("w") == "second\n"
    assert_sound(world)


@pytest.mark.parametrize("ending, mode", [("stop", "draft"), ("stop", "auto"), ("kill", "draft")])
def test_a_file_that_a_job_committed_is_merged_as_its_commit_is(world, model, ending, mode):
    finish(world, model, ending, "true", "sed -i 2s/.*/job/ a; chmod +x a; git commit -qam Job",
           lambda: outside(world, "sed -i 15s/.*/mine/ a; git commit -qam Mine"), mode)
    if mode == "draft":
        land(world)
    assert subjects(world) == ["Job", "Mine"] and world.git("status", "--short") == ""
    assert "job\n" in world.read("a") and "mine\n" in world.read("a")


def test_one_that_does_not_merge_stays_beside_the_persons(world, model):
    finish(world, model, "stop", "true", "sed -i 2s/.*/job/ a; git commit -qam Job",
           lambda: outside(world, "sed -i 2s/.*/mine/ a; git commit -qam Mine"))
    land(world)
    assert subjects(world) == ["Mine"] and subjects(world, "main-draft") == ["Job"]
    assert world.git("status", "--short") == "?? a.job-1\n" and "job\n" in world.read("a.job-1")


def test_a_job_follows_its_folder_when_that_is_renamed_after_the_kill(world, model):
    kill(begin(world, model, JOB, shell("echo agent >> a")))
    world.workspace = world.workspace.rename(world.root / "renamed")
    assert [draft["files"] for draft in listed(world)] == [["a", "j"]]
    land(world)
    assert subjects(world) == ["Job"]


@pytest.mark.parametrize("verb", ["rebase", "merge"])
def test_the_files_of_the_drafts_operation_wait_with_it(world, verb):
    outside(world, f"{CONFLICT}; echo unsaved >> b")
    step(world, f"! git {verb} --autostash side")
    outside(world, "echo mine > c; git add c; git commit -qm Mine c")
    assert f"the draft's {verb} must be finished or aborted first" in land(world, status=5).stderr
    assert world.git("status", "--short") == " M b\n" and world.read("b") == LINES + "unsaved\n"
    step(world, f"git {verb} --abort")
    assert held(world) == []


@pytest.mark.parametrize("change", ["sed -i 15s/.*/mine/ b", "git rm -q b", "echo mine > c; git add c", "chmod +x b"])
@pytest.mark.parametrize("own", [False, True])
def test_aborting_the_drafts_rebase_does_not_revert_what_the_person_committed_meanwhile(world, change, own):
    outside(world, CONFLICT)
    own = own and "rm" not in change
    if own:
        step(world, "sed -i 2s/.*/agent/ b; git commit -qam Agent")
    step(world, "! git rebase side")
    outside(world, f"{change}; git commit -qam Mine")
    step(world, "git clean -qf; git rebase --abort")
    assert held(world) == ["b"] * own
    if own:
        land(world)
    assert subjects(world) == ["Agent"] * own + ["Mine", "Main"] and world.git("status", "--short") == ""


def test_a_file_that_was_restored_to_go_on_with_the_rebase_gets_the_persons_commit_back(world):
    outside(world, CONFLICT)
    step(world, "! git rebase side")
    outside(world, "echo mine >> b; git commit -qam Mine")
    assert "looks uncommitted here" in step(world, "git checkout -q b; echo both > a; git add a").stderr
    assert step(world, "GIT_EDITOR=true git rebase --continue >&2; git status -s").stdout == ""
    assert step(world, "tail -1 b").stdout == "mine\n" and held(world) == ["a"]
