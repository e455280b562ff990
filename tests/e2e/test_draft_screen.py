"""Reviewing a draft in a real terminal at 80x24, in plain text, and as a watcher."""
import re

import pytest

from support import call, calls, say, stall, wait_until
from support.drafts import held, listed

SMALL = (80, 24)


def numbered(first="one", last="twenty"):
    return "\n".join([first, *(f"line {number}" for number in range(2, 20)), last]) + "\n"


TWO_FILES = calls(call("read_file", path="a.txt"),
                  call("write_file", path="a.txt", content=numbered("ONE", "TWENTY")),
                  call("write_file", path="b.txt", content="fresh\n"))


@pytest.fixture
def start(world, model, terminal):
    """Plays a first turn, by default one that leaves two hunks in a.txt and a new b.txt, up to its request."""
    world.commit({"a.txt": numbered(), ".gitignore": "deps/\n"})

    def started(*steps, then=(), flags=(), **options):
        model.script(*(steps or [TWO_FILES]), say("Shall I go on?"), *then)
        screen = terminal(*model.flags, *flags, "Go.", **{"size": SMALL, **options})
        screen.wait_for("Proposes to land")
        return screen
    return started


def open_diff(screen):
    screen.keys("PageDown")
    screen.wait_for("▸ Diff draft")


def approvals(world):
    return [line for line in world.audit("approval") if line["answer"] != "cancelled"]


def editor(world, script):
    return {"EDITOR": world.write(world.outside / "editor", f"#!/bin/sh\n{script}\n", 0o755)}


def test_one_request_waits_below_the_answer_and_y_lands_it(world, start):
    screen = start()
    screen.wait_for("Shall I go on?", "in the draft", "a.txt  +2 -2", "b.txt  new", "2 files unlanded", "draft mode")
    assert world.read("a.txt") == numbered() and not world.exists("b.txt")

    screen.answer("y")

    assert "unlanded" not in screen.wait_for("landed changes to 2 files", "Ready")
    assert world.read("a.txt") == numbered("ONE", "TWENTY") and world.read("b.txt") == "fresh\n"
    [approval] = approvals(world)
    assert "unseen" not in approval


def test_the_diff_is_live_and_a_further_prompt_goes_on_in_the_same_draft(world, model, start):
    held = stall(say("Both done."))
    screen = start(then=[call("write_file", path="c.txt", content="third\n"), held], size=(120, 40))

    screen.send("yes")

    screen.wait_for("+third", "Working", "3 files unlanded")
    held.release()
    screen.wait_for("Proposes to land 3 files")
    assert not approvals(world) and not world.exists("b.txt")


def test_what_is_left_out_stays_in_the_draft_and_can_land_later(world, start):
    screen = start()
    open_diff(screen)
    screen.type("]]x}X")
    screen.wait_for("1 file and 1 hunk left out")

    screen.answer("y")

    screen.wait_for("landed changes to 1 file", "2 files unlanded")
    assert world.read("a.txt") == numbered("ONE") and not world.exists("b.txt")
    screen.send("/land")
    screen.wait_for("▸ Diff draft", "Nothing is selected")
    screen.click("[ ] a.txt")
    screen.wait_for("Proposes to land 1 file")
    screen.click("[y land]")
    screen.wait_for("1 file unlanded")
    assert world.read("a.txt") == numbered("ONE", "TWENTY") and not world.exists("b.txt")


def test_what_is_left_out_stays_so_after_undo_and_redo(world, start):
    screen = start()
    open_diff(screen)
    screen.type("]]x}X")
    screen.wait_for("1 file and 1 hunk left out")
    screen.answer("n")
    screen.wait_for_absence("unlanded")
    screen.send("/redo")
    screen.wait_for("Proposes to land 1 file", "1 file and 1 hunk left out")
    screen.answer("y")
    screen.wait_for("landed changes to 1 file")
    assert world.read("a.txt") == numbered("ONE") and not world.exists("b.txt")

    screen.send("/undo")
    screen.wait_for('Undid "Go.": 3 changes', "Ready")
    assert world.read("a.txt") == numbered()
    screen.send("/redo")

    screen.wait_for('Redid "Go.": 3 changes', "Ready · 2 files unlanded")
    assert world.read("a.txt") == numbered("ONE")
    screen.send("/land")
    screen.wait_for("Nothing is selected", "2 files left out")


def test_new_work_near_a_left_out_hunk_lands_without_it(world, start):
    def further(last):
        return numbered("ONE", last).replace("line 16", "new\nwork")
    screen = start(then=[call("write_file", path="a.txt", content=further("TWENTY")), say("More."), say("No more.")])
    open_diff(screen)
    screen.type("]]x")
    screen.wait_for("1 hunk left out")
    screen.answer("y")
    screen.wait_for("landed changes", "1 file unlanded")
    screen.keys("Escape")
    screen.send("Go on.")
    screen.wait_for("Proposes to land 1 file  +2 -1", "1 hunk left out")

    screen.answer("y")

    wait_until(lambda: world.read("a.txt") == further("twenty"), "the landing")
    screen.send("Is that all?")
    screen.wait_for("No more.", "nothing to land: 1 file is left out")


def test_n_takes_back_one_turn_and_the_model_hears_why(world, model, start):
    screen = start(then=[call("write_file", path="c.txt", content="third\n"), say("Added."), say("Understood.")])
    screen.send("Add another.")
    screen.wait_for("Proposes to land 3 files")

    screen.answer("n not that one")

    screen.wait_for("Understood.", "Proposes to land 2 files")
    assert model.saw("not that one")
    screen.answer("y")
    screen.wait_for("landed changes to 2 files")
    assert world.exists("b.txt") and not world.exists("c.txt")


@pytest.mark.sandbox
def test_n_takes_the_turn_back_and_leaves_what_the_person_wrote_after_it(world, start):
    screen = start()
    screen.send("!echo mine > c.txt")
    screen.wait_for("Proposes to land 3 files")

    screen.answer("n")

    screen.wait_for("Proposes to land 1 file")
    screen.answer("y")
    screen.wait_for_absence("unlanded")
    assert world.read("c.txt") == "mine\n" and not world.exists("b.txt")


@pytest.mark.sandbox
def test_n_changes_nothing_if_the_person_has_worked_on_a_file_of_that_turn(world, start):
    screen = start()
    screen.send("!echo mine >> b.txt; touch c.txt")
    screen.wait_for("Proposes to land 3 files")

    screen.answer("n")

    screen.wait_for("changed b.txt later")
    assert "+mine" in world.holdfast("drafts", "diff", status=0).stdout


def test_e_edits_the_draft_and_not_the_real_file(world, start):
    screen = start(env=editor(world, 'case $1 in *.txt) echo mine >> "$1";; esac'))
    open_diff(screen)

    screen.keys("Down", "e")

    screen.wait_for("b.txt  new  +2 -0", "Proposes to land 2 files  +4 -2")
    assert not world.exists("b.txt")
    screen.answer("y")
    screen.wait_for("landed changes")
    assert world.read("b.txt") == "fresh\nmine\n"


def test_y_all_waives_names_but_no_guarded_line_and_the_log_says_so(world, start):
    many = [call("write_file", path=f"many/{number:02}", content="x\n") for number in range(30)]
    screen = start(calls(*many, call("write_file", path=".envrc", content=numbered(last="the point"))))

    screen.answer("y all")
    screen.wait_for("guarded lines were unseen")
    assert not approvals(world)
    screen.keys("PageDown")
    screen.wait_for("the point")
    screen.answer("y")
    screen.wait_for("file names were unseen")
    screen.answer("y all")

    screen.wait_for("landed changes to 31 files")
    assert [line["unseen"] for line in approvals(world)] == [True] and world.exists(".envrc")


def test_a_guarded_file_in_a_new_folder_can_be_selected_like_any(world, start):
    screen = start(calls(call("write_file", path=".github/workflows/ci.yml", content="on: push\n"),
                         call("write_file", path="b.txt", content="fresh\n")))
    open_diff(screen)
    screen.click("[✓] b.txt")

    screen.answer("y")

    screen.wait_for("landed changes", "1 file unlanded")
    assert world.exists(".github/workflows/ci.yml") and not world.exists("b.txt")


INSTALL = "mkdir -p deps/bin && echo lib > deps/lib && echo 'exit 0' > deps/bin/tool && chmod +x deps/bin/tool"


@pytest.mark.sandbox
@pytest.mark.parametrize("picked", [False, True])
def test_an_ignored_folder_lands_only_if_it_is_picked(world, start, picked):
    screen = start(call("shell", command=f"{INSTALL} && echo fresh > b.txt"))
    open_diff(screen)
    screen.wait_for(re.compile(r"\[ \] deps/  2 files, 11 bytes  1 program: (bin/)?tool"))
    if picked:
        screen.click("[ ] deps/")
        screen.wait_for("and deps/")

    screen.answer("y")

    screen.wait_for("landed changes")
    assert world.exists("b.txt") and world.exists("deps/bin/tool") == picked


@pytest.mark.sandbox
def test_a_guarded_file_in_a_picked_folder_asks_again(world, start):
    screen = start(call("shell", command=f"{INSTALL} && echo 'export A=1' > deps/.envrc && echo fresh > b.txt"))
    open_diff(screen)
    screen.click("[ ] deps/")

    screen.answer("y")

    screen.wait_for("Not landed yet", "deps/.envrc")
    assert not approvals(world) and not world.exists("b.txt")
    screen.keys("PageDown")
    screen.wait_for("+export A=1")
    screen.keys("PageDown")
    screen.answer("y")
    screen.wait_for("landed changes")
    assert world.exists("deps/.envrc") and world.exists("b.txt")


COMMIT = "echo hidden > b.txt && git add b.txt && git commit -qm Subject && echo fresh > b.txt && echo c > c.txt"


@pytest.mark.sandbox
@pytest.mark.parametrize("whole", [True, False])
def test_a_commit_shows_its_other_content_and_lands_only_with_all_the_source(world, start, whole):
    before = world.git("rev-parse", "HEAD")
    screen = start(call("shell", command=COMMIT), size=(120, 50))
    screen.wait_for("Subject", "only in git (commit", "+hidden", "+fresh", "[y land]")
    if not whole:
        screen.click("[✓] c.txt")
        screen.wait_for("so the git changes stay too")

    screen.answer("y")

    screen.wait_for("landed changes")
    assert world.read("b.txt") == "fresh\n"
    assert world.exists("c.txt") == whole and (world.git("rev-parse", "HEAD") != before) == whole


def test_a_conflict_shows_before_the_question_and_the_model_resolves_it(world, model, start):
    settle = calls(call("read_file", path="a.txt"),
                   call("write_file", path="a.txt", content=numbered("Both", "TWENTY")))
    screen = start(then=[settle, say("Settled.")])
    world.write("a.txt", numbered("mine"))
    screen.send("/drafts")
    screen.wait_for("2 files, 1 conflict", "Esc closes")
    screen.keys("Escape")
    screen.wait_for(re.compile(r"Conflict a\.txt.*\n.*Proposes to land 1 file"))

    screen.click("[/resolve]")

    screen.wait_for("Settled.", "Proposes to land 2 files")
    assert model.saw("<<<<<<<") and world.read("a.txt") == numbered("mine")
    screen.answer("y")
    screen.wait_for("landed changes")
    assert world.read("a.txt") == numbered("Both", "TWENTY")


@pytest.mark.parametrize("flags", [[], ["--plain"]])
def test_conflict_markers_that_the_model_leaves_are_flagged(world, start, flags):
    screen = start(then=[say("Settled.")], flags=flags, size=(100, 100))
    world.write("a.txt", numbered("mine"))
    screen.send("/drafts")
    screen.wait_for("1 conflict")
    screen.keys("Enter" if flags else "Escape")
    screen.wait_for("Conflict a.txt")

    screen.send("/resolve")

    shown = screen.wait_for("Settled.", "+5 -1  conflict markers", "Conflict markers would land in a.txt")
    assert "standard input" not in shown


def test_drop_asks_first(world, start):
    screen = start()
    screen.send("/drop")
    screen.wait_for("Throw the draft away?")
    screen.keys("Enter")
    screen.wait_for("Proposes to land 2 files")

    screen.send("/drop")
    screen.click("Yes, all of it")
    screen.click("▸ Yes, all of it")

    screen.wait_for_absence("unlanded")
    screen.send("/drafts")
    screen.wait_for("No draft of this workspace")
    assert not world.exists("b.txt")


def test_quitting_says_how_to_get_back_and_that_works(world, model, start, terminal):
    screen = start()
    screen.keys("C-c", "C-c")
    assert screen.wait_for_exit() == 0
    assert b"2 files unlanded" in screen.output
    session = re.search(r"holdfast --resume (\S+)", screen.output.decode()).group(1)

    again = terminal(*model.flags, "--resume", session, size=SMALL)

    again.wait_for("Proposes to land 2 files")
    open_diff(again)
    again.wait_for("+ONE")
    again.answer("y")
    again.wait_for("landed changes")
    assert world.exists("b.txt")


def test_drafts_leads_back_to_the_draft_of_another_conversation(world, start):
    screen = start()
    screen.send("/new")
    screen.wait_for_absence("unlanded")
    screen.send("/drafts")
    screen.wait_for("a.txt, b.txt")
    screen.keys("Enter")

    screen.wait_for("Shall I go on?", "Proposes to land 2 files")
    screen.answer("y")

    screen.wait_for("landed changes")
    assert world.exists("b.txt")


def test_plain_text_selects_edits_and_lands_by_number(world, start):
    screen = start(flags=["--plain"], size=(80, 100), env=editor(world, 'echo mine >> "$1"'))
    screen.wait_for("+TWENTY", "2. [✓] b.txt", "Draft>")
    screen.send("e 2")
    screen.wait_for("+mine", re.compile(r"Draft>\s*$"))
    assert screen.screen().count("+TWENTY") == 1

    screen.send("x 1.2")
    screen.wait_for("Left out: hunk 2 of a.txt")
    screen.answer("y")

    screen.wait_for("landed changes")
    assert world.read("a.txt") == numbered("ONE") and world.read("b.txt") == "fresh\nmine\n"


def test_plain_text_does_not_ask_for_a_y_while_nothing_is_selected(start):
    screen = start(call("write_file", path="b.txt", content="fresh\n"), flags=["--plain"], size=(80, 100),
                   then=[call("write_file", path="b.txt", content="fresher\n"), say("More.")])
    screen.send("x 1")
    screen.wait_for("Left out: b.txt")

    screen.send("Go on.")

    shown = screen.wait_for("left out new work in b.txt", "nothing to land", "Type x and a number")
    assert shown.count("Type y to land") == 1


def test_a_watcher_sees_the_draft_grow_and_approves_it(world, model, terminal):
    world.commit({"a.txt": numbered()})
    held = stall(say("Done."))
    model.script(TWO_FILES, held)
    run = world.start_run(model, "--wait-for-approver")
    wait_until(held.reached.is_set, "the last request")
    screen = terminal("watch", "--approve")
    screen.wait_for("Diff draft · 2 files", "2 files unlanded")
    held.release()
    screen.wait_for("Proposes to land 2 files")
    assert not world.exists("b.txt")

    screen.answer("y")

    run.wait(0)
    assert world.exists("b.txt") and [line["client"] for line in approvals(world)] == ["watch"]
    screen.wait_for_absence("unlanded")


def test_a_request_is_withdrawn_when_the_draft_is_paused_and_land_asks_for_the_new_branch(world, start):
    screen = start()
    world.git("switch", "-c", "other")
    world.commit({"a.txt": world.read("a.txt").replace("line 10\n", "other\n")})
    screen.wait_for_absence("Proposes to land")

    screen.send("/land")
    screen.wait_for("Proposes to land 2 files")
    screen.answer("y")

    screen.wait_for_absence("unlanded")
    assert "other\n" in world.read("a.txt") and world.exists("b.txt")


@pytest.mark.parametrize("commits", [False, True])
def test_in_review_a_save_while_the_request_waits_is_merged_with_the_step(world, model, terminal, commits):
    world.commit({"list": "".join(f"{number}\n" for number in range(30))})
    script = "sed -i s/^3$/three/ list; echo x > other" + ("; git add other; git commit -qm Other" if commits else "")
    model.script(call("shell", command=script), say("Done."))
    screen = terminal(*model.flags, "--mode", "review")
    screen.wait_for("Ask anything")
    screen.send("go")
    screen.wait_for("y approve")

    world.write("list", world.read("list").replace("25", "mine"))
    screen.answer("y")
    screen.wait_for("Done.", "y land")
    assert "waits in the draft" in model.tool_results[-1] and not world.exists("other")
    asked = len(world.audit("approval_request"))
    world.write("list", world.read("list").replace("15", "later"))
    wait_until(lambda: len(world.audit("approval_request")) > asked, screen.screen)
    screen.wait_for("y land")
    screen.answer("y")

    wait_until(lambda: world.exists("other"), screen.screen)
    assert {"three", "mine", "later"} <= set(world.read("list").split())
    wait_until(lambda: ("Other" in world.git("log")) == commits)


def test_a_slow_switch_of_branch_pauses_the_draft_and_the_way_back_loses_nothing(world, start):
    """A hook holds git between writing the files and moving HEAD, until the draft has let go of b.txt."""
    world.git("switch", "-qc", "other")
    world.commit({"b.txt": "fresh\n"})
    world.git("switch", "-q", "main")
    screen = start()
    go_on = world.outside / "go on"
    hook = world.write(".git/hooks/post-index-change",
                       f"#!/bin/sh\nfor _ in $(seq 600); do test -e '{go_on}' || sleep 0.05; done\n", 0o755)

    switch = world.start("switch", "-q", "other", program="git")
    screen.wait_for("Proposes to land 1 file")
    go_on.touch()
    switch.wait(0)

    screen.wait_for("paused")
    hook.unlink()
    assert held(world) == ["a.txt", "b.txt"] and "paused" in listed(world)[0]
    world.git("switch", "-q", "main")
    screen.wait_for_absence("paused")
    screen.send("/land")
    screen.wait_for("Proposes to land 2 files")
    screen.answer("y")
    screen.wait_for_absence("unlanded")
    assert world.read("b.txt") == "fresh\n"
