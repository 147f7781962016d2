"""Gather the systems' rows, print them and write them as JSON."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.measure import Row, optional
from priorplan_core.command import command, new_app, report
from priorplan_core.errors import InputError, unknown_name

SYSTEMS = ("arm", "arm_large", "arm_sampler", "arm_ros", "usv", "wheel_leg", "files", "start_up")
SLOW = ("trainers",)  # run only when named
HEADER = ("feature", "interface", "input", "ours", "peer", "peer's time", "times faster")

app = new_app("")


@app.command()
@command
def run(
    names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(SYSTEMS + SLOW)}.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Write the rows here.")] = Path("out/bench.json"),
) -> None:
    """Time each feature through each interface, beside the peers that are installed."""
    modules = [name.replace("-", "_") for name in names or SYSTEMS]
    for name in modules:
        if name not in SYSTEMS + SLOW:
            raise InputError(unknown_name("benchmark", name, SYSTEMS + SLOW))
    rows: list[Row] = []
    for name in modules:
        with optional(name):
            rows.extend(import_module(f"benchmarks.{name}").rows())
    report([row._asdict() for row in rows], map(_cells, rows), as_json=False, out=out, header=HEADER)


def _cells(row: Row) -> list[object]:
    cells: list[object] = [row.feature, row.interface, row.input, _duration(row.ours_s)]
    if row.peer_s is not None:
        cells += [row.peer, _duration(row.peer_s), f"{row.peer_s / row.ours_s:.1f}"]
    return cells


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("us", 1e-6)
    return f"{seconds / size:.4g} {unit}"


if __name__ == "__main__":
    app(prog_name="python -m benchmarks")
