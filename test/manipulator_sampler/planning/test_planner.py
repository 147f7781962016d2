"""Whole plans, checked by coal and by SciPy's rotations."""

import re
import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.mesh_check import sampled
from manipulator_sampler import shapes
from manipulator_sampler.ik import Reacher
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import JointGoal, NamedGoal, Orientation, PoseGoal, Region, Scene
from manipulator_sampler.search import birrt, solver, state
from manipulator_sampler.settings import PlannerSettings
from manipulator_sampler.warm_up import tiny_problem
from priorplan_core.errors import InputError


def scene_of(**things):
    return Scene(tuple(shapes.Body(name, (thing,)) for name, thing in things.items()))


def swung(arm, angle):
    return np.array([angle, *arm.rest[1:]])


@pytest.fixture
def round_a_post(arm):
    post = shapes.box((0.3, 0.05, 0.7), shapes.pose((0.45, 0, 0.35)))
    return scene_of(post=post), arm.request(swung(arm, -1), swung(arm, 1))


@pytest.fixture
def walled_in(crane):
    """The turret is 0.1 m long, and cannot turn between two pins that just clear its sides."""
    pins = {f"pin{y}": shapes.box((0.2, 0.002, 0.01), shapes.pose((0, y, 0.15))) for y in (-0.045, 0.045)}
    return scene_of(**pins), crane.request(goal=np.array([np.pi, 0, 0, 0, 0]))


def solvable(rig, random):
    while True:
        scene, (start, goal) = rig.clutter(random), rig.random(random, 2)
        request = rig.request(start, goal)
        checker = rig.planner.checker(scene, request)
        if not checker.reason and not checker.proves([start, checker.goals[0]]):
            yield scene, request, start, goal


def test_paths_through_clutter_are_free(rig):
    problems, solved = solvable(rig, np.random.default_rng(0)), 0
    for _, (scene, request, start, goal) in zip(range(12), problems, strict=False):
        plan = rig.planner.plan(scene, replace(request, time_limit=1.0))
        if plan.success:  # a random problem may have no answer
            solved += 1
            assert rig.contact(scene, plan.path) is None
            assert plan.path[0] == pytest.approx(start, abs=1e-12)
            assert np.exp(1j * plan.path[-1]) == pytest.approx(np.exp(1j * goal), abs=1e-12)
            assert plan.length == pytest.approx(np.linalg.norm(np.diff(plan.path, axis=0), axis=1).sum())
    assert solved >= 9


def test_the_last_resort_proves_every_edge(arm, round_a_post, monkeypatch):
    monkeypatch.setattr(solver, "ATTEMPTS", solver.ATTEMPTS[-1:])
    plan = arm.planner.plan(*round_a_post)
    assert len(plan.path) > 2
    assert arm.contact(round_a_post[0], plan.path) is None


def test_a_useless_loose_model_costs_no_safety(arm, round_a_post, monkeypatch):
    monkeypatch.setattr(solver, "ATTEMPTS", (solver.Attempt(5.0, 0.1, 1000), *solver.ATTEMPTS))
    for seed in range(4):
        assert arm.contact(round_a_post[0], arm.planner.plan(*round_a_post, seed).path) is None


@pytest.mark.parametrize("focus", [False, True])
def test_the_seed_alone_decides_the_path(arm, round_a_post, focus):
    used, fresh = (ArmPlanner(arm.robot, arm.planner.settings.replace(focus=focus)) for _ in range(2))
    first, other, again = (used.plan(*round_a_post, seed).path.tolist() for seed in (1, 2, 1))
    assert first == again == fresh.plan(*round_a_post, 1).path.tolist()
    assert first != other or focus  # sliding round the post draws no number


def test_an_arm_deep_in_a_sleeve_backs_out_without_searching(arm):
    inside = np.array([0, 0.5, 0, -1.2, 0, 3.27, 0.785])
    hand = arm.pose("panda_hand", inside)
    walls = {
        f"wall{x}{y}": shapes.box(
            np.where([x, y, 0], 0.01, [0.3, 0.3, 0.3]), hand @ shapes.pose((x, y, -0.05))
        )
        for x, y in ((-0.15, 0), (0.15, 0), (0, -0.15), (0, 0.15))
    }
    scene, request = scene_of(**walls), arm.request(swung(arm, 1.5), inside)
    blind = ArmPlanner(arm.robot, arm.planner.settings.replace(focus=False))

    def iterations(planner, seed):
        assert arm.contact(scene, planner.plan(scene, request, seed).path, step=0.02) is None
        return planner._solver.search.iterations

    focused, uniform = (np.median([iterations(p, seed) for seed in range(5)]) for p in (arm.planner, blind))
    assert focused <= birrt.RETREATS < uniform


def test_refinement_only_ever_shortens_the_path(arm, round_a_post):
    plan = ArmPlanner(arm.robot, PlannerSettings(sampler="us", refine=0.3)).plan(*round_a_post)
    lengths = [length for _, length in plan.history]
    assert lengths == sorted(lengths, reverse=True)
    assert plan.length == pytest.approx(lengths[-1], abs=1e-4)
    assert plan.length < 0.99 * lengths[0]
    assert arm.contact(round_a_post[0], plan.path) is None


def test_rewiring_straightens_the_trees(arm):
    """In free space a rewired tree's ways to its root are nearly straight, and a greedy tree's are not."""

    def detour(best_length):
        arm.planner.plan(Scene(), arm.request(swung(arm, -1), swung(arm, 1)))
        search = arm.planner._solver.search
        search.best.length = best_length
        arm.planner._solver._run(state.Attempt(0.5, 8.0, 30_000, least_work=30_000), state.PLANTING)
        tree = search.start_tree
        parents, points = tree.parents.array[: tree.count], tree.points.array[: tree.count]
        costs = np.zeros(tree.count)
        for _ in range(50):
            costs[1:] = costs[parents[1:]] + np.linalg.norm(points[1:] - points[parents[1:]], axis=1)
        return costs.sum() / np.linalg.norm(points - points[0], axis=1).sum()

    assert detour(4.0) < 1.5 < 2 < detour(np.inf)


def test_a_start_or_goal_in_collision_names_both_bodies_and_the_depth(crane):
    # The turret's end is at x = -0.05, and the ball reaches to x = -0.038.
    scene = scene_of(ball=shapes.sphere(0.02, shapes.pose((-0.058, 0, 0.2))))
    turned = np.array([np.pi / 2, 0, 0, 0, 0])
    scene_clear = scene_of(ball=shapes.sphere(0.005, shapes.pose((-0.048, 0, 0.2))))
    plan = crane.planner.plan(scene, crane.request())
    assert (plan.success, plan.reason) == (
        False,
        "the start is in collision: 'turret' is 12.0 mm deep in 'ball'",
    )
    plan = crane.planner.plan(scene_clear, crane.request(turned, crane.rest))
    assert plan.reason == "the goal is in collision: 'turret' is 7.0 mm deep in 'ball'"


def test_a_self_collision_names_both_links(arm):
    folded = np.array([0, 0, 0, -3.05, 0, 0, 0])
    assert arm.contact(Scene(), [folded]) is not None
    reason = arm.planner.plan(Scene(), arm.request(goal=folded)).reason
    assert re.fullmatch(r"the goal is in collision: 'panda_\w+' is [\d.]+ mm deep in 'panda_\w+'", reason)


def test_a_goal_with_a_bar_in_the_hook_is_reached(crane):
    goal = np.array([0, 1.0, 0.2, 0, 0])
    at = crane.pose("hook", goal) @ shapes.pose(
        (0, 0, 0.17), Rotation.from_rotvec([np.pi / 2, 0, 0]).as_quat()
    )
    scene = scene_of(bar=shapes.cylinder(0.04, 0.06, at))
    plan = crane.planner.plan(scene, crane.request(goal=goal))
    assert plan.success
    assert crane.contact(scene, plan.path) is None


def test_no_path_ends_at_the_deadline(crane, walled_in):
    scene, request = walled_in
    plan = crane.planner.plan(scene, replace(request, time_limit=0.2))
    assert (plan.success, plan.reason, len(plan.path)) == (False, "no path was found in 0.2 s", 0)


def test_another_thread_can_cancel(crane, walled_in):
    cancel = threading.Event()
    threading.Timer(0.1, cancel.set).start()
    assert crane.planner.plan(*walled_in, cancel=cancel).reason == "cancelled"


def test_a_continuous_joint_takes_the_short_way(crane):
    start, goal = np.array([100.0, 1.2, 0, 0, 0]), np.array([100.0 + 1 - 6 * np.pi, 1.2, 0, 0, 0])
    assert crane.planner.plan(Scene(), crane.request(start, goal)).path[:, 0] == pytest.approx([100, 101])


def test_a_continuous_joint_adds_no_turn_to_a_way_round(arm):
    endless = {
        name: joint._replace(kind="continuous", lower=-np.inf, upper=np.inf, soft_limits=None)
        for name, joint in arm.robot.joints.items()
        if name in ("panda_joint5", "panda_joint7")
    }
    planner = ArmPlanner(replace(arm.robot, joints=arm.robot.joints | endless), arm.planner.settings)
    problems = solvable(arm, np.random.default_rng(3))
    for _, (scene, request, _, _) in zip(range(40), problems, strict=False):
        plan = planner.plan(scene, replace(request, time_limit=0.5))
        if plan.success and planner._solver.search.world.work < solver.ATTEMPTS[0].most_work:
            assert np.abs(plan.path[-1] - plan.path[0])[[4, 6]].max() <= np.pi


@pytest.mark.parametrize("as_pose", [False, True])
def test_a_continuous_joint_goes_the_long_way_if_it_must(as_pose):
    robot, _, request = tiny_problem()
    endless = robot.joints["swing"]._replace(kind="continuous", lower=-np.inf, upper=np.inf)
    scene = scene_of(pole=shapes.cylinder(0.01, 1, shapes.pose((0, 1, 0))))
    turned = Orientation("arm", Rotation.from_rotvec([0, 0, 2.5]).as_matrix(), np.zeros(3))
    goal = PoseGoal(None, turned) if as_pose else JointGoal({"swing": 2.5})
    request = replace(request, goals=(goal,), upright=None)
    plan = ArmPlanner(replace(robot, joints={"swing": endless})).plan(scene, request)
    assert plan.path[[0, -1], 0] == pytest.approx([0, 2.5 - 2 * np.pi])


def test_limits_clamp_a_start_by_a_hair_and_refuse_more(arm):
    plan = arm.planner.plan(Scene(), arm.request(swung(arm, arm.upper[0] + 0.001), arm.rest))
    assert plan.path[0, 0] == arm.upper[0]
    assert "panda_joint1" in plan.notes[0]
    for start, goal in (
        (swung(arm, 3.5), arm.rest),
        (arm.rest, swung(arm, 3.5)),
        (swung(arm, np.nan), arm.rest),
    ):
        with pytest.raises(InputError, match=r"'panda_joint1' is at (3\.5|nan), outside its limits"):
            arm.planner.plan(Scene(), arm.request(start, goal))


def test_a_path_keeps_within_soft_limits_but_may_start_beyond_them(arm, round_a_post):
    soft = {
        name: joint._replace(soft_limits=(-1.0, -0.7)) if name == "panda_joint2" else joint
        for name, joint in arm.robot.joints.items()
    }
    planner = ArmPlanner(replace(arm.robot, joints=soft), arm.planner.settings)
    for seed in range(5):
        shoulder = planner.plan(*round_a_post, seed).path[:, 1]
        assert -1.0 <= shoulder.min() <= shoulder.max() <= -0.7
    assert planner.plan(Scene(), arm.request(arm.rest + 0.3 * np.eye(7)[1], arm.rest)).success


def test_named_and_several_goals(arm):
    request = arm.request(swung(arm, 1))
    goals = (JointGoal({"panda_joint1": -2.0}), NamedGoal("ready"))
    assert arm.planner.plan(Scene(), replace(request, goals=goals)).path[-1] == pytest.approx(
        arm.rest, abs=1e-3
    )
    for goal, words in (
        (NamedGoal("redy"), "did you mean 'ready'"),
        (JointGoal({"elbow": 0}), "unknown joint"),
    ):
        with pytest.raises(InputError, match=words):
            arm.planner.plan(Scene(), replace(request, goals=(goal,)))


def errors(rotations, reference, as_rotation_vector):
    error = Rotation.from_matrix(reference.T @ rotations)
    return np.abs(error.as_rotvec() if as_rotation_vector else error.as_euler("XYZ"))


@pytest.mark.parametrize("as_rotation_vector", [False, True])
def test_pose_goals_are_met(rig, as_rotation_vector):
    link, random = "hook" if "hook" in rig.robot.links else "panda_hand", np.random.default_rng(1)
    free = rig.random(random, 40)
    for configuration in free[rig.planner.checker(Scene(), rig.request()).free(free)][:8]:
        pose, offset = rig.pose(link, configuration), np.array([0.01, 0, 0.05])
        target, tolerance = pose @ shapes.pose(offset), np.array([1e-3, 1e-3, 0.5])
        goal = PoseGoal(
            Region(link, offset, shapes.sphere(1e-4, target)),
            Orientation(link, pose[:3, :3], tolerance, as_rotation_vector),
        )
        checker = rig.planner.checker(Scene(), rig.request(goal=goal))
        distances = np.linalg.norm(checker.goals - rig.rest, axis=1)
        assert len(distances) > 0
        assert (np.diff(distances) >= 0).all()
        for reached in (rig.pose(link, solution) for solution in checker.goals):
            assert np.linalg.norm((reached @ shapes.pose(offset) - target)[:3, 3]) <= 1e-4
            assert (errors(reached[:3, :3], pose[:3, :3], as_rotation_vector) <= tolerance).all()


def test_a_pose_goal_moves_another_branch_out_of_the_way(crane):
    turned = np.array([np.pi / 2, 0, 0, 0, 0])
    scene = scene_of(ball=shapes.sphere(0.02, crane.pose("antenna", turned) @ shapes.pose((0, 0, 0.43))))
    goal = PoseGoal(None, Orientation("turret", crane.pose("turret", turned)[:3, :3], np.full(3, 1e-3)))
    plan = crane.planner.plan(scene, crane.request(goal=goal))
    assert plan.path[-1, 0] == pytest.approx(np.pi / 2, abs=1e-3)
    assert crane.contact(scene, plan.path) is None


def test_solving_for_poses_keeps_to_the_deadline_and_can_be_cancelled(arm, monkeypatch):
    goal = PoseGoal(Region("panda_hand", np.zeros(3), shapes.sphere(0.01, shapes.pose((2, 0, 0)))), None)
    request, cancel = replace(arm.request(), goals=(goal,) * 50), threading.Event()
    assert arm.planner.plan(Scene(), replace(request, time_limit=1e-9)).reason.startswith("time ran out")
    calls = []

    def solutions(*_):
        calls.append(cancel.set())
        return np.empty((0, 7))

    monkeypatch.setattr(Reacher, "solutions", solutions)
    assert (arm.planner.plan(Scene(), request, cancel=cancel).reason, len(calls)) == ("cancelled", 1)


def test_a_pose_out_of_reach_says_so(arm):
    goal = PoseGoal(Region("panda_hand", np.zeros(3), shapes.sphere(0.01, shapes.pose((2, 0, 0)))), None)
    assert "reach the goal pose" in arm.planner.plan(Scene(), arm.request(goal=goal)).reason


@pytest.mark.parametrize("as_rotation_vector", [False, True])
@pytest.mark.parametrize("tolerance", [(0.1, 0.1, np.pi), (0.01, 0.01, 3.14), (0.2, 2.0, 2.0)])
def test_upright_holds_along_the_whole_path(arm, round_a_post, tolerance, as_rotation_vector):
    scene, request = round_a_post
    if as_rotation_vector and tolerance[2] < 3:
        tolerance = (1.2, 2.0, 2.0)
    reference = arm.pose("panda_hand", arm.rest)[:3, :3]
    upright = Orientation("panda_hand", reference, np.array(tolerance), as_rotation_vector)
    plan = arm.planner.plan(scene, replace(request, upright=upright))
    rotations = arm.coal.link_poses(request, arm.names, sampled(plan.path, 0.002))["panda_hand"][:, :3, :3]
    assert (errors(rotations, reference, as_rotation_vector) <= np.add(tolerance, [0, 0, 0.002])).all()
    assert arm.contact(scene, plan.path) is None


@pytest.mark.parametrize("tolerance", [(0.3, 0.5, 0.9), (2.0, 1.0, np.pi), (np.pi, 0.7, 2.5)])
def test_angle_tolerances_accept_just_what_scipy_does(arm, tolerance):
    random = np.random.default_rng(2)
    configurations = np.clip(arm.rest + random.normal(0, 0.6, (2000, 7)), arm.lower, arm.upper)
    configurations = configurations[arm.planner.checker(Scene(), arm.request()).free(configurations)]
    reference = arm.pose("panda_hand", arm.rest)[:3, :3]
    request = arm.request(upright=Orientation("panda_hand", reference, np.array(tolerance)))
    rotations = arm.coal.link_poses(request, arm.names, configurations)["panda_hand"][:, :3, :3]
    excess = (errors(rotations, reference, False) - tolerance).max(axis=1)
    free = arm.planner.checker(Scene(), request).free(configurations)
    assert 20 < free.sum() < len(free) - 20
    assert (free == (excess < 0))[np.abs(excess) > 0.002].all()


def test_a_tilted_start_is_refused(arm):
    upright = Orientation("panda_hand", np.eye(3), np.array([0.1, 0.1, np.pi]))
    assert (
        arm.planner.plan(Scene(), arm.request(upright=upright)).reason
        == "the start breaks the orientation constraint"
    )


def test_a_start_within_a_rotation_vector_tolerance_is_told_of_the_tighter_bound(arm):
    leaning = arm.pose("panda_hand", arm.rest)[:3, :3] @ Rotation.from_rotvec([0.09, 0, 0]).as_matrix()
    upright = Orientation("panda_hand", leaning, np.array([0.1, 0.1, np.pi]), as_rotation_vector=True)
    assert "tighter bound" in arm.planner.plan(Scene(), arm.request(upright=upright)).reason
