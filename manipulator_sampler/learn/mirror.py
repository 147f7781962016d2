"""The mirror image of a motion. An arm that is symmetric left to right gives two examples for each path."""

import math
from typing import NamedTuple

import numpy as np

from manipulator_sampler.hand import Hand
from priorplan_core.arrays import Floats

REFLECTION = np.diag([1.0, -1.0, 1.0, 1.0])  # in the root link's x-z plane


class Mirror(NamedTuple):
    """Maps configurations (..., joints) to their images."""

    signs: Floats  # (joints,)
    offsets: Floats  # (joints,) rad

    def __call__(self, configurations: Floats) -> Floats:
        """Return the images."""
        return configurations * self.signs + self.offsets


def find_mirror(hand: Hand) -> Mirror | None:
    """Return the mirror of a serial arm whose axes, at zero, all lie in the plane or are square to it."""
    chain = hand.chain
    signs, offsets, pose = [], np.zeros(len(chain.joint_names)), np.eye(4)
    for index, frame in enumerate(chain.frames[1:]):
        pose = pose @ frame.origin
        across, aside = abs(pose[1, 2]), abs(pose[1, 3])
        is_plain = frame.parent == frame.variable == index and not frame.prismatic
        if not is_plain or aside > 1e-6 or 1e-6 < across < 1 - 1e-6:
            return None
        if across < 0.5 and not math.isclose(chain.lower[index], -chain.upper[index], abs_tol=0.1):
            return None
        signs.append(-1.0 if across < 0.5 else 1.0)
    if signs[-1] < 0:  # the hand may be mounted at an angle to the plane
        flat = pose[:3, :3] @ hand.grip[:3, 0]
        offsets[-1] = 2 * math.remainder(math.atan2(-flat[1], np.cross(pose[:3, 2], flat)[1]), math.pi)
    return Mirror(np.array(signs), offsets)
