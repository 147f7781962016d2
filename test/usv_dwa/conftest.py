import numpy as np
import pytest
import shapely

from usv_dwa import (
    Land,
    Planner,
    Route,
    RunSettings,
    Scan,
    Scenario,
    Vessel,
    load_policy,
    load_vessel,
    simulate,
)
from usv_dwa.pilot import Order, Pilot
from usv_dwa.settings import ScanSettings
from usv_dwa.sim.live import LiveBoat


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


class Trip:
    """The node's pilot and the simulator's boat, joined without ROS."""

    STEP = 0.05

    def __init__(self, points, land=None, vessel=None, **around):
        vessel, settings = vessel or load_vessel(), RunSettings(period=self.STEP)
        scenario = Scenario(Route.through(points), land or Land(), **around)
        self.boat, self.time = LiveBoat(scenario, vessel, settings, self.STEP), 0.0
        self.pilot = Pilot(Planner(vessel, settings=settings), ScanSettings())
        self.pilot.follow(Order.through(points, "route"))

    def sail(self, seconds=200.0):
        """Return the (n, 6) motions until the time is up or the voyage is over."""
        track, end = [], self.time + seconds
        while self.time < end and self.pilot.order:
            at = self.boat.motion
            self.pilot.locate(at, self.time)
            if len(track) % 2 == 0:
                rays = at.yaw - np.pi / 3, np.radians(1), self.boat.ranges, 0.0, self.boat.sensor_range
                self.pilot.see(Scan(at.x, at.y, *rays, self.time))
            self.boat.command = self.pilot.steer(self.time)[:2]
            self.boat.advance()
            self.time += self.STEP
            track.append(self.boat.motion)
        return np.array(track)


@pytest.fixture(scope="session")
def voyage():
    """Make a `Trip`."""
    return Trip
