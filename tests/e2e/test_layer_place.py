"""Where the state folder cannot hold layers another place is found, and direct mode is never chosen silently."""
import json
import os
import shlex

import pytest

from support import call, say, wait_until
from support.places import PROGRAM

pytestmark = pytest.mark.sandbox

AUTO = ("--mode", "auto")
SETTING = '"sandbox": "direct"'


class Container:
    """A mount namespace in which the home folder is a real overlay. `shared` stands at /var/tmp, `memory` is a tmpfs at
    /dev/shm, and whichever of them is left out cannot be written, like /tmp."""

    def __init__(self, world):
        self.world = world
        self.shared = world.root / "shared"
        self.upper = world.root / "upper"
        for folder in (self.shared, self.upper, world.root / "work", world.root / "top"):
            folder.mkdir()
        self.shared.chmod(0o1777)
        world.state.mkdir(parents=True)
        world.env["TMPDIR"] = world.env["XDG_RUNTIME_DIR"] = "/tmp"

    def program(self, shared=True, memory=False):
        root, home = self.world.root, self.world.home
        # Whatever the tests keep in /var/tmp is put back at its own path.
        kept = [path for path in {root, PROGRAM.parents[1]} if path.is_relative_to("/var/tmp")]
        for path in kept:
            (self.shared / path.relative_to("/var/tmp")).mkdir(parents=True, exist_ok=True)
        inner = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--ro-bind", "/tmp", "/tmp",
                 "--bind" if shared else "--ro-bind", self.shared, "/var/tmp",
                 *(word for path in {root, *kept} for word in ("--bind", path, path)),
                 "--tmpfs", "/dev/shm", *([] if memory else ["--remount-ro", "/dev/shm"]), PROGRAM]
        options = f"lowerdir={home},upperdir={self.upper},workdir={root / 'work'},userxattr"
        script = (f'mount -t overlay overlay -o {options} {home} && '
                  f'exec setpriv --ambient-caps -all --inh-caps -all {shlex.join(map(str, inner))} "$@"')
        return self.world.write(root / "container", "#!/bin/sh\nexec unshare --map-current-user --keep-caps --mount "
                                f'sh -c {shlex.quote(script)} sh "$@"\n', 0o755)

    def places(self):
        return sorted(self.shared.glob("holdfast-layers-*"))


@pytest.fixture
def container(world):
    return Container(world)


def transactions(world, **options):
    report = json.loads(world.holdfast("trust", "--json", status=0, **options).stdout)
    return next(item for item in report["boundaries"] if item["id"] == "transactions")


def test_the_usual_state_folder_needs_no_other_place(world):
    assert "kept in" not in transactions(world)["probe"]
    assert list(world.state.glob("layers-*")) == []


def test_a_state_folder_on_an_overlay_keeps_guards_and_undo(world, container):
    program = container.program()
    world.exec("echo x > .envrc", *AUTO, program=program, status=126)
    assert world.exec("echo x > made", *AUTO, program=program, status=0).stderr.count("reboot") == 0
    assert world.exists("made") and not world.exists(".envrc")
    world.holdfast("undo", program=program, status=0)
    assert not world.exists("made")
    place, = container.places()
    assert place.stat().st_mode & 0o7777 == 0o700 and list((place / "scratch").iterdir()) == []
    found = transactions(world, program=program)
    assert found["status"] == "enforced" and f"/var/tmp/{place.name}" in found["probe"] and "whiteout" in found["probe"]


def test_later_runs_keep_the_place_though_a_better_one_has_turned_up(world, container):
    program = container.program()
    world.exec("true", program=program, status=0)
    probe = transactions(world, program=program, env={"XDG_DATA_HOME": world.outside})["probe"]
    assert container.places()[0].name in probe and list(world.outside.iterdir()) == []


@pytest.mark.parametrize("planted", ["link", "open folder"])
def test_a_name_that_was_taken_meanwhile_is_not_used(world, container, planted):
    program = container.program()
    world.exec("true", program=program, status=0)
    place, = container.places()
    place.rename(world.root / "cleaned")
    if planted == "link":
        place.symlink_to(world.outside)
    else:
        place.mkdir()
        place.chmod(0o777)
    for name in ("first", "second"):
        world.exec(f"touch {name}", *AUTO, program=program, status=0)
    assert os.listdir(place) == [] and len(container.places()) == 2 and world.exists("second")


def test_a_link_in_place_of_the_folder_cannot_get_the_workspace_denied(world, container):
    program = container.program()
    world.exec("true", program=program, status=0)
    place, = container.places()
    place.rename(world.root / "cleaned")
    place.symlink_to(world.workspace)
    world.exec("touch made", *AUTO, program=program, status=0)
    assert world.exists("made")


def test_a_folder_in_which_others_can_rename_is_passed_over(world, container):
    container.shared.chmod(0o777)
    assert "kept in /dev/shm/" in transactions(world, program=container.program(memory=True))["probe"]
    assert container.places() == []


def test_a_place_in_memory_is_said_not_to_last_and_is_made_again(world, container):
    program = container.program(shared=False, memory=True)
    for name in ("first", "second"):
        run = world.exec(f"touch {name}", *AUTO, program=program, status=0)
        assert "/dev/shm/holdfast-layers-" in run.stderr and "may not outlast a reboot" in run.stderr
    assert len(list(container.upper.rglob("layers-*"))) == 1


def test_a_state_folder_in_the_workspace_gets_a_place_that_no_run_shows(world, model):
    world.commit({".gitignore": "/state\n"})
    world.env.update(XDG_STATE_HOME=str(world.path("state")), XDG_DATA_HOME=str(world.outside))
    world.exec("touch made", *AUTO, status=0)
    place, = world.outside.iterdir()
    world.write(place / "kept", "made-up-swordfish")
    world.write(world.outside / "open", "herring")
    world.configure({"readablePaths": [str(world.outside)]})
    assert world.exec(f"cat {world.outside}/open {place}/kept").stdout == "herring"
    # From here the state folder serves, and the other workspace's place lies in this one.
    model.script(call("read_file", path=f"{place.name}/kept"), call("shell", command=f"cat open {place.name}/kept"),
                 say("Done."))
    world.run(model, *AUTO, cwd=world.outside, status=0)
    assert model.saw("herring") and not model.saw("swordfish")


def test_with_no_place_a_headless_run_refuses_commands_and_names_the_setting(world, container, model):
    program = container.program(shared=False)
    run = world.exec("touch made", *AUTO, program=program, status=126)
    assert SETTING in run.stderr
    model.script(call("shell", command="touch made"), say("Done."))
    run = world.run(model, *AUTO, program=program)
    assert run.status != 0 and run.one("approval")["answer"] == "no_approver" and not world.exists("made")
    probe = transactions(world, program=program)["probe"]
    assert "XDG_STATE_HOME" in probe and SETTING in probe
    assert world.exec("echo looked", "--mode", "plan", program=program, status=0).stdout == "looked\n"
    world.configure({"sandbox": "direct"})
    world.exec("touch made", *AUTO, program=program, status=0)
    assert world.exists("made")


@pytest.fixture
def mount_inside(world):
    """A program whose workspace holds a mount, so that only the probe finds out that no overlay works."""
    world.write("mounted/file", "")
    return world.write(world.root / "mounted", f"#!/bin/sh\nexec bwrap --unshare-user --dev-bind / / --tmpfs "
                       f'{world.path("mounted")} {PROGRAM} "$@"\n', 0o755)


def test_the_screen_asks_once_and_the_answer_is_recorded(world, model, terminal, mount_inside):
    model.script(call("shell", command="touch no"), say("Refused."),
                 call("shell", command="touch one"), call("shell", command="touch two"), say("All done."))
    screen = terminal(*model.flags, *AUTO, program=mount_inside)
    screen.wait_for("direct mode", "Ready")
    for prompt, answer, end in (("first", "n", "Refused."), ("second", "y", "All done.")):
        screen.send(prompt)
        screen.wait_for("Proposes to run", "and direct mode until", "cannot be undone")
        screen.answer(answer)
        screen.wait_for(end)
    assert [world.exists(name) for name in ("no", "one", "two")] == [False, True, True]
    assert [each["answer"] for each in world.audit("approval")] == ["reject", "once"]
    assert all("direct mode is not chosen" in each["rule"] for each in world.audit("approval_request"))


def test_a_draft_in_another_place_lies_under_the_next_runs_command(world, container):
    program = container.program()
    world.commit({"old": "text"})
    world.exec("rm old; echo new > made", "--mode", "draft", program=program, status=0)
    assert world.exec("ls", "--mode", "draft", program=program, status=0).stdout == "made\n"
    assert world.exists("old") and not world.exists("made")
    assert len(list(container.places()[0].glob("drafts/*/exec/layer/made"))) == 1


def test_with_no_place_edits_ask_as_in_review(world, container, model):
    model.script(call("write_file", path="made", content="text"), say("Done."))
    run = world.run(model, "--mode", "draft", program=container.program(shared=False))
    assert run.one("approval")["answer"] == "no_approver" and run.all("draft_change") == []


def test_edits_from_before_the_probe_stay_in_view_and_are_named_at_the_end(world, model, mount_inside):
    model.script(call("write_file", path="early", content="herring"), call("shell", command="true"),
                 call("read_file", path="early"), say("Done."))
    run = world.run(model, "--mode", "draft", program=mount_inside)
    assert SETTING in model.tool_results[1] and "herring" in model.tool_results[2]
    assert run.result["draft"]["files"] == ["early"] and not world.exists("early")


def test_after_the_probe_no_draft_is_begun(world, model, mount_inside):
    model.script(call("shell", command="true"), call("write_file", path="late", content="text"), say("Done."))
    run = world.run(model, "--mode", "draft", program=mount_inside)
    assert [each["answer"] for each in run.all("approval")] == ["no_approver"] * 2 and run.all("draft_change") == []


def test_a_direct_command_waits_until_an_earlier_draft_has_landed(world, model, terminal):
    model.script(call("write_file", path="early", content="herring"), say("Drafted."),
                 call("shell", command="cp early first"), say("Refused."))
    world.run(model, "--mode", "draft", status=0)
    world.configure({"sandbox": "direct"})
    assert world.run(model, *AUTO, "--continue").result["draft"]["files"] == ["early"]
    assert "would not see" in model.tool_results[-1]
    screen = terminal(*model.flags, "--mode", "draft", "--continue")
    screen.wait_for("Refused.", "1 waiting")
    screen.answer("y")
    wait_until(lambda: world.exists("early"), "the landing")
    screen.wait_for("Ready")
    screen.send("!cp early second")
    wait_until(lambda: world.exists("second"), "the command")
    assert not world.exists("first")
