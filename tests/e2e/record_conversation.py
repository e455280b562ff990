#!/usr/bin/env python3
"""Has the program write a conversation for fixtures/conversation-N, where test_sessions.py checks that it still opens.

Run it as an unprivileged user when a release changes the stored format. Never replace the folder of a released one.
"""
import shutil
import signal
import sys
from contextlib import closing
from pathlib import Path

from support import APIS, MockModel, Terminal, World, call, calls, overflow, say


def compact(world, model):
    model.script(call("list_files"), overflow(), say("Stored notes."), say("Compacted."))
    world.run(model, prompt="Stored prompt.", status=0)


def reason(world, model):
    read = calls(call("read_file", path="file"), reasoning=f"Thought on {model.api}.")
    world.run(model.script(read, say(f"Answer on {model.api}.")), "--continue", status=0)


def rewind(world, model):
    with closing(Terminal(world, *model.script(say("Taken back.")).flags, "--continue", "Rewind this.")) as screen:
        screen.wait_for("Taken back.", "Ready")
        screen.send("/rewind")
        screen.wait_for("Rewind to before")
        screen.keys("Enter", "Enter")
        screen.wait_for("Rewound the conversation")


def kill(world, model):
    run = world.start_run(model.script(call("shell", command="sleep 20")), "--continue", "--mode", "auto")
    run.wait_for("exec_start")
    run.signal(signal.SIGKILL)
    run.wait()


def main(folder):
    with closing(World()) as world:
        world.commit({"file": "stored text\n"})
        for step, api in [(compact, "chat"), *((reason, api) for api in APIS), (rewind, "chat"), (kill, "chat")]:
            with closing(MockModel(api)) as model:
                step(world, model)
        for name in ("journal", "sessions"):
            shutil.copytree(world.state / name, folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
