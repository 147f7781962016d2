"""Plain values from libyaml's events, within limits on nesting and on what aliases expand to.

PyYAML's own loader has no such limits, takes several times as long, and follows YAML 1.1, in which `1e-3` is
text, `010` is 8 and `1:30` is 90.
"""

import math
import re
from typing import Any, NamedTuple

import yaml

from priorplan_core.errors import InputError, shown

MAX_NESTING = 64  # also of JSON and XML
MAX_VALUES = 2_000_000  # with aliases expanded
MAX_KEYS = 100_000  # in one mapping

_WORDS = {
    form(word): value
    for value, words in (
        (None, ("", "~", "null")),
        (True, ("true", "yes", "on")),
        (False, ("false", "no", "off")),
        (math.inf, (".inf", "+.inf", ".Inf", "+.Inf")),
        (-math.inf, ("-.inf", "-.Inf")),
        (math.nan, (".nan", ".NaN")),
    )
    for word in words
    for form in (str, str.upper, str.capitalize)
}
# Digits after a leading zero stay text: a name keeps its zeros, and a numeric field still reads it.
_NUMBER = re.compile(
    r"[-+]?(?:(?P<whole>0|[1-9](?:_?[0-9]){0,99}|0x[0-9a-fA-F]{1,99})"
    r"|(?:[0-9]++\.[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|[0-9]++[eE][-+]?[0-9]++)"
)
_PLAIN_TAGS = (None, "!", "tag:yaml.org,2002:map", "tag:yaml.org,2002:seq")


class _Open(NamedTuple):
    """A collection that has begun."""

    start: Any  # its event
    values_before: int
    siblings: list[Any]  # what its parent holds so far
    sibling_lines: list[int]


def documents(text: str) -> list[Any]:
    """Return each document's value. Raises YAMLError for bad syntax, and InputError past a limit."""
    items: list[Any] = []  # of the innermost open collection; in a mapping, keys and values by turns
    lines: list[int] = []
    opened: list[_Open] = []
    anchors: dict[str | None, tuple[Any, int]] = {}  # the value, and how many values it counts for
    count = 0
    event: Any
    for event in yaml.parse(text, yaml.CSafeLoader):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value, size = _scalar(event), 1 + len(event.value) // 100  # long text weighs more
        elif kind is yaml.SequenceStartEvent or kind is yaml.MappingStartEvent:
            if len(opened) == MAX_NESTING:
                raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels")
            opened.append(_Open(event, count, items, lines))
            items, lines, count = [], [], count + 1
            continue
        elif kind is yaml.SequenceEndEvent or kind is yaml.MappingEndEvent:
            value = items if kind is yaml.SequenceEndEvent else _mapping(items, lines)
            event, before, items, lines = opened.pop()
            size, count = count - before, before
            if event.tag not in _PLAIN_TAGS:
                raise _invalid(f"the tag {shown(event.tag)} is not accepted", event.start_mark.line)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise _invalid(f"*{event.anchor} names no anchor that ends before it", event.start_mark.line)
            value, size = anchors[event.anchor]
        else:
            continue
        count += size
        if count > MAX_VALUES:
            raise InputError(f"more than the limit of {MAX_VALUES:,} values, aliases expanded")
        if event.anchor:
            anchors[event.anchor] = value, size
        items.append(value)
        lines.append(event.start_mark.line)
    return items


def _invalid(problem: str, line: int) -> InputError:
    return InputError(f"not valid YAML: {problem}", place=f"line {line + 1}")


def _scalar(event: Any) -> Any:
    text = event.value
    if event.tag not in (None, "!"):
        try:
            return yaml.constructor.SafeConstructor().construct_document(yaml.ScalarNode(event.tag, text))
        except (yaml.YAMLError, ValueError, LookupError, AttributeError):
            raise _invalid(
                f"cannot read {shown(text)} as {shown(event.tag)}", event.start_mark.line
            ) from None
    if event.style:  # quoted, or a block of text
        return text
    if number := _NUMBER.fullmatch(text):
        return int(text, 0) if number.lastgroup else float(text)
    return _WORDS.get(text, text)


def _mapping(items: list[Any], lines: list[int]) -> dict[Any, Any]:
    if len(items) > 2 * MAX_KEYS:
        raise InputError(f"more than the limit of {MAX_KEYS:,} keys", place=f"line {lines[0] + 1}")
    own: dict[Any, Any] = {}
    merged: dict[Any, Any] = {}
    for key, value, line in zip(items[::2], items[1::2], lines[::2], strict=True):
        if key == "<<":
            for other in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise _invalid(f"<< merges mappings, got {shown(other)}", line)
                merged |= other
        elif isinstance(key, list | dict | set):
            raise _invalid(f"{shown(key)} cannot be a key", line)
        elif key in own:
            raise _invalid(f"{shown(key)} is given twice", line)
        else:
            own[key] = value
    return merged | own if merged else own
