# For ros_gz_bridge. usv_gazebo turns these topics into those of the graph, and publishes the clock.
- ros_topic_name: gazebo/odom
  gz_topic_name: /odom
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS
- ros_topic_name: gazebo/scan
  gz_topic_name: /scan
  ros_type_name: sensor_msgs/msg/LaserScan
  gz_type_name: gz.msgs.LaserScan
  direction: GZ_TO_ROS
- ros_topic_name: gazebo/thrust/port
  gz_topic_name: /thrust/port
  ros_type_name: std_msgs/msg/Float64
  gz_type_name: gz.msgs.Double
  direction: ROS_TO_GZ
- ros_topic_name: gazebo/thrust/starboard
  gz_topic_name: /thrust/starboard
  ros_type_name: std_msgs/msg/Float64
  gz_type_name: gz.msgs.Double
  direction: ROS_TO_GZ
- ros_topic_name: gazebo/thrust/rudder
  gz_topic_name: /thrust/rudder
  ros_type_name: std_msgs/msg/Float64
  gz_type_name: gz.msgs.Double
  direction: ROS_TO_GZ
- ros_topic_name: gazebo/current
  gz_topic_name: /ocean_current
  ros_type_name: geometry_msgs/msg/Vector3
  gz_type_name: gz.msgs.Vector3d
  direction: ROS_TO_GZ
