"""Build a task in code: reach a point behind a wall, with the hand pointing down."""

import numpy as np

from manipulator_sampler import ArmPlanner, Orientation, PoseGoal, Region, Request, Scene, load_robot
from manipulator_sampler.shapes import Body, box, pose, sphere

robot = load_robot()
wall = Body("wall", (box(size=(0.4, 0.02, 0.5), at=pose((0.5, 0.2, 0.25))),))
goal = PoseGoal(
    Region("panda_hand_tcp", offset=np.zeros(3), shape=sphere(0.002, at=pose((0.4, 0.45, 0.2)))),
    Orientation(
        "panda_hand_tcp", rotation=np.diag([1.0, -1.0, -1.0]), tolerance=np.array([0.01, 0.01, np.pi])
    ),
)
planner = ArmPlanner(robot)
planner.warm_up()
plan = planner.plan(Scene((wall,)), Request(start=robot.groups["panda_arm"].states["ready"], goals=(goal,)))
if not plan.success:
    raise SystemExit(plan.reason)
print(plan.path.round(3))
