# The training recipe of Jeong and Won (2023):
#   priorplan wheel-leg train --config config/wheel_leg/paper.yaml --out DIR
# Values marked "ours" are not in the paper's text.
obstacles: full
lidar_share: 0
large_share: 0
untidy_share: 0
patience: 5

architecture:
  channels: 8       # ours
  hidden: 128       # ours
  mirrored: false
  learns_speed: false

cloning:
  solutions: 1000
  variants: 0
  lead: 0.016
  validation_share: 0.3
  batch: 100
  learning_rate: 0.001
  epochs: 50

# The weights are the paper's. Which term each belongs to, and its scale, is ours.
reward:
  success: 10
  failure: -1
  acceleration: 10
  roll_and_yaw: 16
  angular_rate: 2
  leg_rate: 0.1
  asymmetry: 0.1
  time: 0.02

stages:
  - terrains: 16
    episodes: 1
    repeats: 10
    baseline: false
    shared_exploration: 0
    updates: 500                      # ours, like the three lines below
    learning_rate: [2.0e-5, 1.0e-5]
    x_deviation: [0.04, 0.02]
    angle_deviation: [0.1, 0.05]
