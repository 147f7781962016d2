"""Tables of numbers from CSV files, as spreadsheets save them and people type them."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats, Ints
from priorplan_core.errors import InputError, located, shown
from priorplan_core.files import FilePath, read_lines

MAX_ROWS = 1_000_000
MAX_LINES_ABOVE_HEADER = 50
MAX_HEADER_LENGTH = 20_000

_ANGLES = frozenset({"lat", "lon", "course_deg"})  # the columns in degrees; all others are in m or m/s
_DEGREES = frozenset({"deg", "degree", "degrees"})
_METRES = frozenset({"m", "mps", "meter", "meters", "metre", "metres"})
_KNOWN_UNITS = (
    _DEGREES | _METRES | {"mm", "cm", "km", "ft", "rad", "km/h", "kmh", "kph", "mph", "kn", "kt", "kts"}
)
_MEANS = frozenset({"average", "mean"})
_SUMMARIES = _MEANS | {"total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt"}

_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # not a spreadsheet's error, such as #DIV/0!


class Table(NamedTuple):
    """The wanted columns of a CSV file."""

    columns: dict[str, Floats]  # (n,) each; NaN where a cell may be, and is, empty
    lines: Ints  # (n,) each row's line in the file, for messages


class _Header(NamedTuple):
    line: int
    delimiter: str
    width: int
    places: dict[str, int]  # of the wanted columns


class _Cells(NamedTuple):
    columns: dict[str, list[str]]
    lines: list[int]
    summaries: list[tuple[int, str, list[str]]]  # the line, label and cells of each total or mean


def read_table(
    path: FilePath,
    layouts: Sequence[Sequence[str]],
    *,
    optional: Sequence[str] = (),
    may_be_empty: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """Read the columns of the one layout that the header has, and any `optional` ones.

    Header case and order, other columns, title rows, rows of units or totals, empty rows and `#` comments
    make no difference. Cells are parted by commas, semicolons or tabs. `aliases` maps other headings to
    column names; they are in lower case, with `_` for spaces and brackets.
    """
    lines = read_lines(path)
    with located(path):
        header = _find_header(lines, layouts, optional, aliases or {})
        cells = _cells(lines, header)
        _refuse_grouped_digits(cells, header.delimiter)
        columns = {name: _numbers(cells, name, name in may_be_empty) for name in header.places}
        _check_summaries(cells, columns)
    return Table(columns, np.array(cells.lines, dtype=np.int64))


def _units(name: str) -> frozenset[str]:
    return _DEGREES if name in _ANGLES else _METRES


def _words(cell: str) -> list[str]:
    return re.findall(r'[^\s"#_()\[\]]+', cell.lower().replace("m/s", "mps").replace("°", "deg"))


def _heading(cell: str, names: Mapping[str, str]) -> tuple[str, bool]:
    """Return the column that a cell of the header names, if any, and whether its unit is accepted."""
    *stem, last = _words(cell) or [""]
    if name := names.get("_".join([*stem, last])):
        return name, True
    has_unit = last in _KNOWN_UNITS or cell.rstrip(' "').endswith((")", "]"))
    name = names.get("_".join(stem), "") if has_unit else ""
    return name, last in _units(name)


def _find_header(
    lines: Sequence[str],
    layouts: Sequence[Sequence[str]],
    optional: Sequence[str],
    aliases: Mapping[str, str],
) -> _Header:
    names = {name: name for layout in (*layouts, optional) for name in layout} | dict(aliases)
    for number, line in enumerate(lines[:MAX_LINES_ABOVE_HEADER], 1):
        for delimiter in ",;\t":
            cells = next(
                csv.reader([line[:MAX_HEADER_LENGTH]], delimiter=delimiter, skipinitialspace=True), []
            )
            headings = [_heading(cell, names) for cell in cells]
            named = {name for name, _ in headings}
            present = [layout for layout in layouts if named.issuperset(layout)]
            if len(present) > 1:
                both = " and ".join(",".join(layout) for layout in present)
                raise InputError(f"has both {both}; keep one set of columns", place=f"line {number}")
            if present:
                wanted = [*present[0], *(name for name in optional if name in named)]
                with located("", f"line {number}"):
                    places = {name: _place(name, headings, cells) for name in wanted}
                return _Header(number, delimiter, len(cells), places)
    columns = " or ".join(",".join(layout) for layout in layouts)
    first = next(filter(str.strip, lines), "")
    found = f"it starts with {shown(first.strip())}" if first else "it is empty"
    problem = f"no header row with the columns {columns} in its first {MAX_LINES_ABOVE_HEADER} lines; {found}"
    raise InputError(problem, place="line 1")


def _place(name: str, headings: Sequence[tuple[str, bool]], cells: Sequence[str]) -> int:
    if headings.count((name, True)) > 1:
        raise InputError(f"column {name!r} is given twice")
    if (name, True) not in headings:
        cell = cells[headings.index((name, False))]
        unit = "deg" if name in _ANGLES else "m or m/s"
        raise InputError(f"the unit in {shown(cell)} is not accepted; give the column in {unit}")
    return headings.index((name, True))


def _cells(lines: Sequence[str], header: _Header) -> _Cells:
    body = (line + "\n" for line in islice(lines, header.line, None))
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    cells = _Cells({name: [] for name in header.places}, [], [])
    places, width = header.places.values(), header.width
    targets = list(zip(cells.columns.values(), places, strict=True))
    try:
        for row in reader:
            first, line = next(filter(str.strip, row), ""), header.line + reader.line_num
            if not first or (first[0] == "#" and _is_comment(row, header, line)):
                continue
            if len(row) != width:
                row = _fitted(row, header, line)
            if not cells.lines and _gives_units(row, header):
                continue
            if first[0] > "9" and (label := first.lower().strip(" :")) in _SUMMARIES:
                if first not in (wanted := [row[place] for place in places]):
                    cells.summaries.append((line, label, wanted))
                continue
            for column, place in targets:
                column.append(row[place].strip())
            cells.lines.append(line)
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}", place=f"line {header.line + reader.line_num}") from None
    if len(cells.lines) > MAX_ROWS:
        raise InputError(f"more than the limit of {MAX_ROWS:,} rows")
    return cells


def _is_comment(row: Sequence[str], header: _Header, line: int) -> bool:
    if row[0][1:2].isdigit() and 0 not in header.places.values() and len(row) >= header.width:
        problem = f"{shown(row[0])} may be a name or start a comment; drop the #, or put a space after it"
        raise InputError(problem, place=f"line {line}")
    return bool(_COMMENT.match(row[0]))


def _fitted(row: list[str], header: _Header, line: int) -> list[str]:
    if "".join(row[header.width :]).strip():
        problem = (
            f"{shown(header.delimiter.join(row))} has {len(row)} cells, but the header has {header.width}"
        )
        raise InputError(problem, place=f"line {line}")
    return row + [""] * (max(header.places.values()) + 1 - len(row))


def _gives_units(row: Sequence[str], header: _Header) -> bool:
    words = {name: set(_words(row[place])) for name, place in header.places.items()}
    return any(words.values()) and all(words[name] - {"-"} <= _units(name) for name in words)


def _refuse_grouped_digits(cells: _Cells, delimiter: str) -> None:
    """Refuse 1,234 and 1.234 unless the rest of the file shows that the mark is a decimal one."""
    every = [cell for column in cells.columns.values() for cell in column]
    with_comma = [cell for cell in every if "," in cell]
    if not with_comma and delimiter != ";":
        return
    with_point = [cell for cell in every if "." in cell]
    if with_comma:
        comma_is_decimal = delimiter == ";" or not all(map(_MAYBE_GROUPED.fullmatch, with_comma))
        doubtful = "," if not comma_is_decimal else ",." if with_point else ""
    else:  # where semicolons are the custom, so is 1.234 for a thousand
        beside_whole_numbers = any(cell.lstrip("-").isdigit() for cell in every)
        doubtful = "." if beside_whole_numbers and all(map(_MAYBE_GROUPED.fullmatch, with_point)) else ""
    for name, column in cells.columns.items() if doubtful else ():
        for line, cell in zip(cells.lines, column, strict=True):
            if _MAYBE_GROUPED.fullmatch(cell) and cell[-4] in doubtful:
                problem = (
                    f"{shown(cell)} may mark decimals or thousands; use one decimal mark and no grouping"
                )
                raise InputError(problem, place=f"line {line}, column {name}")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")
    except ValueError:
        return math.inf


def _numbers(cells: _Cells, name: str, may_be_empty: bool) -> Floats:
    column = cells.columns[name]
    values = np.fromiter(map(_number, column), np.float64, len(column))
    for row in np.flatnonzero(np.isinf(values) if may_be_empty else ~np.isfinite(values))[:1]:
        place = f"line {cells.lines[row]}, column {name}"
        raise InputError(f"expected a finite number, got {shown(column[row])}", place=place)
    return values


def _check_summaries(cells: _Cells, columns: Mapping[str, Floats]) -> None:
    """Refuse a row that was left out as a total but does not add up: "Total" may also name a waypoint."""
    table = np.column_stack(list(columns.values()))
    with np.errstate(all="ignore"):
        sums = np.nansum(table, axis=0)
        means = sums / (~np.isnan(table)).sum(axis=0)
    for line, label, row in cells.summaries:
        for cell, expected in zip(row, means if label in _MEANS else sums, strict=True):
            if cell.strip() and not math.isclose(_number(cell), expected, rel_tol=1e-3, abs_tol=1e-2):
                problem = f"{shown(cell)} is not the {label} of its column; remove the row, or rename it"
                raise InputError(problem, place=f"line {line}")
