"""Input beyond a limit of docs/limits.md is refused in clear words, with the kernel capping memory and time."""
import os

import pytest

from support import PROGRAM, call, calls, raw, say

MIB = 1 << 20
HUGE = 4096 * MIB
DEEP = "[" * 200_000


@pytest.fixture
def capped(world):
    """Runs Holdfast with 512 MiB of address space and 5 s of processor time for each process."""
    def run(*arguments, status, source="/dev/null"):
        script = 'ulimit -v 524288 && ulimit -t 5 && exec "$@" < "$0"'
        return world.holdfast("-c", script, source, PROGRAM, *arguments, program="dash", status=status)
    return run


def huge(world, path):
    """It is all hole, and takes no room."""
    os.truncate(world.write(path, "{", 0o644), HUGE)


@pytest.mark.parametrize("name, status", [("config.json", 2), ("policy.json", 3)])
def test_settings_that_are_too_large_or_deep_stop_the_start(world, model, capped, name, status):
    huge(world, world.config / name)
    message = capped("run", *model.flags, "Go.", status=status).stderr
    assert name in message and "larger than" in message

    world.write(world.config / name, '{"a":' + DEEP)
    message = capped("run", *model.flags, "Go.", status=status).stderr
    assert name in message and "nest" in message

    world.write(world.config / name, "{}")
    capped("run", *model.script(say("Done.")).flags, "Go.", status=0)


def test_huge_files_of_a_repository_are_left_out_with_a_word(world, model, capped):
    for name in (".mcp.json", "AGENTS.md", ".gitignore"):
        huge(world, name)
    done = capped("run", *model.script(say("Done.")).flags, "Go.", status=0)
    assert ".mcp.json" in done.stderr and "AGENTS.md" in done.stderr
    assert len(model.requests[0].body) < MIB


def test_an_endless_prompt_is_refused(model, capped):
    assert "8 MiB" in capped("run", *model.flags, "-", source="/dev/zero", status=4).stderr


def test_an_endless_line_of_a_log_is_refused(world, capped):
    huge(world, "log.jsonl")
    done = capped("report", "verify", "log.jsonl", status=5)
    assert "line 1" in done.stdout + done.stderr and "longer than" in done.stdout + done.stderr


@pytest.mark.parametrize("answer, status, words", [
    (lambda: raw(b"data: ", *[b"x" * MIB] * 17), 1, "larger than"),
    (lambda: raw(*[b": " + b"x" * MIB + b"\n"] * 65), 4, "larger than"),
    (lambda: calls(*[call("list_files")] * 129), 1, "more than 128 calls"),
], ids=["event", "response", "calls"])
def test_an_oversized_answer_ends_the_turn(model, capped, answer, status, words):
    assert words in capped("run", *model.script(answer()).flags, "Go.", status=status).stderr


def test_an_oversized_call_is_refused_and_the_turn_goes_on(world, model, capped):
    attempts = [
        (call("read_file", '{"path":' + DEEP[:1000]), "nest"),
        (call("shell", command=": " + "x" * 102_400), "longer than 100 KiB"),
        (call("read_file", path="x/" * 2100), "long"),
        (call("web_fetch", url=f"{model.origin}/{'x' * 8192}"), "longer than 8192"),
        (call("list_files", glob="{a,b}" * 40), "too many"),
        (call("apply_patch", patch="".join(f"--- /dev/null\n+++ b/{n}\n@@\n+x\n" for n in range(501))), "500 files"),
    ]
    model.script(calls(*(attempt for attempt, _ in attempts)), say("Done."))
    done = capped("run", *model.flags, "--mode", "auto", "--output", "stream-json", "Go.", status=0)
    assert [event["ok"] for event in done.all("tool_result")] == [False] * len(attempts)
    for result, (_, words) in zip(model.tool_results, attempts):
        assert words in result
    assert world.git("status", "--porcelain") == ""
