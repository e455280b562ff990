"""Real watchers as jobs: a Vite dev server, and `node --watch`. Vite is reached on a port that the run publishes."""
import contextlib
import json
import os
import shutil
import socket
import time
import urllib.request

import pytest

from support import SOURCE, call, say, wait_until
from support.waiting import PATIENCE
from support.world import World
from test_jobs import after, free_port, mirrored, output, start

NODE = shutil.which("node")
MODULES = SOURCE / "tests" / "peers" / "node_modules"

pytestmark = [
    pytest.mark.sandbox,
    pytest.mark.skipif(not (MODULES / "vite").exists() or not NODE, reason="needs `npm ci --prefix tests/peers`"),
]

PROJECT = {
    ".gitignore": "node_modules/\n",
    "package.json": '{"type": "module"}',
    # Vite bundles its config into a scratch file beside it.
    "vite.config.js": "export default {server: {host: '127.0.0.1', strictPort: true}}\n",
    "index.html": '<script type="module" src="/src/main.js"></script>\n',
    "src/main.js": "import greet from 'greeting'\nimport {word} from './word.js'\nconsole.log(greet(word))\n",
    "src/word.js": "export const word = 'version 0'\n",
}


def install(world, padding):
    for name in ("vite", "esbuild", "@esbuild", "rollup", "@rollup", "postcss", "nanoid", "picocolors",
                 "source-map-js"):
        shutil.copytree(MODULES / name, world.path("node_modules") / name)
    world.write("node_modules/greeting/package.json", '{"name": "greeting", "main": "index.js"}')
    world.write("node_modules/greeting/index.js", "module.exports = word => 'hello ' + word\n")
    for number in range(padding):
        world.write(f"node_modules/padding/{number}.js", "")


def allow_node(world):
    world.env["PATH"] += ":" + os.path.dirname(os.path.realpath(NODE))


def save_by_rename(world, name, text):
    world.write(f"{name}.saving", text)
    os.replace(world.path(f"{name}.saving"), world.path(name))


class Browser:
    """Fetches modules, and listens on Vite's socket for hot updates."""

    def __init__(self, stack, world, port):
        self.stack, self.world, self.port = stack, world, port

    def get(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=PATIENCE).read().decode()
        except OSError:
            return ""

    def open(self):
        wait_until(lambda: "main.js" in self.get("/"), "the dev server")
        wait_until(lambda: "/node_modules/.vite/deps/greeting.js" in self.get("/src/main.js"))
        wait_until(lambda: "hello " in self.get("/node_modules/.vite/deps/greeting.js"))
        assert "version 0" in self.get("/src/word.js")
        client = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE))
        client.sendall(b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                       b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
                       b"Sec-WebSocket-Protocol: vite-hmr\r\n\r\n")
        self.stream = self.stack.enter_context(client.makefile("rb"))
        assert b" 101 " in self.stream.readline()
        while self.stream.readline().strip():
            pass
        assert self.hear()["type"] == "connected"

    def hear(self):
        length = self.stream.read(2)[1]
        return json.loads(self.stream.read(int.from_bytes(self.stream.read(2), "big") if length == 126 else length))

    def reloads_with(self, text):
        """Vite serves a module from its cache until its watcher has heard of a change."""
        assert self.hear()["type"] == "full-reload"
        wait_until(lambda: text in self.get("/src/word.js"), text)
        quiet = mirrored(self.world, "src/word.js").stat().st_mtime + 0.1
        # Its watcher drops a change that comes within 50 ms of the last one.
        wait_until(lambda: time.time() > quiet)


@pytest.mark.parametrize("mode, padding", [("draft", 1000), ("draft", 0), ("auto", 1000)])
def test_a_vite_dev_server_starts_unasked_and_reloads_on_each_edit(world, model, mode, padding):
    port = free_port()
    world.commit(PROJECT)
    install(world, padding)
    allow_node(world)
    world.write(".env", "VITE_TOKEN=swordfish\n")

    def word(number):
        return f"export const word = 'version {number}'\n"

    def by_person():
        browser.open()
        for number, save in ((1, World.write), (2, save_by_rename), (3, save_by_rename)):
            save(world, "src/word.js", word(number))
            browser.reloads_with(f"version {number}")

    def edit(number):
        return call("edit_file", path="src/word.js", old_text=f"version {number - 1}", new_text=f"version {number}")

    def by_person_again():
        browser.reloads_with("version 6")
        world.write("src/main.js", PROJECT["src/main.js"] + "console.log('mine')\n")
        assert browser.hear()["type"] == "full-reload"
        wait_until(lambda: "mine" in browser.get("/src/main.js"))
        assert "swordfish" not in browser.get("/.env") + browser.get("/@vite/env")

    with contextlib.ExitStack() as stack:
        browser = Browser(stack, world, port)
        model.script(start(f"node node_modules/vite/bin/vite.js --port {port}"),
                     after(by_person, call("read_file", path="src/word.js")), edit(4),
                     after(lambda: browser.reloads_with("version 4"), edit(5)),
                     after(lambda: browser.reloads_with("version 5"),
                           call("shell", command="sed -i 's/version 5/version 6/' src/word.js")),
                     after(by_person_again, output()), call("job", id=1, action="stop"),
                     call("shell", command="ls node_modules/.vite/deps; git status --short"), say("Done."))
        run = world.run(model, "--mode", mode, "--publish", str(port), status=0)

    assert not run.all("approval_request") and not run.all("notice", level="warning")
    assert "greeting.js" in model.tool_results[-1] and "timestamp" not in model.tool_results[-1]
    assert world.exists("node_modules/.vite") == (mode == "auto")
    assert world.read("src/word.js") == word(6 if mode == "auto" else 3)


def test_node_watch_runs_again_on_each_edit(world, model):
    def program(number):
        return f"require('fs').appendFileSync('runs', 'version {number}\\n')\nsetInterval(() => {{}}, 1000)\n"

    def ran(number):
        wait_until(lambda: (runs := mirrored(world, "runs")) and f"version {number}" in runs.read_text(), str(number))

    def by_person():
        for number in (1, 2):
            ran(number - 1)
            save_by_rename(world, "main.js", program(number))
        ran(2)

    def by_agent(number):
        return after(lambda: ran(number - 1),
                     call("shell", command=f"sed -i 's/version {number - 1}/version {number}/' main.js"))

    world.commit({"main.js": program(0)})
    allow_node(world)
    model.script(start("node --watch main.js"), after(by_person, output()), by_agent(3), by_agent(4),
                 after(lambda: ran(4), say("Done.")))

    world.run(model, "--mode", "draft", status=0)
