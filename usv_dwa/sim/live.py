"""The simulated boat on its own, for a planner in another process."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.kernel import kernel
from usv_dwa.dwa.dynamics import reachable
from usv_dwa.dwa.state import Boat, Motion, Ships
from usv_dwa.planner import OtherShip
from usv_dwa.settings import RunSettings
from usv_dwa.sim import stepping
from usv_dwa.sim.sensing import Scene
from usv_dwa.sim.stepping import ShipLeg, Truth, look, move_ships, obey, true_motion
from usv_dwa.sim.voyage import set_out
from usv_dwa.sim.world import Scenario
from usv_dwa.vessel import Vessel


@kernel
def _step(
    truth: Truth,
    scene: Scene,
    boat: Boat,
    legs: Sequence[ShipLeg],
    ships: Ships,
    command: tuple[float, float],
    duration: float,
    time: float,
    sensor_range: float,
) -> None:
    if duration > 0:
        speed, yaw_rate = command
        if not boat.has_hull:
            speed, yaw_rate = reachable(boat, true_motion(truth), speed, yaw_rate, duration)
        obey(truth, scene, boat, speed, yaw_rate, duration)
    move_ships(truth, boat, legs, ships, time)
    look(truth, scene, true_motion(truth), sensor_range)
    truth.steps += 1


class LiveBoat:
    """Obeys commands. Without any it stops and anchors, and after a collision it lies still."""

    def __init__(self, scenario: Scenario, vessel: Vessel, settings: RunSettings, step: float) -> None:
        self._boat, self._duration, self._time = vessel.as_boat(), step, 0.0
        self.sensor_range = float(settings.as_tuning(self._boat).sensor_range)
        self.truth, self._scene, self._legs, self._ships = set_out(scenario, settings, self.sensor_range)
        self._in_flight = deque([(0.0, 0.0)] * round(vessel.command_latency / step))
        self.command: tuple[float, float] | None = None  # m/s ahead and rad/s
        self.anchored = True
        self._sail((0.0, 0.0), 0.0)

    def advance(self) -> None:
        """Sail for one step, and scan."""
        boat, (speed, yaw_rate), motion = self._boat, self.command or (0.0, 0.0), self.motion
        self._in_flight.append(
            (
                min(max(speed, -boat.max_speed), boat.max_speed),
                min(max(yaw_rate, -boat.max_yaw_rate), boat.max_yaw_rate),
            )
        )
        still = abs(motion.surge) < 0.01 * boat.max_speed and abs(motion.yaw_rate) < 0.05 * boat.max_yaw_rate
        asked = any(map(any, self._in_flight))
        self.anchored = self.collided or (not asked and (self.anchored or (still and self.command is None)))
        if self.anchored:
            self.truth.motion[3:] = 0.0
        self._time += self._duration
        self._sail(self._in_flight.popleft(), 0.0 if self.anchored else self._duration)

    def _sail(self, command: tuple[float, float], duration: float) -> None:
        world = self.truth, self._scene, self._boat, self._legs, self._ships
        _step(*world, (float(command[0]), float(command[1])), duration, self._time, self.sensor_range)

    @property
    def motion(self) -> Motion:
        """Where the boat is."""
        return Motion(*self.truth.motion.tolist())

    @property
    def collided(self) -> bool:
        """Whether it has touched land or a ship."""
        return self.truth.outcome != stepping.SAILING

    @property
    def ranges(self) -> Floats:
        """The last scan's (r,) ranges [m] from starboard to port; infinite where a ray meets nothing."""
        return np.where(self._scene.ranges < self.sensor_range, self._scene.ranges, np.inf)

    @property
    def ships(self) -> list[OtherShip]:
        """The other ships."""
        rows = ((s.x, s.y, s.yaw, math.hypot(s.vx, s.vy), s.length, s.beam) for s in self._ships)
        return [OtherShip(*map(float, row)) for row in rows]


class RouteTask:
    """Judges the demo task by the boat's motion: sail most of the route's length, and stop at its end."""

    def __init__(self, waypoints: Floats, vessel: Vessel, goal_tolerance: float) -> None:
        self._waypoints, self._vessel, self._tolerance = waypoints, vessel, goal_tolerance
        self._length = float(np.hypot(*np.diff(waypoints, axis=0).T).sum())
        self._last: Motion | None = None
        self._sailed, self._began = 0.0, 0.0

    def summary(self, motion: Motion, time: float) -> str:
        """Take the boat's motion at `time` [s]; return how it went once it is done, else nothing."""
        self._sailed += math.dist(motion[:2], (self._last or motion)[:2])
        self._last, self._began = motion, self._began if self._sailed else time
        off = math.dist(motion[:2], self._waypoints[-1])
        stopped = abs(motion.surge) < 0.02 * self._vessel.max_speed
        if stopped and off < 1.5 * self._tolerance and self._sailed > 0.5 * self._length:
            return f"sailed {self._sailed:.0f} m in {time - self._began:.0f} s, to {off:.1f} m from the goal"
        return ""
