# For the controller manager of a real wheel-legged robot. ros2_control_adapter talks to these three controllers.
# Put in your hardware's joint names, in this order: front, middle, rear on the left, then on the right.

/**/controller_manager:
  ros__parameters:
    update_rate: 200
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    leg_controller:
      type: forward_command_controller/ForwardCommandController
    wheel_controller:
      type: forward_command_controller/ForwardCommandController

/**/joint_state_broadcaster:
  ros__parameters:
    use_local_topics: true  # the adapter converts them, and publishes joint_states

/**/leg_controller:
  ros__parameters:
    interface_name: position
    joints:
      - left_front_shoulder
      - left_middle_shoulder
      - left_rear_shoulder
      - right_front_shoulder
      - right_middle_shoulder
      - right_rear_shoulder

/**/wheel_controller:
  ros__parameters:
    interface_name: velocity
    joints:
      - left_front_axle
      - left_middle_axle
      - left_rear_axle
      - right_front_axle
      - right_middle_axle
      - right_rear_axle
