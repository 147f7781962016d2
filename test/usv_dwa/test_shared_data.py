import numpy as np
import pytest
import shapely
from PIL import Image

from benchmarks.usv_suites import barn_score, barn_worlds
from usv_dwa import load_policy, load_route, load_scenario, simulate


def test_the_opencpn_route_has_its_length_and_planned_speed(data):
    route, _ = load_route(data / "usv/routes/gpx/Beaufort-St. Mary's.gpx")
    assert route.along[-1] == pytest.approx(640e3, rel=0.01)
    assert route.speeds == pytest.approx(6 * 1852 / 3600)


def test_a_small_vessel_crosses_the_depot_without_contact(data, small, footprints, tmp_path):
    (tmp_path / "route.csv").write_text("x,y\n2,5.4\n29,5.4\n")
    scenario, _ = load_scenario(tmp_path / "route.csv", data / "usv/maps/depot.yaml")
    rows, columns = np.nonzero(np.asarray(Image.open(data / "usv/maps/depot.pgm"))[::-1] < 128)
    cells = shapely.STRtree(shapely.box(*0.05 * np.array([columns, rows, columns + 1, rows + 1])))
    run = simulate(scenario, small)
    assert run.success
    assert cells.query(shapely.LineString(scenario.route.points), "intersects").size > 0
    assert cells.query(footprints(run.track, small), "intersects").size == 0


def test_a_route_across_an_island_goes_round_it(data, tmp_path):
    land = data / "usv/coast/stockholm_archipelago.geojson"
    islands = shapely.from_geojson(land.read_text())
    island = sorted(islands.geoms, key=lambda shape: shape.area)[len(islands.geoms) // 2]
    (west, _, east, _), lat = island.bounds, island.centroid.y
    (tmp_path / "route.csv").write_text(f"lat,lon\n{lat},{west - 0.001}\n{lat},{east + 0.001}\n")
    scenario, frame = load_scenario(tmp_path / "route.csv", land)
    run = simulate(scenario)
    assert run.success
    assert not shapely.LineString(frame.to_lonlat(run.track[:, 1:3])).intersects(islands)


def test_barn_with_the_boats_policy(data, small):
    worlds, policy = list(barn_worlds(data / "usv/barn"))[::5], load_policy()
    runs = [simulate(world, small, policy) for world in worlds]
    assert not any(run.collided for run in runs)
    assert (
        np.mean([barn_score(world, run.track, False) for world, run in zip(worlds, runs, strict=True)]) > 0.34
    )


def test_every_imazu_and_dnv_situation(data, patrol):
    folder, policy = data / "usv/traffic", load_policy()
    cases = [load_scenario(traffic=folder / "imazu.csv", case=case)[0] for case in range(1, 23)]
    for case in cases + [load_scenario(traffic=file)[0] for file in sorted(folder.glob("*.json"))]:
        run = simulate(case, patrol, policy)
        assert run.success
        assert run.time < 1.2 * case.route.duration(patrol.max_speed)
        assert (
            min(
                np.hypot(*(ship.positions(run.track[:, 0]) - run.track[:, 1:3]).T).min()
                for ship in case.ships
            )
            > 100
        )
