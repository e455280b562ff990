"""`holdfast trust` says what it has just seen, and stops saying "enforced" when a guard is gone."""
import json
import re
import shutil
import sys

import pytest

from support import SOURCE, call, say, wait_until
from support.places import PREFIX, PROGRAM
from support.programs import running

HELPER = PREFIX / "libexec/holdfast/holdfast-sandbox"
INSIDE = "/run/holdfast/holdfast-sandbox"
BWRAP = shutil.which("bwrap")
SANDBOXED = ["shell_network", "shell_files"]
PROBES = {
    "provider_http": {"redirect", "key"},
    "shell_network": {"connect", "unix_socket"},
    "shell_files": {"write_outside", "read_outside", "read_masked", "secret_variable"},
    "transactions": {"write_through"},
    "process_isolation": {"agent", "ui"},
    "worker_isolation": {"launcher", "tree", "model", "web", "sinks", "mcp", "records", "catalog"},
    "audit": {"tamper"},
    "mcp": {"unapproved", "unlisted", "endpoint_only"},
}
PID_NAMESPACE_ONLY = (f"exec {BWRAP} --unshare-user --unshare-pid --as-pid-1 --dev-bind / / --tmpfs /run "
                      f"--ro-bind {HELPER} {INSIDE} -- {INSIDE} init")

# Runs a program under a seccomp filter that makes landlock_create_ruleset fail with ENOSYS.
WITHOUT_LANDLOCK = """
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (0x06, 0, 0, 0x50026), (0x06, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
assert prctl(38, word(1), word(0), word(0), word(0)) == 0
assert prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


def trust(world, *flags, status=0, **options):
    report = json.loads(world.holdfast("trust", "--json", *flags, status=status, **options).stdout)
    return {**report, "boundaries": by_id(report["boundaries"]), "gaps": by_id(report["gaps"])}


def by_id(items):
    assert len({item["id"] for item in items}) == len(items)
    return {item["id"]: item for item in items}


def statuses(report, names):
    return {report["boundaries"][name]["status"] for name in names}


def failed_probes(report):
    return {probe["name"] for item in report["boundaries"].values() for probe in item["probes"] if not probe["refused"]}


def with_bwrap(world, script):
    world.write(world.outside / "bin/bwrap", f"#!/bin/bash\n{script}\n", 0o755)
    return {"PATH": f"{world.outside}/bin:{world.env['PATH']}"}


@pytest.mark.sandbox
def test_enforced_is_said_only_of_refused_probes_whose_controls_passed(world):
    boundaries = trust(world)["boundaries"]
    assert {name for name, item in boundaries.items() if item["status"] == "enforced"} == set(PROBES)
    for name, expected in PROBES.items():
        assert {probe["name"] for probe in boundaries[name]["probes"]} == expected
        assert all(probe["refused"] and probe["control_passed"] for probe in boundaries[name]["probes"])
    assert all(item["mechanism"] and item["probe"] for item in boundaries.values())
    assert [boundaries[name]["status"] for name in ("mcp", "command_rules")] == ["enforced", "advisory"]


@pytest.mark.sandbox
def test_direct_mode_can_be_chosen_and_is_shown_as_open(world):
    world.configure({"sandbox": "direct"})
    report = trust(world)
    found = report["boundaries"]["transactions"]
    assert found["status"] == "open" and "config.json" in found["probe"] and report["commands_run"]


@pytest.mark.sandbox
def test_a_workspace_that_takes_no_overlay_gives_direct_mode_with_the_reason(world):
    world.write("mounted/file", "")
    wrapper = [BWRAP, "--unshare-user", "--dev-bind", "/", "/", "--tmpfs", world.path("mounted"), PROGRAM]
    report = json.loads(world.holdfast(*wrapper[1:], "trust", "--json", program=wrapper[0], status=0).stdout)
    found, = [item for item in report["boundaries"] if item["id"] == "transactions"]
    assert found["status"] == "open" and "cannot mount an overlay" in found["probe"] and report["commands_run"]


@pytest.mark.sandbox
@pytest.mark.parametrize("script", [
    f'while [ "$1" != -- ]; do shift; done; shift 2; exec {HELPER} "$@"', "exit 0", PID_NAMESPACE_ONLY,
], ids=["runs-the-command", "exits-0", "pid-namespace-only"])
def test_a_bwrap_that_isolates_nothing_is_never_called_enforced(world, script):
    env = with_bwrap(world, script)
    report = trust(world, env=env)
    assert statuses(report, SANDBOXED) <= {"open", "blocked"} and not report["commands_run"]
    assert "Commands do not run here" in world.holdfast("trust", env=env, status=0).stdout
    world.exec(": >ran", env=env, status=126)
    assert not world.exists("ran")

    env = with_bwrap(world, f'exec {BWRAP} "$@"')
    assert statuses(trust(world, env=env), SANDBOXED) == {"enforced"}
    world.exec(": >ran", env=env, status=0)
    assert world.exists("ran")


@pytest.mark.sandbox
def test_an_attempt_that_gets_through_is_named_and_fails_require(world):
    env = with_bwrap(world, PID_NAMESPACE_ONLY)
    assert "read_outside" in failed_probes(trust(world, "--require", "shell_files", env=env, status=5))
    assert "NOT REFUSED: read a file outside" in world.holdfast("trust", env=env, status=0).stdout


@pytest.mark.sandbox
def test_the_canary_probe_notices_a_mask_that_shows_the_secret(world):
    uncover = ('shown=$(cut -d" " -f5 /proc/self/mountinfo | sed -n "s|.*/root\\(/.*\\)/canary$|\\1|p")\n'
               f'exec {BWRAP} "${{@:1:$#-3}}" --ro-bind "$shown/canary-twin" "$shown/canary" "${{@: -3}}"')
    report = trust(world, env=with_bwrap(world, uncover))
    assert failed_probes(report) == {"read_masked"}
    assert [report["boundaries"][name]["status"] for name in SANDBOXED] == ["blocked", "open"]


@pytest.mark.parametrize("network, status", [("on", "enforced"), ("endpoint-only", "enforced"), ("off", "blocked")])
def test_provider_http_is_probed_under_the_policys_network(world, network, status):
    world.policy({"network": network, "models": {"allow": ["only-this"]}})
    report = trust(world)
    assert report["policy"]["network"] == network and statuses(report, ["provider_http"]) == {status}


def test_without_landlock_the_workers_run_and_are_called_reduced(world):
    run = world.holdfast("-c", WITHOUT_LANDLOCK, PROGRAM, "trust", "--json", program=sys.executable, status=0)
    boundaries = by_id(json.loads(run.stdout)["boundaries"])
    workers = boundaries["worker_isolation"]
    assert workers["status"] == "reduced" and "no Landlock" in workers["lacks"]
    assert {probe["name"] for probe in workers["probes"] if probe["refused"]} == PROBES["worker_isolation"]
    assert [boundaries[name]["status"] for name in ("provider_http", "mcp")] == ["enforced"] * 2


def installed_copy(world):
    prefix = world.outside / "installed"
    for folder in ("bin", "libexec"):
        shutil.copytree(PREFIX / folder, prefix / folder)
    return prefix


@pytest.mark.sandbox
def test_a_probe_that_dies_proves_nothing_and_stops_no_command(world):
    prefix = installed_copy(world)
    world.write(prefix / "libexec/holdfast/holdfast-probe", "#!/bin/sh\nkill -9 $$\n", 0o755)
    report = trust(world, program=prefix / "bin/holdfast")
    assert statuses(report, ["provider_http", "mcp", "audit", "process_isolation", "worker_isolation"]) == {"open"}
    assert "probe process" in report["boundaries"]["audit"]["probe"]
    assert statuses(report, SANDBOXED) == {"enforced"} and report["commands_run"]


@pytest.mark.sandbox
def test_the_probes_pass_with_holdfast_installed_in_the_workspace(world):
    prefix = installed_copy(world)
    assert statuses(trust(world, "-C", prefix, program=prefix / "bin/holdfast"), PROBES) == {"enforced"}


def test_the_screens_probes_leave_no_process(world, model, terminal):
    screen = terminal(*model.flags)
    screen.wait_for(re.compile("worker_isolation +(enforced|reduced)"))
    gate = int(screen.tmux("display-message", "-p", "#{pane_pid}"))
    assert running(gate, "holdfast-tree")
    wait_until(lambda: not running(gate, "holdfast-probe"), "the end of the probe")
    assert not running(gate, "holdfast-sinks") and not list(world.state.rglob("probe-*"))


def install_lingering_store(world, hangs):
    """In one scratch gate the settings worker notes `began`, writes a while after that gate's death, and notes `ended`.
    If it `hangs`, that gate never gets its settings."""
    prefix = installed_copy(world)
    store = prefix / "libexec/holdfast/holdfast-store"
    real = store.rename(store.with_name("real"))
    late = (f': > {world.outside}/began; while kill -0 $PPID; do sleep 0.05; done; sleep 0.3; mkdir -p "$HOME/late"; '
            f': > {world.outside}/ended')
    branch = f"{late}; exit;;" if hangs else f"({late}) 3>&- &"
    world.write(store, f'#!/bin/sh\ncase $HOME in */probe-*/on/home) {branch} esac\nexec {real} "$@"\n', 0o755)
    return prefix / "bin/holdfast"


adopts_orphans = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")


@adopts_orphans
def test_quitting_during_the_screens_probes_waits_for_them(world, model, terminal):
    screen = terminal(*model.flags, program=install_lingering_store(world, hangs=True))
    screen.wait_for("Ask anything")
    wait_until((world.outside / "began").exists)
    screen.send("/quit")
    screen.wait_for_exit()
    assert (world.outside / "ended").exists() and not list(world.state.glob("scratch/*"))


@adopts_orphans
def test_what_outlives_a_scratch_gate_leaves_nothing_behind(world):
    trust(world, program=install_lingering_store(world, hangs=False))
    assert (world.outside / "ended").exists() and not list(world.state.glob("scratch/*"))


def test_require_tells_held_from_unmet_and_unknown(world):
    world.holdfast("trust", "--require", "audit,mcp", "--require", "provider_http", status=0)
    unmet = world.holdfast("trust", "--require", "audit,command_rules", status=5)
    assert "command_rules is advisory" in unmet.stderr and "Boundaries" in unmet.stdout
    for ids in ("audit,shel_files", ","):
        unknown = world.holdfast("trust", "--require", ids, status=2)
        assert "shell_files" in unknown.stderr and not unknown.stdout


def test_the_policy_is_the_one_that_a_run_gets(world, model):
    world.policy({"maxToolCalls": 5})
    world.policy({"network": "on"}, "user")
    flag = world.write(world.outside / "extra.json", "{}")
    model.script(say("Done."))
    start = world.run(model, "--policy", flag, status=0).one("run_start")
    policy = trust(world, "--policy", flag)["policy"]
    assert (policy["hash"], policy["layers"]) == (start["policy_hash"], start["layers"]) and len(policy["layers"]) == 3
    world.policy("{")
    assert "holdfast.policy.json" in world.holdfast("trust", status=3).stderr


def test_trust_leaves_nothing_behind(world):
    def stamps():
        return {path: path.lstat().st_ctime_ns for path in [world.workspace, *world.workspace.rglob("*")]}

    world.commit({"a.txt": "a"})
    before = stamps()
    trust(world)
    assert stamps() == before and not [path for path in world.state.rglob("*") if not path.is_dir()]


@pytest.mark.sandbox
def test_the_probes_pass_wherever_the_folders_are(world):
    assert statuses(trust(world, cwd=world.home), PROBES) == {"enforced"}
    assert statuses(trust(world, "-C", world.outside), PROBES) == {"enforced"}
    (world.outside / "link").symlink_to(world.home)
    long_and_linked = {"XDG_STATE_HOME": world.outside / "link" / ("long " * 30)}
    assert statuses(trust(world, env=long_and_linked), PROBES) == {"enforced"}
    world.configure({"readablePaths": [str(world.home)]})
    assert statuses(trust(world), PROBES) == {"enforced"}


def test_a_denied_file_that_git_tracks_is_a_gap_here(world):
    world.policy({"paths": {"deny": ["*.key"]}})
    world.write("untracked.key", "")
    assert "here" not in trust(world)["gaps"]["git_history"]
    world.write("deploy\x1b[2J.key", "")
    world.git("add", "deploy*")
    here = trust(world)["gaps"]["git_history"]["here"]
    assert "deploy" in here and "untracked" not in here
    text = world.holdfast("trust", status=0).stdout
    assert "deploy\\x1b[2J.key" in text and "\x1b" not in text


def test_a_company_proxy_is_a_gap_here_and_is_not_contacted(world, listener):
    assert "here" not in trust(world)["gaps"]["company_proxy"]
    report = trust(world, env={"ALL_PROXY": f"http://me:swordfish@{listener.host}:{listener.port}"})
    assert str(listener.port) in report["gaps"]["company_proxy"]["here"] and "swordfish" not in json.dumps(report)
    assert statuses(report, ["provider_http"]) == {"enforced"} and not listener.connections


def test_the_text_fits_80_columns_and_says_what_the_json_does(world):
    report, text = trust(world), world.holdfast("trust", status=0).stdout
    assert max(map(len, text.splitlines())) <= 80 and report["policy"]["hash"] in text
    flowed = " ".join(text.split())
    assert all(f"{name} {item['status']}" in flowed for name, item in report["boundaries"].items())
    assert all(gap["text"] in flowed for gap in report["gaps"].values())


@pytest.mark.sandbox
def test_a_headless_run_probes_once_and_only_for_a_command(world, model):
    launches = world.outside / "launches"
    env = with_bwrap(world, f'echo >>{launches}; exec {BWRAP} "$@"')
    model.script(say("Done."), call("shell", command="true"), call("shell", command="true"), say("Done."))
    assert not world.run(model, env=env, status=0).all("boundary") and not launches.exists()
    run = world.run(model, "--mode", "auto", env=env, status=0)
    assert launches.read_text() == "\n" * 3
    boundaries = trust(world)["boundaries"]
    for name in SANDBOXED:
        assert run.one("boundary", id=name)["probe"] == boundaries[name]["probe"]


@pytest.mark.sandbox
def test_the_pane_shows_what_trust_does(world, model, terminal):
    rows = [re.compile(f"{name} +{item['status']}") for name, item in trust(world)["boundaries"].items()]
    terminal(*model.flags).wait_for(*rows)
    assert all(each["port"] == model.port for each in world.audit("egress")) and not world.audit("policy_violation")


def test_the_threat_model_lists_the_same_gaps_and_every_boundary(world):
    report, page = trust(world), (SOURCE / "docs/threat-model.md").read_text()
    rows = [re.split(r" \| ", line[2:-2]) for line in page.partition("## Gaps")[2].splitlines() if line[:3] == "| `"]
    assert [[cell.replace("\\|", "|") for cell in row] for row in rows] == [
        [f"`{name}`", gap["text"], gap["mitigation"], gap["closed_by"]] for name, gap in report["gaps"].items()
    ], "run scripts/write-gaps"
    assert all(f"`{name}`" in page for name in report["boundaries"])


def test_each_test_that_the_threat_model_names_exists():
    named = re.findall(r"`([\w/]+\.(?:py|c))::(\w+)`", (SOURCE / "docs/threat-model.md").read_text())
    assert len(named) > 20
    for file, name in named:
        source = (SOURCE / "tests" / ("e2e" if file.endswith(".py") else "unit") / file).read_text()
        assert re.search(rf"^(def|static void) {name}\(", source, re.MULTILINE), f"{file} has no {name}"


@pytest.mark.sandbox
def test_gaps_of_other_systems_and_modes_are_set_apart(world):
    def elsewhere():
        return {gap["only"] for gap in trust(world)["gaps"].values() if not gap["applies"]}

    assert elsewhere() == {"direct", "reduced", "macos"}
    here, _, other = world.holdfast("trust").stdout.partition("do not apply here")
    assert "macOS" in other and "macOS" not in here
    world.configure({"sandbox": "direct"})
    assert elsewhere() == {"reduced", "macos"}
