"""What every sub-command shares: its options, its report and its exit status.

This module and each `cli.py` import nothing heavy until a command runs, so that `--help` is quick.
"""

import json
import logging
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from priorplan_core.errors import EXIT_BAD_INPUT, EXIT_NO_PLAN, InputError, printable

Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**32 - 1, help="The same seed gives the same result.")
]
Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings, as YAML.")]
Model = Annotated[Path | None, typer.Option("--model", metavar="FILE", help="Use this trained network.")]
Workers = Annotated[int | None, typer.Option("--workers", min=1, help="Processes; by default one a core.")]
Plot = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw the result into this file.")]
Out = Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Write the result to this file.")]
OutDir = Annotated[Path, typer.Option("--out", metavar="DIR", help="Write the results into this folder.")]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
Replay = Annotated[
    Path | None, typer.Option("--replay", metavar="FILE.html", help="Write a 3-D replay that opens offline.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def new_app(description: str) -> typer.Typer:
    """Return an empty group of sub-commands."""
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def command[**Arguments](function: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Make a sub-command exit with status 2 and a short message on bad input."""

    @wraps(function)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        logging.basicConfig(format="%(message)s")
        try:
            function(*args, **kwargs)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            raise typer.Exit(EXIT_BAD_INPUT) from None

    return run


def report(
    result: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    rows: Iterable[Sequence[object]],
    *,
    as_json: bool,
    out: Path | None = None,
    header: Sequence[str] = (),
    success: bool = True,
) -> None:
    """Write `result` to `out`, print it or the table of `rows`, and exit with status 1 unless `success`."""
    if out is not None:
        from priorplan_core.files import write_text

        write_text(out, to_json(result) + "\n")
    if as_json:
        print(to_json(result))
    else:
        print_table(rows, header)
    if not success:
        raise typer.Exit(EXIT_NO_PLAN)


def print_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Print rows for people. Cells are plain text, whatever a user's names hold."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[Text(printable(str(cell))) for cell in row] for row in rows]
    titles = header or [""] * max(map(len, cells), default=0)
    columns = (Column(Text(title), overflow="fold") for title in titles)
    table = Table(*columns, show_header=bool(header), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def to_json(value: Any) -> str:
    """Return strict JSON: arrays become lists, and NaN and infinity become null."""
    try:
        return json.dumps(value, allow_nan=False, default=lambda array: array.tolist())
    except ValueError:
        return json.dumps(_finite(value))


def _finite(value: Any) -> Any:
    if hasattr(value, "tolist"):
        import numpy as np

        is_float = value.dtype.kind == "f"
        return (np.where(np.isfinite(value), value, np.array(None)) if is_float else value).tolist()
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal's stderr, and yield the function that sets how much is done."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)


def tracked[Item](items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Yield the items behind a progress bar."""
    with progress(description, total) as set_done:
        for done, item in enumerate(items, 1):
            yield item
            set_done(done)
