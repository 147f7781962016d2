"""`make test-gazebo` installs Gazebo, and names its conda-forge prefixes in PRIORPLAN_GAZEBO_8 and _10."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.ros_graph import package_prefix

HERE = Path(__file__).parent


@pytest.fixture
def activate(monkeypatch):
    """Put one version of Gazebo on the PATH, for loopback only."""

    def use(version):
        if not (folder := os.environ.get(f"PRIORPLAN_GAZEBO_{version}")):
            pytest.skip(f"PRIORPLAN_GAZEBO_{version} is not set; `make test-gazebo` installs Gazebo")
        prefix = Path(folder).resolve()
        monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=os.pathsep)
        monkeypatch.setenv("OGRE2_RESOURCE_PATH", f"{prefix}/lib/OGRE-Next")
        monkeypatch.setenv("GZ_IP", "127.0.0.1")
        monkeypatch.setenv("GZ_PARTITION", f"test{os.getpid()}")

    return use


@pytest.fixture
def gazebo(ros, activate):
    """Start a launch file's nodes with `sim:=gazebo`.

    With ros_gz_bridge, that is Jazzy's Gazebo 8, slowed down. Without it, Gazebo 10 in lockstep with a relay.
    """
    real = package_prefix("ros_gz_bridge") is not None
    activate(8 if real else 10)
    pace = {"lockstep": [], "real_time_factor": 0.25} if real else {"real_time_factor": 2.0}
    if not real:
        ros.stand_ins["parameter_bridge"] = [sys.executable, str(HERE / "relay.py")]

    with ExitStack() as cleanup:

        def launch(system, arguments):
            arguments, simulator = {"sim": "gazebo", "namespace": system, **arguments}, f"{system}_gazebo"
            graph = ros.launch(system, arguments, {simulator: pace}, only=[])
            cleanup.callback(graph.stop)
            graph.start([*graph.followers, "parameter_bridge"])  # first, since they may compile for minutes
            graph.start([simulator])
            if not real:
                (partition,) = graph.processes[simulator].node.environment.values()
                stepper = [sys.executable, str(HERE / "stepper.py"), system, *graph.followers]
                cleanup.callback(
                    ros.run(["env", f"GZ_PARTITION={partition}", *stepper], namespace=system).stop
                )
            return graph

        yield launch
