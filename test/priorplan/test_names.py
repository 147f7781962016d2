"""A name from a user's file stays text, whatever it holds."""

import json
from xml.etree import ElementTree

import pytest

from manipulator_sampler.formats.description import DEFAULT_URDF, load_robot
from manipulator_sampler.formats.problem import read_problem
from manipulator_sampler.sim.model import body_name, build_spec
from priorplan_core.command import print_table
from priorplan_core.errors import InputError
from priorplan_core.figures import figure
from priorplan_core.files import read_yaml
from priorplan_core.paths import data_path

NAME = """=1+1,"/><b a='&amp;'>[/bold][red]$\\nosuch{$ %s {0}"""
CLEAR_SCREEN = "\x1b[2J"
REQUEST = data_path("config/arm/request.yaml")


def scene_with(name):
    return {"world": {"collision_objects": [{"id": name, "primitives": [{"type": 2, "dimensions": [0.3]}]}]}}


def test_in_a_table(capsys):
    print_table([[NAME + CLEAR_SCREEN]], [NAME])
    assert capsys.readouterr().out.split() == (f"{NAME} {NAME}\\x1b[2J").split()


def test_in_errors_and_warnings(cli, tmp_path, caplog):
    result = cli("usv", "run", "--route", tmp_path / f"[red]{CLEAR_SCREEN}.csv")
    assert "[red]\\x1b[2J.csv: cannot read it" in result.stderr
    urdf = tmp_path / f"%s{CLEAR_SCREEN}.urdf"
    seen_only = '<link name="a"><visual/></link><joint name="a" type="fixed"><parent link="panda_hand"/>'
    urdf.write_text(
        DEFAULT_URDF.read_text().replace("</robot>", seen_only + '<child link="a"/></joint></robot>')
    )
    load_robot(urdf)
    assert "%s\\x1b[2J.urdf: not checked" in caplog.messages[-1]


def test_in_a_picture(tmp_path):
    with figure(tmp_path / "a.svg") as drawing:
        axes = drawing.subplots()
        axes.set_title(NAME + CLEAR_SCREEN + "--", wrap=True)
        axes.plot([0, 1], label=NAME)
        axes.legend()
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert "nosuch" in (tmp_path / "a.svg").read_text()


def test_in_a_mujoco_model():
    robot = load_robot()
    scene, request = read_problem(scene_with(NAME), read_yaml(REQUEST), robot)
    spec = build_spec(robot, scene, request, robot.groups["panda_arm"].joints)
    model = spec.compile()
    assert NAME in {body_name(model, geom) for geom in range(model.ngeom)}
    bodies = ElementTree.fromstring(spec.to_xml()).iter("body")
    assert any(body.get("name").endswith(NAME) for body in bodies)
    with pytest.raises(InputError, match="a name cannot hold a NUL"):
        read_problem(scene_with("a\0b"), read_yaml(REQUEST), robot)


def test_from_a_scene_to_the_result_and_the_plot(cli, tmp_path):
    (tmp_path / "scene.yaml").write_text(json.dumps(scene_with(NAME)))
    result = cli(
        *("arm", "plan", "--scene", tmp_path / "scene.yaml", "--request", REQUEST),
        *("--plot", tmp_path / "a.svg", "--out", tmp_path / "a.json"),
    )
    assert result.exit_code == 1
    assert "[/bold][red]" in result.stdout
    assert "nosuch" in json.loads((tmp_path / "a.json").read_text())["reason"]
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
