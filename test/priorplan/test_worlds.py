"""Gazebo's worlds against the files that they share their figures with. test/gazebo runs them."""

from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
import yourdfpy

from priorplan.worlds import current_worlds
from priorplan_core.paths import data_path


def numbers(element, path):
    return np.array(element.findtext(path).split(), float)


def robot_of(world):
    return ElementTree.parse(data_path(f"worlds/{world}.sdf")).find("world/model[@name='robot']")


def test_the_worlds_are_up_to_date():
    for path, text in current_worlds().items():
        assert data_path(path).read_text() == text, "run `make worlds`"


def test_the_wheel_leg_model_is_the_urdf_in_its_stance():
    urdf, model = yourdfpy.URDF.load(str(data_path("urdf/wheel_leg.urdf"))), robot_of("wheel_leg")
    stance = {
        name: np.radians(45 if "rear" in name else -45) for name in urdf.joint_map if "shoulder" in name
    }
    urdf.update_cfg(stance)
    for link in model.findall("link")[1:]:
        assert numbers(link, "pose")[:3] == pytest.approx(
            urdf.get_transform(link.get("name"))[:3, 3], abs=1e-6
        )
    masses = {link.name: link.inertial.mass for link in urdf.robot.links if link.inertial}
    assert {link.get("name"): numbers(link, "inertial/mass")[0] for link in model.findall("link")} == masses
    for joint in model.findall("joint"):
        limit, zero = urdf.joint_map[joint.get("name")].limit, stance.get(joint.get("name"))
        assert [numbers(joint, f"axis/limit/{n}")[0] for n in ("effort", "velocity")] == [
            limit.effort,
            limit.velocity,
        ]
        if zero:
            assert numbers(joint, "axis/limit/upper") + zero == pytest.approx(limit.upper)


def test_the_boat_has_the_figures_of_its_file_and_floats_half_immersed():
    hull, model = yaml.safe_load(data_path("config/usv/patrol.yaml").read_text())["hull"], robot_of("usv")
    mass = sum(numbers(link, "inertial/mass")[0] for link in model.findall("link"))
    volume = sum(numbers(part, "geometry/box/size").prod() for part in model.findall("link/collision"))
    assert mass == pytest.approx(hull["mass"][0]) == 1025 * volume / 2
    water = model.find("plugin[@name='gz::sim::systems::Hydrodynamics']")
    assert [-numbers(water, name)[0] for name in ("xU", "yV", "nR")] == hull["linear_damping"]
    thrusters = model.findall("plugin[@name='gz::sim::systems::Thruster']")
    most = [numbers(thruster, "max_thrust_cmd")[0] for thruster in thrusters]
    assert (most[0] + most[1], most[2]) == (hull["thrust_ahead"], hull["rudder_force"])
