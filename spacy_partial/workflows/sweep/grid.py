"""Running a study over a grid of budgets, repeats and schemes, and reporting it on one page."""

from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from itertools import product
from pathlib import Path

from ...errors import InputError
from ...files import write_bytes
from ...progress import progress
from .. import plots
from ..pages import write_page
from ..schemes import SCHEMES
from . import workers
from .records import Record, Records
from .statistics import Curves, compare
from .study import LEARNERS, Run, Study

MAX_RUNS = 100_000


def sweep(
    study: Study,
    budgets: Sequence[float],
    repeats: int,
    output: Path,
    jobs: int = 1,
    scheduler: str | None = None,
) -> str:
    """Do the runs that `output` lacks, and write the report. Returns the answer in plain words."""
    budgets = sorted(set(budgets))
    if len(budgets) * repeats * len(SCHEMES) > MAX_RUNS:
        raise InputError(f"That is over {MAX_RUNS:,} runs. Give fewer --repeats or --budgets.")
    if scheduler and jobs > 1:
        raise InputError("Give --jobs for this machine or --scheduler for a cluster, not both.")
    grid = {"budgets": budgets, "repeats": repeats, "release": version("spacy_partial")}
    with closing(Records(output, {**study.settings(), **grid})) as records:
        runs = [
            Run(budget, repeat, scheme)
            for repeat, budget, scheme in product(range(repeats), budgets, SCHEMES)
        ]
        waiting = [run for run in runs if run not in records.finished]
        if len(waiting) < len(runs):
            print(
                f"Resuming: {len(runs) - len(waiting):,} of {len(runs):,} runs are done.",
                flush=True,
            )
        if scheduler and waiting:
            results = workers.run_on_cluster(study, waiting, scheduler)
        elif jobs > 1:
            results = workers.run_in_processes(study, waiting, jobs)
        else:
            results = ((run, study.run(run)) for run in waiting)
        for run, record in progress(results, "Runs", len(waiting)):
            records.add(run, record)
        return write_report(study, records.tidy(), output)


def write_report(study: Study, records: Sequence[Record], output: Path) -> str:
    """Also saves the main test set's plot as plot.png. Returns the answer in plain words."""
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
