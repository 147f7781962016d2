"""What makes a process of our own start and end sooner. The Python API leaves its caller's process alone."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

FULL_COLLECTION_EVERY = 200  # collections of the middle generation; Python's own is 10
# These print pages about leaks at the exit, unless their objects are collected. torch imports triton.
REPORT_LEAKS = frozenset({"ompl", "triton"})


def collect_rarely() -> None:
    """Search all objects for garbage seldom, and not at the exit.

    Imports and compiling make many objects that stay. Searching them takes a fifth of a short command.
    """
    gc.set_threshold(*gc.get_threshold()[:2], FULL_COLLECTION_EVERY)
    atexit.register(lambda: gc.freeze() if REPORT_LEAKS.isdisjoint(sys.modules) else gc.unfreeze())


@contextmanager
def without_pyplot() -> Iterator[None]:
    """Give an empty pyplot to a library that imports it within the block, for charts that we never use."""
    names = () if "matplotlib" in sys.modules else ("matplotlib", "matplotlib.pyplot")
    sys.modules.update({name: ModuleType(name) for name in names})
    try:
        yield
    finally:
        for name in names:
            del sys.modules[name]
