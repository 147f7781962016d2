# The WAM-V of osrf/vrx. The beam, the thrust, the limits and the windage are our choices.
name: wamv
length: 4.9
beam: 2.44
max_speed: 3.3
max_yaw_rate: 0.5
max_accel: 3.0
max_yaw_accel: 1.5
hull:
  mass: [180, 180, 446]
  linear_damping: [100, 100, 800]
  quadratic_damping: [150, 100, 800]
  thrust_ahead: 2000
  thrust_astern: 1000
  thruster_offset: 1.03
  windage: [1.5, 2.5]
