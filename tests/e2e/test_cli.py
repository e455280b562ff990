"""The command line: help, version and mistakes. tests/unit/test_cli.c has the parser's cases."""
import re

import pytest

from support import PROGRAM, say


def test_the_version_is_one_line(world):
    assert re.fullmatch(r"holdfast \d+\.\d+\.\d+\n", world.holdfast("--version", status=0).stdout)


def test_help_lists_the_commands_and_starts_no_run(world):
    shown = world.holdfast("--help", status=0)
    for command in ("run", "exec", "demo", "report verify"):
        assert f"\n  {command} " in shown.stdout
    assert shown.stderr == ""
    assert not world.state.exists()


def test_a_commands_help_has_only_its_own_flags(world):
    assert "--max-turns N" in world.holdfast("run", "--help", status=0).stdout
    assert "--max-turns" not in world.holdfast("exec", "--help", status=0).stdout


@pytest.mark.parametrize("arguments, remedy", [
    (["rnu", "fix it"], "did you mean holdfast run?"),
    (["run", "--modle", "m", "fix it"], "did you mean --model?"),
    (["run", "--mode", "yolo", "fix it"], "plan|ask|review|draft|auto"),
    (["run"], "holdfast run PROMPT"),
    (["run", "fix it"], "--base-url"),
    (["exec", "--", "rm", b"caf\xe9"], r'"caf\xe9" is not UTF-8'),
    (["exec", "-C", "absent", "--", "true"], "absent"),
    (["--\x1b[2J"], r"--\x1b[2J"),
])
def test_a_mistake_gives_status_2_and_one_line_with_the_remedy(world, arguments, remedy):
    run = world.holdfast(*arguments, status=2)
    assert run.stdout == ""
    assert run.stderr.startswith("holdfast: ") and run.stderr.count("\n") == 1
    assert remedy in run.stderr


def test_help_that_cannot_be_written_is_an_error(world):
    run = world.holdfast("-c", '"$0" --help </dev/null 1<&0', PROGRAM, program="/bin/sh", status=1)
    assert "cannot write standard output" in run.stderr


def test_report_verify_gives_status_5_once_a_log_is_altered(world, model):
    world.run(model.script(say("Done.")), status=0)
    world.holdfast("report", "verify", status=0)
    log = world.audit_file()
    log.write_bytes(log.read_bytes().replace(b"mock-model", b"some-model", 1))
    world.holdfast("report", "verify", status=5)
