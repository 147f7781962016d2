"""A primitive as a message."""

from shape_msgs.msg import SolidPrimitive

from manipulator_sampler.shapes import Kind, Shape


def solid_message(shape: Shape) -> SolidPrimitive:
    """Return a box, cylinder or sphere, without its pose."""
    x, y, z = shape.half_size.tolist()
    dimensions = {Kind.BOX: [2 * x, 2 * y, 2 * z], Kind.CYLINDER: [2 * z, x], Kind.SPHERE: [x]}[shape.kind]
    return SolidPrimitive(type=getattr(SolidPrimitive, shape.kind.name), dimensions=dimensions)
