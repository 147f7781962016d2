"""A small node on the base class, which the tests start as another process."""

import time
from pathlib import Path

from pydantic import Field
from std_srvs.srv import SetBool, Trigger

from priorplan_core.ros.frames import require_frame
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.settings import Settings


class Limits(Settings):
    speed: float = Field(1.0, gt=0, le=5, description="Top speed [m/s].")
    tries: int = Field(3, gt=0, description="Attempts.")


class Hull(Settings):
    mass: float = Field(gt=0, description="Mass [kg].")


class ExampleSettings(Settings):
    frame: str = "map"
    limits: Limits = Limits(tries=7)
    hull: Hull | None = None
    model: Path | None = None
    weights: tuple[float, ...] = (1.0, 2.0)
    warm_up_time: float = 0


class Example(BaseNode):
    def __init__(self):
        super().__init__("example")
        self.settings = self.declare_settings(ExampleSettings)
        self.serve(Trigger, "settings", self.tell_settings)
        self.serve(Trigger, "divide", lambda _: 1 / 0)
        self.serve(Trigger, "linger", self.linger)
        self.serve(SetBool, "place", self.place)
        # A signal then meets a callback, as in a control loop.
        self.create_timer(0.005, lambda: None)

    def warm_up(self):
        print("warming", flush=True)
        time.sleep(self.settings.warm_up_time)

    def tell_settings(self, _):
        return Trigger.Response(success=True, message=self.settings.model_dump_json())

    def linger(self, _):
        print("lingering", flush=True)
        time.sleep(600)

    def place(self, request):
        require_frame("/map" if request.data else "odom", self.settings.frame, "goal.header")
        return SetBool.Response(success=True)

    def destroy_node(self):
        print(f"stopping with ROS up: {self.context.ok()}", flush=True)
        super().destroy_node()


def main():
    run_node(Example)
