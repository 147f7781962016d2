# Parameters of usv.launch.py. Give your changes in a file of the same form, as params_file.
/**:
  ros__parameters:
    vessel: patrol                 # patrol, otter, wamv or a YAML file
    method: learned
    frame: map
    base_frame: base_link
    enable_stamped_cmd_vel: false

/**/dwa_planner:
  ros__parameters:
    policy_service: true           # false runs the policy in the planner's process
    required_sensors: [scan]       # beside odom; also costmap, map, vessels or fix; [""] for none
    timeouts:                      # s
      odom: 0.22
      scan: 0.25
