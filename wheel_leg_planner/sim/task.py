"""The demo task of a launch, for any simulator: drive straight along a course, to its goal."""

from priorplan_core.files import FilePath
from priorplan_core.paths import data_path
from wheel_leg_planner.formats.terrain import GridSettings, load_terrain
from wheel_leg_planner.ground import Profile
from wheel_leg_planner.planner import goal_of
from wheel_leg_planner.robot import Robot, scale

COURSE = "config/wheel_leg/course.csv"
PROGRESS = 0.05  # m that count as having moved on
PATIENCE = 10.0  # s of simulated time without progress


def load_course(robot: Robot, path: FilePath | None = None, grid: GridSettings | None = None) -> Profile:
    """Read a terrain; by default the demo course, grown or shrunk to the robot's size."""
    if path is not None:
        return load_terrain(path, robot, grid)
    x, height, _ = load_terrain(data_path(COURSE))
    return Profile(x * scale(robot), height * scale(robot))


class DemoTask:
    """Publish `speed` [m/s] as cmd_vel, and call `judge`, until that gives a verdict."""

    def __init__(self, robot: Robot, terrain: Profile) -> None:
        self.speed = robot.max_wheel_rate * robot.wheel_radius  # the controller keeps to its cruising speed
        self._goal, self._furthest = goal_of(robot, terrain), 0.0
        self._set_off: float | None = None  # the other nodes may take any time to come up
        self._moved_at = 0.0

    def judge(self, x: float, time: float, collision: str = "") -> tuple[bool, str] | None:
        """Return success and a summary, or None, for a robot `x` [m] along the course at `time` [s]."""
        if x > self._furthest + PROGRESS:
            self._furthest, self._moved_at = x, time
            self._set_off = time if self._set_off is None else self._set_off
        if collision:
            return False, f"{collision} at x = {x:.2f} m"
        if self._set_off is None:
            return None
        if x >= self._goal:
            return True, f"reached the goal at x = {self._goal:.1f} m in {time - self._set_off:.1f} s"
        if time > self._moved_at + PATIENCE:
            return False, f"the robot has stood at x = {x:.2f} m for {PATIENCE:g} s"
        return None
