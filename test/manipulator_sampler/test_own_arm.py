"""docs/own-arm.md, followed in an empty folder with an arm that is made here."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import trimesh

from manipulator_sampler import ArmPlanner, load_robot
from manipulator_sampler.sim.worlds import Key, Stream, Worlds

GUIDE = (Path(__file__).parents[2] / "docs/own-arm.md").read_text().replace("\\\n", " ")
XACRO = "src/my_arm_description/urdf/arm.urdf.xacro"
# Each joint's place in its parent and its axis, then the two ends and the radius of the link that it carries.
JOINTS = [
    ((0, 0, 0.1), "0 0 1", (0, 0, 0.01), (0, 0, 0.12), 0.06),
    ((0, 0.12, 0.07), "0 1 0", (0, 0, 0), (0.42, 0, 0), 0.045),
    ((0.42, -0.1, 0), "0 1 0", (0, 0, 0), (0.39, 0, 0), 0.04),
    ((0.39, 0.09, 0), "0 1 0", (0, 0, 0.03), (0, 0, -0.05), 0.035),
    ((0, 0, -0.1), "0 0 -1", (0, -0.03, 0), (0, 0.05, 0), 0.035),
    ((0, 0.1, 0), "0 1 0", (0, -0.04, 0), (0, 0, 0), 0.03),  # a bare flange
]


def link(name):
    mesh = f'<mesh filename="package://my_arm_description/meshes/{name}.stl" scale="${{s}} ${{s}} ${{s}}"/>'
    return f'<link name="{name}"><collision><geometry>{mesh}</geometry></collision></link>'


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my workspace")
    package = folder / "src/my_arm_description"
    (package / "meshes").mkdir(parents=True)
    (package / "urdf").mkdir()
    (package / "package.xml").write_text("<package><name>my_arm_description</name></package>")
    trimesh.creation.cylinder(0.07, segment=[(0, 0, 0), (0, 0, 0.09)], sections=8).export(
        package / "meshes/link0.stl"
    )
    parts = ['<xacro:property name="s" value="$(arg size)"/>', link("link0")]
    for number, (place, axis, *ends, radius) in enumerate(JOINTS, 1):
        trimesh.creation.cylinder(radius, segment=ends, sections=8).export(
            package / f"meshes/link{number}.stl"
        )
        xyz = " ".join(f"${{s * {value}}}" for value in place)
        parts.append(
            f'{link(f"link{number}")}<joint name="joint{number}" type="revolute"><origin xyz="{xyz}"/>'
            f'<parent link="link{number - 1}"/><child link="link{number}"/><axis xyz="{axis}"/>'
            '<limit lower="${-pi}" upper="${pi}" velocity="3" effort="100"/></joint>'
        )
    parts.append(
        '<link name="tool0"/><joint name="tool" type="fixed">'
        '<parent link="link6"/><child link="tool0"/></joint>'
    )
    (folder / XACRO).write_text(
        f'<robot name="my_arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{"".join(parts)}</robot>'
    )
    for name, text in re.findall(r"`(\w+\.yaml)`[^`]*```yaml\n(.*?)```", GUIDE, re.DOTALL):
        (folder / name).write_text(text)
    small = folder / "small.yaml"
    small.write_text(re.sub(r"00\b", "", small.read_text()))  # a hundredth
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield folder


@pytest.mark.usefixtures("workspace")
def test_a_bare_flange_is_given_a_tool_ahead_of_it_and_so_gets_cup_problems():
    worlds = Worlds(ArmPlanner(load_robot(XACRO, xacro_args={"size": "1"})))
    grip = np.linalg.inv(worlds.hand.chain.links["tool0"][1]) @ worlds.hand.grip
    np.testing.assert_allclose(grip[:3, 2], [0, 1, 0], atol=1e-9)
    keys = [Key(0, number, Stream.TRAINING) for number in range(3)]
    assert any(list(worlds.problems("bookshelf", key, key)) for key in keys)


@pytest.mark.usefixtures("workspace")
def test_the_commands_work_and_another_size_is_refused_as_shown(cli):
    plan, train, with_model = (
        shlex.split(line) for line in re.findall(r"^priorplan (.*)", GUIDE, re.MULTILINE)
    )
    assert json.loads(cli(*plan, "--json").stdout)["simulation"]["contacts"] == []
    assert cli(*train, "--workers", 1).exit_code == 0
    result = json.loads(cli(*with_model, "--json").stdout)
    assert (result["success"], result["sampler_used"]) == (True, "lsg-bs")
    refusal = cli(*(word.replace("size:=1.0", "size:=1.1") for word in with_model))
    assert refusal.exit_code == 2
    assert refusal.stderr.strip() in GUIDE


@pytest.mark.usefixtures("workspace")
def test_the_launch_runs_the_task_with_the_new_model(ros):
    pytest.importorskip("priorplan_msgs")
    (line,) = re.findall(r"^ros2 launch priorplan arm.launch.py (.*)", GUIDE, re.MULTILINE)
    graph = ros.launch("arm", dict(word.split(":=", 1) for word in line.split()))
    assert graph.wait_for_task().endswith("with the sampler lsg-bs")
