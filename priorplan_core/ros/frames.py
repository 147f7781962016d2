"""Frames of message-shaped data. Data in another frame is refused, never assumed."""

from priorplan_core.errors import InputError, shown


def require_frame(frame_id: str, expected: str, place: str) -> None:
    """Refuse the field at `place` unless it is in the `expected` frame, or names none."""
    if frame_id and frame_id.lstrip("/") != expected.lstrip("/"):
        problem = f"is in frame {shown(frame_id)}; transform it to {shown(expected)}"
        raise InputError(problem, "request", place)
