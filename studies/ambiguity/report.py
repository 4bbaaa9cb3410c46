"""The answer, plot and tables of the study of ambiguous tags, as one page."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spacy_partial.workflows import plots
from spacy_partial.workflows.sweep.records import Record, write_records
from spacy_partial.workflows.sweep.statistics import Estimate, estimate

from ..pages import write_page
from .study import EPOCHS, METHODS, AmbiguityStudy

MEASURES = {"accuracy": "Accuracy", "apa": "APA"}


class Cell(NamedTuple):
    """`lead` is the marginal loss's score minus this method's, trial by trial."""

    score: Estimate
    lead: Estimate


Table = dict[int, dict[str, dict[str, Cell]]]  # by clean sentences, method and measure


def tabulate(records: Sequence[Record]) -> Table:
    def scores(size: int, method: str, measure: str) -> np.ndarray:
        runs = [r for r in records if (r["clean_sentences"], r["method"]) == (size, method)]
        return 100 * np.array([r[measure] for r in sorted(runs, key=lambda r: r["trial"])])

    table: Table = {}
    for size, method in dict.fromkeys((r["clean_sentences"], r["method"]) for r in records):
        for measure in MEASURES:
            by_trial = scores(size, method, measure)
            cell = Cell(estimate(by_trial), estimate(scores(size, "marginal", measure) - by_trial))
            table.setdefault(size, {}).setdefault(method, {})[measure] = cell
    return table


def answer(table: Table) -> str:
    rivals = [row for rows in table.values() for name, row in rows.items() if name != "marginal"]
    if math.isnan(rivals[0]["apa"].lead.margin):
        return "One trial cannot tell whether keeping the sets helps. Raise --trials."
    by_size = list(table.values())
    best = max(by_size[0], key=lambda name: sum(rows[name]["apa"].score.mean for rows in by_size))
    sentences = [f"The best mean APA comes from the method that {METHODS[best]}."]
    for measure, name in {"apa": "the ambiguous words (APA)", "accuracy": "all words"}.items():
        leads = [row[measure].lead for row in rivals]
        better = sum(lead.mean > lead.margin for lead in leads)
        worse = sum(lead.mean < -lead.margin for lead in leads)
        if better or worse:
            verdict = (
                f"is better in {better} of {len(leads)} comparisons, worse in {worse}, and within "
                f"noise in {len(leads) - better - worse}"
            )
        else:
            verdict = f"is within noise of the other method in all {len(leads)} comparisons"
        sentences.append(f"On {name}, keeping the sets {verdict}.")
    return " ".join(sentences)


def write_report(study: AmbiguityStudy, records: Sequence[Record], output: Path) -> str:
    """Writes runs.jsonl and report.html, and returns the answer."""
    write_records(output / "runs.jsonl", records)
    table = tabulate(records)
    write_page(
        "ambiguity",
        output,
        answer=answer(table),
        table=table,
        image=_plot(table),
        study=study,
        methods=METHODS,
        epochs=EPOCHS,
        trials=len({record["trial"] for record in records}),
    )
    return answer(table)


def _plot(table: Table) -> bytes:
    figure, [panels] = plots.new_figure(1, 2, sharey=True)
    for axes, (measure, name) in zip(panels, reversed(MEASURES.items())):
        for k, (size, rows) in enumerate(table.items()):
            rivals = [method for method in rows if method != "marginal"]
            means, margins = zip(*(rows[method][measure].lead for method in rivals))
            places = np.arange(len(rivals)) + (k - (len(table) - 1) / 2) * 0.5 / len(table)
            style = {"color": (plots.BLUE, plots.ORANGE, plots.GREEN)[k % 3], "fmt": "so^"[k % 3]}
            axes.errorbar(means, places, xerr=margins, capsize=2, label=f"{size:,}", **style)
        axes.axvline(0, color="#888888", linewidth=1)
        axes.set_yticks(range(len(rivals)), rivals)
        axes.set_xlabel(f"{name}: marginal minus the method, points")
        axes.grid(False)
    panels[0].invert_yaxis()
    entries = panels[0].get_legend_handles_labels()
    figure.legend(
        *entries, title="Clean sentences", loc="outside upper center", ncols=4, frameon=False
    )
    return plots.png(figure)
