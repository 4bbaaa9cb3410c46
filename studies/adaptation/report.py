"""The adaptation study's answer, plot and table, as one page that needs no other file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spacy_partial.files import write_bytes
from spacy_partial.workflows import plots
from spacy_partial.workflows.sweep.records import Record
from spacy_partial.workflows.sweep.statistics import Estimate, estimate

from ..pages import write_page
from .study import BUDGETS, METHODS

_HEADLINE = 10  # the budget that the answer is about, next to the paper's 9.3%
_STYLES = [(plots.BLUE, "s"), (plots.GREEN, "^"), (plots.ORANGE, "o"), (plots.GREY, "x")]


class Point(NamedTuple):
    """share: per cent of the gain from the whole pool, within each repeat. None if it has none."""

    words: float
    looked_at: float
    f: Estimate
    share: Estimate | None


Points = dict[tuple[str, int], Point]


def summarize(records: Sequence[Record]) -> Points:
    """By method and budget."""

    def column(key: str, method: str, budget: int) -> np.ndarray:
        runs = [r for r in records if (r["method"], r["budget"]) == (method, budget)]
        return np.array([run[key] for run in sorted(runs, key=lambda run: run["repeat"])])

    before = column("f", "source", 0)
    gain, points = column("f", "all", 100) - before, {}
    for run in dict.fromkeys((record["method"], record["budget"]) for record in records):
        f = column("f", *run)
        share = estimate(100 * (f - before) / gain) if (gain > 0).all() else None
        costs = column("words", *run).mean(), column("looked_at", *run).mean()
        points[run] = Point(*costs, estimate(100 * f), share)
    return points


def answer(points: Points) -> str:
    before, after = points["source", 0], points["all", 100]
    selected, sentences = points["selected", _HEADLINE], points["sentences", _HEADLINE]
    gain = f"word F1 {before.f.mean:.1f} to {after.f.mean:.1f}"
    if selected.share is None or sentences.share is None:
        return f"No answer: annotating the whole pool does not always help ({gain})."
    return (
        f"Selected occurrences win {selected.share.mean:.0f}% of the gain from annotating the "
        f"whole pool ({gain}) with {selected.words / after.words:.0%} as many words: "
        f"{selected.words:,.0f}, found by looking at {selected.looked_at:,.0f} occurrences. Whole "
        f"sentences win {sentences.share.mean:.0f}% with {sentences.words:,.0f} words."
    )


def write_report(sizes: Mapping[str, int], records: Sequence[Record], output: Path) -> str:
    """Also saves the plot as plot.png. Returns the answer."""
    points = summarize(records)
    image = _plot(points)
    write_page(
        "adaptation",
        output,
        answer=answer(points),
        image=image,
        points=points,
        methods=METHODS,
        budgets=BUDGETS,
        sizes=sizes,
        repeats=len({record["repeat"] for record in records}),
    )
    write_bytes(output / "plot.png", image)
    return answer(points)


def _plot(points: Points) -> bytes:
    figure, [row] = plots.new_figure(1, 2, width=4.4, sharey=True)
    costs = {"words": "Words annotated", "looked_at": "Places looked at, counting each no"}
    for axes, (cost, title) in zip(row, costs.items()):
        for (method, label), (colour, marker) in zip(METHODS.items(), _STYLES):
            curve = [points["source", 0], *(points[method, budget] for budget in BUDGETS)]
            means, margins = zip(*(point.f for point in curve))
            style = {"color": colour, "marker": marker, "markersize": 4, "capsize": 2}
            axes.errorbar([getattr(p, cost) for p in curve], means, margins, label=label, **style)
        whole = points["all", 100]
        label = f"The whole pool, {whole.words:,.0f} words"
        axes.axhline(whole.f.mean, color="#888888", linewidth=1, linestyle="--", label=label)
        axes.set_xlabel(title)
    row[0].set_ylabel("Word F1")
    legend = row[0].get_legend_handles_labels()
    figure.legend(*legend, frameon=False, loc="outside upper center", ncols=3)
    return plots.png(figure)
