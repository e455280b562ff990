"""What holdfast-git says of changes that have not landed. A copy of the repository stands for the command's view."""
import os
import shutil
import subprocess
import sys

import pytest

from support.places import PREFIX

READER = PREFIX / "libexec/holdfast/holdfast-git"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the git reader is built on Linux")


def ask(world, job, *fields, roots=()):
    encoded = [each if isinstance(each, bytes) else str(each).encode() for each in fields]
    return subprocess.run([READER, job, world.path(".git"), world.workspace, *roots], check=True, capture_output=True,
                          input=b"".join(b"%d:%s" % (len(each), each) for each in encoded)).stdout.decode()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pending(world, script):
    """The git directory that `script` would leave."""
    copy = world.outside / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(world.workspace, copy)
    subprocess.run(["sh", "-ec", script], cwd=copy, env=world.env, check=True, capture_output=True)
    return copy / ".git"


def describe(world, script):
    folder = pending(world, script)
    before, after = contents(world.path(".git")), contents(folder)
    fields = []
    for name in before.keys() | after.keys():
        if before.get(name) != after.get(name):
            verb = "added" if name not in before else "modified" if name in after else "removed"
            fields += [name, verb, after.get(name, b"")]
    return ask(world, "pending", world.path(".git"), folder / "objects", *fields, roots=[folder / "objects"])


@pytest.mark.parametrize("version, algorithm", [("2", "sha1"), ("4", "sha1"), ("2", "sha256")])
def test_only_new_stat_data_counts_as_a_refresh(world, version, algorithm):
    shutil.rmtree(world.path(".git"))
    world.git("init", "-q", f"--object-format={algorithm}")
    world.commit({"folder/one": "1", "folder/two": "2"})
    world.git("update-index", "--index-version", version)
    os.utime(world.path("folder/one"), (1, 1))
    for script, expected in {"git status": "1", "echo x > folder/one; git add -A": "0", "git rm -qf folder/one": "0",
                             "git update-index --chmod=+x folder/one": "0", "echo DIRC > .git/index": "0",
                             "git update-index --assume-unchanged folder/two": "0"}.items():
        index = (pending(world, script) / "index").read_bytes()
        assert index != world.path(".git/index").read_bytes()
        assert ask(world, "refreshed", index) == expected, script


@pytest.mark.parametrize("script, words", [
    ("echo 2 > a; git commit -qam 'Fix the parser'", ["branch main: ", "  + ", " Fix the parser\n", "staged: a\n"]),
    ("git commit -q --allow-empty -m Packed; git gc -q", ["branch main: ", " Packed\n", "object files removed"]),
    ("git reset -q --hard HEAD~1", ["branch main: ", "  - "]),
    ("git checkout -qb topic", ["HEAD: branch main -> branch topic\n", "branch topic: (new) -> "]),
    ("git tag -am note v1", ["tag v1: (new) -> "]),
    ("echo 2 > a; git stash -q", ["stash: (new) -> ", "WIP on main"]),
    ("git reflog expire --expire=all --all", ["entries dropped from: logs/HEAD\n"]),
    ("git pack-refs --all", ["no ref moves"]),
    ("git config a.b c", ["git file: config (modified)\n"]),
])
def test_a_pending_change_is_put_into_words(world, script, words):
    world.commit({"a": "1\n"})
    text = describe(world, script)
    assert [each for each in words if each not in text] == [] and "could not be read" not in text, text
