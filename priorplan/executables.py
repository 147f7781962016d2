"""The nodes' executables. Each imports its node only when run, so that a missing import gets advice."""

from functools import partial

from priorplan_core.ros.process import run_executable

arm_planner = partial(run_executable, "manipulator_sampler.nodes.arm_planner")
dwa_planner = partial(run_executable, "usv_dwa.nodes.dwa_planner")
keyframe_planner = partial(run_executable, "wheel_leg_planner.nodes.keyframe_planner")
