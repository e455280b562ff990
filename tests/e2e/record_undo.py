#!/usr/bin/env python3
"""Has the program write undo data for fixtures/undo-N, where test_undo.py checks that it still opens.

Run it as an unprivileged user when a release changes the stored format. Never replace the folder of a released one.
"""
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from support import World

START = r"""mkdir -p old/empty && seq 9 > text && echo run > script && ln -s ../text old/link &&
    echo odd > "$(printf 'old/caf\351 %%41')" """
STEP = "sed -i s/2/two/ text && chmod 700 script && rm -r old && mkdir new && echo new > new/file"


def shell(world, script):
    subprocess.run(["sh", "-c", script], cwd=world.workspace, check=True, umask=0o022)


def main(folder):
    with closing(World()) as world:
        shell(world, START)
        world.exec("sed -i s/2/zwei/ text", "--mode", "draft", status=0)
        world.exec(f"sed -i s/zwei/2/ text && {STEP}", "--mode", "draft", status=0)
        world.holdfast("drafts", "land", "--yes", status=0)
        world.exec("rm text", status=0)
        world.holdfast("undo", status=0)
        [store] = world.state.glob("undo/*")
        shutil.copytree(store, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
