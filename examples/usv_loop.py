"""Call the boat planner from your own control loop; here the "boat" simply does as it is told."""

import math

import numpy as np

from usv_dwa import Motion, Planner, Route, Vessel

vessel = Vessel(length=2.0, beam=1.0, max_speed=2.0, max_yaw_rate=0.6, max_accel=1.0, max_yaw_accel=1.0)
rock = np.array([[30 + 3 * math.cos(k / 10), 3 * math.sin(k / 10)] for k in range(63)])
planner = Planner(vessel)
planner.set_route(Route.through([(0, 0), (60, 0), (60, 40)]))

boat = Motion(x=0.0, y=0.0, yaw=0.0)
while (command := planner.plan(boat, rock)).status in ("under_way", "no_safe_command"):
    step, yaw = command.speed * planner.period, boat.yaw + command.yaw_rate * planner.period
    x, y = boat.x + step * math.cos(yaw), boat.y + step * math.sin(yaw)
    boat = Motion(x, y, yaw, surge=command.speed, yaw_rate=command.yaw_rate)
print(f"{command.reason} at ({boat.x:.0f}, {boat.y:.0f})")
