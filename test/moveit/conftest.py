"""These tests run in real MoveIt. Source it and a workspace in which the plugin was built, or they skip."""

from importlib.util import find_spec

import pytest

from priorplan_core.errors import InputError


@pytest.fixture(scope="session", autouse=True)
def _plugin():
    from priorplan.graphs.moveit import pipeline_file

    try:
        pipeline_file()
    except InputError as error:
        pytest.skip(str(error))
    if not find_spec("moveit"):
        pytest.skip("moveit_py is not installed")
