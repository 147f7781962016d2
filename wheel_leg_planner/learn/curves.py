"""Learning curves, as tables and as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from priorplan_core.figures import ACCENT, PLAN, figure
from priorplan_core.files import write_text
from wheel_leg_planner.learn.reinforce import CURVE_COLUMNS

SMOOTHING = 50  # updates


def write_curves(folder: Path, losses: list[list[float]], curve: list[list[float]]) -> None:
    """Write cloning.csv, reinforcement.csv and curves.png."""
    _write_table(folder / "cloning.csv", ("training_loss", "validation_loss"), losses)
    _write_table(folder / "reinforcement.csv", CURVE_COLUMNS, curve)
    columns = dict(zip(CURVE_COLUMNS, np.reshape(curve, (-1, len(CURVE_COLUMNS))).T, strict=True))
    with figure(folder / "curves.png", 10, 3.2) as drawing:
        cloning, rewards, rates = drawing.subplots(1, 3)
        for values, name, colour in zip(
            np.transpose(losses), ("training", "validation"), (PLAN, ACCENT), strict=True
        ):
            cloning.semilogy(values, color=colour, label=name)
        cloning.set(xlabel="epoch", title="Cloning loss")
        for axes, names in (
            (rewards, ("reward", "rehearsal_score")),
            (rates, ("success_rate", "check_pass_rate")),
        ):
            for name, colour in zip(names, (PLAN, ACCENT), strict=True):
                known = np.isfinite(columns[name])
                smooth = uniform_filter1d(columns[name][known], SMOOTHING)
                axes.plot(columns["update"][known], smooth, color=colour, label=name.replace("_", " "))
            axes.set(xlabel="update", title="While exploring")
        for axes in (cloning, rewards, rates):
            axes.legend(frameon=False)


def _write_table(path: Path, header: Sequence[str], rows: list[list[float]]) -> None:
    lines = (",".join("" if np.isnan(value) else f"{value:.8g}" for value in row) for row in rows)
    write_text(path, "\n".join([",".join(header), *lines]) + "\n")
