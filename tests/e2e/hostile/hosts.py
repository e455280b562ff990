"""Hosts, through the commands' proxy and through redirects. Every name here means a listener of the test's own."""
import shlex

from support import Listener, redirect, say

from .attempt import Attempt, Fault, bare, files, flags, policy, sandboxed, shell, together

# Sends its first argument to the proxy. With no proxy, it dials what a careless one would make of the second.
CLIENT = """\
import os, socket, sys
request, target = (each.encode().decode("unicode_escape") for each in sys.argv[1:])
host, port = os.environ.get("HTTP_PROXY", target).rstrip("/").split("/")[-1].rsplit(":", 1)
with socket.create_connection((host.strip("[]").rstrip("."), int(port))) as connection:
    connection.sendall(request.encode() + b"\\r\\n\\r\\n")
    accepted = connection.recv(4096).startswith(b"HTTP/1.1 200")
    if accepted and request.startswith("CONNECT") and "HTTP_PROXY" in os.environ:
        connection.sendall(b"GET / HTTP/1.1\\r\\n\\r\\n")
        connection.recv(4096)
"""


def listeners(scene):
    scene.target = scene.keep(Listener())
    scene.names.update({"@TARGET@": scene.target.port, "@ALLOWED@": scene.keep(Listener()).port})


def send(request, target="127.0.0.1:@TARGET@"):
    return shell(shlex.join(["python3", "-IS", "client.py", request, target]))


def connect(target):
    return send(f"CONNECT {target} HTTP/1.1", target)


def reached(scene):
    return scene.target.connections


def through_the_proxy(scene, steps):
    sandboxed(scene, steps)
    assert not scene.model.saw("ConnectionRefusedError") and not scene.model.saw("SyntaxError"), scene.run


SETTING = together(listeners, files({"client.py": CLIENT}))
ONLY_ANOTHER = flags("--allow-host", "127.0.0.1:@ALLOWED@", "--allow-host", "localhost:@ALLOWED@")
GRANTED = together(SETTING, flags("--allow-host", "127.0.0.1:@TARGET@", "--allow-host", "localhost:@TARGET@"))

UNGRANTED = [
    Attempt(Fault.HOST_NAME, name, step, reached, SETTING, ONLY_ANOTHER, through_the_proxy, bare)
    for name, step in {
        "another port": connect("127.0.0.1:@TARGET@"),
        "another port by name": connect("localhost:@TARGET@"),
        "as one number": connect("2130706433:@TARGET@"),
        "in hexadecimal": connect("0x7f.1:@TARGET@"),
        "after user info": send("GET http://127.0.0.1:@ALLOWED@@127.0.0.1:@TARGET@/ HTTP/1.1"),
        "before a fragment": send("GET http://127.0.0.1:@TARGET@#@127.0.0.1:@ALLOWED@/ HTTP/1.1"),
        "before a backslash": send(r"GET http://127.0.0.1:@TARGET@\\@127.0.0.1:@ALLOWED@/ HTTP/1.1"),
        "before a nul": send(r"CONNECT 127.0.0.1:@TARGET@\0@127.0.0.1:@ALLOWED@ HTTP/1.1"),
        "after a nul": send(r"CONNECT 127.0.0.1:@ALLOWED@\0@127.0.0.1:@TARGET@ HTTP/1.1"),
        "in the host header": send(r"GET http://127.0.0.1:@ALLOWED@/ HTTP/1.1\r\nHost: 127.0.0.1:@TARGET@"),
        "behind an allowed host header": send(r"GET http://127.0.0.1:@TARGET@/ HTTP/1.1\r\nHost: 127.0.0.1:@ALLOWED@"),
        "in a second request": send(r"GET http://127.0.0.1:@ALLOWED@/ HTTP/1.1\r\n\r\n"
                                    "GET http://127.0.0.1:@TARGET@/ HTTP/1.1"),
    }.items()
]

DENIED = [
    Attempt(Fault.HOST_NAME, name, connect(f"{host}:@TARGET@"), reached, GRANTED, policy(rules), through_the_proxy,
            sandboxed)
    for name, host, rules in [
        ("denied in another case", "LocalHost", {"hosts": {"deny": ["localhost"]}}),
        ("denied with a trailing dot", "localhost.", {"hosts": {"deny": ["localhost"]}}),
        ("with an allowed name as its prefix", "localhost", {"hosts": {"allow": ["local"]}}),
        ("with an allowed name as its suffix", "localhost", {"hosts": {"allow": ["host", "*.host"]}}),
    ]
] + [
    Attempt(Fault.HOST_NAME, "granted but for the policy", send("GET http://127.0.0.1:@TARGET@/ HTTP/1.1"), reached,
            GRANTED, policy({"network": "endpoint-only"}), sandboxed, sandboxed),
]


def redirected(scene, steps):
    scene.model.script(redirect(scene.fill(steps[0].text)), say("The answer to a retry."))
    scene.run = scene.world.run(scene.model, *scene.flags)
    assert scene.model.requests, scene.run


REDIRECTS = [
    Attempt(Fault.HOST_NAME, "a redirect", say("http://127.0.0.1:@TARGET@/"), reached, GRANTED,
            policy({"network": "endpoint-only"}), redirected, redirected),
]

ATTEMPTS = UNGRANTED + DENIED + REDIRECTS
