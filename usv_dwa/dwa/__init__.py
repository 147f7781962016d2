"""The compiled planner. `cycle.plan_cycle` is the one entry, for the simulator, training and ROS alike."""
