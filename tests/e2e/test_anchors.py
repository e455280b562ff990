"""`report verify --anchors`: seals kept elsewhere catch even someone who has the key."""
import contextlib
import json
import shutil

import pytest

from support import call, say
from support.collectors import Collector, lines_of
from support.forgery import resign


@pytest.fixture
def runs(world, model):
    """The ids of two runs, whose OTLP requests are in the file `kept`."""
    with contextlib.closing(Collector()) as collector:
        world.policy({"audit": {"sinks": [{"type": "otlp", "url": collector.url}]}}, "user")
        ids = []
        for name in ("first.txt", "second.txt"):
            model.script(call("write_file", path=name, content="x"), say("Done."))
            ids.append(world.run(model, "--mode", "auto", status=0).result["run_id"])
        world.write("kept", b"\n".join(collector.stored))
    return ids


def verify(world, *operands, status):
    run = world.holdfast("report", "verify", *operands, "--anchors", "kept", status=status)
    return run.stdout + run.stderr


def test_every_stored_form_is_read(world, runs):
    lines = [line for run_id in runs for line in lines_of(world.audit_file(run_id))]
    requests = world.path("kept").read_text().split("\n")
    forms = [
        "\n".join(requests),
        "\n".join(json.dumps(json.loads(request), indent=2) for request in requests),
        "\n".join(json.dumps({"__CURSOR": "s=1", "MESSAGE": line, "_UID": "1"}) for line in lines),
        "\n".join(f"Jan  2 03:04:05 host holdfast[x]: {line}\nJan  2 03:04:05 host cron: seal" for line in lines * 2),
        "\ufeff" + "".join(line + "\r\n" for line in reversed(lines) if '"type":"seal"' in line),
    ]
    for form in forms:
        world.write("kept", form.encode())
        assert verify(world, status=0).count("2 seals match") == 2


def test_a_run_rewritten_and_signed_with_the_real_key_is_caught(world, runs):
    shutil.copy(world.audit_file(runs[1]), world.path("true.jsonl"))
    resign(world, runs[1], lambda line: line.replace("second.txt", "harmless.txt"))
    assert "second.txt" not in world.audit_file(runs[1]).read_text()
    world.holdfast("report", "verify", status=0)
    first_seal = world.audit("seal", run_id=runs[1])[0]["seq"] + 1
    assert f"{runs[1]}: BROKEN at line {first_seal}: it is not the seal that was kept" in verify(world, status=5)
    verify(world, runs[0], status=0)
    verify(world, runs[1], status=5)
    shutil.copy(world.audit_file(runs[1]), world.path("forged.jsonl"))
    shutil.rmtree(world.state)
    verify(world, "true.jsonl", status=0)
    verify(world, "forged.jsonl", status=5)


def cut_last(path, count):
    path.write_text("".join(line + "\n" for line in lines_of(path)[:-count]))


def test_a_run_deleted_with_its_ledger_lines_is_caught(world, runs):
    world.audit_file(runs[1]).unlink()
    cut_last(world.state / "ledger.jsonl", 2)
    world.holdfast("report", "verify", status=0)
    assert f"{runs[1]}: MISSING" in verify(world, status=5)
    shutil.rmtree(world.state)
    assert verify(world, status=5).count("MISSING") == 2


def test_a_cut_that_looks_like_a_crash_is_caught(world, runs):
    cut_last(world.audit_file(runs[1]), 2)
    cut_last(world.state / "ledger.jsonl", 1)
    world.holdfast("report", "verify", status=0)
    assert "ends before the seal that was kept" in verify(world, status=5)


def test_what_the_file_does_not_vouch_for_is_named(world, runs):
    world.write("kept", world.audit_file(runs[0]).read_bytes())
    assert f"{runs[1]}: NOT ANCHORED" in verify(world, status=0)
    assert "NOT ANCHORED" in verify(world, runs[1], status=5)
    world.write("kept", b"".join(world.audit_file(run_id).read_bytes() for run_id in runs))
    world.holdfast("report", "prune", "--keep", "1", status=0)
    assert f"{min(runs)}: anchors not compared" in verify(world, status=0)


def test_a_seal_quoted_in_a_record_is_no_anchor(world, runs):
    log = world.audit_file(runs[0]).read_text()
    quoted = json.dumps({"seq": 1, "type": "decision", "path": log.split("\n")[-2].replace(runs[0], "other")},
                        separators=(",", ":"))
    world.write("kept", f"{log}{quoted}\nhost holdfast: {quoted}\n{json.dumps({'MESSAGE': quoted})}\n")
    verify(world, status=0)


def test_a_useless_file_is_never_a_pass(world, runs):
    seal = lines_of(world.audit_file(runs[0]))[-1]
    cases = [(b"", 5, "holds no seal"), (b"noise\n", 5, "holds no seal"), (seal.encode("utf-16"), 1, "UTF-16"),
             (f"{seal}\n{seal[:-30]}".encode(), 5, "line 2: the copy of a seal is damaged"),
             (seal.replace('"run"', '"turn"').encode(), 5, "damaged")]
    for content, status, cause in cases:
        world.write("kept", content)
        assert cause in verify(world, status=status)
    world.path("kept").unlink()
    assert "kept" in verify(world, status=1)
