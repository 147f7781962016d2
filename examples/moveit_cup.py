"""Carry the cup, upright, to another shelf with moveit_py.

First run `ros2 launch priorplan moveit.launch.py`.
"""

import os
import sys
import time

from geometry_msgs.msg import Point, Pose, Quaternion
from moveit.planning import MoveItPy
from moveit_msgs.msg import BoundingVolume, Constraints, OrientationConstraint, PositionConstraint
from rclpy.clock import Clock, ClockType
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header

from priorplan.graphs.moveit import moveit_py_parameters

CUP = "panda_hand_tcp"
WORLD = Header(frame_id="world")
LOW, HIGH = Point(x=0.68, y=-0.24, z=0.22), Point(x=0.68, y=0.24, z=0.82)


def upright(tolerance: float) -> OrientationConstraint:
    """The hand's x axis points up, and it may turn about that axis."""
    return OrientationConstraint(
        header=WORLD,
        link_name=CUP,
        orientation=Quaternion(x=0.5**0.5, z=0.5**0.5, w=0.0),
        absolute_x_axis_tolerance=3.1416,
        absolute_y_axis_tolerance=tolerance,
        absolute_z_axis_tolerance=tolerance,
        weight=1.0,
    )


def at(place: Point) -> PositionConstraint:
    ball = SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[0.003])
    region = BoundingVolume(primitives=[ball], primitive_poses=[Pose(position=place)])
    return PositionConstraint(header=WORLD, link_name=CUP, constraint_region=region, weight=1.0)


moveit = MoveItPy(config_dict=moveit_py_parameters(), provide_planning_service=False)
monitor = moveit.get_planning_scene_monitor()
# Discovery can take seconds, and MoveIt's own check before executing waits only one.
if not monitor.wait_for_current_robot_state(Clock(clock_type=ClockType.ROS_TIME).now(), 10.0):
    sys.exit("no joint_states: moveit.launch.py is not running")
# MoveIt may show the obstacles only after a second request. A plan before that would go through the shelf.
for _ in range(20):
    if not monitor.request_planning_scene_state("get_planning_scene"):  # the shelf and the cup
        sys.exit("move_group is not running")
    with monitor.read_only() as scene:
        if scene.planning_scene_message.world.collision_objects:
            is_low = scene.current_state.get_pose(CUP).position.z < 0.5
            break
    time.sleep(0.25)
else:
    sys.exit("move_group's scene has no shelf")

arm = moveit.get_planning_component("panda_arm")
arm.set_start_state_to_current_state()
goal = Constraints(
    position_constraints=[at(HIGH if is_low else LOW)], orientation_constraints=[upright(0.02)]
)
arm.set_goal_state(motion_plan_constraints=[goal])
arm.set_path_constraints(Constraints(orientation_constraints=[upright(0.2)]))
plan = arm.plan()
if not plan:
    sys.exit(f"no plan: {plan.error_code.message}")
print(f"planned {plan.trajectory.duration:.1f} s of motion in {1e3 * plan.planning_time:.0f} ms")
status = moveit.execute(plan.trajectory, controllers=[])
print(f"execution: {status.status}", flush=True)
os._exit(0 if status else 1)  # MoveItPy can crash while Python takes it down
