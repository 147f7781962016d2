"""The base of a node that runs Gazebo, and makes it look to the graph like the built-in simulator."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from nav_msgs.msg import Odometry
from pydantic import Field

from priorplan_core import sdf
from priorplan_core.errors import InputError
from priorplan_core.files import read_xml
from priorplan_core.paths import data_path
from priorplan_core.ros import qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.geometry import seconds
from priorplan_core.settings import Settings

STOP_TIME = 3.0  # s for Gazebo to end by itself; `ros2 launch` waits 5 s for this node
PR_SET_PDEATHSIG = 1  # from Linux's prctl.h


class GazeboSettings(Settings):
    """What every Gazebo bridge takes."""

    world: Path | None = Field(
        None, description="Your own copy of the world's SDF file; unset, the shipped one."
    )
    gui: bool = Field(False, description="Open Gazebo's window.")


class GazeboBridge(SimulatorBridge):
    """Takes a step for each message of Gazebo's odometry, which `step` finds in `odometry`.

    `models` replace those of their names in the world. With `lockstep`, Gazebo starts paused,
    for a test to step it.
    """

    def __init__(self, system: str) -> None:
        super().__init__(f"{system}_gazebo")
        self.odometry = Odometry()
        self.models: Sequence[Element] = ()
        self._system, self._settings = system, self.declare_settings(GazeboSettings)
        self._start_gazebo: Callable[[], subprocess.Popen[Any]]
        self._gazebo: subprocess.Popen[Any] | None = None
        self.subscribe(Odometry, "gazebo/odom", self._follow, qos.STATE)
        self.every(0.5, self._check_gazebo, steady=True)

    def stamp_of(self, message: Any) -> float:
        """Return the stamp [s] to give what Gazebo measured in a message."""
        return seconds(message.header.stamp) + (self.time - self.elapsed)

    def warm_up(self) -> None:
        if shutil.which("gz") is None:
            raise InputError("Gazebo's `gz` is not on the PATH; on Jazzy, install ros-jazzy-ros-gz")
        source = self._settings.world or data_path(f"worlds/{self._system}.sdf")
        folder = tempfile.TemporaryDirectory(prefix="priorplan-")
        self.on_stop(self._stop_gazebo)
        self.on_stop(folder.cleanup)
        command = ["gz", "sim", "-v", "1", str(self._write_world(source, Path(folder.name)))]
        command += [] if self._settings.gui else ["-s", "--headless-rendering"]
        command += [] if self.pace.lockstep else ["-r"]
        places = [str(source.resolve().parent), *filter(None, [os.environ.get("GZ_SIM_RESOURCE_PATH")])]
        prctl = ctypes.CDLL(None).prctl
        self._start_gazebo = partial(
            subprocess.Popen,
            command,
            env=os.environ | {"GZ_SIM_RESOURCE_PATH": os.pathsep.join(places)},
            start_new_session=True,  # it gets Ctrl-C from this node; a second one would break its shutdown
            # Gazebo holds the last command for ever, so it must not outlive this node, however that ends.
            preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGINT),
        )

    def _write_world(self, source: Path, folder: Path) -> Path:
        world = read_xml(source)
        for factor in world.iterfind("world/physics/real_time_factor"):
            factor.text = str(self.pace.real_time_factor)
        sdf.put_models(world, self.models)
        (folder / "world.sdf").write_text(sdf.text(world), "utf-8")
        return folder / "world.sdf"

    def _follow(self, odometry: Odometry) -> None:
        self.odometry = odometry
        self.advance_to(seconds(odometry.header.stamp))

    def _check_gazebo(self) -> None:
        if self._gazebo is None:
            self._gazebo = None if self.awaited else self._start_gazebo()
        elif (status := self._gazebo.poll()) is not None:
            self.set_condition("gazebo", f"Gazebo has ended, with status {status}", error=True)
        else:
            self.set_condition("gazebo", "" if self.elapsed else "waiting for Gazebo and ros_gz_bridge")

    def _stop_gazebo(self) -> None:
        if self._gazebo is not None:
            self._gazebo.send_signal(signal.SIGINT)
            try:
                self._gazebo.wait(STOP_TIME)
            except subprocess.TimeoutExpired:
                self._gazebo.kill()
