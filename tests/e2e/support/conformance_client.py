"""The client that the MCP conformance suite runs: the real program, with a mock model that calls the tools offered."""
import contextlib
import json
import os
import sys

from . import MockModel, World, call, calls, say

PREFIX = "mcp__suite__"
SAMPLES = {"string": "text", "number": 2, "integer": 2, "boolean": True}


def wanted_calls(request):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if "toolCalls" in context:
        return [(each["name"], each["arguments"]) for each in context["toolCalls"]]
    offered = [tool["function"] for tool in request.json["tools"] if tool["function"]["name"].startswith(PREFIX)]
    return [(tool["name"][len(PREFIX):], {name: SAMPLES.get(schema.get("type"), "text")
                                          for name, schema in tool["parameters"]["properties"].items()})
            for tool in offered]


def main(url):
    with contextlib.closing(World()) as world, contextlib.closing(MockModel()) as model:
        server = {"type": "http", "url": url}
        world.configure({"mcpServers": {"suite": server}})
        world.holdfast("mcp", "approve", "suite", "--yes", status=0)
        pin, = (world.state / "mcp-pins").glob("*/suite.json")
        server["allow"] = [json.loads(tool["text"])["name"] for tool in json.loads(pin.read_text())["tools"]]
        world.configure({"mcpServers": {"suite": server}})

        def first(request):
            made = [call(PREFIX + name, json.dumps(arguments)) for name, arguments in wanted_calls(request)]
            return calls(*made) if made else say("No tools.")
        run = world.run(model.script(first, say("Done.")), status=0)
        print(*(event["text"] for event in run.all("tool_result")), sep="\n")


if __name__ == "__main__":
    main(sys.argv[-1])
