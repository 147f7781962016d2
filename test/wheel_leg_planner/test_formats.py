import math
import re
import zlib

import mujoco
import numpy as np
import pytest
import yourdfpy
from PIL import Image

from priorplan_core.errors import InputError
from priorplan_core.paths import data_path
from wheel_leg_planner import GridSettings, load_robot, load_terrain
from wheel_leg_planner.robot import LEG_NAMES, wheel_centres
from wheel_leg_planner.sim.model import build_model


def test_the_reference_robot_has_the_published_figures(robot):
    assert (robot.wheel_radius, robot.wheel_width, robot.leg_length) == (0.125, 0.08, 0.30)
    assert (robot.shoulder_spacing, robot.track) == pytest.approx((0.5, 0.66))
    assert (robot.max_leg_torque, robot.max_wheel_torque, robot.max_wheel_rate) == (80, 25, 16)
    assert math.degrees(robot.max_leg_rate) == pytest.approx(300, abs=0.01)
    assert np.degrees([robot.front_min, robot.front_max]) == pytest.approx([-150, 50], abs=0.01)
    model = build_model(robot, 1)
    assert model.body_mass.sum() == pytest.approx(30 + 6 * 3.5)
    assert model.actuator_gainprm[:2, 0] == pytest.approx([573, 11.46], rel=1e-3)
    assert model.actuator_forcerange[:2].tolist() == [[-80, 80], [-25, 25]]


def test_urdf_mujoco_and_planner_agree_on_where_the_wheels_are(robot):
    angles = np.random.default_rng(0).uniform(-0.8, 0.8, 6)
    urdf = yourdfpy.URDF.load(str(data_path("urdf/wheel_leg.urdf")), load_meshes=False)
    urdf.update_cfg({f"{name}_shoulder": angle for name, angle in zip(LEG_NAMES, angles, strict=True)})
    expected = np.array([urdf.get_transform(f"{name}_wheel")[:3, 3] for name in LEG_NAMES])
    model = build_model(robot, 1)
    data = mujoco.MjData(model)
    data.qpos[7::2] = angles
    mujoco.mj_kinematics(model, data)
    assert np.array([data.body(f"{name}_wheel").xpos for name in LEG_NAMES]) == pytest.approx(expected)
    assert wheel_centres(robot, 0, 0, 0, angles)[1] == pytest.approx(expected[:, ::2])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('value="2"', 'value="3"', "wheel_mass is 2, not 3"),
        ('value="2"', 'value="heavy"', "link 'left_front_wheel': expected 1 number.*'heavy'"),
        ('value="30"', 'value="-30"', "must be above 0, got -30"),
        ('<axis xyz="0 1 0"/>', '<axis xyz="0 0 1"/>', "joint 'left_front_shoulder'.*y axis"),
        ('xyz="0.5 0.25 0"', 'xyz="500 250 0"', "xyz is '500 250 0'; give metres"),
        ('type="continuous"', 'type="fixed"', "has 5 legs"),
    ],
)
def test_a_wrong_urdf_is_refused_by_name(edited_urdf, old, new, message):
    with pytest.raises(InputError, match=f"robot.urdf: .*{message}"):
        load_robot(edited_urdf((old, new), count=1))


def test_a_xacro_or_the_xml_itself_gives_the_same_robot(robot, tmp_path):
    text = data_path("urdf/wheel_leg.urdf").read_text()
    assert load_robot(text) == robot
    opening = r'\1 xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:property name="d" value="0.3"/>'
    text = re.sub("(<robot [^>]*)>", opening, text.replace('radius="0.125"', 'radius="${d/2}"'))
    (tmp_path / "my robot.urdf.xacro").write_text(text)
    assert load_robot(tmp_path / "my robot.urdf.xacro") == robot._replace(wheel_radius=0.15)


def test_sixteen_bits_keep_their_clear_pixels_and_are_never_rounded(tmp_path):
    levels, placed = np.zeros((9, 40), np.uint16), GridSettings(resolution=0.1, height_range=1)
    levels[:, 30] = 65535
    Image.fromarray(levels).save(tmp_path / "a.png", transparency=65535)
    assert np.isnan(load_terrain(tmp_path / "a.png", grid=placed).height[:, 30]).all()
    # Four channels of 8 bits take the same bytes as grey and alpha of 16, which Pillow cannot write.
    Image.new("RGBA", (40, 9), "white").save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[24:26] = 16, 4
    content[29:33] = zlib.crc32(content[12:29]).to_bytes(4)
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match="save it as 16-bit grey"):
        load_terrain(tmp_path / "a.png", grid=placed)


def test_a_spreadsheet_csv_gives_the_plain_values(tmp_path):
    path = tmp_path / "A B.CSV"
    path.write_text(
        "\ufeffSurvey\r\nRight;X (m);Left\r\n0,5;-1;0,25\r\n\r\n;2;0,25\r\n0,5;4;1e-1\r\n", "utf-8"
    )
    terrain = load_terrain(path)
    assert terrain.x.tolist() == [-1, 2, 4]
    np.testing.assert_equal(terrain.height, [[0.25, 0.25, 0.1], [0.5, np.nan, 0.5]])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("-1,0,0\n3,0,0\n2,0,0", "line 4: x goes back from 3 to 2"),
        ("-1,0,0\n3,high,0", "line 3, column left: .*'high'"),
        ("0,0,0\n5,0,0", "covers x = 0 to 5, but the robot stands on -0.84"),
        ("-1,0,0\n1,0,0", "must go past 1.2 m"),
        ("-1000,0,0\n5000,0,0", "give metres"),
        ("-1,0,0\n2,0,-9999\n5,0,0", "line 3: the height -9999"),
        ("-1,,0\n1,,0\n5,0,0", "no heights under the robot"),
        ("-1,0,0", "has 1 samples"),
    ],
)
def test_a_wrong_csv_is_refused_by_place(tmp_path, rows, message):
    (tmp_path / "bad.csv").write_text(f"x,left,right\n{rows}\n")
    with pytest.raises(InputError, match=f"bad.csv: .*{message}"):
        load_terrain(tmp_path / "bad.csv")


@pytest.fixture
def grid():
    """A 0.2 m step, 2 cm a cell, at x = 2.0 on the left and 2.1 on the right."""
    cells = np.zeros((51, 300))
    cells[:25, 150:] = cells[25:, 155:] = 0.2
    return cells


@pytest.mark.parametrize("form", ["npy", "8-bit", "16-bit"])
def test_a_heightmap_gives_the_tracks(tmp_path, planner, grid, form):
    path = tmp_path / ("map.npy" if form == "npy" else "map.PNG")
    if form == "npy":
        np.save(path, grid.astype(np.float32))
    else:
        depth = np.uint8 if form == "8-bit" else np.uint16
        Image.fromarray(np.round(grid / 0.5 * np.iinfo(depth).max).astype(depth)).save(path, "PNG")
    obstacle = planner.plan(load_terrain(path, grid=GridSettings(resolution=0.02, height_range=0.5))).obstacle
    assert obstacle.near == pytest.approx((1.99, 2.09), abs=0.011)
    assert obstacle.rise == pytest.approx((0.2, 0.2), abs=0.002)


def test_a_rock_between_the_tracks_is_refused(tmp_path, planner):
    cells = np.zeros((51, 300))
    cells[22:28, 150:160] = 0.4
    np.save(tmp_path / "rock.npy", cells)
    plan = planner.plan(load_terrain(tmp_path / "rock.npy", grid=GridSettings(resolution=0.02)))
    assert plan.reason == "something stands between the wheel tracks at x = 2.00 m"


def test_an_ambiguous_heightmap_names_the_cause(tmp_path, grid):
    np.save(tmp_path / "map.npy", grid)
    np.save(tmp_path / "pickled.npy", np.array([{}]))
    Image.new("RGB", (300, 51), "red").save(tmp_path / "red.png")
    placed = GridSettings(resolution=0.02, height_range=1)
    for name, settings, message in [
        ("map.npy", None, "give --resolution"),
        ("pickled.npy", placed, "not a NumPy array file of numbers"),
        ("red.png", placed, "is in colour"),
        ("red.png", GridSettings(resolution=0.02), "give --height-range"),
    ]:
        with pytest.raises(InputError, match=message):
            load_terrain(tmp_path / name, grid=settings)


@pytest.mark.parametrize("obstacle", [("step_up", 0.5, 0.3), ("trench", -0.2, 0.5)])
def test_an_obstacle_under_the_starting_robot_is_refused(course, as_csv, obstacle):
    with pytest.raises(InputError, match=f"at x = {obstacle[1]:.1f}. m is under the robot"):
        load_terrain(as_csv(course(obstacle, end=6, spacing=0.005)))
