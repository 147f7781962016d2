import numpy as np
import pytest

from usv_dwa import Motion, Planner, Route, Vessel
from usv_dwa.dwa.state import Weights
from usv_dwa.policy import Policy

# So nimble that every candidate is a circular arc from the start.
NIMBLE = Vessel(length=5, beam=2, max_speed=5, max_yaw_rate=0.25, max_accel=100, max_yaw_accel=100)
REACH, SECONDS = 20.0, 4.0
WEIGHTS = Weights(1.0, 0.8, 0.6, 0.5, 0.7, 1.0, 0.5, 1.0, 1.0)


def by_hand(method, speed, yaw_rate, rock):
    """The paper's score for a boat 6 m to port of the leg along the x axis."""
    t = np.linspace(0, SECONDS, 601)
    velocity = speed * np.exp(1j * yaw_rate * t)
    path = 6j + np.cumsum(velocity) * t[1]
    heading = 1 - abs(np.angle((300 - path[-1]) / velocity[-1])) / np.pi
    line = REACH / (REACH + np.mean(np.abs(path.imag[200::200])))
    gap, safe = (np.abs(path - rock).min() - 1 if rock else np.inf), 0.7 * REACH
    if method == "paper":
        k, clearance = gap < speed**2 / 200 + safe, min(gap / (safe + 25 / 200), 1)
    else:
        k, clearance = method == "a" or bool(rock), min(gap / (safe + 1), 1)
    return heading + 0.8 * clearance * k + 0.6 * speed / 5 + 0.5 * line * (1 - k), abs(gap - safe)


@pytest.mark.parametrize("method", ["a", "b1", "paper"])
@pytest.mark.parametrize("rock", [None, 26 + 16j])
def test_scores_are_the_papers(method, rock):
    planner = Planner(NIMBLE, Policy(method, WEIGHTS))
    planner.set_route(Route.through([(0, 0), (300, 0)]))
    command = planner.plan(Motion(0.0, 6.0, 0.0, 4.5), [(rock.real, rock.imag)] if rock else [])
    arcs = planner.helm.arcs
    candidates = np.column_stack([arcs.speed, arcs.yaw_rate, arcs.score])[: arcs.count]
    assert (command.speed, command.yaw_rate) == pytest.approx(candidates[candidates[:, 2].argmax(), :2])
    for speed, yaw_rate, score in candidates[candidates[:, 0] > 4]:
        expected, to_switch = by_hand(method, speed, yaw_rate, rock)
        assert to_switch < 2 or score == pytest.approx(expected, abs=0.08)
