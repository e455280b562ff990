"""The launcher process: what it is given, and what its death and the tree worker's cost a running program."""
import os
import shutil
import signal

import pytest

from support import PROGRAM, call, say, wait_until
from support.programs import descendants, has_ended, process_of

pytestmark = pytest.mark.sandbox

WORKERS = [("holdfast-launcher", "launcher"), ("holdfast-tree", "workspace")]


def kill_once_printed(run, program, words):
    """Kills that worker once a command has printed `words`, and returns the processes of the command's sandbox."""
    wait_until(lambda: any(words in event.get("text", "") for event in run.all("exec_output")))
    sandbox = descendants(process_of(run.pid, "sleep", "600"))
    os.kill(process_of(run.pid, program), signal.SIGKILL)
    return sandbox


@pytest.mark.parametrize("program, name", WORKERS)
def test_a_command_ends_with_one_error_and_lands_nothing_when_a_worker_dies(world, model, program, name):
    model.script(call("shell", command="echo half >half.txt; echo ready; sleep 600"),
                 call("shell", command="echo whole >whole.txt"), say("Done."))
    run = world.start_run(model, "--mode", "auto")

    sandbox = kill_once_printed(run, program, "ready")

    run.wait(status=0)
    assert model.tool_results[0].count(f"the {name} process ended unexpectedly") == 1
    assert not world.exists("half.txt") and world.read("whole.txt") == "whole\n"
    assert [end["outcome"] for end in world.audit("exec_end")] == ["stopped", "exited"]
    assert all(map(has_ended, sandbox))


@pytest.mark.parametrize("program, name", WORKERS)
def test_a_job_ends_with_one_error_when_a_worker_dies(world, model, program, name):
    def after_the_end(request):
        wait_until(lambda: world.audit("exec_end", job=1))
        return call("job", id=1, action="output")

    model.script(call("shell", command="echo ready; sleep 600", background=True), after_the_end,
                 call("shell", command="echo again"), say("Done."))
    run = world.start_run(model, "--mode", "auto")
    wait_until(lambda: len(model.requests) > 1)

    sandbox = kill_once_printed(run, program, "ready")

    run.wait(status=0)
    assert f"job 1 was stopped because the {name} process ended unexpectedly" in model.tool_results[1]
    assert "again" in model.tool_results[2] and all(map(has_ended, sandbox))


def test_the_launcher_gets_only_the_variables_that_commands_need(world):
    shutil.copytree(PROGRAM.parent.parent / "libexec", world.outside / "libexec")
    program = world.write(world.outside / "bin/holdfast", PROGRAM.read_bytes(), 0o755)
    launcher = world.outside / "libexec/holdfast/holdfast-launcher"
    launcher.rename(world.outside / "launcher")
    world.write(launcher, f"#!/bin/sh\nenv >{world.outside}/variables\nexec {world.outside}/launcher\n", 0o755)
    world.configure({"variables": ["CHOSEN"]})
    variables = {"OPENAI_API_KEY": "made-up-key-0123456789", "UNRELATED": "unrelated", "CHOSEN": "yes", "TZ": "UTC"}

    run = world.exec("echo $CHOSEN $TZ", env=variables, program=program, status=0)

    seen = world.read(world.outside / "variables")
    assert run.stdout == "yes UTC\n" and "TZ=UTC" in seen
    assert "made-up-key" not in seen and "UNRELATED" not in seen and "CHOSEN" not in seen


def test_without_a_sandbox_no_command_or_job_runs_and_the_model_is_told_why(world, model):
    world.write(world.outside / "bin/bwrap", "#!/bin/sh\necho 'bwrap: not on this system' >&2; exit 1\n", 0o755)
    model.script(call("shell", command=": >ran"), call("shell", command=": >ran", background=True), say("Done."))

    run = world.run(model, "--mode", "auto", env={"PATH": f"{world.outside}/bin:{world.env['PATH']}"})

    assert len(model.tool_results) == 2
    assert all(told.startswith("Error (no_sandbox)") and "not on this system" in told for told in model.tool_results)
    assert run.one("result")["error"]["kind"] == "no_sandbox"
    assert not world.exists("ran") and not world.audit("exec_start")


def test_no_sandboxed_process_outlives_the_run(world):
    run = world.start("exec", "--", "sleep", "600")
    processes = [process_of(run.pid, "sleep", "600"), *descendants(process_of(run.pid, "holdfast-launcher"))[1:]]

    run.signal(signal.SIGTERM)
    run.wait()

    assert all(map(has_ended, processes))


def test_a_command_renames_between_folders_as_it_does_outside(world):
    script = "mkdir -p {0}/a {0}/b; cd {0}; touch a/x; python3 -c \"import os; os.rename('a/x', 'b/x')\""
    for folder in ("/tmp/moved", "moved"):
        world.exec(script.format(folder), status=0)
    assert world.path("moved/b/x").exists()


@pytest.mark.parametrize("program, name", WORKERS)
def test_the_screen_says_which_workers_death_stopped_a_command(world, model, terminal, program, name):
    screen = terminal(*model.flags, "--mode", "auto")
    screen.wait_for("Ask anything")
    screen.send("!echo half >half.txt; sleep 600")
    process_of(screen.pid, "sleep", "600")

    os.kill(process_of(screen.pid, program), signal.SIGKILL)

    screen.wait_for(f"stopped: the {name} process ended")
