"""The peer `vamp_shortcuts`: VAMP without its B-spline smoothing, so quicker and with longer paths."""

from collections.abc import Sequence

import vamp

from benchmarks import arm_vamp
from manipulator_sampler.robot import Robot


class Peer(arm_vamp.Peer):
    """Plans the given problems."""

    def __init__(self, robot: Robot, problems: Sequence[arm_vamp.Problem]) -> None:
        super().__init__(robot, problems)
        self._simplifying.operations = [vamp.SimplifyRoutine.SHORTCUT]
