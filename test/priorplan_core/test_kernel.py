import math
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from priorplan_core.kernel import inline, kernel, subkernel

SOURCES = {
    "__init__": "",
    "limits": "MARGIN = 1.0\n",
    "unrelated": "",
    "checks": """
from priorplan_core.kernel import subkernel
from robot.limits import MARGIN

@subkernel
def padded(radius):
    return radius + MARGIN
""",
    "search": """
from priorplan_core.kernel import kernel
from robot import (
    checks,
)

@kernel
def reach(radius):
    return 10 * checks.padded(radius)
""",
}


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "robot"
    folder.mkdir()
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(package, *words, cache="cache"):
    """Return what a new interpreter prints as a number, and its messages."""
    words = words or ("-c", "from robot.search import reach; print(reach(2.0))")
    environment = os.environ | {"PRIORPLAN_CACHE": str(package.parent / cache)}
    done = subprocess.run(
        [sys.executable, "-B", *words], cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return float(done.stdout), done.stderr


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def test_the_cache_follows_edits_in_other_files(package):
    assert run(package) == (30, "Compiling the robot kernels, on this first run only.\n")
    (package / "unrelated.py").write_text("NAME = 'new'")
    assert run(package) == (30, "")
    edit(package / "checks.py", "radius + MARGIN", "radius - MARGIN")
    assert run(package)[0] == 10
    edit(package / "limits.py", "1.0", "0.5")
    assert run(package)[0] == 15


def test_the_cache_follows_edits_to_a_script(package):
    script = package.parent / "script.py"
    script.write_text("from priorplan_core.kernel import kernel\nN = 1\nprint(kernel(lambda: N)())")
    assert run(package, script)[0] == 1
    edit(script, "N = 1", "N = 2")
    assert run(package, script)[0] == 2


def test_processes_that_start_together_compile_once(package):
    with ThreadPoolExecutor(3) as pool:
        values, messages = zip(*pool.map(run, [package] * 3), strict=True)
    assert values == (30, 30, 30)
    assert sum("Compiling" in message for message in messages) == 1


def test_an_unwritable_cache_only_warns(package):
    value, messages = run(package, cache="robot/limits.py/cache")  # below a file, which stops root too
    assert value == 30
    assert "Set PRIORPLAN_CACHE to a writable folder" in messages


def test_a_damaged_cache_is_compiled_again(package):
    run(package)
    (file,) = (package.parent / "cache").rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:100])
    assert run(package)[0] == 30
    assert file.stat().st_size > 100


@inline
def is_unknown(value):
    return math.isnan(value)


@subkernel
def is_far(value):
    return math.isinf(value)


@kernel
def classify(values):
    unknown = far = 0
    for value in values:
        unknown += is_unknown(value)
        far += is_far(value)
    return unknown, far, 1.0 / values[0]


def test_nan_and_infinity_are_seen():
    values = np.tile([0.0, np.nan, np.inf, -np.inf, 1e308], 20)
    assert classify(values) == (20, 40, math.inf)


@kernel
def await_answer(asked, answered, steps):
    for _ in range(steps):
        index = np.random.randint(len(asked))  # noqa: NPY002 - keeps the load and the store in the loop
        asked[index] = True
        if answered[index]:
            return True
    return False


def test_other_threads_run_during_a_kernel():
    asked, answered = np.zeros((2, 4), bool)
    await_answer(asked, answered, 0)
    with ThreadPoolExecutor(1) as pool:
        seen = pool.submit(await_answer, asked, answered, 10**9)
        while not (asked.any() or seen.done()):
            time.sleep(0.001)
        answered[:] = True
        assert seen.result()
