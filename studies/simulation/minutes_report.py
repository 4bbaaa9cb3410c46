"""Running every method of the loop for entities, and its table and plot."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from spacy_partial.files import write_bytes
from spacy_partial.progress import progress
from spacy_partial.tables import right_aligned
from spacy_partial.workflows import plots
from spacy_partial.workflows.sweep.records import Record, Records
from spacy_partial.workflows.sweep.study import Run

from .minutes import METHODS, REPORTED, ROUNDS, TimedLoop
from .report import STYLES


def simulate_minutes(
    loop: TimedLoop, settings: Mapping[str, Any], repeats: int, output: Path
) -> list[str]:
    """Do the runs that `output` lacks, and draw them. Returns their table."""
    grid = {"repeats": repeats, "rounds": list(ROUNDS), "release": version("spacy_partial")}
    with closing(Records(output, {**settings, **grid})) as records:
        runs = [Run(100, repeat, method) for repeat in range(repeats) for method in METHODS]
        waiting = [run for run in runs if run not in records.finished]
        for run in progress(waiting, "Runs", len(waiting)):
            records.add(run, loop.run(run))
        figure, [[axes]] = plots.new_figure(1, 1)
        draw(axes, finished := records.tidy())
    axes.legend(frameon=False, loc="lower right", fontsize="small")
    write_bytes(output / "plot.png", plots.png(figure))
    return table(finished)


def curves(records: Sequence[Record], method: str) -> tuple[list[float], np.ndarray]:
    """The minutes of a method's rounds, and F1 as (n_repeats, n_rounds)."""
    runs = [record["points"] for record in records if record["scheme"] == method]
    scores = [[100 * point["f"] for point in points] for points in runs]
    return [point["minutes"] for point in runs[0]], np.array(scores)


def worst_fall(scores: np.ndarray) -> float:
    """The most that a round is below an earlier one of its run."""
    return float((np.maximum.accumulate(scores, axis=-1) - scores).max())


def table(records: Sequence[Record]) -> list[str]:
    rows = [("mean F1", *(f"{m} min" for m in REPORTED), "worst fall of the mean", "of one run")]
    for method in METHODS:
        minutes, scores = curves(records, method)
        means = scores.mean(axis=0)
        figures = [*(means[minutes.index(m)] for m in REPORTED), *map(worst_fall, (means, scores))]
        rows.append((STYLES[method][0], *(f"{figure:.1f}" for figure in figures)))
    return right_aligned(rows)


def draw(axes: Any, records: Sequence[Record]) -> None:
    """Each method's mean, in a band from its worst repeat to its best."""
    for method in METHODS:
        (name, colour, marker), (minutes, scores) = STYLES[method], curves(records, method)
        axes.plot(minutes, scores.mean(axis=0), color=colour, marker=marker, ms=3, label=name)
        axes.fill_between(minutes, scores.min(0), scores.max(0), color=colour, alpha=0.15, lw=0)
    axes.set(xlabel="Modelled minutes", ylabel="F1", xlim=(0, None))
