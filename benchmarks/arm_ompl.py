"""The peer `ompl`: OMPL's RRTConnect and path simplifier, with MuJoCo as the collision checker.

It is given every advantage that a careful user could give it: one model is compiled beforehand for each mix
of obstacle kinds, so preparing a scene only moves and resizes geoms; a check runs MuJoCo's kinematics and
collision stages and nothing else; and RRTConnect's range is the quickest of a sweep.
"""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from ompl import base, geometric, util

from manipulator_sampler.problem import JointGoal, Request, Scene
from manipulator_sampler.robot import Robot
from manipulator_sampler.shapes import Shape
from manipulator_sampler.sim.model import build_spec, geom_size, quaternion
from priorplan_core.arrays import Floats

RESOLUTION = 1 / 32  # rad between checks, as in VAMP
RANGE = 0.5  # rad
TIME_LIMIT = 10.0  # s

Problem = tuple[Scene, Request]


class Peer:
    """Plans to joint goals among primitives, as the shared problems ask."""

    def __init__(
        self, robot: Robot, problems: Sequence[Problem], step: float = RANGE, resolution: float = RESOLUTION
    ) -> None:
        util.setLogLevel(util.LOG_NONE)
        util.RNG.setSeed(1)
        self.joint_names, self._step = robot.groups[problems[0][1].group].joints, step
        bounds = base.RealVectorBounds(len(self.joint_names))
        bounds.low = [robot.joints[name].lower for name in self.joint_names]
        bounds.high = [robot.joints[name].upper for name in self.joint_names]
        self._space = base.RealVectorStateSpace(len(self.joint_names))
        self._space.setBounds(bounds)
        self._space.setLongestValidSegmentFraction(resolution / self._space.getMaximumExtent())
        examples = {_kinds(_shapes(scene)): (_shapes(scene), request) for scene, request in problems}
        self._worlds = {kinds: self._compile(robot, *example) for kinds, example in examples.items()}

    def _compile(self, robot: Robot, shapes: Sequence[Shape], request: Request) -> tuple[Any, Any]:
        spec = build_spec(robot, Scene(), request, self.joint_names)
        # Each body has one geom, so MuJoCo's mid phase, whose boxes would go stale, has nothing to add.
        spec.option.disableflags |= (
            mujoco.mjtDisableBit.mjDSBL_MIDPHASE | mujoco.mjtDisableBit.mjDSBL_MULTICCD
        )
        for shape in shapes:
            kind = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.name}")
            spec.worldbody.add_body(mocap=True).add_geom(type=kind, size=geom_size(shape), contype=0)
        model = spec.compile()
        return model, mujoco.MjData(model)

    def _prepare(self, scene: Scene) -> tuple[Any, Any]:
        shapes = _shapes(scene)
        model, data = self._worlds[_kinds(shapes)]
        geoms = slice(model.ngeom - len(shapes), model.ngeom)
        half_sizes = np.array([shape.half_size for shape in shapes])
        model.geom_size[geoms] = [geom_size(shape) for shape in shapes]
        model.geom_rbound[geoms] = np.linalg.norm(half_sizes, axis=1)
        model.geom_aabb[geoms, 3:] = half_sizes
        data.mocap_pos[:] = [shape.pose[:3, 3] for shape in shapes]
        data.mocap_quat[:] = [quaternion(shape.pose) for shape in shapes]
        return model, data

    def plan(self, problem: Problem) -> Floats | None:
        """Return the simplified path (n, dof), or None."""
        scene, request = problem
        (goal,) = request.goals
        assert isinstance(goal, JointGoal)
        model, data = self._prepare(scene)
        qpos, dof = data.qpos, len(self.joint_names)
        kinematics, collision = mujoco.mj_kinematics, mujoco.mj_collision

        def is_free(state: Any) -> bool:
            qpos[:] = state[0:dof]
            kinematics(model, data)
            collision(model, data)
            return not data.ncon

        setup = geometric.SimpleSetup(self._space)
        setup.setStateValidityChecker(is_free)
        ends = self._space.allocState(), self._space.allocState()
        for state, positions in zip(ends, (request.start, goal.positions), strict=True):
            state[0:dof] = [positions[name] for name in self.joint_names]
        if not all(map(is_free, ends)):  # on MuJoCo's convex hulls; OMPL would wait out its time limit
            return None
        setup.setStartAndGoalStates(*ends)
        planner = geometric.RRTConnect(setup.getSpaceInformation())
        planner.setRange(self._step)
        setup.setPlanner(planner)
        setup.solve(TIME_LIMIT)
        if not setup.haveExactSolutionPath():
            return None
        setup.simplifySolution()
        return np.array([state[0:dof] for state in setup.getSolutionPath().getStates()])


def _shapes(scene: Scene) -> list[Shape]:
    return sorted((shape for body in scene.obstacles for shape in body.shapes), key=lambda shape: shape.kind)


def _kinds(shapes: Sequence[Shape]) -> tuple[int, ...]:
    return tuple(shape.kind for shape in shapes)
