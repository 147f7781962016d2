"""What runs on a robot, without ROS: the scout looks, the dispatcher plans, and the pilot drives."""
