"""Puts a geographic route into a robot's own frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from priorplan_core.errors import InputError, shown
from priorplan_core.ros.geometry import planar_pose, transform_points
from usv_dwa.formats.places import LocalFrame
from usv_dwa.route import Route


class Datum(NamedTuple):
    """One place, on the globe and in the robot's frame."""

    latitude: float  # deg, WGS84
    longitude: float
    yaw: float = 0.0  # rad from east, anticlockwise, to the frame's x axis
    x: float = 0.0  # m
    y: float = 0.0

    @classmethod
    def parse(cls, values: Sequence[float]) -> "Datum":
        """Return the datum of the frame's origin: latitude, longitude and, if given, yaw."""
        if len(values) not in (2, 3) or not np.all(np.abs(values) <= (90, 360, 7)[: len(values)]):
            problem = (
                f"expected latitude, longitude [deg] and optionally yaw [rad], got {shown(list(values))}"
            )
            raise InputError(problem, place="datum")
        return cls(*values)

    @classmethod
    def from_fix(cls, fix: Any, x: float, y: float) -> "Datum":
        """Return the datum of a NavSatFix that was taken at (x, y) [m], in a frame with x east (REP 105)."""
        if fix.status.status < 0:
            raise InputError("the receiver has no fix")
        return cls.parse([fix.latitude, fix.longitude])._replace(x=x, y=y)

    def place(self, route: Route, frame: LocalFrame) -> Route:
        """Return a route, whose metres are those of `frame`, in the robot's frame."""
        metres = LocalFrame(self.longitude, self.latitude).to_metres(frame.to_lonlat(route.points))
        return Route.through(transform_points(planar_pose(self.x, self.y, -self.yaw), metres), route.speeds)
