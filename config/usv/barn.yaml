# The robot of the BARN challenge. It has no hull, so it follows commands exactly.
name: barn
length: 0.42
beam: 0.33
max_speed: 2.0
max_yaw_rate: 1.57
max_accel: 10.0
max_yaw_accel: 20.0
