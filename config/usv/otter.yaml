# The Otter of Fossen's PythonVehicleSimulator. Its cross-flow drag is folded into the quadratic terms
# (250 in sway, 62 in yaw); those two figures and the windage are our estimates.
name: otter
length: 2.0
beam: 1.08
max_speed: 3.0
max_yaw_rate: 0.34
max_accel: 4.5
max_yaw_accel: 1.7
hull:
  mass: [85.5, 162.5, 42.65]
  coupling: 12.25
  linear_damping: [77.55, 162.5, 42.65]
  quadratic_damping: [0, 250, 488.5]
  thrust_ahead: 239.4
  thrust_astern: 133.4
  thruster_offset: 0.395
  response_time: 0.6  # stands in for the propellers' lag: it stops in 1.9 m, as that model does
  windage: [0.4, 0.7]
