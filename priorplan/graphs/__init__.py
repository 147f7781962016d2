"""Which nodes each launch file starts, in plain Python, so that tests start the same ones without `launch`.

`ros2 launch` runs under the system's interpreter. Import nothing here but the standard library and PyYAML.
"""

from priorplan.graphs import arm, usv, wheel_leg

SYSTEMS = {system.name: system for system in (wheel_leg.SYSTEM, arm.SYSTEM, usv.SYSTEM)}
