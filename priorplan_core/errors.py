"""The error for input that cannot be used. Valid input without a plan is a result, not an error."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike

EXIT_NO_PLAN = 1
EXIT_BAD_INPUT = 2

MAX_NAMES_LISTED = 20
MAX_VALUE_LENGTH = 60


class InputError(ValueError):
    """Input that cannot be used: exit status 2 on the command line, an error reply over ROS.

    `problem` gives the value and what is accepted, `source` the file or message, and `place` the line or
    field in it.
    """

    def __init__(self, problem: str, source: str | PathLike[str] = "", place: str = "") -> None:
        super().__init__(problem, source, place)
        self.problem, self.source, self.place = problem, str(source), place

    def __str__(self) -> str:
        return ": ".join(part for part in (self.source, self.place, self.problem) if part)


def shown(value: object) -> str:
    """Return a user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= MAX_VALUE_LENGTH else text[:MAX_VALUE_LENGTH] + "..."


def unknown_name(what: str, name: object, valid: Iterable[str]) -> str:
    """Describe an unknown name, with the nearest valid one and the list of them."""
    names = list(valid)
    nearest = get_close_matches(str(name)[:MAX_VALUE_LENGTH], names, n=1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    listed = ", ".join(names[:MAX_NAMES_LISTED]) + (", ..." if len(names) > MAX_NAMES_LISTED else "")
    return f"unknown {what} {shown(name)}{hint}; valid: {listed or 'none'}"
