"""One sweep of a range sensor, read by REP 117: what it hit, and which water it shows to be free."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Bools, Floats
from priorplan_core.errors import InputError
from usv_dwa.dwa.state import Boat, Motion

LEAST_VIEW = 0.5  # rad round the bow


class Scan(NamedTuple):
    """Evenly spread rays in the water's plane, in the route's frame.

    A range of +inf, or of `range_max` or more, is no return. One of -inf is an obstacle at `range_min`. NaN,
    or a number below `range_min`, is unknown.
    """

    x: float  # m, the sensor
    y: float
    first: float  # rad anticlockwise from x, the first ray
    step: float  # rad from one ray to the next
    ranges: Floats  # (n,) m
    range_min: float  # m
    range_max: float
    time: float  # s

    @property
    def directions(self) -> Floats:
        """Each ray's (n,) direction, rad."""
        return self.first + self.step * np.arange(len(self.ranges), dtype=float)

    def settled(self, boat: Boat, at: Motion) -> "Scan":
        """Return it with ranges that are hits, +inf or NaN. A hit on the boat itself tells nothing."""
        ranges = np.where(self.ranges == -np.inf, self.range_min, self.ranges)
        ranges[ranges < self.range_min] = np.nan
        ranges[ranges >= self.range_max] = np.inf
        x, y = (self._replace(ranges=ranges).points() - at[:2]).T
        cos, sin = math.cos(at.yaw), math.sin(at.yaw)
        ranges[(abs(x * cos + y * sin) <= boat.length / 2) & (abs(y * cos - x * sin) <= boat.beam / 2)] = (
            np.nan
        )
        return self._replace(ranges=ranges)

    def points(self) -> Floats:
        """Return where (n, 2) each ray of a settled scan hits; NaN if it does not."""
        hits, directions = np.where(np.isfinite(self.ranges), self.ranges, np.nan), self.directions
        return np.column_stack([self.x + hits * np.cos(directions), self.y + hits * np.sin(directions)])

    def view(self, yaw: float, wanted: float, blind_angle: float) -> float:
        """Return the angle [rad], up to `wanted`, that a settled scan covers evenly round the bow.

        Refuse it if a sector of over `blind_angle`, or most of the view, is unknown and so never free.
        """
        bearings, step = (self.directions - yaw + math.pi) % math.tau - math.pi, abs(self.step)
        half = min(wanted / 2, bearings.max() + step / 2, step / 2 - bearings.min())
        in_view = np.abs(bearings) <= half
        if 2 * half < LEAST_VIEW - step or not in_view.any():
            raise InputError(f"covers less than {LEAST_VIEW} rad round the bow", "scan")
        known = np.sort(bearings[in_view & ~np.isnan(self.ranges)])
        if 2 * len(known) < in_view.sum() - 1:
            raise InputError(f"only {len(known)} of its {in_view.sum()} rays in view have a reading", "scan")
        ends = np.r_[-half, known, half]
        widest = int(np.argmax(np.diff(ends)))
        if ends[widest + 1] - ends[widest] > blind_angle + step:
            sector = f"from {ends[widest]:.2f} to {ends[widest + 1]:.2f} rad off the bow"
            raise InputError(f"has no reading {sector}; max_blind_angle is {blind_angle} rad", "scan")
        return float(2 * half)

    def passes(self, x: Floats, y: Floats, margin: float) -> Bools:
        """Tell which (n,) points the rays on both sides pass, closer together than `margin` and by as far."""
        dx, dy = x - self.x, y - self.y
        away, step = np.sqrt(dx * dx + dy * dy), abs(self.step)
        passed = (away > self.range_min) & (away < min(self.range_max - margin, margin / step))
        turned = (np.arctan2(dy[passed], dx[passed]) - self.first) * math.copysign(1.0, self.step) % math.tau
        closing = self.ranges[0] if (len(self.ranges) + 0.5) * step > math.tau else np.nan
        ranges = np.r_[self.ranges, closing, np.nan]
        before = np.minimum(turned // step, len(self.ranges)).astype(int)
        passed[passed] = np.minimum(ranges[before], ranges[before + 1]) > away[passed] + margin
        return passed
