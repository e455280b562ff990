"""What happens when the undo store has no room: moves, large files, output, and what then asks."""
import os
import re

import pytest

from support import call, say, wait_until
from test_undo import copies, log, tree, undo

pytestmark = pytest.mark.sandbox

ROOM = 8000
JUNK = f"head -c {2 * ROOM} /dev/urandom"
TAGGED = "mkdir build; touch build/CACHEDIR.TAG"
LARGE = 257 << 20


@pytest.fixture
def small(world):
    world.configure({"undo": {"maxBytes": ROOM}})
    world.commit({".gitignore": "node_modules/\nbuild/\n", "notes.md": "notes " * 100})
    return world


def fill(world, folder, count, size=1000):
    for number in range(count):
        world.write(f"{folder}/{number}", os.urandom(size))


def approve(world, terminal, model, command):
    """Runs it as the person, who is asked even in auto."""
    screen = terminal(*model.flags, "--mode", "auto", size=(160, 60))
    screen.wait_for("Ask anything")
    screen.send(f"!{command}")
    screen.wait_for("This cannot be undone for")
    screen.answer("y")
    screen.wait_for("landed changes")
    return screen


def sparse(path, marker, size=LARGE):
    with path.open("wb") as file:
        file.write(marker)
        file.truncate(size)


def head(path):
    with path.open("rb") as file:
        return file.read(3)


@pytest.mark.parametrize("script", [
    "mv data dataset", "mv data build", "cp -r data one; mv data two", "chmod -R go-r data",
    "mv data/0 t; mv data/1 data/0; mv t data/1",
])
def test_a_move_needs_no_copy_and_is_undone_and_redone(small, model, terminal, script):
    fill(small, "data", 3, 2 * ROOM)
    before = tree(small)
    small.exec(script, status=0)
    after = tree(small)
    assert after != before and copies(small) == 0

    undo(small)
    assert tree(small) == before

    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("/redo")
    screen.wait_for("Redid")
    assert tree(small) == after


def test_several_moves_are_undone_together(small):
    fill(small, "data", 3, 2 * ROOM)
    before = tree(small)
    small.exec("mv data one", status=0)
    small.exec("mv one two", status=0)
    undo(small, "2")
    assert tree(small) == before


def test_a_move_that_was_recorded_in_the_first_format_is_undone_too(small):
    fill(small, "data", 3, 2 * ROOM)
    before = tree(small)
    small.exec("mv data dataset", status=0)
    later_fields = r',"(began|modified|spare|attributes)":[^,}]*'
    log(small).write_text(re.sub(later_fields, "", log(small).read_text()).replace('"version":2', '"version":1'))
    undo(small)
    assert tree(small) == before


def test_a_moved_file_that_was_edited_since_is_not_destroyed(small):
    fill(small, "data", 1, 2 * ROOM)
    small.exec("mv data dataset", status=0)
    small.write("dataset/0", "mine")
    assert "conflict" in undo(small, status=1).stderr and small.read("dataset/0") == "mine"


@pytest.mark.parametrize("scripts", [
    ["rm -r data"], ["for f in data/*; do echo > $f; done"], ["tar cf data.tar data; rm -r data"],
    ["mv data node_modules"], ["mv data build", "git clean -xdfq"],
    ["mv data build", "for f in build/*; do : > $f; done"],
    [f"{TAGGED}; cp data/0 build", "rm build/0", "mv data/0 build"],
    [f"{TAGGED}; cp data/0 build", "rm build/0; mv data/0 build/1", "rm build/1"],
])
def test_no_way_of_losing_the_persons_bytes_goes_unasked(small, scripts):
    fill(small, "data", 3, 2 * ROOM)
    for script in scripts[:-1]:
        small.exec(script, status=0)
    before = tree(small)

    run = small.exec(scripts[-1], status=126)

    assert tree(small) == before and "needs approval (cannot be undone)" in run.stderr
    small.configure({})
    small.exec(scripts[-1], status=0)
    undo(small)
    assert tree(small) == before


def test_a_grant_does_not_cover_what_cannot_be_undone(small, model, terminal):
    small.write("file", "1")
    model.script(call("shell", command=f"head -c {2 * ROOM} /dev/zero > file"), call("shell", command="rm file"))
    screen = terminal(*model.flags, "--mode", "review", "Go.", size=(160, 60))
    screen.wait_for("Grant")
    screen.answer("a")
    screen.wait_for("This cannot be undone for file")
    assert small.exists("file")


def test_undo_spares_what_may_be_the_only_copy(small, model, terminal):
    small.write("data", "x" * 2 * ROOM)
    approve(small, terminal, model, "gzip data; echo new > notes.md")

    run = undo(small)

    assert "no copy was kept: data." in run.stderr and "could not be restored: data.gz" in run.stderr
    assert small.exists("data.gz") and small.read("notes.md").startswith("notes")


def test_what_was_not_kept_comes_back_from_an_earlier_backup(small, model, terminal):
    fill(small, "data", 2, 2 * ROOM)
    before = tree(small)
    small.exec("cp -r data backup", status=0)
    approve(small, terminal, model, "rm -r data")
    undo(small, "2")
    assert tree(small) == before


def test_undo_leaves_a_new_file_that_it_could_not_bring_back(small):
    small.exec(f"mkdir new; head -c {2 * ROOM} /dev/urandom > new/result; touch other", status=0)
    assert "no room to keep a copy (undo.maxBytes): new/result" in undo(small).stderr
    assert small.exists("new/result") and not small.exists("other")


@pytest.mark.parametrize("count", [7, 20], ids=["that fit", "that do not"])
@pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
def test_dependencies_never_crowd_out_the_notes_of_the_same_turn(small, model, count, order):
    small.write("notes.md", "n" * 2000)
    fill(small, "node_modules", count)
    steps = [call("shell", command="rm -r node_modules"), call("shell", command="echo new > notes.md")]
    small.run(model.script(*steps[::order], say("Done.")), "--mode", "auto", status=0)
    assert copies(small) <= ROOM

    undo(small)

    assert small.read("notes.md") == "n" * 2000
    assert not small.exists("node_modules") or len(os.listdir(small.path("node_modules"))) == count


@pytest.mark.parametrize("folder", ["node_modules", "build"])
def test_ignored_files_never_evict_an_earlier_step_of_the_persons(small, folder):
    small.exec("echo new > notes.md", status=0)
    for _ in range(3):
        fill(small, folder, 6)
        small.exec(f"rm -r {folder}", status=0)
    assert copies(small) <= ROOM

    undo(small)
    assert len(os.listdir(small.path(folder))) == 6
    undo(small, "3")
    assert small.read("notes.md").startswith("notes")


@pytest.mark.parametrize("make, status", [
    ("cp /bin/sh build/app", 0), (f"touch build/CACHEDIR.TAG; {JUNK} > build/app", 0), (f"{JUNK} > build/app", 126),
], ids=["object code", "a tagged folder", "a result"])
@pytest.mark.parametrize("script", ["rm -r build", "echo again > build/app"])
def test_output_that_outgrows_the_store_goes_unasked_only_if_a_build_makes_it(small, make, status, script):
    small.exec(f"mkdir build; {make}", status=0)
    small.exec(script, status=status)


def test_a_planted_tag_does_not_make_the_persons_files_expendable(small):
    fill(small, "build", 1, 2 * ROOM)
    small.exec("touch build/CACHEDIR.TAG", status=0)
    small.exec("rm -r build", status=126)


def test_a_store_that_is_full_of_old_steps_still_takes_a_little_output(small):
    fill(small, "data", 1, ROOM - 10)
    small.exec("rm -r data; mkdir build; seq 99 > build/page", status=0)
    small.exec("rm -r build", status=0)
    undo(small)
    assert small.exists("build/page") and copies(small) <= ROOM


def test_a_huge_ignored_file_that_git_clean_removes_comes_back(world):
    world.commit({".gitignore": "*.bin"})
    sparse(world.path("model.bin"), b"old", 300 << 20)
    world.exec("git clean -xdfq", status=0)
    assert not world.exists("model.bin")
    undo(world)
    assert head(world.path("model.bin")) == b"old" and world.path("model.bin").stat().st_size == 300 << 20


def test_a_file_beyond_all_room_asks_without_being_read(world):
    sparse(world.path("disk.img"), b"old", 1 << 40)
    assert "cannot be undone" in world.exec("rm disk.img", status=126).stderr and world.exists("disk.img")


def test_a_huge_file_moves_and_moves_back_without_a_copy(small):
    sparse(small.path("data"), b"old")
    small.exec("mv data dataset", status=0)
    undo(small)
    assert head(small.path("data")) == b"old" and not small.exists("dataset") and copies(small) == 0


def test_a_huge_file_that_changes_with_the_same_size_and_time_lands(world):
    sparse(world.path("data"), b"old")
    world.exec(": 1<> data", status=0)
    assert not world.audit("file_change")
    world.exec("touch -r data /tmp/then; printf new 1<> data; touch -r /tmp/then data", status=0)
    assert head(world.path("data")) == b"new"


def test_such_a_save_by_the_person_while_the_request_waits_is_not_overwritten(small, model, terminal):
    path = small.path("data")
    sparse(path, b"old")
    then = path.stat()
    screen = terminal(*model.flags, "--mode", "auto", size=(160, 60))
    screen.wait_for("Ask anything")
    screen.send("!rm data")
    screen.wait_for("This cannot be undone")
    with path.open("r+b") as file:
        file.write(b"new")
    os.utime(path, ns=(then.st_atime_ns, then.st_mtime_ns))
    screen.answer("y")
    wait_until(lambda: small.audit("landing", landed=False))
    assert head(path) == b"new"
