"""The signing key, the ledger and pruning, with real runs."""
import base64
import json
import shutil
import signal
import stat

import pytest

from support import say, stall

CURVE_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551


def finish_run(world, model):
    return world.run(model.script(say("Done.")), status=0).result["run_id"]


def verify(world, *operands, status, **options):
    return world.holdfast("report", "verify", *operands, status=status, **options).stdout


def ledger(world):
    return [json.loads(line) for line in (world.state / "ledger.jsonl").read_text().splitlines()]


def drop_last_line(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


@pytest.fixture
def run_id(world, model):
    return finish_run(world, model)


def test_first_runs_that_start_together_share_one_key_and_one_ledger(world, model):
    model.script(*(say("Done.") for _ in range(8)))
    ids = [run.wait(0).result["run_id"] for run in [world.start_run(model) for _ in range(8)]]
    assert sorted((line["run_id"], line["type"]) for line in ledger(world)) == [
        (each, kind) for each in sorted(ids) for kind in ("end", "start")]
    assert verify(world, status=0).count("chain ok") == 8
    key = world.state / "signing-key.pem"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    public = world.holdfast("pkey", "-pubout", "-in", key, program=shutil.which("openssl"), status=0).stdout
    assert public == (world.state / "signing-key.pub").read_text()
    secret = key.read_text().splitlines()[1].encode()
    assert [path for path in world.state.rglob("*") if path.is_file() and secret in path.read_bytes()] == [key]


def test_a_missing_log_or_a_cut_ledger_is_found(world, model, run_id):
    later = finish_run(world, model)
    world.audit_file(run_id).unlink()
    for operands in ([], [run_id]):
        assert "the log is missing, though line 2 of the ledger" in verify(world, *operands, status=5)
    verify(world, later, status=0)
    drop_last_line(world.state / "ledger.jsonl")
    assert "line 4: the run's end is missing" in verify(world, later, status=5)
    (world.state / "ledger.jsonl").unlink()
    assert "the run's start is missing" in verify(world, status=5)


def test_a_live_run_a_killed_one_and_a_cut_one_are_told_apart(world, model, run_id):
    run = world.start_run(model.script(stall()))
    model.wait_for_requests(2)
    assert "LIVE" in verify(world, status=0)
    run.signal(signal.SIGKILL)
    run.wait()
    said = verify(world, status=0)
    assert "UNFINISHED" in said and "LIVE" not in said
    drop_last_line(world.audit_file(run_id))
    assert "missing or cut short" in verify(world, run_id, status=5)


def test_a_torn_ledger_line_is_reported_and_then_replaced(world, model, run_id):
    with open(world.state / "ledger.jsonl", "a") as file:
        file.write('{"seq":2,"ts')
    assert "torn" in verify(world, status=0)
    finish_run(world, model)
    assert [line.get("torn_bytes") for line in ledger(world)] == [None, None, 12, None]
    assert "torn" not in verify(world, status=0)


@pytest.mark.parametrize("name", ["ledger.jsonl", "signing-key.pem"])
def test_a_run_that_cannot_be_listed_or_signed_does_not_start(world, model, run_id, name):
    (world.state / name).write_text("damaged\n")
    run = world.run(model.script(say("Done.")), status=1)
    assert name in run.result["error"]["message"] and len(model.requests) == 1
    assert (world.state / name).read_text() == "damaged\n"


def test_a_file_from_elsewhere_needs_a_key_and_its_final_seal(world, model, run_id):
    elsewhere = {"env": {"XDG_STATE_HOME": world.outside}}
    copy = shutil.copy(world.audit_file(run_id), world.path("copy.jsonl"))
    pem = (world.state / "signing-key.pub").read_text()
    assert "the signer is not established" in verify(world, copy, status=0, **elsewhere)
    for saved in (pem.encode(), pem.replace("\n", "\r\n").encode("utf-8-sig"), pem.encode("utf-16")):
        world.write("key.pem", saved)
        assert "not established" not in verify(world, copy, "--key", "key.pem", status=0, **elsewhere)
    assert "not a public key" in world.holdfast("report", "verify", copy, "--key", copy, status=1).stderr

    world.run(model.script(say("Done.")), status=0, **elsewhere)
    other = world.outside / "holdfast" / "signing-key.pub"
    assert "another signer" in verify(world, copy, "--key", other, status=5, **elsewhere)
    drop_last_line(copy)
    assert "INCOMPLETE" in verify(world, copy, "--key", "key.pem", status=5, **elsewhere)
    assert "the ledger says" in verify(world, copy, status=5)


def test_the_twin_of_a_signature_is_refused(world, run_id):
    path = world.state / "ledger.jsonl"
    text = ledger(world)[-1]["sig"]
    der = base64.b64decode(text)
    r, s = der[2:4 + der[3]], int.from_bytes(der[6 + der[3]:], "big")
    numbers = r + b"\x02\x21" + (CURVE_ORDER - s).to_bytes(33, "big")
    twin = world.write("twin", bytes([0x30, len(numbers)]) + numbers)
    signed = path.read_text().splitlines()[-1].split(',"sig":')[0]
    world.holdfast("dgst", "-sha256", "-verify", world.state / "signing-key.pub", "-signature", twin,
                   world.write("signed", signed), program=shutil.which("openssl"), status=0)
    path.write_text(path.read_text().replace(text, base64.b64encode(twin.read_bytes()).decode()))
    assert "ledger: BROKEN at line 2: its signature" in verify(world, status=5)


def test_pruning_is_recorded_and_takes_the_salts(world, model):
    lost, old, new = (finish_run(world, model) for _ in range(3))
    world.audit_file(lost).unlink()
    assert "nothing" in world.holdfast("report", "prune", "--before", "2000-02-29", status=0).stdout
    world.holdfast("report", "prune", "--keep", "1", status=0)
    assert [(line["run_id"], line["found"]) for line in ledger(world)[6:]] == [(lost, "broken"), (old, "intact")]
    assert [path.stem for folder in ("audit", "salts") for path in (world.state / folder).iterdir()] == [new, new]
    said = verify(world, status=0)
    assert "2 runs pruned" in said and "it was broken by then" in said
    assert "pruned" in verify(world, old, status=0)

    live = world.start_run(model.script(stall()))
    model.wait_for_requests(4)
    assert world.holdfast("report", "prune", "--before", "9999-01-01", status=0).stdout == f"{new}: pruned\n"
    assert world.audit_file(live.wait_for("run_start")["run_id"]).exists()
    drop_last_line(world.state / "ledger.jsonl")
    assert "the log is missing" in verify(world, new, status=5)


def test_pruning_needs_one_clear_choice_and_a_sound_ledger(world, run_id):
    for flags in ([], ["--keep", "1", "--before", "9999-01-01"], ["--before", "9999-02-30"], ["--before", "soon"]):
        world.holdfast("report", "prune", *flags, status=2)
    path = world.state / "ledger.jsonl"
    path.write_text(path.read_text().replace('"records":1,', '"records":2,'))
    assert "ledger is broken" in world.holdfast("report", "prune", "--before", "9999-01-01", status=5).stderr
    assert world.audit_file(run_id).exists()
