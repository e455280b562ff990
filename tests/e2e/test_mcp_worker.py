"""holdfast-mcp, the process that speaks to one MCP server: what it holds, and what its death costs."""
import contextlib
import json
import os
import signal
from pathlib import Path

import pytest

from support import call, say, stall, wait_until
from support.mcp_mock import ACTS
from support.mcp_remote import RemoteServer
from support.mcp_setup import approve, for_repository, for_user, install
from support.programs import has_ended, process_of, running


@pytest.fixture
def server():
    with contextlib.closing(RemoteServer()) as made:
        yield made


@pytest.mark.sandbox
def test_a_killed_worker_costs_one_error_and_its_server_ends_and_starts_again(world, model):
    for_user(world, mock=install(world, allow=list(ACTS)))
    approve(world)
    hang = call("mcp__mock__run", code="os.execvp('sleep', ['sleep', '600'])")
    run = world.start_run(model.script(hang, call("mcp__mock__echo", text="again"), say("Done.")))
    sleeper = process_of(run.pid, "sleep", "600")

    os.kill(process_of(run.pid, "holdfast-mcp"), signal.SIGKILL)

    run.wait(0)
    failed, next_call = model.tool_results
    assert "the MCP server mock: the MCP process ended" in failed and next_call == "echoed again"
    assert has_ended(sleeper)
    assert len(world.audit("exec_start", server="mock")) == len(world.audit("exec_end", server="mock")) == 2


def test_the_session_of_a_killed_worker_is_ended_and_its_restarts_are_bounded(world, model, server):
    server.approve(world)
    server.deletions.clear()
    server.on_call = lambda handler, message: server.released.wait()
    run = world.start_run(model.script(*[call("mcp__desk__one")] * 5, say("Done.")))

    for calls in range(1, 5):
        wait_until(lambda: len(server.got("tools/call")) == calls, "the call")
        worker, = (pid for pid in running(run.pid, "holdfast-mcp") if not has_ended(pid))
        os.kill(worker, signal.SIGKILL)

    run.wait(0)
    assert all("the MCP process ended" in result for result in model.tool_results)
    assert "not started again" in model.tool_results[4]
    assert [headers["Mcp-Session-Id"] for headers in server.deletions] == ["first"] * 4


def test_a_frozen_worker_is_killed_soon_after_its_calls_time_limit(world, model, server):
    server.approve(world, timeout=1)
    waiting = stall(call("mcp__desk__one"))
    run = world.start_run(model.script(waiting, say("Done.")))
    assert waiting.reached.wait(20)
    worker = process_of(run.pid, "holdfast-mcp")

    os.kill(worker, signal.SIGSTOP)
    waiting.release()

    run.wait(0)
    assert "the MCP process did not answer in time" in model.tool_results[0]
    wait_until(lambda: has_ended(worker), "the worker's end")


def test_an_approval_of_a_repositorys_server_records_what_was_shown(world, server):
    for_repository(world, desk={"url": f"{server.origin}/mcp"})
    approve(world, "desk")
    lines = [line for path in world.state.rglob("*.jsonl") for line in path.read_text().splitlines()]
    launch, tools = (json.loads(line) for line in lines if '"once":' in line)
    assert [item["title"] for item in launch["pinned"]] == ["Launch"]
    assert "New tool one" in [item["title"] for item in tools["pinned"]]
    assert launch["once"].startswith("starts it") and ".mcp.json" in launch["warning"]


def test_a_worker_is_confined_and_ends_with_the_run(world, model, server):
    server.approve(world)
    waiting = stall(say("Done."))
    run = world.start_run(model.script(waiting))
    assert waiting.reached.wait(20)
    worker = process_of(run.pid, "holdfast-mcp")

    assert "Seccomp:\t2" in Path(f"/proc/{worker}/status").read_text()

    waiting.release()
    run.wait(0)
    wait_until(lambda: has_ended(worker), "the worker's end")


def test_a_calls_requests_carry_its_origin(world, model, server):
    server.approve(world)
    run = world.run(model.script(call("mcp__desk__one"), say("Done.")), status=0)
    decisions = world.audit("decision")
    made, = (each for each in decisions if each["effects"][0]["kind"] == "mcp")
    request, = (each for each in decisions if each.get("parent") == made["action"])
    assert request["effects"][0]["kind"] == "http" and request["call"] == run.one("tool_call")["call"]


def test_a_confined_worker_reads_a_repositorys_file_in_utf16(world):
    world.write(".mcp.json", '{"mcpServers": {"wide": {"command": "x"}}}'.encode("utf-16"))
    assert "wide  unapproved" in world.holdfast("mcp", "list", status=0).stdout
