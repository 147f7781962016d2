import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from usv_dwa import Land, Motion
from usv_dwa.dwa.geometry import rough_angle
from usv_dwa.raster import Raster
from usv_dwa.sim.sensing import gather, land_clearance, new_scene, scan

DISC = (30.0, -12.0, 6.0)
SHAPES = shapely.Polygon([(10, 5), (25, 8), (14, 30)]) | shapely.LineString([(-20, -20), (-5, -9), (20, -25)])
EVERYTHING = SHAPES | shapely.Point(DISC[:2]).buffer(DISC[2], quad_segs=512)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([2.1, 6.28]))
def test_scans_and_clearance_match_shapely(patrol, footprints, seed, field_of_view):
    at = Motion(*np.random.default_rng(seed).uniform((-30, -30, -4), (40, 30, 4)).tolist())
    here, scene = shapely.Point(at[:2]), new_scene(Land(SHAPES).edges, np.array([DISC]), 41, field_of_view)
    if EVERYTHING.contains(here):
        return
    gather(scene, at, 100.0)
    scan(scene, at, 35.0)
    angles = at.yaw + np.linspace(-0.5, 0.5, 41) * field_of_view
    rays = [shapely.LineString([at[:2], (at.x + 35 * np.cos(a), at.y + 35 * np.sin(a))]) for a in angles]
    expected = shapely.distance(here, shapely.intersection(rays, EVERYTHING))
    assert np.hypot(*(scene.points - at[:2]).T) == pytest.approx(expected, abs=1e-3, nan_ok=True)
    gap = footprints([(0, *at[:3])], patrol)[0].distance(EVERYTHING)
    assert land_clearance(scene, patrol.as_boat(), at, 100.0) == pytest.approx(gap, abs=1e-3)


def test_rough_angles_are_within_their_stated_error():
    for angle in np.linspace(-3.14, 3.14, 500):
        assert rough_angle(np.float32(np.cos(angle)), np.float32(np.sin(angle))) == pytest.approx(
            angle, abs=0.005
        )


def test_a_rotated_grid_has_the_edges_of_its_cells():
    blocked = np.random.default_rng(1).random((7, 9)) < 0.4
    cells = shapely.union_all([shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(blocked)])
    cos, sin = 0.5 * np.cos(1.0), 0.5 * np.sin(1.0)
    cells = shapely.affinity.affine_transform(cells, [cos, -sin, sin, cos, 2, 3])
    raster = Raster(blocked, 0.5, (2.0, 3.0, 1.0), closed=False)
    edges = shapely.multilinestrings(raster.edges().reshape(-1, 2, 2))
    assert shapely.hausdorff_distance(edges, cells.boundary) < 1e-9
    assert edges.length == pytest.approx(cells.length)
    probes = np.random.default_rng(2).uniform(-2, 9, (300, 2))
    assert np.array_equal(raster.covers(probes), shapely.contains_xy(cells, *probes.T))
