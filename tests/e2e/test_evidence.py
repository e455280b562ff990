"""The Evidence Pack. Forged packs are chained, sealed and signed anew with the test's own installation key, so that
only the check in question can refuse them."""
import base64
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from support import PROGRAM, SOURCE, call, say, stall, wait_until
from support.forgery import sha256, sign
from test_jobs import ECHO, ask, free_port
from test_mcp_calls import server  # noqa: F401
from test_report import MARKUP, SHOWN, Page, column, report
from test_watch import attach

PAYLOAD_TYPE = "application/vnd.in-toto+json"
POLICY = {"paths": {"deny": ["secret.txt", "vault/"], "readOnly": ["LICENSE"]}, "tools": {"deny": ["delete_file"]},
          "hosts": {"deny": ["localhost:1"]}}


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def export(world, *flags):
    world.holdfast("evidence", "export", "--out", world.root / "pack.json", *flags, status=0)
    return json.loads(base64.b64decode(json.loads((world.root / "pack.json").read_text())["payload"]))


def verify(world, *flags, status=0):
    """With no state folder at hand."""
    return world.holdfast("evidence", "verify", world.root / "pack.json", *flags, status=status,
                          env={"XDG_STATE_HOME": world.root / "nowhere"})


def public_key(world):
    return world.write(world.root / "key.pem", world.holdfast("evidence", "key", status=0).stdout)


def sign_pack(world, statement):
    body = compact(statement)
    signature = sign(world, f"DSSEv1 {len(PAYLOAD_TYPE)} {PAYLOAD_TYPE} {len(body)} {body}")
    world.write(world.root / "pack.json", json.dumps({
        "payloadType": PAYLOAD_TYPE, "payload": base64.b64encode(body.encode()).decode(),
        "signatures": [{"sig": signature}]}))


def forge(world, statement, change):
    """`change` alters the list of the first run's records."""
    statement = json.loads(compact(statement))
    run = statement["predicate"]["runs"][0]
    records = [json.loads(line) for line in run["log"].splitlines()]
    change(records)
    run["log"], run["head"] = "", sha256(run["run_id"])
    for seq, record in enumerate(records):
        record.update(seq=seq, prev=run["head"])
        if record.pop("sig", None):
            record["sig"] = sign(world, compact(record)[:-1])
        run["log"] += compact(record) + "\n"
        run["head"] = sha256(compact(record))
    statement["subject"][1]["digest"]["sha256"] = sha256(run["log"])
    sign_pack(world, statement)


def first(records, kind, **fields):
    return next(each for each in records if each["type"] == kind and fields.items() <= each.items())


def decision(records, kind, verdict="allow"):
    return next(each for each in records
                if each["type"] == "decision" and (each["effects"][0]["kind"], each["verdict"]) == (kind, verdict))


def backed(statement):
    return {each["id"] for each in statement["predicate"]["controls"] if each["status"] == "backed"}


@pytest.fixture
def busy(world, model, listener):
    """The statement of a run that is both allowed and refused paths, hosts and tools."""
    world.commit({"a.txt": "a", "secret.txt": "s", "LICENSE": "l", "vault/key": "k"})
    world.policy(POLICY)
    model.script(call("read_file", path="a.txt"), call("read_file", path="secret.txt"),
                 call("list_files", path="vault"),
                 call("write_file", path="new.txt", content="x"), call("write_file", path="LICENSE", content="x"),
                 call("delete_file", path="a.txt"), call("shell", command="true"), call("web_fetch", url=listener.url),
                 call("web_fetch", url="http://localhost:1/"), say("Done."))
    world.run(model, "--mode", "auto", "--allow-host", f"127.0.0.1:{listener.port}", status=0)
    return export(world)


@pytest.mark.sandbox
def test_a_pack_of_runs_with_every_kind_of_effect_verifies(world, model, listener, new_listener, server):  # noqa: F811
    port, unnamed = free_port(), new_listener(b"")
    world.commit({"a.txt": "a", "gone.txt": "g", "echo.py": ECHO})
    server.approve(world)
    pause = stall(say("Done."))
    fetch = "python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])' "
    model.script(call("read_file", path="a.txt"), call("list_files"), call("search_text", pattern="a"),
                 call("git_status"), call("git_diff"), call("git_log"),
                 call("edit_file", path="a.txt", old_text="a", new_text="b"),
                 call("delete_file", path="gone.txt"), call("shell", command="mkdir -p d/e; ln -s a.txt l; git add l"),
                 call("shell", command=fetch + listener.url), call("shell", command=fetch + unnamed.url),
                 call("web_fetch", url=listener.url), call("web_fetch", url=unnamed.url), call("mcp__desk__one"),
                 call("shell", command=f"python3 echo.py {port}", background=True, publish=[port]), pause)
    run = world.start_run(model, "--mode", "auto", "--publish", str(port), "--allow-host", f"127.0.0.1:{listener.port}")
    wait_until(pause.reached.is_set)
    wait_until(lambda: ask(port))
    pause.release()
    run.wait(3)
    assert {effect["kind"] for each in world.audit("decision", verdict="allow") for effect in each["effects"]} == set(
        "read list search write remove execute model http mcp publish".split())
    undo = world.holdfast("undo", "--output", "stream-json", status=0)
    world.holdfast("mcp", "remove", "desk", status=0)
    world.configure({"sandbox": "direct"})
    world.exec("echo x > direct.txt", status=0)

    statement = export(world)

    shown = verify(world, "--key", public_key(world)).stdout
    assert "not established" not in shown and "made directly" in shown
    assert {f"{each['run_id']}.jsonl": each["log"].encode() for each in statement["predicate"]["runs"]} == {
        path.name: path.read_bytes() for path in (world.state / "audit").iterdir()}
    assert statement["predicate"]["program"]["sha256"] == hashlib.sha256(PROGRAM.read_bytes()).hexdigest()
    assert {each["name"]: each["sha256"] for each in statement["predicate"]["program"]["helpers"]} == {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in PROGRAM.parent.parent.glob("libexec/*/*")}
    assert {"curl", "mbedtls"} <= {each["name"] for each in statement["predicate"]["program"]["libraries"]}
    undone = json.loads(world.holdfast("report", "--format", "json", undo.result["run_id"], status=0).stdout)
    assert {each["allowed_by"] for each in undone["changed"]} == {"undo or redo"}
    assert {"AC-3", "AU-10", "SI-7", "SC-7"} <= backed(statement)


def allow_the_denied(kind):
    return lambda records: decision(records, kind, "deny").update(verdict="allow")


def drop_the_decision(kind):
    return lambda records: records.remove(decision(records, kind))


def decide_afterwards(records):
    made = decision(records, "write")
    records.remove(made)
    records.insert(records.index(first(records, "file_change")) + 1, made)


def claim_the_denied_tool_ran(records):
    first(records, "tool_result", call=first(records, "tool_call", tool="delete_file")["call"])["ok"] = True


FORGERIES = [
    *[(drop_the_decision(kind), "no earlier decision") for kind in ("read", "write", "execute", "http", "model")],
    *[(allow_the_denied(kind), "against the policy") for kind in ("read", "list", "write", "http")],
    (decide_afterwards, "no earlier decision"),
    (lambda records: decision(records, "write").update(verdict="ask"), "no earlier decision"),
    (lambda records: first(records, "file_change").update(path="other.txt"), "no earlier decision"),
    (lambda records: first(records, "file_change").update(direct=True), "no earlier decision"),
    (lambda records: first(records, "egress").update(host="other.example"), "no earlier decision"),
    (lambda records: first(records, "exec_start")["command"].update(digest="0" * 64), "no earlier decision"),
    (lambda records: decision(records, "write").update(tool="delete_file"), "tools.deny"),
    (lambda records: decision(records, "read", "deny")["effects"][0].update(path="a.txt"), "does not follow"),
    (claim_the_denied_tool_ran, "the policy refuses"),
    (lambda records: records[0].update(layers=[]), "do not give its hash"),
    (lambda records: records.pop(), "final seal is missing"),
]


@pytest.mark.sandbox
def test_a_signed_pack_whose_records_do_not_justify_its_effects_is_refused(world, busy):
    key = public_key(world)
    forge(world, busy, lambda records: None)
    verify(world, "--key", key)
    for number, (change, cause) in enumerate(FORGERIES):
        forge(world, busy, change)
        assert cause in verify(world, "--key", key, status=5).stderr, number


def test_an_approval_counts_only_for_the_action_that_it_answers(world, model, terminal):
    model.script(call("write_file", path="new.txt", content="x"), say("All finished."))
    screen = terminal(*model.flags, "--mode", "ask", "Go on.")
    screen.wait_until(lambda _: list(world.state.glob("audit/*")) and world.audit("approval_request"))
    screen.wait_for("new.txt")
    screen.answer("y")
    screen.wait_for("All finished.")
    statement = export(world)
    assert "no final seal" in verify(world).stdout
    assert "A.9.2" in backed(statement) and "AU-10" not in backed(statement)

    for change in (lambda records: records.remove(first(records, "approval")),
                   lambda records: first(records, "approval").update(answer="reject"),
                   lambda records: first(records, "approval").update(hash="0" * 64)):
        forge(world, statement, change)
        assert "approval" in verify(world, status=5).stderr


def test_a_watchers_grant_is_in_the_report_with_its_process_and_verifies_in_a_pack(world, model):
    model.script(*[call("write_file", path="new.txt", content=text) for text in "xy"], say("Done."))
    run = world.start_run(model, "--mode", "ask", "--wait-for-approver")
    request = run.wait_for("approval_request")
    answer = {"type": "answer", "request": request["request"], "hash": request["hash"], "answer": "grant"}
    with attach(world, {"type": "attach", "approve": True}, answer) as client:
        client.makefile("rb").read()
    run.wait(0)

    found = report(world)

    assert column(found["approvals"], "client", "uid", "pid") == [("watch", os.getuid(), os.getpid())]
    assert column(found["grants"], "change", "what") == [("give", request["grant"])]
    assert column(found["changed"], "allowed_by") == [("approval (watch)",), ("grant",)]
    assert "A.9.2" in backed(export(world))


def test_each_run_keeps_the_policy_that_it_ran_under(world, model):
    world.commit({"a.txt": "a"})
    saved = '{"tools": {"deny": ["shell"]}}\r\n'.encode("utf-16")
    world.write("holdfast.policy.json", saved)
    world.run(model.script(call("read_file", path="a.txt"), say("Done.")), status=0)
    world.policy({"paths": {"deny": ["a.txt"]}})

    statement = export(world)

    verify(world)
    present, earlier = statement["predicate"]["policies"]
    assert base64.b64decode(earlier["layers"][0]["base64"]) == saved
    assert earlier["hash"] == sha256(f"repository\0\0{hashlib.sha256(saved).hexdigest()}\n")
    earlier["layers"][0]["base64"] = present["layers"][0]["base64"]
    sign_pack(world, statement)
    assert "not the one that was recorded" in verify(world, status=5).stderr


def test_a_control_is_backed_only_by_what_the_pack_holds(world):
    statement = export(world)
    assert backed(statement) == set()

    next(each for each in statement["predicate"]["controls"] if each["id"] == "AC-3")["status"] = "backed"
    sign_pack(world, statement)
    assert "backs the control AC-3" in verify(world, status=5).stderr


def test_only_the_given_key_establishes_the_signer(world):
    key = public_key(world)
    export(world)
    assert "signer is not established" in verify(world).stdout
    verify(world, "--key", key)

    shutil.rmtree(world.state)
    export(world)
    verify(world)
    assert "not by the given key" in verify(world, "--key", key, status=5).stderr


def test_runs_are_chosen_and_a_cut_one_is_not_signed(world, model):
    ids = [world.run(model.script(say("Done.")), status=0).result["run_id"] for _ in range(3)]

    def chosen(*flags):
        return [each["run_id"] for each in export(world, *flags)["predicate"]["runs"]]

    assert (chosen("--last", "2"), chosen("--run", ids[0], "--run", ids[0])) == (ids[1:], ids[:1])
    log = world.audit_file(ids[1])
    log.write_text("".join(log.read_text().splitlines(True)[:-2]))
    assert ids[1] in world.holdfast("evidence", "export", "--out", "cut.json", status=5).stderr
    assert "absent" in world.holdfast("evidence", "export", "--out", "cut.json", "--run", "absent", status=1).stderr
    assert "--out" in world.holdfast("evidence", "export", status=2).stderr and not world.exists("cut.json")


def test_a_link_is_not_replaced_by_the_pack(world):
    world.path("link").symlink_to(world.write("kept.txt", "kept"))

    assert "not an ordinary file" in world.holdfast("evidence", "export", "--out", "link", status=2).stderr
    assert world.path("link").is_symlink() and world.read("kept.txt") == "kept"


def test_a_killed_run_is_in_the_pack_and_pointed_out(world, model):
    pause = stall()
    run = world.start_run(model.script(pause))
    wait_until(pause.reached.is_set)
    run.signal(signal.SIGKILL)
    run.wait()

    assert export(world)["predicate"]["runs"][0]["closed"] is False
    assert "no final seal" in verify(world).stdout


@pytest.mark.sandbox
def test_no_prompt_content_argument_or_key_is_in_a_pack_or_a_report(world, model, listener, server):  # noqa: F811
    world.commit({"read.txt": "CANARY-read"})
    model.script(call("read_file", path="read.txt"), call("write_file", path="new.txt", content="CANARY-written"),
                 call("shell", command="echo CANARY-argument"), call("shell(command='echo CANARY-garbled')"),
                 call("web_fetch", url=f"{listener.url}/CANARY-path?q=CANARY-query"),
                 call("mcp__desk__one", note="CANARY-mcp"), say("CANARY-answer"))
    server.approve(world, headers={"X-Team": "CANARY-header"})
    world.env["HOLDFAST_API_KEY"] = "CANARY-key-0123456789"
    world.run(model, "--mode", "auto", "--allow-host", f"127.0.0.1:{listener.port}", prompt="CANARY-prompt", status=0)
    assert b"CANARY-query" in listener.connections[0] and "CANARY-mcp" in str(server.got("tools/call"))
    assert all(model.saw(f"CANARY-{each}") for each in ("read", "written", "argument", "prompt", "garbled"))
    assert "CANARY-key" in str(model.requests[0].headers)

    statement = export(world, "--html", world.root / "pack.html")

    private = (world.state / "signing-key.pem").read_text().splitlines()[1]
    for text in (compact(statement), (world.root / "pack.html").read_text(), world.holdfast("report").stdout):
        assert "read.txt" in text and "CANARY" not in text and private not in text


def test_outside_text_stays_text_in_the_page(world, model):
    world.policy({"commands": {"deny": ["</pre><script>"]}})
    world.run(model.script(call("write_file", path=MARKUP, content="x"), say("Done.")), "--mode", "auto", status=0)
    export(world, "--html", world.root / "first.html")
    verify(world, "--html", world.root / "second.html")

    page = Page((world.root / "first.html").read_text())

    page.assert_inert()
    assert {SHOWN, "Known gaps", "unbacked"} <= set(page.texts) and any("</pre><script>" in each for each in page.texts)
    assert (world.root / "first.html").read_text() == (world.root / "second.html").read_text()


def test_a_malformed_or_oversized_pack_is_refused_with_the_cause(world):
    statement = export(world)
    pack = world.root / "pack.json"
    good = json.loads(pack.read_text())
    altered = base64.b64encode(compact(statement).replace("unbacked", "backed", 1).encode()).decode()
    for text, cause in [("", "not JSON"), ("[" * 100000, "not JSON"), ("[]", "not a DSSE"),
                        (compact({**good, "signatures": []}), "one signature"),
                        (compact({**good, "payload": "!"}), "not base64"),
                        (compact({**good, "payload": "W10="}), "not a JSON object"),
                        (compact({**good, "payload": altered}), "it was changed")]:
        pack.write_text(text)
        assert cause in verify(world, status=5).stderr
    for name in statement["predicate"]:
        for wrong in ([None, [[]], {"a": 1}] if name != "created" else []):
            sign_pack(world, {**statement, "predicate": {**statement["predicate"], name: wrong}})
            assert "is refused" in verify(world, status=5).stderr, (name, wrong)
    pack.write_bytes(json.dumps(good, indent=1).replace("\n", "\r\n").encode("utf-16"))
    verify(world)
    with pack.open("wb") as file:
        file.truncate(1 << 30)
    assert "at most 64 MiB" in verify(world, status=5).stderr


@pytest.mark.parametrize("policy", [{"network": "off"}, {"hosts": {"deny": ["127.0.0.1"]}}])
def test_a_run_that_was_refused_a_remote_server_goes_into_a_pack(world, server, policy):  # noqa: F811
    world.policy(policy)
    server.approve(world, status=3)
    assert decision(world.audit(), "pin", "deny")["layer"] == "repository"

    assert len(export(world)["predicate"]["runs"]) == 1


FAST_ALARM = r"""
#include <sys/time.h>

unsigned alarm(unsigned seconds)
{
    return setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = seconds * 5000}, 0);
}
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs LD_PRELOAD")
def test_a_pack_that_is_too_costly_to_check_is_given_up(world, model):
    """The alarm runs 200 times as fast. The pack is sound, so nothing else refuses it."""
    library = world.outside / "alarm.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-"], input=FAST_ALARM, text=True, check=True)
    world.policy({"paths": {"deny": [f"*a*b{number}*" for number in range(500)]}})
    world.run(model.script(call("list_files"), say("Done.")), status=0)
    statement = export(world)

    def with_reads(count):
        effects = [{"kind": "read", "path": "/".join(["a" * 200] * 10)}] * count
        forge(world, statement, lambda records: decision(records, "list")["effects"].extend(effects))

    with_reads(1)
    verify(world)
    with_reads(1000)
    world.env["LD_PRELOAD"] = str(library)
    assert "takes too long" in verify(world, status=5).stderr


@pytest.mark.sandbox
@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such a name")
def test_a_name_that_the_log_cannot_spell_does_not_keep_its_run_out_of_a_pack(world, model):
    world.policy({"paths": {"deny": ["x?", "y???"]}, "tools": {"deny": ["mcp__*"]}})
    model.script(*[call("shell", command=f"touch $(printf '{name}\\377')") for name in "xy"], call("mcp__a b"),
                 say("Done."))
    world.run(model, "--mode", "auto", status=0)
    assert [each["rule"] for each in world.audit("policy_violation")] == ["paths.deny: x?", "tools.deny: mcp__*"]
    assert world.audit("file_change", path="y\ufffd")

    statement = export(world)

    forge(world, statement, lambda records: first(records, "tool_result", call=3).update(ok=True))
    assert "no earlier decision" in verify(world, status=5).stderr


def test_the_documented_lines_verify_a_pack_without_holdfast(world, model):
    run = world.run(model.script(call("write_file", path=MARKUP, content="x"), say("Done.")), "--mode", "auto")
    statement = export(world)
    [script] = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs" / "evidence.md").read_text(), re.S)
    pack = world.root / "pack.json"
    options = {"program": "/bin/sh", "cwd": world.outside, "env": {"pack": pack, "key": public_key(world)}}

    assert "0.jsonl: OK" in world.holdfast("-c", script, status=0, **options).stdout
    assert (world.outside / "0.jsonl").read_bytes() == world.audit_file(run.result["run_id"]).read_bytes()

    statement["predicate"]["created"] = "earlier"
    payload = base64.b64encode(compact(statement).encode()).decode()
    pack.write_text(compact({**json.loads(pack.read_text()), "payload": payload}))
    world.holdfast("-c", script, status=5, **options)
