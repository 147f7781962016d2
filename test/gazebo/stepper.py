"""Steps a paused Gazebo, each time the nodes on the command line have caught up with its bridge node.

This is not part of the relay, since a request holds the GIL that the relay's callbacks need.
"""

import sys
import time

from builtin_interfaces.msg import Time
from std_msgs.msg import Header
from transport import Transport

from priorplan_core.ros import lockstep, qos
from priorplan_core.ros.node import BaseNode, run_node

STEPS = 2  # both worlds report odometry at every second step
LOST = 2.0  # s after which a step is taken for lost, as happens while Gazebo and the relay find each other


class Stepper(BaseNode):
    def __init__(self):
        super().__init__("stepper")
        self.gazebo = Transport()
        self.world, *followers = sys.argv[1 : sys.argv.index("--ros-args")]
        self.answers = dict.fromkeys(followers)
        self.tick, self.stepped_from, self.stepped_at = Time(), None, 0.0
        self.create_subscription(Time, lockstep.TICKS, self.note_tick, qos.LATCHED)
        self.create_subscription(Header, lockstep.ANSWERS, self.note_answer, lockstep.FROM_ALL)
        self.every(LOST / 2, self.step, steady=True)

    def note_tick(self, tick):
        self.tick = tick
        self.step()

    def note_answer(self, answer):
        self.answers[answer.frame_id] = answer.stamp
        self.step()

    def step(self):
        under_way = self.tick == self.stepped_from and time.monotonic() < self.stepped_at + LOST
        if not under_way and all(answer == self.tick for answer in self.answers.values()):
            control = self.gazebo.message("WorldControl")(pause=True, multi_step=STEPS)
            self.gazebo.request(f"/world/{self.world}/control", control, self.gazebo.message("Boolean"))
            self.stepped_from, self.stepped_at = self.tick, time.monotonic()


if __name__ == "__main__":
    run_node(Stepper)
