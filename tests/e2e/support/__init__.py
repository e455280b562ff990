"""What the end-to-end tests stand on. docs/testing.md is the guide; conftest.py makes fixtures of these."""
from .listener import Listener
from .model import APIS, MockModel
from .places import PREFIX, PROGRAM, SOURCE
from .replies import call, calls, overflow, raw, redirect, say, stall, status
from .terminal import Terminal
from .waiting import wait_until
from .world import World

__all__ = [
    "APIS", "Listener", "MockModel", "PREFIX", "PROGRAM", "SOURCE", "Terminal", "World",
    "call", "calls", "overflow", "raw", "redirect", "say", "stall", "status", "wait_until",
]
