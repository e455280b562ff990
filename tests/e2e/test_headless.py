"""`run` and `exec`: their outputs and exit statuses."""
import os
import signal

import pytest

from support import PROGRAM, call, calls, say, stall, status

RESULT_FIELDS = {"ok", "stop_reason", "output", "run_id", "session_id", "tool_calls", "denied", "usage", "policy_hash",
                 "audit_head"}
HOSTILE = "a\x1b]0;title\x07\u202e\u009b 日本 👩\u200d👧"
ESCAPED = "a\\x1b]0;title\\x07\\u{202e}\\u{9b} 日本 👩\u200d👧"
json_outputs = pytest.mark.parametrize("output", ["json", "stream-json"])


def in_shell(world, script, *arguments, **options):
    """Runs `script`, in which "$@" is holdfast with these arguments."""
    return world.holdfast("-c", script, "sh", PROGRAM, *arguments, program="/bin/sh", **options)


def last_prompt(model):
    return model.requests[-1].json["messages"][-1]["content"]


def test_text_puts_the_answer_alone_on_standard_output(world, model):
    model.script(calls(call("write_file", path="a.txt", content="a"), text="First a file."), say("All done."))
    run = world.run(model, "--mode", "auto", output="text", status=0)
    assert run.stdout == "All done.\n"
    assert "> First a file.\n* write_file a.txt\n  added a.txt\n" in run.stderr


def test_text_escapes_all_that_the_model_wrote(world, model):
    model.script(calls(call("read_file", path=HOSTILE), text=HOSTILE), say(HOSTILE))
    run = world.run(model, output="text", status=0)
    assert run.stdout == ESCAPED + "\n"
    assert f"> {ESCAPED}\n* read_file {ESCAPED}\n" in run.stderr
    assert not set("\x1b\x07\u202e\u009b") & set(run.stderr)


def test_json_is_the_result_alone_with_the_exact_answer(world, model):
    run = world.run(model.script(say(HOSTILE, usage=(7, 3))), output="json", status=0)
    assert run.events == [run.result]
    assert RESULT_FIELDS <= set(run.result)
    assert (run.result["ok"], run.result["output"]) == (True, HOSTILE)
    assert run.result["usage"] == {"input_tokens": 7, "output_tokens": 3}
    assert not set("\x1b\u202e\u009b") & set(run.stdout)
    assert run.stderr == ""


def test_stream_json_prints_public_events_as_they_happen(world, model):
    pause = stall(say("Thinking aloud."))
    run = world.start_run(model.script(call("write_file", path="a", content="a"), pause), "--mode", "auto")
    run.wait_for("assistant_text")
    assert not run.all("result")
    pause.release()
    kinds = [event["type"] for event in run.wait(0).events]
    assert (kinds[0], kinds[-1]) == ("run_start", "result")
    assert {"tool_call", "decision", "file_change", "tool_result", "egress", "usage"} <= set(kinds)
    assert not {"hello", "content", "history"} & set(kinds)


def test_the_prompt_is_the_operands_joined(world, model):
    world.holdfast("run", "fix", *model.script(say("Done.")).flags, "--", "--the", "bug", status=0)
    assert "fix --the bug" in last_prompt(model)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dash_reads_the_prompt_from_standard_input(world, model, encoding):
    prompt = "café\n" * 50000
    world.run(model.script(say("Done.")), prompt="-", input=prompt.encode(encoding), status=0)
    assert prompt in last_prompt(model) and "\ufeff" not in last_prompt(model)


@pytest.mark.parametrize("data, cause", [(b" \n", "empty"), (b"caf\xe9", "UTF-8")])
def test_an_unusable_prompt_is_a_usage_error_and_is_not_sent(world, model, data, cause):
    run = world.run(model, prompt="-", input=data, status=2)
    assert cause in run.result["error"]["message"] and cause in run.stderr
    assert model.requests == []


def test_input_that_never_ends_does_not_outlast_the_time_limit(world, model):
    os.mkfifo(world.outside / "input")
    run = in_shell(world, '"$@" <>../outside/input', "run", *model.flags, "--output", "json", "--timeout", "1", "-")
    assert (run.status, run.result["stop_reason"]) == (4, "timeout")


@json_outputs
def test_a_failing_endpoint_gives_status_1_and_a_result(world, model, output):
    run = world.run(model.script(status(401, "no such key")), output=output, status=1)
    assert RESULT_FIELDS <= set(run.result)
    assert (run.result["ok"], run.result["stop_reason"]) == (False, "error")
    assert "no such key" in run.stderr


def test_text_reports_a_failure_once_and_prints_no_answer(world, model):
    run = world.run(model.script(status(401, "no such key")), output="text", status=1)
    assert run.stdout == ""
    assert run.stderr.count("no such key") == 1


@json_outputs
def test_an_invalid_policy_gives_status_3_and_a_result(world, model, output):
    world.policy('{"network": "off",}')
    run = world.run(model, output=output, status=3)
    assert RESULT_FIELDS <= set(run.result)
    assert "holdfast.policy.json" in run.stderr
    assert model.requests == []


def test_a_refusal_by_policy_is_shown_and_does_not_end_the_run(world, model):
    world.policy({"paths": {"deny": ["secret.txt"]}})
    world.write("secret.txt", "hidden")
    run = world.run(model.script(call("read_file", path="secret.txt"), say("I may not.")), output="text", status=0)
    assert run.stdout == "I may not.\n"
    assert "holdfast: refused: " in run.stderr and "failed" not in run.stderr


def test_wanting_an_approver_gives_status_3_and_names_the_flag(world, model):
    model.script(call("write_file", path="a", content="a"), say("Refused."))
    run = world.run(model, "--mode", "review", output="text", status=3)
    assert "--mode draft" in run.stderr and "--mode auto" in run.stderr
    assert run.stdout == "Refused.\n"
    assert not world.exists("a")


def test_max_turns_gives_status_4(world, model):
    run = world.run(model.script(*[call("list_files")] * 3), "--max-turns", "2", status=4)
    assert run.result["stop_reason"] == "limit"
    assert len(model.requests) == 2


def test_the_time_limit_gives_status_4(world, model):
    run = world.run(model.script(stall()), "--timeout", "1", status=4)
    assert run.result["stop_reason"] == "timeout"
    assert "--timeout" in run.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_status_4_and_a_result(world, model, number):
    run = world.start_run(model.script(stall(say("Half"))))
    run.wait_for("assistant_text")
    os.killpg(run.pid, number)
    assert run.wait(4).result["stop_reason"] == "interrupted"


def test_an_answer_that_cannot_be_written_is_an_error(world, model):
    run = in_shell(world, '"$@" </dev/null 1<&0', "run", *model.script(say("Lost.")).flags, "Go on.", status=1)
    assert run.stderr.count("cannot write standard output") == 1


@pytest.mark.sandbox
def test_exec_passes_on_bytes_streams_and_status(world):
    run = world.exec(r"printf 'a\0\377\033[1m\r'; printf 'b\033' >&2; exit 7", status=7)
    assert run.stdout_bytes == b"a\0\xff\x1b[1m\r"
    assert run.stderr == "b\x1b"


@pytest.mark.sandbox
def test_exec_loses_nothing_of_a_large_output(world):
    run = world.holdfast("exec", "seq", "500000", status=0)
    assert run.stdout.split() == [str(number) for number in range(1, 500001)]


@pytest.mark.sandbox
def test_exec_passes_each_operand_as_one_word(world):
    words = ["a b", "", "it's", "$HOME", "*", "; touch m", "a\nb", "--help", "~", "#"]
    assert world.holdfast("exec", "--", "printf", "%s|", *words, status=0).stdout == "|".join(words) + "|"
    world.holdfast("exec", "--", "touch m", status=127)
    world.holdfast("exec", "--", "A=b", "touch", "m", status=127)
    assert not world.exists("m")
    world.holdfast("exec", "--", "touch", "m", status=0)
    assert world.exists("m")


@pytest.mark.sandbox
def test_exec_streams_events_on_request(world):
    run = world.exec(r"printf '日\377'", "--output", "stream-json", status=0)
    assert "".join(event["text"] for event in run.all("exec_output", stream="stdout")) == "日\ufffd"


@pytest.mark.parametrize("policy, flags, reason", [
    ({"commands": {"deny": ["^touch"]}}, [], "^touch"),
    ({}, ["--mode", "ask"], "--mode auto"),
])
def test_exec_gives_126_and_the_reason_once(world, policy, flags, reason):
    world.policy(policy)
    run = world.holdfast("exec", *flags, "--", "touch", "m", status=126)
    assert reason in run.stderr and run.stderr.count("\n") == 1
    assert run.stdout == "" and not world.exists("m")


@pytest.mark.sandbox
def test_exec_stops_at_the_time_limit(world):
    run = world.holdfast("exec", "--timeout", "1", "--", "sleep", "600", status=4)
    assert "--timeout" in run.stderr and run.stderr.count("\n") == 1


@pytest.mark.sandbox
def test_a_reader_that_leaves_ends_the_run_quietly_with_a_whole_log(world):
    run = in_shell(world, '{ "$@"; echo "status $?" >&2; } | head -n 1', "exec", "yes", status=0)
    assert (run.stdout, run.stderr) == ("y\n", "status 4\n")
    assert [line["type"] for line in world.audit()[-2:]] == ["result", "seal"]
    world.holdfast("report", "verify", status=0)
