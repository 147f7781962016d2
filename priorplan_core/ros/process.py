"""The life of a node's process. Nothing here imports ROS, so it can say when ROS is missing."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Event, current_thread, main_thread

BUILD_COMMAND = "src/priorplan/ros/build-workspace && source install/setup.bash"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_stopping = Event()
_interruptible = True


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

    A loop watches the yielded event, since the interrupt may be held back or swallowed by native code.
    """
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    try:
        yield _stopping
    except BaseException:  # native code may also turn the interrupt into an error of its own
        if not _stopping.is_set():
            raise


@contextmanager
def interruptible(allowed: bool) -> Iterator[None]:
    """Let a stop raise KeyboardInterrupt inside the block, or only set the event."""
    global _interruptible
    if current_thread() is not main_thread():  # Python interrupts only the main thread
        yield
        return
    before, _interruptible = _interruptible, allowed
    try:
        if allowed and _stopping.is_set():
            raise KeyboardInterrupt
        yield
    finally:
        _interruptible = before


def _stop(_number: int, _frame: object) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    _stopping.set()
    if _interruptible:
        raise KeyboardInterrupt
