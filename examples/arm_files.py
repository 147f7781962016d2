"""Plan and time a motion from MoveIt's YAML files."""

from manipulator_sampler import ArmPlanner, load_problem, load_robot, plan_motion
from priorplan_core.paths import data_path

robot = load_robot()  # the default arm; for yours, load_robot("my.urdf", "my.srdf", "joint_limits.yaml")
scene, request = load_problem(data_path("config/arm/scene.yaml"), data_path("config/arm/request.yaml"), robot)
planner = ArmPlanner(robot)  # one for each thread
planner.warm_up()
plan, trajectory = plan_motion(planner, scene, request, seed=0)
if trajectory is None:
    raise SystemExit(plan.reason)
print(f"{len(plan.path)} waypoints, {plan.length:.2f} rad, {trajectory.times[-1]:.2f} s of motion")
