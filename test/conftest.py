import os

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from benchmarks.measure import Missing, data_folder
from benchmarks.ros_graph import ros_graph
from priorplan.cli import app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Without this, a message field of the wrong type aborts the process in C instead of raising.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each package's tests in one process, so that its kernels are compiled once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.removeprefix("test/").partition("/")[0]))


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data."""
    try:
        return data_folder()
    except Missing as missing:
        pytest.skip(str(missing))


@pytest.fixture
def cli():
    """Run `priorplan` in this process; the result has exit_code, stdout and stderr."""
    return lambda *words: CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture(scope="module")
def ros():
    """A ROS domain for one module: `ros.start(module, parameters)`, then `ros.call(Type, name, request)`.

    The module begins with `pytest.importorskip("priorplan_msgs")`; `make messages` builds that package.
    """
    pytest.importorskip("rclpy")
    with ros_graph() as graph:
        yield graph
