"""The process that reads the workspace: what its death costs, what a new one keeps, and when it exits."""
import os
import shutil
import signal
import sys

import pytest

from support import call, mcp_setup, say, wait_until
from support.programs import has_ended, parent_of, process_of, running
from test_context import skill
from test_jobs import after, output, start

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found through /proc")


class Run:
    """A run whose model does something to the machine between its steps."""

    def __init__(self, world, model):
        self.world, self.model, self.process = world, model, None

    def worker(self):
        wait_until(lambda: self.process)
        return process_of(self.process.pid, "holdfast-tree")

    def kill(self):
        worker = self.worker()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not os.path.exists(f"/proc/{worker}"))

    def play(self, *steps):
        self.process = self.world.start_run(self.model.script(*steps, say("Done.")), "--mode", "auto")
        return self.process.wait(status=0)


def test_a_death_during_a_call_costs_that_call_alone(world, model):
    world.commit({"a": "kept"})
    # Git waits for ever to open this.
    world.path(".git/index").unlink()
    os.mkfifo(world.path(".git/index"))
    run = Run(world, model)
    run.process = world.start_run(model.script(call("git_status"), call("read_file", path="a"), say("Done.")))
    run.process.wait_for("decision", tool="git_status")
    reader = process_of(run.worker(), "holdfast-git")
    run.kill()
    run.process.wait(status=0)
    assert "the workspace process ended unexpectedly" in model.tool_results[0] and "kept" in model.tool_results[1]
    wait_until(lambda: has_ended(reader))


def plant_secrets(world):
    """A tracked dotenv file, which is shown, beside an untracked one and a denied file, which are not."""
    world.commit({"old/.env": "tracked"})
    world.write("new/.env", "made-up-secret")
    world.policy({"paths": {"deny": ["vault"]}})
    world.write("vault", "made-up-secret")


@pytest.mark.sandbox
def test_a_new_worker_keeps_the_rules_and_does_not_learn_what_git_tracks_again(world, model):
    plant_secrets(world)
    run = Run(world, model)

    def track_and_kill():
        world.git("add", "-f", "new/.env")
        run.kill()

    run.play(call("read_file", path="old/.env"), after(track_and_kill, call("read_file", path="new/.env")),
             call("search_text", pattern="secret|tracked"), call("shell", command="cat vault new/.env; echo x > made"))
    assert "old/.env:1:tracked" in model.tool_results[2] and not model.saw("made-up-secret")
    assert world.read("made") == "x\n"


def test_a_new_worker_refuses_another_folder_under_the_same_name(world, model):
    world.commit({"a": "first"})
    run = Run(world, model)
    project = world.workspace
    aside = project.with_name("aside")

    def replace():
        project.rename(aside)
        project.mkdir()
        (project / "a").write_text("second")
        run.kill()

    def put_back():
        (project / "a").unlink()
        aside.rename(project)
        wait_until(lambda: not running(run.process.pid, "holdfast-tree"))

    read = call("read_file", path="a")
    run.play(after(replace, read), after(put_back, read))
    assert "moved, removed or replaced" in model.tool_results[0] and "first" in model.tool_results[1]


def test_a_git_setting_that_the_person_changes_during_a_run_is_used(world, model):
    world.commit({"a": "x"})
    world.write("notes.tmp", "x")
    (world.outside / "ignore").write_text("*.tmp\n")
    status = call("git_status")
    change = after(lambda: world.git("config", "--file", world.home / ".gitconfig", "core.excludesFile",
                                     world.outside / "ignore"), status)
    Run(world, model).play(status, change)
    assert "notes.tmp" in model.tool_results[0] and "No changes." in model.tool_results[1]


def set_globally(world, key, value):
    world.git("config", "--file", world.home / ".gitconfig", key, value)


def ignore_globally(world, pattern):
    """Replaces both files, as git and editors do."""
    (world.outside / "new").write_text(f"{pattern}\n")
    (world.outside / "new").rename(world.outside / "ignore")
    set_globally(world, "core.excludesFile", world.outside / "ignore")


beside_a_job_or_not = pytest.mark.parametrize(
    "first", [call("read_file", path="a"), pytest.param(start("sleep 600"), marks=pytest.mark.sandbox)],
    ids=["alone", "job"])


@beside_a_job_or_not
@pytest.mark.parametrize("walk", [call("list_files"), call("search_text", pattern="needle")], ids=["list", "search"])
def test_a_walk_right_after_each_change_of_the_global_config_still_ignores_what_git_does(world, model, first, walk):
    world.commit({"a": "needle"})
    world.write("private.notes", "needle")
    world.write("plain.txt", "needle")
    ignore_globally(world, "*.notes")
    steps = [after(lambda key=key: set_globally(world, key, "status"), walk) for key in ("alias.a", "alias.b")]
    Run(world, model).play(first, *steps)
    assert ["plain.txt" in each for each in model.tool_results[1:]] == [True, True] and not model.saw("private.notes")


@beside_a_job_or_not
def test_a_skill_whose_folder_is_replaced_within_a_turn_is_read_anew(world, model, first):
    world.commit({"a": "x"})
    folder = world.home / ".agents/skills/mine"
    world.write(folder / "SKILL.md", skill("mine", "First body."))

    def replace():
        shutil.rmtree(folder)
        world.write(folder / "SKILL.md", skill("mine", "Second body."))

    Run(world, model).play(first, after(replace, call("read_skill", name="mine")))
    assert "Second body." in model.tool_results[1]


def test_a_file_that_no_worker_may_open_has_none_replaced(world, model):
    world.commit({"a": "x"})
    world.write(world.outside / "text", skill("mine", "Body."))
    (world.home / ".agents/skills/mine").mkdir(parents=True)
    (world.home / ".agents/skills/mine/SKILL.md").symlink_to(world.outside / "text")
    run, workers = Run(world, model), []
    run.play(*[after(lambda: workers.append(run.worker()), call("list_files", path=path)) for path in (".", "a", "./")])
    assert len(workers) == 3 and len(set(workers)) == 1


def test_completion_right_after_a_change_of_the_global_config_still_ignores_what_git_does(world, model, terminal):
    world.commit({"zebra.txt": "x"})
    world.write("zebra.notes", "x")
    ignore_globally(world, "*.notes")
    screen = terminal(*model.script(say("First.")).flags)
    screen.wait_for("Ask anything")
    screen.send("one")
    screen.wait_for("First.")
    set_globally(world, "alias.a", "status")
    screen.type("@zeb")
    screen.wait_for("zebra.txt")
    assert "zebra.notes" not in screen.screen()


@pytest.mark.sandbox
@pytest.mark.parametrize("back", [False, True])
def test_events_name_the_branch_whichever_worker_saw_it_last(world, model, back):
    world.commit({"a": "x"})
    steps = [start("sleep 600"), after(lambda: set_globally(world, "alias.a", "status"), call("git_status")),
             after(lambda: world.git("switch", "-c", "topic"), call("read_file", path="a"))]
    if back:
        steps.append(after(lambda: world.git("switch", "main"), output()))
    assert Run(world, model).play(*steps).one("turn_end")["head"] == {"branch": "main" if back else "topic"}


@pytest.mark.sandbox
def test_settings_that_change_while_a_job_runs_are_used_and_the_job_goes_on(world, model):
    world.commit({"a": "x"})
    world.write("one.tmp", "x")
    world.write("two.log", "x")
    set_globally(world, "user.name", "Made Up")
    status, listing = call("git_status"), call("list_files")
    run = Run(world, model)

    def wait_for_idle_worker():
        """Only an idle one is replaced. It removes the mirror after it has answered the job's last order."""
        wait_until(lambda: not any(world.state.glob("scratch/*/mirror-*")))

    def wait_for_one_worker():
        wait_until(lambda: len(running(run.process.pid, "holdfast-tree")) == alone[0])

    alone = []
    run.play(start("echo up; sleep 600"),
             after(lambda: alone.append(len(running(run.process.pid, "holdfast-tree"))), status),
             after(lambda: ignore_globally(world, "*.tmp"), status), listing,
             after(lambda: ignore_globally(world, "*.log"), status), listing,
             output(), call("job", id=1, action="stop"), after(wait_for_idle_worker, status),
             after(wait_for_one_worker, listing))
    results = model.tool_results
    shown = [[name for name in ("one.tmp", "two.log") if name in results[step]] for step in (1, 2, 3, 4, 5, 8, 9)]
    assert shown == [["one.tmp", "two.log"], *[["two.log"]] * 2, *[["one.tmp"]] * 4], results
    assert "running" in results[6]


@pytest.mark.sandbox
def test_a_setting_and_a_skill_that_appear_while_a_local_server_runs_are_used(world, model, terminal):
    world.commit({"a": "x"})
    world.write("notes.tmp", "x")
    world.write("notes.txt", "x")
    mcp_setup.for_user(world, mock=mcp_setup.install(world, allow=["echo"]))
    mcp_setup.approve(world)
    echo = call("mcp__mock__echo", text="still here")
    model.script(echo, say("First."), call("list_files"), call("read_skill", name="mine"), echo, say("Second."))
    screen = terminal(*model.flags, "--mode", "auto")
    screen.wait_for("Ask anything")
    screen.send("one")
    screen.wait_for("First.")
    ignore_globally(world, "*.tmp")
    world.write(world.home / ".agents/skills/mine/SKILL.md", skill("mine", "Own body."))
    screen.send("two")
    screen.wait_for("Second.")
    _, listing, text, echoed = model.tool_results
    assert "notes.txt" in listing and "notes.tmp" not in listing
    assert "Own body." in text and "still here" in echoed
    assert len(world.audit("exec_start", server="mock")) == 1


@pytest.mark.sandbox
def test_the_worker_that_reads_beside_a_job_keeps_to_the_rules_and_its_death_costs_nothing(world, model):
    plant_secrets(world)
    run = Run(world, model)
    first = []

    def track_and_change_a_setting():
        first.append(run.worker())
        world.git("add", "-f", "new/.env")
        set_globally(world, "user.name", "Made Up")

    def kill_the_second():
        gate = process_of(run.process.pid, "holdfast-gate")
        [second] = [each for each in running(gate, "holdfast-tree") if each not in first and parent_of(each) == gate]
        os.kill(second, signal.SIGKILL)
        wait_until(lambda: not os.path.exists(f"/proc/{second}"))

    search = call("search_text", pattern="secret|tracked")
    run.play(start("sleep 600"), after(track_and_change_a_setting, call("git_diff", staged=True)), search,
             after(kill_the_second, search), call("read_file", path="new/.env"), output())
    assert ["old/.env:1:tracked" in each for each in model.tool_results[2:4]] == [True, True]
    assert "running" in model.tool_results[5] and not model.saw("made-up-secret")


def test_it_exits_with_a_gate_that_is_killed(world, model):
    run = Run(world, model)
    found = []

    def kill_gate():
        run.worker()
        found.extend(running(run.process.pid, "holdfast-tree"))
        os.kill(process_of(run.process.pid, "holdfast-gate"), signal.SIGKILL)

    run.process = world.start_run(model.script(after(kill_gate, say("Done."))))
    wait_until(lambda: found and all(has_ended(each) for each in found))
