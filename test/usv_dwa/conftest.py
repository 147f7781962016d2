import numpy as np
import pytest
import shapely

from usv_dwa import Land, Route, Scenario, Vessel, load_policy, load_vessel, simulate


@pytest.fixture(scope="session")
def patrol():
    return load_vessel()


@pytest.fixture(scope="session")
def small():
    """BARN's robot, which follows commands exactly."""
    return Vessel(length=0.42, beam=0.33, max_speed=2, max_yaw_rate=1.57, max_accel=10, max_yaw_accel=20)


@pytest.fixture(scope="session")
def sail(patrol):
    """Sail through some points with the default policy."""
    learned = load_policy()

    def run(points, shapes=None, *, vessel=patrol, policy=learned, speeds=np.inf, settings=None, **around):
        land = Land() if shapes is None else Land(shapes)
        return simulate(Scenario(Route.through(points, speeds), land, **around), vessel, policy, settings)

    return run


@pytest.fixture(scope="session")
def footprints():
    """The hull's rectangle at each row of a track, for shapely to judge."""

    def rectangles(track, vessel):
        _, x, y, yaw = np.asarray(track)[:, :4].T
        corners = 0.5 * (
            vessel.length * np.array([1, -1, -1, 1]) + 1j * vessel.beam * np.array([1, 1, -1, -1])
        )
        placed = (x + 1j * y)[:, None] + np.exp(1j * yaw)[:, None] * corners
        return shapely.polygons(np.stack([placed.real, placed.imag], axis=2))

    return rectangles
