"""The names by which the arm's nodes find each other."""

SAMPLE_SERVICE = "sample_configurations"
MODEL_TOPIC = "sampler_model"
MOVEIT_SERVICE = "plan_for_moveit"
RUN_TASK = "run_task"
EXECUTE = "execute_trajectory"
HEARTBEAT = "planner_alive"
TRAJECTORY_TOPIC = "joint_trajectory"
STATE_TOPIC = "joint_states"

NOT_NOW = "not now"  # how a reason begins if asking again may help
