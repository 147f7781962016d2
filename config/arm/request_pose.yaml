# The same task as request.yaml, with a pose as the goal, and at half speed.
group_name: panda_arm
start_state:
  joint_state:
    name: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7,
           panda_finger_joint1]
    position: [-0.0479, 0.6801, -0.5609, -1.9124, 2.2839, 1.7135, -1.6643, 0.035]
  attached_collision_objects:
    - link_name: panda_hand_tcp
      touch_links: [panda_hand, panda_leftfinger, panda_rightfinger]
      object:
        id: cup
        pose: {orientation: [0, 0.7071068, 0, 0.7071068]}  # its axis is the hand's x
        primitives: [{type: cylinder, dimensions: [0.1, 0.035]}]  # height, radius
goal_constraints:
  - position_constraints:
      - link_name: panda_hand_tcp
        constraint_region:
          primitives: [{type: sphere, dimensions: [0.003]}]
          primitive_poses: [{position: [0.68, 0.24, 0.82]}]
    orientation_constraints:
      - link_name: panda_hand_tcp
        orientation: [0.7071068, 0, 0.7071068, 0]  # the hand's x points up
        absolute_x_axis_tolerance: 3.1416  # any way round the cup's axis
        absolute_y_axis_tolerance: 0.02
        absolute_z_axis_tolerance: 0.02
path_constraints:
  orientation_constraints:
    - link_name: panda_hand_tcp
      orientation: [0.7071068, 0, 0.7071068, 0]
      absolute_x_axis_tolerance: 3.1416
      absolute_y_axis_tolerance: 0.2
      absolute_z_axis_tolerance: 0.2
max_velocity_scaling_factor: 0.5
max_acceleration_scaling_factor: 0.5
