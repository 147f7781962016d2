"""The methods, and where each gets its weights: a network, or constants that a search found."""

from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import Field

from priorplan_core.arrays import Floats, Floats32
from priorplan_core.errors import InputError, unknown_name
from priorplan_core.files import FilePath
from priorplan_core.settings import Settings
from usv_dwa.dwa import state
from usv_dwa.dwa.observation import LAYOUT
from usv_dwa.dwa.state import Weights
from usv_dwa.settings import Method

METHODS: tuple[Method, ...] = get_args(Method)
SCORING = {
    "learned": state.GUIDED,
    "fixed": state.GUIDED,
    "paper": state.PAPER,
    "a": state.CLASSIC,
    "b1": state.SWITCHED,
    "b2": state.SWITCHED,
}
LAYOUTS = {"learned": LAYOUT, "paper": "one of three states, one-hot"}
MODELS = Path(__file__).parent / "models"
CYCLES_PER_DECISION = 5

# Whatever a network returns is held to this range.
LOWEST = Weights(0.02, 0.01, 0.02, 0.01, 0.01, 0.2, 0.05, 0.02, 0.02)
HIGHEST = Weights(20.0, 20.0, 20.0, 20.0, 3.0, 1.6, 2.0, 30.0, 4.0)
_RANGE = np.array(LOWEST), np.array(HIGHEST)


def bounded(weights: Floats | Floats32) -> Floats:
    """Return (..., 9) weights within their range. NaN becomes the lowest."""
    held: Floats = np.fmin(np.fmax(weights, _RANGE[0]), _RANGE[1])
    return held


def _weight(name: str, description: str) -> float:
    low, high = getattr(LOWEST, name), getattr(HIGHEST, name)
    return Field(ge=low, le=high, description=description)  # type: ignore[no-any-return]


class ConstantWeights(Settings):
    """The weights file of `fixed`, `a`, `b1` or `b2`."""

    format_version: int = Field(1, ge=1, le=1)
    method: Method | None = Field(None, description="what they were searched for; unset, any method")
    heading: float = _weight("heading", "alpha")
    clearance: float = _weight("clearance", "beta")
    velocity: float = _weight("velocity", "gamma")
    line: float = _weight("line", "delta")
    safe_distance: float = _weight("safe_distance", "d_safe, in reaches")
    horizon: float = _weight("horizon", "an arc's duration, in reaches at top speed")
    lookahead: float = _weight("lookahead", "reaches from an arc's end to its target")
    detour: float = _weight("detour", "a detour's extra cost per metre, one reach off the route")
    shadow: float = _weight("shadow", "reaches that an obstacle is expected to go on out of view")


class Policy:
    """Constant weights. It keeps no state, so planners and threads may share one."""

    observes = False

    def __init__(self, method: Method, weights: Weights | Floats) -> None:
        self.method = method
        self.table: Floats = np.broadcast_to(weights, (3, state.WEIGHT_COUNT))  # by the paper's state

    def decide(self, observation: Floats32) -> Floats:
        """Return a row of weights for each row of `observation`, or for each of the paper's states."""
        return self.table

    def weights_for(self, observation: Floats32) -> Floats:
        """Return the (3, 9) weights, by the paper's states, for the planner's (1, 32) observation."""
        return np.broadcast_to(self.decide(observation), self.table.shape) if self.observes else self.table


class NetworkPolicy(Policy):
    """Weights from a trained network. The paper's has three inputs, so it is read out once, as a table."""

    def __init__(self, method: Method, path: FilePath) -> None:
        from priorplan_core.networks import Network

        self._network = Network(path, "usv")
        inputs = self._network.card.inputs
        if inputs.get("method") != method:
            raise InputError(f"is a policy for --method {inputs.get('method')}, not for {method}", path)
        if inputs.get("layout") != LAYOUTS[method]:
            raise InputError(f"observes {inputs.get('layout')!r}, not {LAYOUTS[method]!r}; train again", path)
        self.observes = method == "learned"
        if self.observes:
            super().__init__(method, bounded(np.array(inputs.get("first_weights", np.nan))))
        else:
            super().__init__(method, self.decide(np.eye(3, dtype=np.float32)))

    def decide(self, observation: Floats32) -> Floats:
        return bounded(self._network(observation)[0])


def model_name(method: str) -> str:
    """Return the name of the file that `train` writes for a method."""
    return f"{method}.onnx" if method in LAYOUTS else f"{method}.yaml"


def load_policy(method: Method = "learned", model: FilePath | None = None) -> Policy:
    """Return a method's shipped policy, or the one in `model`: a file, or a folder that `train` wrote."""
    if method not in METHODS:
        raise InputError(unknown_name("method", method, METHODS))
    path = Path(model or MODELS)
    path = path / model_name(method) if path.is_dir() else path
    if method in LAYOUTS:
        return NetworkPolicy(method, path)
    if path.suffix.lower() == ".onnx":
        raise InputError(f"--method {method} has constant weights; give it a YAML file, not a network", path)
    constants = ConstantWeights.load(path)
    if constants.method not in (None, method):
        raise InputError(f"holds weights for --method {constants.method}, not for {method}", path)
    return Policy(method, Weights(**constants.model_dump(include=set(Weights._fields))))
