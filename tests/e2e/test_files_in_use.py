"""Landing beside other programs: writers, mounts, access lists, skewed clocks, and a workspace that moves."""
import mmap
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

from support import call, say, stall, wait_until
from support.drafts import land
from support.places import PROGRAM
from support.programs import process_of
from support.resolver import preload

pytestmark = [pytest.mark.sandbox, pytest.mark.skipif(sys.platform != "linux", reason="leases and mounts are Linux's")]

# In-place writes to a file that exists show inside the sandbox, so a test can let a running command go on.
AWAIT = "echo ready; until test -s go; do sleep 0.02; done"
ACCESS_LIST = "system.posix_acl_access"
SELECT = "import sqlite3; db = sqlite3.connect('app.db'); print(*db.execute('select count(*) from t')); db.close()"
FAST_CLOCK = r"""
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? 30 : 0;
    return result;
}
"""


def edit(path, old="old", new="new"):
    return call("edit_file", path=path, old_text=old, new_text=new)


def start_waiting(world, script):
    world.write("go", "")
    run = world.start("exec", "--", "sh", "-c", script)
    wait_until(lambda: "ready" in run.stdout)
    return run


@pytest.mark.parametrize("ignored, status", [("app.db*", 0), ("*.db", 0), ("", 126)])
def test_a_select_costs_a_running_app_no_rows(world, ignored, status):
    world.commit({".gitignore": ignored})
    with closing(sqlite3.connect(world.path("app.db"), isolation_level=None)) as app:
        app.executescript("pragma journal_mode=wal; pragma synchronous=off; create table t as select 0 as n")

        run = world.exec(f'python3 -c "{SELECT}"; echo x > other', status=status)

        app.executemany("insert into t values (?)", [(n,) for n in range(100)])
        seen = subprocess.check_output([sys.executable, "-c", SELECT], cwd=world.workspace, text=True)
    assert (run.stdout, seen) == ("(1,)\n", "(101,)\n")
    assert "open for writing" in run.stderr and world.exists("other") == (status == 0)


@pytest.mark.parametrize("script", [": > logs/dev.log", "rm -r logs", "mv logs/dev.log old", "mv mine logs/dev.log"])
@pytest.mark.parametrize("ignored", ["*.log", "logs/", ""])
def test_a_log_stays_under_its_writer(world, script, ignored):
    world.commit({".gitignore": ignored, "mine": "only copy"})
    path = world.write("logs/dev.log", "one\n")
    with path.open("a") as log:
        run = world.exec(script, status=0 if ignored else 126)
        log.write("two\n")
    assert path.read_text() == "one\ntwo\n" and world.read("mine") == "only copy"
    assert "logs/dev.log" in run.stderr and "open for writing" in run.stderr

    world.exec(script, status=0)
    assert not path.exists() or "two" not in path.read_text()


def test_a_log_that_grows_during_the_command_is_left_out_too(world):
    world.commit({".gitignore": "*.log"})
    with world.write("dev.log", "").open("a") as log:
        run = start_waiting(world, f"echo inside >> dev.log; echo x > other; {AWAIT}")
        print("outside", file=log, flush=True)
        world.write("go", "go")
        run.wait(0)
    assert world.read("dev.log") == "outside\n" and world.exists("other")


def test_a_store_of_several_files_is_left_out_whole(world):
    world.commit({".gitignore": "data/"})
    world.write("data/CURRENT", "1")
    with world.write("data/1.log", "rows").open("r+b") as file:
        mapping = mmap.mmap(file.fileno(), 0)
    with mapping:
        run = world.exec("rm data/1.log; echo 2 > data/CURRENT; touch data/2.log result", status=0)
    assert sorted(os.listdir(world.path("data"))) == ["1.log", "CURRENT"] and world.read("data/CURRENT") == "1"
    assert world.exists("result") and "data/CURRENT" in run.stderr
    assert world.audit("refusal", path="data/1.log", count=3)


def test_a_file_is_not_removed_while_its_archive_is_left_out(world):
    world.commit({".gitignore": "build/", "source": "text"})
    with world.write("build/dev.log", "").open("a"):
        world.exec("gzip -c source > build/source.gz; rm source; echo x >> build/dev.log", status=126)
    assert world.exists("source")


def test_a_mode_changes_under_a_writer_but_never_through_a_hard_link(world):
    os.link(world.write("linked", "x", 0o644), world.outside / "other")
    with world.write("log", "", 0o644).open("a") as log:
        world.exec("chmod 600 log linked", status=0)
        modes = [world.path(name).stat().st_mode & 0o777 for name in ("log", "linked", world.outside / "other")]
        world.holdfast("undo", status=0)
        log.write("kept")
    assert modes == [0o600, 0o600, 0o644]
    assert world.read("log") == "kept" and world.path("log").stat().st_mode & 0o777 == 0o644


def test_no_tool_replaces_a_file_under_its_writer_and_nobody_is_asked(world, model):
    model.script(edit("log"), call("delete_file", path="log"), say("Done."))
    with world.write("log", "old").open("a"):
        run = world.run(model, "--mode", "review", status=0)
    assert world.read("log") == "old" and not run.all("approval_request")
    assert all("open for writing" in result for result in model.tool_results)


@pytest.mark.sandbox
def test_a_drafts_file_does_not_land_under_its_writer(world, model):
    model.script(edit("log"), call("write_file", path="other", content="new"), say("Done."))
    with world.write("log", "old").open("a"):
        world.run(model, status=0)
        assert "open for writing" in land(world, status=5).stderr
        land(world, "--only", "other")
        assert world.read("log") == "old"
    land(world)
    assert world.read("log") != "old" and world.read("other") == "new"


def test_a_writer_that_starts_while_the_request_waits_keeps_its_file(world, model, terminal):
    world.write("log", "old")
    screen = terminal(*model.script(edit("log"), say("Ended.")).flags, "--mode", "review", "Go.")
    screen.wait_for("Diff proposed")
    with world.path("log").open("a") as log:
        screen.answer("y")
        screen.wait_for("Ended.")
        log.write(" and more")
    assert world.read("log") == "old and more" and model.saw("open for writing")


def test_undo_waits_for_a_writer_unless_it_writes_output(world):
    world.commit({".gitignore": "*.log", "notes": "old"})
    world.exec("echo new > notes; echo x > dev.log", status=0)
    with world.path("dev.log").open("a"):
        with world.path("notes").open("a"):
            assert "notes open for writing" in world.holdfast("undo", status=1).stderr
        assert "open for writing: dev.log" in world.holdfast("undo", status=0).stderr
    assert world.read("notes") == "old" and world.exists("dev.log")


@contextmanager
def container(world, name):
    """Yields a function that reads the file through a bind mount of it alone, in another mount namespace."""
    inside = world.write(world.outside / "mounted", "")
    command = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--bind", world.path(name), inside,
               "sh", "-c", 'while read -r _; do cat "$0"; echo; done', inside]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        def read():
            print(file=process.stdin, flush=True)
            return process.stdout.readline().rstrip("\n")
        assert read() == world.read(name)
        yield read


def test_a_file_that_is_mounted_alone_shows_each_change(world, model):
    name = "my conf/app.conf"
    world.commit({name: "old" + "." * 300_000})
    with container(world, name) as read:
        world.run(model.script(edit(name), say("Done.")), "--mode", "auto", status=0)
        assert read().startswith("new.")
        world.exec(f"printf short > '{name}'; chmod 600 '{name}'", status=0)
        assert read() == "short" and world.path(name).stat().st_mode & 0o777 == 0o600
        world.holdfast("undo", "2", status=0)
        assert read().startswith("old.") and not world.git("status", "--porcelain")
        assert "is mounted by itself elsewhere" in world.exec(f"rm '{name}'", status=0).stderr


def test_a_mounted_file_with_a_second_name_is_not_written_through(world):
    world.write("conf", "old")
    os.link(world.path("conf"), world.outside / "other")
    with container(world, "conf") as read:
        run = world.exec("printf new > conf", status=0)
        assert read() == world.read(world.outside / "other") == "old" and world.read("conf") == "new"
    assert "that mount does not show this change" in run.stderr and "No longer a hard link" in run.stderr


def rights(path):
    return path.stat().st_mode, path.stat().st_gid, {name: os.getxattr(path, name) for name in os.listxattr(path)}


def restrict(world, name, entries):
    subprocess.run(["setfacl", "-m", entries, world.path(name)], check=True)
    os.setxattr(world.path(name), "user.origin", b"\0mine")
    return rights(world.path(name))


@pytest.mark.parametrize("step", [
    edit("file"), call("shell", command="sed -i s.old.new. file"), call("delete_file", path="file"),
    call("apply_patch", patch="*** Begin Patch\n*** Update File: file\n*** Move to: moved\n*** End Patch\n"),
    call("shell", command="mv file moved; rm equal"),
], ids=["edited", "replaced", "removed", "moved", "renamed"])
def test_an_access_list_and_attributes_stay_and_come_back(world, model, step):
    os.utime(world.write("equal", "old\n"), (1, 1))
    world.write("file", "old\n", 0o600)
    before = restrict(world, "file", "u:33:rw,g::-")

    assert world.run(model.script(step, say("Done.")), "--mode", "auto", status=0).all("file_change")
    assert all(rights(world.path(name)) == before for name in ("file", "moved") if world.exists(name))

    world.holdfast("undo", status=0)
    assert world.read("file") == "old\n" and rights(world.path("file")) == before


def test_a_file_that_is_renamed_and_changed_does_not_open_up_to_its_group(world):
    world.write("file", "old\n", 0o600)
    mode, _, attributes = restrict(world, "file", "u:33:rw,g::-")
    world.exec("mv file moved; echo new >> moved", status=0)
    assert rights(world.path("moved"))[::2] == (mode, {ACCESS_LIST: attributes[ACCESS_LIST]})


@pytest.mark.parametrize("script, folder, file", [
    ("mv old new", "new", "new/deep/file"), ("mv old/deep/file other", "old", "other"),
    ("cd old/deep; mv file file.bak; echo new > file", "old", "old/deep/file.bak"),
])
def test_what_is_renamed_keeps_its_access_list(world, script, folder, file):
    world.write("other", "other")
    world.write("old/deep/file", "text", 0o600)
    before = restrict(world, "old", "u:33:rwx,g::-"), restrict(world, "old/deep/file", "u:33:rw,g::-")
    assert not world.exec(script, status=0).stderr
    assert (rights(world.path(folder)), rights(world.path(file))) == before

    world.holdfast("undo", status=0)
    assert (rights(world.path("old")), rights(world.path("old/deep/file"))) == before
    assert not rights(world.path("other"))[2]


@pytest.mark.parametrize("script, words", [
    ("setfacl -b listed", "access list or extended attributes of listed"), ("chmod g+s folder", "mode of folder"),
    ("echo x > new; python3 -c \"import os; os.setxattr('new', 'user.a', b'')\"", "attributes of new"),
    ("echo x > t; chmod 755 t; mv t set-id", "set-id has lost its set-user or set-group bit"),
    ("touch listed; chmod g+x listed; mkdir shared/new", ""),
])
def test_what_cannot_land_or_stay_is_said(world, script, words):
    world.write("listed", "x")
    restrict(world, "listed", "u:33:rw")
    world.write("set-id", "x", 0o2755)
    world.path("folder").mkdir()
    world.path("shared").mkdir()
    world.path("shared").chmod(0o2775)
    told = world.exec(script, status=0).stderr
    assert words in told and bool(told) == bool(words)


def test_a_name_that_is_not_utf_8_is_logged_exactly(world):
    world.exec(r"touch plain $(printf 'caf\351')", status=0)
    assert [each.get("path_base64") for each in world.audit("file_change")] == ["Y2Fm6Q==", None]


def test_a_folder_hands_its_access_list_only_to_new_files_and_comes_back_with_it(world, model):
    plain = rights(world.write("shared/plain", "old"))
    world.path("shared").chmod(0o3775)
    folder = restrict(world, "shared", f"d:u:{os.getuid()}:rw")
    native = rights(world.write("shared/native", ""))[2]

    world.run(model.script(edit("shared/plain"), call("shell", command=": > shared/new"), say("Done.")),
              "--mode", "auto", status=0)
    assert rights(world.path("shared/plain")) == plain and rights(world.path("shared/new"))[2] == native != {}

    world.exec("rm -r shared", status=0)
    world.holdfast("undo", status=0)
    assert rights(world.path("shared")) == folder and rights(world.path("shared/plain")) == plain


def test_a_save_during_a_command_is_a_conflict_when_the_clock_is_ahead_of_file_times(world):
    preload(world, FAST_CLOCK, world.outside / "unused")
    world.write("notes", "old")
    run = start_waiting(world, f"echo theirs > notes; {AWAIT}")
    world.write("notes", "mine")
    world.write("go", "go")
    assert "notes was changed outside" in run.wait(126).stderr and world.read("notes") == "mine"

    world.exec("echo theirs > notes", status=0)
    assert world.read("notes") == "theirs\n"


def replace_workspace(world):
    backup = world.workspace.rename(world.root / "backup")
    subprocess.run(["git", "clone", "--quiet", backup, world.workspace], env=world.env, check=True)
    return backup


def test_nothing_lands_in_or_is_read_from_a_workspace_that_was_replaced(world, model):
    world.commit({"file": "old"})
    pause = stall(call("shell", command="echo new > file"))
    model.script(call("read_file", path="file"), pause, edit("file"), call("read_file", path="file"), say("Done."))
    run = world.start_run(model, "--mode", "auto")
    pause.reached.wait()
    backup = replace_workspace(world)
    pause.release()
    run.wait()
    assert [each["ok"] for each in run.all("tool_result")] == [True, False, False, False]
    assert all("was moved, removed or replaced" in result for result in model.tool_results[1:])
    assert world.read("file") == world.read(backup / "file") == "old"


def test_a_command_that_was_running_when_the_workspace_moved_lands_nothing(world):
    world.commit({"file": "old"})
    run = start_waiting(world, f"echo new > file; {AWAIT}")
    backup = replace_workspace(world)
    world.write(backup / "go", "go")
    assert "was moved, removed or replaced" in run.wait(126).stderr
    assert world.read("file") == world.read(backup / "file") == "old"


@contextmanager
def stopped_while_landing(world, script="touch first", status=0):
    """Yields the id of an instance that is stopped in the middle of its landing, and lets it finish afterwards."""
    log = world.root / "trace"
    tracer = world.start("-f", "-o", log, "--trace=renameat2", "--inject=renameat2:signal=STOP:when=1", PROGRAM,
                         "exec", "--", "sh", "-c", script, program=shutil.which("strace"),
                         env={"ASAN_OPTIONS": "detect_leaks=0"})
    wait_until(lambda: log.exists() and "stopped by SIGSTOP" in log.read_text())
    pid = process_of(tracer.pid, "holdfast-tree")
    try:
        yield pid
    finally:
        os.kill(pid, signal.SIGCONT)
        tracer.wait(status)


@pytest.mark.parametrize("script", ["echo new > log", "rm log"])
def test_a_writer_that_opens_the_file_just_as_it_is_renamed_keeps_it(world, script):
    path = world.write("log", "old")
    with ExitStack() as files:
        old = files.enter_context(path.open())
        with stopped_while_landing(world, script, status=126):
            log = files.enter_context(open(f"/proc/self/fd/{old.fileno()}", "a"))
        log.write(" and more")
    assert path.read_text() == "old and more"


@pytest.mark.parametrize("arguments", [("exec", "--", "touch", "second"), ("undo",)], ids=["exec", "undo"])
def test_a_wait_for_a_stopped_instance_is_explained_and_ends_at_a_signal(world, arguments):
    with stopped_while_landing(world) as pid:
        run = world.start(*arguments)
        wait_until(lambda: f"another Holdfast (process {pid})" in run.stderr)
        run.signal(signal.SIGINT)
        run.wait(4)
    assert world.exists("first") and not world.exists("second")


def test_on_the_screen_such_a_wait_ends_at_esc_or_when_the_other_goes_on(world, model, terminal):
    screen = terminal(*model.flags, "--mode", "auto", size=(200, 50))
    screen.wait_for("Ask anything")
    with stopped_while_landing(world):
        screen.send("!touch second")
        screen.wait_for("Esc gives up")
        screen.keys("Escape")
        screen.wait_for("interrupted while it waited")
        screen.send("!touch third")
        screen.wait_until(lambda text: text.count("Waiting, because") == 2)
    wait_until(lambda: world.exists("third"))
    assert world.exists("first") and not world.exists("second")


def test_a_switch_to_plan_during_such_a_wait_keeps_the_change_out(world, model, terminal):
    model.script(call("write_file", path="second", content="x"), say("Ended."))
    screen = terminal(*model.flags, "--mode", "auto", size=(200, 50))
    screen.wait_for("Ask anything")
    with stopped_while_landing(world):
        screen.send("Go.")
        screen.wait_for("Esc gives up")
        screen.send("/mode plan")
        wait_until(lambda: world.audit("settings", mode="plan"))
    screen.wait_for("Ended.")
    assert not world.exists("second") and "refused in plan mode" in model.tool_results[0]
