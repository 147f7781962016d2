import subprocess
import sys
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import ArmPlanner, NamedGoal, PlannerSettings, load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.ompl_planner import PLANNERS, plan_with_ompl

pytest.importorskip("ompl")

ROBOT = load_robot()


@pytest.fixture(scope="module")
def planner():
    return ArmPlanner(ROBOT, PlannerSettings(time_limit=60))


@pytest.fixture(scope="module")
def problem():
    scene, request = load_problem(SCENE, REQUEST, ROBOT)
    return scene, replace(request, goals=(NamedGoal("ready"),), upright=None)


@pytest.mark.parametrize("name", PLANNERS)
def test_each_planner_goes_round_the_obstacles(planner, problem, name):
    plan, check = plan_with_ompl(name, planner, *problem), MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)
    ends = [
        [state[j] for j in plan.joint_names]
        for state in (problem[1].start, ROBOT.groups["panda_arm"].states["ready"])
    ]
    np.testing.assert_array_equal(plan.path[[0, -1]], ends)
    assert check.first_contact(*problem, plan.joint_names, ends) is not None
    assert check.first_contact(*problem, plan.joint_names, plan.path) is None


def test_the_seed_decides_the_path(planner, problem):
    a, b, c = (plan_with_ompl("RRTConnect", planner, *problem, seed).path.tolist() for seed in (0, 0, 1))
    assert a == b != c


def test_cancelling(planner, problem):
    cancel = Event()
    cancel.set()
    assert plan_with_ompl("RRTConnect", planner, *problem, cancel=cancel).reason == "cancelled"


def test_the_command_ends_without_a_report_of_leaks():
    words = ["arm", "plan", "--scene", SCENE, "--request", REQUEST, "--planner", "ompl:RRTConnect"]
    done = subprocess.run(
        [sys.executable, "-m", "priorplan", *words, "--time-limit", "60"], capture_output=True, text=True
    )
    assert "proved collision-free" in done.stdout
    assert "leaked" not in done.stderr
