"""An awkward robot with every kind of joint and link, random scenes for it, and coal's verdict on both."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import shapes
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF, load_robot
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import Cloud, JointGoal, Request, Scene
from manipulator_sampler.settings import PlannerSettings

LINKS = {
    "base": ('<cylinder radius="0.08" length="0.1"/>', "0 0 0.05"),
    "turret": ('<box size="0.1 0.08 0.2"/>', "0 0 0.13"),
    "boom": ('<cylinder radius="0.03" length="0.3"/>', "0 0 0.2"),
    "slider": ('<box size="0.03 0.04 0.2"/>', "0.06 0 0.1"),
    "hook": ('<mesh filename="hook.stl"/>', "0 0 0.05"),
    "thumb": ('<sphere radius="0.03"/>', "0 0.12 0"),
    "antenna": ('<box size="0.01 0.01 0.4"/>', "0 0 0.25"),
}
JOINTS = [  # name, type, parent, child, xyz, rpy, axis, more
    ("swing", "continuous", "base", "turret", "0 0 0.1", "0 0 0", "0 0 1", ""),
    ("lift", "revolute", "turret", "boom", "0 0.09 0.2", "0.2 0 0", "0 1 0", (-2.4, 2.4)),
    ("reach", "prismatic", "boom", "slider", "0 0 0.2", "0 0 0.5", "0 0.6 0.8", (0, 0.25)),
    ("wrist", "revolute", "slider", "hook", "0.06 0 0.22", "0 0.3 0", "0.6 0.8 0", (-2.5, 2.5)),
    ("follow", "revolute", "hook", "thumb", "0 0 0.03", "0 0 0", "1 0 0", (-4, 4)),
    ("wave", "revolute", "turret", "antenna", "0.07 -0.06 0.2", "0 0 0", "-1 0 0", (-2, 2)),
]


def hook_mesh():
    """A U, 0.16 m wide and high, with a slot 0.1 m wide that is open toward +z."""
    outline = [(-8, 0), (8, 0), (8, 16), (5, 16), (5, 4), (-5, 4), (-5, 16), (-8, 16)]
    faces = [(0, 1, 4), (0, 4, 5), (1, 2, 4), (2, 3, 4), (0, 5, 7), (5, 6, 7)]
    hook = trimesh.creation.extrude_triangulation(np.array(outline) / 100, np.array(faces), 0.04)
    hook.vertices = (hook.vertices - [0, 0, 0.02]) @ [[1, 0, 0], [0, 0, 1], [0, -1, 0]]
    return hook.subdivide().subdivide()


def write_urdf(folder):
    hook_mesh().export(folder / "hook.stl")
    text = '<robot name="crane">'
    for name, (geometry, xyz) in LINKS.items():
        text += f'<link name="{name}"><collision><origin xyz="{xyz}"/><geometry>{geometry}</geometry>'
        text += "</collision></link>"
    for name, kind, parent, child, xyz, rpy, axis, limits in JOINTS:
        text += f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        text += f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>'
        text += '<limit lower="{}" upper="{}" effort="1" velocity="1"/>'.format(*limits) if limits else ""
        text += '<mimic joint="wrist" multiplier="-1.5" offset="0.2"/>' if name == "follow" else ""
        text += "</joint>"
    (folder / "crane.urdf").write_text(text + "</robot>")
    return folder / "crane.urdf"


class Rig:
    """A robot's planner beside the independent check."""

    def __init__(self, urdf, srdf=None, rest=None):
        self.robot = load_robot(urdf, srdf)
        self.planner = ArmPlanner(self.robot, PlannerSettings(sampler="us", focus=True, time_limit=60))
        self.coal = MeshCheck(urdf, srdf)
        self.names = next(iter(self.robot.groups.values())).joints
        self.rest = np.array(rest or [0.0] * len(self.names))
        joints = [self.robot.joints[name] for name in self.names]
        self.lower, self.upper = np.clip([(joint.lower, joint.upper) for joint in joints], -4, 4).T

    def named(self, configuration):
        return dict(zip(self.names, map(float, configuration), strict=True))

    def request(self, start=None, goal=None, **more):
        start = self.rest if start is None else start
        goal = goal if isinstance(goal, tuple) else JointGoal(self.named(start if goal is None else goal))
        return Request(self.named(start), (goal,), **more)

    def pose(self, link, configuration):
        return self.coal.link_poses(self.request(), self.names, np.array([configuration]))[link][0]

    def random(self, random, count):
        return random.uniform(self.lower, self.upper, (count, len(self.names)))

    def contact(self, scene, path, request=None, step=0.005):
        return self.coal.first_contact(scene, request or self.request(), self.names, path, step)

    def clutter(self, random):
        """A scene with every kind of obstacle, clear of the base."""

        def somewhere():
            bearing, away = random.uniform(0, 2 * np.pi), random.uniform(0.4, 0.7)
            position = away * np.cos(bearing), away * np.sin(bearing), random.uniform(0, 0.8)
            return shapes.pose(position, Rotation.random(random_state=random).as_quat())

        hook = hook_mesh()
        things = [
            shapes.box(random.uniform(0.02, 0.3, 3), somewhere()),
            shapes.box((0.3, 0.3, 0.001), somewhere()),
            shapes.cylinder(0.05, 0.3, somewhere()),
            shapes.sphere(0.08, somewhere()),
            shapes.mesh(hook.vertices, hook.faces, somewhere()),
        ]
        clouds = [
            Cloud("points", random.uniform(-0.1, 0.1, (40, 3)), 0.002, False, somewhere()),
            Cloud("voxels", random.integers(-3, 3, (20, 3)) * 0.03, 0.015, True, somewhere()),
        ]
        bodies = [shapes.Body(f"thing{index}", (thing,)) for index, thing in enumerate(things)]
        return Scene(tuple(bodies), tuple(clouds))


@pytest.fixture(scope="session")
def crane(tmp_path_factory):
    return Rig(write_urdf(tmp_path_factory.mktemp("crane")))


@pytest.fixture(scope="session")
def arm():
    return Rig(DEFAULT_URDF, DEFAULT_SRDF, [0, -0.785, 0, -2.356, 0, 1.571, 0.785])


@pytest.fixture(params=["crane", "arm"])
def rig(request):
    return request.getfixturevalue(request.param)
