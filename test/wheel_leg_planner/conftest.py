import numpy as np
import pytest

from priorplan_core.paths import data_path
from wheel_leg_planner import Planner, Profile, load_robot


@pytest.fixture(scope="session")
def robot():
    return load_robot()


@pytest.fixture(scope="session")
def planner():
    return Planner()


@pytest.fixture
def course():
    """Build a profile from (kind, x, size) obstacles."""

    def build(*obstacles, end=None, spacing=0.01):
        x = np.arange(-1.0, end or obstacles[-1][1] + 3.2, spacing) + 1e-9
        height = np.zeros_like(x)
        for kind, edge, size in obstacles:
            if kind == "trench":
                height -= 0.6 * ((x >= edge) & (x < edge + size))
            else:
                height += (x >= edge) * (size if kind == "step_up" else -size)
        return Profile(x, np.array([height, height]))

    return build


@pytest.fixture
def as_csv(tmp_path):
    def write(profile):
        path = tmp_path / "terrain.csv"
        np.savetxt(
            path,
            np.column_stack([profile.x, *profile.height]),
            "%.4f",
            ",",
            header="x,left,right",
            comments="",
        )
        return path

    return write


@pytest.fixture
def edited_urdf(tmp_path):
    """Write the reference robot with some text replaced."""

    def write(*pairs, count=-1):
        text = data_path("urdf/wheel_leg.urdf").read_text("utf-8")
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new, count)
        path = tmp_path / "robot.urdf"
        path.write_text(text, "utf-8")
        return path

    return write


@pytest.fixture
def small_robot(edited_urdf):
    """A robot of about two thirds the size, and other proportions."""
    return edited_urdf(
        *[('size="1.10 0.40 0.12"', 'size="0.75 0.26 0.08"'), ('radius="0.125"', 'radius="0.08"')],
        *[
            ('xyz="0.5 ', 'xyz="0.34 '),
            ('xyz="-0.5 ', 'xyz="-0.34 '),
            ("0.25 0", "0.16 0"),
            ("-0.30", "-0.21"),
        ],
        *[('value="30"', 'value="10"'), ('value="1.5"', 'value="0.5"'), ('value="2"', 'value="0.6"')],
        *[('effort="80"', 'effort="20"'), ('effort="25" velocity="16"', 'effort="6" velocity="20"')],
        ("0.55 0 0.41", "0.37 0 0.28"),
    )
