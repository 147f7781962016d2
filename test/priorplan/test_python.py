import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from threading import Barrier

import casadi
import numpy as np
import pytest

import manipulator_sampler as arm
import usv_dwa as usv
import wheel_leg_planner as wheel_leg

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text()
PACKAGES = "manipulator_sampler", "usv_dwa", "wheel_leg_planner"
EXAMPLES = dict(zip(PACKAGES, re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), strict=True))
THREADS = 3


@pytest.mark.parametrize("package", PACKAGES)
def test_each_example_prints_what_it_says(package, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    code = EXAMPLES[package]
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*  # (.*)", code, re.MULTILINE)
    assert len([line for line in code.splitlines() if line]) <= 10


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_exists_and_is_on_the_page(package):
    module = import_module(package)
    for name in module.__all__:
        assert getattr(module, name).__doc__
        assert f"`{name}`" in PAGE


def test_importing_a_package_loads_nothing_heavy():
    code = f"import sys, {', '.join(PACKAGES)}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def assert_threads_change_nothing(task):
    start = Barrier(THREADS)

    def together(number):
        start.wait()
        return task(number)

    with ThreadPoolExecutor(THREADS) as pool:
        at_once = list(pool.map(together, range(THREADS)))
    np.testing.assert_equal(at_once, [task(number) for number in range(THREADS)])
    assert not np.array_equal(at_once[0][0], at_once[1][0])


def test_arm_planners_in_threads_share_a_robot_and_a_problem():
    robot = arm.load_robot()
    problem = arm.load_problem(
        ROOT / "config/arm/scene.yaml", ROOT / "config/arm/request.yaml", robot, (), 300
    )

    def paths(number):
        planner = arm.ArmPlanner(robot)
        return [planner.plan(*problem, seed=20 * number + seed).path for seed in range(20)]

    assert_threads_change_nothing(paths)


def test_boat_planners_in_threads_share_a_vessel_and_a_policy():
    vessel, policy, land = usv.load_vessel(), usv.load_policy(), usv.Land(circles=np.array([[150.0, 0, 30]]))

    def tracks(number):
        return [
            usv.simulate(
                usv.Scenario(usv.Route.through([(0, 0), (400, 20 * number)]), land), vessel, policy
            ).track
        ]

    assert_threads_change_nothing(tracks)


@pytest.mark.parametrize("name", ["learned", "optimizer"])
def test_threads_share_a_wheel_leg_planner(name):
    planner, x = wheel_leg.Planner(settings=wheel_leg.PlannerSettings(planner=name)), np.arange(-1, 5, 0.02)

    def keyframes(number):
        terrain = wheel_leg.Profile(x, np.array([(0.15 + 0.05 * number) * (x > 2)] * 2))
        return [planner.plan(terrain).keyframes.frames for _ in range(30 if name == "learned" else 1)]

    assert_threads_change_nothing(keyframes)


def test_threads_build_the_optimisers_problems_once_and_in_turn(monkeypatch):
    """Two at once corrupt CasADi's memory, but so rarely that a test must look for the overlap itself."""
    build, calls, start = casadi.nlpsol, [], Barrier(THREADS)

    def watched(*arguments):
        calls.append("begin")
        solver = build(*arguments)
        calls.append("end")
        return solver

    def warm_up(extra_mass):
        robot = wheel_leg.load_robot()
        robot = robot._replace(body_mass=robot.body_mass + extra_mass)
        planner = wheel_leg.Planner(robot, wheel_leg.PlannerSettings(planner="optimizer"))
        start.wait()
        planner.warm_up()

    monkeypatch.setattr(casadi, "nlpsol", watched)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(warm_up, [0.001] + [0.002] * (THREADS - 1)))
    assert calls == ["begin", "end"] * 2
