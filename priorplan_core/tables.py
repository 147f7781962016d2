"""Tables of numbers from CSV files, as spreadsheets save them and people type them."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from priorplan_core.arrays import Floats, Ints
from priorplan_core.errors import InputError, shown
from priorplan_core.files import FilePath, read_text

MAX_ROWS = 1_000_000
MAX_LINES_ABOVE_HEADER = 50

_MAYBE_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # not a spreadsheet's error, such as #DIV/0!
_SI_UNIT = re.compile(r"\s*[(\[](m|m/s|deg|°)[)\]]$")


class Table(NamedTuple):
    """The wanted columns of a CSV file."""

    columns: dict[str, Floats]  # (n,) each; NaN where a cell may be, and is, empty
    lines: Ints  # (n,) each row's line in the file, for messages


def read_table(
    path: FilePath,
    layouts: Sequence[Sequence[str]],
    *,
    optional: Sequence[str] = (),
    may_be_empty: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Table:
    """Read the columns of the one layout that the header has, and any `optional` ones.

    Header case and order, other columns, title rows, empty rows and `#` comments make no difference. Cells
    are parted by commas, semicolons or tabs. `aliases` maps other lower-case headings to column names.
    """
    text = read_text(path)
    delimiter, header_line, header = _find_header(text, path, layouts, aliases or {})
    present = [layout for layout in layouts if set(layout) <= set(header)]
    if len(present) > 1:
        both = " and ".join(",".join(layout) for layout in present)
        raise InputError(f"has both {both}; keep one set of columns", path, f"line {header_line}")
    names = [*present[0], *(name for name in optional if name in header)]
    for name in names:
        if header.count(name) > 1:
            raise InputError(f"column {name!r} is given twice", path, f"line {header_line}")

    rows = _rows(text, delimiter, header_line, len(header), path)
    cells = {name: _column(rows, header.index(name)) for name in names}
    _refuse_grouped_digits(cells, delimiter, path)
    columns = {name: _numbers(cells[name], name, name in may_be_empty, path) for name in names}
    return Table(columns, np.array(list(rows), dtype=np.int64))


def _find_header(
    text: str, path: FilePath, layouts: Sequence[Sequence[str]], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    lines = list(islice(io.StringIO(text, newline=None), MAX_LINES_ABOVE_HEADER))
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter), [])
            headings = [_SI_UNIT.sub("", cell.strip(' "#\t\xa0').lower()) for cell in cells]
            header = [aliases.get(heading, heading) for heading in headings]
            if any(set(layout) <= set(header) for layout in layouts):
                return delimiter, number, header
    wanted = " or ".join(",".join(layout) for layout in layouts)
    found = f"it starts with {shown(lines[0].strip())}" if lines else "it is empty"
    raise InputError(f"no header row with the columns {wanted}; {found}", path, "line 1")


def _rows(text: str, delimiter: str, header_line: int, width: int, path: FilePath) -> dict[int, list[str]]:
    body = islice(io.StringIO(text, newline=None), header_line, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = {}
    try:
        for row in reader:
            line = header_line + reader.line_num
            if not "".join(row).strip() or _COMMENT.match(row[0]):
                continue
            if "".join(row[width:]).strip():
                problem = f"{shown(delimiter.join(row))} has {len(row)} cells, but the header has {width}"
                raise InputError(problem, path, f"line {line}")
            rows[line] = row
            if len(rows) > MAX_ROWS:
                raise InputError(f"more than the limit of {MAX_ROWS:,} rows", path)
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}", path, f"line {header_line + reader.line_num}") from None
    return rows


def _column(rows: dict[int, list[str]], index: int) -> dict[int, str]:
    return {
        line: row[index].strip().replace("\N{MINUS SIGN}", "-") if index < len(row) else ""
        for line, row in rows.items()
    }


def _refuse_grouped_digits(cells: dict[str, dict[int, str]], delimiter: str, path: FilePath) -> None:
    """Refuse 1,234 and 1.234 unless the rest of the file shows that the mark is a decimal one."""
    every = [cell for column in cells.values() for cell in column.values()]
    with_comma = [cell for cell in every if "," in cell]
    if not with_comma:
        return
    comma_is_decimal = delimiter == ";" or not all(map(_MAYBE_GROUPED.fullmatch, with_comma))
    if comma_is_decimal and not any("." in cell for cell in every):
        return
    for name, column in cells.items():
        for line, cell in column.items():
            if _MAYBE_GROUPED.fullmatch(cell) and ("," in cell or comma_is_decimal):
                problem = (
                    f"{shown(cell)} may mark decimals or thousands; use one decimal mark and no grouping"
                )
                raise InputError(problem, path, f"line {line}, column {name}")


def _numbers(cells: dict[int, str], name: str, may_be_empty: bool, path: FilePath) -> Floats:
    values = np.empty(len(cells))
    for index, (line, cell) in enumerate(cells.items()):
        try:
            value = float(cell.replace(",", ".") or "nan")
        except ValueError:
            value = math.inf
        if math.isinf(value) or (math.isnan(value) and not may_be_empty):
            raise InputError(
                f"expected a finite number, got {shown(cell)}", path, f"line {line}, column {name}"
            )
        values[index] = value
    return values
