"""Running every method of a simulation, and its page: F1 against labels and against time."""

from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spacy_partial.files import write_bytes
from spacy_partial.progress import progress
from spacy_partial.workflows import plots
from spacy_partial.workflows.sweep.records import Record, Records
from spacy_partial.workflows.sweep.study import Run

from ..pages import write_page
from .loop import CHOSEN, DRAWS, NEAR, READINGS, ROUNDS, START, Simulation

_FULL_RUNS = 3  # whatever the repeats, so that adding some does not move the goal
STYLES = {
    "chosen": ("Chosen questions", plots.ORANGE, "o"),
    "espa": ("Random questions (ESPA)", plots.GREEN, "^"),
    "least-confident": ("Least-confident sentences", plots.BLUE, "s"),
    "random": ("Random sentences", plots.GREY, "D"),
}


class Reached(NamedTuple):
    """The cost of reaching the goal in each repeat, in per cent of annotating the whole pool."""

    costs: list[float | None]

    def text(self) -> str:
        costs = [cost for cost in self.costs if cost is not None]
        if len(costs) < len(self.costs):
            return f"not reached in {len(self.costs) - len(costs)} of {len(self.costs)}"
        spread = f" ({min(costs):.1f} to {max(costs):.1f})" if len(costs) > 1 else ""
        return f"{np.mean(costs):.1f}%{spread}"


def simulate(simulation: Simulation, repeats: int, output: Path) -> list[str]:
    """Do the runs that `output` lacks, and write the report. Returns its table."""
    grid = {"repeats": repeats, "rounds": [START, *ROUNDS], "release": version("spacy_partial")}
    with closing(Records(output, {**simulation.study.settings(), **grid})) as records:

        def finished(runs: list[Run], goal: float) -> list[Record]:
            waiting = [run for run in runs if run not in records.finished]
            for run in progress(waiting, "Runs", len(waiting)):
                records.add(run, simulation.run(run, goal))
            return [records.finished[run] for run in runs]

        full = finished([Run(100, repeat, "all") for repeat in range(_FULL_RUNS)], 1.0)
        methods = [*CHOSEN, *list(STYLES)[1:]]
        runs = [Run(100, repeat, method) for repeat in range(repeats) for method in methods]
        finished(runs, float(np.mean([record["f"] for record in full])) - NEAR)
        return _write_report(simulation, Outcome(records.tidy()), repeats, output)


class Outcome:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        full = [record["points"][0] for record in records if record["scheme"] == "all"]
        self.full, self.whole = float(np.mean([point["f"] for point in full])), full[0]

    def curves(self, method: str, reading: float) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each repeat's costs and F1. Chosen questions are those that were chosen for this cost."""
        scheme = f"chosen-{reading:g}" if method == "chosen" else method

        def cost(point: dict[str, Any]) -> float:
            return point["labels"] + reading * point["read"]

        return [
            (
                np.array([100 * cost(point) / cost(self.whole) for point in record["points"]]),
                np.array([point["f"] for point in record["points"]]),
            )
            for record in self._records
            if record["scheme"] == scheme
        ]

    def reached(self, method: str, reading: float) -> Reached:
        return Reached(
            [crossing(*curve, self.full - NEAR) for curve in self.curves(method, reading)]
        )


def crossing(costs: np.ndarray, scores: np.ndarray, goal: float) -> float | None:
    """Where a curve passes the goal for the last time, between two of its points."""
    below = np.flatnonzero(scores < goal)
    if not len(below):
        return float(costs[0])
    around = slice(below[-1], below[-1] + 2)
    return None if scores[-1] < goal else float(np.interp(goal, scores[around], costs[around]))


def _write_report(
    simulation: Simulation, outcome: Outcome, repeats: int, output: Path
) -> list[str]:
    heads = ["Labels", *(f"Time, reading at {reading:g}" for reading in READINGS[1:])]
    rows = [
        [name, *(outcome.reached(method, reading).text() for reading in READINGS)]
        for method, (name, *_) in STYLES.items()
    ]
    image = _plot(outcome)
    write_page(
        "simulation",
        output,
        study=simulation.study,
        outcome=outcome,
        heads=heads,
        rows=rows,
        repeats=repeats,
        shares=(START, ROUNDS, DRAWS),
        image=image,
    )
    write_bytes(output / "plot.png", image)
    title = (
        f"With every label, F1 is {100 * outcome.full:.2f}. To come within {100 * NEAR:g} of that "
        "takes this much of the whole pool's labels and modelled time:"
    )
    return [
        title,
        *("".join(f"{cell:27}" for cell in row).rstrip() for row in [["", *heads], *rows]),
    ]


def _plot(outcome: Outcome) -> bytes:
    figure, [panels] = plots.new_figure(1, len(READINGS), width=4.0, sharey=True)
    lowest = []
    for axes, reading in zip(panels, READINGS):
        for method, (name, colour, marker) in STYLES.items():
            for repeat, (costs, scores) in enumerate(outcome.curves(method, reading)):
                style = {"color": colour, "marker": marker, "markersize": 2.5, "linewidth": 1}
                axes.plot(costs, 100 * scores, label=None if repeat else name, **style)
                lowest.append(np.interp(5, costs, 100 * scores))
        goal = f"{100 * NEAR:g} below full annotation"
        axes.axhline(100 * (outcome.full - NEAR), color="#888888", linestyle="--", label=goal)
        axes.set_title(f"A token read costs {reading:g} labels" if reading else "Reading is free")
        axes.set_xlabel(f"{'Modelled time' if reading else 'Labels'}, % of annotating the pool")
        axes.set_xlim(left=0)
    panels[0].set_ylim(bottom=min(float(np.median(lowest)), 100 * outcome.full - 3))
    panels[0].set_ylabel("F1")
    panels[0].legend(frameon=False, loc="lower right", fontsize="small")
    return plots.png(figure)
