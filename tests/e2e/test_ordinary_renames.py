"""Renaming a folder that existed before the command, which an unprivileged overlay cannot do by itself."""
import os
import stat

import pytest

pytestmark = pytest.mark.sandbox

LONG_AGO = 1_000_000_000_123_456_789


def python(world, script, status=0):
    """Python, because `mv` hides a failed rename by copying."""
    return world.holdfast("exec", "--mode", "auto", "--", "/usr/bin/python3", "-c", "import ctypes, os\n" + script,
                          status=status)


def describe(folder):
    found = {}
    for path in [folder, *folder.rglob("*")]:
        status = path.lstat()
        content = os.readlink(path) if path.is_symlink() else path.is_file() and (path.read_bytes(), status.st_mtime_ns)
        found[str(path.relative_to(folder))] = (stat.filemode(status.st_mode), content)
    return found


@pytest.fixture
def tree(world):
    world.write("old/run.sh", "true\n", 0o755)
    world.write("old/deep/er/private", "mine\n", 0o600)
    world.write("old/frozen/file", "cold\n", 0o444)
    world.write(os.fsdecode(b"old/\xff odd\n"), "")
    world.path("old/empty").mkdir(0o750)
    world.path("old/link").symlink_to("deep/er")
    world.path("old/dangling").symlink_to("nowhere")
    os.link(world.path("old/run.sh"), world.path("old/deep/twin"))
    world.path("old/frozen").chmod(0o555)
    for name in ("old/run.sh", "old/deep", "old"):
        os.utime(world.path(name), ns=(LONG_AGO, LONG_AGO))
    return describe(world.path("old"))


@pytest.mark.parametrize("script", [
    "os.rename('old', 'new')",
    "os.rename(os.getcwd() + '/old/', os.getcwd() + '/new')",
    "here = os.open('.', os.O_RDONLY); os.chdir('/'); os.rename('old', 'new', src_dir_fd=here, dst_dir_fd=here)",
    "open('old/extra', 'w'); os.rename('old', 'between'); os.remove('between/extra'); os.rename('between', 'new')",
], ids=["relative", "absolute", "by-descriptor", "changed-first"])
def test_a_renamed_folder_lands_as_it_was(world, tree, script):
    python(world, script)
    assert describe(world.path("new")) == tree
    assert sorted(os.listdir(world.workspace)) == [".git", "new"]


def test_the_command_sees_the_times_and_hard_links_of_a_renamed_folder(world, tree):
    run = python(world, "os.rename('old', 'new')\n"
                        "print(os.stat('new').st_mtime_ns, os.stat('new/deep').st_mtime_ns,"
                        " os.path.samefile('new/run.sh', 'new/deep/twin'))")
    assert run.stdout.split() == [str(LONG_AGO), str(LONG_AGO), "True"]


def test_two_folders_are_exchanged(world):
    world.commit({"a/one": "1", "b/two": "2"})
    python(world, "assert ctypes.CDLL(None).renameat2(-100, b'a', -100, b'b', 2) == 0")
    assert (os.listdir(world.path("a")), os.listdir(world.path("b"))) == (["two"], ["one"])


def test_a_rename_that_fails_anyway_gives_its_own_error_and_changes_nothing(world, tree):
    world.write("taken/file", "")
    assert "Directory not empty" in python(world, "os.rename('old', 'taken')", status=1).stderr
    assert describe(world.path("old")) == tree
    assert world.audit("file_change") == []


def test_a_folder_that_holds_a_hidden_file_stays_whole_and_the_cause_is_named(world):
    world.commit({"app/code": "text"})
    world.write("app/deep/.env", "swordfish")
    run = world.exec("mv app moved", "--mode", "auto", status=1)
    assert "app holds a denied or hidden path" in run.stderr
    assert world.exists("app/code") and world.exists("app/deep/.env") and not world.exists("moved")
    world.path("app/deep/.env").unlink()
    world.exec("mv app moved", "--mode", "auto", status=0)
    assert world.read("moved/code") == "text"


def test_a_bad_path_gets_the_kernels_own_error(world):
    run = python(world, "libc = ctypes.CDLL(None, use_errno=True)\n"
                        "for path in (None, b'', b'x' * 5000, b'gone/a', b'.'):\n"
                        "    print(libc.rename(path, b'new'), __import__('errno').errorcode[ctypes.get_errno()])")
    assert run.stdout.split()[1::2] == ["EFAULT", "ENOENT", "ENAMETOOLONG", "ENOENT", "EBUSY"]


def test_a_signal_during_a_long_rename_does_not_fail_it(world):
    for number in range(300):
        world.write(f"many/{number % 30}/{number}", "x")
    # The signal is sent once the folder is seen to be under way.
    run = python(world, """
import signal, threading
seen, done = [], threading.Event()
signal.signal(signal.SIGUSR1, lambda *_: seen.append(1))
def disturb():
    while not done.is_set() and not any(name.startswith('.holdfast') for name in os.listdir()):
        pass
    signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
thread = threading.Thread(target=disturb)
thread.start()
try:
    os.rename('many', 'moved')
finally:
    done.set()
    thread.join()
print(len(seen))
""")
    assert run.stdout == "1\n" and world.exists("moved/29/299")
