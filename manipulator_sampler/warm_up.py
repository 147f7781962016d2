"""A tiny problem that uses every kernel, so that no real plan's deadline pays for compiling one."""

import math

import numpy as np

from manipulator_sampler import shapes
from manipulator_sampler.problem import Cloud, Orientation, PoseGoal, Region, Request, Scene
from manipulator_sampler.robot import Group, Joint, Robot


def tiny_problem() -> tuple[Robot, Scene, Request]:
    """Return a one-joint arm that is to swing a ball a quarter turn, upright, far from a mesh and a cloud."""
    origin, far, z = shapes.pose(), shapes.pose((0, 0, 9)), np.array([0.0, 0.0, 1.0])
    ball = shapes.sphere(0.1, shapes.pose((1, 0, 0)))
    links = {"base": shapes.Body("base", ()), "arm": shapes.Body("arm", (ball,))}
    joint = Joint("swing", "revolute", "base", "arm", origin, z, -2.0, 2.0)
    robot = Robot("tiny", links, {"swing": joint}, {"arm": Group(("swing",), "arm", {})})

    plate = shapes.Body("plate", (shapes.mesh(np.eye(3), [[0, 1, 2]], far),))
    scene = Scene((plate,), (Cloud("cloud", np.zeros((1, 3)), 0.1, False, far),))
    goal = PoseGoal(Region("arm", ball.pose[:3, 3], shapes.sphere(0.1, shapes.pose((0, 1, 0)))), None)
    upright = Orientation("arm", np.eye(3), np.array([0.1, 0.1, math.pi]))
    return robot, scene, Request({"swing": 0.0}, (goal,), upright=upright)
