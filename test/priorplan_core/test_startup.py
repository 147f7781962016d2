import subprocess
import sys

import pytest


def test_a_process_that_has_trained_ends_quietly():
    pytest.importorskip("torch")
    program = """
from priorplan_core.startup import collect_rarely
collect_rarely()
import torch
torch.optim.Adam([torch.zeros(1, requires_grad=True)]).step()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
