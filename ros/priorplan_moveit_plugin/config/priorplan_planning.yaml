# The pipeline "priorplan". Copy this file into your MoveIt configuration's config/ folder.
planning_plugins:
  - priorplan/BiRRTstar
# The planner checks the start itself: it clamps one that is a hair outside its limits, and names any contact.
request_adapters:
  - default_planning_request_adapters/ResolveConstraintFrames
# Do not add AddTimeOptimalParameterization or smoothing. The trajectory is timed already, and they would move
# it off the curve that was proved free.
response_adapters:
  - default_planning_response_adapters/ValidateSolution
  - default_planning_response_adapters/DisplayMotionPath
progress_topic: ""  # MoveIt would copy the trajectory to it after every stage

service: plan_for_moveit  # arm_planner's
robot_description: robot_description  # the parameter or topic from which MoveIt took the robot
reply_margin: 1.0  # s beyond the allowed planning time, after which a silent node is given up on
preparation_time: 60.0  # s more for a request that brings a new robot or mesh
seed: 0  # the same seed and request give the same trajectory
