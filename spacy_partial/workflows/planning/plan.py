"""Partial or complete? The share of each structure that buys the most bits in the time."""

import math
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...tables import right_aligned
from .pace import Pace
from .workload import Workload

PARTIAL, COMPLETE, CLOSE = "partial", "complete", "too close to call"

_CLEAR = 0.05  # bits are too rough a guide to F1 for a smaller difference to count
_DEV_SHARE, _DEV_LABELS = 0.2, 5_000  # at most: of the time and of the corpus, and in all


class Option(NamedTuple):
    """share: per cent of each structure's labels. covered: how many there is time for."""

    share: int
    labels: float
    covered: float
    bits: float


class Plan(NamedTuple):
    """The last of the options is complete annotation."""

    verdict: str
    choice: Option
    options: list[Option]

    @property
    def as_good(self) -> list[int]:
        """The shares that bits cannot tell from the best."""
        most = max(option.bits for option in self.options)
        return [option.share for option in self.options if option.bits * (1 + _CLEAR) >= most]


def seconds_each(work: Workload, pace: Pace, share: float) -> float:
    n_labels = work.finding + work.charged * work.size * share / 100
    return work.reading * pace.token + n_labels * pace.label


def stopping_point(work: Workload, pace: Pace, seconds: float, n_structures: int) -> Plan:
    """Time that is left when the corpus runs out buys nothing."""
    options = []
    for share, bits in zip(work.curve.shares.round().tolist(), work.curve.bits.value.tolist()):
        labels = work.size * share / 100
        if labels >= 1 or share == 100:
            count = min(seconds / seconds_each(work, pace, share), n_structures)
            options.append(Option(int(share), labels, count, count * bits))
    complete, best = options[-1], max(options, key=lambda option: option.bits)
    if best.bits > complete.bits * (1 + _CLEAR):
        return Plan(PARTIAL, best, options)
    # Nine tenths of a structure are always about as good as all of it, so judge by a half.
    half = next(option for option in options if option.share >= 50)
    is_clear = half is complete or half.bits < complete.bits * (1 - _CLEAR)
    return Plan(
        COMPLETE if is_clear or complete.covered == n_structures else CLOSE, complete, options
    )


def describe_plan(work: Workload, pace: Pace, hours: float) -> list[str]:
    if not 0 < hours < math.inf:
        raise InputError(f"--hours is {hours:g}. Give the time for annotating, such as 8 or 0.5.")
    seconds, whole, units = hours * 3600, seconds_each(work, pace, 100), f"{work.unit}s"
    limits = (seconds * _DEV_SHARE / whole, work.n_units * _DEV_SHARE, _DEV_LABELS / work.size)
    n_dev = max(round(min(limits)), 1)
    if work.n_units < 2:
        raise InputError(f"The corpus has one {work.unit}, and a dev set needs its own. Give more.")
    if seconds < 2 * whole:
        raise InputError(
            f"One {work.unit} takes {_time(whole)}, so {_time(seconds)} cannot cover a training "
            "set and a dev set. Give more --hours, or shorter documents."
        )
    plan = stopping_point(work, pace, seconds - n_dev * whole, work.n_units - n_dev)
    choice, complete = plan.choice, plan.options[-1]
    taken = "all labels" if choice is complete else f"{choice.share}% of the labels"
    spent = choice.covered * seconds_each(work, pace, choice.share)
    return [
        f"Partial or complete? {plan.verdict.capitalize()}. {_reason(plan, work.n_units - n_dev)}",
        *_caveat(plan),
        "",
        f"Dev set: annotate {n_dev:,} {units} completely ({n_dev * work.size:,.0f} labels, "
        f"{_time(n_dev * whole)}).",
        f"Training: take {taken} of each {work.unit} ({choice.labels:.1f} of {work.size:.1f}, on "
        f"average), and move on. That covers {int(choice.covered):,} of the other "
        f"{work.n_units - n_dev:,} {units} ({choice.covered * choice.labels:,.0f} labels, "
        f"{_time(spent)}).",
        "",
        *_table(plan, units),
        "",
        "Assumptions:",
        f"- A label takes {pace.label:.3g} s, and reading a token {pace.token:.3g} s "
        f"({pace.source}).",
        f"- A {work.unit} is read once and whole ({work.reading:.0f} tokens, on average), however "
        "few labels it gets.",
        *(f"- {assumption}" for assumption in work.assumptions),
        "- Labels are taken at random, and are worth their bits, I_k, with every valid labelling "
        f"equally likely. A difference under {_CLEAR:.0%} is too close to call.",
        f"- The dev set takes {_DEV_SHARE:.0%} of the time or of the corpus, up to "
        f"{_DEV_LABELS:,} labels.",
        "Once there is a first model, `spacy partial ask --pipeline` chooses labels that teach "
        "more than random ones.",
    ]


def _reason(plan: Plan, n_structures: int) -> str:
    complete = plan.options[-1]
    if plan.verdict == PARTIAL:
        return f"Stopping early buys {plan.choice.bits / complete.bits - 1:.0%} more information."
    if complete.covered == n_structures:
        return "The time is enough for the whole corpus."
    if plan.verdict == COMPLETE:
        return "Stopping early would leave too little of the time for labels."
    return "Both buy about as much information, so the plan takes the simpler."


def _caveat(plan: Plan) -> list[str]:
    first, last = plan.as_good[0], plan.as_good[-1]
    tied = f"Any share from {first}% to {last}% gives about as much information."
    return [
        *([tied] if first < last else []),
        "This counts information, which is only a rough guide to accuracy, so another share may "
        "train a slightly better model. `spacy partial sweep` measures accuracy on your corpus.",
    ]


def _table(plan: Plan, units: str) -> list[str]:
    whole = plan.options[-1].bits
    rows = [("share", "labels each", units, "bits", "against complete")]
    rows += [
        (f"{share}%", f"{labels:.1f}", f"{int(count):,}", f"{bits:,.0f}", _change(bits, whole))
        for share, labels, count, bits in plan.options
    ]
    return right_aligned(rows)


def _change(bits: float, whole: float) -> str:
    return f"{np.round(bits / whole - 1, 3) + 0.0 if whole else 0.0:+.1%}"


def _time(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"
