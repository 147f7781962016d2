import math

import numpy as np
import pytest

from priorplan_core.kernel import kernel


@kernel
def sum_is_finite(one, other):
    return math.isfinite(one + other), np.isfinite(one + other)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, 1e308])
def test_a_kernel_sees_that_a_sum_is_not_finite(value):
    assert sum_is_finite(value, 1.0) == (math.isfinite(value),) * 2
