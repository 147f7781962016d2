# Set exactly one of named_state, joints and link.

string named_state               # one of the SRDF's states of the group

sensor_msgs/JointState joints    # a joint that is left out ends where it starts

string link                      # the link that is to reach the pose
geometry_msgs/PoseStamped pose
float64 position_tolerance 0.001                      # m
float64[3] orientation_tolerance [0.01, 0.01, 0.01]   # rad, intrinsic x-y-z angles; pi leaves an axis free
