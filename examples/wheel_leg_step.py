"""Plan the climb of a 0.30 m step, take one control tick, then simulate the whole crossing."""

import numpy as np

from wheel_leg_planner import Planner, Profile, State, control_tick, cross, first_command

x = np.arange(-1.0, 5.0, 0.02)
terrain = Profile(x, np.array([0.3 * (x > 2.0), 0.3 * (x > 2.1)]))
planner = Planner()

plan = planner.plan(terrain)
assert plan is not None
assert plan.trajectory is not None, plan.reason
command = first_command(plan.trajectory.angles[:, 0])
control_tick(planner.robot, plan.trajectory, State(x=plan.obstacle.start_x), command)
print(f"{plan.obstacle.description}, by the {plan.planner} planner; wheels {command.wheels.round(2)} rad/s")
print("crossed:", cross(terrain, planner).success)
