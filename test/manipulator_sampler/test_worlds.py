import itertools

import numpy as np
import pytest

from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import ArmPlanner, PlannerSettings, load_robot
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.sim.furniture import KINDS
from manipulator_sampler.sim.worlds import CUP_TASK, Key, Stream, Worlds


@pytest.fixture(scope="module")
def worlds():
    return Worlds(ArmPlanner(load_robot(), PlannerSettings(sampler="us")))


@pytest.fixture(scope="module")
def check():
    return MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)


def problems(worlds, kind, count, stream=Stream.NEW_SCENES):
    keys = (Key(5, number, stream) for number in range(10 * count))
    firsts = (problem for key in keys for problem in itertools.islice(worlds.problems(kind, key, key), 1))
    found = list(itertools.islice(firsts, count))
    assert len(found) == count
    return found


def ends(request):
    names = list(request.goals[0].positions)
    return names, np.array(
        [[at[name] for name in names] for at in (request.start, request.goals[0].positions)]
    )


def test_the_cup_task_has_its_stated_sizes(worlds, check):
    for scene, request in problems(worlds, CUP_TASK, 20):
        shapes = scene.obstacles[0].shapes
        boards, cuboids = shapes[:4], shapes[7:]
        assert [board.pose[2, 3] for board in boards] == pytest.approx([0.15, 0.45, 0.75, 1.05])
        assert np.allclose([2 * board.half_size for board in boards], [0.3, 0.8, 0.02])
        middle = boards[0].pose[:2, 3]
        front, bearing = np.linalg.norm(middle) - 0.15, np.arctan2(middle[1], middle[0])
        assert 0.55 <= front <= 0.65
        assert abs(bearing) <= np.radians(30)
        assert len(cuboids) == 3
        for cuboid in cuboids:
            x, y, z = cuboid.pose[:3, 3]
            assert 0.05 <= 2 * cuboid.half_size.min() <= 2 * cuboid.half_size.max() <= 0.25
            assert 0.25 <= np.hypot(x, y) <= 0.55
            assert 0.1 <= z <= 1.0
            assert abs(np.arctan2(y, x) - bearing) <= np.pi / 2

        ((cup,),) = (held.shapes for held in request.held)
        assert cup.half_size == pytest.approx([0.035, 0.035, 0.05])
        links = check.link_poses(request, *ends(request))
        poses = links[request.held[0].link] @ cup.pose
        assert poses[:, :3, 3] == pytest.approx(links["panda_hand_tcp"][:, :3, 3], abs=1e-6)
        assert np.abs(poses[:, 2, 2]) == pytest.approx(1, abs=1e-5)
        assert links["panda_hand"][:, 2, 2] == pytest.approx(0, abs=2e-3)
        inside = poses[:, :2, 3] @ middle / np.linalg.norm(middle) - front
        assert ((inside > 0.0498) & (inside < 0.1502)).all()
        shelves = (poses[:, 2, 3] - 0.05 - 0.01 - 0.16) / 0.3
        assert shelves == pytest.approx(shelves.round(), abs=1e-3)
        assert round(shelves[0]) != round(shelves[1])


@pytest.mark.parametrize("kind", KINDS)
def test_ends_are_free_by_the_independent_check(worlds, check, kind):
    for scene, request in problems(worlds, kind, 3):
        names, configurations = ends(request)
        assert [check.first_contact(scene, request, names, [end]) for end in configurations] == [None, None]


def test_a_key_repeats_its_problem_and_streams_share_none(worlds):
    a, b, c = (
        ends(problems(worlds, CUP_TASK, 1, stream)[0][1])[1]
        for stream in (Stream.TRAINING, Stream.TRAINING, Stream.NEW_SCENES)
    )
    assert np.array_equal(a, b)
    assert not np.allclose(a, c)


def test_furniture_follows_another_arm_onto_its_pedestal(data):
    robot = load_robot(data / "arm/ur5/ur5.urdf", data / "arm/ur5/ur5.srdf")
    worlds = Worlds(ArmPlanner(robot, PlannerSettings(sampler="us")))
    for scene, request in problems(worlds, CUP_TASK, 3):
        boards = [shape.pose[2, 3] for shape in scene.obstacles[0].shapes[:4]]
        assert boards[0] < robot.link_poses({})["shoulder_link"][2, 3] < boards[1]
        assert worlds.planner.plan(scene, request).success
