architecture: {channels: 1, hidden: 8}
cloning: {solutions: 6, variants: 1, epochs: 2}
stages:
  - updates: 3
    terrains: 2
    rehearsals: 2
    learning_rate: [0.0002, 0.0002]
    x_deviation: [0.03, 0.03]
    angle_deviation: [0.08, 0.08]
