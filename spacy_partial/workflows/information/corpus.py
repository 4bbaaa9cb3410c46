"""I_k of the structures that a corpus holds.

Units differ in size, so the axis is the share of every unit's labels that is known, as `espa`
buys them, and the bits are the mean over units. Only the shapes of the units matter, not their
labels, so partial annotation serves as well as complete.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from spacy.tokens import Doc

from ...errors import InputError, listing
from ...progress import progress
from ...stages.corpus import encode_in_batches
from ...structures import (
    TABLES,
    Allowed,
    Assignment,
    Chain,
    Nesting,
    Order,
    Pairing,
    SpanTags,
    Structure,
)
from ...structures.information.entropy import assignment_information, chain_information
from ...structures.information.particles import PARTICLES, order_trial
from ...structures.information.revealing import revealing_trials
from ...tasks import Task
from .curve import Curve, check_trials
from .structures import MAX_CELLS

SHARES = np.linspace(0, 1, 11)
GRAPH_TRIALS = 300
MAX_TOKENS = 500  # of a sentence: beyond it, the curve per token barely changes
MAX_PAIRS = 600  # of a graph in one trial, which bounds the trial's time
_MOST_NESTINGS, _MOST_SPANS = 100, 160  # trials, and the candidates in each
_SMALL_GRAPH = 20  # pairs, up to which a trial measures every k


def corpus_curve(
    docs: Sequence[Doc],
    name: object,
    task: Task,
    rng: np.random.Generator,
    trials: int | None = None,
) -> Curve:
    """The curve of the task's last stage. `trials` and `rng` are used only for sampling."""
    trials = GRAPH_TRIALS if trials is None else trials
    check_trials(trials)
    stage, marks = task.stages[-1], [task.marks(doc) for doc in docs]
    annotated = [doc for doc, marked in zip(docs, marks) if marked]
    marks = list(filter(None, marks))
    structure, sizes = stage.structure_for(marks), []
    graphs: list[np.ndarray] = []
    for _, part in encode_in_batches(stage, annotated, marks):
        allowed = part.evidence
        sizes += allowed.lengths[allowed.lengths > 0].tolist()
        if allowed.pairs is not None:
            graphs += filter(len, np.split(allowed.pairs, allowed.starts[1:-1]))
    if not sizes:
        raise InputError(f"{name} holds no {stage.variables}. Give a corpus that marks some.")
    curve = shapes_curve(structure, sizes, graphs, name, trials, rng)
    method = f"{curve.method}\nk and I_k are means per {curve.unit}, with the same share of each "
    method += "known. Every valid labelling counts as equally likely."
    if n_unannotated := len(docs) - len(annotated):
        method += f"\nDocuments left out for having no {task.name} annotation: {n_unannotated:,}."
    return replace(curve, subject=f"{name}: {curve.subject}", method=method)


def shapes_curve(
    structure: Structure,
    sizes: list[int],
    graphs: list[np.ndarray],
    name: object,
    trials: int,
    rng: np.random.Generator,
) -> Curve:
    """`sizes`: each unit's number of variables. `graphs`: each unit's pairs, if it has any."""
    if isinstance(structure, Chain):
        return _sequences(structure, sizes)
    if isinstance(structure, Assignment):
        return _assignments(structure, sizes, name)
    if isinstance(structure, Order):
        return _graphs(structure, graphs, name, trials, rng)
    if isinstance(structure, Nesting):
        return _nestings(structure, graphs, min(trials, _MOST_NESTINGS), rng)
    if isinstance(structure, Pairing):
        return _pairings(structure, sizes)
    raise NotImplementedError(type(structure).__name__)


def _sequences(chain: Chain, lengths: list[int]) -> Curve:
    tags = f"{len(chain.labels):,} tags"
    if isinstance(chain, SpanTags) and not chain.first[0]:  # words, which leave no token outside
        tags, chain = "a boundary or none before each", Chain("BI", first=np.array([True, False]))
    elif isinstance(chain, SpanTags):
        # An annotator answers in BIO, whatever tags the model has.
        tags = f"BIO tags (types: {len(chain.classes)})"
        chain = Chain.from_tags(dict.fromkeys(chain.answers))
    subject = f"{len(lengths):,} sentences of up to {max(lengths):,} tokens, with {tags}"
    method = "Exact, by dynamic programming for each sentence length."
    limit = min(MAX_TOKENS, MAX_CELLS // len(chain.labels))
    if n_long := sum(length > limit for length in lengths):
        method += f" Sentences over {limit} tokens ({n_long:,}) are scaled up from that length."
    k, bits = _means(lengths, partial(chain_information, chain), limit)
    return Curve(subject, method, k, bits, "sentence")


def _assignments(roles: Assignment, sizes: list[int], name: object) -> Curve:
    n_unique, n_free = len(roles.unique), len(roles.labels) - len(roles.unique)
    if not n_free and max(sizes) > n_unique:
        raise InputError(
            f"{name} has a predicate with {max(sizes)} arguments, but names only the roles "
            f"{listing(roles.unique)}, each allowed once. Label more of its arguments."
        )
    subject = (
        f"{len(sizes):,} predicates of up to {max(sizes):,} arguments, with {len(roles.labels)} "
        f"roles, of which these are unique: {listing(roles.unique) or 'none'}"
    )
    method = "Exact, by dynamic programming for each number of arguments."
    at_size = partial(assignment_information, n_unique=n_unique, n_free=n_free)
    return Curve(subject, method, *_means(sizes, at_size, max(sizes)), "predicate")


def _pairings(pairing: Pairing, sizes: list[int]) -> Curve:
    subject = (
        f"{len(sizes):,} sentences of up to {max(sizes):,} entity pairs, with "
        f"{len(pairing.classes)} labels in either direction, or none"
    )
    method = (
        "Exact. Each pair is taken to be independent, as it is unless a config limits partners."
    )
    k = SHARES * np.mean(sizes)
    return Curve(subject, method, k, k[None] * np.log2(len(pairing.labels)), "sentence")


def _nestings(
    nesting: Nesting, charts: list[np.ndarray], trials: int, rng: np.random.Generator
) -> Curve:
    sizes = np.array([len(spans) for spans in charts])
    drawn = [
        charts[k][:_MOST_SPANS] for k in rng.choice(len(charts), trials, p=sizes / sizes.sum())
    ]
    lengths = np.array(list(map(len, drawn)))
    mask = np.ones((lengths.sum(), len(nesting.labels)), dtype=bool)
    runs = revealing_trials(nesting, Allowed(lengths, mask, {}, np.concatenate(drawn)), rng)
    subject = (
        f"{len(charts):,} sentences of up to {sizes.max():,} candidate spans, which may nest "
        f"(types: {len(nesting.classes)})"
    )
    method = (
        f"Sampled: the mean ± standard error of {trials:,} trials, each on the first {_MOST_SPANS} "
        "candidates of a random sentence, whose labellings are drawn and counted exactly."
    )
    bits = np.array([_at_shares(run) / (len(run) - 1) for run in runs])
    return Curve(subject, method, SHARES * sizes.mean(), bits * sizes.mean(), "sentence")


def _means(
    sizes: list[int], information: Callable[[int], np.ndarray], limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """A curve's `k` and its one trial, as means over units of these sizes."""
    n_variables: Counter[int] = Counter()
    for size in sizes:
        n_variables[min(size, limit)] += size
    bits = np.zeros(len(SHARES))
    for size, count in progress(n_variables.items(), "Sizes", len(n_variables)):
        bits += _at_shares(information(size)) * count / size
    return SHARES * np.mean(sizes), bits[None] / len(sizes)


def _at_shares(bits: np.ndarray) -> np.ndarray:
    """A share that is no whole number of labels is rounded up or down at random, as by `espa`."""
    return np.interp(SHARES, np.linspace(0, 1, len(bits)), bits)


def _graphs(
    order: Order, graphs: list[np.ndarray], name: object, trials: int, rng: np.random.Generator
) -> Curve:
    if order.table.composition.all():
        known = " or ".join(f"[{listing(table.labels)}]" for table in TABLES.values())
        raise InputError(
            f"No table says what the relations in {name} imply, so there is no structure to "
            f"measure. Give them the labels {known}."
        )
    sizes = np.array([len(pairs) for pairs in graphs])
    # Drawn in proportion to its size, a graph's bits per pair estimate those of the corpus.
    drawn = rng.choice(len(graphs), trials, p=sizes / sizes.sum())
    runs = [_bits_per_pair(order, graphs[k], rng) for k in progress(drawn, "Trials", trials)]
    subject = (
        f"{len(graphs):,} graphs of up to {sizes.max():,} event pairs, with the labels "
        f"{listing(order.labels)}"
    )
    method = (
        f"Sampled, an estimate: the mean ± standard error of {trials:,} trials, each on a random "
        "graph, whose labellings are drawn and counted by sequential importance sampling with "
        f"{PARTICLES} particles. On large, dense graphs the bits come out a little low."
    )
    if n_large := (sizes > MAX_PAIRS).sum():
        method += f" Graphs over {MAX_PAIRS} pairs ({n_large:,}) are sampled in parts of that size."
    return Curve(subject, method, SHARES * sizes.mean(), np.array(runs) * sizes.mean(), "graph")


def _bits_per_pair(order: Order, pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if len(pairs) > MAX_PAIRS:
        pairs = _part(pairs, rng)
    size = len(pairs)
    if size <= _SMALL_GRAPH:
        return _at_shares(order_trial(order.table, pairs, np.arange(size + 1), rng)) / size
    n_known = np.floor(SHARES * size + rng.random())
    return order_trial(order.table, pairs, n_known, rng) / size


def _part(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The pairs nearest in the text to a random one, which keeps their triangles whole."""
    distances = np.abs(pairs - rng.choice(pairs).mean()).max(axis=1)
    return pairs[np.argsort(distances, kind="stable")[:MAX_PAIRS]]
