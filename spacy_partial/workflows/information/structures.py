"""I_k of the structures in section 2 of Ning et al. 2019, by name and size."""

import numpy as np

from ...errors import InputError, quote
from ...progress import progress
from ...structures import Chain
from ...structures.information import ranking
from ...structures.information.entropy import assignment_information, chain_information
from ...structures.sequence.span_tags import MAX_LABELS as MAX_TYPES
from .curve import Curve, check_trials

STRUCTURES = ("bio", "assignment", "ranking", "same", "free")
TRIALS = 1000
MAX_SIZE = 2000
MAX_CELLS = 100_000  # tokens times tags, with whose square a chain's time grows
_MAX_LABELS = 10**9
_TASKS = 10  # of an assignment, as in the paper's figure 4


def structure_curve(
    structure: str,
    size: int,
    rng: np.random.Generator,
    labels: int | None = None,
    trials: int | None = None,
) -> Curve:
    """`trials` and `rng` are used only where the curve cannot be exact."""
    if structure not in STRUCTURES:
        raise InputError(
            f"Unknown structure {quote(structure)}. Choose from: {', '.join(STRUCTURES)}."
        )
    trials = TRIALS if trials is None else trials
    check_trials(trials)
    if structure == "ranking":
        if labels is not None:
            raise InputError(f"--labels is {labels}, but a ranking always has two. Leave it out.")
        return _ranking(size, trials, rng)
    _check("--size", size, 1, MAX_SIZE, "variables")
    if structure == "bio":
        return _bio(size, 1 if labels is None else labels)
    if structure == "assignment":
        return _assignment(size, max(size, _TASKS) if labels is None else labels)
    return _extreme(structure, size, 2 if labels is None else labels)


def _bio(size: int, n_types: int) -> Curve:
    _check("--labels", n_types, 1, MAX_TYPES, "chunk types")
    tags = ["O", *(f"{prefix}-{number}" for number in range(n_types) for prefix in "BI")]
    _check("--size", size, 1, MAX_CELLS // len(tags), f"tokens of {n_types} chunk types")
    subject = f"BIO tags (tokens: {size:,}, chunk types: {n_types})"
    return _exact(subject, "by dynamic programming", chain_information(Chain.from_tags(tags), size))


def _assignment(size: int, n_tasks: int) -> Curve:
    if n_tasks < size:
        raise InputError(
            f"--labels is {n_tasks}, but {size:,} agents need a task each. Give at least {size:,}."
        )
    _check("--labels", n_tasks, size, _MAX_LABELS, "tasks")
    subject = f"Assignment (agents: {size:,}, tasks: {n_tasks:,})"
    return _exact(subject, "in closed form", assignment_information(size, n_tasks, 0))


def _extreme(structure: str, size: int, n_labels: int) -> Curve:
    _check("--labels", n_labels, 1, _MAX_LABELS, "labels")
    name, n_choices = ("One label for all", 1) if structure == "same" else ("No constraint", size)
    bits = np.minimum(np.arange(size + 1), n_choices) * np.log2(n_labels)
    return _exact(f"{name} (variables: {size:,}, labels: {n_labels:,})", "in closed form", bits)


def _ranking(n_items: int, trials: int, rng: np.random.Generator) -> Curve:
    _check("--size", n_items, 2, ranking.MAX_ITEMS, "items of a ranking")
    n_pairs = n_items * (n_items - 1) // 2
    subject = f"Ranking (items: {n_items}, pairs: {n_pairs})"
    if n_items <= ranking.MAX_EXACT_ITEMS:
        return _exact(
            subject, "over every subset of the pairs", ranking.ranking_information(n_items)
        )
    runs = [ranking.ranking_trial(n_items, rng) for _ in progress(range(trials), "Trials", trials)]
    method = (
        f"Sampled: the mean ± standard error of {trials:,} trials, each comparing the pairs in "
        "random order and counting the rankings left."
    )
    return Curve(subject, method, np.arange(n_pairs + 1), np.array(runs))


def _exact(subject: str, how: str, bits: np.ndarray) -> Curve:
    return Curve(subject, f"Exact, {how}.", np.arange(len(bits)), bits[None])


def _check(option: str, value: int, least: int, most: int, things: str) -> None:
    if value > most:
        raise InputError(
            f"{option} is {value:,}, which is too large to count: the limit is {most:,} {things}. "
            "Give that many or fewer."
        )
    if value < least:
        raise InputError(f"{option} is {value:,}. Give {least:,} to {most:,} {things}.")
