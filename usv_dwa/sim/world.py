"""What there is to sail through: land, other ships, and a whole scenario."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from priorplan_core.arrays import Bools, Floats
from usv_dwa.raster import Raster
from usv_dwa.route import Route


@dataclass(frozen=True, eq=False)
class Land:
    """Fixed obstacles, in metres, in any mix of three forms."""

    shapes: shapely.Geometry = field(default_factory=shapely.GeometryCollection)  # polygons and lines
    circles: Floats = field(default_factory=lambda: np.empty((0, 3)))  # (n, 3) x, y, radius
    raster: Raster | None = None

    @cached_property
    def edges(self) -> Floats:
        """Every straight border, as (n, 4) ends."""
        parts = shapely.get_parts(shapely.get_parts(self.shapes))
        lines = np.concatenate([shapely.get_rings(parts), parts[shapely.get_dimensions(parts) == 1]])
        points, line = shapely.get_coordinates(lines, return_index=True)
        edges = np.hstack([points[:-1], points[1:]])[line[:-1] == line[1:]]
        return np.concatenate([edges, self.raster.edges()]) if self.raster else edges

    def covers(self, points: Floats) -> Bools:
        """Tell which of (n, 2) points lie in an obstacle."""
        covered: Bools = shapely.contains_xy(self.shapes, *points.T)
        for x, y, radius in self.circles:
            covered |= np.hypot(points[:, 0] - x, points[:, 1] - y) < radius
        return covered | self.raster.covers(points) if self.raster else covered

    def distance_to_shore(self, point: Floats) -> float:
        """Return the distance [m] from a point, afloat or not, to the nearest border."""
        starts, runs = self.edges[:, :2] - point, self.edges[:, 2:] - self.edges[:, :2]
        shares = np.clip(-np.sum(starts * runs, axis=1) / (np.sum(runs**2, axis=1) + 1e-30), 0, 1)
        to_edges = np.hypot(*(starts + shares[:, None] * runs).T)
        to_circles = np.abs(np.hypot(*(self.circles[:, :2] - point).T) - self.circles[:, 2])
        return float(np.min(np.r_[to_edges, to_circles], initial=np.inf))


class ShipTrack(NamedTuple):
    """Another ship, which sails through its points from time 0 and then holds its last course and speed."""

    points: Floats  # (n, 2) m, no two in a row the same
    speeds: Floats  # (n - 1,) m/s; at 0 it stays where it is
    length: float  # m
    beam: float  # m

    def legs(self) -> tuple[Floats, Floats]:
        """Return each leg's starting time (n - 1,) [s] and velocity (n - 1, 2) [m/s]."""
        steps = np.diff(self.points, axis=0)
        lengths = np.hypot(*steps.T)
        durations = lengths / np.maximum(self.speeds, 1e-12)
        return np.concatenate([[0.0], np.cumsum(durations[:-1])]), steps * (self.speeds / lengths)[:, None]

    def positions(self, times: Floats) -> Floats:
        """Return where (n, 2) it is at these times."""
        starts, velocities = self.legs()
        leg = np.searchsorted(starts, times, "right") - 1
        positions: Floats = self.points[leg] + velocities[leg] * (times - starts[leg])[:, None]
        return positions


@dataclass(frozen=True, eq=False)
class Scenario:
    """A route and all that surrounds it."""

    route: Route
    land: Land = field(default_factory=Land)
    ships: tuple[ShipTrack, ...] = ()
    current: tuple[float, float] = (0.0, 0.0)  # m/s east and north, on top of the settings' current
