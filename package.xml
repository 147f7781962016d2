<?xml version="1.0"?>
<package format="3">
  <name>priorplan</name>
  <version>0.1.0</version>
  <description>Learned motion planners for ROS 2: a model proposes, a classical method checks.</description>
  <maintainer email="maintainers@priorplan.invalid">priorplan maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- ROS packages only. ros/build-workspace installs the Python dependencies of setup.py. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>priorplan_msgs</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend version_gte="7.1.5">rclpy</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>shape_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>xacro</exec_depend>
  <!-- Large, and needed only for sim:=gazebo or under Nav2. Set the variable to have rosdep install them. -->
  <exec_depend condition="$PRIORPLAN_GAZEBO == 1">ros_gz_bridge</exec_depend>
  <exec_depend condition="$PRIORPLAN_GAZEBO == 1">ros_gz_sim</exec_depend>
  <exec_depend condition="$PRIORPLAN_NAV2 == 1">navigation2</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
