"""Undo, redo and rewind of steps that are in a draft, or that landed from one."""
import os
import re

import pytest

from support import PROGRAM, call, calls, say, wait_until
from support.drafts import drafted, held, land, listed

pytestmark = pytest.mark.sandbox

LINES = "".join(f"line {number}\n" for number in range(20))
LOOK = r"""find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
           find . -name .git -prune -o -type f -print | sort | xargs -r cksum"""


def edited(**changes):
    return "".join(changes.get(f"l{number}", f"line {number}") + "\n" for number in range(20))


def view(world):
    return drafted(world, LOOK)


def undo(world, *arguments, status=0):
    return world.holdfast("undo", *arguments, status=status)


@pytest.fixture
def project(world):
    world.commit({"a": LINES, "b": "b\n", "src/one": "1\n", "src/deep/two": "2\n", ".gitignore": "build/\n*.log\n"})
    world.write("build/old", "the person's\n")


STEPS = [
    "echo more >> a; chmod +x b; ln -s a link; mkdir -p new/inner; echo x > new/inner/x",
    "mkdir -p build/obj; echo 1 > build/obj/o; echo 1 > run.log; rm src/deep/two",
    "rm -r src new/inner; echo file > src; echo 2 > build/obj/o; rm build/old; echo again >> a",
    "rm -r build src link; mkdir -p src/deep build; echo 3 > src/deep/three; echo 3 > build/p; echo 2 >> run.log",
    "echo build/ > .gitignore; echo new/ >> .gitignore; echo y > new/y; chmod 700 src build",
    "rm .gitignore a; echo 4 > build/p",
]


@pytest.mark.parametrize("stride", [1, 2, 3, 6])
def test_each_step_in_a_draft_is_rolled_back_with_its_output(world, project, stride):
    views = []
    for step in STEPS:
        views.append(view(world))
        drafted(world, step)

    for wanted in views[::stride][::-1]:
        assert " in the draft: " in undo(world, str(stride)).stdout
        assert view(world) == wanted

    assert "nothing to undo" in undo(world, status=1).stderr
    assert world.git("status", "--porcelain") == "" and world.read("build/old") == "the person's\n"
    assert not listed(world)


def test_the_persons_edits_outlast_a_rollback(world, project):
    drafted(world, "sed -i 's/line 1$/first/' a")
    drafted(world, "sed -i 's/line 5$/second/' a")
    world.write("a", edited(l15="mine"))
    assert drafted(world, "cat a") == edited(l1="first", l5="second", l15="mine")

    undo(world)

    assert drafted(world, "cat a") == edited(l1="first", l15="mine")
    assert [line["path"] for path in world.state.glob("audit/*.jsonl")
            for line in world.audit("draft_change", path.stem)] == ["a"] * 3
    land(world)
    assert world.read("a") == edited(l1="first", l15="mine")


def test_a_rollback_ends_the_conflict_that_its_step_caused(world, project):
    drafted(world, "sed -i 's/line 1$/first/' a")
    drafted(world, "sed -i 's/line 15$/second/' a")
    world.write("a", edited(l15="mine"))
    assert held(world, "conflicts") == ["a"]

    undo(world)

    land(world)
    assert world.read("a") == edited(l1="first", l15="mine")


def test_a_step_is_rolled_back_after_the_person_has_begun_to_ignore_its_files(world, project):
    drafted(world, "mkdir made; echo 1 > made/one")
    drafted(world, "echo 2 > made/one; echo 2 > made/two")
    world.write(".gitignore", "made/\n")
    assert held(world, "ignored") == ["made"]

    undo(world)
    assert drafted(world, "cat made/*") == "1\n"
    undo(world)
    assert drafted(world, "ls -d ma* || true") == "" and not listed(world)


def test_a_build_is_right_after_its_source_is_rolled_back(world):
    world.commit({"Makefile": "out.log: source\n\tcp source out.log\n", "source": "old\n", ".gitignore": "*.log\n"})
    world.configure({"undo": {"maxBytes": 0}})
    drafted(world, "make")
    drafted(world, "echo new > source; make")

    assert "stays in the draft: out.log" in undo(world).stderr

    assert drafted(world, "cat out.log; make -s; cat out.log") == "new\nold\n" and not held(world)


def test_undo_takes_a_runs_work_out_of_its_draft_before_an_older_landing(world, model, project):
    world.exec("echo landed > b", "--mode", "auto", status=0)
    world.run(model.script(call("write_file", path="c", content="c"), say("Done.")), prompt="Add c", status=0)

    assert undo(world).stdout == 'Undid "Add c" in the draft: 1 change.\n  removed  c (in the draft)\n'

    assert world.read("b") == "landed\n" and not listed(world)
    world.run(model.script(say("Heard.")), "--continue", status=0)
    assert "c (removed)" in model.requests[-1].json["messages"][-1]["content"]
    undo(world)
    assert world.read("b") == "b\n"


def test_undo_takes_a_landing_back_whole_and_leaves_what_was_left_out(world, project):
    drafted(world, "echo 1 >> a; echo 1 > run.log")
    drafted(world, "echo 2 >> a; echo 2 >> b")
    land(world, "--only", "a")

    assert "Undid 2 steps" in undo(world).stdout

    assert world.git("status", "--porcelain") == ""
    assert held(world) == ["b"] and not held(world, "ignored")


class Conversation:
    """A screen in draft mode, whose steps are commands or turns."""

    def __init__(self, world, model, terminal, *flags):
        self.world, self.model = world, model
        self.screen = terminal(*model.flags, *flags, size=(140, 100))
        self.screen.wait_for(re.compile("Ready|Waiting for you"))
        self.run = world.audit_file().stem

    def audit(self, kind, **fields):
        return self.world.audit(kind, self.run, **fields)

    def do(self, text, outcome):
        """Sends `text`, and waits for `outcome` to show once more than it did."""
        count = self.screen.screen().count(outcome)
        self.screen.send(text)
        self.screen.wait_until(lambda screen: screen.count(outcome) > count, outcome)

    def turn(self, name, script):
        self.model.script(call("shell", command=script), say(f"Made {name}."))
        ended = len(self.audit("turn_end"))
        self.screen.send(name)
        wait_until(lambda: len(self.audit("turn_end")) > ended)

    def land(self):
        self.screen.wait_for("Proposes to land")
        landed = len(self.audit("landing", landed=True))
        self.screen.answer("y all")
        wait_until(lambda: len(self.audit("landing", landed=True)) > landed, self.screen.screen)

    def look(self, script):
        self.turn("look", script)
        return self.model.tool_results[-1]

    def rewind_code(self, turns):
        self.screen.send("/rewind")
        self.screen.wait_for("Rewind to before")
        self.screen.keys(*["Down"] * (turns - 1), "Enter")
        self.screen.wait_for("Code and conversation")
        self.screen.keys("Down", "Down", "Enter")


@pytest.fixture
def converse(world, model, terminal, project):
    return lambda *flags: Conversation(world, model, terminal, *flags)


def test_undo_and_redo_go_back_and_forth_in_a_draft_and_the_model_is_told(model, converse):
    talk = converse()
    views = []
    for number, step in enumerate(STEPS):
        views.append(talk.look(LOOK))
        talk.turn(f"step {number}", step)
    views.append(talk.look(LOOK))

    for command, outcome, wanted in [("/undo 2", "Undid", 4), ("/undo 3", "Undid", 1), ("/redo", "Redid", 4),
                                     ("/undo", "Undid", 3), ("/redo", "Redid", 4), ("/redo", "Redid", 6),
                                     ("/undo 6", "Undid", 0), ("/redo", "Redid", 6)]:
        talk.screen.send(command)
        assert talk.look(LOOK) == views[wanted], command
        assert outcome.lower() in model.requests[-2].json["messages"][-1]["content"]


def test_turns_that_landed_together_are_undone_one_by_one_after_a_restart(world, converse):
    talk = converse()
    talk.turn("one", "sed -i 's/line 1$/first/' a; mkdir new; echo 1 > new/one")
    talk.turn("two", "sed -i 's/line 5$/second/' a; echo 2 > new/two")
    world.write("a", edited(l15="mine"))
    talk.turn("three", "echo 3 > b")
    talk.screen.close()
    land(world)
    talk = converse("--continue")

    talk.do("/undo", 'Undid "three"')
    assert world.read("b") == "b\n" and world.exists("new/two")

    talk.do("/undo", "never had")
    assert world.read("a") == edited(l1="first", l5="second", l15="mine")
    talk.screen.answer("y")
    talk.screen.wait_for('Undid "two"')
    assert world.read("a") == edited(l1="first", l15="mine") and os.listdir(world.path("new")) == ["one"]

    talk.do("/undo", 'Undid "one"')
    assert world.read("a") == edited(l15="mine") and not world.exists("new")
    talk.do("/redo", 'Redid "one"')
    assert world.read("a") == edited(l1="first", l15="mine")


def test_a_file_that_never_landed_comes_back_in_the_draft_alone(world, converse):
    talk = converse()
    talk.turn("one", "echo unseen > extra; echo 1 > b")
    talk.turn("two", "rm extra; echo 2 > c")
    talk.land()

    talk.do("/undo", 'Undid "two"')

    assert held(world) == ["extra"] and not any(map(world.exists, ["extra", "c"])) and world.read("b") == "1\n"


def test_a_hunk_that_was_left_out_does_not_land_by_an_undo(world, converse):
    talk = converse()
    talk.turn("one", "sed -i 's/line 1$/first/; s/line 18$/unwanted/' a")
    talk.turn("two", "sed -i 's/line 9$/second/' a")
    talk.screen.wait_for("Proposes to land", "+unwanted", "+second")
    talk.screen.keys("Tab", "Tab")
    talk.screen.wait_for("▸ Diff draft")
    talk.screen.type("]]]x")
    talk.screen.wait_for("1 hunk left out")
    talk.land()
    assert world.read("a") == edited(l1="first", l9="second")

    talk.do("/undo", "never had")
    talk.screen.answer("y")

    talk.screen.wait_for('Undid "two"')
    assert world.read("a") == edited(l1="first")
    assert edited(l1="first", l18="unwanted") in talk.look("cat a")


def test_kinds_of_files_and_output_that_landed_go_back_with_their_own_turns(world, converse):
    talk = converse()
    talk.turn("one", "rm -r src; echo file > src; mkdir build/one; echo 1 > build/one/o")
    talk.turn("two", "rm src; mkdir src; echo 2 > src/two; echo 2 > build/two")
    land(world, "--with", "build")
    talk.screen.wait_for_absence("unlanded")

    talk.do("/undo", 'Undid "two"')
    assert held(world) == ["src"] and "file\n" in talk.look("cat src")
    assert not os.listdir(world.path("src")) and sorted(os.listdir(world.path("build"))) == ["old", "one"]
    talk.do("/undo", 'Undid "one"')
    assert world.git("status", "--short") == "" and os.listdir(world.path("build")) == ["old"] and not held(world)


def test_a_conflict_that_a_turn_settled_returns_with_its_markers(world, model, converse):
    talk = converse()
    talk.turn("one", "echo agent > b")
    world.write("b", "mine\n")
    talk.screen.wait_for("Conflict b")
    model.script(call("shell", command="echo both > b"), say("Settled."))
    talk.do("/resolve", "Settled.")
    wait_until(lambda: len(talk.audit("turn_end")) == 2)

    talk.do("/undo", "Undid")
    assert re.search("<<<<<<<.*agent.*mine", talk.look("cat b"), re.S)
    talk.do("/undo", 'Undid "one"')
    assert not held(world) and world.read("b") == "mine\n"


def test_redo_brings_back_what_the_command_line_took_out_of_another_draft(world, converse):
    drafted(world, "echo 1 > b")
    undo(world)
    talk = converse()

    talk.do("/undo", "nothing to undo")
    talk.do("/redo", "Redid")

    assert drafted(world, "cat b") == "1\n" and world.read("b") == "b\n"


def test_a_rewind_reaches_over_a_landing(world, converse):
    talk = converse()
    talk.turn("one", "echo 1 > b")
    talk.turn("two", "echo 2 > c")
    talk.land()
    talk.turn("three", "echo 3 >> c; echo 3 > d")

    talk.rewind_code(2)

    talk.screen.wait_for('Undid 2 steps, from "two" on')
    assert world.git("status", "--porcelain") == " M b\n" and not listed(world)
    talk.do("/redo", "Redid")
    assert world.read("c") == "2\n" and held(world) == ["c", "d"]


def test_a_step_that_landed_its_source_takes_its_output_out_of_the_draft(world, converse):
    talk = converse("--mode", "review")
    talk.screen.send("!echo 1 > b; echo 1 > build/out")
    talk.screen.wait_for("+1")
    talk.screen.answer("y")
    wait_until(lambda: world.read("b") == "1\n" and held(world, "ignored") == ["build"])

    talk.do("/undo", "Undid")

    assert world.read("b") == "b\n" and not listed(world)


def test_what_was_dropped_does_not_come_back(world, converse):
    talk = converse()
    talk.turn("one", "echo 1 > a; echo 1 >> b")
    talk.turn("two", "echo 2 > a; echo 2 >> b")
    world.write("a", "mine\n")
    talk.screen.wait_for("Conflict a")
    talk.do("/drop", "Only the files in conflict")
    talk.screen.keys("Down", "Down", "Enter")
    wait_until(lambda: held(world) == ["b"])

    talk.do("/undo", 'Undid "two"')

    assert held(world) == ["b"] and "mine\nb\n1\n" in talk.look("cat a b")


def test_a_slow_command_that_ends_after_a_later_turn_is_undone_after_it(world, model, converse):
    talk = converse()
    talk.screen.send("!echo waiting; until ls | grep -q signal; do sleep 0.05; done; echo slow > src/slow")
    talk.screen.wait_for("│ waiting")
    model.script(call("write_file", path="src/turn", content="turn"), say("Written."))
    talk.do("write", "Written.")
    world.write("signal", "")
    talk.screen.wait_for("Proposes to land 2 files")

    talk.do("/undo", 'Undid "write"')
    assert held(world) == ["src/slow"]
    talk.do("/undo", "Undid")
    assert not held(world)


def test_commits_in_a_draft_go_back_and_forth_with_their_turns(world, model, converse):
    talk = converse()
    talk.turn("one", "echo 1 > b; git commit -qam One")
    talk.turn("two", "echo 2 > b; git commit -qam Two")
    talk.turn("three", "git tag v2")
    state = "git log --format=%s%d; git status --short; cat b"
    talk.look("touch -c a; git status")

    talk.do("/undo 3", 'Undid 3 steps, from "two" on')
    assert "One (HEAD -> main)\nSet up\nSet up\n1\n" in talk.look(state)
    assert "git's refs" in model.requests[-2].json["messages"][-1]["content"]
    talk.do("/redo", "Redid")
    assert "Two (HEAD -> main, tag: v2)\nOne\nSet up\nSet up\n2\n" in talk.look(state)


def test_a_commit_that_landed_is_undone_with_its_turn(world, converse):
    talk = converse()
    talk.turn("one", "echo 1 > b; git commit -qam One")
    talk.turn("two", "echo 2 > c")
    talk.land()

    talk.do("/undo", 'Undid "two"')
    assert world.git("log", "--format=%s") == "One\nSet up\nSet up\n" and world.git("status", "--short") == ""
    talk.do("/undo", 'Undid "one"')
    assert world.git("log", "--format=%s") == "Set up\nSet up\n" and world.git("status", "--short") == ""
    talk.do("/undo", "nothing to undo")


def test_commits_that_landed_together_go_back_together_and_that_is_said(world, converse):
    talk = converse()
    talk.turn("one", "echo 1 > b; git commit -qam One")
    talk.turn("two", "echo 2 > c; git add c; git commit -qm Two")
    talk.land()

    talk.do("/undo", "went back too")

    assert world.git("log", "--format=%s") == "Set up\nSet up\n" and world.git("status", "--short") == " M b\n"


def test_earlier_states_of_git_are_held_to_the_limit(world, project):
    world.configure({"undo": {"maxBytes": 1}})
    for number in range(4):
        drafted(world, f"git commit -q --allow-empty -m {number}")
    assert len(list(world.state.glob("drafts/*/*/git/" + "[0-9a-f]" * 16))) == 2

    assert "git's refs" in undo(world).stdout

    land(world)
    assert world.git("log", "--format=%s") == "2\n1\n0\nSet up\nSet up\n"


def test_a_file_tools_edit_in_output_is_rolled_back(world, model, converse):
    talk = converse()
    talk.turn("one", "mkdir build/lib; echo built > build/lib/file")
    model.script(calls(call("read_file", path="build/lib/file"),
                       call("write_file", path="build/lib/file", content="patched\n")), say("Patched."))
    talk.do("two", "Patched.")
    talk.turn("three", "rm -r build/lib; echo other > build/other")

    talk.do("/undo", 'Undid "three"')
    assert "patched" in talk.look("cat build/lib/file") and held(world) == ["build/lib/file"]
    talk.do("/undo", 'Undid "two"')
    assert "built" in talk.look("cat build/lib/file") and not held(world)


def test_a_job_goes_on_and_sees_the_rollback(world, model, converse):
    talk = converse()
    job = "for text in one b; do until grep -q $text b; do sleep 0.05; done; echo saw $text; done; sleep 600"
    model.script(call("shell", command=job, background=True), say("Started."))
    talk.do("start", "Started.")
    talk.turn("one", "echo one > b")

    def job_says(text):
        model.script(call("job", id=1, action="output"), say("Read."))
        ended = len(talk.audit("turn_end"))
        talk.screen.send("read")
        wait_until(lambda: len(talk.audit("turn_end")) > ended)
        return text in model.tool_results[-1]
    wait_until(lambda: job_says("saw one"))

    talk.do("/undo", 'Undid "one"')

    wait_until(lambda: job_says("saw b"))


def kept(world):
    return sum(path.stat().st_size for part in ("kept", "bases") for path in world.state.glob(f"drafts/*/*/{part}/**/*")
               if path.is_file())


def manifest(world):
    return next(world.state.glob("drafts/*/*/manifest"))


def test_earlier_output_gives_way_before_earlier_source(world, project):
    world.configure({"undo": {"maxBytes": 25_000}})
    for number in range(6):
        drafted(world, f"echo {number} > b; yes {number} | head -c 10000 > build/out")
    assert 10_000 < kept(world) <= 25_000

    undo(world)
    assert drafted(world, "cat b; head -n 1 build/out") == "4\n4\n"
    assert "stays in the draft: build" in undo(world, "4").stderr
    assert drafted(world, "cat b") == "0\n"


def test_the_oldest_steps_of_a_draft_are_forgotten_and_their_work_stays(world, project):
    world.configure({"undo": {"maxBytes": 2500}})
    drafted(world, "sed -i 's/line 1$/first/' a; rm -r src")
    for number in range(8):
        drafted(world, f"yes {number} | head -c 1000 > b")
    assert kept(world) <= 2500 + len(LINES) and manifest(world).read_text().count('"kind":"step"') == 2

    assert "only 2 steps" in undo(world, "3", status=2).stderr
    undo(world, "2")

    world.write("a", edited(l15="mine"))
    land(world)
    assert world.read("a") == edited(l1="first", l15="mine") and world.read("b") == "5\n" * 500
    assert not world.exists("src")
    undo(world)
    assert world.git("status", "--porcelain") == " M a\n"


def test_a_screen_follows_a_log_that_another_process_has_cut_back(world, converse):
    talk = converse()
    talk.turn("one", "echo 1 > b")
    talk.turn("two", "yes | head -c 1000 > b")
    talk.turn("three", "echo 3 > b")
    log = manifest(world)
    world.configure({"undo": {"maxBytes": 100}})

    drafted(world, "echo other > c")

    assert '"kind":"snapshot"' in log.read_text()
    talk.rewind_code(2)
    talk.screen.wait_for("cannot go back that far")
    talk.turn("four", "echo 4 >> b")
    talk.land()
    assert world.read("b") == "3\n4\n"


def test_old_steps_are_forgotten_and_their_source_stays(world, model, project):
    world.run(model.script(call("shell", command="echo 1 > b"), call("shell", command="echo 2 > b"), say("Done.")),
              status=0)
    world.configure({"undo": {"days": 0}})

    drafted(world, "echo 1 > c")

    assert sorted(held(world)) == ["b", "c"] and kept(world) == len("b\n")
    assert "only 1 step" in undo(world, "2", status=2).stderr


def cut_short(world, names, fault, number, *arguments):
    """Runs the program with a fault at each process's `number`th such call. Returns whether any got that far."""
    log = world.outside / "trace"
    world.holdfast("-f", "-o", log, f"--trace={names}", f"--inject={names}:{fault}:when={number}", PROGRAM, *arguments,
                   program="strace", env={"ASAN_OPTIONS": "detect_leaks=0"})
    return bool(re.search("INJECTED|killed by SIGKILL", log.read_text()))


@pytest.mark.parametrize("names", ["linkat", "/^renameat2?$"])
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_a_rollback_that_is_cut_short_is_whole_or_not_done(world, project, names, fault):
    drafted(world, "echo 1 > a; mkdir build/new; echo 1 > build/new/one")
    before = view(world)
    after = None
    for number in range(1, 30):
        if view(world) == before:
            drafted(world, "echo 2 > a; rm -r src/deep build/new")
        after = after or view(world)
        if not cut_short(world, names, fault, number, "undo"):
            break
        assert view(world) in (before, after), number
    assert number > 2 and view(world) == before


def test_a_compaction_that_is_cut_short_loses_nothing(world, project):
    world.configure({"undo": {"maxBytes": 0}})
    drafted(world, "echo 1 > a; echo 1 > b; rm -r src")
    for number in range(1, 30):
        step = f"echo {number} > c"
        if not cut_short(world, "/^(fsync|renameat2?)$", "signal=KILL", number, "exec", "--mode", "draft", "--", "sh",
                         "-c", step):
            break
        assert drafted(world, "cat a b; ls src 2>/dev/null; true") == "1\n1\n", number
    assert number > 2 and '"kind":"snapshot"' in manifest(world).read_text()
    land(world)
    assert world.read("a") == "1\n" and world.read("c") == f"{number}\n" and not world.exists("src")
