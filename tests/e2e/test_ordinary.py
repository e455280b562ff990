"""Everyday work with real tools: it succeeds, asks no more than it should, and is as good outside once landed."""
import http.server
import io
import json
import os
import shutil
import socketserver
import ssl
import subprocess
import tarfile

import pytest

from support import call, say
from support.listener import LoopbackServer
from support.pki import make_pki, serving
from support.places import PROGRAM

pytestmark = pytest.mark.sandbox

SLOW = 120
AUTO = ("--mode", "auto")


def inside(world, script, *flags, status=0, **options):
    """Without flags the mode is `review`, with nobody to answer: a question fails the test."""
    return world.exec("set -e; " + script, *flags, status=status, timeout=SLOW, **options).stdout


def outside(world, script, cwd="."):
    done = subprocess.run(["sh", "-ec", script], cwd=world.path(cwd), env=world.env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_cmake_builds_unasked_and_nothing_is_rebuilt_after_landing(world, generator):
    world.commit({".gitignore": "build/\n", "word.h": '#define WORD "one"\n',
                  "main.c": '#include <stdio.h>\n#include "word.h"\nint main(void) { puts(WORD); }\n',
                  "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_executable(p main.c)\n"})
    assert "Building" in inside(world, f"cmake -B build -G '{generator}'; cmake --build build")
    for run in (inside, outside, inside):
        output = run(world, "cmake --build build; build/p")
        assert output.endswith("one\n") and not any(word in output for word in ("Building", "Linking", "Configuring"))
    world.write("word.h", '#define WORD "two"\n')
    assert inside(world, "cmake --build build; build/p").endswith("two\n")
    assert "Building" not in outside(world, "cmake --build build")


def test_make_finds_its_output_up_to_date_inside_and_outside(world):
    world.commit({".gitignore": "*.out\n", "a.in": "text",
                  "Makefile": "c.out: b.out\n\tcp $< $@\nb.out: a.in\n\tcp $< $@\n"})
    inside(world, "make -q", status=1)
    inside(world, "make")
    inside(world, "make -q")
    outside(world, "make -q")


def test_a_python_venv_runs_pytest_and_multiprocessing(world):
    world.commit({".gitignore": ".venv/\n__pycache__/\n.pytest_cache/\n", "test_pool.py": """
import multiprocessing, pytest
@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_pool(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
"""})
    inside(world, "/usr/bin/python3 -m venv --system-site-packages .venv")
    assert "2 passed" in inside(world, ". .venv/bin/activate; python -m pytest -q")
    assert str(world.path(".venv")) in outside(world, ".venv/bin/pip --version")
    assert world.git("status", "--short") == ""


def test_git_gc_asks_nothing(world):
    world.commit({"a": "1"})
    assert inside(world, "git gc -q; git fsck; git log --format=%s", *AUTO) == "Set up\n" * 2
    assert world.git("fsck") == "" and not world.audit("approval_request")


def test_cargo_builds_unasked_and_stays_fresh(world):
    world.commit({"Cargo.toml": '[package]\nname = "p"\nversion = "0.1.0"\n', ".gitignore": "/target\nCargo.lock\n",
                  "src/main.rs": 'fn main() { println!("one"); }\n'})
    build = "cargo run --offline 2>&1"
    assert "Compiling" in inside(world, build)
    for run in (inside, outside):
        output = run(world, build)
        assert output.endswith("one\n") and "Compiling" not in output
    world.write("src/main.rs", 'fn main() { println!("two"); }\n')
    output = inside(world, build)
    assert output.endswith("two\n") and "warning" not in output


def package(version):
    packed = io.BytesIO()
    manifest = {"name": "greet", "version": version, "bin": {"greet": "greet.js"}}
    files = {"package.json": json.dumps(manifest), "greet.js": f"#!/usr/bin/env node\nconsole.log('{version}')\n",
             ".travis.yml": version, ".github/workflows/ci.yml": version, "test/.env": version}
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return manifest, packed.getvalue()


class Registry(http.server.BaseHTTPRequestHandler):
    """A company proxy that plays both a registry and the second host to which that sends downloads."""

    def do_CONNECT(self):
        self.server.hosts.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def do_GET(self):
        if self.headers["Host"].startswith("files.invalid"):
            self.answer(200, package(self.path.removesuffix(".tgz").rsplit("-", 1)[1])[1])
        elif self.path.endswith(".tgz"):
            self.answer(302, b"", Location="http://files.invalid" + self.path)
        else:
            versions = {each: {**package(each)[0], "dist": {"tarball": f"http://registry.invalid/greet-{each}.tgz"}}
                        for each in ("1.0.0", "2.0.0")}
            self.answer(200, json.dumps({"name": "greet", "versions": versions}).encode())

    def answer(self, code, body, **headers):
        self.send_response(code)
        for name, value in {**headers, "Content-Length": len(body), "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def registry(world):
    server = LoopbackServer(Registry)
    server.hosts = []
    world.env.update(http_proxy=server.origin, https_proxy=server.origin, no_proxy="127.0.0.1")
    yield server
    server.close()


def test_npm_installs_and_upgrades_and_a_second_host_is_named_and_granted_alone(world, registry):
    world.commit({"package.json": "{}", ".gitignore": "node_modules/\n"})
    install = ("npm install --registry http://registry.invalid --no-audit --no-fund --no-update-notifier "
               "--fetch-retries 0 greet@")
    first, second = ("--allow-host", "registry.invalid:80"), ("--allow-host", "files.invalid:80")
    refused = world.exec(install + "1.0.0", *AUTO, *first, timeout=SLOW)
    assert refused.status != 0 and "--allow-host files.invalid" in refused.stderr
    assert set(registry.hosts) == {"registry.invalid:80"}
    # An upgrade first renames the old version's folder.
    for version in ("1.0.0", "2.0.0"):
        inside(world, install + version, *AUTO, *first, *second)
        assert outside(world, "node_modules/.bin/greet") == version + "\n"
        assert world.path("node_modules/greet/.travis.yml").read_text() == version
    assert world.git("status", "--short") == " M package.json\n?? package-lock.json\n"


@pytest.fixture(params=["top", "subfolder", "worktree", "submodule"])
def checkout(request, world):
    """Where to work. It has `dir/a` and `note`, and a branch `side` that is one commit off to the side."""
    place = {"top": ".", "subfolder": "sub", "worktree": world.outside / "tree", "submodule": "module"}[request.param]
    if request.param == "worktree":
        world.git("worktree", "add", "--quiet", "-b", "work", str(place))
    if request.param == "submodule":
        world.git("clone", "--quiet", ".", str(world.outside / "origin"))
        world.git("-c", "protocol.file.allow=always", "submodule", "add", str(world.outside / "origin"), place)
        world.commit()
    world.path(place).mkdir(exist_ok=True)
    outside(world, "mkdir dir; echo a >dir/a; echo one >note; git add -A; git commit -m Base; git checkout -b side; "
                   "echo side >side; git add -A; git commit -m Side; git checkout -", place)
    return place


def test_git_commits_stashes_rebases_and_moves_a_folder(world, checkout):
    def step(script):
        status = "git status --short --branch --ignored"
        assert inside(world, f"({script}) >&2; {status}", *AUTO, cwd=checkout) == outside(world, status, checkout)

    assert inside(world, "touch note; git status --short", *AUTO, cwd=checkout) == ""
    assert inside(world, "git status --short; git diff", cwd=checkout) == ""
    step("git mv dir new; echo b >b; git add -A; git commit -m Move")
    step("echo two >note; git stash")
    assert outside(world, "cat note", checkout) == "one\n"
    step("git rebase side")
    step("git stash pop")
    assert outside(world, "git log -3 --format='%s %an %ce'; cat note new/a; ls", checkout).splitlines() == [
        *(f"{subject} Test test@example.invalid" for subject in ("Move", "Side", "Base")),
        "two", "a", "b", "new", "note", "side"]
    assert outside(world, "git fsck --no-dangling; git status --short", checkout) == " M note\n"


def test_a_rebase_with_a_conflict_is_continued_by_a_later_command(world):
    world.commit({"note": "base\n"})
    outside(world, "git checkout -b side; echo side >note; git commit -am Side; git checkout -; "
                   "echo main >note; git commit -am Main; git pack-refs --all")
    inside(world, "git rebase side", *AUTO, status=1)
    inside(world, "echo both >note; git add note; git rebase --continue; git branch -d side", *AUTO)
    assert world.git("log", "-2", "--format=%s") == "Main\nSide\n" and world.git("branch") == "* main\n"


def test_looking_at_a_repository_asks_nothing_and_shows_what_it_does_outside(world):
    world.write(world.home / ".gitconfig", world.read(world.home / ".gitconfig") + "[core]\nautocrlf = input\n")
    world.commit({"dos": "a\r\n", "touched": "same"})
    for name in ("dos", "touched"):
        world.write(name, world.read(name))
    world.write("new", "")
    look = "git status --short; git diff --stat; git log --format=%s"
    assert inside(world, look) == outside(world, look) == "?? new\nSet up\nSet up\n"


def test_git_add_leaves_out_a_hidden_file_without_failing(world):
    world.write(".env", "swordfish")
    inside(world, "echo a >a; git add -A; git commit -m Add", *AUTO)
    assert world.git("ls-files") == "a\n" and world.read(".env") == "swordfish"


def test_a_test_server_on_loopback_works_with_the_network_off(world):
    world.policy({"network": "off"}, "user")
    world.write("serve.py", "import socket\nserver = socket.create_server(('localhost', 0))\n"
                            "socket.create_connection(server.getsockname()).send(b'hi')\n"
                            "print(server.accept()[0].recv(2))")
    assert inside(world, "/usr/bin/python3 serve.py") == "b'hi'\n"


def test_commands_run_on_a_system_without_bash(world):
    without = ("--dev-bind", "/", "/", "--ro-bind", "/dev/null", os.path.realpath(shutil.which("bash")))
    run = world.holdfast(*without, PROGRAM, "exec", "--", "sh", "-c", "bash -c : || echo none",
                         program="bwrap", status=0)
    assert run.stdout == "none\n"


def test_a_toolchain_that_a_variable_names_is_there(world):
    world.write(world.outside / "jdk/bin/java", "#!/bin/sh\necho 21\n", 0o755)
    world.write(world.outside / "notes", "private")
    assert inside(world, "$JAVA_HOME/bin/java", env={"JAVA_HOME": world.outside / "jdk"}) == "21\n"
    inside(world, "cat $JAVA_HOME/notes", env={"JAVA_HOME": world.outside}, status=1)


class Hello(socketserver.StreamRequestHandler):
    def handle(self):
        try:
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\nhello\n")
        except ssl.SSLError:
            pass


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"])
def test_a_company_authority_reaches_commands_and_its_keys_do_not(world, variable):
    pki = make_pki(world.outside)
    outside(world, f"openssl rehash {pki}")
    server = LoopbackServer(Hello, tls=serving(pki, "right"))
    grant = ("--allow-host", f"127.0.0.1:{server.port}")
    clients = [f"/usr/bin/python3 -c \"import urllib.request as u; print(u.urlopen('{server.origin}').read())\""]
    if variable != "SSL_CERT_DIR":
        clients += [f"curl -fsS {server.origin}",
                    f"node -e \"https.get('{server.origin}', r => r.pipe(process.stdout))\""]
    env = {variable: pki if variable == "SSL_CERT_DIR" else pki / "ca.pem"}
    try:
        assert inside(world, "; ".join(clients), *grant, env=env).count("hello") == len(clients)
        assert "CERTIFICATE_VERIFY_FAILED" in world.exec(clients[0], *grant, status=1).stderr
    finally:
        server.close()
    inside(world, f"cat {pki}/ca.key", env=env, status=1)


def test_a_bundle_that_holds_a_private_key_is_not_shown(world):
    pki = make_pki(world.outside)
    both = world.write(pki / "both.pem", world.read(pki / "ca.pem") + world.read(pki / "ca.key"))
    assert "CERTIFICATE" in inside(world, "cat $SSL_CERT_FILE", env={"SSL_CERT_FILE": pki / "ca.pem"})
    assert inside(world, "cat $SSL_CERT_FILE", env={"SSL_CERT_FILE": both}, status=1) == ""


@pytest.mark.parametrize("command, words", [
    ("cat {outside}/sdk", ["{outside}/sdk is outside the workspace", "readablePaths"]),
    ("touch /usr/new", ["Writing to /usr/new was blocked", "no grant"]),
    ("cat .env", [".env was blocked", '"hide"']),
    ("/usr/bin/python3 -c \"open('vault')\"", ["vault was blocked by the user policy", "no grant"]),
], ids=["outside", "read-only", "hidden", "denied"])
def test_model_and_person_learn_what_was_blocked_and_the_smallest_grant(world, model, command, words):
    world.policy({"paths": {"deny": ["vault"]}}, "user")
    for name in (".env", "vault", world.outside / "sdk"):
        world.write(name, "")
    model.script(call("shell", command=command.format(outside=world.outside)), say("Done."))
    notices = [notice["message"] for notice in world.run(model, *AUTO, status=0).all("notice")]
    for told in (str(model.tool_results), " ".join(notices)):
        assert all(word.format(outside=world.outside) in told for word in words), told


def test_an_ordinary_failure_gets_no_advice_and_advice_does_not_tell_what_exists(world, model):
    world.write(world.outside / "a", "")
    commands = ["cat gone /usr/gone", f"cat {world.outside}/a", f"cat {world.outside}/b"]
    model.script(*(call("shell", command=command) for command in commands), say("Done."))
    world.run(model, *AUTO, status=0)
    plain, there, missing = map(str, model.tool_results)
    assert "blocked" not in plain and "readablePaths" not in plain
    assert there.replace("outside/a", "outside/b") == missing and "readablePaths" in missing
