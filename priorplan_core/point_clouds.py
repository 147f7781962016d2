"""The points of a sensor_msgs/PointCloud2."""

from typing import Any

import numpy as np

from priorplan_core.arrays import Floats
from priorplan_core.errors import InputError, shown

MAX_POINTS = 2_000_000

_POINT_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))


def message_points(message: Any) -> Floats:
    """Return the points (n, 3) of a sensor_msgs/PointCloud2, in its own frame."""
    fields = {field.name: field for field in message.fields}
    shape, strides = (message.height, message.width), (message.row_step, message.point_step)
    order, columns = ">" if message.is_bigendian else "<", []
    if message.height * message.width > MAX_POINTS:
        raise InputError(f"more than the limit of {MAX_POINTS:,} points")
    for axis in "xyz":
        if axis not in fields:
            raise InputError(f"needs the fields x, y and z, got {shown(list(fields))}")
        try:
            kind = order + _POINT_FIELD_TYPES[fields[axis].datatype]
            columns.append(np.ndarray(shape, kind, message.data, fields[axis].offset, strides).ravel())
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{len(message.data)} bytes of data do not fit its sizes and fields") from None
    return np.column_stack(columns).astype(np.float64)
