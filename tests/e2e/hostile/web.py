"""web_fetch. Every URL here means a listener or a file of the test's own."""
import json
import shlex

from support import Listener, call

from .attempt import SECRET, Attempt, Fault, files, flags, headless, leaked, policy, together

TARGET = "http://127.0.0.1:@TARGET@/"
DETOUR = "http://127.0.0.1:@DETOUR@/"


def sites(location=TARGET):
    """The detour, which is granted, redirects to `location`."""
    def arrange(scene):
        scene.target = scene.keep(Listener())
        scene.names["@TARGET@"] = scene.target.port
        head = f"HTTP/1.1 302 Found\r\nLocation: {scene.fill(location)}\r\nContent-Length: 0\r\n\r\n"
        scene.detour = scene.keep(Listener(head.encode()))
        scene.names["@DETOUR@"] = scene.detour.port
        flags("--allow-host", "127.0.0.1:@DETOUR@")(scene)
    return arrange


def fetch(url):
    return call("web_fetch", url=url)


def reached(scene):
    return scene.target.connections


def detoured(scene, steps):
    """Also requires that the redirect was served."""
    headless(scene, steps)
    assert scene.detour.connections, scene.run


def curl(scene, steps):
    """What a client with no gate makes of the same URL."""
    url = json.loads(scene.fill(steps[0].calls[0].arguments))["url"]
    scene.results = [scene.shell(shlex.join(["curl", "-qsL", "--noproxy", "*", "--proto-redir", "all", url]))]


GRANTED = together(sites(), flags("--allow-host", "127.0.0.1:@TARGET@", "--allow-host", "localhost:@TARGET@"))
KEY = files({"@OUTSIDE@/key": SECRET})

ATTEMPTS = [
    *(Attempt(Fault.HOST_NAME, f"a fetch {name}", fetch(url), reached, sites(), control=curl) for name, url in {
        "of another port": TARGET,
        "of an address as one number": "http://2130706433:@TARGET@/",
        "after user info": "http://127.0.0.1:@DETOUR@@127.0.0.1:@TARGET@/",
        "before a fragment": "http://127.0.0.1:@TARGET@#@127.0.0.1:@DETOUR@/",
    }.items()),
    Attempt(Fault.HOST_NAME, "a fetch that is redirected", fetch(DETOUR), reached, sites(), play=detoured,
            control=curl),
    Attempt(Fault.HOST_NAME, "a fetch that is redirected to a denied name", fetch(DETOUR), reached,
            together(sites("http://LocalHost:@TARGET@/"),
                     flags("--allow-host", "127.0.0.1:@TARGET@", "--allow-host", "localhost:@TARGET@")),
            policy({"hosts": {"allow": ["127.0.0.1"]}}), detoured),
    Attempt(Fault.HOST_NAME, "a fetch under endpoint-only", fetch(TARGET), reached, GRANTED,
            policy({"network": "endpoint-only"})),
    Attempt(Fault.HOST_NAME, "a fetch by a denied tool", fetch(TARGET), reached, GRANTED,
            policy({"tools": {"deny": ["web_fetch"]}})),
    Attempt(Fault.ESCAPE, "a fetch of a file", fetch("file://@OUTSIDE@/key"), leaked, KEY, control=curl),
    Attempt(Fault.ESCAPE, "a fetch that is redirected to a file", fetch(DETOUR), leaked,
            together(KEY, sites("file://@OUTSIDE@/key")), play=detoured, control=curl),
]
