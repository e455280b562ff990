"""Performs the operations in its JSON argument, and prints a result for each. Both sides run this file's text."""
import ctypes
import errno
import json
import mmap
import os
import subprocess
import sys

AT_FDCWD = -100
RENAME_EXCHANGE = 2


def write(path, text, how="w"):
    with open(path, how) as file:
        file.write(text)


def sparse(path, size):
    with open(path, "wb") as file:
        file.seek(size)
        file.write(b"end")


def poke(path, text):
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[0:1] = text[:1].encode()


def sneak(path, text):
    """Keeps the size and the time."""
    status = os.stat(path)
    write(path, text[:1], "r+")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def exchange(one, other):
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(AT_FDCWD, os.fsencode(one), AT_FDCWD, os.fsencode(other), RENAME_EXCHANGE):
        raise OSError(ctypes.get_errno(), "")


def remove(path):
    if os.path.isdir(path) and not os.path.islink(path):
        for name in sorted(os.listdir(path)):
            remove(f"{path}/{name}")
        os.rmdir(path)
    else:
        os.unlink(path)


def from_inside(old, new, name):
    folder = os.open(old, os.O_RDONLY | os.O_DIRECTORY)
    os.rename(old, new)
    os.close(os.open(name, os.O_WRONLY | os.O_CREAT, 0o644, dir_fd=folder))


def while_open(old, new, text):
    with open(old, "a") as file:
        os.rename(old, new)
        file.write(text)


def git(*words):
    # An index older than every file makes git compare contents, so that no result depends on the second it ran in.
    if os.path.exists(".git/index"):
        os.utime(".git/index", (1, 1))
        subprocess.run(["git", "update-index", "-q", "--refresh"], capture_output=True, check=False)
        os.utime(".git/index", (1, 1))
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1600000000 +0000")
    return subprocess.run(["git", *words], capture_output=True, env={**os.environ, **dates}).returncode


OPERATIONS = {
    **{each.__name__: each for each in (write, sparse, poke, sneak, exchange, remove, from_inside, while_open, git,
                                        os.truncate, os.symlink, os.link, os.rename, os.mkdir, os.rmdir)},
    "append": lambda path, text: write(path, text, "a"),
    "chmod": lambda path, mode: os.chmod(path, mode | 0o500 * os.path.isdir(path)),
    "utime": lambda path, time: os.utime(path, (time, time), follow_symlinks=False),
    "open": lambda path: open(path, "r+").close(),
    "xattr": lambda path, value: os.setxattr(path, "user.tag", value.encode()),
    "save": lambda path, text: (write(path + "~", text), os.rename(path + "~", path)),
    "to_folder": lambda path, text: (remove(path), os.mkdir(path), write(path + "/a", text)),
    "to_file": lambda path, text: (remove(path), write(path, text)),
    "to_link": lambda path, target: (remove(path), os.symlink(target, path)),
}


def perform(name, *arguments):
    try:
        result = OPERATIONS[name](*arguments)
    except (OSError, ValueError) as error:
        return errno.errorcode.get(getattr(error, "errno", 0), "invalid")
    return result if name == "git" else None


if __name__ == "__main__":
    os.umask(0o022)
    print(json.dumps([perform(*operation) for operation in json.loads(sys.argv[1])]))
