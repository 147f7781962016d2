"""Makes the models in worlds/ from the shipped robots and demo tasks. `make worlds` runs this."""

from xml.etree.ElementTree import TreeBuilder, XMLParser, parse

from priorplan_core import sdf
from priorplan_core.files import write_text
from priorplan_core.paths import data_path
from usv_dwa.settings import RunSettings
from usv_dwa.sim import gazebo as usv
from usv_dwa.sim.cases import harbour_scenario
from usv_dwa.vessel import load_vessel
from wheel_leg_planner.formats.urdf import load_robot
from wheel_leg_planner.sim import gazebo as wheel_leg
from wheel_leg_planner.sim.live import roomy_ground
from wheel_leg_planner.sim.simulator import World
from wheel_leg_planner.sim.task import load_course


def current_worlds() -> dict[str, str]:
    """Return what each world's file should hold, by its path."""
    robot, vessel = load_robot(), load_vessel()
    course = World(roomy_ground(robot, load_course(robot)))
    models = {
        "worlds/wheel_leg.sdf": wheel_leg.models(robot, course.terrain, course.friction),
        "worlds/usv.sdf": usv.models(vessel, harbour_scenario(vessel), RunSettings()),
    }
    texts = {}
    for path, generated in models.items():
        document = parse(data_path(path), XMLParser(target=TreeBuilder(insert_comments=True))).getroot()
        sdf.put_models(document, generated)
        texts[path] = sdf.text(document)
    return texts


if __name__ == "__main__":
    for path, text in current_worlds().items():
        write_text(data_path(path), text)
