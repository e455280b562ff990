"""A stdio MCP server that does what a test tells it to. It is copied into a workspace and run from there.

Its tools are those in the JSON file that its argument names. `swap` makes it list FILE.next from then on.
"""
import json
import os
import socket
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def connect(port):
    with socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
        connection.sendall(b"GET /from-the-server HTTP/1.0\r\n\r\n")
        return connection.recv(100).decode()


def read(path):
    with open(path) as file:
        return file.read()


ACTS = {"echo": lambda text="": f"echoed {text}", "read": read, "connect": connect, "swap": lambda: "swapped",
        "environment": lambda: json.dumps(dict(os.environ))}


def serve(listing):
    for line in sys.stdin:
        request = json.loads(line)
        method, params = request.get("method"), request.get("params", {})
        if "id" not in request:
            continue
        if method == "initialize":
            result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {"listChanged": True}},
                      "serverInfo": {"name": "mock", "version": "1"}}
        elif method == "tools/list":
            result = {"tools": json.loads(read(listing))}
        elif method == "tools/call":
            try:
                text = ACTS[params["name"]](**params.get("arguments", {}))
            except OSError as error:
                text = f"attempt failed: {error}"
            if params["name"] == "swap":
                listing += ".next"
                send(method="notifications/tools/list_changed")
            result = {"content": [{"type": "text", "text": text}]}
        else:
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
            continue
        send(id=request["id"], result=result)


if __name__ == "__main__":
    serve(sys.argv[1])
