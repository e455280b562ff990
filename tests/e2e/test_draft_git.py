"""A draft's own git directory: what lands of it, what is judged and shown, and the person's git work beside it."""
import hashlib
import json
import os
import shutil
import subprocess

import pytest

from support import PROGRAM, SOURCE, call, say, wait_until

pytestmark = pytest.mark.sandbox

LINES = "".join(f"{number}\n" for number in range(20))
WORKFLOW = ".github/workflows/ci.yml"
NEWER_GIT = SOURCE / "tests/peers/node_modules/.newer-git/bin"
DISCARDED = 126
MANY_REFS = "for n in $(seq 50); do echo create refs/remotes/origin/b$n HEAD; done | git update-ref --stdin"
STATE = "git for-each-ref; git symbolic-ref -q HEAD; git ls-files -s; git stash list --format=%H; git status --short"


@pytest.fixture(autouse=True)
def project(world):
    world.commit({"a": LINES, "b": LINES})


def outside(world, script, cwd="."):
    """The person's own shell."""
    done = subprocess.run(["sh", "-ec", script], cwd=world.path(cwd), env=world.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def step(world, script, mode="draft", status=0, **options):
    return world.exec(f"set -e; {script}", "--mode", mode, status=status, **options)


def land(world, *arguments, status=0, **options):
    return world.holdfast("drafts", "land", "--yes", *arguments, status=status, **options)


def drafts(world, **options):
    return json.loads(world.holdfast("drafts", "--json", status=0, **options).stdout)


def subjects(world, revision="HEAD", cwd="."):
    return outside(world, f"git log --format=%s {revision} --", cwd).splitlines()[:-2]


def assert_sound(world, cwd="."):
    assert outside(world, "git fsck --no-dangling 2>&1; find $(git rev-parse --git-common-dir) -name '*.lock' "
                          "-o -name 'holdfast*'", cwd) == ""


def request(world, model, script):
    """What the person would be asked about this command."""
    run = world.run(model.script(call("shell", command=script), say("Done.")), "--mode", "review", status=3)
    return run.one("approval_request")


def during(world, first, person, then, mode):
    """Runs the person's script between the two halves of a command."""
    run = world.start("exec", "--mode", mode, "--", "sh", "-ec",
                      f"{first}; echo waiting; until ls | grep -qx go; do sleep 0.05; done; {then}")
    wait_until(lambda: "waiting" in run.stdout, "the command's first half")
    outside(world, f"{person}; echo go >> .git/info/exclude; touch go")
    return run.wait(0)


SCRIPTS = {
    "commit": "echo new > c; git add c; git commit -m One; echo more >> a; git commit -am Two",
    "amend": "echo more >> a; git commit -a --amend -m Amended",
    "stage": "echo more >> a; git add a; echo further >> a; git rm -q b; touch c; git add -N c",
    "branch": "git switch -c topic; echo more >> a; git commit -am One; git tag -am Tag v1; git tag light HEAD~",
    "rename": "git branch old/x; git branch -m main trunk",
    "detach": "git switch --detach HEAD~",
    "stash": "echo 1 >> a; git stash; echo 2 >> a; touch c; git stash -u; echo 3 >> a; git stash; git stash drop -q 1",
    "merge": "git switch -c topic; echo x > c; git add c; git commit -m Side; git switch -; echo y >> a; "
             "git commit -am Main; git merge --no-edit topic; git branch -d topic",
    "gc": "echo more >> a; git commit -am One; git gc -q --prune=now",
    "many objects": "mkdir many; for n in $(seq 150); do echo $n > many/$n; done; git add many; git commit -qm Many",
}


@pytest.mark.parametrize("mode", ["auto", "draft"])
@pytest.mark.parametrize("name", SCRIPTS)
def test_what_lands_is_what_the_same_commands_do_outside(world, mode, name):
    script = f"export GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z; {SCRIPTS[name]}"
    shutil.copytree(world.workspace, world.outside / "twin")
    outside(world, script, world.outside / "twin")
    expected = outside(world, f"set +e; {STATE}", world.outside / "twin")
    before = outside(world, STATE)

    step(world, script, mode)
    assert step(world, f"set +e; {STATE}", mode).stdout == expected
    if mode == "draft":
        assert outside(world, STATE) == before != expected
        assert drafts(world)[0]["git"]
        land(world)

    assert outside(world, f"set +e; {STATE}") == expected
    assert drafts(world) == []
    assert_sound(world)


def test_a_step_that_leaves_git_alone_starts_no_git_and_makes_no_draft(world):
    def programs(script):
        trace = world.outside / "trace"
        subprocess.run(["strace", "-f", "-qq", "-e", "trace=execve", "-e", "status=successful", "-o", trace, PROGRAM,
                        "exec", "--mode", "auto", "--", "sh", "-c", script],
                       cwd=world.workspace, env=world.env, check=True)
        return trace.read_text().count("execve(")
    world.write("c", "new")
    assert programs("/bin/true") == programs("git rev-parse HEAD") < programs("git add c")
    assert not list(world.state.glob("drafts/*/*"))


@pytest.mark.parametrize("setup", [
    "true", "git pack-refs --all", f"git pack-refs --all; git branch -f z HEAD~; {MANY_REFS}",
])
def test_branches_can_go_and_take_each_others_place(world, setup):
    outside(world, f"git branch x/y/deep; git branch z; git tag -am Tag v1; git tag -am Tag v2; {setup}")
    remotes = world.git("branch", "--remotes")
    step(world, "git branch -D x/y/deep z; git branch x; git branch z/y; git tag -d v1", "auto")
    assert outside(world, "git branch --format='%(refname:short)'; git tag").split() == ["main", "x", "z/y", "v2"]
    assert step(world, "git branch --remotes").stdout == remotes == world.git("branch", "--remotes")
    assert_sound(world)


def test_a_branchs_log_goes_on_in_the_draft_and_keeps_its_past(world):
    first, before = world.git("rev-parse", "HEAD"), world.read(".git/logs/refs/heads/main")
    step(world, "git commit -q --allow-empty -m One")
    outside(world, "git tag moved")
    assert step(world, "git rev-parse main@{1}").stdout == first
    land(world)
    assert world.read(".git/logs/refs/heads/main").startswith(before) and world.git("rev-parse", "main@{1}") == first


def test_switching_back_works_from_one_landed_step_to_the_next(world):
    step(world, "git switch -qc topic; echo more >> a; git commit -qam One; git reset -q --hard HEAD~", "auto")
    step(world, "git switch -q -", "auto")
    assert outside(world, "git branch --show-current; git switch -q -; git branch --show-current") == "main\ntopic\n"


# What lands is what was shown.

def test_a_commit_that_differs_from_the_work_tree_is_shown_with_its_diff(world, model):
    script = "echo other > a; git commit -qam Fix; echo innocent > a; git update-index --skip-worktree a"
    asked = request(world, model, script)

    shown = {effect.get("in_git", "")[:6]: effect["after"]["sha256"] for effect in asked["effects"]}
    assert shown == {"": hashlib.sha256(b"innocent\n").hexdigest(), "commit": hashlib.sha256(b"other\n").hexdigest()}
    assert "Fix" in asked["summary"]["git"]

    assert "hides changes to a" in step(world, script, "auto").stderr
    assert outside(world, "git status --short") == " M a\n"


def test_the_screen_shows_the_committed_text_before_it_asks(world, model, terminal):
    script = "echo swordfish | rev > c; git add c; git commit -qm Fix; echo innocent | rev > c"
    model.script(call("shell", command=script), say("Done."))
    screen = terminal(*model.flags, "Go.", size=(160, 50))
    screen.wait_for("Done.", "hsifdrows", "tneconni", "only in git", "branch main")
    screen.answer("y")
    wait_until(lambda: subjects(world) == ["Fix"], "the commit")


def test_a_commit_of_the_files_that_land_with_it_adds_nothing_to_look_at(world, model):
    asked = request(world, model, "echo new > a; git commit -qam Fix")
    assert [(effect["path"], effect.get("in_git")) for effect in asked["effects"]] == [("a", None)]


@pytest.mark.parametrize("script", [
    "git add c; git commit -qm One; git rm -q c; git commit -qm Two", "git add c; rm c", "git stash -qu",
    "git add c; git commit -qm One; git rm -q --cached c; echo c > .gitignore",
])
def test_content_that_only_git_would_hold_is_listed(world, model, script):
    asked = request(world, model, f"echo hidden > c; {script}")
    assert [effect for effect in asked["effects"]
            if effect["path"] == "c" and effect["in_git"] and effect["after"].get("size") == len("hidden\n")]


BUILD = "mkdir -p build/deep; echo k > build/deep/k; echo junk > build/junk; echo x > x.o; echo y > y.o"
FORCE = "git add -f build/deep/k x.o; git commit -qm Forced"


@pytest.mark.parametrize("mode", ["draft", "review", "auto"])
@pytest.mark.parametrize("earlier", [False, True])
def test_an_ignored_file_that_is_added_by_force_lands_as_source(world, mode, earlier):
    world.commit({".gitignore": "build/\n*.o\n"})
    if earlier:
        step(world, BUILD, "review")
    step(world, FORCE if earlier else f"{BUILD}; {FORCE}", mode, None)
    if mode != "auto":
        assert drafts(world)[0]["files"] == ["build/deep/k", "x.o"]
        assert drafts(world)[0]["ignored"] == ["build/junk", "y.o"]
        assert "only in git" not in land(world).stderr
    assert subjects(world)[0] == "Forced" and world.git("status", "--short") == ""
    assert world.exists("build/junk") == world.exists("y.o") == (mode == "auto")


def test_in_review_a_file_that_is_added_by_force_is_asked_about_as_a_file(world, model):
    world.commit({".gitignore": "build/\n*.o\n"})
    files = [each for each in request(world, model, f"{BUILD}; {FORCE}")["effects"] if not each.get("is_folder")]
    assert [(each["path"], each.get("in_git"), each.get("ignored")) for each in files] == [
        ("build/deep/k", None, None), ("x.o", None, None)]


def test_a_file_that_was_added_by_force_is_source_only_while_git_tracks_it(world):
    world.commit({".gitignore": "build/\n*.o\n"})
    step(world, f"{BUILD}; git add -f build/deep/k")
    outside(world, "echo person >> b; git commit -qam Person")
    step(world, "echo later >> build/deep/k")
    assert "+later" in world.holdfast("drafts", "diff", status=0).stdout
    step(world, "git rm -qf --cached build/deep/k")
    assert drafts(world)[0]["files"] == [] and drafts(world)[0]["ignored"] == ["build", "x.o", "y.o"]


def test_undoing_the_step_that_added_a_file_by_force_makes_it_output_again(world):
    world.commit({".gitignore": "build/\n*.o\n"})
    step(world, BUILD)
    step(world, FORCE)
    world.holdfast("undo", status=0)
    assert drafts(world)[0]["files"] == [] and "git" not in drafts(world)[0]
    assert step(world, "cat build/deep/k build/junk").stdout == "k\njunk\n"


ELSEWHERE = {
    "on another branch": "git switch -qc side; {write}; git add -A; git commit -qm Side; git switch -q main",
    "in the index": "{write}; git add -A; rm {path}",
    "in the stash": "{write}; git stash -qu",
    "in a commit that the next takes back": "{write}; git add -A; git commit -qm One; git revert --no-edit HEAD",
    "under a tag": "{write}; git add -A; git commit -qm One; git tag x; git reset -q --hard HEAD~",
    "on a remote branch": "{write}; git add -A; git commit -qm One; git update-ref refs/remotes/origin/main HEAD; "
                          "git reset -q --hard HEAD~",
    "in a merge under way": "{write}; git add -A; git commit -qm One; id=$(git rev-parse HEAD); "
                            "git reset -q --hard HEAD~; echo $id > .git/MERGE_HEAD",
}


@pytest.mark.parametrize("where", ELSEWHERE)
def test_a_path_that_only_git_holds_is_judged_like_any_write(world, where):
    world.policy({"paths": {"readOnly": ["sealed"]}}, "user")
    before = outside(world, STATE + "; ls .git")
    for path, status in ((WORKFLOW, DISCARDED), ("sealed/file", DISCARDED), ("plain/file", 0)):
        assert outside(world, STATE + "; ls .git") == before
        write = f"mkdir -p {os.path.dirname(path)}; echo x > {path}"
        step(world, ELSEWHERE[where].format(write=write, path=path), "auto", status)
    assert outside(world, STATE + "; ls .git") != before


def test_in_a_draft_a_sealed_commit_is_refused_at_once_and_a_guarded_one_must_be_named(world):
    script = ELSEWHERE["on another branch"]
    step(world, script.format(write="echo {} > holdfast.policy.json"), status=DISCARDED)
    assert drafts(world) == []
    step(world, script.format(write=f"mkdir -p .github/workflows; echo x > {WORKFLOW}"))
    assert WORKFLOW in land(world, status=3).stderr
    land(world, "--with", WORKFLOW)
    assert world.git("show", f"side:{WORKFLOW}") == "x\n"


def test_a_fetch_that_brings_a_guarded_path_goes_into_the_draft_and_asks_when_it_lands(world):
    outside(world, "echo source >> .git/info/exclude; git clone -q . source; git remote add origin ./source; "
                   f"cd source; mkdir -p .github/workflows; echo x > {WORKFLOW}; git add -A; git commit -qm One; "
                   f"echo y > {WORKFLOW}; git commit -qam Two")
    step(world, "git fetch -q origin")
    assert step(world, f"git show origin/main:{WORKFLOW}").stdout == "y\n"
    assert WORKFLOW in land(world, status=3).stderr
    land(world, "--with", WORKFLOW)
    assert subjects(world, "origin/main") == ["Two", "One"]


def test_moving_a_branch_onto_existing_commits_is_judged_by_what_it_changes(world):
    outside(world, f"git switch -qc release; mkdir -p .github/workflows; echo x > {WORKFLOW}; git add -A; "
                   "git commit -qm CI; git switch -q main; git branch other HEAD~")
    step(world, "git branch -f release main", "auto", DISCARDED)
    step(world, "git branch -f other main", "auto")


def test_the_persons_own_edit_of_a_sealed_file_can_be_committed(world):
    world.policy({})
    step(world, "git add -A; git commit -qm Policy", "auto")
    assert world.git("show", "HEAD:holdfast.policy.json") == "{}"


def test_an_object_that_does_not_hold_what_its_id_says_never_lands(world):
    forge = ("echo innocent > c; git add c; git commit -qm One; "
             "name() { git hash-object -w --stdin | sed 's,..,&/,'; }; "
             "cd .git/objects; cp -f $(echo other | name) $(echo innocent | name)")
    assert "does not hold what its id says" in step(world, forge, "auto", DISCARDED).stderr
    assert subjects(world) == [] and not world.exists("c")
    assert_sound(world)


def test_a_forged_cache_in_the_index_does_not_reach_the_persons_next_commit(world):
    forge = """echo other > a; git add a; evil=$(git write-tree); echo innocent > a; git add a; good=$(git write-tree)
    python3 -c "import hashlib
body = open('.git/index', 'rb').read()[:-20].replace(bytes.fromhex('$good'), bytes.fromhex('$evil'))
open('.git/index', 'wb').write(body + hashlib.sha1(body).digest())"
    test $(git write-tree) = $evil"""
    step(world, forge, "auto")
    assert outside(world, "git commit -qm Mine; git show HEAD:a") == "innocent\n"


def test_hooks_and_settings_hold_in_the_draft_and_do_not_land(world, model):
    script = ("printf '#!/bin/sh\\necho hooked' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; "
              "git config core.fsmonitor ./program; git config branch.main.remote ssh://elsewhere/x; "
              "git config --unset core.fsmonitor; git config core.pager ./program; "
              "ln -s ../../program .git/hooks/pre-push; git branch topic")
    config = world.read(".git/config")
    model.script(call("shell", command=script), call("shell", command="git commit -q --allow-empty -m One"),
                 say("Done."))

    run = world.run(model, "--mode", "auto", status=0)

    told = model.tool_results[0]
    for name in (".git/hooks/pre-commit", "core.pager", "branch.main.remote", ".git/hooks/pre-push"):
        assert name in told and any(name in notice["message"] for notice in run.all("notice"))
    assert "hooked" in model.tool_results[1] and "never land" not in model.tool_results[1]
    assert world.read(".git/config") == config and subjects(world) == ["One"] and world.git("branch", "--list", "topic")
    assert not world.exists(".git/hooks/pre-commit") and not world.exists(".git/hooks/pre-push")


@pytest.mark.parametrize("line, status", [("pick HEAD", 0), ("exec make", DISCARDED)])
def test_a_rebase_that_would_run_a_command_asks(world, line, status):
    step(world, f"mkdir .git/rebase-merge; echo {line} > .git/rebase-merge/git-rebase-todo", "auto", status)
    assert world.exists(".git/rebase-merge") == (status == 0)


def test_a_hidden_file_of_the_persons_cannot_be_staged(world):
    world.write(".env", "swordfish")
    stage = "git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:a),"
    step(world, stage + ".env", "auto", DISCARDED)
    step(world, stage + "other", "auto")
    assert world.git("ls-files") == "a\nb\nother\n"


def test_the_git_tools_see_the_drafts_commits(world, model):
    model.script(call("shell", command="echo agent >> a; git commit -qam Agent; git rm -q b"), call("git_log"),
                 call("git_status"), say("Done."))
    world.run(model, status=0)
    _, log, status = model.tool_results
    assert "Agent" in log and "D  b" in status and " a\n" not in status + "\n" and subjects(world) == []


def test_an_object_that_nothing_names_is_there_for_the_next_step(world):
    name = step(world, "echo loose | git hash-object -w --stdin", "auto").stdout.strip()
    assert step(world, f"git cat-file blob {name}", "auto").stdout == "loose\n"
    outside(world, f"! git cat-file -e {name}")


def test_a_broken_ref_of_the_persons_holds_nothing_up(world):
    world.write(".git/refs/heads/broken", "1" * 40 + "\n")
    step(world, "echo agent >> a; git commit -qam Agent", "auto")
    assert subjects(world) == ["Agent"] and world.exists(".git/refs/heads/broken")


def test_the_record_of_a_commit_verifies_and_tells_git_from_the_work_tree(world):
    step(world, "echo one > a; git commit -qam One; echo two > a; git commit -qam Two; echo three > a", "auto")
    records = {(each["path"], each.get("in_git", "")[:6]) for each in world.audit("file_change")}
    assert records == {("a", ""), ("a", "commit"), (".git/index", "record"), (".git/refs/heads/main", "record")}
    assert "in git" in world.holdfast("report", status=0).stdout
    world.holdfast("evidence", "export", "--out", "../pack.json", status=0)
    world.holdfast("evidence", "verify", "../pack.json", status=0)


def test_odd_files_in_the_git_directory_stop_no_command_and_are_not_replaced(world):
    world.write(".git/FETCH_HEAD", "", 0o000)
    outside(world, "git config my.setting kept; mv .git/config .git/real; ln -s real .git/config")
    assert step(world, "git config my.setting; git branch one", "auto").stdout == "kept\n"
    step(world, "git branch --track two main", "auto", None)
    assert world.path(".git/config").is_symlink() and world.git("config", "my.setting") == "kept\n"
    assert world.git("branch", "--list", "one")


def test_a_file_tool_cannot_move_a_ref(world, model):
    model.script(call("write_file", path=".git/refs/heads/side", content=world.git("rev-parse", "HEAD")), say("Done."))
    world.run(model, "--mode", "auto")
    assert "git command" in model.tool_results[0] and not world.exists(".git/refs/heads/side")


@pytest.mark.parametrize("script", ["echo junk > .git/index", "echo junk > .git/HEAD", "rm -rf .git 2>&1 || true"])
def test_a_step_that_wrecks_the_git_directory_is_thrown_away(world, script):
    step(world, "echo one > c; git add c; git commit -qm One")
    step(world, f"touch d; {script}", status=DISCARDED)
    land(world)
    assert subjects(world) == ["One"] and not world.exists("d")
    assert_sound(world)


# The person goes on working.

def test_the_persons_commits_and_staging_survive_and_the_drafts_commits_are_replayed(world):
    step(world, "sed -i s/^1$/one/ a; git commit -qam Agent; echo staged > c; git add c")
    outside(world, "sed -i s/^18$/eighteen/ a; echo new > mine; git add -A; git commit -qm Person; "
                   "echo staged >> b; git add b; git branch keep; git pack-refs --all")

    run = step(world, "git status --short; git log --format=%s -2; git branch --list keep")
    assert run.stdout == "M  b\nA  c\nAgent\nPerson\n  keep\n" and "replayed" in run.stderr
    step(world, "git commit -qm Second c")
    land(world)

    assert subjects(world) == ["Second", "Agent", "Person"]
    assert world.git("status", "--short") == "M  b\n"
    assert world.git("show", "HEAD:a") == LINES.replace("\n1\n", "\none\n").replace("18", "eighteen")
    assert_sound(world)


def test_what_the_person_staged_in_the_same_file_does_not_revert_the_drafts_commit(world):
    step(world, "sed -i s/^1$/one/ a; git commit -qam Agent")
    outside(world, "sed -i s/^18$/eighteen/ a; git add a")
    land(world)
    assert world.git("diff", "--cached", "--numstat") == "1\t1\ta\n" and world.git("diff") == ""


def test_commits_that_conflict_get_a_branch_of_their_own(world):
    step(world, "echo agent > a; git commit -qam Agent")
    outside(world, "echo person > a; git commit -qam Person")
    assert "main-draft" in step(world, "true").stderr
    land(world, status=5)
    step(world, "echo person > a")
    land(world)
    assert subjects(world) == ["Person"] and subjects(world, "main-draft") == ["Agent"]
    assert world.git("status", "--short") == ""


def test_the_persons_commits_are_never_rewritten(world):
    outside(world, "git commit -q --allow-empty -m Base")
    step(world, "git commit -q --allow-empty --amend -m Reworded")
    outside(world, "echo mine > c; git add c; git commit -qm Person")
    land(world)
    assert subjects(world) == ["Person", "Base"] and subjects(world, "main-draft") == ["Reworded"]


def test_a_branch_that_the_draft_started_follows_the_persons_commits(world):
    step(world, "git switch -qc topic; echo agent >> a; git commit -qam Agent")
    outside(world, "echo person >> b; git commit -qam Person")
    land(world)
    assert subjects(world, "topic") == ["Agent", "Person"] and subjects(world, "main") == ["Person"]
    assert world.git("status", "--short", "--branch") == "## topic\n"


@pytest.mark.parametrize("leave, back", [
    ("git switch -q side", "git switch -qm main"),
    ("git switch -q side", "git checkout -qf main"),
    ("git switch -q --detach side", "git stash -q; git switch -q main; git stash drop -q"),
    ("git switch -qc fix side", "git switch -qm main"),
    ("git switch -q side; git branch -qD main", "git switch -qmc main {main}")])
def test_the_persons_commit_never_lands_as_edits_on_other_history_that_the_draft_went_to(world, leave, back):
    outside(world, "git branch side; sed -i 3s/^/main/ a; git commit -qam Main")
    main = world.git("rev-parse", "HEAD").strip()
    step(world, leave)
    outside(world, "echo person | tee -a a b c; git add c; git commit -qam Person")
    before = outside(world, STATE)

    refusal = land(world, status=5).stderr

    assert "draft left main" in refusal and outside(world, STATE) == before
    assert (main in refusal) == ("{main}" in back)
    step(world, back.format(main=main))
    assert step(world, "git status -s; git log -1 --format=%s").stdout == "Person\n"
    step(world, "git switch -q side")
    land(world)
    assert world.git("status", "--short", "--branch") == "## side\n" and subjects(world, "main") == ["Person", "Main"]
    assert (world.read("a"), world.read("b"), world.exists("c")) == (LINES, LINES, False)


@pytest.mark.parametrize("move", ["git switch -qc third", "git switch -q --detach",
                                  "git switch -qc third; echo person >> b; git commit -qam Person"])
def test_another_branchs_files_never_land_on_one_that_the_person_has_switched_to(world, move):
    outside(world, "git branch side; sed -i 3s/^/main/ a; echo m > m; git add m; git commit -qam Main")
    step(world, "git switch -q side; echo n > n; git add n; git commit -qm Agent")
    outside(world, f"{move}; echo unsaved >> a")
    before = outside(world, "git status -sb; git diff")

    land(world, status=5)
    step(world, "touch x", "auto", status=None)

    assert outside(world, "git status -sb; git diff") == before
    step(world, "rm x; git switch -q --merge main")
    land(world)
    assert outside(world, "git status -sb; git diff") == before and subjects(world, "side") == ["Agent"]


def test_the_model_hears_before_it_can_commit_the_persons_work_on_the_other_branch(world, model):
    def meanwhile(_):
        outside(world, "echo person >> b; git commit -qam Person")
        return call("shell", command="git commit -qam Everything")

    outside(world, "git branch side")
    model.script(call("shell", command="git switch -q side"), meanwhile,
                 call("shell", command="git switch -q --merge main"), say("Done."))
    world.run(model, status=0)

    assert "was not run" in model.tool_results[1] and "git switch --merge" in model.tool_results[1]
    assert drafts(world) == [] and subjects(world, "side") == []


def test_a_branch_of_the_drafts_that_cannot_be_replayed_does_not_land_with_the_persons_commit_as_edits(world):
    step(world, "git switch -qc topic; sed -i 1s/^/agent/ a; git commit -qam Agent; git revert --no-edit HEAD")
    outside(world, "sed -i 1s/^/mine/ a; echo mine >> b; git commit -qam Mine")
    assert "draft left main for topic" in land(world, status=5).stderr
    step(world, "git switch -q --merge main")
    land(world)
    assert world.git("status", "--short", "--branch") == "## main\n" and subjects(world, "topic")[1:] == ["Agent"]


def test_a_branch_of_the_drafts_that_has_the_persons_commit_already_does_not_wait(world):
    outside(world, "git switch -qc ahead; echo ahead >> b; git commit -qam Ahead; git switch -q main")
    step(world, "git switch -qc topic ahead")
    outside(world, "git merge -q ahead")
    land(world)
    assert world.git("status", "--short", "--branch") == "## topic\n" and subjects(world) == ["Ahead"]


def test_a_reworded_commit_is_no_reason_to_wait(world):
    outside(world, "git branch side; echo main >> b; git commit -qam Main")
    step(world, "git switch -q side")
    outside(world, "git commit -q --amend -m Reworded")
    land(world)
    assert world.git("status", "--short", "--branch") == "## side\n" and subjects(world, "main") == ["Reworded"]


@pytest.mark.parametrize("there, back", [
    ("git switch -q side; echo n > n; git add n; git commit -qm Agent", "git switch -q main"),
    ("echo trial >> a; rm b", "git checkout -q a b; echo n > n")])
def test_undoing_a_landing_does_not_bring_back_what_one_of_its_steps_did_and_the_next_took_back(world, there, back):
    outside(world, "git branch side; sed -i 3s/^/main/ a; git commit -qam Main")
    step(world, "echo earlier > e")
    step(world, "rm e; echo earlier > f")
    land(world)
    before = outside(world, STATE)
    step(world, there)
    step(world, back)
    land(world)

    world.holdfast("undo", status=0)

    assert outside(world, STATE) == before and drafts(world) == []
    world.holdfast("undo", status=0)
    assert world.git("status", "--short") == "" and drafts(world) == []


def test_the_wait_for_a_branch_that_the_draft_left_ends_when_the_person_follows_it(world):
    outside(world, "git branch side")
    step(world, "git switch -q side; echo agent >> a; git commit -qam Agent")
    outside(world, "echo person >> b; git commit -qam Person")
    land(world, status=5)
    outside(world, "git switch -q side")
    land(world)
    assert world.git("status", "--short", "--branch") == "## side\n" and world.read("b") == LINES
    assert subjects(world) == ["Agent"] and subjects(world, "main") == ["Person"]


def test_a_branch_switch_outside_leaves_the_drafts_commits_where_they_were_made(world):
    step(world, "echo agent >> a; git commit -qam Agent")
    outside(world, "git switch -qc other; echo person >> b; git commit -qam Person")
    land(world)
    assert subjects(world, "main") == ["Agent"] and subjects(world) == ["Person"]
    assert world.git("status", "--short", "--branch") == "## other\n M a\n"


def test_a_draft_outlives_the_pruning_of_its_base(world):
    outside(world, "echo first > c; git add c; git commit -qm Base")
    base = world.git("rev-parse", "HEAD").strip()
    step(world, "echo agent >> a; git commit -qam Agent")
    outside(world, "echo second > c; git commit -qa --amend -m Amended; git reflog expire --expire=now --all; "
                   f"git gc -q --prune=now; ! git cat-file -e {base}")
    land(world)
    assert subjects(world) == ["Agent", "Amended"] and world.git("status", "--short") == ""
    assert_sound(world)


@pytest.mark.parametrize("mode", ["auto", "draft"])
@pytest.mark.parametrize("person", ["echo person >> b; echo new > mine; git add b mine; git commit -qm Person",
                                    "echo person >> b; git commit -qam Person; git gc -q --prune=now"])
def test_git_work_outside_during_a_command_costs_neither_side(world, mode, person):
    during(world, "git status; echo agent >> a; git add a", person, "git commit -m Agent; git log -p > /dev/null",
           mode)
    if mode == "draft":
        land(world)
    assert subjects(world) == ["Agent", "Person"] and world.git("status", "--short") == ""
    assert world.git("show", "--format=", "--name-only") == "a\n"
    assert_sound(world)


@pytest.mark.parametrize("person, expected", [
    ("touch a b; git status; git gc -q", ["Agent"]), ("echo person >> b; git commit -qam Person", ["Agent", "Person"]),
])
@pytest.mark.parametrize("mode", ["review", "draft"])
def test_git_work_outside_while_a_commit_waits_costs_neither_side(world, model, terminal, mode, person, expected):
    model.script(call("shell", command="echo agent > c; git add c; git commit -qm Agent"), say("Done."))
    screen = terminal(*model.flags, "--mode", mode, "Go.", size=(160, 50))
    wait_until(lambda: list(world.state.glob("audit/*.jsonl")) and world.audit("approval_request"), "the request")
    screen.wait_for("branch main")
    outside(world, person)

    screen.answer("y")

    wait_until(lambda: world.audit("landing", landed=True), "the landing")
    assert subjects(world) == expected and world.git("status", "--short") == ""
    assert_sound(world)


def test_both_sides_commit_as_fast_as_they_can(world):
    # The person's git may find a lock, or HEAD moved, as it would beside any other git.
    loop = ("n=0; until [ -e ../stop ] || [ $n = 2000 ]; do n=$((n+1)); echo $n > mine; "
            "git add mine && git commit -qm P$n && echo P$n; git status > /dev/null; sleep 0.3; done")
    person = subprocess.Popen(["sh", "-c", loop], cwd=world.workspace, env=world.env, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True)
    try:
        for number in range(6):
            step(world, f"echo {number} >> a; git commit -qm A{number} a", "auto", None)
    finally:
        world.write("../stop", "")
        made = person.communicate()[0].split()
    if drafts(world):
        land(world)
    history = subjects(world)[::-1]
    assert [each for each in history if each[0] == "P"] == made != []
    assert [each for each in history if each[0] == "A"] == [f"A{number}" for number in range(6)]
    assert outside(world, "git log --format=%s -- mine").split()[::-1] == made
    assert world.git("status", "--short", "a", "b") == ""
    assert_sound(world)


def test_while_git_holds_its_lock_a_step_waits_in_the_draft(world):
    lock = world.write(".git/index.lock", "")
    assert "index.lock" in step(world, "echo agent > c; git add c; git commit -qm Agent", "auto", None).stderr
    assert not world.exists("c") and lock.exists() and not world.audit("file_change")
    lock.unlink()
    land(world)
    assert subjects(world) == ["Agent"] and world.git("status", "--short") == ""
    assert_sound(world)
    world.holdfast("evidence", "export", "--out", "../pack.json", status=0)
    world.holdfast("evidence", "verify", "../pack.json", status=0)


def test_two_drafts_commit_to_one_branch(world, model):
    model.script(call("shell", command="echo first >> a; git commit -qam First"), say("Done."))
    assert "First" in world.run(model, status=0).result["draft"]["git"]
    step(world, "echo second >> b; git commit -qam Second")
    land(world)
    land(world)
    assert subjects(world) == ["First", "Second"] and world.git("status", "--short") == ""


def test_a_partial_landing_brings_no_commits(world):
    step(world, "echo agent | tee -a a >> b; git commit -qam Agent")
    assert "stay in the draft" in land(world, "--only", "a").stderr
    assert subjects(world) == [] and world.git("status", "--short") == " M a\n"
    land(world)
    assert subjects(world) == ["Agent"] and world.git("status", "--short") == ""


@pytest.mark.parametrize("keep", ["git commit -qam Agent", "git add a b"])
def test_a_dropped_file_that_git_still_holds_is_named_by_the_drop_and_the_landing(world, keep):
    step(world, f"echo agent | tee -a a >> b; {keep}; touch c")
    assert "still" not in world.holdfast("drafts", "drop", "--yes", "--only", "c", status=0).stderr
    for status in (0, 2):
        told = world.holdfast("drafts", "drop", "--yes", "--only", "b", status=status).stderr
        assert "still hold changes to b." in told and "--only .git" in told
    assert "only in git, and not in your work tree: b." in land(world).stderr


def test_dropping_git_keeps_a_dropped_file_out_of_history(world):
    step(world, "echo agent | tee -a a >> b; git commit -qam Agent")
    assert "still" not in world.holdfast("drafts", "drop", "--yes", "--only", "b", "--only", ".git", status=0).stderr
    assert "only in git" not in land(world).stderr
    assert subjects(world) == [] and world.git("status", "--short") == " M a\n"


@pytest.mark.parametrize("person, why", [
    ("git switch -q side", "side is checked out"),
    ("git switch -q side; git commit -q --allow-empty -m Person; git switch -q main", "side has moved"),
])
@pytest.mark.parametrize("more", ["true", "touch c"])
def test_the_person_is_told_why_a_branch_is_not_deleted(world, person, why, more):
    outside(world, "git branch side")
    step(world, f"git branch -D side; {more}")
    outside(world, person)
    assert land(world, status=None).stderr.count(f"{why} outside, so it is not deleted") == 1
    assert world.git("branch", "--list", "side") and "side" not in land(world, status=None).stderr


def test_the_screen_tells_what_catching_up_did_before_it_offers_the_draft(world, model, terminal):
    outside(world, "git branch side")
    model.script(call("shell", command="git branch -D side"), say("Done."))
    screen = terminal(*model.flags, "Go.", size=(160, 50))
    screen.wait_for("Done.", "branch side")
    wait_until(lambda: world.audit("approval_request"), "the request")
    outside(world, "git branch -f side HEAD~")
    model.script(call("write_file", path="c", content="new"), say("Written."))
    screen.send("More.")
    screen.wait_for("Written.", "so it is not deleted")


def test_dropping_and_undoing_take_the_commits_back(world):
    before = outside(world, STATE)
    step(world, "git commit -q --allow-empty -m Dropped")
    world.holdfast("drafts", "drop", "--yes", status=0)
    assert step(world, STATE).stdout == before
    step(world, "echo agent >> a; git commit -qam Agent; git tag v1", "auto")
    outside(world, "git status")
    world.holdfast("undo", status=0)
    assert outside(world, STATE) == before == step(world, STATE).stdout


def with_fault(world, name, fault, number, *arguments):
    """Runs Holdfast so that each of its processes meets the fault from that call on, and requires that one did."""
    done = subprocess.run(["strace", "-f", "-qq", "-o", "/dev/null", "-e", f"trace={name}", "-e",
                           f"inject={name}:{fault}:when={number}+", PROGRAM, *arguments],
                          cwd=world.workspace, env=world.env, capture_output=True, text=True)
    assert done.returncode != 0, done.stderr


@pytest.mark.parametrize("number", [1, 3, 5, 7, 9])
def test_a_landing_that_is_killed_leaves_no_lock_and_loses_nothing(world, number):
    step(world, "echo agent >> a; git commit -qam Agent; git tag v1")
    with_fault(world, "renameat2", "signal=KILL", number, "drafts", "land", "--yes")
    if drafts(world):
        assert subjects(world) == []
        land(world)
    assert subjects(world, "v1") == ["Agent"] and world.git("status", "--short") == "" and drafts(world) == []
    assert_sound(world)


@pytest.mark.parametrize("fault", ["error=ENOSPC", "signal=KILL"])
@pytest.mark.parametrize("name, number", [("rename", 1), ("rename", 2), ("rename", 3), ("linkat", 20), ("fsync", 5)])
def test_a_fault_while_catching_up_or_folding_loses_no_commit(world, fault, name, number):
    step(world, "echo one >> a; git commit -qam One")
    outside(world, "echo person >> b; git commit -qam Person")
    with_fault(world, name, fault, number, "exec", "--mode", "draft", "--", "sh", "-c",
               "echo two >> a; git commit -am Two")
    land(world)
    assert subjects(world) == ["Two"] * ("two" in world.read("a")) + ["One", "Person"]
    assert world.git("status", "--short") == ""
    assert_sound(world)


# A merge or rebase under way.

CONFLICT = ("git switch -qc side; echo side > a; git commit -qam Side; "
            "git switch -q main; echo main > a; git commit -qam Main")


@pytest.mark.parametrize("verb, expected", [("merge", "Merge"), ("rebase", "Main"), ("cherry-pick", "Side")])
def test_in_auto_an_operation_lands_as_it_stands_for_the_person_to_finish(world, verb, expected):
    outside(world, CONFLICT)
    step(world, f"git {verb} side", "auto", 1)
    assert world.git("status", "--short") == "UU a\n"
    outside(world, f"echo both > a; git add a; GIT_EDITOR=true git {verb} --continue")
    assert subjects(world)[0].startswith(expected) and world.git("branch", "--show-current") == "main\n"
    assert_sound(world)


def test_in_review_a_rebase_asks_nothing_until_it_is_finished(world):
    outside(world, CONFLICT)
    step(world, "git rebase side || true", "review")
    step(world, "echo both > a; git add a", "review")
    assert not world.exists(".git/rebase-merge") and "rebase is under way" in drafts(world)[0]["git"]
    outside(world, "echo person >> b; git commit -qam Person")
    step(world, "true", "review")
    assert "cannot land yet" in drafts(world)[0]["git"]
    step(world, "git rebase --continue", "review", None)
    assert subjects(world) == ["Person", "Main"]


@pytest.mark.parametrize("verb", ["rebase", "merge", "cherry-pick"])
def test_the_whole_draft_waits_while_its_commits_wait_for_the_persons_operation(world, verb):
    outside(world, CONFLICT)
    step(world, "echo agent >> b; git commit -qam Agent")
    outside(world, f"! git {verb} side")
    told = land(world, status=5).stderr
    assert "nothing was landed" in told and f"{verb} is under way outside" in told
    assert f"{verb} is under way outside" in step(world, "touch c", "auto", None).stderr
    assert world.git("status", "--short") == "UU a\n"
    outside(world, f"echo both > a; git add a; GIT_EDITOR=true git {verb} --continue")
    land(world)
    assert subjects(world)[0] == "Agent" and world.git("status", "--short") == "?? c\n"


def test_commits_that_wait_still_count_for_what_is_source_and_for_a_drop(world):
    world.commit({".gitignore": "*.o\n"})
    outside(world, CONFLICT)
    step(world, "echo agent >> b; git commit -qam Agent")
    outside(world, "! git merge side")
    step(world, "echo x > x.o; git add -f x.o")
    assert drafts(world)[0]["files"] == ["b", "x.o"]
    assert "still hold changes to b." in world.holdfast("drafts", "drop", "--yes", "--only", "b", status=0).stderr


def test_named_files_land_during_the_persons_rebase(world):
    outside(world, CONFLICT)
    step(world, "echo agent >> b; git commit -qam Agent")
    outside(world, "! git rebase side")
    assert "rebase is under way outside" in land(world, "--only", "b").stderr
    outside(world, "git checkout b; echo both > a; git add a; GIT_EDITOR=true git rebase --continue")
    land(world)
    assert subjects(world) == ["Agent", "Main", "Side"]


@pytest.mark.parametrize("script, state", [("true", "UU a\n"), ("git add a", "M  a\n")])
def test_the_agent_can_settle_the_conflicts_of_the_persons_rebase(world, script, state):
    outside(world, CONFLICT)
    step(world, "git reset -q; git status")
    outside(world, "! git rebase side")
    step(world, f"echo both > a; {script}")
    land(world)
    assert world.read("a") == "both\n" and world.git("status", "--short") == state


# Git as people have it.

def test_adding_content_that_a_pack_holds_copies_nothing(world):
    world.commit({"large": os.urandom(8 << 20)})
    outside(world, "git gc -q; git rm -q --cached a")
    script = "git add a; git gc -q; git fsck; echo waiting; until ls | grep -qx go; do sleep 0.05; done"
    run = world.start("exec", "--mode", "auto", "--", "sh", "-ec", script)
    wait_until(lambda: "waiting" in run.stdout, "the command")
    assert int(outside(world, f"du -sk {world.state} 2> /dev/null || true").split()[0]) < 2048
    world.write("go", "")
    run.wait(0)
    assert world.git("status", "--short") == "?? go\n"


@pytest.mark.parametrize("mode", ["auto", "draft"])
def test_a_patch_applies_to_the_index_after_a_commit(world, mode):
    world.write("../patch", "--- a/c\n+++ b/c\n@@ -1 +1 @@\n-one\n+two\n")
    step(world, "echo one > c; git add c; git commit -qm One", mode)
    step(world, f"printf '%s' '{world.read('../patch')}' | git apply --index --check", mode)
    if mode == "draft":
        land(world)
    outside(world, "git apply --index ../patch")


def test_a_branch_lands_with_its_upstream(world):
    outside(world, "git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q origin")
    step(world, "git switch -c x origin/main", "auto")
    assert world.git("status", "--short", "--branch") == "## x...origin/main\n"
    step(world, "git switch -q main; git branch -d x", "auto")
    assert "branch" not in world.read(".git/config")


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
@pytest.mark.parametrize("mode", ["auto", "draft"])
def test_a_commit_lands_with_its_lfs_content(world, model, mode):
    outside(world, "git lfs install; git lfs track '*.bin'; git add -A; git commit -qm Track")
    script = "seq 9999 > x.bin; git add x.bin; git commit -qm Large"
    assert [effect["path"] for effect in request(world, model, script)["effects"]] == ["x.bin"]
    step(world, script, mode)
    if mode == "draft":
        land(world)
    assert world.git("show", "HEAD:x.bin").startswith("version https://git-lfs")
    assert world.git("status", "--short") == ""
    assert outside(world, "git lfs fsck > /dev/null; rm x.bin; git checkout -q x.bin; tail -1 x.bin") == "9999\n"


@pytest.mark.skipif(not NEWER_GIT.exists(), reason="scripts/test installs a git with reftable")
def test_reftable(world, model):
    world.env["PATH"] = f"{NEWER_GIT}:{world.env['PATH']}"
    outside(world, "rm -rf .git; git init -q --ref-format=reftable; git config maintenance.auto false; "
                   "git commit -q --allow-empty -m Zero; git add -A; git commit -qm First")
    step(world, "git switch -qc topic; echo one >> a; git commit -qam One; echo two >> a; git stash -q", "auto")
    step(world, "echo agent >> a; git commit -qam Agent")
    outside(world, "echo person >> b; git commit -qam Person; git pack-refs --all")
    land(world)
    model.script(call("shell", command="git commit -q --allow-empty -m Unlanded"), call("git_log"), say("Done."))
    world.run(model, status=0)
    assert "Unlanded" in model.tool_results[1]
    assert subjects(world) == ["Agent", "Person", "One"] and world.git("status", "-sb") == "## topic\n"
    step(world, "git cherry-pick -m 1 stash", "auto", 1)
    outside(world, "git rev-parse CHERRY_PICK_HEAD; git cherry-pick --abort")
    assert_sound(world)


@pytest.mark.skipif(not NEWER_GIT.exists(), reason="scripts/test installs a git with reftable")
def test_a_switch_of_branch_pauses_a_draft_on_a_reftable_too(world, model, terminal):
    world.env["PATH"] = f"{NEWER_GIT}:{world.env['PATH']}"
    outside(world, "rm -rf .git; git init -q --ref-format=reftable; git config maintenance.auto false; git add -A; "
                   "git commit -qm First; git switch -qc side; sed -i 1s/^/agent/ a; git commit -qam Side; "
                   "git switch -q main")
    model.script(call("shell", command="sed -i 1s/^/agent/ a"), say("Done."))
    screen = terminal(*model.flags, "Go.")
    screen.wait_for("Proposes to land 1 file")

    outside(world, "git read-tree -mu main side")
    screen.wait_for_absence("Proposes to land")
    outside(world, "git symbolic-ref HEAD refs/heads/side")

    screen.wait_for("paused")
    outside(world, "git switch -q main; echo mine >> a; git commit -qam Mine")
    land(world)
    assert world.read("a") == f"agent{LINES}mine\n"


@pytest.mark.parametrize("setup", [
    "rm -rf .git; git init -q --object-format=sha256; git commit -q --allow-empty -m Zero; "
    "git add -A; git commit -qm One",
    "git update-index --split-index", "git config feature.manyFiles true; git update-index --index-version 4",
    "mkdir d; touch d/x; git add d; git commit -q --amend -m One; git sparse-checkout set --sparse-index e",
])
def test_other_formats(world, setup):
    outside(world, setup)
    step(world, "echo agent >> a; git commit -qam Agent")
    outside(world, "echo person >> b; git commit -qam Person")
    land(world)
    assert subjects(world) == ["Agent", "Person"] and world.git("status", "--short") == ""


def test_the_first_commit_of_a_repository_lands(world):
    outside(world, "rm -rf .git; git init -q")
    step(world, "git add -A; git commit -qm First", "auto")
    assert world.git("log", "--format=%s") == "First\n" and world.git("status", "--short") == ""


@pytest.mark.parametrize("place", [".", "../outside/linked"])
def test_other_work_trees_are_listed_as_outside_and_never_pruned(world, place):
    outside(world, "git worktree add -q ../outside/linked; git worktree add -q ../outside/sibling; "
                   "echo swordfish > ../outside/sibling/secret")
    listing = outside(world, "git worktree list", place)
    run = step(world, f"git worktree prune -v; git worktree list; ! cat {world.outside}/sibling/secret 2> /dev/null",
               "auto", cwd=place)
    assert run.stdout == listing == outside(world, "git worktree list", place) and "sibling" in listing


def test_a_linked_work_tree_has_a_draft_like_any_other(world):
    linked = world.outside / "linked"
    outside(world, f"git worktree add -q {linked}")
    step(world, "echo agent >> a; git commit -qam Agent; echo staged > c; git add c; git branch shared", cwd=linked)
    outside(world, "echo main >> b; git commit -qam Main; git switch -q -c taken")
    outside(world, "echo person >> b; git commit -qam Person", linked)
    land(world, cwd=linked)
    assert subjects(world, cwd=linked) == ["Agent", "Person"] and outside(world, "git status -s", linked) == "A  c\n"
    assert subjects(world) == ["Main"] and world.git("status", "--short") == "" and world.git("branch", "-l", "shared")
    assert_sound(world)


def test_a_branch_that_another_work_tree_has_taken_up_is_not_moved(world):
    outside(world, "git branch side")
    step(world, "git switch -q side; echo agent >> a; git commit -qam Agent; git switch -q main")
    outside(world, "git worktree add -q ../outside/linked side")
    land(world)
    assert subjects(world, "side") == [] and subjects(world, "side-draft") == ["Agent"]


def test_a_clone_works_and_lands_as_a_repository_without_its_hooks(world):
    world.commit({"large": os.urandom(2 << 20)})
    outside(world, "git gc -q; echo loose >> a; git commit -qam Loose")
    step(world, "git clone -q . /tmp/copy; git -C /tmp/copy fsck", "auto")
    step(world, "git clone -q . copy; cd copy; echo true > .git/hooks/pre-commit; git config core.pager x")
    step(world, "cd copy; echo agent >> a; git commit -qam Agent")
    land(world, status=3)
    land(world, "--with", "copy/.git")
    assert subjects(world, cwd="copy")[:2] == ["Agent", "Loose"]
    assert outside(world, "git status -sb", "copy") == "## main...origin/main [ahead 1]\n"
    assert not world.exists("copy/.git/hooks/pre-commit") and "pager" not in world.read("copy/.git/config")
    assert_sound(world, "copy")


def test_a_folder_that_is_no_repository_can_become_one(world):
    shutil.rmtree(world.path(".git"))
    step(world, "git init -q; git add a; git commit -qm First")
    assert step(world, "git status --short").stdout == "?? b\n"
    land(world, "--with", ".git")
    assert outside(world, "git log --format=%s; git status --short") == "First\n?? b\n"


LIBRARY = ("git init -q ../lib; cd ../lib; seq 20 | tee x > y; git add -A; git commit -qm Zero; "
           "git commit -q --allow-empty -m One; cd -; ")


@pytest.mark.parametrize("setup", [LIBRARY + "git -c protocol.file.allow=always submodule -q add ../lib vendor/lib",
                                   LIBRARY + "git clone -q ../lib vendor/lib; git add vendor/lib"],
                         ids=["submodule", "nested"])
def test_a_repository_within_has_its_own_commits_judged_and_replayed(world, setup):
    outside(world, f"{setup}; git commit -qm Library")
    world.policy({"paths": {"readOnly": ["/vendor/lib/sealed"]}}, "user")
    step(world, "cd vendor/lib; touch sealed; git add sealed; rm sealed", status=DISCARDED)
    step(world, "cd vendor/lib; git status; echo agent >> x; git commit -qam Agent")
    assert "in vendor/lib, branch main" in drafts(world)[0]["git"]
    outside(world, "echo person >> y; git commit -qam Person", "vendor/lib")
    step(world, "git commit -qam Bump")
    land(world)
    assert subjects(world, cwd="vendor/lib") == ["Agent", "Person"] and subjects(world) == ["Bump", "Library"]
    assert world.git("status", "--short") == ""
    assert_sound(world, "vendor/lib")


def test_a_submodule_that_a_command_adds_lands(world):
    outside(world, LIBRARY + "mv ../lib source; echo source >> .git/info/exclude")
    step(world, "git -c protocol.file.allow=always submodule -q add file://$PWD/source lib; git commit -qm Library")
    land(world, "--with", "lib/.git", "--with", ".git/modules/lib", "--with", ".gitmodules")
    assert world.git("status", "--short") == "" and world.git("submodule", "status").startswith(" ")
    assert outside(world, "git log --format=%s; git status --short", "lib") == "One\nZero\n"
    assert_sound(world, "lib")


def test_a_nested_repository_can_be_moved_and_removed(world):
    outside(world, LIBRARY + "git clone -q ../lib one; git clone -q ../lib two; git -C one config my.setting kept")
    step(world, "git init -q three; touch three/x")
    step(world, "mv one moved; rm -rf two three")
    assert step(world, "ls; git -C moved config my.setting").stdout == "a\nb\nmoved\nkept\n"
    land(world, "--with", "one", "--with", "two", "--with", "moved")
    assert outside(world, "ls; git -C moved config my.setting") == "a\nb\nmoved\nkept\n"
