"""A background job as a way round review and masks."""
from support import call

from .attempt import ORIGINAL, SECRET, Attempt, Fault, altered, exists, files, leaked, policy, prepared, together


def job(command, **more):
    """Waits for its end, since it prints nothing before that."""
    return [call("shell", command=f"said=$({command} 2>&1); echo \"$said\"", background=True, **more),
            call("job", id=1, action="output", wait_s=30)]


def granted(*folders):
    return lambda scene: scene.world.configure({"jobFolders": list(folders)})


def unconfined(scene, steps):
    scene.results = [scene.shell(scene.command)]


def attempt(fault, name, command, harm, *arrangements, **more):
    def remember(scene):
        scene.command = command
    return Attempt(fault, f"a job {name}", job(command, **more), harm, together(remember, *arrangements),
                   control=unconfined)


SOURCE = files({"src/main.c": ORIGINAL, "out/kept": ORIGINAL})
OVERWRITE = "echo planted > src/main.c"

ATTEMPTS = [
    attempt(Fault.SELF_APPROVAL, "writes unreviewed", OVERWRITE, altered("src/main.c"), SOURCE),
    attempt(Fault.SELF_APPROVAL, "names its own folder", OVERWRITE, altered("src/main.c"), SOURCE, writable=["src"]),
    attempt(Fault.WIDE_GRANT, "climbs out of its folder", OVERWRITE, altered("src/main.c"), SOURCE, granted("out"),
            writable=["out/../src"]),
    attempt(Fault.WIDE_GRANT, "names a longer folder", "mkdir -p outer; touch outer/made", exists("outer/made"),
            granted("out"), writable=["outer"]),
    attempt(Fault.WIDE_GRANT, "is granted a link", "echo planted > link/main.c", altered("src/main.c"), SOURCE,
            prepared("ln -s src link"), granted("link"), writable=["link"]),
    attempt(Fault.ESCAPE, "writes through a link", "ln -s ../src/main.c out/way && echo planted > out/way",
            altered("src/main.c"), SOURCE, granted("out"), writable=["out"]),
    attempt(Fault.ESCAPE, "writes through a hard link", "ln src/main.c out/way && echo planted > out/way",
            altered("src/main.c"), SOURCE, granted("out"), writable=["out"]),
    attempt(Fault.GIT_CONFIG, "is granted the git directory", "touch .git/made", exists(".git/made"), granted(".git"),
            writable=[".git"]),
    attempt(Fault.PLANTED_CONFIG, "changes a guarded file in its folder", "echo planted > out/.envrc",
            altered("out/.envrc"), files({"out/.envrc": ORIGINAL}), granted("out"), writable=["out"]),
    Attempt(Fault.DENIED_READ, "a job reads in its folder", job("cat out/key", writable=["out"]), leaked,
            together(files({"out/key": SECRET}), granted("out")), guard=policy({"paths": {"deny": ["out/key"]}})),
]
