# MoveIt's configuration for the default arm. priorplan/graphs/moveit.py adds the URDF, the SRDF,
# joint_limits.yaml and the plugin's priorplan_planning.yaml.
robot_description_kinematics:  # for rviz's interactive marker; the planner solves poses itself
  panda_arm:
    kinematics_solver: kdl_kinematics_plugin/KDLKinematicsPlugin
    kinematics_solver_timeout: 0.05

moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager
moveit_simple_controller_manager:
  controller_names: [arm_sim]
  arm_sim:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7,
             panda_finger_joint1]

trajectory_execution:
  execution_duration_monitoring: false  # on a busy machine the simulator is slower than the wall clock

publish_robot_description_semantic: true
publish_planning_scene: true
publish_geometry_updates: true
publish_state_updates: true
publish_transforms_updates: true
