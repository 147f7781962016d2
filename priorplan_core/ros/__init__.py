"""What the ROS nodes share: the base class, safety rules, frames, markers and the simulators' clock."""
