"""Frames of message-shaped data. Data in another frame is transformed or refused, never assumed."""

from priorplan_core.errors import InputError, shown


class TooEarly(InputError):
    """A message that may become usable in a moment, such as a cloud that has outrun its transform."""


def same_frame(frame_id: str, expected: str) -> bool:
    """Tell whether data with this `frame_id` is in the `expected` frame. An empty one is."""
    return not frame_id or frame_id.lstrip("/") == expected.lstrip("/")


def require_frame(frame_id: str, expected: str, place: str) -> None:
    """Refuse the field at `place` unless it is in the `expected` frame, or names none."""
    if not same_frame(frame_id, expected):
        problem = f"is in frame {shown(frame_id)}; transform it to {shown(expected)}"
        raise InputError(problem, "request", place)
