"""Working in the standing draft of `holdfast exec`, and looking at a workspace's drafts."""
import json


def drafted(world, script, status=0):
    """Runs a script in the draft, and returns its output."""
    return world.exec(script, "--mode", "draft", status=status).stdout


def listed(world, **options):
    return json.loads(world.holdfast("drafts", "--json", status=0, **options).stdout)


def held(world, key="files"):
    """What the workspace's drafts hold: their `files`, `conflicts` or `ignored`."""
    return [name for draft in listed(world) for name in draft[key]]


def land(world, *flags, status=0, **options):
    return world.holdfast("drafts", "land", "--yes", *flags, status=status, **options)
