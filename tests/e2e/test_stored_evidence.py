"""Evidence in format 1, as the first release wrote it. The fixtures never change: a new format gets its own."""
import json
import shutil

from support import SOURCE

STORED = SOURCE / "tests" / "e2e" / "fixtures" / "evidence-1"


def test_a_stored_log_and_ledger_verify_and_give_their_report(world):
    shutil.copytree(STORED / "state", world.state, dirs_exist_ok=True)
    [log] = (world.state / "audit").iterdir()

    verified = world.holdfast("report", "verify", status=0).stdout
    found = json.loads(world.holdfast("report", "--format", "json", status=0).stdout)

    assert f"{log.stem}: chain ok" in verified and "5 signed lines, 1 run pruned" in verified
    assert [each["path"] for each in found["changed"]] == ["new.txt"]
    assert [each["what"] for each in found["refused"]] == ["read secret.txt", "write .envrc"]
    assert "opened" not in found and "did not record it" in world.holdfast("report", status=0).stdout
    log.write_bytes(log.read_bytes().replace(b"new.txt", b"old.txt"))
    world.holdfast("report", "verify", status=5)


def test_a_stored_pack_verifies_and_gives_its_page(world):
    [log] = (STORED / "state" / "audit").iterdir()

    shown = world.holdfast("evidence", "verify", STORED / "pack.json", "--key", STORED / "state" / "signing-key.pub",
                           "--html", "page.html", status=0).stdout

    assert "The pack verifies" in shown and log.stem in shown
    assert all(words in world.read("page.html") for words in ("paths.deny: secret.txt", "new.txt", "shell_network"))


def test_a_stored_pack_in_which_a_job_was_given_a_folder_verifies(world):
    stored = STORED.with_name("evidence-job-folders")

    shown = world.holdfast("evidence", "verify", stored / "pack.json", "--key", stored / "signing-key.pub",
                           status=0).stdout

    assert "The pack verifies" in shown and "1 writing directly" in shown
