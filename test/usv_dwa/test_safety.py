import numpy as np
import pytest
import shapely

from priorplan_core.errors import InputError
from usv_dwa import Motion, OtherShip, Planner, Route, load_policy, load_vessel, simulate
from usv_dwa.policy import HIGHEST, LOWEST, Policy
from usv_dwa.sim.cases import TUNING, outline, random_case

ROUTE = Route.through([(0, 0), (500, 0)])
RECKLESS = LOWEST._replace(velocity=HIGHEST.velocity, heading=1.0)


class Erratic(Policy):
    """Jumps between the corners of the weights' range."""

    observes = True
    random = np.random.default_rng(0)

    def decide(self, observation):
        return np.where(self.random.random(len(LOWEST)) < 0.5, LOWEST, HIGHEST)


@pytest.mark.parametrize("name", ["patrol", "otter", "wamv"])
def test_no_weights_cause_a_collision(footprints, name):
    vessel = load_vessel(name).replace(command_latency=0.3)
    policies = [
        Erratic("learned", LOWEST),
        *(Policy(method, RECKLESS) for method in ("fixed", "a", "b1", "paper")),
    ]
    for index, policy in enumerate(policies):
        case = random_case(7, index, TUNING, vessel)
        run = simulate(case, vessel, policy)
        gap = shapely.distance(footprints(run.track, vessel), outline(case.land, 0.0)).min()
        assert gap > 0.25 * 0.2 * vessel.length
        assert run.min_clearance == pytest.approx(gap, abs=0.05 * vessel.length)


def test_a_boat_wedged_between_two_rocks_does_not_wait_to_drift_ashore():
    assert not simulate(random_case(2028, 997), policy=load_policy("fixed")).collided


def test_with_no_safe_command_it_stops_and_counts_the_rejections():
    planner = Planner()
    planner.set_route(ROUTE)
    wall = np.column_stack([np.full(200, 16.0), np.linspace(-50, 50, 200)])
    command = planner.plan(Motion(0.0, 0.0, 0.0, 9.5), wall)
    assert (command.status, command.speed) == ("no_safe_command", 0.0)
    assert command.reason.endswith("of 420 arcs, each rule rejected: obstacle 420, ship 0, range 0")


def test_a_ship_too_close_to_stop_for_is_named():
    planner = Planner()
    command = planner.plan_once(ROUTE, Motion(0.0, 0.0, 0.0, 9.5), ships=[OtherShip(25, 0, 1.57, 0, 100, 10)])
    assert command.status == "no_safe_command"
    assert "ship 420" in command.reason


def test_it_remembers_what_has_left_the_field_of_view(small):
    planner = Planner(small)
    planner.set_route(Route.through([(0, 0), (5, 0)]))
    wall = np.column_stack([np.full(100, 0.4), np.linspace(-2, 2, 100)])
    planner.plan(Motion(0.0, 0.0, 0.0), wall)
    assert planner.plan(Motion(0.0, 0.0, 0.0, 2.0)).status == "no_safe_command"
    planner.reset()
    planner.set_route(Route.through([(0, 0), (5, 0)]))
    assert planner.plan(Motion(0.0, 0.0, 0.0, 2.0)).speed == pytest.approx(2.0)


def test_points_that_are_not_finite_are_skipped_and_a_bad_pose_is_refused():
    planner, start = Planner(), Motion(0.0, 0.0, 0.0, 5.0)
    assert planner.plan_once(ROUTE, start, [(np.nan, 0), (np.inf, 3)]) == planner.plan_once(ROUTE, start)
    with pytest.raises(InputError, match="finite pose"):
        planner.plan(start._replace(yaw=np.nan))
    with pytest.raises(InputError, match=r"\(n, 2\) obstacle points"):
        planner.plan(start, np.zeros((4, 3)))


def test_a_scene_6000_km_from_the_origin_is_sailed_alike(sail, small):
    runs = []
    for offset in (np.zeros(2), np.array([500_000.0, 6_000_000.0])):
        box = shapely.box(*offset + np.array([3, -0.4]), *offset + np.array([3.6, 0.7]))
        runs.append(sail(np.array([(0, 0), (7, 0)]) + offset, box, vessel=small))
    assert all(run.success for run in runs)
    assert runs[1].mean_cross_track == pytest.approx(runs[0].mean_cross_track, abs=0.03)
    assert runs[1].min_clearance > 0.05
