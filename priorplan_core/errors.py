"""The error for input that cannot be used. Valid input without a plan is a result, not an error."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
        return printable(": ".join(part for part in (self.source, self.place, self.problem) if part))


@contextmanager
def located(source: str | PathLike[str], place: str = "") -> Iterator[None]:
    """Give an InputError from the block the source and place that it lacks."""
    try:
        yield
    except InputError as error:
        if error.source and error.source != str(source):  # in a file that this one refers to
            raise InputError(str(error), source, place) from None
        raise InputError(error.problem, source, ", ".join(filter(None, (place, error.place)))) from None


def printable(text: str) -> str:
    """Return text with its control characters as escapes, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def shown(value: object) -> str:
    """Return a user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= MAX_VALUE_LENGTH else text[:MAX_VALUE_LENGTH] + "..."


def unknown_name(what: str, name: object, valid: Iterable[str]) -> str:
    """Describe an unknown name, with the nearest valid one and the list of them."""
    names = list(valid)
    by_lower_case = {valid_name.lower(): valid_name for valid_name in names}
    nearest = get_close_matches(str(name)[:MAX_VALUE_LENGTH].lower(), by_lower_case, n=1)
    hint = f" (did you mean {by_lower_case[nearest[0]]!r}?)" if nearest else ""
    listed = ", ".join(names[:MAX_NAMES_LISTED]) + (", ..." if len(names) > MAX_NAMES_LISTED else "")
    return f"unknown {what} {shown(name)}{hint}; valid: {listed or 'none'}"
