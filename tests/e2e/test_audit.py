"""The audit log of real runs, and `report verify`."""
import hashlib
import json
import re
import shutil
import stat

import pytest

from support import SOURCE, call, say


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def result(world, model):
    """The result of a run that wrote one file."""
    model.script(call("write_file", path="note.txt", content="hello\n"), say("Done."))
    return world.run(model, "--mode", "auto", status=0).result


def rewrite(path, change):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def test_the_chain_holds_under_an_independent_check(world, result):
    log = world.audit_file(result["run_id"])
    head = sha256(result["run_id"].encode())
    for seq, line in enumerate(log.read_bytes().splitlines()):
        record = json.loads(line)
        assert (record["seq"], record["prev"]) == (seq, head)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", record["ts"])
        head = sha256(line)

    records = world.audit()
    assert (records[0]["type"], records[0]["format"], records[-1]["type"]) == ("run_start", 1, "seal")
    assert world.audit("file_change", path="note.txt")[0]["after"]["sha256"] == sha256(b"hello\n")
    assert result["audit_head"] == head
    assert [stat.S_IMODE(path.stat().st_mode) for path in (log, log.parent)] == [0o600, 0o700]
    shutil.copy(log, world.path("copy.jsonl"))
    for operands in ([], [result["run_id"]], [log], ["copy.jsonl"]):
        verified = world.holdfast("report", "verify", *operands, status=0)
        assert f": chain ok, {len(records)} records, 2 seals, head {head}\n" in verified.stdout


def test_the_documented_shell_lines_check_a_log(world, result):
    script = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs" / "audit.md").read_text(), re.S)[-1]
    log = world.audit_file()
    original = log.read_bytes()
    count = original.count(b"\n")
    options = {"program": "/bin/sh", "env": {"log": log, "key": world.state / "signing-key.pub"}}
    assert world.holdfast("-c", script, status=0, **options).stdout.strip() == result["audit_head"]
    for line, change in ((3, lambda a: a[:2] + a[3:]), (count, lambda a: a[:-1]),
                         (count, lambda a: a[:-1] + [a[-1].replace(b'"ts":"2', b'"ts":"1')])):
        log.write_bytes(original)
        rewrite(log, change)
        assert world.holdfast("-c", script, status=5, **options).stdout == f"broken at line {line}\n"


@pytest.mark.sandbox
def test_no_prompt_content_command_or_key_is_logged(world, model):
    world.commit({"read.txt": "CANARY-read"})
    world.policy({"commands": {"deny": ["^wget\\b"]}})
    model.script(call("read_file", path="read.txt"), call("write_file", path="new.txt", content="CANARY-written"),
                 call("search_text", pattern="CANARY-pattern"), call("shell", command="echo CANARY-command"),
                 call("shell", command="wget --version CANARY-refused"),
                 call("shell", command="echo CANARY-job", background=True), say("CANARY-answer"))

    run = world.run(model, "--mode", "auto", prompt="CANARY-prompt", env={"HOLDFAST_API_KEY": "CANARY-key"}, status=0)

    assert all(model.saw(f"CANARY-{name}") for name in ("prompt", "read", "written", "pattern", "command", "refused"))
    assert model.requests[0].headers["Authorization"] == "Bearer CANARY-key"
    assert world.audit("exec_start", job=1)
    assert world.audit("exec_end", exit_code=0) and world.audit("policy_violation")
    log = world.audit_file().read_text() + (world.state / "ledger.jsonl").read_text()
    assert "CANARY" not in log
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"CANARY-key" in path.read_bytes()]
    salt = json.loads((world.state / "salts" / run.result["run_id"]).read_text())["salt"]
    assert salt not in log
    assert world.audit("turn_start")[0]["text"] == {"bytes": 13, "digest": sha256(f"{salt}CANARY-prompt".encode())}


@pytest.mark.sandbox
def test_a_request_logs_its_sandbox_and_its_grant_but_not_its_command(world, model):
    run = world.run(model.script(call("shell", command="echo CANARY"), say("Done.")), "--mode", "ask")
    asked = run.one("approval_request")
    [request] = world.audit("approval_request")
    assert (request["sandbox"], request["grant"]) == (asked["sandbox"], asked["grant"])
    assert "CANARY" in json.dumps(asked) and "CANARY" not in world.audit_file().read_text()


def test_verify_names_the_first_bad_line(world, result):
    log = world.audit_file()
    original = log.read_bytes()
    count = original.count(b"\n")
    changes = {
        "line 4: its prev is not the hash of line 3": lambda a: a[:2] + [a[2].replace(b'"ts":"', b'"ts":"1')] + a[3:],
        "line 3: its seq is 3": lambda a: a[:2] + a[3:],
        "line 3: its seq is 1": lambda a: a[:2] + a[1:],
        "line 2: its seq is 2": lambda a: [a[0], a[2], a[1]] + a[3:],
        "line 1: its seq is 1": lambda a: a[1:],
        "line 2: it is not valid JSON": lambda a: [a[0], b"\n"] + a[1:],
        f"line {count}: it is missing or cut short": lambda a: a[:-1] + [a[-1][:20]],
        "line 1: the log is empty": lambda a: [],
        "line 1: it ends in CRLF": lambda a: [line.replace(b"\n", b"\r\n") for line in a],
        "line 1: it starts with a byte order mark": lambda a: [b"\xef\xbb\xbf"] + a,
        "line 1: it is UTF-16": lambda a: [b"".join(a).decode().encode("utf-16")],
    }
    for expected, change in changes.items():
        log.write_bytes(original)
        rewrite(log, change)
        assert expected in world.holdfast("report", "verify", result["run_id"], status=5).stdout


def test_a_log_under_another_name_fails_and_the_rest_are_still_checked(world, result):
    shutil.copy(world.audit_file(), world.audit_file("0-\x1b[2J"))
    broken, intact, _ = world.holdfast("report", "verify", status=5).stdout.splitlines()
    assert "belongs to another run" in broken and "\x1b" not in broken
    assert intact.startswith(f"{result['run_id']}: chain ok")


def test_verify_says_when_there_is_nothing_to_check(world):
    assert "no runs" in world.holdfast("report", "verify", status=0).stdout
    assert "neither a file nor a run" in world.holdfast("report", "verify", "absent", status=1).stderr
    assert "not a regular file" in world.holdfast("report", "verify", world.outside, status=1).stderr


def test_without_its_log_a_run_changes_nothing(world, model, result):
    def remove_the_log(request):
        world.audit_file().unlink()
        return call("write_file", path="second.txt", content="hello\n")

    run = world.run(model.script(remove_the_log, say("Done.")), "--mode", "auto")

    assert world.exists("note.txt") and not world.exists("second.txt")
    assert run.status != 0 and "audit log" in run.stdout + run.stderr
