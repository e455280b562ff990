"""The architecture as rules: what each library may call, and what each folder may include.

These are allow-lists. Adding a name to one is a decision about what that module can do to the world.
"""
import collections
import re
import subprocess
import sys

import pytest

from support import SOURCE
from support.layers import PURE, forbidden_calls, includes, read_library
from support.places import LIBRARIES

DESCRIPTORS = "read write close poll fcntl".split()
FILES = DESCRIPTORS + """
    open openat pread lseek f?stat lstat fstatat access faccessat realpath readlink readlinkat fdopendir readdir
    closedir mkdir mkdirat mkdtemp mkostemp rename renameat unlink unlinkat f?chmod fchmodat fsync fdatasync
    ftruncate flock getcwd gete?uid gete?gid
""".split()
SIGNALS = "signal sigaction sig(add|del|empty|fill)set sigprocmask".split()
PROCESSES = SIGNALS + "fork _exit kill waitpid waitid getpid getppid setsid dup2".split()
SOCKETS = "socket socketpair bind listen accept getsockname shutdown".split()
CURSES = """
    COLORS COLOR_PAIRS COLS LINES stdscr clearok curs_set delscreen endwin has_colors init_pair is_term_resized isendwin
    newterm noecho nonl raw resize_term start_color typeahead use_default_colors setcchar wadd_wch werase wmove
    wrefresh wredrawln mvcur getcur[xy]
""".split()

FOUNDATION = ["base", "proto"]
# All that the agent has of the operating system.
CHANNEL = ["os/channel", "os/clock"]

# Module: the modules that it may call, and the outside functions beyond PURE.
RULES = {
    # These have no file, process or socket call.
    "base": ([], ["psa_crypto_init", "psa_hash_\\w+", "mbedtls_\\w+", "getentropy"]),
    "proto": (["base"], ["inet_pton", "inet_ntop"]),
    "policy": (FOUNDATION, ["pcre2_\\w+", "utf8proc_map"]),
    "agent": (FOUNDATION + CHANNEL, ["strptime"]),
    "tools": (FOUNDATION, []),
    "provider": (FOUNDATION, []),
    "text": (["base"], ["utf8proc_\\w+", "md_parse", "git_(patch_\\w+|libgit2_init|diff_options_init|error_last)"]),
    "view": (FOUNDATION + ["text"], []),
    "panes": (FOUNDATION + ["text", "view"], []),

    # The front ends.
    "term": (FOUNDATION + CHANNEL + ["os/file", "text", "view", "panes"], CURSES + SIGNALS + [
        "fflush", "getenv", "ioctl", "isatty", "nl_langinfo", "pselect", "read", "setlocale", "stdin", "stdout",
        "tcgetattr", "tcsetattr"]),
    "headless": (FOUNDATION + CHANNEL + ["os/file", "policy/shell", "text"], [
        "_exit", "poll", "read", "signal", "isatty", "fstat", "lseek"]),
    "cli": (FOUNDATION + ["text", "os/file", "store/folders", "store/sessions", "store/sessions_export",
                          "evidence", "audit/identity", "audit/signing"], [
        "access", "open", "unlink", "_exit", "alarm", "lstat", "signal", "write"]),
    "evidence": (FOUNDATION + ["os/clock", "os/file", "os/lines", "os/system", "policy", "audit", "store"], []),
    "demo": (FOUNDATION + ["os"], FILES + PROCESSES + SOCKETS + ["getenv"]),

    # The trusted code. The gate reaches the workspace, the sandbox and the network only through its tables.
    "os": (FOUNDATION, FILES + PROCESSES + SOCKETS + [
        "clock_gettime", "environ", "fflush", "isatty", "pipe", "posix_spawn\\w*", "prctl", "socketpair", "syscall",
        "sysconf", "connect", "f?chdir", "getsockopt", "tc[gs]etattr", "gethostname", "inet_pton", "setsockopt"]),
    "audit": (FOUNDATION + ["os"], ["psa_(?!generate)\\w+"] + FILES),
    "store": (FOUNDATION + ["os", "policy"], FILES + ["getenv", "getpid", "getpwuid"]),
    "gate": (FOUNDATION + ["os", "policy", "audit", "store"], DESCRIPTORS + ["kill", "realpath", "shutdown"]),
    "workspace": (FOUNDATION + ["os", "policy"], FILES + [
        "dirfd", "fchown", "flistxattr", "fremovexattr", "kill", "linkat", "sendmsg", "symlinkat", "syscall", "umask",
        "utimensat", "waitpid", "f(get|set)xattr", "fstatfs", "futimens"]),
    "confine": (FOUNDATION + ["os"], ["seccomp_\\w+", "prctl", "access", "getpid"]),
    "sandbox": (FOUNDATION + ["os", "policy", "workspace", "confine"], FILES + PROCESSES + SOCKETS + [
        "f?chdir", "setenv", "connect", "dprintf", "fnmatch", "getenv", "memfd_create", "recv", "recvmsg", "sendmsg",
        "f(get|list|remove)xattr", "utimensat"]),
    "http": (FOUNDATION + ["os"], ["accept", "bind", "listen", "read", "send", "setsockopt", "shutdown"] + [
        "curl_\\w+", "fcntl", "getenv", "poll", "socket", "unsetenv"]),
}
BUILT = sorted(path.stem.removeprefix("libhf_") for path in LIBRARIES.glob("libhf_*.a"))

# Header: the only folders that may include it.
LIBRARY_HEADERS = {
    r"(ncursesw/)?(n?curses|term)\.h": ("ui/term/",),
    r"curl/.*": ("net/http/",),
    r"git2(\.h|/.*)": ("ui/text/", "sandbox/reader/"),
    r"seccomp\.h": ("sandbox/",),
}
LAYERS = {"core", "net", "sandbox", "tools", "ui"}

needs_elf = pytest.mark.skipif(sys.platform != "linux", reason="the lists name glibc's functions")


def violations(name, libraries):
    modules, functions = RULES[name]
    return forbidden_calls(name, libraries, modules, PURE + functions)


def forbidden_includes(root):
    found = set()
    for path, header in includes(root):
        own, other = path.split("/")[0], header.split("/")[0]
        crosses = (root / header).exists() and other not in (own, "core") and path != "main.c"
        misplaced = any(re.fullmatch(pattern, header) and not path.startswith(folders)
                        for pattern, folders in LIBRARY_HEADERS.items())
        if crosses or misplaced:
            found.add((path, header))
    return found


@pytest.fixture(scope="module")
def libraries():
    return {name: read_library(LIBRARIES / f"libhf_{name}.a") for name in BUILT}


def test_every_library_has_a_rule_and_every_rule_a_library():
    assert BUILT == sorted(RULES)


@needs_elf
@pytest.mark.parametrize("name", RULES)
def test_a_library_calls_only_what_its_rule_allows(name, libraries):
    assert libraries[name].defined and libraries[name].undefined
    assert sorted(violations(name, libraries)) == []


def test_no_two_libraries_define_the_same_name(libraries):
    """A linker may take either without a word, and a call would then cross modules unseen."""
    counts = collections.Counter(name for library in libraries.values() for name in library.defined)
    assert [name for name, count in counts.items() if count > 1 and not name.startswith("__")] == []


def test_a_layer_includes_only_itself_and_core():
    assert {path.name for path in (SOURCE / "src").iterdir()} == LAYERS | {"main.c"}
    assert sorted(forbidden_includes(SOURCE / "src")) == []


def bad_tool(folder, *flags):
    subprocess.run(["cc", "-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64", *flags, "-I", SOURCE / "src", "-c",
                    SOURCE / "tests/e2e/fixtures/bad_tool.c", "-o", folder / "bad_tool.c.o"], check=True)
    subprocess.run(["ar", "rc", folder / "bad.a", folder / "bad_tool.c.o"], check=True)
    return folder / "bad.a"


@needs_elf
def test_a_tool_that_goes_round_the_gate_is_caught(libraries, tmp_path):
    found = violations("tools", {**libraries, "tools": read_library(bad_tool(tmp_path))})
    assert found == {"open", "fork", "socket", "os/file: file_read"}


@needs_elf
def test_a_library_built_with_lto_is_not_trusted(tmp_path):
    with pytest.raises(AssertionError, match="LTO"):
        read_library(bad_tool(tmp_path, "-flto"))


def test_includes_that_cross_layers_are_caught(world):
    bad = {
        ("core/a.c", "ui/term/screen.h"): '#include "ui/term/screen.h"',
        ("tools/b.c", "ui/term/screen.h"): '#  include "../ui/term/screen.h"',
        ("net/c.c", "ui/term/screen.h"): "#include <core/../ui/term/screen.h>",
        ("ui/panes/d.c", "curses.h"): "#include <curses.h>",
    }
    for (path, _), line in bad.items():
        world.write(path, line)
    world.write("ui/term/screen.h", '#include <curses.h>\n#include "core/a.c"\n')
    assert forbidden_includes(world.workspace) == set(bad)
