# The arm's nodes, as arm.launch.py and moveit.launch.py start them. docs/ros.md lists every parameter.
/**/arm_planner:
  ros__parameters:
    use_sample_server: true  # false runs the model in the planner's process, which saves the hop
    sample_timeout: 0.2  # s
    sampler: auto
    time_limit: 5.0  # s, unless a request gives its own
    refine: 0.0  # s spent improving the first path

/**/arm_executor:
  ros__parameters:
    required_sensors: [planner_alive]  # joint_states is required in any case
    timeouts:
      joint_states: 0.15  # s
      planner_alive: 0.15  # s
    stop_time: 0.1  # s; lengthen it if your arm cannot brake so hard
    tolerance: 0.01  # rad or m
