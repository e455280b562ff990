"""The main flows while an MCP server, a job, a watcher and a second instance are all alive."""
import json
import re

import pytest

from support import call, mcp_setup, say, wait_until

pytestmark = pytest.mark.sandbox

SIZE = (160, 70)
ECHO = call("mcp__mock__echo", text="still here")


def write(path, content="x\n"):
    return call("write_file", path=path, content=content)


class Desk:
    """Two screens on one workspace. The first has a server, a job and a watcher."""

    def __init__(self, world, new_model, terminal):
        self.world, self.model, self.turns = world, new_model(), 0
        mcp_setup.for_user(world, mock=mcp_setup.install(world, allow=["echo"]))
        mcp_setup.approve(world)
        world.commit({"go": ""})
        self.screen = terminal(*self.model.flags, "--mode", "auto", size=SIZE)
        self.screen.wait_for("Ask anything")
        self.run_id = world.audit("run_start")[0]["run_id"]
        self.turn("start", ECHO, call("shell", command="echo up; sleep 600", background=True))
        self.watcher = terminal("watch", self.run_id, size=SIZE)
        self.watcher.wait_for("Watching read-only")
        self.other = terminal(*new_model().flags, "--mode", "auto", size=SIZE)
        self.other.wait_for("Ask anything")

    def events(self, kind, **fields):
        return self.world.audit(kind, run_id=self.run_id, **fields)

    def begin(self, prompt, *steps):
        self.turns += 1
        self.model.script(*steps, say(f"Ended {self.turns}."))
        self.screen.send(prompt)

    def turn(self, prompt, *steps):
        self.begin(prompt, *steps)
        wait_until(lambda: len(self.events("turn_end")) == self.turns, self.screen.screen)

    def others_write(self, name):
        self.other.send(f"!echo theirs > {name}")
        wait_until(lambda: self.world.exists(name))

    def enter(self, command):
        """Changes conversation."""
        count = len(self.events("session"))
        self.screen.send(command)
        wait_until(lambda: len(self.events("session")) > count, self.screen.screen)

    def assert_all_alive(self):
        self.turn("check", ECHO, call("job", id=1, action="output"))
        assert "echoed still here" in self.model.tool_results[-2] and "running" in self.model.tool_results[-1]
        assert not self.events("exec_end", job=1) and len(self.events("exec_start", server="mock")) == 1
        self.watcher.wait_for(f"Ended {self.turns}.")
        self.world.holdfast("report", "verify", status=0)


@pytest.fixture
def desk(world, new_model, terminal):
    made = Desk(world, new_model, terminal)
    yield made
    made.assert_all_alive()


def test_undo_and_redo_take_only_this_conversations_steps(world, desk):
    desk.turn("make ours", write("ours"))
    desk.others_write("theirs")
    world.exec("touch scripted", status=0)

    desk.screen.send("/undo")
    desk.screen.wait_for('Undid "make ours"')
    assert [world.exists(name) for name in ("ours", "theirs", "scripted")] == [False, True, True]
    desk.screen.send("/undo")
    desk.screen.wait_for("nothing to undo in this conversation")

    desk.other.send("/redo")
    desk.other.wait_for("nothing to redo")
    desk.others_write("later")
    desk.screen.send("/redo")
    desk.screen.wait_for('Redid "make ours"')
    assert all(world.exists(name) for name in ("ours", "theirs", "scripted", "later"))


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("way", ["/undo", "/rewind"])
def test_a_slow_command_of_the_persons_is_no_part_of_the_turn_that_it_overlapped(world, desk, way, resumed):
    def finish_command(request):
        world.write("go", "go")
        wait_until(lambda: world.exists("mine"))
        return say("Ended.")

    desk.screen.send("!echo waiting; until test -s go; do sleep 0.02; done; echo x > mine")
    wait_until(lambda: len(desk.events("exec_start")) == 3)
    desk.turns += 1
    desk.model.script(write("ours"), finish_command)
    desk.screen.send("make ours")
    wait_until(lambda: len(desk.events("turn_end")) == desk.turns)
    if resumed:
        desk.enter("/new")
        desk.enter(f"/resume {desk.run_id}")

    desk.screen.send(way)
    if way == "/rewind":
        desk.screen.wait_for("Rewind to before")
        desk.screen.keys("Enter", "Down", "Down", "Enter")

    desk.screen.wait_for('Undid "make ours"')
    assert world.exists("mine") and not world.exists("ours")
    desk.screen.send("/undo")
    desk.screen.wait_for('Undid "echo waiting')
    assert not world.exists("mine")


def test_a_rewind_leaves_what_others_did_in_between(world, desk):
    desk.turn("make one", write("one"))
    desk.others_write("theirs")
    desk.turn("make two", write("two"))

    desk.screen.send("/rewind")
    desk.screen.wait_for("Rewind to before")
    desk.screen.keys("Down", "Enter", "Enter")
    desk.screen.wait_for("Rewound the conversation")
    desk.screen.keys("C-u")

    assert [world.exists(name) for name in ("one", "theirs", "two")] == [False, True, False]


def test_each_conversation_keeps_its_own_steps_and_diffs(world, desk, terminal):
    desk.turn("make first", write("first", "the same line\n"))
    desk.enter("/new")
    second = desk.events("session")[-1]["session_id"]
    desk.screen.send("/undo")
    desk.screen.wait_for("nothing to undo in this conversation")
    desk.turn("make second", write("second", "the same line\n"))
    desk.enter(f"/resume {desk.run_id}")
    desk.screen.send("/undo")
    desk.screen.wait_for('Undid "make first"')
    assert world.exists("second") and not world.exists("first")

    later = terminal(*desk.model.flags, "--resume", second, size=SIZE)
    assert "No diff" not in later.wait_for("Resumed conversation", re.compile(r"\+ ?the same line"))
    later.send("/undo")
    later.wait_for('Undid "make second"')


def test_a_turn_from_before_a_compaction_is_undone_and_the_model_is_told(world, desk):
    desk.turn("make ours", write("ours", "a line\n" * 2000))
    desk.turn("/compact")
    assert "a line" not in json.dumps(desk.model.requests[-1].json["messages"][0])
    desk.screen.send("/undo")
    desk.screen.wait_for('Undid "make ours"')
    desk.turn("go on")
    assert not world.exists("ours") and "ours (removed)" in desk.model.requests[-1].json["messages"][-1]["content"]


def test_a_change_of_mode_holds_for_this_instance_alone_and_never_blocks_undo(world, desk):
    desk.turn("make ours", write("ours"))
    desk.screen.send("/mode plan")
    wait_until(lambda: desk.events("settings", mode="plan"))
    desk.turn("try", write("refused"), call("shell", command="touch discarded"))
    desk.others_write("theirs")
    desk.screen.send("/undo")
    desk.screen.wait_for('Undid "make ours"')
    assert [world.exists(name) for name in ("ours", "refused", "discarded", "theirs")] == [False, False, False, True]
    desk.screen.send("/mode auto")
    wait_until(lambda: desk.events("settings", mode="auto"))
