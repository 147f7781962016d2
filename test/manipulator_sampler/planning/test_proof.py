"""The checks on the real shapes, against coal."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from manipulator_sampler import shapes
from manipulator_sampler.planner import ArmPlanner
from manipulator_sampler.problem import Cloud, HeldObject, JointGoal, Orientation, Scene
from manipulator_sampler.warm_up import tiny_problem
from priorplan_core.errors import InputError


def scene_of(*things, **more):
    return Scene(tuple(shapes.Body(f"thing{index}", (thing,)) for index, thing in enumerate(things)), **more)


def test_configurations_agree_with_coal(rig):
    random = np.random.default_rng(1)
    verdicts = []
    for _ in range(3):
        scene, configurations = rig.clutter(random), rig.random(random, 40)
        free = rig.planner.checker(scene, rig.request()).free(configurations)
        verdicts += [
            (ours, rig.contact(scene, [q]) is None) for ours, q in zip(free, configurations, strict=True)
        ]
    ours, coal = np.array(verdicts).T
    assert 15 < coal.sum() < 105
    assert not (ours & ~coal).any()
    assert (coal & ~ours).sum() <= 1  # within the slack of touching


@pytest.mark.parametrize("cluttered", [True, False], ids=["obstacles", "itself"])
def test_edges_pushed_to_the_limit_are_free_and_nearly_touch(rig, cluttered):
    """Slide a free edge toward a blocked one until the proof only just accepts it."""
    random, tried, tight = np.random.default_rng(2), 0, 0
    while tried < 10:
        scene = rig.clutter(random) if cluttered else Scene()
        checker = rig.planner.checker(scene, rig.request())
        free, blocked = rig.random(random, 2), rig.random(random, 2)
        if not checker.proves(free) or checker.proves(blocked):
            continue
        low, high = 0.0, 1.0
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (middle, high) if checker.proves(free + middle * (blocked - free)) else (low, middle)
        assert rig.contact(scene, free + low * (blocked - free), step=0.001) is None
        tight += rig.contact(scene, free + (low + 0.003) * (blocked - free), step=0.001) is not None
        tried += 1
    assert tight >= 8


def test_a_tube_covers_every_configuration_in_it(rig):
    random, tube, proved = np.random.default_rng(3), 0.02, 0
    while proved < 20:
        checker = rig.planner.checker(rig.clutter(random), rig.request())
        for a, b in rig.random(random, 40).reshape(20, 2, -1):
            b = a + 0.3 * (b - a)
            if checker.proves([a, b], tube):
                proved += 1
                inside = a + random.random((500, 1)) * (b - a) + random.choice([-tube, tube], (500, len(a)))
                assert checker.free(np.clip(inside, checker.lower, checker.upper)).all()


@pytest.mark.parametrize("kind", ["plate", "triangle", "point"])
def test_a_fast_edge_cannot_step_over_a_thin_obstacle(arm, kind):
    a, b = arm.rest.copy(), arm.rest.copy()
    a[0], b[0] = -2.5, 2.5
    for bearing in np.linspace(-1, 1, 7):
        at = arm.pose("panda_hand", [bearing, *arm.rest[1:]]) @ shapes.pose((0, 0, 0.03))
        scene = {
            "plate": scene_of(shapes.box((0.02, 0.001, 0.02), at)),
            "triangle": scene_of(shapes.mesh([[0, 0, 0], [0.01, 0, 0], [0, 0, 0.01]], [[0, 1, 2]], at)),
            "point": Scene(clouds=(Cloud("point", np.zeros((1, 3)), 0.0, False, at),)),
        }[kind]
        checker = arm.planner.checker(scene, arm.request())
        assert checker.free([a, b]).all()
        assert not checker.proves([a, b])


@pytest.mark.parametrize(
    ("link", "place", "free"),
    [("turret", (0, 0, 0.13), False), ("hook", (0.065, 0, 0.15), False), ("hook", (0, 0, 0.16), True)],
    ids=["in a box", "in a concave mesh", "in its slot"],
)
def test_an_obstacle_wholly_inside_a_link(crane, link, place, free):
    scene = scene_of(shapes.box((0.004,) * 3, crane.pose(link, crane.rest) @ shapes.pose(place)))
    assert crane.planner.checker(scene, crane.request()).free([crane.rest])[0] == free


@pytest.mark.parametrize("margin", [0.0005, -0.0005])
def test_padding_is_the_distance_kept(crane, margin):
    # The turret's side is at y = -0.04, and the ball's surface 0.02 further out.
    scene = scene_of(shapes.sphere(0.01, shapes.pose((-0.02, -0.07, 0.2))), padding={"turret": 0.02 + margin})
    assert crane.planner.checker(scene, crane.request()).free([crane.rest])[0] == (margin < 0)


def test_the_collision_matrix_allows_one_pair_only(crane):
    ball = shapes.sphere(0.02, shapes.pose((-0.05, 0, 0.2)))
    for link, free in (("turret", True), ("boom", False)):
        scene = scene_of(ball, allowed={frozenset((link, "thing0")): True})
        assert crane.planner.checker(scene, crane.request()).free([crane.rest])[0] == free


def test_a_held_object_hits_obstacles_and_all_but_its_touch_links(arm):
    rod = shapes.cylinder(0.01, 0.4, shapes.pose((0, 0, 0.25)))
    beyond = scene_of(shapes.sphere(0.02, arm.pose("panda_hand", arm.rest) @ shapes.pose((0, 0, 0.4))))
    fingers = frozenset(("panda_leftfinger", "panda_rightfinger"))
    for scene, touch_links, reason in (
        (Scene(), fingers, ""),
        (beyond, fingers, "thing0"),
        (Scene(), frozenset(), "finger"),
    ):
        request = arm.request(held=(HeldObject("rod", "panda_hand", (rod,), touch_links),))
        found = arm.planner.checker(scene, request).reason
        assert (reason in found and "rod" in found) if reason else not found


def test_a_base_may_stand_on_the_floor_but_not_in_it(crane):
    for top, free in ((0.0, True), (0.01, False)):
        scene = scene_of(shapes.box((3, 3, 0.1), shapes.pose((0, 0, top - 0.05))))
        assert crane.planner.checker(scene, crane.request()).free([crane.rest])[0] == free


@pytest.mark.parametrize("reach", [1, 30])
@pytest.mark.parametrize("padding", [0.0, 0.01])
@pytest.mark.parametrize(
    "base",
    [shapes.box((0.2, 0.2, 0.2), shapes.pose((0, 0, 0.1))), shapes.sphere(0.1, shapes.pose((0, 0, 0.1)))],
)
def test_any_base_may_stand_on_the_floor(base, padding, reach):
    robot, _, request = tiny_problem()
    tip = shapes.sphere(0.1, shapes.pose((reach, 0, 1)))
    links = {"base": shapes.Body("base", (base,)), "arm": shapes.Body("arm", (tip,))}
    planner = ArmPlanner(replace(robot, links=links))
    request = replace(request, goals=(JointGoal({}),))
    for top, reason in ((0.0, ""), (0.005, "the start is in collision: 'base' is 5.0 mm deep in 'thing0'")):
        floor = shapes.box((3, 3, 0.1), shapes.pose((0, 0, top - 0.05)))
        assert planner.checker(scene_of(floor, padding={"base": padding}), request).reason == reason


def test_a_gap_too_small_to_prove_is_called_a_gap(crane):
    # The turret's side is at y = -0.04.
    scene = scene_of(shapes.sphere(0.01, shapes.pose((-0.02, -0.05005, 0.2))))
    assert crane.planner.checker(scene, crane.request()).reason.endswith("is only 0.05 mm from 'thing0'")


def test_a_scene_six_thousand_kilometres_away_gives_the_same_answers(rig):
    random = np.random.default_rng(4)
    scene, configurations = rig.clutter(random), rig.random(random, 2000)
    far = shapes.pose((5e5, 6e6, 30), Rotation.from_rotvec([0.3, -0.2, 2]).as_quat())
    moved = Scene(
        tuple(
            body._replace(shapes=tuple(s._replace(pose=far @ s.pose) for s in body.shapes))
            for body in scene.obstacles
        ),
        tuple(cloud._replace(pose=far @ cloud.pose) for cloud in scene.clouds),
    )
    near = rig.planner.checker(scene, rig.request()).free(configurations)
    assert 0.1 < near.mean() < 0.9
    assert (rig.planner.checker(moved, rig.request(root_pose=far)).free(configurations) == near).all()


def test_one_point_among_many_is_found(arm):
    random = np.random.default_rng(5)
    wall = random.uniform((0.7, -1, 0), (0.72, 1, 1), (50_000, 3))
    for points, free in (
        (wall, True),
        (np.insert(wall, 123, arm.pose("panda_link4", arm.rest)[:3, 3], 0), False),
    ):
        scene = Scene(clouds=(Cloud("cloud", points, 0.002, False, np.eye(4)),))
        assert arm.planner.checker(scene, arm.request()).free([arm.rest])[0] == free


def test_the_nodes_of_a_dense_cloud_hide_nothing(rig):
    """Nodes that mix bodies are never ruled out, so the same points as separate bodies are the reference."""
    random = np.random.default_rng(5)
    points = random.normal(size=(1500, 3))
    points *= 0.12 / np.linalg.norm(points, axis=1, keepdims=True)
    place = shapes.pose((0.35, 0.1, 0.55))
    whole = Scene(clouds=(Cloud("ball", points, 0.001, False, place),))
    single = Scene(clouds=tuple(Cloud(str(i), points[i : i + 1], 0.001, False, place) for i in range(1500)))
    starts, ends = rig.random(random, 1500), rig.random(random, 1500)

    def verdicts(scene):
        checker = rig.planner.checker(scene, rig.request())
        free = checker.free(starts)
        return free.tolist(), [checker.proves(edge) for edge in np.stack([starts, ends], 1)[free][:300]]

    (free, proved), reference, empty = verdicts(whole), verdicts(single), verdicts(Scene())
    assert (free, proved) == reference
    assert sum(free) < sum(empty[0]) - 30
    assert sum(proved) < sum(empty[1]) - 10


def test_nothing_outside_the_limits_is_free(arm):
    checker = arm.planner.checker(Scene(), arm.request())
    for bad in (np.nan, np.inf, 3.5):
        beyond = np.array([bad, *arm.rest[1:]])
        assert checker.free([arm.rest, beyond]).tolist() == [True, False]
        assert not checker.proves([arm.rest, beyond])


@pytest.mark.parametrize(
    "thing",
    [
        shapes.sphere(0.1, shapes.pose((np.nan, 0, 0))),
        shapes.box((1, -1, 1), np.eye(4)),
        shapes.mesh(np.eye(3), [[0, 1, 3]], np.eye(4)),
    ],
)
def test_a_broken_obstacle_is_refused_and_not_skipped(thing):
    with pytest.raises(InputError, match="object 'thing0'"):
        scene_of(thing)
    with pytest.raises(InputError, match="held object 'cup'"):
        replace(tiny_problem()[2], held=(HeldObject("cup", "arm", (thing,)),))


@pytest.mark.parametrize("padding", [-0.01, np.nan])
def test_a_padding_that_would_hide_obstacles_is_refused(padding):
    with pytest.raises(InputError, match="padding of 'arm'"):
        Scene(padding={"arm": padding})


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("root_pose", shapes.pose((np.nan, 0, 0))),
        ("upright", Orientation("arm", np.eye(3), np.array([np.nan, 0.1, 0.1]))),
        ("time_limit", np.nan),
        ("velocity_scaling", 2.0),
        ("acceleration_scaling", 0.0),
    ],
)
def test_a_value_that_would_switch_off_a_check_is_refused(field, value):
    with pytest.raises(InputError, match=field):
        replace(tiny_problem()[2], **{field: value})


def test_a_held_object_cannot_pass_for_a_link(crane):
    held = HeldObject("boom", "hook", (shapes.sphere(0.01, np.eye(4)),))
    with pytest.raises(InputError, match="name of a link"):
        crane.planner.checker(Scene(), crane.request(held=(held,)))
