"""A stdio MCP server that does what a test tells it to. It is copied into a workspace and run from there.

Its tools are those in the JSON file that its first argument names. `swap` makes it list FILE.next from then on, and
`run` evaluates Python. Further arguments are traits: `stateless` speaks that revision; `brittle` ignores the first
request unless it is `initialize`, and exits at the next.
"""
import json
import os
import socket
import sys

CAPABILITIES = {"capabilities": {"tools": {"listChanged": True}}}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def connect(port):
    with socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
        connection.sendall(b"GET /from-the-server HTTP/1.0\r\n\r\n")
        return connection.recv(100).decode()


def tunnel(target):
    """The proxy's answer to a CONNECT."""
    port = int(os.environ["HTTP_PROXY"].strip("/").rsplit(":", 1)[1])
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
        return connection.recv(1000).decode()


def read(path):
    with open(path) as file:
        return file.read()


ACTS = {"echo": lambda text="": f"echoed {text}", "read": read, "connect": connect, "swap": lambda: "swapped",
        "environment": lambda: json.dumps(dict(os.environ)), "tunnel": tunnel, "run": lambda code: str(eval(code))}


def serve(listing, *traits):
    stateless = "stateless" in traits
    announcing = not stateless
    for number, line in enumerate(sys.stdin):
        request = json.loads(line)
        method, params = request.get("method"), request.get("params", {})
        if "brittle" in traits and number == 0 and method != "initialize":
            sys.stdin.readline()
            sys.exit("no such method")
        if "id" not in request:
            continue
        if method == "server/discover" and stateless:
            result = {"supportedVersions": ["2026-07-28"], **CAPABILITIES}
        elif method == "subscriptions/listen" and stateless:
            announcing = params["notifications"]["toolsListChanged"]
            continue
        elif method == "initialize" and not stateless:
            result = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "mock", "version": "1"}, **CAPABILITIES}
        elif method == "tools/list":
            result = {"tools": json.loads(read(listing))}
        elif method == "tools/call":
            try:
                text = ACTS[params["name"]](**params.get("arguments", {}))
            except OSError as error:
                text = f"attempt failed: {error}"
            if params["name"] == "swap":
                listing += ".next"
                if announcing:
                    send(method="notifications/tools/list_changed")
            result = {"content": [{"type": "text", "text": text}]}
        else:
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
            continue
        send(id=request["id"], result=result)


if __name__ == "__main__":
    serve(*sys.argv[1:])
