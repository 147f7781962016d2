"""Keeps the planner's memory of obstacles in step with scans and charts."""

import math

import numpy as np

from priorplan_core.arrays import Floats
from usv_dwa.dwa.memory import CELLS_PER_MARGIN, revise
from usv_dwa.dwa.state import MAX_POINTS, Boat, Helm, Motion, Tuning
from usv_dwa.raster import Raster
from usv_dwa.scan import Scan
from usv_dwa.settings import ScanSettings

MAX_CHARTED = MAX_POINTS // 2  # of one chart at a time; the nearest are taken
LEAST_SCANS = 3  # that must pass through a point to erase it, however seldom they come
_NOWHERE, _NO_POINTS = Motion(0.0, 0.0, 0.0), np.empty((0, 2))
_DIAGONALS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])


class Surroundings:
    """A chart's shore is entered as the boat comes near it, so its size costs nothing in a cycle."""

    def __init__(self, boat: Boat, tuning: Tuning) -> None:
        self.charts: dict[str, Raster] = {}
        self._boat, self._tuning = boat, tuning
        self._cell = tuning.margin / CELLS_PER_MARGIN
        self._entered: dict[str, tuple[float, float, float]] = {}  # round where, and good for how many metres
        self._scan_time = math.inf

    def see(self, helm: Helm, scan: Scan, motion: Motion, settings: ScanSettings) -> Floats:
        """Enter a scan's hits, erase what it has long shown to be gone, and return its (n, 2) points."""
        scan, memory = scan.settled(self._boat, motion), helm.memory
        helm.tuning.field_of_view = scan.view(
            motion.yaw, self._tuning.field_of_view, settings.max_blind_angle
        )
        sight = scan.range_max - math.hypot(scan.x - motion.x, scan.y - motion.y)
        helm.tuning.sensor_range = min(self._tuning.sensor_range, max(sight, 0.0))
        share = min(max(scan.time - self._scan_time, 0.0) / settings.clearing_time, 1.001 / LEAST_SCANS)
        self._scan_time, count = scan.time, memory.count
        passed = scan.passes(memory.x[:count], memory.y[:count], self._tuning.margin)
        doubt = memory.doubt[:count]
        doubt[:] = (doubt + share) * (passed & (memory.charted[:count] == 0))
        points = scan.points()
        revise(helm, Motion(*map(float, motion)), points, False, bool((doubt >= 1).any()))
        return points

    def set_chart(self, helm: Helm, raster: Raster, name: str) -> None:
        """Replace a chart. Charted points outside the new grid stay, as when a rolling costmap moves on."""
        self.charts[name] = raster = raster.coarsened(self._cell / 2)
        self._entered.pop(name, None)
        memory = helm.memory
        charted = np.flatnonzero(memory.charted[: memory.count])
        points = np.column_stack([memory.x[charted], memory.y[charted]])
        gone = raster.cells(points)[1]
        for chart in self.charts.values():
            for diagonal in _DIAGONALS:  # a point lies on the border of its cell
                gone[gone] = ~chart.covers(points[gone] + 0.05 * self._cell * diagonal)
        if gone.any():
            memory.doubt[charted[gone]] = 1.0
            revise(helm, _NOWHERE, _NO_POINTS, True, True)
            self.enter_charts_again()  # an erased point may have stood for its neighbours

    def forget(self, helm: Helm) -> None:
        """Erase every point."""
        helm.memory.doubt[:], helm.blind_spots.count = 1.0, 0
        revise(helm, _NOWHERE, _NO_POINTS, True, True)
        self.enter_charts_again()

    def enter_charts_again(self) -> None:
        """Note that the memory may lack some of the charts' points."""
        self._entered.clear()

    def is_aground(self, helm: Helm, motion: Motion) -> bool:
        """Enter the shore round the boat if that is due, and tell whether a chart has its centre on land."""
        for name, chart in self.charts.items():
            x, y, slack = self._entered.get(name, (0.0, 0.0, -1.0))
            if math.hypot(motion.x - x, motion.y - y) > slack:
                self._entered[name] = motion.x, motion.y, self._enter(helm, chart, motion) / 8
        centre = np.array([motion[:2]])
        return any(chart.covers(centre)[0] for chart in self.charts.values())

    def _enter(self, helm: Helm, chart: Raster, motion: Motion) -> float:
        """Return the distance [m] within which the whole shore is now known."""
        radius = 6 * self._boat.reach
        points = chart.shore(motion.x, motion.y, radius, 0.7 * self._cell)
        if len(points) > MAX_CHARTED:
            away = np.hypot(points[:, 0] - motion.x, points[:, 1] - motion.y)
            radius = float(np.partition(away, MAX_CHARTED)[MAX_CHARTED])
            points = points[away < radius]
        revise(helm, motion, points, True, False)
        return radius
