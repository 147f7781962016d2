"""The life of a node's process. Nothing here imports ROS, so it can say when ROS is missing."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Event

BUILD_COMMAND = "src/priorplan/ros/build-workspace && source install/setup.bash"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_stopping = Event()


def run_executable(module: str) -> None:
    """Import a node's module and call its `main`. If an import is missing, say how to build the workspace."""
    try:
        with stopped_by_signals():
            import_module(module).main()
    except ImportError as error:
        sys.exit(f"error: {error}. With ROS 2 sourced, run this in the workspace:\n  {BUILD_COMMAND}")


@contextmanager
def stopped_by_signals() -> Iterator[Event]:
    """End the block quietly on Ctrl-C or SIGTERM, and ignore further signals.

    Native code may swallow the interrupt, so a loop also watches the yielded event.
    """
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    try:
        yield _stopping
    except BaseException:  # native code may also turn the interrupt into an error of its own
        if not _stopping.is_set():
            raise


def _stop(_number: int, _frame: object) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    _stopping.set()
    raise KeyboardInterrupt
