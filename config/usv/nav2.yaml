# usv_nav2.launch.py: Nav2 Jazzy with dwa_planner as its controller server. Sizes are for the vessel `patrol`.
# The simulators have no odom frame, so every frame here is `map`.
dwa_planner:
  ros__parameters:
    required_sensors: [scan, costmap]
    unknown_is_free: true          # as the global planner's allow_unknown

lifecycle_manager:
  ros__parameters:
    autostart: true
    bond_timeout: 0.0              # neither dwa_planner nor a standalone costmap forms a bond
    node_names:
      - local_costmap/local_costmap
      - dwa_planner
      - planner_server
      - behavior_server
      - collision_monitor
      - bt_navigator

bt_navigator:
  ros__parameters:
    default_server_timeout: 500    # ms; rclpy needs more than the usual 20 to accept a long path
    navigators: [navigate_to_pose]
    navigate_to_pose:
      plugin: nav2_bt_navigator::NavigateToPoseNavigator
    error_code_names: [compute_path_error_code, follow_path_error_code]

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
      tolerance: 8.0
      allow_unknown: true

behavior_server:
  ros__parameters:
    local_frame: map
    max_rotational_vel: 0.26
    min_rotational_vel: 0.05
    rotational_acc_lim: 0.13

collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: map
    cmd_vel_in_topic: cmd_vel_nav
    cmd_vel_out_topic: cmd_vel
    polygons: [hull]
    hull:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 1.0
    observation_sources: [scan]
    scan:
      type: scan
      topic: scan

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: map
      rolling_window: true
      width: 300
      height: 300
      resolution: 1.0
      update_frequency: 5.0
      publish_frequency: 2.0
      always_send_full_costmap: true   # dwa_planner does not read costmap_updates
      footprint: "[[4.23, 1.36], [4.23, -1.36], [-4.23, -1.36], [-4.23, 1.36]]"
      plugins: [obstacles]
      obstacles:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          marking: true
          clearing: true
          inf_is_valid: true
          max_obstacle_height: 5.0
          obstacle_max_range: 190.0
          raytrace_max_range: 200.0

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      rolling_window: true
      width: 1200
      height: 1200
      resolution: 2.0
      update_frequency: 1.0
      robot_radius: 5.0
      plugins: [obstacles, inflation]
      obstacles:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          marking: true
          clearing: true
          inf_is_valid: true
          max_obstacle_height: 5.0
          obstacle_max_range: 190.0
          raytrace_max_range: 200.0
      inflation:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 25.0
        cost_scaling_factor: 0.15
