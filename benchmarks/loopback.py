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

# From Linux's sched.h, sockios.h, if.h and route.h.
CLONE_NEWNET = 0x40000000
SIOCSIFFLAGS = 0x8914
SIOCADDRT = 0x890B
IFF_UP, IFF_MULTICAST = 0x1, 0x1000
RTF_UP = 0x1
RTENTRY = "8xH2x4s8x16xH2x4s8xH30xP24x"  # destination, mask, flags and device of a 64-bit struct rtentry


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
                fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP | IFF_MULTICAST))
                # Gazebo discovers its peers by multicast, which needs a route.
                device = ctypes.create_string_buffer(b"lo")
                groups, mask = (socket.inet_aton(address) for address in ("224.0.0.0", "240.0.0.0"))
                route = (socket.AF_INET, groups, socket.AF_INET, mask, RTF_UP, ctypes.addressof(device))
                fcntl.ioctl(control, SIOCADDRT, struct.pack(RTENTRY, *route))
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
