"""The arm's ROS nodes."""
