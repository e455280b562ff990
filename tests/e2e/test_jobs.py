"""Background jobs and published ports. Every server here is the test's own, on loopback."""
import os
import pathlib
import signal
import socket
import uuid

import pytest

from support import call, say, stall, wait_until

pytestmark = pytest.mark.sandbox

ECHO = """import socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("listening", flush=True)
while True:
    with server.accept()[0] as client:
        client.sendall(b"echo " + client.recv(100))
"""
CLIENT = """import socket, sys
client = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
client.sendall(b"ping\\r\\n\\r\\n")
print(client.recv(100), flush=True)
"""


def start(command, **more):
    return call("shell", command=command, background=True, **more)


def output(job=1, **more):
    return call("job", id=job, action="output", **more)


def after(preparation, step):
    """The step, once the test has done something."""
    def play(request):
        preparation()
        return step
    return play


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def ask(port):
    """b"" if the sandbox's side does not answer."""
    with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
        try:
            client.sendall(b"ping")
            return client.recv(100)
        except ConnectionError:
            return b""


def alive(mark):
    def holds(path):
        try:
            return mark.encode() in path.read_bytes()
        except OSError:
            return False
    return any(map(holds, pathlib.Path("/proc").glob("[0-9]*/cmdline")))


def play(world, model, *steps, flags=(), status=0):
    model.script(*steps, say("Done."))
    return world.run(model, "--mode", "auto", *flags, status=status)


def make_large(world, folder):
    """An ignored folder that a job shares, since it has too many files to copy."""
    world.commit({".gitignore": f"{folder}/\n"})
    for number in range(1001):
        world.write(f"{folder}/many/{number}", "")


def mirrored(world, name):
    """That file in the mirror of the only job, if it is there."""
    return next(world.state.glob(f"*/*/mirror-*/copy/{name}"), None)


def test_a_job_is_started_reached_read_and_stopped_with_no_network(world, model):
    world.commit({"echo.py": ECHO, "client.py": CLIENT})
    world.policy({"network": "endpoint-only"})

    run = play(world, model, start("python3 echo.py 4000"), output(wait_s=1),
               call("shell", command="until python3 client.py 4000; do sleep 0.1; done"),
               call("job", id=1, action="stop"), call("shell", command="python3 client.py 4000"), output(7))

    started, read, reached, stopped, refused, unknown = model.tool_results
    assert "job 1 is running" in started and (started + read).count("listening") == 1
    assert "echo ping" in reached and "job 1 was stopped" in stopped and "refused" in refused
    assert "there is no job 7" in unknown
    assert run.one("exec_start", job=1)["access"] == "overlay"
    assert world.audit("exec_end", job=1)[0]["outcome"] == "stopped"


def test_a_job_sees_later_edits_and_the_model_hears_of_its_end_once(world, model):
    model.script(start("until cat later.txt 2>/dev/null; do sleep 0.05; done; exit 3"),
                 call("write_file", path="later.txt", content="fresh"),
                 after(lambda: wait_until(lambda: world.audit("exec_end", job=1)), call("list_files")),
                 call("list_files"), output(), say("Done."))

    world.run(model, "--mode", "auto", status=0)

    assert "".join(model.tool_results[:4]).count("[Holdfast: job 1 ended with exit code 3") == 1
    assert "fresh" in model.tool_results[4]


def test_a_port_asks_even_in_auto(world, model):
    run = play(world, model, start("true", publish=[4000]), status=3)

    assert "--publish" in model.tool_results[0] and not run.all("exec_start")


def test_a_stored_config_that_names_folders_still_works(world, model):
    world.configure({"jobFolders": ["out"]})

    run = play(world, model, start("echo up; sleep 600"))

    assert "job 1 is running" in model.tool_results[0] and not run.all("approval_request")


@pytest.mark.parametrize("arguments, words", [
    ({"publish": [70000]}, "from 1 to 65535"), ({"publish": [1.5]}, "from 1 to 65535"),
    ({"publish": [4000], "background": False}, "needs background")])
def test_bad_arguments_are_explained(world, model, arguments, words):
    world.commit({"a.txt": "a"})

    play(world, model, call("shell", **{"command": "true", "background": True, **arguments}))

    assert words in model.tool_results[0]


@pytest.mark.parametrize("name, stopped", [("big/.env", True), ("big/.env.local", True), ("big/plain.txt", False)])
def test_a_secret_saved_in_a_shared_folder_stops_a_job_which_loses_its_output_and_changes(world, model, name, stopped):
    make_large(world, "big")
    world.write("big/.env", "old secret")

    def save():
        world.write("big/saving", "swordfish")
        os.replace(world.path("big/saving"), world.path(name))
        world.write("saved", "")

    play(world, model,
         start(f"cat big/.env; touch made; until test -e saved; do sleep 0.02; done; cat {name}; sleep 600"),
         after(save, output(wait_s=30)), after(lambda: stopped or wait_until(lambda: mirrored(world, "saved")),
                                               output(wait_s=0 if stopped else 1)))

    assert not model.saw("old secret") and not (stopped and model.saw("swordfish"))
    assert (f"protected path {name}" in model.tool_results[1]) == stopped
    assert world.exists("made") != stopped


@pytest.mark.parametrize("name, exposed", [("big/.env", True), (".git/.env.local", True), ("big/plain.txt", False)])
def test_what_an_exposed_job_printed_is_not_quoted_in_advice(world, model, name, exposed):
    make_large(world, "big")

    def save():
        world.write(name, "swordfish")
        world.write("saved", "")
        wait_until(lambda: world.audit("exec_end", job=1))

    play(world, model, start(f"echo up; until test -e saved; do sleep 0.01; done; ls /$(cat {name})"),
         after(save, output()))

    assert model.saw("/swordfish is outside") != exposed
    assert [each["path"] for each in world.audit("refusal")] == ([name] if exposed else [])


def test_jobs_are_capped_in_number_and_in_output(world, model):
    flood = start("head -c 50000000 /dev/zero | tr '\\0' x; echo; echo last")
    ended = after(lambda: wait_until(lambda: world.audit("exec_end", job=1)), output())

    play(world, model, flood, ended, *[start("echo up; sleep 600")] * 9)

    assert "last" in "".join(model.tool_results[:2]) and max(map(len, model.tool_results)) < 40000
    assert "job 9 is running" in model.tool_results[-2] and "stop one first" in model.tool_results[-1]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_ends_with_holdfast(world, model, number):
    mark = uuid.uuid4().hex
    pause = stall()
    model.script(start(f"setsid sh -c 'sleep 600; : {mark}' & echo up; wait"), pause)
    run = world.start_run(model, "--mode", "auto")
    wait_until(lambda: pause.reached.is_set() and alive(mark))

    run.signal(number)

    wait_until(lambda: not alive(mark), "the job's end")


def test_a_job_reaches_a_named_port_of_the_host_with_plain_tcp(world, model, listener, new_listener):
    unnamed = new_listener(b"")
    world.commit({"client.py": CLIENT})

    run = play(world, model, start(f"python3 client.py {unnamed.port}; python3 client.py {listener.port}"),
               after(lambda: wait_until(lambda: world.audit("exec_end", job=1)), output()),
               flags=["--allow-host", f"127.0.0.1:{listener.port}"])

    assert model.saw("200 OK") and not unnamed.connections
    assert run.one("egress", port=listener.port)["bytes_sent"] == 8


@pytest.mark.parametrize("way", ["flag", "config"])
def test_a_named_port_is_published_on_loopback_alone_and_counted(world, model, way):
    port = free_port()
    world.commit({"echo.py": ECHO})
    world.configure({"publish": [port] if way == "config" else []})
    pause = stall(say("Done."))
    model.script(start(f"python3 echo.py {port}", publish=[port]), pause)
    run = world.start_run(model, "--mode", "auto", *(["--publish", str(port)] if way == "flag" else []))
    wait_until(pause.reached.is_set)

    assert wait_until(lambda: ask(port)) == b"echo ping"
    rows = [line.split() for line in pathlib.Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")] == [f"0100007F:{port:04X}"]
    pause.release()
    run.wait(0)

    [visit] = world.audit("egress", inbound=True, outcome="done")
    assert (visit["port"], visit["bytes_sent"], visit["bytes_received"]) == (port, 9, 4)


@pytest.mark.parametrize("rules", [{"network": "endpoint-only"}, {"hosts": {"deny": ["localhost"]}}])
def test_policy_beats_the_flag(world, rules):
    port = str(free_port())
    world.exec("true", "--publish", port, status=0)
    world.policy(rules)

    assert "publishing a port" in world.exec("true", "--publish", port, status=3).stderr


def test_a_port_that_cannot_be_published_is_explained(world, listener):
    assert "in use" in world.exec("true", "--publish", str(listener.port), status=1).stderr
    assert "from 1 to 65535" in world.exec("true", "--publish", "http", status=2).stderr


def test_a_job_and_its_connections_survive_an_interrupt_until_the_menu_stops_it(world, model, terminal, listener):
    port = free_port()
    world.commit({"echo.py": ECHO, "hold.py": f"""import os, socket, time
client = socket.create_connection(("127.0.0.1", {listener.port}))
client.sendall(b"before")
while not os.path.exists("go"):
    time.sleep(0.02)
client.sendall(b"after")
"""})
    model.script(start(f"python3 hold.py & python3 echo.py {port}", publish=[port]),
                 output(wait_s=600), say("Heard."))
    screen = terminal(*model.flags, "--mode", "auto", "--allow-host", f"127.0.0.1:{listener.port}")
    screen.wait_for("Ask anything")
    screen.send("serve")
    screen.wait_for(f"publish a port on 127.0.0.1:{port}")
    screen.answer("y")
    listener.wait_for(b"before")
    model.wait_for_requests(2)
    wait_until(lambda: world.audit("tool_call", tool="job"))

    screen.keys("Escape")
    screen.wait_for("Ready · 1 job")
    world.write("go", "")
    listener.wait_for(b"beforeafter")
    assert wait_until(lambda: ask(port)) == b"echo ping"

    screen.send("/jobs")
    screen.wait_for("Type to narrow", "stops it")
    screen.keys("Enter")
    screen.wait_for_absence("· 1 job")
    with pytest.raises(ConnectionRefusedError):
        ask(port)
    screen.send("and now?")
    screen.wait_for("Heard.")
    assert model.saw("job 1 was stopped by the person")


@pytest.mark.parametrize("sandbox", ["direct", "reduced"])
def test_in_direct_mode_a_job_writes_as_a_command_does_and_that_is_recorded(world, model, sandbox):
    world.commit({"out/kept": "kept", "docs/LICENSE": "kept"})
    world.policy({"paths": {"readOnly": ["docs/LICENSE"]}})
    world.configure({"sandbox": sandbox})

    run = play(world, model, start("for f in docs/LICENSE .git/made out/made; do echo job > $f; done; sleep 600"),
               after(lambda: wait_until(lambda: world.exists("out/made")), output()))

    assert (world.read("docs/LICENSE"), world.exists(".git/made")) == ("kept", False)
    assert [each["path"] for each in run.all("file_change", direct=True)] == ["out/made"]


def test_in_direct_mode_a_job_asks_before_it_runs_and_writes_nothing_in_plan(world, model):
    world.configure({"sandbox": "direct"})
    model.script(start("touch made"), say("Done."), start("touch made"),
                 after(lambda: wait_until(lambda: world.audit("exec_end", job=1)), say("Done.")))

    assert not world.run(model, "--mode", "review", status=3).all("exec_start")
    assert world.run(model, "--mode", "plan").one("exec_start")["access"] == "read_only"
    assert not world.exists("made")


def test_a_sandbox_with_no_proxy_does_not_claim_one(world, model):
    model.script(call("shell", command="true"), say("Done."))
    assert world.run(model, "--mode", "auto", status=0).one("exec_start")["network"] == "proxy"
    world.configure({"sandbox": "reduced"})
    model.script(call("shell", command="true"), say("Done."), call("shell", command="true"), say("Done."))

    assert world.run(model, "--mode", "ask", status=3).one("approval_request")["sandbox"]["network"] == "none"
    assert world.run(model, "--mode", "auto").one("exec_start")["network"] == "none"


@pytest.mark.parametrize("denied", [False, True])
def test_an_ended_jobs_output_reaches_the_agents_process_only_in_a_job_call(world, model, denied):
    if denied:
        world.policy({"tools": {"deny": ["job"]}}, "user")
    model.script(start("until test -e go; do sleep 0.05; done; head -c 25000 /dev/zero | tr '\\0' x"),
                 call("write_file", path="go", content=""),
                 after(lambda: wait_until(lambda: world.audit("exec_end", job=1)), output()), say("Done."))

    run = world.run(model, "--mode", "auto")

    assert ("x" * 100 in model.tool_results[2]) != denied
    assert (run.one("turn_end")["delivered_bytes"] < 25000) == denied
