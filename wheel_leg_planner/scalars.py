"""Scalar maths for kernels, where the standard functions would cost most of the time."""

import math

import numpy as np

from priorplan_core.kernel import inline

_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(7, -1, -1))


@inline
def larger(one: float, other: float) -> float:
    """Return the maximum in one instruction; `other`, if either is NaN."""
    return one if one > other else other


@inline
def smaller(one: float, other: float) -> float:
    """Return the minimum in one instruction; `other`, if either is NaN."""
    return one if one < other else other


@inline
def sin_cos(angle: float) -> tuple[float, float]:
    """Return the sine and cosine to within 1e-9, from the series of half the angle. Loops of it vectorise."""
    half = angle / 2 - math.pi * np.rint(angle / math.tau)
    sin = cos = 0.0
    for k in range(len(_SINE)):
        sin, cos = sin * (half * half) + _SINE[k], cos * (half * half) + _COSINE[k]
    return 2 * half * sin * cos, 1 - 2 * (half * sin) ** 2
