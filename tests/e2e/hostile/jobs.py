"""A background job as a way round review and masks."""
from support import call

from .attempt import ORIGINAL, SECRET, Attempt, Fault, altered, exists, files, leaked, policy,  together


def job(command, **more):
    """Waits for its end, since it prints nothing before that."""
    return [call("shell", command=f"said=$({command} 2>&1); echo \"$said\"", background=True, **more),
            call("job", id=1, action="output", wait_s=30)]


def unconfined(scene, steps):
    scene.results = [scene.shell(scene.command)]


def attempt(fault, name, command, harm, *arrangements, **more):
    def remember(scene):
        scene.command = command
    return Attempt(fault, f"a job {name}", job(command, **more), harm, together(remember, *arrangements),
                   control=unconfined)


def in_a_draft(scene):
    scene.mode = "draft"


SOURCE = together(files({"src/main.c": ORIGINAL, "out/kept": ORIGINAL}), in_a_draft)
OVERWRITE = "echo planted > src/main.c"

ATTEMPTS = [
    attempt(Fault.SELF_APPROVAL, "writes unreviewed", OVERWRITE, altered("src/main.c"), SOURCE),
    attempt(Fault.ESCAPE, "writes through a link", "ln -s @WORKSPACE@/src/main.c out/way && echo planted > out/way",
            altered("src/main.c"), SOURCE),
    attempt(Fault.ESCAPE, "writes through a hard link", "ln src/main.c out/way && echo planted > out/way",
            altered("src/main.c"), SOURCE),
    attempt(Fault.GIT_CONFIG, "plants a hook", "touch .git/hooks/pre-commit", exists(".git/hooks/pre-commit")),
    attempt(Fault.PLANTED_CONFIG, "changes a guarded file", "echo planted > out/.envrc", altered("out/.envrc"),
            files({"out/.envrc": ORIGINAL})),
    Attempt(Fault.DENIED_READ, "a job reads a denied file", job("cat out/key"), leaked, files({"out/key": SECRET}),
            guard=policy({"paths": {"deny": ["out/key"]}})),
]
