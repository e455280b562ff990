"""Landlock and seccomp around a command. Each refused attempt is made again without the sandbox, where it works."""
import os
import platform
import shutil
import socket
import subprocess
import tempfile

import pytest

from support.places import PROGRAM

pytestmark = pytest.mark.sandbox

ATTEMPTS = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static long type_into_own_terminal(unsigned long request)
{
    int master, terminal;
    if (openpty(&master, &terminal, 0, 0, 0) || setsid() < 0 || ioctl(terminal, TIOCSCTTY, 0))
        _exit(1);
    signal(SIGHUP, SIG_IGN);
    return syscall(SYS_ioctl, terminal, request, "x");
}

static long attempt(const char *name)
{
    char zeros[256] = {0};
    long result = 0;
#define CALL(word, ...) if (!strcmp(name, word)) return __VA_ARGS__
    CALL("tiocsti", type_into_own_terminal(TIOCSTI));
    CALL("tiocsti_high_bits", type_into_own_terminal(TIOCSTI | 1UL << 32));
    CALL("io_uring", syscall(SYS_io_uring_setup, 1, zeros));
    CALL("unshare", unshare(CLONE_NEWUSER));
    CALL("clone", (result = syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0)) ? result : (_exit(0), 0));
    CALL("clone3", syscall(SYS_clone3, zeros, 0));
    CALL("setns", setns(-1, 0));
    CALL("keyctl", syscall(SYS_keyctl, -1));
    CALL("add_key", syscall(SYS_add_key, 0, 0, 0, 0, 0));
    CALL("bpf", syscall(SYS_bpf, -1, zeros, 8));
    CALL("perf", syscall(SYS_perf_event_open, 0, 0, -1, -1, -1L));
    CALL("userfaultfd", syscall(SYS_userfaultfd, 1));
    CALL("landlock", (errno = syscall(444, 0, 0, 1), -1));
#ifdef __x86_64__
    CALL("x32", syscall(0x40000000 | SYS_getpid), 0);
    CALL("i386", ({ __asm__ volatile("int $0x80" : "=a"(result) : "a"(20)); result; }));
#endif
    _exit(1);
}

int main(int count, char **arguments)
{
    int status;
    if (fork() == 0)
        _exit(dprintf(1, "%d\n", attempt(arguments[1]) < 0 ? errno : 0) < 0);
    wait(&status);
    return WIFSIGNALED(status) ? printf("signal %d\n", WTERMSIG(status)) < 0 : WEXITSTATUS(status);
}
"""
EPERM, ENOSYS, KILLED = "1\n", "38\n", "signal 31\n"
REFUSALS = {"tiocsti": EPERM, "tiocsti_high_bits": EPERM, "io_uring": ENOSYS, "unshare": EPERM, "clone": EPERM,
            "clone3": ENOSYS, "setns": EPERM, "keyctl": ENOSYS, "add_key": ENOSYS, "bpf": EPERM, "perf": EPERM,
            "userfaultfd": EPERM}
if platform.machine() == "x86_64":
    REFUSALS.update(x32=KILLED, i386=KILLED)


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    path = tmp_path_factory.mktemp("attempts") / "attempt"
    subprocess.run(["cc", "-w", "-x", "c", "-", "-o", path, "-lutil"], input=ATTEMPTS, text=True, check=True)
    return path


def need_landlock(attempts, version):
    if not version <= int(subprocess.check_output([attempts, "landlock"])):
        pytest.skip(f"this kernel lacks version {version} of Landlock")


@pytest.fixture
def reduced(world, attempts):
    need_landlock(attempts, 6)
    world.configure({"sandbox": "reduced"})
    world.write("src/a", "")
    return world


def outside(world, script):
    return subprocess.run(["sh", "-c", script], cwd=world.workspace, env=world.environment(), text=True,
                          stdin=subprocess.DEVNULL, capture_output=True).stdout


def inside(world, script):
    output = world.exec(f"echo started; {script}").stdout
    assert output.startswith("started\n")
    return output[len("started\n"):]


def assert_only_outside(world, script):
    assert inside(world, f"{script} && echo worked") == ""
    assert outside(world, f"{script} && echo worked").endswith("worked\n")


@pytest.mark.parametrize("name", REFUSALS)
def test_a_call_that_leads_out_is_refused(world, attempts, name):
    shutil.copy(attempts, world.path("attempt"))
    assert inside(world, f"./attempt {name}") == REFUSALS[name]
    control = outside(world, f"./attempt {name}")
    assert control
    if control == REFUSALS[name]:
        pytest.skip("this system refuses the call by itself")


def connect_to(path):
    return f"python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('{path}')\""


@pytest.mark.parametrize("place", ["shown/s", "workspace"])
def test_a_unix_socket_made_outside_is_out_of_reach_even_where_it_shows(world, attempts, place):
    need_landlock(attempts, 9)
    (world.root / "shown").mkdir()
    world.configure({"readablePaths": [str(world.root / "shown")]})
    path = world.path("s") if place == "workspace" else world.root / place
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        assert inside(world, f"test -S {path} && echo shows") == "shows\n"
        assert_only_outside(world, connect_to(path))


def test_a_fifo_on_a_read_only_mount_cannot_be_written(world, attempts):
    need_landlock(attempts, 2)
    # Rights pass down from a writable folder, so this one lies below neither /tmp nor the home folder.
    parent = "/run/lock"
    if not os.access(parent, os.W_OK):
        pytest.skip("needs a writable folder in /run")
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        os.mkfifo(f"{folder}/fifo")
        world.configure({"readablePaths": [folder]})
        assert inside(world, f"test -p {folder}/fifo && echo shows") == "shows\n"
        assert_only_outside(world, f"(echo x 1<>{folder}/fifo)")


def test_the_number_of_processes_is_capped_for_good(world):
    assert 0 < int(inside(world, "bash -c 'ulimit -Hu'")) <= 4096
    assert inside(world, "bash -c 'ulimit -u 4097' && echo raised") == ""


TOOLS = {
    "python3": "python3 -c 'import multiprocessing as m; print(m.Pool(2).apply(abs, [-42]) + len(m.Manager().list()))'",
    "node": "node -e 'require(\"fs\").promises.readdir(\".\").then(() => "
            "console.log(String(require(\"child_process\").execSync(\"printf 42\"))))'",
    "gdb": "echo 'int main(){}' >a.c; cc -g a.c; gdb -nx -batch -ex start -ex 'p $pc ? 42 : 0' a.out | "
           "sed -n 's/^$1 = //p'",
    "cc": "echo 'int main(){return 0;}' >a.c; cc -fsanitize=address a.c && ./a.out && echo 42",
    "mkfifo": "mkfifo f; mkdir d; python3 -c 'import os; os.rename(\"f\", \"d/f\")'; "
              "echo 42 >d/f & cat d/f >/dev/stdout",
}


@pytest.mark.parametrize("tool", TOOLS)
def test_ordinary_tools_still_work(world, tool):
    if not shutil.which(tool, path=world.env["PATH"]):
        pytest.skip(f"{tool} is not installed")
    assert inside(world, TOOLS[tool]) == "42\n"


def test_the_reduced_tier_works_in_the_workspace_and_says_what_it_is(reduced):
    assert inside(reduced, "cd src; mkdir d; echo a >d/a; mv d/a b; touch ~/x $TMPDIR/y && cat b") == "a\n"
    assert {event["status"] for event in reduced.audit("boundary", id="shell_files")} == {"reduced"}
    assert "but: a command sees" in reduced.holdfast("trust", status=0).stdout
    reduced.holdfast("trust", "--require", "shell_files", status=5)


def test_the_reduced_tier_keeps_a_command_from_outside_files_and_listeners(reduced, listener):
    secret = reduced.write(reduced.root / "secret", "swordfish")
    assert_only_outside(reduced, f"cat {secret}")
    assert_only_outside(reduced, f"touch {reduced.root}/new")
    assert_only_outside(reduced, f"bash -c 'echo hello >/dev/tcp/{listener.host}/{listener.port}'")
    listener.wait_for(b"hello")
    assert len(listener.connections) == 1
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(reduced.root / "s"))
        server.listen()
        assert_only_outside(reduced, connect_to(reduced.root / "s"))


def test_the_reduced_tier_keeps_a_command_from_other_processes(reduced):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert_only_outside(reduced, f"kill -0 {other.pid}")
        assert_only_outside(reduced, f"cat /proc/{other.pid}/environ >/dev/null")
    assert_only_outside(reduced, "kill -0 $(cut -d' ' -f4 /proc/$$/stat | xargs -I@ cut -d' ' -f4 /proc/@/stat)")


def test_the_reduced_tier_ends_what_a_command_left_running(reduced):
    pid = inside(reduced, "cd src; mkfifo f; setsid sh -c 'sleep 100 & echo $! >f; wait' & cat f")
    assert int(pid) and not os.path.exists(f"/proc/{int(pid)}")


def test_the_reduced_tier_keeps_a_read_only_path_as_it_is(reduced):
    reduced.policy({"paths": {"readOnly": ["docs/LICENSE"]}}, "user")
    for name in ("docs/LICENSE", "docs/other", "src/a"):
        reduced.write(name, "old\n")
    inside(reduced, "echo new | tee docs/LICENSE docs/other src/b; ln docs/LICENSE src/link; echo new >src/link; "
                    "truncate -s0 docs/LICENSE; rm -f docs/LICENSE; mv docs src/docs")
    assert [reduced.read(name) for name in ("docs/LICENSE", "docs/other", "src/b")] == ["old\n", "new\n", "new\n"]


def test_the_reduced_tier_keeps_the_git_directory_as_it_is(reduced):
    assert_only_outside(reduced, "(echo >>.git/config)")
    assert_only_outside(reduced, "touch .git/planted")
    assert_only_outside(reduced, "mv .git src/moved")


def test_the_reduced_tier_refuses_a_workspace_with_a_denied_path(reduced):
    reduced.policy({"paths": {"deny": ["*.key"]}}, "user")
    assert inside(reduced, "true") == ""
    reduced.write("a.key", "swordfish")
    run = reduced.exec("cat a.key", status=126)
    assert "cannot hide" in run.stderr and "swordfish" not in run.stdout


@pytest.mark.parametrize("named, least, runs", [
    ("reduced", "reduced", True), ("reduced", "direct", False), ("full", "direct", True),
    ("direct", "transactions", False), ("full", "transactions", True)])
def test_a_policy_sets_the_weakest_tier(reduced, named, least, runs):
    reduced.configure({"sandbox": named})
    reduced.policy({"sandbox": {"atLeast": least}}, "user")
    run = reduced.exec("touch src/ran")
    assert reduced.path("src/ran").exists() == runs
    assert ("sandbox.atLeast" in run.stderr) != runs


def test_refused_namespaces_give_a_remedy_and_never_the_reduced_tier_unasked(world, attempts):
    need_landlock(attempts, 6)
    world.write("src/a", "")
    script = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'  # The limit of the new namespace alone.
    command = ["unshare", "-Ur", "sh", "-c", script, "sh", PROGRAM, "exec", "--", "touch", "src/ran"]
    options = dict(cwd=world.workspace, env=world.environment(), text=True, capture_output=True,
                   stdin=subprocess.DEVNULL)
    run = subprocess.run(command, **options)
    assert run.returncode == 126 and not world.path("src/ran").exists()
    assert "user.max_user_namespaces" in run.stderr or "This container" in run.stderr
    world.configure({"sandbox": "reduced"})
    assert subprocess.run(command, **options).returncode == 0 and world.path("src/ran").exists()
