"""The qualities of service of every topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

SENSOR = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
STATE = QoSProfile(depth=10)  # reliable, so a publisher with it matches any subscriber
COMMAND = QoSProfile(depth=1)  # only the newest counts
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
