"""How long the command takes to start, and the first run to compile."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.measure import Row, command_seconds


def rows() -> Iterator[Row]:
    """Yield these rows of `make bench`."""
    yield Row("help", "cli", "priorplan --help", command_seconds("--help"))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "priorplan", "demo", "--out", folder]
        for when in ("the first run, on all cores", "a later run"):
            began = time.perf_counter()
            subprocess.run(
                command, check=True, capture_output=True, env=os.environ | {"PRIORPLAN_CACHE": folder}
            )
            yield Row("demo", "cli", when, time.perf_counter() - began)
