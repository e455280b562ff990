"""Installs mcp_mock.py in a world."""
import json
from pathlib import Path

from . import mcp_mock


def tool(name, description="Does what its name says.", **more):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **more}


def offer(world, *tools, file="tools.json"):
    world.write(file, json.dumps(tools))


def install(world, *tools, **keys):
    """Returns the server's entry, with `keys` added."""
    world.write("server.py", Path(mcp_mock.__file__).read_text())
    offer(world, *(tools or map(tool, mcp_mock.ACTS)))
    return {"command": "python3", "args": ["server.py", "tools.json"], **keys}


def for_user(world, **servers):
    world.configure({"mcpServers": servers})


def for_repository(world, **servers):
    world.write(".mcp.json", json.dumps({"mcpServers": servers}))


def approve(world, name="mock", status=0, **options):
    return world.holdfast("mcp", "approve", name, "--yes", status=status, **options)


def offered(request):
    """The MCP tools in a request to the model."""
    return [each["function"]["name"] for each in request.json["tools"] if each["function"]["name"].startswith("mcp__")]
