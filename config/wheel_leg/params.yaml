# The wheel-leg nodes' parameters. To change some, give `params_file:=` a file with only those.
# Lists of six run front, middle, rear on the left, then on the right.

/**:
  ros__parameters:
    frame: odom           # of the odometry
    cruise_share: 0.4     # top speed between obstacles, as a share of the wheels' limit

/**/obstacle_detector:
  ros__parameters:
    level_radius: 0.0     # m; raise it if the LiDAR sees no ground near the starting robot

/**/keyframe_planner:
  ros__parameters:
    planner: learned
    fallback: true

/**/motion_controller:
  ros__parameters:
    enable_stamped_cmd_vel: false
    required_sensors: [obstacle]
    timeouts: {odom: 0.15, joint_states: 0.15, obstacle: 0.25, cmd_vel: 0.25}

/**/ros2_control_adapter:
  ros__parameters:
    leg_signs: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    leg_offsets: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    wheel_signs: [1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    timeouts: {joint_commands: 0.1}

/**/wheel_leg_sim:
  ros__parameters:
    friction: 0.8
    command_timeout: 0.1
