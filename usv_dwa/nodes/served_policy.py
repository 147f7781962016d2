"""A policy that asks the service `get_weights`, and never waits for it."""

from array import array
from collections.abc import Callable

import numpy as np
from priorplan_msgs.srv import GetWeights

from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError, shown
from priorplan_core.ros.helper import Helper
from priorplan_core.ros.node import BaseNode
from usv_dwa.policy import Policy, bounded


class ServedPolicy(Policy):
    """`on_weights` gets each answer as it comes. While there is none, the `own` policy stands in."""

    observes = True

    def __init__(self, node: BaseNode, own: Policy, on_weights: Callable[[Floats], object]) -> None:
        super().__init__(own.method, own.table)
        self._own, self._on_weights = own, on_weights
        self._service = Helper(node, GetWeights, "get_weights", without="using the planner's own policy")
        self._served: Floats | None = None

    @property
    def is_served(self) -> bool:
        """Whether the present weights came from the service."""
        return self._service.working and self._served is not None

    def decide(self, observation: Floats32) -> Floats:
        request = GetWeights.Request(method=self.method, observation=array("f", observation.tobytes()))
        self._service.ask(request, self._take)
        return (
            self._served
            if self._served is not None and self.is_served
            else self._own.weights_for(observation)
        )

    def _take(self, reply: GetWeights.Response) -> None:
        self._served = None
        if len(reply.weights) != self.table.size or not np.isfinite(reply.weights).all():
            raise InputError(f"expected {self.table.size} finite weights, got {shown(reply.weights)}")
        self._served = bounded(np.reshape(reply.weights, self.table.shape))
        self._on_weights(self._served)
