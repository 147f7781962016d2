"""Gazebo's real transport, in a child process: its bindings load only in the Python that came with them."""

import os
import socket
import subprocess
import sys
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock, Thread

MODULES = {
    "JointTrajectory": "joint_trajectory",
    "LaserScan": "laserscan",
    "PointCloudPacked": "pointcloud_packed",
    "WorldControl": "world_control",
}


class Transport:
    """Our side. The messages are protobuf's, which any Python reads."""

    def __init__(self):
        ours, theirs = socket.socketpair()
        python = Path(os.environ["PRIORPLAN_GAZEBO_10"], "bin/python")
        # Not our libraries, and not our Ctrl-C: it ends when its input does.
        variables = {name: value for name, value in os.environ.items() if name.startswith("GZ_")}
        with theirs:
            self.child = subprocess.Popen([python, __file__], stdin=theirs, env=variables, process_group=0)
        self.link, self.callbacks = Connection(ours.detach()), {}
        sys.path.append(self.link.recv())
        Thread(target=self._listen, daemon=True).start()

    def message(self, name):
        """Return one of Gazebo's message classes."""
        return getattr(import_module(f"gz.msgs.{MODULES.get(name, name.lower())}_pb2"), name)

    def subscribe(self, kind, topic, callback):
        self.callbacks[topic] = lambda data: callback(kind.FromString(data))
        self.link.send(("subscribe", kind, topic))

    def advertise(self, kind, topic):
        """Return the function that publishes a message."""
        self.link.send(("advertise", kind, topic))
        return lambda message: self.link.send(("publish", topic, message))

    def request(self, service, message, reply_kind):
        """Call a service, without waiting for its reply."""
        self.link.send(("request", service, message, reply_kind))

    def _listen(self):
        while True:
            topic, data = self.link.recv()
            self.callbacks[topic](data)


class Child:
    """Gazebo's side."""

    def __init__(self, link):
        from gz import transport

        self.node, self.link, self.sending, self.publishers = transport.Node(), link, Lock(), {}
        link.send(str(Path(transport.__file__).parents[2]))

    def subscribe(self, kind, topic):
        def pass_on(message):
            with self.sending:
                self.link.send((topic, message.SerializeToString()))

        self.node.subscribe(kind, topic, pass_on)

    def advertise(self, kind, topic):
        self.publishers[topic] = self.node.advertise(topic, kind)

    def publish(self, topic, message):
        self.publishers[topic].publish(message)

    def request(self, service, message, reply_kind):
        self.node.request(service, message, type(message), reply_kind, 1000)


if __name__ == "__main__":
    child = Child(Connection(sys.stdin.fileno()))
    try:
        while True:
            name, *arguments = child.link.recv()
            getattr(child, name)(*arguments)
    except (EOFError, ConnectionResetError):
        os._exit(0)  # Gazebo's threads do not survive the interpreter's shutdown
