"""Audit sinks: what reaches them, what happens when they fail, and that nothing else is contacted."""
import contextlib
import datetime
import json
import os
import re
import shutil
import signal
import socket
import sys

import pytest

from support import call, say, stall, wait_until
from support.collectors import RSYSLOGD, Collector, Journal, Rsyslog, check_otlp, lines_of
from support.pki import make_pki, serving
from support.places import PROGRAM
from support.programs import has_ended, process_of, running
from support.resolver import Resolver
from support.waiting import PATIENCE

needs_rsyslog = pytest.mark.skipif(not RSYSLOGD, reason="rsyslog is not installed")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="strace and the stand-in resolver are Linux's")
BUSY = (503, {}, {})


@pytest.fixture
def keep():
    with contextlib.ExitStack() as stack:
        yield lambda made: stack.enter_context(contextlib.closing(made))


@pytest.fixture
def collector(keep):
    return keep(Collector())


def send_to(world, kind, url, policy=None, **more):
    world.policy({**(policy or {}), "audit": {"sinks": [{"type": kind, "url": str(url), **more}]}}, "user")


def work(world, model, **options):
    """The id and the lines of a run that wrote a file."""
    model.script(call("write_file", path='é "]\\.txt', content="hello\n"), say("Done."))
    run_id = world.run(model, "--mode", "auto", status=0, **options).result["run_id"]
    return run_id, lines_of(world.audit_file(run_id))


def cursors(world):
    return sorted((world.state / "spool").glob("*/*"))


def read_frame(stream):
    """The text of one syslog message, framed by its length."""
    length = b"".join(iter(lambda: stream.read(1) or b" ", b" "))
    return stream.read(int(length)).decode().split(" ", 7)[7]


def fail_once_asked(collector, held, run):
    """The collector has hung so far, which is not yet a failure."""
    wait_until(held.reached.is_set, "the model's request")
    collector.usual = BUSY
    collector.closing.set()
    wait_for_notice(run, "is failing")


def wait_for_notice(run, text):
    wait_until(lambda: any(text in notice["message"] for notice in run.all("notice")), f"a notice with {text}")


@needs_rsyslog
@pytest.mark.parametrize("transport", ["unix", "udp", "tcp"])
def test_rsyslog_stores_every_line_and_its_file_anchors_the_run(world, model, keep, transport):
    server = keep(Rsyslog(world.outside / "rsyslog"))
    send_to(world, "syslog", server.urls[transport], required=transport != "udp")
    run_id, lines = work(world, model)
    expected = [["1", "86", "holdfast", run_id, json.loads(line)["type"], json.loads(line)["ts"], line]
                for line in lines]
    assert server.wait_for(len(lines)) == expected and expected[-1][4] == "seal"
    assert not cursors(world)
    assert "2 seals match" in world.holdfast("report", "verify", "--anchors", server.messages, status=0).stdout


@needs_rsyslog
@needs_linux
@pytest.mark.parametrize("transport", ["udp", "tcp"])
def test_a_named_server_gets_a_long_line_in_parts(world, model, keep, transport):
    server = keep(Rsyslog(world.outside / "rsyslog"))
    resolver = Resolver(world)
    send_to(world, "syslog", server.urls[transport].replace("127.0.0.1", "logs.invalid"))
    files = "".join(f"*** Add File: {'é' * 100}{number}\n+x\n" for number in range(50))
    model.script(call("apply_patch", patch=f"*** Begin Patch\n{files}*** End Patch\n"), say("Done."))
    world.run(model, "--mode", "auto", status=0)
    lines = lines_of(world.audit_file())
    wait_until(lambda: server.wait_for(len(lines))[-1][6] == lines[-1], "the last seal")
    messages = server.wait_for(len(lines))
    assert "".join(message[6] for message in messages) == "".join(lines)
    assert "part" in [message[4] for message in messages] and "logs.invalid" in resolver.names


def test_journald_gets_every_line_with_its_fields(world, model, keep):
    journal = keep(Journal(world.outside / "journal"))
    send_to(world, "journald", journal.path, required=True)
    run_id, lines = work(world, model)
    assert journal.wait_for(len(lines)) == lines
    assert journal.entries[1] == {
        "PRIORITY": "6", "SYSLOG_FACILITY": "10", "SYSLOG_IDENTIFIER": "holdfast", "HOLDFAST_RUN": run_id,
        "HOLDFAST_TYPE": json.loads(lines[1])["type"], "HOLDFAST_OFFSET": str(len(lines[0].encode()) + 1),
        "MESSAGE": lines[1]}


def test_otlp_gets_every_line_in_batches_and_sending_records_nothing(world, model, collector):
    _, plain = work(world, model)
    world.git("clean", "-fd")
    send_to(world, "otlp", collector.url)
    run_id, lines = work(world, model)
    assert collector.lines(run_id) == lines and len(collector.requests) < len(lines) == len(collector.records)
    assert [json.loads(line)["type"] for line in lines] == [json.loads(line)["type"] for line in plain]
    for record, line in zip(collector.records, lines):
        time = datetime.datetime.fromisoformat(json.loads(line)["ts"].replace("Z", "+00:00"))
        assert int(record["timeUnixNano"]) == round(time.timestamp() * 1000) * 10 ** 6


@pytest.mark.parametrize("record", [{"time_unix_nano": "1"}, {"timeUnixNano": 1}, {"body": "text"},
                                    {"severityNumber": "SEVERITY_NUMBER_INFO"}])
def test_the_collector_refuses_what_the_specification_forbids(record):
    with pytest.raises(AssertionError):
        check_otlp({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_a_passing_status_is_retried(world, model, collector, status):
    collector.answers = [(status, {}, {})]
    send_to(world, "otlp", collector.url, required=True)
    run_id, lines = work(world, model)
    assert collector.lines(run_id) == lines and len(collector.requests) == len(collector.stored) + 1


@pytest.mark.parametrize("status", [307, 400, 401, 500])
def test_any_other_status_is_not_retried_and_no_redirect_is_followed(world, model, collector, listener, status):
    collector.answers = [(status, {"Location": listener.url}, {})]
    send_to(world, "otlp", collector.url, required=True)
    assert f"status {status}" in world.run(model, status=3).stderr
    assert len(collector.requests) == 1 and not listener.connections and not model.requests and cursors(world)


def test_retry_after_is_heeded_and_does_not_hold_up_the_exit(world, model, collector):
    collector.answers = [(429, {"Retry-After": "200"}, {})]
    send_to(world, "otlp", collector.url)
    work(world, model)
    assert len(collector.requests) == 1 and cursors(world)


@pytest.mark.parametrize("rejected, status", [("1", 3), (1, 3), ("0", 0)])
def test_a_partial_success_is_not_sent_again_and_counts_as_failing(world, model, collector, rejected, status):
    collector.answers = [(200, {}, {"partialSuccess": {"rejectedLogRecords": rejected, "errorMessage": "note"}})]
    send_to(world, "otlp", collector.url, required=True)
    run = world.run(model.script(say("Done.")), status=status)
    assert ("rejected 1 of 1 records" in run.stderr) == bool(status)
    assert collector.lines(run.result["run_id"]) == lines_of(world.audit_file())


def test_tls_is_verified_and_the_header_is_a_masked_secret(world, model, keep):
    pki = make_pki(world.outside)
    collector = keep(Collector(serving(pki, "right")))
    send_to(world, "otlp", collector.url, required=True, headerVariable="LOGS_KEY")
    world.commit({"notes": "the token is CANARY-token"})
    secret, trusted = {"LOGS_KEY": "Bearer CANARY-token"}, {"SSL_CERT_FILE": pki / "ca.pem"}
    assert "certificate" in world.run(model, env=secret, status=3).stderr
    assert "LOGS_KEY is not set" in world.run(model, env=trusted, status=3).stderr
    assert not collector.requests

    world.run(model.script(call("read_file", path="notes"), say("Done.")), env={**secret, **trusted}, status=0)
    assert {headers["Authorization"] for headers, _ in collector.requests} == {"Bearer CANARY-token"}
    assert model.saw("the token is [masked:LOGS_KEY") and not model.saw("CANARY")
    assert not [path for path in world.state.rglob("*") if path.is_file() and b"CANARY" in path.read_bytes()]
    world.configure({"variables": ["LOGS_KEY"]})
    assert "commands may not see" in world.run(model, env={**secret, **trusted}, status=2).stderr


def test_a_later_run_delivers_what_was_left_and_nothing_twice(world, model, collector):
    collector.answers, collector.usual = [Collector.TAKEN], (None, {}, {})
    send_to(world, "otlp", collector.url, required=True)
    held = stall(say("Done."))
    first = world.start_run(model.script(held))
    fail_once_asked(collector, held, first)
    first.signal(signal.SIGKILL)
    first.wait(-signal.SIGKILL)
    held.release()
    [cursor] = cursors(world)
    earlier = lines_of(world.audit_file())
    assert json.loads(cursor.read_text()) == {"format": 1, "offset": len(earlier[0].encode()) + 1}
    assert json.loads(world.holdfast("trust", "--json", status=0).stdout)["sinks"][0]["waiting_runs"] == 1

    collector.usual = Collector.TAKEN
    run_id, lines = work(world, model)
    assert (collector.lines(cursor.name), collector.lines(run_id), cursors(world)) == (earlier, lines, [])


@pytest.mark.parametrize("cursor, delivered", [("rubbish", True), ('{"format":2,"offset":0}', False)])
def test_a_damaged_cursor_starts_again_and_a_later_format_is_left(world, model, keep, cursor, delivered):
    send_to(world, "journald", world.outside / "journal")
    _, earlier = work(world, model)
    cursors(world)[0].write_text(cursor)
    journal = keep(Journal(world.outside / "journal"))
    _, lines = work(world, model)
    expected = lines + earlier * delivered
    assert sorted(journal.wait_for(len(expected))) == sorted(expected) and bool(cursors(world)) != delivered


def test_a_live_run_is_not_delivered_by_another(world, new_model, collector):
    collector.answers = [(400, {}, {})]
    send_to(world, "otlp", collector.url)
    live = world.start_run(new_model().script(stall()))
    wait_for_notice(live, "status 400")
    run_id, lines = work(world, new_model())
    assert len(collector.records) == len(lines) == len(collector.lines(run_id))


def test_a_sink_that_takes_nothing_blocks_neither_the_run_nor_its_exit(world, model, collector, keep):
    collector.usual = (None, {}, {})
    deaf = keep(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    deaf.bind(str(world.outside / "deaf"))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as filler, contextlib.suppress(OSError):
        filler.setblocking(False)
        filler.connect(deaf.getsockname())
        while True:
            filler.send(b"x")
    world.policy({"audit": {"sinks": [{"type": "otlp", "url": collector.url},
                                      {"type": "journald", "url": deaf.getsockname()}]}}, "user")
    work(world, model)
    assert collector.requests and cursors(world)


@pytest.mark.parametrize("kind", ["syslog", "journald"])
def test_a_required_sink_that_is_down_stops_the_start(world, model, kind):
    send_to(world, kind, world.outside / "absent", required=True)
    run = world.run(model, status=3)
    assert "did not take the first record" in run.stderr and not model.requests
    assert run.one("policy_violation")["kind"] == "start"
    send_to(world, kind, world.outside / "absent")
    work(world, model)


@pytest.mark.parametrize("required, recovers, written", [(True, False, False), (True, True, True),
                                                         (False, False, True)])
def test_actions_are_refused_while_a_required_sink_is_failing(world, model, collector, required, recovers, written):
    collector.answers, collector.usual = [Collector.TAKEN] * required, (None, {}, {})
    send_to(world, "otlp", collector.url, required=required)
    held = stall(call("write_file", path="note.txt", content="x"))
    run = world.start_run(model.script(held, say("Done.")), "--mode", "auto")
    fail_once_asked(collector, held, run)
    if recovers:
        collector.usual = Collector.TAKEN
        wait_for_notice(run, "works again")
    held.release()
    run.wait(0 if written else 3)
    assert world.exists("note.txt") == written
    assert any(record["rule"].startswith("audit.sinks") for record in world.audit("decision")) != written


@needs_linux
@pytest.mark.parametrize("catches_up", [True, False])
def test_a_dead_worker_loses_no_record_and_stops_actions_until_another_catches_up(world, model, collector, catches_up):
    collector.answers, collector.usual = [Collector.TAKEN], (None, {}, {})
    send_to(world, "otlp", collector.url, required=True)
    held = stall(call("write_file", path="note.txt", content="x"))
    run = world.start_run(model.script(held, say("Done.")), "--mode", "auto")
    wait_until(lambda: held.reached.is_set() and len(collector.requests) == 2, "a batch that hangs")
    if catches_up:
        collector.usual = Collector.TAKEN
    os.kill(process_of(run.process.pid, "holdfast-sinks"), signal.SIGKILL)
    wait_for_notice(run, "the sinks process ended")
    wait_until(lambda: len(collector.requests) > 2, "a new worker's batch")
    second = process_of(run.process.pid, "holdfast-sinks")
    if catches_up:
        wait_for_notice(run, "has resumed")
    held.release()
    run.wait(0 if catches_up else 3)
    wait_until(lambda: has_ended(second), "the worker's end")
    assert world.exists("note.txt") == catches_up
    log = world.audit_file()
    if not catches_up:
        collector.usual = Collector.TAKEN
        world.run(model.script(say("Done.")), status=0)
    assert collector.lines(log.stem) == lines_of(log) and not cursors(world)


def test_a_socket_that_appears_during_the_run_is_reached(world, model, keep):
    send_to(world, "journald", world.outside / "journal")
    held = stall(say("Done."))
    run = world.start_run(model.script(held))
    wait_for_notice(run, "is failing")
    journal = keep(Journal(world.outside / "journal"))
    journal.wait_for(1)
    held.release()
    run.wait(0)
    lines = lines_of(world.audit_file())
    assert journal.wait_for(len(lines)) == lines


@needs_linux
def test_no_worker_runs_without_a_sink(world, model):
    held = stall(say("Done."))
    run = world.start_run(model.script(held))
    wait_until(held.reached.is_set, "the model's request")
    assert not running(run.process.pid, "holdfast-sinks")
    held.release()
    run.wait(0)


@pytest.mark.sandbox
def test_local_sinks_work_under_network_off(world, collector, keep):
    journal = keep(Journal(world.outside / "journal"))
    sinks = [{"type": "otlp", "url": collector.url, "required": True},
             {"type": "journald", "url": str(journal.path), "required": True}]
    world.policy({"network": "off", "audit": {"sinks": sinks * 2}}, "user")
    world.exec("true", status=0)
    lines = lines_of(world.audit_file())
    assert collector.lines(world.audit_file().stem) == journal.wait_for(len(lines)) == lines


def test_a_tcp_server_that_hangs_up_is_dialled_again(world, model, keep):
    server = keep(socket.create_server(("127.0.0.1", 0)))
    server.settimeout(PATIENCE)
    send_to(world, "syslog", f"tcp://127.0.0.1:{server.getsockname()[1]}")
    held = stall(say("Done."))
    run = world.start_run(model.script(held))
    with server.accept()[0] as first, first.makefile("rb") as stream:
        wait_until(held.reached.is_set, "the model's request")
        before = lines_of(world.audit_file())
        assert [read_frame(stream) for _ in before] == before
    held.release()
    run.wait(0)
    with server.accept()[0] as second, second.makefile("rb") as stream:
        after = lines_of(world.audit_file())[len(before):]
        assert [read_frame(stream) for _ in after] == after


def test_the_screen_shows_a_failing_sink_or_does_not_start(world, model, terminal):
    send_to(world, "journald", world.outside / "absent")
    terminal(*model.flags, size=(250, 40)).wait_for("is failing")
    send_to(world, "journald", world.outside / "absent", required=True)
    screen = terminal(*model.flags)
    assert screen.wait_for_exit() == 3 and b"did not take the first record" in screen.output


@needs_linux
@pytest.mark.sandbox
def test_network_off_keeps_records_from_another_machine(world, model, collector):
    resolver = Resolver(world)
    remote = collector.url.replace("127.0.0.1", "logs.invalid")
    send_to(world, "otlp", remote, {"network": "off"}, required=True)
    assert "puts out of reach" in world.exec("echo x > ran").stderr and not world.exists("ran")
    send_to(world, "otlp", remote, {"network": "off"})
    assert "network: off" in world.exec("echo x > ran", "--mode", "auto", status=0).stderr and world.exists("ran")
    assert "blocked by network: off" in " ".join(world.holdfast("trust", status=0).stdout.split())
    assert not collector.requests and "logs.invalid" not in resolver.names

    send_to(world, "otlp", remote, {"network": "endpoint-only"})
    run_id, lines = work(world, model)
    assert collector.lines(run_id) == lines


def test_trust_lists_a_sink_without_its_query_and_sends_nothing(world, collector):
    send_to(world, "otlp", collector.url + "?token=CANARY", required=True)
    assert json.loads(world.holdfast("trust", "--json", status=0).stdout)["sinks"] == [{
        "type": "otlp", "destination": collector.url, "layer": "user", "required": True, "local": True,
        "blocked": False, "waiting_runs": 0}]
    assert not collector.requests


@pytest.mark.parametrize("sink, cause", [
    ({"type": "syslog", "url": "udp://logs.invalid", "required": True}, "needs tcp://"),
    ({"type": "syslog", "url": "logs.invalid:514"}, "tcp://HOST:PORT"),
    ({"type": "journald", "url": "tcp://logs.invalid"}, "absolute path"),
    ({"type": "otlp", "url": "http://logs.invalid", "headerVariable": "KEY"}, "use https"),
    ({"type": "otlp", "url": "https://logs.invalid", "headerVariable": "Bearer x"}, "not its value"),
    ({"type": "otlp", "url": "https://logs.invalid", "headerVariable": "KEY", "header": "A: b\r\nC"}, "name alone"),
])
def test_a_sink_that_cannot_work_is_an_invalid_policy(world, sink, cause):
    file = world.policy({"audit": {"sinks": [sink]}}, "flag")
    assert cause in world.holdfast("policy", "check", file, status=5).stderr


@needs_linux
def test_without_sinks_only_the_model_is_contacted(world, model, collector):
    def connections():
        """Counted, since the gate lets no tracer read the addresses in its memory."""
        trace = world.outside / "trace"
        world.holdfast("-ff", "-o", trace, "--trace=socket,socketpair,connect,sendto,sendmsg,sendmmsg", PROGRAM, "run",
                       *model.script(say("Done.")).flags, "Go.", status=0,
                       program=shutil.which("strace"), env={"ASAN_OPTIONS": "detect_leaks=0"})
        calls = []
        for file in world.outside.glob("trace.*"):
            text = file.read_text()
            # Descriptors travel by sendmsg, which can name an address only on a socket that is not a stream.
            if all("SOCK_STREAM" in each for each in re.findall(r"^socket.*", text, re.MULTILINE)):
                text = re.sub(r"^sendmsg\((?!.*MSG_FASTOPEN).*", "", text, flags=re.MULTILINE)
            calls += re.findall(r"^(?:connect|send\w+)\(.*", text, re.MULTILINE)
            file.unlink()
        assert all(each.startswith("connect") or ", NULL, 0)" in each for each in calls), "a send names an address"
        return sum(each.startswith("connect") for each in calls)

    assert connections() == len(model.requests) == 1
    send_to(world, "otlp", collector.url)
    assert connections() == 1 + len(collector.requests) > 1
