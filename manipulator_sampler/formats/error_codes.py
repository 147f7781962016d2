"""Why there is no plan, as a value of moveit_msgs/MoveItErrorCodes."""

from enum import IntEnum

from manipulator_sampler.planner import Plan
from priorplan_core.errors import InputError


class Code(IntEnum):
    """Those that we give."""

    SUCCESS = 1
    FAILURE = 99999
    PLANNING_FAILED = -1
    TIMED_OUT = -6
    PREEMPTED = -7
    START_STATE_IN_COLLISION = -10
    START_STATE_VIOLATES_PATH_CONSTRAINTS = -11
    GOAL_IN_COLLISION = -12
    GOAL_VIOLATES_PATH_CONSTRAINTS = -13
    INVALID_GROUP_NAME = -15
    INVALID_GOAL_CONSTRAINTS = -16
    INVALID_LINK_NAME = -18
    FRAME_TRANSFORM_FAILURE = -21
    START_STATE_INVALID = -26
    NO_IK_SOLUTION = -31


_BY_REASON = {
    "the start is in collision": Code.START_STATE_IN_COLLISION,
    "the start breaks": Code.START_STATE_VIOLATES_PATH_CONSTRAINTS,
    "the goal is in collision": Code.GOAL_IN_COLLISION,
    "the goal breaks": Code.GOAL_VIOLATES_PATH_CONSTRAINTS,
    "no joint positions": Code.NO_IK_SOLUTION,
    "time ran out": Code.TIMED_OUT,
    "no path was found": Code.TIMED_OUT,
    "cancelled": Code.PREEMPTED,
}
_BY_PLACE = {  # the first that occurs in the place
    "frame_id": Code.FRAME_TRANSFORM_FAILURE,
    "link_name": Code.INVALID_LINK_NAME,
    "group_name": Code.INVALID_GROUP_NAME,
    "start": Code.START_STATE_INVALID,
    "goal_constraints": Code.INVALID_GOAL_CONSTRAINTS,
}


def plan_code(plan: Plan) -> Code:
    """Return the code of a plan."""
    codes = (code for beginning, code in _BY_REASON.items() if plan.reason.startswith(beginning))
    return Code.SUCCESS if plan.success else next(codes, Code.PLANNING_FAILED)


def refusal_code(error: InputError) -> Code:
    """Return the code of a request that cannot be used."""
    return next((code for field, code in _BY_PLACE.items() if field in error.place), Code.PLANNING_FAILED)
