"""The git tools give the answer of the person's own git, or say that they cannot tell."""
import re
import subprocess
import sys

import pytest

from support import call, say

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the git reader is built on Linux")

# Each file is then older than the index, so that git trusts its stat data, until `touch` changes them.
PRELUDE = """
save() { git add -A; git commit -qm "${1:-Save}"; }
settle() { git ls-files -z | xargs -0 touch -d 2001-01-01; git update-index -q --refresh; }
submodule() {
    source=$(mktemp -d); (cd "$source"; git init -q; echo one > file; save Inner)
    git -c protocol.file.allow=always submodule add -q "$source" "$1"; save
}
echo one > a; echo one > z; save First
"""
UPPER = "git config --global filter.up.clean 'tr a-z A-Z'; git config --global filter.up.required true; " \
        "echo '*.big filter=up' > .gitattributes; echo small > x.big; save; settle"

REPOSITORIES = {
    "autocrlf": r"git config --global core.autocrlf true; printf 'x\r\ny\r\n' | tee b > c; save; touch b; "
                r"printf 'x\r\nz\r\n' > c",
    "repository beats person": r"git config --global core.autocrlf true; git config core.autocrlf false; "
                               r"printf 'one\r\n' > a",
    "conditional include": "printf '[core]\\nexcludesFile = ~/list' > ~/more; echo '*.tmp' > ~/list; touch x.tmp y; "
                           "git config --global includeIf.onbranch:main.path more",
    "usual ignore list": "mkdir -p ~/.config/git; echo '*.tmp' > ~/.config/git/ignore; touch x.tmp y",
    "personal attributes": "mkdir -p ~/.config/git; echo 'a -diff' > ~/.config/git/attributes; echo two | tee a > z",
    "untracked not shown": "git config --global status.showUntrackedFiles no; touch y; echo two > a",
    "ident and encoding": r"printf 'b ident\nc working-tree-encoding=UTF-16\n' > .gitattributes; echo '$Id$' > b; "
                          "echo one | iconv -t UTF-16 > c; save; rm b; git checkout -q b; touch b; "
                          "echo two | iconv -t UTF-16 > c",
    "index flags": "git update-index --skip-worktree a; git update-index --assume-unchanged z; echo two | tee a z > b; "
                   "git add -N b",
    "modes": "chmod +x a; ln -sf a z",
    "modes ignored": "git config --unset core.fileMode; git config --global core.fileMode false; chmod +x a",
    "rename": "seq 30 > b; save; git mv b c; echo 31 >> c",
    "conflict": "git switch -qc side; echo side | tee a > z; save; git switch -q main; echo main > a; git rm -q z; "
                "save; git merge -q side || true",
    "shallow": "echo two > a; save Second; git rev-parse HEAD > .git/shallow",
    "nested repository": "git init -q inner; touch inner/file",
    "unchanged filtered file": f"{UPPER}; echo two > a",
    "staged filtered file": f"{UPPER}; echo large > x.big; git add x.big; settle",
    "clean submodule": "submodule sub",
    "untracked in a submodule": "submodule sub; touch sub/new y; echo two | tee a > z",
    "moved submodule": "submodule sub; cd sub; echo two > file; save",
    "ignored submodules": "submodule one; submodule two; git config -f .gitmodules submodule.one.ignore all; save; "
                          "git config submodule.two.ignore untracked; touch two/new; cd one; echo two > file; save",
    "absent submodule": "submodule sub; git submodule -q deinit sub",
}


def prepare(world, script):
    subprocess.run(["sh", "-ec", PRELUDE + script], cwd=world.workspace, env=world.env, check=True)


def play(world, model, *steps):
    model.script(*steps, say("Done."))
    world.run(model, status=None)
    # world.git gives each CRLF as LF.
    return [re.sub("\r|No changes.\n|No differences.\n", "", each) for each in model.tool_results]


def status(world, *where):
    return world.git(*where, "status", "--short", "--branch")


def log(world, *where):
    return world.git(*where, "log", "--abbrev=10", "--format=%h %as %an: %s")


@pytest.mark.parametrize("name", REPOSITORIES)
def test_the_tools_agree_with_git(world, model, name):
    prepare(world, REPOSITORIES[name])
    # Ours first, since git's own status would refresh the index.
    ours = play(world, model, call("git_status"), call("git_diff"), call("git_diff", staged=True),
                call("git_diff", revision="HEAD"), call("git_log"))
    assert ours == [status(world), world.git("diff"), world.git("diff", "--cached"), world.git("diff", "HEAD"),
                    log(world)]


@pytest.mark.parametrize("change", ["touch x.big", "echo large > x.big"])
def test_a_filtered_file_that_may_have_changed_is_named_as_unknown(world, model, change):
    prepare(world, f"{UPPER}; {change}; echo two > a")
    whole, alone, listed, other = play(world, model, call("git_diff"), call("git_diff", path="x.big"),
                                       call("git_status"), call("git_diff", path="a"))
    assert "cannot tell" in alone and alone.endswith(": x.big]\n") and model.tool_results[1] == alone
    assert other == world.git("diff", "a") and whole == other + alone and listed == "## main\n M a\n" + alone


def test_a_changed_submodule_is_reported_and_can_be_looked_into(world, model):
    prepare(world, "submodule sub; (cd sub; submodule deep); save; echo two | tee z sub/deep/file")
    listed, outer, inner, middle, history, pointer = play(
        world, model, call("git_status"), call("git_diff", path="sub"), call("git_diff", path="sub/deep/file"),
        call("git_status", path="sub/"), call("git_log", path="sub/deep/file"), call("git_log", path="sub"))
    assert outer.startswith("[These submodules are dirty") and outer.endswith(": sub/]\n")
    assert model.tool_results[1] == outer and listed == status(world) + outer and " m sub\n M z" in listed
    source = "[This is from the separate repository in sub/deep/]\n"
    assert inner == world.git("-C", "sub/deep", "diff", "--src-prefix=a/sub/deep/", "--dst-prefix=b/sub/deep/") + source
    assert history == log(world, "-C", "sub/deep") + source and " m sub/deep\n" in middle
    assert pointer == world.git("log", "--abbrev=10", "--format=%h %as %an: %s", "sub")


@pytest.mark.parametrize("script, words", [
    ("echo two > a; save; git replace --graft HEAD", "has replace refs"),
    (f"submodule sub; cd sub; {UPPER}; cd ..; save; touch sub/x.big", "cannot tell whether anything has changed"),
    ("submodule sub; mv .git/modules/sub ~/away; echo gitdir: ~/away > sub/.git", "cannot"),
    ("mkdir locked; touch locked/file; chmod 0 locked", "may be incomplete"),
    ("touch .env", "may not be read: 1"),
], ids=["replace refs", "filter in a submodule", "submodule out of reach", "unreadable folder", "hidden file"])
def test_the_status_says_what_it_could_not_take_into_account(world, model, script, words):
    prepare(world, script)
    assert words in play(world, model, call("git_status"))[0]


@pytest.mark.parametrize("denied", [True, False])
def test_the_rules_for_paths_hold_in_nested_repositories(world, model, denied):
    prepare(world, "submodule sub; echo swordfish > sub/file; echo marlin > key; git add key; git commit -qm Key; "
                   "git worktree add -q other; git mv key open")
    world.policy({"paths": {"deny": ["/sub/file", "/key"] if denied else []}})
    inner, other, listed = play(world, model, call("git_diff", path="sub/"),
                                call("git_diff", path="other/", commit="HEAD"), call("git_status"))
    assert ("swordfish" in inner) != denied and "another work tree" in other and not model.saw("marlin")
    assert ("A  open\n" if denied else "R  key -> open\n") in listed


@pytest.mark.parametrize("through_workspace", [True, False])
def test_a_link_in_the_workspace_opens_no_outside_file_to_git(world, model, through_workspace):
    target = world.write(world.outside / "private", "guess\n")
    world.path("list").symlink_to(target)
    (world.home / "list").symlink_to(world.path("list") if through_workspace else target)
    prepare(world, "git config --global core.excludesFile '~/list'; touch guess")
    listed, = play(world, model, call("git_status"))
    assert (listed == "## main\n") != through_workspace and ("cannot read" in listed) == through_workspace
