"""Git work that outlasts what it began on: a job's, and a merge or rebase under which the person commits."""
import shutil

import pytest

from support import stall, wait_until
from support.drafts import held, land, listed
from test_draft_git import CONFLICT, LINES, assert_sound, outside, project, step, subjects  # noqa: F401
from test_job_mirror import STOP, play, serve, shell
from test_job_recovery import begin, kill
from test_jobs import after, output, start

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


def test_a_merged_version_is_not_said_to_lie_beside_the_file_also_if_that_name_was_taken(world, model):
    world.commit({"a.job-1": "older\n"})
    finish(world, model, "stop", "true", "sed -i 2s/.*/job/ a; git commit -qam Job",
           lambda: outside(world, "sed -i 15s/.*/mine/ a; git commit -qam Mine"))
    assert "the two were merged: a" in model.tool_results[-1] and "beside" not in model.tool_results[-1]
    assert held(world) == ["a"]


def wipe(world, model, commit, script, mode="draft"):
    """Has a job run its script once its files have followed a commit of the person's, or one of the agent's."""
    def signal():
        outside(world, "touch go")

    outside(world, "echo go >> .git/info/exclude")
    committing = after(lambda: outside(world, commit), shell("true")) if isinstance(commit, str) else commit
    play(world, model, mode, start(f"until ls | grep -qx go; do sleep 0.05; done; {script}; echo up; sleep 600"),
         committing, after(signal, output(wait_s=30)), STOP)


@pytest.mark.parametrize("change", ["sed -i 15s/.*/mine/ a", "git rm -q d/e/f", "echo mine > c; git add c",
                                    "chmod +x a", "git mv a c", "ln -sf b link", "truncate -s 5M a"])
@pytest.mark.parametrize("mode", ["draft", "auto"])
def test_a_jobs_reset_does_not_revert_what_the_person_committed_meanwhile(world, model, change, mode):
    outside(world, "mkdir -p d/e; echo f > d/e/f; ln -s a link; git add -A; git commit -qm Start")
    wipe(world, model, f"{change}; git commit -qam Mine", "git reset -q --hard; git clean -qf; echo j > j", mode)
    assert "so that was restored" in model.tool_results[-1]
    if mode == "draft":
        assert held(world) == ["j"]
        land(world)
    assert world.git("status", "--short") == "?? j\n" and world.path("d").exists() != ("rm" in change)


def test_a_jobs_reset_does_not_revert_the_agents_commit_and_its_own_edit_stays(world, model):
    wipe(world, model, shell("sed -i 15s/.*/agent/ a; git commit -qam Agent"),
         "git checkout -q .; sed -i 2s/.*/job/ a")
    land(world)
    assert subjects(world) == ["Agent"] and world.git("diff", "-U0").splitlines()[-2:] == ["-1", "+job"]
    assert "agent\n" in world.read("a")


def test_a_job_that_only_builds_on_a_commit_is_left_alone_and_can_discard_an_uncommitted_edit(world, model):
    wipe(world, model, "sed -i 15s/.*/mine/ a; git commit -qam Mine; echo edit >> b",
         "git checkout -q b; echo job >> a")
    assert "restored" not in model.tool_results[-1]
    land(world)
    assert world.git("diff", "--numstat") == "1\t0\ta\n"


@pytest.mark.parametrize("form", [
    "echo 'a text eol=crlf' > .gitattributes",
    pytest.param("git lfs install; git lfs track a",
                 marks=pytest.mark.skipif(not shutil.which("git-lfs"), reason="no LFS"))])
@pytest.mark.parametrize("wiper", ["job", "rebase"])
def test_a_commit_is_restored_where_git_stores_a_file_in_another_form(world, model, form, wiper):
    outside(world, f"{form}; git add -A; git add --renormalize .; git commit -qm Form")
    outside(world, "rm a .gitattributes; git checkout -q .")
    mine = "sed -i 15s/^/mine/ a; git commit -qam Mine"
    if wiper == "job":
        wipe(world, model, mine, "git reset -q --hard")
    else:
        outside(world, "git switch -qc side; echo side > b; git commit -qam Side; git switch -q main; "
                       "echo main > b; git commit -qam Main")
        step(world, "! git rebase side")
        outside(world, mine)
        step(world, "git rebase --abort")
    assert step(world, "grep -c mine a").stdout == "1\n"
    assert held(world) == []


def test_dropping_the_git_changes_of_a_rebase_brings_the_persons_commit_back(world):
    outside(world, CONFLICT)
    step(world, "! git rebase side")
    outside(world, "echo mine >> b; git commit -qam Mine")
    step(world, "git checkout -q b")
    world.holdfast("drafts", "drop", "--yes", "--only", ".git", status=0)
    assert step(world, "tail -1 b").stdout == "mine\n" and held(world) == ["a"]


@pytest.mark.parametrize("conversation", [False, True])
def test_a_drafts_step_can_be_undone_after_its_folder_is_renamed(world, model, conversation):
    step(world, "echo one > c")
    if conversation:
        play(world, model, "draft", shell("echo two > d"))
    else:
        step(world, "echo two > d")
    world.workspace = world.workspace.rename(world.root / "renamed")
    world.holdfast("undo", status=0)
    assert held(world) == ["c"]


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


@pytest.mark.parametrize("change", ["git mv d e", "git rm -qr d", "git rm -qr d; echo mine > d; git add d",
                                    "git rm -q b; mkdir b; echo mine > b/x; git add b"])
def test_nothing_is_left_of_a_folder_or_a_file_that_the_persons_commit_took_away_in_mid_rebase(world, change):
    outside(world, f"mkdir -p d/inner; echo f > d/inner/f; git add d; git commit -qm Folder; {CONFLICT}")
    step(world, "! git rebase side")
    outside(world, f"{change}; git commit -qam Mine")
    step(world, "git clean -qfd; git rebase --abort")
    listing = "find . -name .git -prune -o -printf '%y %p\\n' | sort"
    assert step(world, listing).stdout == outside(world, listing) and held(world) == []


FILTER = ("git config filter.coded.clean 'tr 0-9 A-J'; git config filter.coded.smudge 'tr A-J 0-9'; "
          "echo 'a filter=coded' > .gitattributes; git add -A; git add --renormalize .; git commit -qm Form")


@pytest.mark.parametrize("mode", ["draft", "auto"])
def test_a_jobs_version_goes_beside_a_committed_file_whose_base_a_filter_hides(world, model, mode):
    outside(world, FILTER)
    world.commit({"a.job-1": "older\n"})
    wipe(world, model, "sed -i 15s/^/mine/ a; git commit -qam Mine", "git reset -q --hard; echo job >> a", mode)
    assert "the job's version is beside it: a.job-1-2" in model.tool_results[-1]
    if mode == "draft":
        land(world)
    assert world.git("status", "--short") == "?? a.job-1-2\n" and world.read("a.job-1-2") == LINES + "job\n"


@pytest.mark.parametrize("form", ["true", "echo 'a text eol=crlf' > .gitattributes; rm a; git checkout -q a"])
def test_a_job_can_rewrite_the_line_that_was_committed_while_it_ran(world, model, form):
    outside(world, form)
    wipe(world, model, "sed -i 15s/^/mine/ a; git commit -qam Mine", "sed -i s/mine/job/ a; git tag v1")
    land(world)
    assert "job14" in world.read("a") and not world.exists("a.job-1")


def test_an_aborted_rebase_is_in_conflict_with_a_commit_whose_base_a_filter_hides(world):
    outside(world, f"{FILTER}; git switch -qc side; echo side > b; git commit -qam Side; git switch -q main; "
                   "echo main > b; git commit -qam Main")
    step(world, "! git rebase side")
    outside(world, "sed -i 15s/^/mine/ a; git commit -qam Mine")
    step(world, "git rebase --abort")
    assert "conflict: a" in world.holdfast("drafts", status=0).stdout
    land(world, status=5)
    assert world.git("status", "--short") == ""


def test_a_job_that_switches_branch_while_the_agent_commits_keeps_its_work(world, model):
    outside(world, "git branch side")
    wipe(world, model, shell("echo agent >> b; git commit -qam Agent"),
         "git switch -q side; echo job > j; git add j; git commit -qm Job j")
    land(world)
    assert subjects(world, "side") == ["Job"] and subjects(world, "main") == ["Agent"]
