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
    "untracked cache": "git config core.untrackedCache true; git status -s; touch y; echo two > a",
    "many files": "git config --global feature.manyFiles true; git update-index --index-version 4; git status -s; "
                  "touch y; echo two > a",
    "sparse index": "mkdir in out; touch in/b out/c; save; git sparse-checkout set --sparse-index in; echo two > in/b",
    "packed": "echo two > a; save; git gc -q; git commit-graph write --reachable; git multi-pack-index write",
    "settings with a tilde": "git config core.hooksPath '~/hooks'; git config commit.template '~/note'; echo two > a",
    "personal list named again": "echo '*.tmp' > ~/list; git config --global core.excludesFile ~/list; touch x.tmp y; "
                                 "git config core.excludesFile '~/list'",
    "odd names": "echo one | tee ':(top)b' > '*'; save; echo two | tee ':(top)b' > '*'",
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


@pytest.mark.sandbox
def test_output_is_what_git_ignores(world, model):
    world.write(".gitignore", "out/\n*.log\n!keep.log\n")
    world.write("a/.gitignore", "/local\n!b.log\n")
    world.write(".git/info/exclude", "*.tmp\n")
    names = ["out/keep.log", "a/out/x/y", "a/c/out", "x.log", "keep.log", "a/b.log", "a/local", "a/c/local", "x.tmp"]
    model.script(call("shell", command=f"mkdir -p out a/out/x a/c; touch {' '.join(names)}"), say("Done."))
    units = [each["path"] for each in world.run(model, "--mode", "draft", status=0).all("draft_change", ignored=True)]
    ours = [name for name in names if any(f"{name}/".startswith(f"{unit}/") for unit in units)]
    assert ours == world.git("check-ignore", *names).split() and len(ours) == 5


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


OUTSIDE_FILES = {
    "excludesFile": ("git config core.excludesFile ~/named", "core.excludesfile"),
    "excludesFile with a tilde": ("git config core.excludesFile '~/named'", "core.excludesfile"),
    "attributesFile": ("git config core.attributesFile ~/named", "core.attributesfile"),
    "orderFile": ("git config diff.orderFile ~/named", "diff.orderfile"),
    "linked exclude": ("ln -sf ~/named .git/info/exclude", "info/exclude"),
    "include": ("git config include.path ~/config", "include.path"),
    "include with a tilde": ("git config include.path '~/config'", "include.path"),
}


@pytest.mark.parametrize("name", OUTSIDE_FILES)
def test_an_outside_file_that_the_repository_names_is_not_applied_and_the_answer_says_so(world, model, name):
    script, setting = OUTSIDE_FILES[name]
    prepare(world, r"""printf 'z\nnew/\na -diff\n' > ~/named; printf '[diff]\ncontext = 0\n' > ~/config
        seq 9 > a; echo '*.log' > .gitignore; save; git remote add origin nowhere; git branch -q other
        git update-ref refs/remotes/origin/main HEAD~1; git branch -q -u origin/main; git config diff.context 1
        mkdir -p new ~/.config/git .git/info; echo '*.tmp' > ~/.config/git/ignore; echo '*.bak' > .git/info/exclude
        touch new/file x.log; echo 10 | tee -a a > z; git add z; echo 11 > z""")
    if "excludesFile" not in name:
        world.write("x.tmp", "")
    if name != "linked exclude":
        world.write("x.bak", "")

    def theirs():
        return [status(world), world.git("diff"), world.git("diff", "--cached"), log(world)]

    without = theirs()
    subprocess.run(["sh", "-ec", script], cwd=world.workspace, env=world.env, check=True)
    ours = play(world, model, call("git_status"), call("git_diff"), call("git_diff", staged=True), call("git_log"))
    assert [re.sub(r"(?m)^\[.*\n", "", each) for each in ours] == without != theirs()
    assert f"were not applied: {setting}]" in ours[0]


@pytest.mark.parametrize("script, path, owner", [
    ("", "vendor/x/a.c", ""),
    ("", "vendor/x/", ""),
    ("git rm -q --cached vendor/x/a.c", "vendor/x/a.c", ""),
    ("", "vendor/x/own.c", "vendor/x"),
    ("git init -q vendor/x/lib", "vendor/x/lib/b.c", "vendor/x"),
    ("git rm -rq --cached vendor; git add vendor/x 2>/dev/null", "vendor/x/a.c", "vendor/x"),
], ids=["file", "folder", "staged removal", "only inner", "middle of three", "now a submodule"])
def test_what_the_outer_repository_tracks_is_answered_from_there(world, model, script, path, owner):
    prepare(world, "mkdir -p vendor/x/lib; echo one > vendor/x/a.c; save Outer; "
                   "(cd vendor/x; git init -q; echo inner | tee a.c own.c > lib/b.c; save Inner; "
                   f"echo two | tee a.c own.c > lib/b.c); {script}")
    diff, history = play(world, model, call("git_diff", revision="HEAD", path=path), call("git_log", path=path))
    source = f"[This is from the separate repository in {owner}/]\n" if owner else ""
    prefix = f"{owner}/" if owner else ""
    theirs = world.git("-C", owner, "diff", f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}", "HEAD", "--",
                       path.removeprefix(prefix))
    assert theirs and diff == theirs + source and ("Inner" if owner else "Outer") in history


def test_a_submodule_out_of_reach_does_not_stop_the_rest(world, model):
    prepare(world, "submodule sub; mv .git/modules/sub ~/away; echo gitdir: ~/away > sub/.git; "
                   "echo two > a; mkdir new; touch new/file")
    listed, diff = play(world, model, call("git_status"), call("git_diff"))
    unsure = "[This tool cannot tell whether anything has changed inside these submodules: sub/]\n"
    assert listed == "## main\n M a\n?? new/\n" + unsure and diff == world.git("diff", "a") + unsure


@pytest.mark.parametrize("script, words", [
    ("echo two > a; save; git replace --graft HEAD", "has replace refs"),
    (f"submodule sub; cd sub; {UPPER}; cd ..; save; touch sub/x.big", "cannot tell whether anything has changed"),
    ("mkdir locked; touch locked/file; chmod 0 locked", "may be incomplete"),
    ("touch .env", "may not be read: 1"),
], ids=["replace refs", "filter in a submodule", "unreadable folder", "hidden file"])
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
    assert (listed == "## main\n") != through_workspace and ("?? guess" in listed) == through_workspace
