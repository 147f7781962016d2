"""A route in metres, and the form in which the compiled planner reads it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError
from priorplan_core.files import FilePath
from usv_dwa.dwa.records import new_records
from usv_dwa.dwa.state import Boat, Waypoint, Waypoints

MAX_WAYPOINTS = 200_000
MAX_COORDINATE = 1e8  # m
SAME_POINT = 1e-6  # m
_EXACT_PASSES = 16


@dataclass(frozen=True, eq=False)
class Route:
    """Waypoints joined by straight legs. Make one with `Route.through`."""

    points: Floats  # (n, 2) m, x east and y north, no two in a row the same
    speeds: Floats  # (n - 1,) m/s on each leg; infinite for the vessel's top speed

    @classmethod
    def through(cls, points: ArrayLike, speeds: ArrayLike = np.inf, source: FilePath = "route") -> "Route":
        """Check (n, 2) points and drop repeated ones. `speeds` is one for all legs, or one for each."""
        xy = np.array(points, dtype=float)
        if xy.size and (xy.ndim != 2 or xy.shape[1] != 2):
            raise InputError(f"expected (n, 2) points, got the shape {xy.shape}", source)
        if not 2 <= len(xy) <= MAX_WAYPOINTS:
            raise InputError(f"has {len(xy):,} waypoints; a route needs 2 to {MAX_WAYPOINTS:,}", source)
        for index in np.flatnonzero(~(np.abs(xy) < MAX_COORDINATE).all(axis=1))[:1]:
            problem = f"expected coordinates within {MAX_COORDINATE:g} m, got {xy[index].tolist()}"
            raise InputError(problem, source, f"waypoint {index + 1}")
        given = np.asarray(speeds, dtype=float)
        if given.shape not in ((), (len(xy) - 1,)):
            raise InputError(f"has {len(xy) - 1} legs but {given.size} speeds", source)
        leg_speeds = np.broadcast_to(given, len(xy) - 1)
        for index in np.flatnonzero(~(leg_speeds > 0))[:1]:
            raise InputError(f"expected a speed above 0, got {leg_speeds[index]}", source, f"leg {index + 1}")
        moves = np.hypot(*np.diff(xy, axis=0).T) > SAME_POINT
        if not moves.any():
            raise InputError("all its waypoints are the same point; a route needs two different ones", source)
        return cls(xy[np.r_[True, moves]], leg_speeds[moves])

    @property
    def along(self) -> Floats:
        """The distance (n,) [m] of each waypoint from the start."""
        return np.concatenate([[0.0], np.cumsum(np.hypot(*np.diff(self.points, axis=0).T))])

    def duration(self, max_speed: float) -> float:
        """Return the time [s] to sail it at its speeds."""
        return float(np.sum(np.diff(self.along) / np.minimum(self.speeds, max_speed)))

    def as_waypoints(self, boat: Boat, waived: Bools | None = None) -> Waypoints:
        """Return the records that kernels read. The boat need not visit the `waived` (n,) waypoints."""
        count, along = len(self.points), self.along
        is_corner = _corners(self.points, along, boat.length)
        if waived is not None:
            is_corner[1:-1] &= ~waived[1:-1]
        corners = np.flatnonzero(is_corner)
        following = corners[np.minimum(np.searchsorted(corners, np.arange(count), "right"), len(corners) - 1)]
        speeds = np.minimum(np.append(self.speeds, self.speeds[-1]), boat.max_speed)
        x, y = self.points.T
        return new_records(Waypoint, count, x=x, y=y, along=along, speed=speeds, corner=following)


def _corners(points: Floats, along: Floats, tolerance: float) -> Bools:
    """Mark the waypoints that give the route its shape.

    This is Douglas-Peucker, but each point is compared with the place at the same share of the chord, so a
    route that doubles back over itself keeps its turns.
    """
    keep = np.zeros(len(points), dtype=bool)
    keep[[0, -1]] = True
    pending, depth = np.arange(1, len(points) - 1), 0
    while len(pending):  # each pass splits every stretch that still strays from its chord
        kept = np.flatnonzero(keep)
        stretch = np.searchsorted(kept, pending)
        first, last = kept[stretch - 1], kept[stretch]
        share = (along[pending] - along[first]) / (along[last] - along[first])
        gaps = np.hypot(
            *(points[pending] - points[first] - share[:, None] * (points[last] - points[first])).T
        )
        starts = np.flatnonzero(np.diff(stretch, prepend=-1))
        widest = np.repeat(np.maximum.reduceat(gaps, starts), np.diff(starts, append=len(gaps)))
        # Of near ties take the middle one, or a survey of n equal lines would take n passes. So would a
        # spiral, so deep down any point that strays will do.
        least = widest - 1e-3 * tolerance if depth < _EXACT_PASSES else np.minimum(widest, tolerance)
        worst = np.flatnonzero((widest > tolerance) & (gaps >= least))
        _, begin, count = np.unique(stretch[worst], return_index=True, return_counts=True)
        keep[pending[worst[begin + count // 2]]] = True
        pending, depth = pending[(widest > tolerance) & ~keep[pending]], depth + 1
    return keep
