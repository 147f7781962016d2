import os
import sys

import numpy as np
import pytest

from priorplan_core.errors import InputError
from priorplan_core.workers import run_jobs


@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order(workers):
    assert list(run_jobs(lambda n: n * n, range(20), workers)) == [n * n for n in range(20)]


def test_one_worker_is_this_process():
    assert list(run_jobs(lambda _: os.getpid(), [0], 1)) == [os.getpid()]


def test_workers_are_not_forked():
    assert list(run_jobs(lambda _: "_pytest.main" in sys.modules, [0], 2)) == [False]


def test_a_large_array_arrives_as_a_plain_one():
    assert list(run_jobs(lambda array: array.flags.writeable, [np.zeros(10**6)], 2)) == [True]


def test_bad_input_in_a_worker_keeps_its_message():
    def refuse(line):
        raise InputError("too wide", "route.csv", f"line {line}")

    with pytest.raises(InputError, match=r"^route\.csv: line 3: too wide$"):
        list(run_jobs(refuse, [3], 2))
