# A moveit_msgs/PlanningScene: a bookshelf 0.6 m in front of the default arm, and three cuboids.
# Boxes are full sizes in metres; quaternions are x, y, z, w.
world:
  collision_objects:
    - id: bookshelf
      pose: {position: [0.75, 0, 0]}
      primitives:
        - {type: box, dimensions: [0.3, 0.8, 0.02]}  # four boards
        - {type: box, dimensions: [0.3, 0.8, 0.02]}
        - {type: box, dimensions: [0.3, 0.8, 0.02]}
        - {type: box, dimensions: [0.3, 0.8, 0.02]}
        - {type: box, dimensions: [0.3, 0.02, 1.06]}  # two sides
        - {type: box, dimensions: [0.3, 0.02, 1.06]}
        - {type: box, dimensions: [0.02, 0.84, 1.06]}  # the back
      primitive_poses:
        - position: [0, 0, 0.15]
        - position: [0, 0, 0.45]
        - position: [0, 0, 0.75]
        - position: [0, 0, 1.05]
        - position: [0, 0.41, 0.53]
        - position: [0, -0.41, 0.53]
        - position: [0.16, 0, 0.53]
    - id: cuboid_1
      pose: {position: [0.48, 0.02, 0.56], orientation: [0, 0, 0.15, 0.989]}
      primitives: [{type: box, dimensions: [0.1, 0.16, 0.12]}]
    - id: cuboid_2
      pose: {position: [0.25, 0.42, 0.3], orientation: [0, 0, 0.38, 0.925]}
      primitives: [{type: box, dimensions: [0.14, 0.14, 0.22]}]
    - id: cuboid_3
      pose: {position: [0.36, -0.4, 0.85]}
      primitives: [{type: box, dimensions: [0.12, 0.18, 0.1]}]
