# The 8.45 m boat of NTNU's COLAV simulator. The windage is our estimate.
name: patrol
length: 8.45
beam: 2.71
max_speed: 9.7
max_yaw_rate: 0.2618  # 15 deg/s
max_accel: 5.0  # above what thrust and drag give, so they are the limit
max_yaw_accel: 0.16
hull:
  mass: [3980, 3980, 19703]
  linear_damping: [50, 200, 1281]
  quadratic_damping: [135, 2000, 0]
  cubic_damping: [0, 0, 3224]
  thrust_ahead: 13100
  thrust_astern: 6550
  rudder_force: 645
  rudder_arm: 4.0
  windage: [4.0, 10.0]
