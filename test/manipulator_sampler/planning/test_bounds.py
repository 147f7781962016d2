"""The bounds that the proof rests on, against float64 and dense sampling."""

import tracemalloc

import numpy as np
import pytest
import trimesh
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from manipulator_sampler.collision.assembly import levers
from manipulator_sampler.collision.cover import fit_balls
from manipulator_sampler.collision.solids import _coarse_hull, _is_convex
from manipulator_sampler.native.lanes import sin_cos, spread
from manipulator_sampler.problem import Scene
from priorplan_core.kernel import kernel


@kernel
def sines(angles, results):
    for index in range(len(angles)):
        sin, cos = sin_cos(spread(angles[index]))
        results[index, 0], results[index, 1] = sin[3], cos[3]


def test_the_sine_is_within_its_share_of_the_slack():
    angles = np.linspace(-np.pi, np.pi, 200_001).astype(np.float32).astype(np.float64)
    results = np.empty((len(angles), 2))
    sines(angles, results)
    assert np.abs(results @ [1j, 1] - np.exp(1j * angles)).max() < 15 * 2.0**-24


def model_of(rig):
    return rig.planner._models.get(Scene(), rig.request())


def frame_poses(rig, configurations):
    """Return coal's side's poses (n, 4, 4) for each of our moving frames."""
    links = rig.coal.link_poses(rig.request(), rig.names, configurations)
    return {
        frame: links[name] @ np.linalg.inv(pose) for name, (frame, pose) in model_of(rig).chain.links.items()
    }


def test_float32_frames_are_well_within_the_slack(rig):
    checker, worst = rig.planner.checker(Scene(), rig.request()), 0.0
    for configuration in rig.random(np.random.default_rng(0), 100):
        checker.free([configuration])
        ours = checker.world.poses.array.view(np.float32).reshape(-1, 4, 3, 8)[..., 0]
        for frame, pose in frame_poses(rig, configuration[None]).items():
            error = ours[frame].T - pose[0, :3]
            worst = max(worst, np.linalg.norm(error[:, 3]) + 0.5 * np.linalg.norm(error[:, :3], 2))
    assert worst < checker.world.arm.slack / 10
    assert checker.world.arm.slack < 2e-4


def test_levers_bound_each_parts_speed_from_every_earlier_frame(rig):
    model, random = model_of(rig), np.random.default_rng(1)
    configurations, nudge = rig.random(random, 200), 1e-6
    for variable in range(len(rig.names)):
        before, after = (
            frame_poses(rig, configurations + by * np.eye(len(rig.names))[variable]) for by in (0, nudge)
        )
        for part in model.parts:
            for other in range(part.frame):
                moved = (
                    np.linalg.inv(after[other]) @ after[part.frame]
                    - np.linalg.inv(before[other]) @ before[part.frame]
                )
                speeds = np.linalg.norm(moved[:, :3, :3] @ part.corners.T + moved[:, :3, 3:], axis=1) / nudge
                rows = levers(model.chain, part.frame, other, [part])
                assert speeds.max() <= sum(row.arm for row in rows if row.variable == variable) + 1e-5


@pytest.mark.parametrize(
    "mesh",
    [
        trimesh.creation.box((0.3, 0.1, 0.002)),
        trimesh.creation.annulus(0.05, 0.1, 0.05),
        trimesh.Trimesh([[0, 0, 0], [0.2, 0, 0], [0, 0.1, 0]], [[0, 1, 2]]),
    ],
    ids=["plate", "ring", "one triangle"],
)
def test_balls_cover_the_surface_closely(mesh):
    balls = fit_balls(np.array(mesh.triangles), 0.03)
    points = np.vstack([trimesh.sample.sample_surface(mesh, 5000, seed=0)[0], mesh.vertices])
    assert (cdist(points, balls[:, :3]) - balls[:, 3]).min(axis=1).max() <= 1e-12
    assert balls[:, 4].max() < 0.05


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_cad_tube_of_long_slivers_is_covered_in_little_memory():
    tube = trimesh.creation.annulus(0.02, 0.03, 1.0, sections=200)
    balls, peak = peak_megabytes(lambda: fit_balls(np.array(tube.triangles), 0.02))
    assert (cdist(tube.vertices, balls[:, :3]) - balls[:, 3]).min(axis=1).max() <= 1e-12
    assert peak < 120


def test_a_fine_mesh_is_found_convex_in_little_memory_but_not_with_a_dent():
    ball = trimesh.creation.icosphere(5, 0.1)
    convex, peak = peak_megabytes(lambda: _is_convex(np.array(ball.triangles), np.array(ball.vertices)))
    assert convex
    assert peak < 30
    dented = np.array(ball.vertices)
    dented[0] *= 0.97
    assert not _is_convex(dented[ball.faces], dented[1:])


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 1, 0.3), (1, 0.01, 0.01)])
def test_a_coarse_hull_holds_the_fine_one(scale):
    corners = trimesh.creation.icosphere(4, 0.05).vertices * scale + [0.3, 0, 1]
    coarse = _coarse_hull(corners)
    assert len(coarse) < len(corners) / 10
    centre = coarse.mean(axis=0)
    assert (Delaunay(centre + (coarse - centre) * (1 + 1e-6)).find_simplex(corners) >= 0).all()
