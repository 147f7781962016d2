from dataclasses import replace

import numpy as np

from manipulator_sampler import Request, Scene, load_problem, load_robot, point_cloud
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.sim.playback import play
from manipulator_sampler.timing import Limits, time_path

ROBOT = load_robot()


def straight(start, goal):
    names = list(goal)
    limits = Limits(np.full(len(names), 2.0), np.full(len(names), 8.0))
    return time_path(
        names, [[state[name] for name in names] for state in (start, goal)], limits, lambda *_: False
    )


def test_a_straight_line_through_the_shelves_hits_them():
    scene, request = load_problem(SCENE, REQUEST, ROBOT)
    trajectory = straight(request.start, request.goals[0].positions)
    assert any("bookshelf" in pair for pair in play(ROBOT, scene, request, trajectory).contacts)
    free = play(ROBOT, Scene(), request, trajectory)
    assert free.contacts == []
    assert free.max_error < 1e-4
    np.testing.assert_allclose(free.positions[-1], trajectory.positions[-1], atol=1e-5)


def test_the_mimic_finger_closes_on_a_point_unless_it_may_touch_it():
    request = Request({**ROBOT.groups["panda_arm"].states["ready"], "panda_finger_joint1": 0.04}, ())
    point = ROBOT.link_poses(request.start)["panda_hand_tcp"] @ [0, -0.025, 0, 1]
    scene = Scene(clouds=(point_cloud([point[:3]], 0.005),))
    trajectory = straight(request.start, {"panda_finger_joint1": 0.02})
    assert list(map(set, play(ROBOT, scene, request, trajectory).contacts)) == [
        {"panda_rightfinger", "<cloud>"}
    ]
    scene = replace(scene, allowed={frozenset(("panda_rightfinger", "<cloud>")): True})
    assert play(ROBOT, scene, request, trajectory).contacts == []
