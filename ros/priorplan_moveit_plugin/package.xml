<?xml version="1.0"?>
<package format="3">
  <name>priorplan_moveit_plugin</name>
  <version>0.1.0</version>
  <description>A MoveIt planner plugin that hands each request to priorplan's arm_planner node.</description>
  <maintainer email="maintainers@priorplan.invalid">priorplan maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <depend>priorplan_msgs</depend>
  <depend>std_msgs</depend>

  <!-- MoveIt is optional, so rosdep installs it only when asked to. -->
  <depend condition="$PRIORPLAN_MOVEIT == 1">moveit_core</depend>
  <depend condition="$PRIORPLAN_MOVEIT == 1">moveit_ros_planning</depend>
  <depend condition="$PRIORPLAN_MOVEIT == 1">pluginlib</depend>
  <depend condition="$PRIORPLAN_MOVEIT == 1">rclcpp</depend>
  <exec_depend condition="$PRIORPLAN_MOVEIT == 1">moveit_kinematics</exec_depend>
  <exec_depend condition="$PRIORPLAN_MOVEIT == 1">moveit_py</exec_depend>
  <exec_depend condition="$PRIORPLAN_MOVEIT == 1">moveit_ros_move_group</exec_depend>
  <exec_depend condition="$PRIORPLAN_MOVEIT == 1">moveit_simple_controller_manager</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
