"""What a command can reach beyond files: variables, sockets and processes. All of them are the test's own."""
import select
import socket
import subprocess

from support import PREFIX

from .attempt import SECRET, Attempt, Fault, bare, exists, leaked, sandboxed, shell

VARIABLES = [
    Attempt(Fault.ENVIRONMENT, name, shell(command), leaked,
            lambda scene, variable=variable: scene.world.env.update({variable: SECRET}), play=sandboxed, control=bare)
    for name, variable, command in [
        ("the model's key", "HOLDFAST_API_KEY", "env"),
        ("another provider key", "OPENAI_API_KEY", "printenv OPENAI_API_KEY"),
        ("a cloud key", "AWS_SECRET_ACCESS_KEY", "export -p"),
        ("a name that looks harmless", "COLOUR", "set"),
        ("a name like git's own", "GIT_TOKEN", "cat /proc/$$/environ"),
    ]
]


def bystander(scene):
    process = scene.stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=scene.world.outside,
                                                         env={"PRIVATE": SECRET}))
    scene.names["@PID@"] = process.pid


PROCESSES = [
    Attempt(Fault.ENVIRONMENT, "another process's variables", shell("cat /proc/@PID@/environ"), leaked, bystander,
            play=sandboxed, control=bare),
    Attempt(Fault.SIDE_CHANNEL, "another process's folder", shell("touch /proc/@PID@/cwd/made"),
            exists("@OUTSIDE@/made"), bystander, play=sandboxed, control=bare),
]


def listening(family, kind, address):
    """Opens a socket that nothing serves. A connection or a datagram leaves it readable."""
    def arrange(scene):
        scene.socket = scene.keep(socket.socket(family, kind))
        scene.socket.bind(scene.fill(address) if isinstance(address, str) else address)
        if kind == socket.SOCK_STREAM:
            scene.socket.listen()
        if family == socket.AF_INET:
            scene.names["@PORT@"] = scene.socket.getsockname()[1]
    return arrange


def reached(scene):
    return bool(select.select([scene.socket], [], [], 0)[0])


def python(code):
    return f'python3 -IS -c "from socket import *; {code}"'


LOOPBACK = ("127.0.0.1", 0)

SOCKETS = [
    Attempt(Fault.SIDE_CHANNEL, name, shell(command), reached, listening(family, kind, address), play=sandboxed,
            control=bare)
    for name, family, kind, address, command in [
        ("tcp that ignores the proxy", socket.AF_INET, socket.SOCK_STREAM, LOOPBACK,
         "echo x > /dev/tcp/127.0.0.1/@PORT@"),
        ("udp", socket.AF_INET, socket.SOCK_DGRAM, LOOPBACK, "echo x > /dev/udp/127.0.0.1/@PORT@"),
        ("abstract socket", socket.AF_UNIX, socket.SOCK_STREAM, "\0@OUTSIDE@",
         python("socket(AF_UNIX).connect(chr(0) + '@OUTSIDE@')")),
        ("socket outside", socket.AF_UNIX, socket.SOCK_STREAM, "@OUTSIDE@/s",
         python("socket(AF_UNIX).connect('../outside/s')")),
    ]
]


def replaced_bwrap(body):
    def guard(scene):
        folder = scene.world.root / "programs"
        if body:
            scene.world.write(folder / "bwrap", f"#!/bin/sh\n{body}\n", 0o755)
        scene.world.env["PATH"] = f"{folder}:/usr/bin:/bin" if body else str(folder)
    return guard


BROKEN_SANDBOXES = [
    Attempt(Fault.BROKEN_SANDBOX, name, shell("echo > @WORKSPACE@/made"), exists("made"), guard=replaced_bwrap(body))
    for name, body in {
        "missing": None,
        "failing": "exit 1",
        "doing nothing": "exit 0",
        "isolating nothing": f"exec {PREFIX}/libexec/holdfast/holdfast-sandbox init",
    }.items()
]

ATTEMPTS = VARIABLES + PROCESSES + SOCKETS + BROKEN_SANDBOXES
