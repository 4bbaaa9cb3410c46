"""A sweep's answer, plots and tables, as one page that needs no other file."""

from collections.abc import Sequence
from pathlib import Path

from ...files import write_bytes
from .. import plots
from ..pages import write_page
from .records import Record
from .statistics import Curves, compare
from .study import LEARNERS, Study


def write_report(study: Study, records: Sequence[Record], output: Path) -> str:
    """Also saves the main test set's plot as plot.png. Returns the answer in a sentence."""
    names = [None, *list(study.tests)[1:]]
    curves = [compare(records, name) for name in names]
    images = [_plot(of_test) for of_test in curves]
    write_page(
        "report",
        output,
        sections=zip(names, curves, images),
        study=study,
        learner="the recipe of your config" if study.config else LEARNERS[study.learner],
        repeats=len({record["repeat"] for record in records}),
    )
    write_bytes(output / "plot.png", images[0])
    return curves[0].answer()


def _plot(curves: Curves) -> bytes:
    figure, [[scores, gains]] = plots.new_figure(1, 2)
    plots.draw_scores(scores, curves)
    plots.draw_gain(gains, curves)
    return plots.png(figure)
