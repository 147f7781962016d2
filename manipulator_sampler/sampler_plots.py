"""The paper's pictures: samples coloured by step, and path length against time."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from manipulator_sampler.batch import Problem
from manipulator_sampler.evaluate import NEAR_BEST, length_curves
from manipulator_sampler.learned import LearnedSampler
from manipulator_sampler.planner import ArmPlanner, Plan
from priorplan_core.errors import InputError
from priorplan_core.figures import ACCENT, GOOD, OBSTACLE, PLAN, figure
from priorplan_core.files import FilePath

EMBEDDED_PROBLEMS = 6
EMBEDDED_SAMPLES = 160  # for each
COLOURS = {"us": OBSTACLE, "lsg-bs": PLAN, "ls": ACCENT, "auto": GOOD}


def draw_level(
    path: FilePath, planner: ArmPlanner, problems: Sequence[Problem], results: Sequence[Mapping[str, Plan]]
) -> None:
    """Draw length against time and, if the planner has a model, a t-SNE plot of its samples."""
    with figure(path, 9, 4) as drawing:
        if isinstance(sampler := planner.sampler, LearnedSampler):
            left, right = drawing.subplots(1, 2)
            _draw_samples(left, planner, sampler, problems[:EMBEDDED_PROBLEMS])
        else:
            right = drawing.subplots()
        _draw_lengths(right, results)


def _draw_samples(
    axes: Axes, planner: ArmPlanner, sampler: LearnedSampler, problems: Sequence[Problem]
) -> None:
    try:
        from sklearn.manifold import TSNE
    except ModuleNotFoundError:
        raise InputError("t-SNE needs scikit-learn; install priorplan[train]", place="--plot") from None
    drawn = [sampler.sample(planner.checker(*problem), EMBEDDED_SAMPLES) for problem in problems]
    samples, steps = map(np.concatenate, zip(*drawn, strict=True))
    points = TSNE(perplexity=30, random_state=0).fit_transform(samples)
    dots = axes.scatter(points[:, 0], points[:, 1], c=steps, s=7, cmap="viridis_r", vmin=0, vmax=1)
    axes.set(title=f"t-SNE of the samples for {len(problems)} problems", xticks=[], yticks=[])
    axes.figure.colorbar(dots, ax=axes, label="step, from start to goal")


def _draw_lengths(axes: Axes, results: Sequence[Mapping[str, Plan]]) -> None:
    durations = [plan.planning_time_s for plans in results for plan in plans.values()]
    times = np.geomspace(1e-4, max(float(np.percentile(durations, 90)), 1e-3), 200)
    for name, curve in length_curves(results, times).items():
        colour = COLOURS.get(name)
        axes.plot(
            1e3 * times, curve, label=name, color=colour or f"C{4 + len(axes.lines)}", lw=2 if colour else 0.8
        )
    axes.axhline(NEAR_BEST, color="black", lw=0.6, ls=":")
    axes.set(xscale="log", xlabel="time, network included [ms]", ylabel="median length / best known")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_title(f"Length against time, {len(results)} problems")
    axes.legend(frameon=False)
