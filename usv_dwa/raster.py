"""Land as a grid of cells, as maps and costmaps give it."""

import math
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Bools, Floats


class Raster(NamedTuple):
    """An occupancy grid."""

    blocked: Bools  # (rows, columns), row 0 at the origin
    resolution: float  # m
    origin: tuple[float, float, float]  # x, y [m] and yaw [rad] of the corner of cell (0, 0)
    closed: bool = True  # whether all that lies outside it is blocked

    def _rotation(self) -> Floats:
        cos, sin = np.cos(self.origin[2]), np.sin(self.origin[2])
        return np.array([[cos, sin], [-sin, cos]])

    def cells(self, points: Floats) -> tuple[Floats, Bools]:
        """Return (n, 2) points as column and row, and whether each is on the grid."""
        cells = (points - self.origin[:2]) @ self._rotation().T / self.resolution
        return cells, np.all((cells >= 0) & (cells < self.blocked.shape[::-1]), axis=1)

    def covers(self, points: Floats) -> Bools:
        """Tell which of (n, 2) points are blocked."""
        cells, inside = self.cells(points)
        covered = np.full(len(points), self.closed)
        covered[inside] = self.blocked[tuple(cells[inside].astype(int).T[::-1])]
        return covered

    def edges(self) -> Floats:
        """Return the (n, 4) borders between free and blocked cells, each straight run as one edge."""
        padded, found = np.pad(self.blocked, 1, constant_values=self.closed), []
        for grid, order in ((padded, [0, 1, 2, 3]), (padded.T, [1, 0, 3, 2])):
            border = grid[1:] != grid[:-1]
            # Along a row, the starts and the ends of runs take turns.
            row, column = np.divmod(np.flatnonzero(border[:, 1:] != border[:, :-1]), grid.shape[1] - 1)
            found.append(np.column_stack([column[::2], row[::2], column[1::2], row[::2]])[:, order])
        corners = np.concatenate(found).reshape(-1, 2) * self.resolution @ self._rotation() + self.origin[:2]
        edges: Floats = corners.reshape(-1, 4)
        return edges

    def coarsened(self, resolution: float) -> "Raster":
        """Return it with cells of up to `resolution` [m], each blocked if any part of it is."""
        factor, blocked = int(resolution / self.resolution), self.blocked
        if factor < 2:
            return self
        for _ in range(2):
            merged = blocked[::factor].copy()
            for offset in range(1, min(factor, len(blocked))):
                rows = blocked[offset::factor]
                merged[: len(rows)] |= rows
            blocked = merged.T
        return self._replace(blocked=blocked, resolution=factor * self.resolution)

    def shore(self, x: float, y: float, radius: float, spacing: float) -> Floats:
        """Return (n, 2) points, at most `spacing` apart, along the borders within `radius` of (x, y)."""
        centre = self.cells(np.array([[x, y]]))[0][0]
        half = math.ceil(radius / self.resolution) + 2
        low, high = (
            np.clip(centre + side * half, 0, self.blocked.shape[::-1]).astype(int) for side in (-1, 1)
        )
        corner = low * self.resolution @ self._rotation() + self.origin[:2]
        window = self.blocked[low[1] : high[1], low[0] : high[0]]
        edges = self._replace(blocked=window, origin=(corner[0], corner[1], self.origin[2])).edges()
        starts, runs = edges[:, :2], edges[:, 2:] - edges[:, :2]
        counts = np.ceil(np.hypot(*runs.T) / spacing).astype(int) + 1
        edge = np.repeat(np.arange(len(edges)), counts)
        shares = (np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]) / (counts[edge] - 1)
        points: Floats = starts[edge] + shares[:, None] * runs[edge]
        return points[np.hypot(points[:, 0] - x, points[:, 1] - y) < radius]
