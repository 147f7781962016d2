import math

import numpy as np
import pytest
import trimesh
import yourdfpy
from hypothesis import given
from hypothesis import strategies as st

from manipulator_sampler.formats.description import DEFAULT_SRDF, DEFAULT_URDF, load_robot
from manipulator_sampler.robot import Mimic
from priorplan_core.errors import InputError

BALL = '<collision><geometry><sphere radius="0.1"/></geometry></collision>'
LIMIT = '<limit lower="-1" upper="2" velocity="3"/>'


def urdf(*joints, shape=BALL):
    """A robot from (name, type, parent, child, further XML) for each joint."""
    links = dict.fromkeys(link for joint in joints for link in joint[2:4])
    text = "".join(f'<link name="{link}">{"" if link.startswith("bare") else shape}</link>' for link in links)
    for name, kind, parent, child, more in joints:
        ends = f'<parent link="{parent}"/><child link="{child}"/>'
        text += f'<joint name="{name}" type="{kind}">{ends}{more}</joint>'
    return f'<robot name="r">{text}</robot>'


def mesh_robot(address, more=""):
    shape = f'<collision><geometry><mesh filename="{address}" {more}/></geometry></collision>'
    return urdf(("j", "continuous", "bare", "b", ""), shape=shape)


FORK = urdf(
    ("finger2", "prismatic", "c", "f2", LIMIT + '<mimic joint="finger1" multiplier="-2" offset="0.5"/>'),
    ("tip", "revolute", "f2", "t", LIMIT + '<mimic joint="finger2" multiplier="3" offset="1"/>'),
    ("finger1", "prismatic", "c", "f1", '<axis xyz="0 2 0"/>' + LIMIT),
    ("wrist", "continuous", "bare", "c", '<origin xyz="0.1 0.2 0.3" rpy="0.4 0.5 0.6"/>'),
    ("elbow", "revolute", "a", "bare", '<origin rpy="1 -2 3"/><axis xyz="0 0.6 0.8"/>' + LIMIT),
    ("mount", "fixed", "base", "a", '<origin xyz="0 0 1"/>'),
)


def assert_same_kinematics(robot, file):
    reference = yourdfpy.URDF.load(str(file), load_meshes=False)
    positions = dict(
        zip(robot.default_positions(), np.random.default_rng(0).uniform(-1, 1, 20), strict=False)
    )
    reference.update_cfg(positions)
    for link, pose in robot.link_poses(positions).items():
        np.testing.assert_allclose(pose, reference.get_transform(link), atol=1e-9)


@pytest.mark.parametrize("name", ["panda", "ur5"])
def test_shared_robots_move_as_yourdfpy_says(data, name, caplog):
    folder = data / "arm" / name
    robot = load_robot(folder / f"{name}.urdf", folder / f"{name}.srdf")
    assert not caplog.records
    assert_same_kinematics(robot, folder / f"{name}.urdf")


def test_the_default_arm_has_the_pandas_chain(data):
    ours, panda = load_robot(), load_robot(data / "arm/panda/panda.urdf", data / "arm/panda/panda.srdf")
    assert ours.groups["panda_arm"][:2] == panda.groups["panda_arm"][:2]
    state = dict(zip(ours.groups["panda_arm"].joints, np.linspace(-1, 1, 7), strict=True))
    np.testing.assert_allclose(ours.link_poses(state)["panda_hand"], panda.link_poses(state)["panda_hand"])
    for name in state:
        assert (ours.joints[name].lower, ours.joints[name].upper) == panda.joints[name].soft_limits


def test_the_default_arm_has_groups_states_and_limits():
    robot = load_robot()
    assert_same_kinematics(robot, DEFAULT_URDF)
    assert robot.groups["hand"].joints == ("panda_finger_joint1",)
    assert robot.groups["panda_arm"].states["ready"]["panda_joint4"] == -2.356
    assert robot.joints["panda_joint2"].max_acceleration == 1.875
    assert load_robot(DEFAULT_URDF.read_text(), DEFAULT_SRDF.read_text()).allowed == robot.allowed


def test_joints_come_parents_first_with_mimic_chains_resolved():
    robot = load_robot(FORK)
    assert robot.root == "base"
    assert robot.groups["arm"].joints == ("elbow", "wrist", "finger1")
    assert robot.joints["tip"].mimic == Mimic("finger1", -6.0, 2.5)
    assert (robot.joints["wrist"].lower, robot.joints["wrist"].max_velocity) == (-math.inf, None)
    np.testing.assert_array_equal(robot.joints["finger1"].axis, [0, 1, 0])


def test_without_an_srdf_only_neighbours_may_touch():
    allowed = {tuple(sorted(pair)) for pair in load_robot(FORK).allowed if "bare" not in pair}
    assert allowed == {("a", "base"), ("a", "c"), ("c", "f1"), ("c", "f2"), ("f2", "t")}


def test_srdf_groups_and_pairs(caplog):
    robot = load_robot(
        FORK,
        """<robot name="r">
          <group name="all"><group name="chain"/><group name="links"/><group name="all"/></group>
          <group name="chain"><chain base_link="a" tip_link="c"/></group>
          <group name="links"><link name="f1"/><link name="f2"/><link name="ghost"/></group>
          <group name="across"><chain base_link="f1" tip_link="t"/></group>
          <group name="rigid"><joint name="mount"/></group>
          <passive_joint name="wrist"/>
          <disable_default_collisions link="t"/>
          <enable_collisions link1="t" link2="a"/>
          <disable_collisions link1="a" link2="c"/>
          <disable_collisions link1="a" link2="spirit"/>
        </robot>""",
    )
    groups = {name: group.joints for name, group in robot.groups.items()}
    assert groups == {
        "all": ("elbow", "finger1"),
        "chain": ("elbow",),
        "links": ("finger1",),
        "across": ("finger1",),
    }
    assert robot.groups["chain"].tip == "c"
    assert robot.allowed == {
        frozenset("ac"),
        *(frozenset(("t", x)) for x in ("base", "bare", "c", "f1", "f2")),
    }
    assert caplog.messages == ["warning: SRDF: skipped unknown names 'ghost', 'spirit'"]


@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "ply", "dae"])
def test_a_mirrored_mesh_keeps_its_volume(tmp_path, suffix):
    (tmp_path / f"my part.{suffix}").write_bytes(exported(trimesh.creation.box((1, 2, 3)), suffix.lower()))
    (tmp_path / "r.urdf").write_text(mesh_robot(f"my part.{suffix}", 'scale="0.1 -0.1 0.2"'))
    mesh = load_robot(tmp_path / "r.urdf").links["b"].shapes[0].mesh
    assert len(mesh.vertices) == 8
    assert trimesh.Trimesh(*mesh).volume == pytest.approx(0.1 * 0.2 * 0.6)


def test_a_mesh_that_links_share_counts_once_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("manipulator_sampler.formats.meshes.MAX_TRIANGLES", 20)
    trimesh.creation.box().export(tmp_path / "box.stl")
    shape = f'<collision><geometry><mesh filename="{tmp_path}/box.stl" scale="1 1 1"/></geometry></collision>'
    text = urdf(("j", "continuous", "a", "b", ""), shape=shape)
    assert [len(link.shapes[0].mesh.faces) for link in load_robot(text).links.values()] == [12, 12]
    with pytest.raises(InputError, match=r"link 'b'.* 24 triangles; the limit is 20"):
        load_robot(text.replace("1 1 1", "2 2 2", 1))


def exported(mesh, kind):
    content = mesh.export(file_type=kind)
    return content.encode() if isinstance(content, str) else content


def test_a_collada_file_in_millimetres(tmp_path):
    text = exported(trimesh.creation.box((100, 200, 300)), "dae").decode()
    (tmp_path / "m.dae").write_text(text.replace("<up_axis>", '<unit name="mm" meter="0.001"/><up_axis>'))
    mesh = load_robot(mesh_robot(f"file://{tmp_path}/m.dae")).links["b"].shapes[0].mesh
    np.testing.assert_allclose(mesh.vertices.max(axis=0), [0.05, 0.1, 0.15])


def test_a_xacro_finds_its_packages_without_a_workspace(tmp_path, monkeypatch):
    for folder in ("src/checkout/urdf", "src/bits", "install/share/tools"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    trimesh.creation.box().export(tmp_path / "install/share/tools/box.stl")
    robot = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
    (tmp_path / "src/checkout/package.xml").write_text("<package><name>mine</name></package>")
    (tmp_path / "src/checkout/half.xacro").write_text(
        robot.format('<xacro:property name="half" value="0.5"/>')
    )
    (tmp_path / "src/bits/package.xml").write_text("<package><name>parts</name></package>")
    (tmp_path / "src/bits/two.xacro").write_text(robot.format('<xacro:property name="two" value="2"/>'))
    (tmp_path / "src/checkout/urdf/one.xacro").write_text(
        robot.format('<xacro:property name="one" value="1"/>')
    )
    includes = ("$(find mine)/half.xacro", "$(find parts)/two.xacro", "one.xacro")
    body = mesh_robot("package://tools/box.stl", 'scale="${half*two*one} 1 $(arg tall)"')[16:-8]
    file = tmp_path / "src/checkout/urdf/r.urdf.xacro"
    file.write_text(robot.format("".join(f'<xacro:include filename="{name}"/>' for name in includes) + body))
    mesh = load_robot(file, xacro_args={"tall": "4"}).links["b"].shapes[0].mesh
    np.testing.assert_allclose(mesh.vertices.max(axis=0), [0.5, 0.5, 2])
    with pytest.raises(InputError, match=r"r\.urdf\.xacro: xacro failed: .*tall"):
        load_robot(file)


def test_joint_limits_replace_the_urdfs_and_invent_none(tmp_path, caplog):
    (tmp_path / "limits.yaml").write_text("""
robot_description_planning:
  joint_limits:
    elbow: {has_velocity_limits: true, max_velocity: 1e-1, has_acceleration_limits: true, max_acceleration: 4,
            has_deceleration_limits: true, max_deceleration: -2, min_position: -0.5}
    wrist: {has_acceleration_limits: false, max_acceleration: 9}
    finger1: {has_velocity_limits: false, has_acceleration_limits: true, max_acceleration: 0}
    other: {max_velocity: 1}
""")
    joints = load_robot(FORK, joint_limits=tmp_path / "limits.yaml").joints
    assert joints["elbow"][6:10] == (-0.5, 2, 0.1, 2)
    assert joints["wrist"][8:10] == (None, None)
    assert joints["finger1"][8:10] == (3, None)
    assert "'other'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (urdf(("j", "floating", "a", "b", "")), "joint 'j': the joint type 'floating' is not supported"),
        (urdf(("j", "revolute", "a", "b", "")), "joint 'j': <joint> needs a <limit>"),
        (urdf(("j", "fixed", "a", "b", "")), "no revolute, continuous or prismatic joint"),
        (
            urdf(("j", "continuous", "a", "b", '<origin xyz="0,1 0 0"/>')),
            "xyz: expected 3 finite .* '0,1 0 0'",
        ),
        (
            urdf(("j", "continuous", "a", "b", '<mimic joint="j"/>')),
            "joint 'j': its <mimic> leads round a loop",
        ),
        (urdf(("j", "continuous", "a", "b", ""), ("k", "fixed", "c", "d", "")), "exactly one link .* 2 do"),
        (urdf(("j", "continuous", "a", "b", ""), ("k", "fixed", "c", "b", "")), "'b' hangs from both"),
        (urdf(("j", "continuous", "a", "b", ""), shape=""), "no link has a <collision>"),
        (FORK.replace("sphere", "capsule"), "link 'base': the shape <capsule> is not supported"),
        (mesh_robot("package://absent/a.stl"), "link 'b': cannot find 'package://absent/a.stl'"),
        ("<sdf/>", "expected a URDF"),
    ],
)
def test_a_bad_urdf_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        load_robot(text)


@given(
    st.integers(1, len(FORK)), st.integers(0, 12), st.sampled_from(["", "0", "-", "nan", "a", '"', "<x/>"])
)
def test_a_damaged_urdf_loads_or_is_refused(start, length, filler):
    try:
        robot = load_robot(FORK[:start] + filler + FORK[start + length :])
    except InputError:
        return
    assert np.isfinite(list(robot.link_poses({}).values())).all()
