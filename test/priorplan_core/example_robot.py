"""A cart on a line and its driver, on the shared base. The tests start each as another process."""

import math
import sys

from geometry_msgs.msg import PointStamped
from pydantic import Field
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from priorplan_core.errors import InputError
from priorplan_core.ros import markers, qos
from priorplan_core.ros.bridge import SimulatorBridge
from priorplan_core.ros.gate import MotionGate
from priorplan_core.ros.geometry import planar_pose, read_vector, seconds, transform_points
from priorplan_core.ros.helper import BlockingHelper, Helper
from priorplan_core.ros.lazy import LazyPublisher
from priorplan_core.ros.node import BaseNode, run_node
from priorplan_core.ros.transforms import Broadcaster, Frames
from priorplan_core.settings import Settings

STEP = 0.02  # s


class Cart(SimulatorBridge):
    def __init__(self):
        super().__init__("cart")
        self.x = self.speed = 0.0
        self.position = self.create_publisher(Float64, "position", qos.STATE)
        self.tf = Broadcaster(self)
        self.tf.send_static("cart", "mast", planar_pose(0, 0, math.pi / 2))
        self.subscribe_commands(Float64, "speed", lambda message: setattr(self, "speed", message.data))
        self.serve(Trigger, "advice", lambda _: Trigger.Response(success=True, message="go on"))
        self.run_every(STEP)

    def step(self):
        self.x += STEP * self.speed
        self.position.publish(Float64(data=self.x))
        self.tf.send("map", "cart", planar_pose(self.x, 0, 0), self.time)

    def halt(self):
        self.speed = 0.0
        print("halted", flush=True)


class DriverSettings(Settings):
    speed: float = Field(1.0, gt=0, le=5, description="Speed [m/s].")


class Driver(BaseNode):
    def __init__(self):
        super().__init__("driver")
        self.x = self.goal = None
        self.settings = self.declare_settings(DriverSettings, live=["speed"], apply=self.tune)
        self.commands = self.create_publisher(Float64, "speed", qos.STATE)
        self.gate = MotionGate(self, lambda: self.commands.publish(Float64(data=0.0)))
        self.frames = Frames(self)
        self.pictures = LazyPublisher(self, MarkerArray, "markers")
        self.adviser = Helper(self, Trigger, "advice", without="driving unadvised")
        self.consultant = BlockingHelper(self, Trigger, "advice", without="guessing")
        self.watch({"position": 0.2, "bumper": 0.2}, required=["bumper"], essential=["position"])
        self.subscribe(Float64, "position", self.locate)
        self.subscribe(PointStamped, "goal", self.aim, qos.LATCHED, goal=True)
        self.serve(Trigger, "consult", lambda request: self.consultant.call(request) or Trigger.Response())
        self.every(STEP, self.drive)
        self.every(0.2, lambda: self.adviser.ask(Trigger.Request(), self.heed), steady=True)

    def tune(self, settings):
        if settings.speed == 4:
            raise InputError("the cart rattles at that speed")
        self.settings = settings

    def heed(self, reply):
        self.values["advice"] = reply.message

    def locate(self, message):
        if math.isnan(message.data):
            raise InputError("is NaN")
        self.x = message.data

    def aim(self, message):
        pose = self.frames.lookup("map", message.header.frame_id, seconds(message.header.stamp))
        self.goal, y, _ = transform_points(pose, read_vector(message.point))
        print(f"aiming at {self.goal:.2f}, {y:.2f}", flush=True)
        self.pictures.offer(self.draw)

    def draw(self):
        print("drawing", flush=True)
        return markers.picture("map", [markers.dots("goal", [(self.goal, 0)], (1, 0, 0), 0.1)])

    def drive(self):
        if self.gate.allows(wanted=None not in (self.x, self.goal) and self.x < self.goal):
            self.commands.publish(Float64(data=self.settings.speed))


def main():
    run_node(Cart if "cart" in sys.argv else Driver)
