"""When to stop: the planner's share of each structure, against the best one by simulation."""

from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from spacy_partial.features.tokens import Tokens
from spacy_partial.progress import progress
from spacy_partial.structures import Allowed
from spacy_partial.tasks import get_task
from spacy_partial.workflows.planning.pace import Pace
from spacy_partial.workflows.planning.plan import Plan, seconds_each, stopping_point
from spacy_partial.workflows.planning.workload import structures, workload
from spacy_partial.workflows.schemes import buy
from spacy_partial.workflows.sweep.preparation import Prepared
from spacy_partial.workflows.sweep.records import Record, Records
from spacy_partial.workflows.sweep.statistics import Estimate, estimate
from spacy_partial.workflows.sweep.study import RECORD_VERSION, Run

from .loop import READINGS

SHARES = (20, 30, 50, 70, 100)  # and the planner's own
TIME = 0.2  # of annotating the whole pool completely


class Finding(NamedTuple):
    """scores: F1 by share. loss: the best share's F1 minus that of the planner's."""

    reading: float
    plan: Plan
    scores: dict[int, Estimate]
    best: int
    loss: Estimate


def compare_stopping(prepared: Prepared, repeats: int, output: Path) -> list[Finding]:
    """A label takes a second, and every share gets the same time."""
    study, pool = prepared.study, prepared.pool
    docs = cast(Tokens, pool.tokens).docs
    work = workload(docs, "The pool", get_task(study.task), (), np.random.default_rng(0))
    plans, runs = {}, {}
    for reading in READINGS:
        pace = Pace(1.0, reading)
        seconds = TIME * work.n_units * seconds_each(work, pace, 100)
        plan = plans[reading] = stopping_point(work, pace, seconds, work.n_units)
        shares = [o.share for o in plan.options if o.share in SHARES or o is plan.choice]
        for share, repeat in product(shares, range(repeats)):
            runs[Run(share, repeat, f"reading-{reading:g}")] = reading, seconds
    grid = {"repeats": repeats, "time": TIME, "release": version("spacy_partial")}
    with closing(Records(output, {**study.settings(), **grid})) as records:
        waiting = [run for run in runs if run not in records.finished]
        sizes, lengths = structures(pool)
        for run in progress(waiting, "Runs", len(waiting)):
            reading, seconds = runs[run]
            # Within a repeat, every share goes through the structures in the same order.
            rng = np.random.default_rng([study.seed, run.repeat])
            bought = _bought(sizes, lengths * reading, run.budget, seconds, rng)
            score = study.score(study.learn_from(study.answers_to(bought), rng))
            labels = int(bought.sum())
            records.add(
                run, {"version": RECORD_VERSION, **run._asdict(), "labels": labels, "f": score}
            )
        finished = records.tidy()
    return [_finding(reading, plan, finished) for reading, plan in plans.items()]


def _bought(
    sizes: np.ndarray, entry: np.ndarray, share: float, seconds: float, rng: np.random.Generator
) -> np.ndarray:
    """This share of the labels of as many random structures as the time covers."""
    order = rng.permutation(len(sizes))
    in_time = (entry + sizes * share / 100)[order].cumsum() <= seconds
    visited = np.repeat(np.isin(np.arange(len(sizes)), order[in_time]), sizes)
    return buy(Allowed(sizes, ~visited[:, None]), share, "espa", rng)


def _finding(reading: float, plan: Plan, records: Sequence[Record]) -> Finding:
    runs: dict[int, list[float]] = {}
    for record in records:
        if record["scheme"] == f"reading-{reading:g}":
            runs.setdefault(record["budget"], []).append(record["f"])
    best = max(runs, key=lambda share: np.mean(runs[share]))
    loss = estimate(100 * np.subtract(runs[best], runs[plan.choice.share]))
    scores = {share: estimate(100 * np.array(f1s)) for share, f1s in runs.items()}
    return Finding(reading, plan, scores, best, loss)


def describe(finding: Finding) -> str:
    scores = ", ".join(f"{share}%: {score.text()}" for share, score in finding.scores.items())
    as_good = ", ".join(map(str, finding.plan.as_good))
    return (
        f"Reading at {finding.reading:g}: the planner says {finding.plan.verdict} "
        f"({finding.plan.choice.share}%; as good: {as_good}). The best share is {finding.best}%, "
        f"by {finding.loss.text()} F1.\n  {scores}"
    )
