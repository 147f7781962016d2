"""What the ROS nodes share: the base class, parameters made from settings, and the life of the process."""
