import itertools
from dataclasses import replace

import numpy as np
import onnx
import pytest
import trimesh

from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import ArmPlanner, JointGoal, PlannerSettings, load_problem, load_robot
from manipulator_sampler.demo import REQUEST, SCENE
from manipulator_sampler.evaluate import STRATEGIES, level_problems
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF
from manipulator_sampler.hand import find_hand
from manipulator_sampler.learned import SHIPPED_MODEL
from manipulator_sampler.problem import Cloud, Scene
from manipulator_sampler.views import Layout, Viewer, grids_for
from priorplan_core.errors import InputError


@pytest.fixture(scope="module")
def robot():
    return load_robot()


@pytest.fixture(scope="module")
def planner(robot):
    return ArmPlanner(robot)


@pytest.fixture(scope="module")
def problems(robot):
    return list(itertools.islice(level_problems(robot, 3, seed=77), 30))


def changed_arm(old, new):
    text = DEFAULT_URDF.read_text()
    assert old in text
    return load_robot(text.replace(old, new), DEFAULT_SRDF)


def test_cells_fade_with_the_distance_to_boxes_and_points(robot, planner):
    scene, request = load_problem(SCENE, REQUEST, robot)
    points = np.random.default_rng(0).uniform((0, -0.5, 0), (0.7, 0.5, 1), (20, 3))
    checker = planner.checker(scene, request)
    start, goal = checker.ends
    checker = planner.checker(
        Scene(scene.obstacles, (Cloud("dust", points, 0.01, False, np.eye(4)),)), request
    )
    hand = find_hand(robot)
    layout = Layout(views=3, grids=grids_for(hand), steps=1, latents=1)
    grids, _ = Viewer(layout, 7, 7).look(checker.world, start, goal)

    links = MeshCheck(DEFAULT_URDF).link_poses(request, checker.joint_names, np.linspace(start, goal, 3))
    for view in range(3):
        first = 0
        for grid in layout.grids:
            link = f"panda_link{grid.frame}"
            pose = links[link][view] @ np.linalg.inv(hand.chain.links[link][1]) @ grid.pose
            cells = (np.indices([grid.side] * 3).reshape(3, -1).T - (grid.side - 1) / 2) * grid.cell
            centres = trimesh.transform_points(cells, pose)
            gaps = [np.linalg.norm(centres - point, axis=1) - 0.01 for point in points]
            for box in (shape for body in scene.obstacles for shape in body.shapes):
                local = trimesh.transform_points(centres, np.linalg.inv(box.pose))
                gaps.append(np.linalg.norm(local - local.clip(-box.half_size, box.half_size), axis=1))
            expected = (1 - np.min(gaps, axis=0) / (1.5 * grid.cell)).clip(0, 1)
            assert np.sort(grids[view, first : first + len(cells)]) == pytest.approx(
                np.sort(expected), abs=1e-4
            )
            first += len(cells)
    assert 0.1 < grids.mean() < 0.9


def test_samples_run_from_start_to_goal_and_are_freer_than_the_straight_line(planner, problems):
    learned, straight = [], []
    for problem in problems:
        checker = planner.checker(*problem)
        samples, steps = planner.sampler.sample(checker, 100)
        assert samples.shape == (100, 7)
        start, goal = checker.ends
        from_start, to_goal = (np.linalg.norm(samples - end, axis=1) for end in (start, goal))
        assert np.corrcoef(steps, from_start - to_goal)[0, 1] > 0.95
        learned.append(checker.free(samples).mean())
        straight.append(checker.free(start + steps[:, None] * (goal - start)).mean())
    assert 1 - np.mean(learned) < 0.6 * (1 - np.mean(straight))


def test_every_strategy_solves_and_the_full_one_is_shorter_for_less_work(planner, problems):
    check, lengths, work = MeshCheck(DEFAULT_URDF, DEFAULT_SRDF), {}, {}
    for strategy in STRATEGIES:
        planner.settings = PlannerSettings(sampler=strategy, time_limit=60)
        for problem in problems:
            world = planner.checker(*problem).world
            plan = planner.plan(*problem)
            assert plan.success
            assert plan.sampler_used in (("us", "lsg-bs") if strategy == "auto" else (strategy,))
            assert (plan.search_s < plan.first_solution_s) == (plan.sampler_used != "us")
            lengths.setdefault(strategy, []).append(plan.length)
            work.setdefault(strategy, []).append(world.work)
        assert check.first_contact(*problem, plan.joint_names, plan.path) is None
    assert len({tuple(values) for values in lengths.values()}) == len(STRATEGIES)
    assert np.mean(lengths["lsg-bs"]) < 0.85 * np.mean(lengths["us"])
    assert np.median(work["lsg-bs"]) < np.median(work["us"])


def test_a_seed_repeats_a_learned_plan(planner, problems):
    planner.settings = PlannerSettings(sampler="lsg-bs")
    a, b, c = (planner.plan(*problems[0], seed=seed).path.tolist() for seed in (1, 1, 2))
    assert a == b != c


def test_auto_leaves_the_network_alone_on_an_easy_problem(robot, planner):
    request = load_problem(SCENE, REQUEST, robot)[1]
    planner.settings = PlannerSettings()
    assert planner.plan(Scene(), request).sampler_used == "us"


def test_batches_lead_to_every_goal(robot, planner):
    request = load_problem(SCENE, REQUEST, robot)[1]
    far = JointGoal(robot.groups["panda_arm"].states["ready"] | {"panda_joint1": 2.8})
    checker = planner.checker(Scene(), replace(request, goals=(*request.goals, far), upright=None))
    lasts = [batch[-1] for batch in itertools.islice(planner.sampler.batches(checker, 0), 4)]
    assert [np.linalg.norm(checker.goals - last, axis=1).argmin() for last in lasts] == [0, 1, 0, 0]


class Constant:
    def __init__(self, value):
        self.value = value

    def fits(self, checker):
        return True

    def batches(self, checker, seed):
        return itertools.repeat(np.full((16, 7), self.value))


@pytest.mark.parametrize("strategy", ["ls", "lsg-bs"])
@pytest.mark.parametrize("value", [0.0, 1e30, np.nan])
def test_a_useless_sampler_costs_no_solution(robot, problems, strategy, value):
    planner = ArmPlanner(robot, PlannerSettings(sampler=strategy, time_limit=60), Constant(value))
    for problem in problems[:5]:
        plan = planner.plan(*problem)
        assert plan.sampler_used == strategy
        assert planner.checker(*problem).proves(plan.path)


def test_the_model_fits_the_real_panda(data):
    robot = load_robot(data / "arm/panda/panda.urdf", data / "arm/panda/panda.srdf")
    folder = data / "arm/panda/problems/cage_panda"
    problem = load_problem(folder / "scene0001.yaml", folder / "request0001.yaml", robot)
    plan = ArmPlanner(robot, PlannerSettings(sampler="lsg-bs")).plan(*problem)
    assert (plan.success, plan.sampler_used) == (True, "lsg-bs")


def test_the_model_fits_other_limits_and_another_mount():
    stand = """<link name="floor"/><joint name="stand" type="fixed">
        <parent link="floor"/><child link="panda_link0"/>
        <origin xyz="0.2 0 0.8" rpy="0 0 1"/></joint></robot>"""
    text = DEFAULT_URDF.read_text().replace("</robot>", stand).replace('upper="1.7628"', 'upper="1.5"')
    srdf = DEFAULT_SRDF.read_text().replace('child_link="panda_link0"', 'child_link="floor"')
    assert ArmPlanner(load_robot(text, srdf)).sampler.group == "panda_arm"


@pytest.mark.parametrize(
    ("old", "new", "joint"),
    [("0 -0.316 0", "0 -0.32 0", "panda_joint3"), ("0 0 0.333", "0 0 0.335", "panda_joint1")],
)
def test_another_geometry_is_refused_by_name_or_planned_for_without_the_model(old, new, joint):
    robot = changed_arm(f'<origin xyz="{old}" rpy', f'<origin xyz="{new}" rpy')
    with pytest.raises(InputError, match=f"panda.onnx: does not fit robot 'panda': joint '{joint}'"):
        ArmPlanner(robot, model=SHIPPED_MODEL).warm_up()
    planner, problem = ArmPlanner(robot), load_problem(SCENE, REQUEST, robot)
    plan = planner.plan(*problem)
    assert (plan.success, plan.sampler_used) == (True, "us")
    planner.settings = PlannerSettings(sampler="ls")
    with pytest.raises(InputError, match="sampler 'ls' needs a model for the joints panda_joint1"):
        planner.plan(*problem)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"frame":7', '"frame":70', "does not match its metadata"),
        ('"views":5', '"views":4', "does not match its metadata"),
        ('"views":5', '"views":50', "views: input should be less than or equal to 8"),
        ("panda_joint", "other_joint", "it has no group of the joints other_joint1"),
    ],
)
def test_wrong_metadata_is_refused(robot, tmp_path, old, new, message):
    model = onnx.load(SHIPPED_MODEL)
    model.metadata_props[0].value = model.metadata_props[0].value.replace(old, new)
    onnx.save(model, tmp_path / "edited.onnx")
    with pytest.raises(InputError, match=message):
        ArmPlanner(robot, model=tmp_path / "edited.onnx").warm_up()
