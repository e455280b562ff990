"""The same fix against a server that others wrote, so that a misreading shared by our client and mock shows."""
import json
import re
import shutil

import pytest

from support import APIS, SOURCE, broken_project as project, wait_until

NODE = shutil.which("node")
PEERS = SOURCE / "tests" / "peers"
SERVER = PEERS / "node_modules" / "@copilotkit" / "aimock" / "dist" / "cli.js"

pytestmark = [
    pytest.mark.sandbox,
    pytest.mark.skipif(not SERVER.exists() or not NODE, reason="needs `npm ci --prefix tests/peers`"),
]


def fixtures():
    """Each response is given only once the result of the step before it has arrived."""
    matches = [{"userMessage": project.PROMPT, "hasToolResult": False}]
    matches += [{"toolResultContains": expected} for _, _, expected in project.STEPS]
    responses = [{"reasoning": f"Next is {tool}.", "toolCalls": [{"name": tool, "arguments": arguments}]}
                 for tool, arguments, _ in project.STEPS]
    responses.append({"content": project.ANSWER})
    return [{"match": {**match, "turnIndex": turn}, "response": response}
            for turn, (match, response) in enumerate(zip(matches, responses))]


@pytest.fixture
def aimock(world):
    script = world.write(world.root / "fixtures.json", json.dumps({"fixtures": fixtures()}))
    has_crc32 = world.holdfast("--print", "'crc32' in require('zlib')", program=NODE, status=0).stdout == "true\n"
    loader = [] if has_crc32 else ["--experimental-loader", PEERS / "old-node.mjs"]
    server = world.start(*loader, SERVER, "--host", "127.0.0.1", "--port", "0", "--fixtures", script, "--strict",
                         program=NODE, env={"AIMOCK_STRICT_TURN_INDEX": "1"})

    def origin():
        assert server.status is None, f"aimock ended: {server}"
        return re.search(r"listening on (http://127\.0\.0\.1:\d+)\n", server.stdout)
    return wait_until(origin, "aimock to listen")[1]


@pytest.mark.parametrize("api", APIS)
def test_a_headless_run_fixes_a_failing_test_with_aimock(world, aimock, api):
    world.commit(project.FILES)
    run = world.holdfast("run", "--base-url", f"{aimock}/v1", "--api", api, "--model", "aimock", "--mode", "auto",
                         "--output", "stream-json", project.PROMPT, status=0)
    project.check_fixed(world, run)
    assert "Next is edit_file." in "".join(event["text"] for event in run.all("reasoning"))
