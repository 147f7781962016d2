"""Keeps the ROS traffic of tests and benchmarks on this machine, and away from any robot on it."""

import ctypes
import fcntl
import os
import socket
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DOMAIN_IDS = range(60, 100)  # ROS advises 0 to 101, and people use the low ones

# From Linux's sched.h, sockios.h and if.h.
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


@contextmanager
def private_network() -> Iterator[None]:
    """Act as `unshare -n` with `lo` up, for this thread and all that it starts, where that is permitted."""
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open("rb") as original:
        if libc.unshare(CLONE_NEWNET) != 0:
            yield
            return
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield
        finally:
            libc.setns(original.fileno(), CLONE_NEWNET)


@contextmanager
def free_domain() -> Iterator[int]:
    """Hold a domain id that no other run has. Shared memory crosses network namespaces, so one is needed."""
    for domain in DOMAIN_IDS:
        with Path(tempfile.gettempdir(), f"priorplan-{os.getuid()}-domain-{domain}").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield domain
            return
    raise RuntimeError("every ROS domain id is taken")
