"""The node `weight_policy`, with the service `get_weights`."""

import numpy as np
from priorplan_msgs.srv import GetWeights

from priorplan_core.errors import InputError, shown
from priorplan_core.ros.messages import doubles
from priorplan_core.ros.node import BaseNode, run_node
from usv_dwa.dwa.state import OBSERVATION_SIZE
from usv_dwa.nodes.settings import PolicySettings
from usv_dwa.policy import load_policy


class WeightPolicy(BaseNode):
    """Chooses the weights of the planner's score."""

    def __init__(self) -> None:
        super().__init__("weight_policy")
        settings = self.declare_settings(PolicySettings)
        self._policy = load_policy(settings.method, settings.model)
        self.serve(GetWeights, "get_weights", self._get_weights)

    def warm_up(self) -> None:
        self._get_weights(GetWeights.Request(observation=[0.0] * OBSERVATION_SIZE))

    def _get_weights(self, request: GetWeights.Request) -> GetWeights.Response:
        policy, count = self._policy, len(request.observation)
        if request.method not in ("", policy.method):
            raise InputError(f"this is {policy.method!r}, not {shown(request.method)}", "request", "method")
        if count not in (0, OBSERVATION_SIZE) or not np.isfinite(request.observation).all():
            problem = (
                f"expected {OBSERVATION_SIZE} finite numbers, got {shown(list(request.observation[:40]))}"
            )
            raise InputError(problem, "request", "observation")
        table = policy.weights_for(np.array([request.observation], np.float32)) if count else policy.table
        return GetWeights.Response(success=True, method=policy.method, weights=doubles(table))


def main() -> None:
    """Run the node."""
    run_node(WeightPolicy)
