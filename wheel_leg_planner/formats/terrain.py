"""Terrain from a CSV file of the two tracks, a PNG or NPY heightmap, or a message's arrays."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import Field

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath
from priorplan_core.settings import Settings
from priorplan_core.tables import MAX_ROWS, read_table
from wheel_leg_planner.detector import RUN_UP, detect
from wheel_leg_planner.formats.urdf import load_robot
from wheel_leg_planner.ground import Profile, ground_around
from wheel_leg_planner.robot import Robot, reach, scale

MAX_LENGTH = 2000.0  # m
MAX_RELIEF = 500.0  # m from the median height; more is a no-data value or another unit
MAX_CELLS = 16_000_000
NOT_READ = (".xlsx", ".xls", ".ods", ".tif", ".tiff", ".jpg", ".jpeg", ".pgm", ".npz")  # any other is a table


class GridSettings(Settings):
    """Places a heightmap. Columns run along the path, which follows the middle row; row 0 is on its left."""

    resolution: float | None = Field(None, ge=0.001, le=0.25, description="m a cell.")
    height_range: float | None = Field(
        None, gt=0, le=MAX_RELIEF, description="m from black to white in a PNG."
    )
    origin_x: float = Field(-1.0, description="m, the x of the first column.")


def load_terrain(path: FilePath, robot: Robot | None = None, grid: GridSettings | None = None) -> Profile:
    """Read a terrain on which the robot starts at x = 0. An empty cell, NaN or a clear pixel is unseen."""
    robot, suffix = robot or load_robot(), Path(path).suffix.lower()
    if suffix in NOT_READ:
        raise InputError(unknown_name("kind of terrain file", suffix, (".csv", ".png", ".npy")), path)
    if suffix in (".png", ".npy"):
        profile = _read_grid(path, robot, grid or GridSettings())
        check_profile(profile, path, lambda row: f"column {row}")
    else:
        table = read_table(path, [("x", "left", "right")], may_be_empty=("left", "right"))
        profile = Profile(table.columns["x"], np.array([table.columns["left"], table.columns["right"]]))
        check_profile(profile, path, lambda row: f"line {table.lines[row]}")
    check_start(robot, profile, 0.0, path)
    if profile.x[-1] <= (least := RUN_UP * scale(robot)):
        raise InputError(f"ends at x = {profile.x[-1]:g}; it must go past {least:g} m", path)
    _check_footing(robot, profile, path)
    return profile


def _check_footing(robot: Robot, profile: Profile, path: FilePath) -> None:
    """Refuse an obstacle between the wheels at the start: planners look only ahead of the front ones."""
    axle = reach(robot) - robot.wheel_radius
    found = detect(robot, ground_around(robot, profile, 0.0), -2 * axle)
    if found is not None and -axle < found.x < axle - robot.wheel_radius and found.size > robot.wheel_radius:
        problem = f"{found.description} is under the robot, which starts at x = 0"
        raise InputError(f"{problem}; shift x so that it lies beyond {RUN_UP * scale(robot):.2f} m", path)


def check_profile(profile: Profile, source: FilePath, place: Callable[[int], str]) -> None:
    """Refuse a profile that is not ground; `place` names a sample in the source."""
    x, heights = profile.x, profile.height
    if not 2 <= len(x) <= MAX_ROWS:
        raise InputError(f"has {len(x)} samples; give 2 to {MAX_ROWS:,}", source)
    if (wrong := np.flatnonzero(~np.isfinite(x))).size:
        raise InputError(f"x is {x[wrong[0]]}; expected a finite number", source, place(wrong[0]))
    if (wrong := np.flatnonzero(np.diff(x) < 0) + 1).size:
        problem = f"x goes back from {x[wrong[0] - 1]:g} to {x[wrong[0]]:g}; give it in increasing order"
        raise InputError(problem, source, place(wrong[0]))
    if x[-1] - x[0] > MAX_LENGTH or abs(x[0]) > 1e8:
        problem = f"x runs from {x[0]:g} to {x[-1]:g}; give metres, over at most {MAX_LENGTH:g} m"
        raise InputError(problem, source, place(len(x) - 1))
    if not np.isfinite(heights).any():
        raise InputError("has no heights", source)
    outlying = np.abs(heights - np.median(heights[np.isfinite(heights)])) > MAX_RELIEF
    if outlying.any():
        row, side = np.argwhere(outlying.T)[0]
        problem = f"the height {heights[side, row]:g} is over {MAX_RELIEF:g} m from the rest"
        raise InputError(f"{problem}; give metres, and NaN for unseen ground", source, place(row))


def check_start(robot: Robot, profile: Profile, x: float, source: FilePath) -> None:
    """Refuse a profile that does not show the ground under a robot at `x` [m]."""
    rear, front = x - reach(robot), x + reach(robot)
    if profile.x[0] > rear or profile.x[-1] < front:
        covered = f"covers x = {profile.x[0]:g} to {profile.x[-1]:g}"
        raise InputError(f"{covered}, but the robot stands on {rear:.2f} to {front:.2f} m", source)
    first, end = np.searchsorted(profile.x, [rear, front])
    if np.isnan(profile.height[:, max(first - 1, 0) : end + 1]).all(axis=1).any():
        raise InputError(f"has no heights under the robot, from x = {rear:.2f} to {front:.2f} m", source)


def _read_grid(path: FilePath, robot: Robot, grid: GridSettings) -> Profile:
    from priorplan_core.grids import read_array
    from wheel_leg_planner.heightmap import between_tracks

    if grid.resolution is None:
        raise InputError(
            "a heightmap does not say how large its cells are; give --resolution in metres", path
        )
    is_image = Path(path).suffix.lower() == ".png"
    cells = _read_png(path, grid.height_range) if is_image else read_array(path, MAX_CELLS)
    rows, columns = cells.shape
    if rows * grid.resolution < robot.track or columns < 2:
        problem = f"is {columns} by {rows} cells; its rows must span the robot's {robot.track:g} m track"
        raise InputError(problem, path)
    y = ((rows - 1) / 2 - np.arange(rows)) * grid.resolution
    band = max(robot.wheel_width, grid.resolution) / 2 + 1e-9
    masks = [np.abs(y - side * robot.track / 2) <= band for side in (1, -1)] + [np.abs(y) < robot.track / 2]
    heights = np.array([np.fmax.reduce(cells[mask], axis=0, initial=np.nan) for mask in masks], np.float64)
    return between_tracks(robot, grid.origin_x + np.arange(columns) * grid.resolution, heights, 0.0)


def _read_png(path: FilePath, height_range: float | None) -> Floats:
    from priorplan_core.grids import read_image

    if height_range is None:
        raise InputError("an image does not say how high white is; give --height-range in metres", path)
    image = read_image(path, ["PNG"], MAX_CELLS)
    if image.mode.startswith("I"):
        levels = np.asarray(image)
        return np.where(levels == image.info.get("transparency", -1), np.nan, levels * (height_range / 65535))
    if image.info["rounded"]:
        raise InputError("has 16 bits in several channels; save it as 16-bit grey, without alpha", path)
    pixels = np.asarray(image.convert("RGBA"))
    seen = pixels[:, :, 3] > 0
    if np.ptp(pixels[:, :, :3], axis=2)[seen].any():
        raise InputError("is in colour; a heightmap is grey, with black lowest", path)
    return np.where(seen, pixels[:, :, 0] * (height_range / 255), np.nan)
