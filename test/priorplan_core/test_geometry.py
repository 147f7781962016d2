import math
from types import SimpleNamespace as Shaped

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from priorplan_core.errors import InputError
from priorplan_core.ros.geometry import pose_matrix, quaternion_of, read_pose, transform_points
from priorplan_core.ros.watchdog import Watchdog


def test_poses_agree_with_scipy_also_at_half_turns():
    for quaternion in [*np.random.default_rng(0).normal(size=(200, 4)), *np.eye(4)]:
        turn, pose = Rotation.from_quat(quaternion), pose_matrix((1, 2, 6e6), quaternion)
        assert transform_points(pose, [(3, 4, 5)]) == pytest.approx(
            turn.apply([(3, 4, 5)]) + np.array([1, 2, 6e6]), abs=1e-8
        )
        assert abs(quaternion_of(pose) @ turn.as_quat()) == pytest.approx(1)


@pytest.mark.parametrize(("x", "w"), [(math.nan, 1.0), (0.0, 0.0), (0.0, math.nan), (0.0, math.inf)])
def test_a_pose_that_is_none_is_refused(x, w):
    with pytest.raises(InputError, match="goal: expected"):
        read_pose(Shaped(position=Shaped(x=x, y=0, z=0), orientation=Shaped(x=0, y=0, z=0, w=w)), "goal")


def test_each_input_has_its_own_timeout_and_only_required_ones_are_faults():
    time = 0.0
    inputs = Watchdog(clock=lambda: time)
    inputs.timeouts, inputs.required = {"odom": 0.2, "scan": 0.5, "map": 0.1}, ["odom", "scan"]
    assert (inputs.fault(), inputs.has_lost_any()) == ("odom is missing; scan is missing", False)
    for name in inputs.timeouts:
        inputs.feed(name)
    time = 0.15
    assert (inputs.fault(), inputs.fresh("map")) == ("", False)
    time = 0.3
    assert (inputs.fault(), inputs.has_lost_any()) == ("odom is stale (0.3 s)", True)
