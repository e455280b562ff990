"""The live copy that a job runs on, and what becomes of what the job writes there."""
import datetime
import os
import random
import shutil
import signal
import stat
import subprocess
import time

import pytest

from support import call, say, stall, wait_until
from support.drafts import held, land
from test_draft_output import MAKEFILE, make_database, opened
from test_jobs import after, make_large, mirrored, output, start

pytestmark = pytest.mark.sandbox

STOP = call("job", id=1, action="stop")


def write(path, content):
    return call("write_file", path=path, content=content)


def edit(path, old, new):
    return call("edit_file", path=path, old_text=old, new_text=new)


def shell(command):
    return call("shell", command=command)


def serve(script="true"):
    """The steps by which a job does that, says so in one piece, and then stays."""
    return [start(f'said=$({{ {script}; }} 2>&1; echo up); echo "$said"; sleep 600'),
            lambda request: output(wait_s=0 if "up\n" in last(request) else 30)]


def last(request):
    return request.json["messages"][-1]["content"]


def play(world, model, mode, *steps, status=0):
    model.script(*steps, say("Done."))
    return world.run(model, "--mode", mode, status=status)


def enter_linked_tree(world):
    world.git("worktree", "add", "--quiet", world.root / "linked")
    world.workspace = world.root / "linked"


def text_in_mirror(world, name):
    found = mirrored(world, name)
    return found and found.read_text()


def describe(top):
    def entry(path):
        mode = path.lstat().st_mode
        return (os.readlink(path) if stat.S_ISLNK(mode) else "folder" if stat.S_ISDIR(mode)
                else (path.read_text(), mode & 0o777))
    return {str(path.relative_to(top)): entry(path) for path in top.rglob("*") if ".git" not in path.parts}


@pytest.mark.parametrize("mode", ["draft", "auto"])
def test_each_step_is_in_the_mirror_before_its_call_returns_and_files_stay_the_same_files(world, model, mode):
    world.commit({"a.txt": "one\n", "gone/file": "x"})
    seen = []

    def look():
        seen.append((text_in_mirror(world, "a.txt"), mirrored(world, "a.txt").stat().st_ino,
                     bool(mirrored(world, "gone")), text_in_mirror(world, "new/deep/file")))

    play(world, model, mode, *serve(), after(look, call("read_file", path="a.txt")), edit("a.txt", "one", "two"),
         after(look, shell("sed -i s/two/three/ a.txt; rm -r gone; mkdir -p new/deep; echo n > new/deep/file")),
         after(look, STOP))

    inode = seen[0][1]
    assert seen == [("one\n", inode, True, None), ("two\n", inode, True, None), ("three\n", inode, False, "n\n")]
    assert "job 1 was stopped.]" in model.tool_results[-1].replace(" No new output.", "")


def test_the_persons_edit_to_a_file_of_the_draft_reaches_the_job_merged(world, model):
    lines = "".join(f"{number}\n" for number in range(10, 30))
    world.commit({"a.txt": lines})

    def save():
        world.write("a.txt", lines.replace("28", "mine"))
        wait_until(lambda: text_in_mirror(world, "a.txt") == lines.replace("28", "mine").replace("11", "agent"))

    play(world, model, "draft", shell("sed -i s/11/agent/ a.txt"), *serve(), after(save, STOP))

    assert held(world) == ["a.txt"]


@pytest.mark.parametrize("seed", range(3))
def test_the_mirror_follows_whatever_the_person_does(world, model, seed):
    chance = random.Random(seed)

    def somewhere():
        path = world.workspace
        for _ in range(chance.randint(0, 2)):
            path = path / chance.choice("abc")
            if path.is_symlink() or not path.is_dir():
                return path
        return path / chance.choice("abc")

    def clear(path):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    def change():
        path, other, way = somewhere(), somewhere(), chance.randrange(8)
        if way < 2 and path.is_file() and not path.is_symlink():
            path.chmod(chance.choice([0o644, 0o755]))
            path.write_text(str(chance.random()))
        elif way == 2 and os.path.lexists(path) and path not in [other, *other.parents] and other not in path.parents:
            clear(other)
            path.rename(other)
        else:
            clear(path)
            if way in (3, 4):
                path.mkdir()
            elif way == 5:
                path.symlink_to("nowhere")
            elif way != 6:
                world.write(path, str(chance.random()), chance.choice([0o444, 0o644]))

    def agrees():
        try:
            return describe(mirrored(world, ".git").parent) == describe(world.workspace)
        except OSError:
            return False

    def work():
        for _ in range(25):
            for _ in range(chance.randint(1, 8)):
                change()
            wait_until(agrees)

    run = play(world, model, "draft", *serve(), after(work, STOP))

    assert not run.all("landing") and not run.all("notice", level="warning")


@pytest.mark.parametrize("ending", ["exits", "is stopped", "ends with the run"])
@pytest.mark.parametrize("mode", ["draft", "auto"])
def test_what_a_job_wrote_is_folded_in_when_it_ends(world, model, mode, ending):
    world.commit({"a.txt": "a", "tool": "t", "old/file": "x", "kind/file": "x", "same.txt": "same"})
    script = ("echo job > a.txt; chmod +x tool; mv old new; rm -r kind; echo file > kind; ln -s a.txt link; "
              "cp same.txt scratch; mv scratch same.txt")
    before = describe(world.workspace)
    unseen = after(lambda: wait_until(lambda: describe(world.workspace) == before), shell("cat a.txt"))
    steps = {"exits": [start(script), after(lambda: wait_until(lambda: world.audit("landing")), output())],
             "is stopped": [*serve(script), unseen, STOP], "ends with the run": [*serve(script), unseen]}[ending]

    run = play(world, model, mode, *steps)

    assert ending == "exits" or model.tool_results[2].startswith("a\n")
    assert ending == "ends with the run" or model.saw("In the draft: " if mode == "draft" else "Landed: ")
    assert "same.txt" not in [each["path"] for each in run.all("file_change") + run.all("draft_change")]
    if mode == "draft":
        assert describe(world.workspace) == before
        land(world)
    assert describe(world.workspace) == {
        "a.txt": ("job\n", 0o644), "tool": ("t", 0o755), "new": "folder", "new/file": ("x", 0o644),
        "kind": ("file\n", 0o644), "link": "a.txt", "same.txt": ("same", 0o644)}
    world.holdfast("undo", status=0)
    assert describe(world.workspace) == before


@pytest.mark.parametrize("mode, name", [("review", "made"), ("auto", ".envrc")])
def test_what_would_ask_when_the_run_ends_waits_in_the_draft(world, model, mode, name):
    run = play(world, model, mode, *serve(f"echo x > {name}"))

    assert not world.exists(name) and held(world) == [name] and run.result["draft"]["files"] == [name]


def test_a_run_that_is_cut_short_lands_nothing_of_a_job_and_loses_nothing(world, model):
    pause = stall()
    model.script(*serve("echo x > made"), pause)
    run = world.start_run(model, "--mode", "auto")
    wait_until(pause.reached.is_set)

    run.signal(signal.SIGTERM)
    run.wait()

    assert not world.exists("made") and held(world) == ["made"] and not mirrored(world, "")


def test_nothing_of_a_job_is_kept_in_plan(world, model):
    play(world, model, "plan", *serve("echo x > made && cat made"), STOP)

    assert model.saw("x\nup") and "thrown away" in model.tool_results[-1]
    assert not world.exists("made") and not held(world)


@pytest.mark.parametrize("name", ["LICENSE", "vault/planted"])
def test_one_protected_path_discards_all_that_a_job_wrote(world, model, name):
    world.commit({"LICENSE": "terms", "vault/key": "k"})
    world.policy({"paths": {"deny": ["vault/"], "readOnly": ["LICENSE"]}})

    play(world, model, "draft", *serve(f"echo x > {name}; echo x > made"), STOP)

    assert "all discarded" in model.tool_results[-1] and not held(world)


@pytest.mark.parametrize("other", ["person", "agent"])
def test_a_file_that_both_changed_costs_nobody_their_work(world, model, other):
    world.commit({".gitignore": "out/\n", "both": "0\n", "removed": "0\n", "kept": "0\n", "agreed": "0\n",
                  "folder/old": "0\n"})
    world.write("out/data", "0\n")
    theirs = {"both": "theirs\n", "added": "theirs\n", "kept": "theirs\n", "agreed": "1\n", "folder/new": "theirs\n",
              "out/data": "theirs\n"}

    def change():
        for name, text in theirs.items():
            world.write(name, text)
        world.path("removed").unlink()

    script = "; ".join(f"printf '{text}' > {name}" for name, text in theirs.items()) + "; rm removed"
    own = "for f in both added removed out/data; do echo job > $f; done; echo 1 > agreed; rm -r kept folder"
    run = play(world, model, "auto", *serve(own),
               after(change, STOP) if other == "person" else shell(script), STOP)

    assert {name: entry[0] for name, entry in describe(world.workspace).items() if entry != "folder"} == {
        ".gitignore": "out/\n", **theirs,
        **{f"{name}.job-1": "job\n" for name in ("both", "added", "removed", "out/data")}}
    assert model.saw("both.job-1") and any("both.job-1" in each["message"] for each in run.all("notice"))


def test_secrets_are_never_copied_and_a_job_that_removes_their_folder_leaves_them(world, model):
    world.commit({"app/plain": "plain", "vault/key": "swordfish"})
    world.policy({"paths": {"deny": ["vault/"]}})
    world.write("app/.env", "swordfish")
    os.link(world.path("vault/key"), world.path("alias"))

    def save():
        world.write(".env", "swordfish")
        os.link(world.path(".env"), world.path("second"))
        world.write("saved", "")
        wait_until(lambda: mirrored(world, "saved"))
        files = [path for path in mirrored(world, "saved").parent.rglob("*") if path.is_file()]
        assert files and not any(b"swordfish" in path.read_bytes() for path in files)

    play(world, model, "auto", *serve("cat app/* app/.env vault/key alias; rm -r app vault"),
         after(save, output()), STOP)

    assert model.saw("plain") and not model.saw("swordfish") and "is running" in model.tool_results[2]
    assert world.exists("app/.env") and world.exists("vault/key") and not world.exists("app/plain")


def test_an_editors_copy_of_a_secret_is_given_time_to_be_renamed(world, model):
    world.commit({"src/a": "a"})
    world.write(".env", "old")

    def save():
        began = time.time()
        world.write("saving", "swordfish")
        world.write("src/a", "later")
        wait_until(lambda: text_in_mirror(world, "src/a") == "later")
        assert not mirrored(world, "saving") or time.time() - began > 0.9
        wait_until(lambda: mirrored(world, "saving"))

    play(world, model, "draft", *serve(), after(save, STOP))


def test_a_job_runs_where_holdfasts_own_folders_lie_in_the_workspace(world, model):
    world.commit({"a.txt": "public"})
    world.env["XDG_STATE_HOME"] = str(world.path("state"))

    play(world, model, "auto", *serve("cat a.txt; find state/holdfast -type f; echo x > made"), STOP)

    assert model.saw("public") and not model.saw("holdfast/audit") and world.exists("made")


def test_nothing_that_a_job_plants_in_its_mirror_is_followed(world, model):
    world.commit({"file": "0", "folder/file": "0", "pipe": "0", "twin": "0", "other": "other"})
    target = world.write(world.outside / "file", "untouched")
    real = world.write("real/file", "untouched")
    plant = (f"rm -r file folder pipe twin; ln -s {real} file; ln -s {real.parent} folder; mkfifo pipe; ln other twin; "
             f"ln -s {world.outside} new")
    names = ["file", "folder/file", "pipe", "twin", "new/file"]
    seen = []

    play(world, model, "draft", *serve(plant), shell("mkdir new; " + "; ".join(f"echo 1 > {name}" for name in names)),
         after(lambda: seen.extend(text_in_mirror(world, name) for name in [*names, "other"]), STOP))

    assert seen == ["1\n"] * 5 + ["other"]
    assert target.read_text() == real.read_text() == "untouched"


def test_a_job_cannot_forge_the_marks_of_an_overlay(world, model):
    world.commit({".gitignore": "out/\n", "folder/kept": "0", "forge.py": """import os, stat
os.makedirs("out/inner")
open("out/file", "w").close()
os.mknod("out/ghost", stat.S_IFCHR)
for name in ("folder", "out/inner", "out/file"):
    os.setxattr(name, "user.overlay.opaque", b"y")
open("folder/new", "w").close()
"""})

    play(world, model, "draft", *serve("python3 forge.py"), STOP, shell("echo folder/* out/*"))

    assert "folder/kept folder/new out/file out/inner\n" in model.tool_results[-1]
    [layer] = world.state.glob("**/layer/out")
    assert not os.listxattr(layer / "file") and "user.overlay.opaque" not in os.listxattr(layer / "inner")


def test_a_shared_folder_has_the_drafts_files_and_takes_the_jobs(world, model):
    make_large(world, "big")
    world.write("big/real", "real\n")
    with open(world.path("huge"), "wb") as huge:
        huge.truncate(17 << 20)

    play(world, model, "draft", shell("echo drafted > big/drafted"),
         *serve("cat big/real big/drafted; wc -c huge; mv big/many big/moved; echo job > big/made"),
         after(lambda: wait_until(lambda: mirrored(world, "huge").stat().st_size == 0), STOP),
         shell("cat big/made; ls big"))

    assert model.saw(f"real\ndrafted\n{17 << 20} huge") and not world.exists("big/made")
    assert "job\ndrafted\nmade\nmoved\nreal\n" in model.tool_results[-1]


@pytest.mark.parametrize("name, stale", [("package/index.js", True), (".vite/results.json", False)])
@pytest.mark.parametrize("who", ["person", "agent"])
def test_a_change_to_a_shared_folder_is_told_once_unless_it_is_a_cache(world, model, who, name, stale):
    make_large(world, "node_modules")
    path = f"node_modules/{name}"
    change = (after(lambda: world.write(path, "new"), output()) if who == "person"
              else shell(f"mkdir -p $(dirname {path}); echo new > {path}"))

    run = play(world, model, "draft", *serve(), change, output())

    words = "Job 1 may not see node_modules as it is now"
    assert [words in each for each in model.tool_results[2:]] == [stale, False]
    assert sum(words in each["message"] for each in run.all("notice")) == stale
    assert "is running" in model.tool_results[-1]


def test_a_large_folder_that_comes_later_is_not_copied_and_that_is_told(world, model):
    world.commit({".gitignore": "big/\n"})

    play(world, model, "draft", *serve(), shell("mkdir big; cd big; seq 1100 | xargs touch"),
         after(lambda: wait_until(lambda: not mirrored(world, "big")), STOP), shell("ls big | wc -l"))

    assert "Job 1 may not see big" in model.tool_results[2] and "1100" in model.tool_results[-1]


@pytest.mark.parametrize("shared", [True, False], ids=["shared", "outgrown"])
def test_in_a_large_folder_the_jobs_version_is_kept_beside_where_both_wrote(world, model, shared):
    if shared:
        make_large(world, "big")
    else:
        world.commit({".gitignore": "big/\n"})
    fill = "mkdir -p big/new; cd big; echo {} | tee both new/file; echo same > equal"

    play(world, model, "draft", *serve(fill.format("job") + "; echo job > own"),
         shell(fill.format("agent") + "; seq 1100 | xargs touch"), STOP,
         shell("cd big; grep -r . --include='*[a-z]*' | grep -v :x | sort"))

    assert "beside it: big/both.job-1, big/new" in model.tool_results[-2]
    assert set(model.tool_results[-1].split("\n[")[0].split()) == {
        "both:agent", "both.job-1:job", "equal:same", "new/file:agent", "new/file.job-1:job", "own:job"}


@pytest.mark.parametrize("linked", [False, True])
def test_git_works_in_a_job(world, model, linked):
    world.commit({"a.txt": "a\n"})
    if linked:
        enter_linked_tree(world)

    play(world, model, "auto", *serve("git status -s; echo b > a.txt; git status -s; git commit -qam 'By the job'"),
         STOP)

    assert model.saw(" M a.txt\nup") and world.git("log", "-1", "--format=%s") == "By the job\n"
    assert world.git("status", "--short") == "" and world.read("a.txt") == "b\n"


@pytest.mark.parametrize("folder", [".", "inner"])
def test_a_job_sees_the_drafts_commits_and_adds_its_own_beside_later_ones(world, model, folder):
    def commit(name):
        return f"cd {folder} && echo x > {name} && git add {name} && git commit -qm {name}"

    play(world, model, "draft", shell(f"git init -q {folder}; {commit('first')}"),
         *serve(f"{commit('own')}; git log -2 --format=%s"), shell(commit("later")), STOP,
         shell(f"cd {folder}; git log -3 --format=%s | sort; git status -s; echo end"))

    assert model.saw("own\nfirst\nup") and "first\nlater\nown\nend" in model.tool_results[-1]
    assert world.git("log", "--format=%s") == "Set up\n"


def test_a_job_holds_up_no_landing_undo_or_drop_and_follows_each(world, model, terminal):
    world.commit({"a.txt": "one\n"})
    model.script(shell("echo two > a.txt"), *serve(), say("Serving."))
    screen = terminal(*model.flags, "--mode", "draft")
    screen.wait_for("Ask anything")

    def shows(text):
        wait_until(lambda: text_in_mirror(world, "a.txt") == text, screen.screen)

    screen.send("serve")
    screen.wait_for("Serving.")
    land(world)
    assert world.read("a.txt") == "two\n"
    world.holdfast("undo", status=0)
    shows("one\n")
    screen.send("!echo three > a.txt")
    shows("three\n")
    screen.send("/undo")
    shows("one\n")
    screen.wait_for("Undid")
    screen.send("/redo")
    shows("three\n")
    screen.wait_for("Redid")
    screen.send("/new")
    shows("one\n")
    screen.send(f"/resume {world.audit('run_start', run_id=screen_run(world))[0]['run_id']}")
    shows("three\n")
    world.holdfast("drafts", "drop", "--yes", status=0)
    shows("one\n")
    assert not world.audit("exec_end", run_id=screen_run(world), job=1)


def screen_run(world):
    return min(path.stem for path in (world.state / "audit").glob("*.jsonl") if '"job"' in path.read_text())


def test_quitting_keeps_what_a_job_wrote_in_the_draft(world, model, terminal):
    model.script(*serve("echo x > made"), say("Serving."))
    screen = terminal(*model.flags, "--mode", "review")
    screen.wait_for("Ask anything")
    screen.send("serve")
    screen.wait_for("Serving.", "Ready")

    screen.send("/quit")

    wait_until(lambda: world.audit("result") or world.audit("run_end"), screen.screen)
    assert held(world) == ["made"] and not world.exists("made")


def end_in_review(world, model, terminal, script):
    """A screen on which the request for what an ended job did is waiting."""
    model.script(start(f"echo up; until test -e go; do sleep 0.02; done; {script}"), say("Serving."))
    screen = terminal(*model.flags, "--mode", "review")
    screen.wait_for("Ask anything")
    screen.send("serve")
    screen.wait_for("Serving.")
    world.write("go", "")
    wait_until(lambda: world.audit("approval_request"))
    return screen


def test_in_review_a_jobs_changes_ask_when_it_ends(world, model, terminal):
    screen = end_in_review(world, model, terminal, "echo x > made")
    assert not world.exists("made")
    screen.answer("y")

    wait_until(lambda: world.exists("made"))
    screen.wait_for("Ready")
    screen.send("/undo")
    wait_until(lambda: not world.exists("made"), screen.screen)


def test_the_worker_answers_while_a_large_mirror_is_built(world, model, terminal):
    for number in range(8000):
        world.write(f"many/{number // 200}/{number}", "x")
    world.write("go", "")
    world.write("newest", "")
    model.script(*serve(), STOP, say("Done."))
    screen = terminal(*model.flags, "--mode", "draft")
    screen.wait_for("Ask anything")
    screen.send("!until test -s go; do sleep 0.01; done; echo x > made")
    wait_until(lambda: world.audit("exec_start"))
    screen.send("serve")
    copy = wait_until(lambda: mirrored(world, "many")).parent

    world.write("go", "go")

    copied = wait_until(lambda: mirrored(world, "newest")).stat().st_ctime
    [folded] = wait_until(lambda: world.audit("draft_change"))
    assert datetime.datetime.strptime(folded["ts"], "%Y-%m-%dT%H:%M:%S.%f%z").timestamp() < copied
    screen.wait_for("Done.")
    wait_until(lambda: not copy.exists())


@pytest.mark.parametrize("mode", ["draft", "auto"])
@pytest.mark.parametrize("name", ["a.txt", "dev.log", "big/log"])
def test_jobs_that_end_together_each_keep_their_version(world, model, mode, name):
    make_large(world, "big")
    world.commit({".gitignore": "big/\ndev.log\n", "a.txt": ""})
    steps = [start(f"echo {job} > {name}; echo up | tee own{job}; sleep 600") for job in (1, 2, 3)]

    def have_written():
        return all(mirrored(world, f"own{job}") for job in (1, 2, 3))

    play(world, model, mode, *steps, after(lambda: wait_until(have_written), shell("true")))

    if mode == "draft":
        assert any("job-" in each for each in held(world)) == (name == "a.txt")
        land(world, *[word for unit in held(world, "ignored") for word in ("--with", unit)])
    assert sorted(path.read_text() for path in world.workspace.glob(f"{name}*")) == ["1\n", "2\n", "3\n"]
    assert all(world.exists(f"own{job}") for job in (1, 2, 3))


def test_a_save_while_a_jobs_request_waits_costs_neither_side(world, model, terminal):
    world.commit({"a.txt": "one\n"})
    screen = end_in_review(world, model, terminal, "echo job > a.txt")

    world.write("a.txt", "mine\n")
    screen.answer("y")
    wait_until(lambda: len(world.audit("approval_request")) == 2)
    screen.wait_for("a.txt.job-1")
    screen.answer("y")

    wait_until(lambda: world.exists("a.txt.job-1"), screen.screen)
    assert (world.read("a.txt"), world.read("a.txt.job-1")) == ("mine\n", "job\n")


@pytest.fixture
def project(world):
    world.commit({".gitignore": "out/\n*.log\n*.db\n", "source": "one\n", "Makefile": MAKEFILE})
    return lambda *flags: subprocess.run(["make", "-s", *flags], cwd=world.workspace, check=True)


def test_a_job_does_not_take_the_persons_build_for_its_own(world, model, project):
    play(world, model, "draft", edit("source", "one", "two"),
         start("echo up; until test -e go; do sleep 0.02; done; make -s; cat out/app"),
         after(project, shell("touch go")), output(wait_s=30))
    assert "two\n" in model.tool_results[-1] and world.read("out/app") == "one\n"


def test_the_persons_log_and_open_database_do_not_wake_a_jobs_watchers(world, model, project):
    world.write("dev.log", "first\n")
    times = []

    def work():
        times.append(mirrored(world, "source").stat().st_mtime_ns)
        with open(world.path("dev.log"), "a") as log:
            log.write("second\n")
        with open(world.path("app.db"), "w", buffering=1) as database:
            database.write("row\n")
            wait_until(lambda: text_in_mirror(world, "app.db") and "second" in text_in_mirror(world, "dev.log"))
            world.write("last", "")
            wait_until(lambda: mirrored(world, "last"))
            times.append(mirrored(world, "source").stat().st_mtime_ns)

    play(world, model, "draft", edit("source", "one", "two"), *serve(), after(work, STOP))
    assert times[0] == times[1]


@pytest.mark.parametrize("lands", [False, True])
def test_what_a_job_built_from_a_source_that_has_left_the_draft_is_built_again(world, model, project, lands):
    def drop():
        world.holdfast("drafts", "drop", "--yes", status=0)
        wait_until(lambda: text_in_mirror(world, "source") == "one\n")

    steps = [] if lands else [shell("make -s; cat out/app")]
    play(world, model, "draft", edit("source", "one", "two"), *serve("make -s"), after(drop, STOP), *steps)

    if lands:
        land(world, "--with", "out")
        project()
    assert (world.read("out/app") if lands else model.tool_results[-1]).startswith("one\n")


@pytest.mark.parametrize("name", ["app.db", "big/app.db"])
@pytest.mark.parametrize("mode", ["draft", "auto"])
@pytest.mark.parametrize("mine", [[], [2]])
def test_a_stopped_jobs_database_and_its_log_stay_together(world, model, name, mode, mine):
    make_large(world, "big")
    make_database(world, name, "big/\n*.db")

    def insert():
        for row in mine:
            with opened(world, name) as database:
                database.execute("insert into t values(?)", [row])

    play(world, model, mode, *serve(f"python3 sql.py {name} 9 crash"), after(insert, STOP))

    if mode == "draft":
        land(world, "--with", f"{name}.job-1" if mine else name)
    for file, rows in ({name: [1, 2], f"{name}.job-1": [1, 9]} if mine else {name: [1, 9]}).items():
        with opened(world, file) as database:
            assert [x for x, in database.execute("select x from t")] == rows


def test_a_job_is_stopped_when_the_persons_command_puts_a_secret_in_a_shared_folder(world, model, terminal):
    make_large(world, "big")
    model.script(shell("echo x > big/built"), *serve(), say("Serving."))
    screen = terminal(*model.flags)
    screen.wait_for("Ask anything")
    screen.send("serve")
    screen.wait_for("Serving.", "Ready")
    screen.send("!echo TOKEN=made-up > big/.env")
    wait_until(lambda: world.audit("exec_end", job=1))
    assert [each["path"] for each in world.audit("refusal")] == ["big/.env"]


def test_a_quick_jobs_changes_are_collected_again_and_nothing_else_is_taken_for_its_own(world, model, terminal):
    world.commit({"src/a": "one\n", "lib/b": "one\n", "older/b": "older\n"})
    model.script(start("echo job | tee src/a src/new lib/b >/dev/null"), say("Started."))
    screen = terminal(*model.flags, "--mode", "review")
    screen.wait_for("Ask anything")
    screen.send("start")
    wait_until(lambda: world.audit("approval_request"))

    world.path("src").chmod(0o700)
    shutil.rmtree(world.path("lib"))
    world.path("older").rename(world.path("lib"))
    screen.answer("y")
    wait_until(lambda: len(world.audit("approval_request")) == 2, screen.screen)
    screen.wait_for("b.job-1")
    screen.answer("y")

    wait_until(lambda: world.exists("lib/b.job-1"), screen.screen)
    assert [world.read(name) for name in ("src/a", "lib/b", "lib/b.job-1")] == ["job\n", "older\n", "job\n"]
    assert world.path("src").stat().st_mode & 0o777 == 0o700


def test_a_job_that_has_the_persons_database_open_is_said_not_to_follow_it(world, model):
    make_database(world, "app.db", "*.db*")
    world.commit({"read.py": "import sqlite3, time\nd = sqlite3.connect('app.db')\nd.execute('select x from t')\n"
                             "print('up', flush=True)\ntime.sleep(600)\n"})
    with opened(world, "app.db") as database:
        database.execute("insert into t values(2)")
        play(world, model, "auto", start("python3 read.py"), serve()[1],
             after(lambda: database.execute("insert into t values(3)"), shell("true")), STOP)
        assert database.execute("select sum(x) from t").fetchone() == (6,)
    assert model.saw("Job 1 may not see app.db")


def test_a_source_that_a_job_wrote_lands_newer_than_the_persons_build(world, model, project):
    play(world, model, "auto", *serve("echo two > source"), after(project, STOP))
    project()
    assert world.read("out/app") == "two\n"


@pytest.mark.parametrize("mode", ["draft", "auto"])
def test_what_a_job_has_built_again_to_the_same_bytes_is_not_built_once_more(world, model, project, mode):
    project()
    play(world, model, mode, shell("sleep 0.02; touch source"), *serve("make -s"), STOP,
         shell("make -q; echo status $?"))
    assert "status 0" in model.tool_results[-1]


@pytest.mark.parametrize("name", ["app.db", "big/app.db"])
def test_in_auto_a_jobs_rows_are_kept_beside_a_database_that_the_person_has_open(world, model, name):
    make_large(world, "big")
    make_database(world, name, "big/\n*.db*")
    with opened(world, name) as database:
        database.execute("select x from t").fetchall()
        play(world, model, "auto", *serve(f"python3 sql.py {name} 9"), STOP)
        assert database.execute("select sum(x) from t").fetchone() == (1,)
    with opened(world, f"{name}.job-1") as database:
        assert database.execute("select sum(x) from t").fetchone() == (10,)
