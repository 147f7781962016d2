# What MAVROS must be told so that dwa_planner can steer through it. Load it after MAVROS's own configuration.
/**/setpoint_velocity:
  ros__parameters:
    mav_frame: BODY_NED            # cmd_vel is in the boat's frame; by default MAVROS takes it as east and north

/**/local_position:
  ros__parameters:
    frame_id: map
    tf.send: true                  # for rviz
    tf.frame_id: map
    tf.child_frame_id: base_link

/**/global_position:
  ros__parameters:
    child_frame_id: base_link      # the frame of its NavSatFix
