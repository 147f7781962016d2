from itertools import combinations, product

import coal
import numpy as np
import pytest
import trimesh
import yourdfpy
from defusedxml import ElementTree

from benchmarks import mesh_check
from benchmarks.mesh_check import MeshCheck
from manipulator_sampler import shapes
from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF, load_robot
from manipulator_sampler.formats.problem import find_problems, load_problem
from manipulator_sampler.problem import Cloud, HeldObject, Request, Scene
from manipulator_sampler.shapes import Body, pose

ROBOT = load_robot()
JOINTS = ROBOT.groups["panda_arm"].joints
READY = np.array(list(ROBOT.groups["panda_arm"].states["ready"].values()))
SWING = READY + np.outer([-1, 1], np.eye(7)[0])  # the fingertips pass (0.307, 0, 0.478), pointing down
NOTHING = Request({}, ())


@pytest.fixture(scope="module")
def check():
    return MeshCheck(DEFAULT_URDF, DEFAULT_SRDF)


def test_link_poses_are_yourdfpys(check):
    names, sample = [*JOINTS, "panda_finger_joint1"], np.linspace(-1, 0.03, 8)
    reference = yourdfpy.URDF.load(str(DEFAULT_URDF), load_meshes=False)
    reference.update_cfg(dict(zip(names, sample, strict=True)))
    for link, poses in check.link_poses(NOTHING, names, sample[None]).items():
        np.testing.assert_allclose(poses[0], reference.get_transform(link), atol=1e-12)


@pytest.mark.parametrize("kind", ["box", "mesh", "balls", "cubes", "padding", "held"])
@pytest.mark.parametrize("gap", [0.001, -0.001])
def test_a_graze_of_a_millimetre_is_found(check, kind, gap):
    x, _, z = ROBOT.link_poses(dict(zip(JOINTS, READY, strict=True)))["panda_leftfinger"][:3] @ [
        0,
        0,
        0.054,
        1,
    ]
    at = pose((x, 0, z - gap - 0.005 - 0.05 * (kind in ("padding", "held"))))
    cube = trimesh.creation.box([0.01] * 3)
    obstacle = shapes.mesh(cube.vertices, cube.faces, at) if kind == "mesh" else shapes.box([0.01] * 3, at)
    scene = Scene((Body("it", (obstacle,)),), padding={"panda_leftfinger": 0.05 * (kind == "padding")})
    if kind in ("balls", "cubes"):
        scene = Scene(clouds=(Cloud("it", np.zeros((1, 3)), 0.005, kind == "cubes", at),))
    ball = HeldObject("ball", "panda_leftfinger", (shapes.sphere(0.02, pose((0, 0, 0.084))),))
    contact = check.first_contact(
        scene, Request({}, (), held=(ball,) if kind == "held" else ()), JOINTS, SWING
    )
    assert (contact is None) == (gap > 0)


def test_an_obstacle_wholly_inside_a_mesh_is_found(data):
    check = MeshCheck(data / "arm/panda/panda.urdf", data / "arm/panda/panda.srdf")
    scene = Scene((Body("grain", (shapes.sphere(0.001, pose((0, 0, 0.2))),)),))
    assert check.first_contact(scene, NOTHING, JOINTS, [READY])[:2] == ("panda_link1", "grain")


def test_skipping_samples_agrees_with_checking_every_one(data):
    urdf, srdf = data / "arm/panda/panda.urdf", data / "arm/panda/panda.srdf"
    check, robot, random, verdicts = (
        MeshCheck(urdf, srdf),
        load_robot(urdf, srdf),
        np.random.default_rng(0),
        [],
    )
    for files in find_problems(urdf.parent)[::20]:
        scene, request = load_problem(*files, robot)
        path = [request.goals[0].positions[name] for name in JOINTS] + random.normal(0, 0.04, (2, 7)) * [
            [0],
            [1],
        ]
        world = [
            (mesh_check._part(b.name, s), mesh_check._transform(s.pose))
            for b in scene.obstacles
            for s in b.shapes
        ]
        touches = False
        for sample in mesh_check.sampled(path):
            links = robot.link_poses(dict(zip(JOINTS, sample, strict=True)))
            parts = [(part, mesh_check._transform(links[part.name] @ origin)) for part, origin in check.parts]
            touches = touches or any(
                coal.collide(a.exact, at_a, b.exact, at_b, coal.CollisionRequest(), coal.CollisionResult())
                for (a, at_a), (b, at_b) in [*combinations(parts, 2), *product(parts, world)]
                if frozenset((a.name, b.name)) not in robot.allowed
            )
        assert (check.first_contact(scene, request, JOINTS, path) is not None) == touches
        verdicts.append(touches)
    assert 3 < sum(verdicts) < len(verdicts) - 3


def test_the_default_arms_disabled_pairs_stay_apart(check):
    lower, upper = np.array([ROBOT.joints[name][6:8] for name in ROBOT.default_positions()]).T
    # Drawn from beyond the limits and clipped, since links come nearest at the limits.
    samples = lower + np.random.default_rng(1).uniform(-0.2, 1.2, (300, 8)).clip(0, 1) * (upper - lower)
    links = check.link_poses(NOTHING, list(ROBOT.default_positions()), samples)
    pairs = ElementTree.parse(DEFAULT_SRDF).findall("disable_collisions[@reason='Never']")
    never = {frozenset((pair.get("link1"), pair.get("link2"))) for pair in pairs}
    placed = [mesh_check.Placed(part, links[part.name] @ origin) for part, origin in check.parts]
    for a, b in combinations(placed, 2):
        if frozenset((a.part.name, b.part.name)) in never:
            assert not list(mesh_check._pair_contacts(a, b, 0.02)), (a.part.name, b.part.name)
