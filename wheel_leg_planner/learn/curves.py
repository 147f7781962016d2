"""Learning curves, as tables and as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from priorplan_core.figures import PLAN, figure
from priorplan_core.files import write_text
from wheel_leg_planner.learn.reinforce import CURVE_COLUMNS

SMOOTHING = 50  # updates


def write_curves(folder: Path, losses: list[list[float]], curve: list[list[float]]) -> None:
    """Write cloning.csv, reinforcement.csv and curves.png."""
    _write_table(folder / "cloning.csv", ("training_loss", "validation_loss"), losses)
    _write_table(folder / "reinforcement.csv", CURVE_COLUMNS, curve)
    columns = dict(zip(CURVE_COLUMNS, np.reshape(curve, (-1, len(CURVE_COLUMNS))).T, strict=True))
    with figure(folder / "curves.png", 11, 3) as drawing:
        cloning, *others = drawing.subplots(1, 5)
        cloning.plot(np.log10(losses), label=("training", "validation"))
        cloning.set(xlabel="epoch", title="log10 of the cloning loss")
        cloning.legend(frameon=False)
        for axes, name in zip(others, CURVE_COLUMNS[3:], strict=True):
            known = np.isfinite(columns[name])
            axes.plot(columns["update"][known], uniform_filter1d(columns[name][known], SMOOTHING), color=PLAN)
            axes.set(xlabel="update", title=name.replace("_", " "))


def _write_table(path: Path, header: Sequence[str], rows: list[list[float]]) -> None:
    lines = (",".join("" if np.isnan(value) else f"{value:.8g}" for value in row) for row in rows)
    write_text(path, "\n".join([",".join(header), *lines]) + "\n")
