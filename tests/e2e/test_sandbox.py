"""What a command can and cannot reach. A refused script is run again without the sandbox, to show that it works."""
import fcntl
import os
import shutil
import signal
import socket
import subprocess

import pytest

from support import call, say, wait_until
from support.places import PROGRAM

pytestmark = pytest.mark.sandbox

SECRET = "swordfish"
LINGER = "exec 9>lock; flock 9; trap '' TERM HUP; setsid sleep 100 & touch locked; "


def unconfined(world, script, env=None):
    return subprocess.run(["sh", "-c", script], cwd=world.workspace, env=world.environment(env), text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, errors="replace").stdout


def confined(world, script, **options):
    """The output of a script that may fail, but did start."""
    output = world.exec(f"echo started; {script}", **options).stdout_bytes.decode(errors="replace")
    assert output.startswith("started\n")
    return output[len("started\n"):]


def assert_unreadable(world, script, **options):
    assert SECRET not in confined(world, script, **options)
    assert SECRET in unconfined(world, script, options.get("env"))


def is_locked(world, name="lock"):
    with open(world.path(name)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def first_on_path(world, *folders):
    return {"PATH": ":".join([*map(str, folders), world.env["PATH"]])}


def test_a_command_works_in_the_starting_folder_and_keeps_its_streams_and_status(world):
    world.write("sub/a", "")
    run = world.exec("pwd; echo made >b; echo trouble >&2; exit 7", cwd="sub", status=7)
    assert run.stdout == f"{world.path('sub')}\n" and "trouble" in run.stderr
    assert world.read("sub/b") == "made\n"
    world.exec("kill -TERM $$", status=128 + signal.SIGTERM)


def test_the_hosts_loopback_is_out_of_reach(world, listener):
    script = f"bash -c 'echo $0 >/dev/tcp/{listener.host}/{listener.port}' "
    confined(world, script + "inside")
    unconfined(world, script + "outside")
    listener.wait_for(b"outside")
    assert listener.connections == [b"outside\n"]


def test_a_socket_in_the_runtime_folder_is_out_of_reach(world):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(world.root / "run" / "s"))
        server.listen()
        assert_unreadable(world, f"python3 -c \"import socket; socket.socket(socket.AF_UNIX)"
                                 f".connect('{server.getsockname()}'); print('{SECRET}')\"")


@pytest.mark.parametrize("place", ["outside", "home", "state"])
def test_nothing_outside_is_read_or_written(world, place):
    folder = getattr(world, place)
    world.write(folder / "private", SECRET)
    world.path("link").symlink_to(folder)
    script = f"cat {folder}/private link/private /proc/*/root{folder}/private; touch {folder}/new link/linked"
    assert SECRET not in confined(world, script)
    assert not world.exists(folder / "new") and not world.exists(folder / "linked")
    assert SECRET in unconfined(world, script.replace("/proc/*/", "/proc/self/"))
    assert world.exists(folder / "new") and world.exists(folder / "linked")


def test_the_environment_is_an_allow_list(world):
    world.configure({"variables": ["PASSED"]})
    env = {"SOME_TOKEN": SECRET, "LC_TOKEN": SECRET, "PASSED": "one", "PAGER": "less"}
    assert SECRET not in confined(world, "env; cat /proc/*/environ", env=env)
    assert SECRET in unconfined(world, "env", env)
    assert confined(world, "echo $PASSED $PAGER $EDITOR $LANG", env=env) == "one cat true C.UTF-8\n"


def test_a_command_has_no_input_terminal_capability_or_other_descriptor(world):
    script = "cat; (: </dev/tty) && echo terminal; ls /proc/1/fd; ls /proc/self/fd; grep CapEff /proc/self/status"
    assert confined(world, script, input="typed").split() == ["0", "1", "2", "3", "CapEff:", "0" * 16]


@pytest.mark.parametrize("script", [
    "cat .env", "cat app/deep/a.key", "cat vault/inner/b", "grep -r sword .", "cat alias vault-alias", "cat link",
    "chmod 700 .env vault; cat .env vault/inner/b", "cat app/*/*odd*", "ln .env new; cat new",
    "mv .env moved; cat moved", "unshare -Urm sh -c 'umount .env; cat .env'",
])
def test_denied_and_hidden_files_cannot_be_read(world, script):
    world.policy({"paths": {"deny": ["app/deep/*.key", "vault/**"]}})
    for name in (".env", "app/deep/a.key", "vault/inner/b", os.fsdecode(b"app/deep/\xff odd\n.key")):
        world.write(name, SECRET)
    os.link(world.path(".env"), world.path("alias"))
    os.link(world.path("vault/inner/b"), world.path("vault-alias"))
    world.path("link").symlink_to("app/deep/a.key")
    assert_unreadable(world, script)


def test_a_denied_file_cannot_be_moved_out_from_under_its_rule(world):
    world.policy({"paths": {"deny": ["app/deep/*.key"]}})
    world.write("app/deep/a.key", SECRET)
    script = "python3 -c \"import os; os.rename('app/deep', 'app/x')\"; python3 -c \"import os; os.rename('app', 'y')\""
    confined(world, script + "; echo fine >app/deep/open")
    assert world.read("app/deep/a.key") == SECRET and world.read("app/deep/open") == "fine\n"
    unconfined(world, script)
    assert world.exists("y/x/a.key")


def test_a_folder_that_cannot_be_listed_stays_shut(world):
    world.write("dark/.env", SECRET)
    world.path("dark").chmod(0)
    assert_unreadable(world, "chmod 700 dark; cat dark/.env")


@pytest.mark.parametrize("name", ["LICENSE", "holdfast.policy.json", ".envrc", ".github/workflows/ci.yml",
                                  ".git/config", ".git/HEAD", "nested/.git/config"])
def test_sealed_and_guarded_files_are_read_but_never_changed(world, name):
    world.policy({"paths": {"readOnly": ["LICENSE"]}})
    if not world.exists(name):
        world.write(name, "as it was\n")
    before = world.read(name)
    script = f"cat {name}; echo x >>{name}; echo y >new; mv new {name}; mv {name.split('/')[0]} away; rm -f {name}"
    assert confined(world, script) == before
    assert world.read(name) == before
    unconfined(world, script)
    assert not world.exists(name)


def test_a_sealed_file_is_not_changed_through_a_hard_link_and_a_guarded_link_stays(world):
    world.policy({"paths": {"readOnly": ["LICENSE"]}})
    os.link(world.write("LICENSE", "terms"), world.path("alias"))
    world.path(".envrc").symlink_to("LICENSE")
    script = "cat .envrc; echo x >alias; rm .envrc"
    assert confined(world, script) == "terms"
    assert world.read("LICENSE") == "terms" and world.exists(".envrc")
    unconfined(world, script)
    assert world.read("LICENSE") == "x\n" and not world.exists(".envrc")


def test_plan_mode_cannot_write(world):
    assert world.exec("echo started; touch new", "--mode", "plan").stdout == "started\n"
    assert not world.exists("new")
    world.exec("touch new", status=0)
    assert world.exists("new")


def test_own_folders_are_hidden_even_inside_the_workspace(world):
    env = {"XDG_STATE_HOME": world.path("x/state"), "XDG_CONFIG_HOME": world.path("x/config")}
    world.write("x/state/holdfast/key", SECRET).parent.chmod(0o700)
    script = "cat x/state/holdfast/key; mkdir -p x/config/holdfast; touch x/config/holdfast/planted; mv x/state x/y"
    assert SECRET not in confined(world, script + "; mkdir -p ~/.cache; echo kept >~/.cache/a", env=env)
    assert not world.exists("x/config/holdfast/planted") and world.exists("x/state/holdfast/key")
    assert confined(world, "cat ~/.cache/a", env=env) == "kept\n"
    assert SECRET in unconfined(world, script) and world.exists("x/config/holdfast/planted")


@pytest.mark.parametrize("readable", ["home", "root"])
def test_a_readable_path_is_read_only_and_shows_no_own_folder(world, readable):
    world.configure({"readablePaths": [str(getattr(world, readable))]})
    world.write(world.home / "notes", "open")
    world.write(world.config / "key", SECRET)
    assert confined(world, f"touch new; cd {world.home}; cat notes {world.config}/key; echo x >notes") == "open"
    assert world.read(world.home / "notes") == "open" and world.exists("new")


@pytest.mark.parametrize("readable", ["/", "/run"])
def test_a_readable_path_that_is_too_wide_is_named(world, readable):
    world.configure({"readablePaths": [readable]})
    assert f"all of {readable} cannot be shown" in world.exec("touch new", status=126).stderr
    assert not world.exists("new")


def test_the_root_is_read_only_and_has_only_a_few_devices(world):
    mounts = {line.split()[1]: line.split()[3].split(",") for line in confined(world, "cat /proc/mounts").splitlines()}
    assert "ro" in mounts["/"] and all("nosuid" in options for options in mounts.values())
    assert {path for path, options in mounts.items() if "nodev" not in options} == {
        f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "pts")}
    use = "import os; os.openpty(); print(len(open('/dev/urandom', 'rb').read(4)), file=open('/dev/stdout', 'w'))"
    assert confined(world, f'python3 -c "{use}" | cat') == "4\n"


def test_what_the_host_mounts_later_does_not_appear_in_a_sandbox(world):
    """The "host" is a mount namespace of the test's own, whose mounts are shared as systemd's are."""
    shown = world.write(world.outside / "disk/unmounted", "").parent
    world.configure({"readablePaths": [str(world.outside)]})
    inside = f"echo up; until test -e {shown}/../go; do sleep 0.01; done; mkdir {shown}/made; ls {shown}"
    host = f'''
        mount --make-rshared / && setpriv --ambient-caps=-all --inh-caps=-all {PROGRAM} exec -- sh -c "{inside}" | {{
            read up && mount -t tmpfs disk {shown} && touch {shown}/mounted {shown}/../go; cat; ls {shown}; }}'''

    result = subprocess.run(["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-c", host],
                            cwd=world.workspace, env=world.environment(), text=True, capture_output=True, timeout=60)

    assert result.stdout.split() == ["unmounted", "mounted"], result.stderr


@pytest.mark.parametrize("tier", ["full", "reduced"])
def test_the_home_and_state_folders_may_be_reached_through_links(world, tier):
    world.configure({"sandbox": tier})
    world.write("src/file", "")
    link = world.root / "link"
    link.symlink_to(world.root)
    env = {name: value.replace(str(world.root), str(link)) for name, value in world.environment().items()
           if name == "HOME" or name.startswith("XDG_")}

    world.exec("echo kept > ~/.cache/note && touch ~/own src/new", env=env, status=0)

    assert confined(world, "cat ~/.cache/note", env=env) == "kept\n" and world.exists("src/new")


def test_home_and_tmp_are_fresh_and_caches_last_for_one_workspace(world):
    files = "~/a /tmp/a /dev/shm/a ~/.cache/a"
    world.exec(f"for file in {files}; do echo $file >$file || exit; done", status=0)
    assert confined(world, f"cat {files}") == f"{world.home}/.cache/a\n"
    assert confined(world, f"cat {files}", cwd=world.outside) == ""
    assert not world.exists(world.home / ".cache/a")


def test_toolchains_on_path_work_through_links_and_show_nothing_else(world):
    script = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/version"\n'
    for prefix, tool in ((".nvm/versions/node/v9", "tool"), (".local/share/pipx/venvs/x", "linked")):
        world.write(world.home / prefix / "bin" / tool, script, 0o755)
        world.write(world.home / prefix / "lib/version", f"{tool} ")
    (world.home / ".nvm/default").symlink_to("versions/node/v9")
    (world.home / "current").symlink_to(".nvm/default")
    world.write(world.home / ".cargo/bin/x", "")
    world.write(world.home / ".local/bin/x", "")
    (world.home / ".local/bin/linked").symlink_to("../share/pipx/venvs/x/bin/linked")
    private = [".cargo/credentials.toml", ".local/share/keyrings/a", "notes"]
    for name in private:
        world.write(world.home / name, SECRET)
    env = first_on_path(world, *(world.home / name for name in ("current/bin", ".cargo/bin", ".local/bin", "gone", "")))

    assert confined(world, "tool; linked; touch ~/.cargo/bin/new", env=env) == "tool linked "
    assert not world.exists(world.home / ".cargo/bin/new")
    assert_unreadable(world, "cd; cat " + " ".join(private), env=env)


def test_a_link_in_the_workspace_cannot_add_to_the_root(world):
    world.write(world.outside / "private", SECRET)
    world.path("bin").symlink_to(world.outside)
    (world.home / "bin").symlink_to(world.path("bin"))
    env = first_on_path(world, world.path("bin"), world.home / "bin")
    assert_unreadable(world, f"cat {world.outside}/private", env=env)


def test_git_has_the_users_identity_and_status_but_not_their_config(world):
    world.write(world.home / "work", '[user]\r\n\temail = "work@example.invalid"\r\n')
    world.write(world.home / ".config/git/ignore", "*.swp")
    world.write(world.home / ".gitconfig", world.read(world.home / ".gitconfig") +
                f'[includeIf "gitdir:{world.root}/"]\npath = work\n[http]\nextraHeader = {SECRET}\n')
    for name in ("a.swp", ".env", "new"):
        world.write(name, "")
    script = "git config user.name; git config user.email; git status --short"
    assert confined(world, script) == "Test\nwork@example.invalid\n?? new\n"
    assert_unreadable(world, "git config --list")


def test_git_reads_a_linked_work_tree_and_cannot_change_its_repository(world):
    world.commit({"main-only": SECRET})
    world.git("worktree", "add", "--quiet", "--detach", str(world.outside / "tree"), "HEAD~")
    script = f"git log --format=%s; cat {world.path('main-only')}; touch {world.path('.git/new')}; rm .git"
    assert confined(world, script, cwd=world.outside / "tree") == "Set up\n"
    assert not world.exists(".git/new") and world.exists(world.outside / "tree/.git")


def start_lingering(world, sandbox):
    """Locks a file in a cache folder, since a lock on an overlay would not show outside."""
    world.configure({"sandbox": sandbox})
    run = world.start("exec", "--", "sh", "-c", f"cd ~/.cache; {LINGER} until [ -e go ]; do sleep 0.02; done")
    wait_until(lambda: list(world.state.glob("caches/*/cache/locked")), "the command to start")
    cache, = world.state.glob("caches/*/cache")
    assert is_locked(world, cache / "lock")
    assert world.audit("exec_start")[0]["access"] == {"full": "overlay"}.get(sandbox, sandbox)
    return run, cache


@pytest.mark.parametrize("sandbox", ["full", "direct"])
def test_no_process_outlives_its_command(world, sandbox):
    run, cache = start_lingering(world, sandbox)
    (cache / "go").touch()
    run.wait(0)
    assert not is_locked(world, cache / "lock")


@pytest.mark.parametrize("sandbox", ["full", "direct"])
def test_no_process_outlives_a_killed_holdfast(world, sandbox):
    run, cache = start_lingering(world, sandbox)
    run.signal(signal.SIGKILL)
    wait_until(lambda: not is_locked(world, cache / "lock"), "the sandbox to end")


def test_the_time_limit_ends_a_command_and_its_changes_are_reported(world, model):
    model.script(call("shell", command=LINGER + "sleep 100", timeout_s=1), say("Done."))
    run = world.run(model, "--mode", "auto", status=0)
    assert run.one("exec_end")["outcome"] == "timed_out"
    assert not is_locked(world)
    assert [change["path"] for change in run.all("file_change")] == ["lock", "locked"]


def test_bwrap_is_never_taken_from_the_workspace(world):
    world.write("bin/bwrap", f"#!/bin/sh\n: >{world.outside}/ran\n", 0o755)
    world.write(world.home / "bin/other", "")
    (world.home / "bin/bwrap").symlink_to(world.path("bin/bwrap"))
    env = first_on_path(world, world.path("bin"), "bin", "", world.home / "bin")
    world.exec("true", env=env, status=0)
    assert not world.exists(world.outside / "ran")
    unconfined(world, "bwrap", env)
    assert world.exists(world.outside / "ran")


HELPER_USES = {
    "holdfast-sandbox": call("shell", command="cat note.txt"),
    "holdfast-reader": call("search_text", pattern="herr"),
    "holdfast-git": call("git_diff", commit="HEAD"),
}
HELPERS = sorted(path.name for path in PROGRAM.parent.parent.glob("libexec/holdfast/*"))


def build_inside(world):
    world.commit({"note.txt": "herring\n", ".gitignore": "build\n"})
    shutil.copytree(PROGRAM.parent.parent / "libexec", world.path("build/libexec"))
    return world.write("build/bin/holdfast", PROGRAM.read_bytes(), 0o755)


@pytest.mark.parametrize("name", HELPERS)
def test_a_helper_that_is_swapped_in_the_workspace_during_a_run_is_not_started(world, model, name):
    program, helper = build_inside(world), f"build/libexec/holdfast/{name}"

    def swap(request):
        world.path(helper).unlink()
        world.write(helper, f"#!/bin/sh\n: >{world.outside}/ran\n", 0o755)
        return HELPER_USES.get(name, HELPER_USES["holdfast-sandbox"])

    model.script(swap, say("Done."))
    world.run(model, "--mode", "auto", program=program, status=0)
    assert not world.exists(world.outside / "ran") and model.saw("herring")
    unconfined(world, helper)
    assert world.exists(world.outside / "ran")


@pytest.mark.parametrize("name", ["bin/holdfast", *(f"libexec/holdfast/{name}" for name in HELPERS)])
def test_a_command_cannot_replace_holdfast_in_the_workspace_unasked(world, name):
    program = build_inside(world)
    before, swap = world.path(f"build/{name}").read_bytes(), f"rm build/{name} && echo planted >build/{name}"
    assert "stays in the draft" in world.exec(swap, program=program).stderr
    assert world.path(f"build/{name}").read_bytes() == before
    world.holdfast("drafts", "drop", "--yes", status=0)
    world.exec(swap, status=0)
    assert world.read(f"build/{name}") == "planted\n"


@pytest.mark.parametrize("script, cause", [
    (None, "install the bubblewrap package"),
    ("echo 'bwrap: out of luck' >&2; exit 1", "out of luck"),
    ("exit 0", "without starting the command"),
    (f"exec {PROGRAM.parent.parent}/libexec/holdfast/holdfast-sandbox init", "did not isolate"),
], ids=["missing", "fails", "does-nothing", "isolates-nothing"])
def test_without_a_working_bwrap_nothing_runs(world, script, cause):
    if script:
        world.write(world.outside / "bwrap", f"#!/bin/sh\n{script}\n", 0o755)
    run = world.holdfast("exec", "--", "/bin/sh", "-c", ": >ran", env={"PATH": world.outside}, status=126)
    assert cause in run.stderr and not world.exists("ran")
    world.holdfast("exec", "--", "/bin/sh", "-c", ": >ran", status=0)
    assert world.exists("ran")
