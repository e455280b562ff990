"""The architecture as rules: what each library may call, and what each folder may include.

These are allow-lists. Adding a name to one is a decision about what that module can do to the world.
"""
import collections
import re
import subprocess
import sys

import pytest

from support import SOURCE, link_maps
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
# All that a confined role has of the operating system.
CHANNEL = ["os/channel", "os/clock"]
# What a worker needs to serve the gate's orders.
SERVICE = ["os/clock", "os/descriptor", "os/loop", "os/peer", "os/service"]
ATTRIBUTES = ["f(get|set|list|remove)xattr", "utimensat"]

# Module: the modules that it may call, and the outside functions beyond PURE.
RULES = {
    # core. The gate opens no file but its own records and the workspace's roots, and connects to nothing.
    "base": ([], ["psa_crypto_init", "psa_hash_\\w+", "mbedtls_\\w+", "getentropy", "iconv", "iconv_open"]),
    "proto": (["base"], ["inet_pton", "inet_ntop"]),
    "os": (FOUNDATION, FILES + PROCESSES + SOCKETS + [
        "clock_gettime", "environ", "isatty", "pipe", "posix_spawn\\w*", "prctl", "syscall", "sysconf", "connect",
        "f?chdir", "getsockopt", "tc[gs]etattr", "pthread_(create|join)", "(send|recv)msg"]),
    "confine": (FOUNDATION + ["os/descriptor"], [
        "seccomp_\\w+", "prctl", "syscall", "access", "open", "f?stat", "realpath", "get(euid|pid|ppid|pgid)",
        "dl_iterate_phdr"]),
    "policy": (FOUNDATION, ["pcre2_\\w+", "utf8proc_map"]),
    "audit": (FOUNDATION + ["os"], ["psa_(?!generate)\\w+", "open", "pread", "fstat", "fsync", "unlink"]),
    "decide": (FOUNDATION + ["policy", "audit/audit", "os/clock", "os/loop", "os/sync"], []),
    "store": (FOUNDATION + ["os", "policy", "audit"], FILES + [
        "getenv", "getpwuid", "statfs", "mknodat", "fsetxattr", "renameat2", "rmdir", "symlink"]),
    "gate": (FOUNDATION + ["decide", "policy", "audit/audit", "audit/signing", "os/ids",
                           "store/journal", "os/child", "os/clock", "os/descriptor", "os/local", "os/loop", "os/peer",
                           "os/process"], [
        "open", "read", "fcntl", "realpath", "kill", "(get|set|unset)env", "socket", "setsockopt", "bind", "listen",
        "shutdown"]),

    # sandbox. The tree worker's modules have no socket call.
    "workspace": (FOUNDATION + ["os", "policy"], FILES + ATTRIBUTES + [
        "dirfd", "fchown", "chmod", "kill", "linkat", "sendmsg", "symlinkat", "syscall", "umask", "waitpid", "fstatfs",
        "futimens", "ioctl", "fork", "_exit", "recvmsg", "signal", "mknodat", "getenv"]),
    "plan": (FOUNDATION + ["os/descriptor", "os/file", "workspace/git_config", "workspace/kernel"], FILES + [
        "fnmatch", "getenv", "utimensat"]),
    "tree": (FOUNDATION + SERVICE + ["os/file", "os/locks", "os/path_locks", "os/process", "confine", "policy",
                                     "decide/explanation", "store/config", "store/layer_place", "store/state_folders",
                                     "workspace", "plan"], FILES + ATTRIBUTES + [
        "statx", "chmod", "getenv", "getpid", "futimens", "symlinkat", "inotify_init1", "inotify_add_watch",
        "fnmatch", "linkat"]),
    "sandbox": (FOUNDATION + SERVICE + ["os/decoy", "os/file", "os/process", "plan"], FILES + SOCKETS + [
        "f?chdir", "(get|set)env", "connect", "dprintf", "fnmatch", "memfd_create", "recv", "(send|recv)msg", "kill",
        "waitid"]),

    # net. Only the sinks open files.
    "http": (FOUNDATION + SERVICE + ["store/proxy_variables"], [
        "curl_\\w+", "fcntl", "poll", "read", "send", "socket", "setsockopt", "shutdown", "realpath", "unsetenv"]),
    "net": (FOUNDATION + SERVICE + ["http", "decide/grants", "decide/resolved", "policy", "store/proxy_variables"], [
        "accept"]),
    "sinks": (FOUNDATION + SERVICE + ["os/file", "os/locks", "os/path_locks", "http", "policy/sink",
                                      "store/proxy_variables", "store/sinks"], FILES + [
        "socket", "connect", "[gs]etsockopt", "gethostname", "inet_pton"]),

    # tools. These have nothing but the descriptors that they are given.
    "agent": (FOUNDATION + CHANNEL + ["os/attempts"], ["strptime"]),
    "tools": (FOUNDATION, []),
    "provider": (FOUNDATION, []),
    "mcp": (FOUNDATION + SERVICE + ["store/mcp_entry", "store/mcp_servers"], ["read", "write"]),

    # ui.
    "text": (["base"], ["utf8proc_\\w+", "md_parse", "git_(patch_\\w+|libgit2_init|diff_options_init|error_last)",
                        "git_(diff_buffers|odb_hash|oid_tostr)", "getenv", "nl_langinfo", "setlocale"]),
    "view": (FOUNDATION + ["text"], []),
    "catalog": (FOUNDATION, []),
    "panes": (FOUNDATION + ["text", "view", "catalog"], []),
    "term": (FOUNDATION + CHANNEL + ["os/descriptor", "text", "view", "panes", "records/prompt_history"],
             CURSES + SIGNALS + [
        "fflush", "getenv", "ioctl", "isatty", "pselect", "read", "stdin", "stdout", "tcgetattr", "tcsetattr"]),
    "screen": (FOUNDATION + ["os/descriptor", "os/file"], ["open"]),
    "headless": (FOUNDATION + CHANNEL + ["os/descriptor", "policy/shell_quote", "text", "store/mcp_entry",
                                         "store/mcp_servers", "store/mcp_texts", "os/work_tree", "view"], [
        "_exit", "poll", "read", "signal", "isatty", "fstat", "lseek", "ioctl", "realpath"]),
    "records": (FOUNDATION + ["os/clock", "os/descriptor", "os/file", "os/line_reader", "store/journal", "text"], [
        "open", "flock", "lseek", "poll"]),
    "editor": (FOUNDATION, ["access", "getenv", "readlink", "stat"]),
    "evidence": (FOUNDATION + ["os", "policy", "audit", "decide/grants", "decide/judge", "store"], [
        "psa_(import_key|destroy_key|verify_message)"]),
    "cli": (FOUNDATION + ["os", "policy", "audit", "decide/explanation", "decide/grants", "store", "text", "records",
                          "evidence"], [
        "access", "open", "unlink", "lstat", "write", "fcntl", "fflush", "alarm", "signal", "fork", "dup2", "environ",
        "execv", "waitpid", "_exit"]),
    "watch": (FOUNDATION + ["os", "store/folders", "cli", "records"], ["kill"]),
    "probe": (FOUNDATION + ["os", "confine", "audit", "store", "cli/fork", "evidence/chain"], [
        "accept", "fcntl", "getpid", "read"]),
    "demo": (FOUNDATION + ["os"], FILES + PROCESSES + SOCKETS + ["getenv"]),
}
BUILT = sorted(path.stem.removeprefix("libhf_") for path in link_maps.libraries())

# Header: the only folders that may include it.
LIBRARY_HEADERS = {
    r"(ncursesw/)?(n?curses|term)\.h": ("ui/term/",),
    r"curl/.*": ("net/http/",),
    r"git2(\.h|/.*)": ("ui/text/", "sandbox/reader/"),
    r"seccomp\.h": ("sandbox/", "core/os/confine/"),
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
        crosses = (root / header).exists() and other not in (own, "core")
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
    assert {path.name for path in (SOURCE / "src").iterdir()} == LAYERS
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
