"""What could be asked about one stage of some Docs, and what each answer is worth."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import cast

import numpy as np

from ...annotation.questions import Edges, Question
from ...structures import Order, Scores
from ...tasks import Tokens
from ...tasks.corpus import StageCorpus
from ...tasks.spans.tags import SpanTags
from .choosing import Offers, at_random, by_worth

# These stand for the labels that nobody has named yet, so that knowing one label decides nothing.
UNNAMED = ("<unnamed>", "<unnamed too>")

# The kind of question, by the stage's name. Chunks are asked token by token: most tokens of a
# chunk are easy, and a whole one would spend labels on them.
KINDS = {
    "chunk": "tag",
    "ner": "span",
    "tag": "tag",
    "token": "boundary",
    "predicate": "predicate",
    "argument": "argument",
    "srl": "role",
    "event": "event",
    "temporal": "relation",
}
ANCHORS = ("predicate", "event")

_MOST_SHOWN = 80  # tokens of a passage. A longer one is shown in parts,
_MARGIN = 10  # each with this many tokens of its neighbours.
_NEIGHBOUR = 0.8  # of a tag's worth is left when the one beside it is asked first
_UNLOCKING = 0.3  # the worth of confirming a predicate or event, which allows later questions
_STEPS = 2**16 - 1  # chances are kept this coarsely, since a pool may have millions
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Candidates:
    """The open questions of a stage. Without `scores`, nothing is proposed.

    The Docs are numbered from `first_doc`. Every stage of the same Docs gets the same `first_row`,
    and other Docs get rows of their own.
    """

    def __init__(
        self,
        task: str,
        kind: str,
        corpus: StageCorpus,
        scores: Scores | None,
        first_doc: int = 0,
        first_row: int = 0,
    ) -> None:
        self.task, self.kind, self.first_doc = task, kind, first_doc
        self._tokens, structure, encoded = corpus
        self._proposes = scores is not None
        allowed = encoded.allowed
        if isinstance(structure, Order):  # its sum does not see what other pairs imply
            allowed = structure.propagate(allowed)
        if scores is None:
            marginals = structure.possible(allowed).astype(np.float64)
        else:
            marginals = structure.sum(scores, allowed).marginals.labels
        self._names, chances = list(structure.labels), marginals
        if isinstance(structure, SpanTags):
            self._names, chances = _summed(marginals, structure.bio)
        is_open = np.count_nonzero(chances, axis=1) > 1
        worth = np.where(is_open, _information(chances), -1) if self._proposes else is_open - 1.0
        firsts = lasts = np.arange(len(worth))
        if self.kind in ("span", "argument", *ANCHORS):
            tags = cast(SpanTags, structure)
            self._names, chances = _summed(marginals, [tag[2:] for tag in tags.labels])
            if self._proposes and len(worth):
                firsts = _span_starts(tags, marginals)
                lasts = np.append(firsts[1:], len(worth)) - 1
                worth = np.maximum.reduceat(worth, firsts)
                chances = np.add.reduceat(chances, firsts) / (lasts - firsts + 1)[:, None]
                worth += (self.kind in ANCHORS) * (worth >= 0) * _UNLOCKING * chances[:, -1]
            elif self.kind != "argument":  # chance alone should not ask whether a comma is one
                worth[self._tokens.is_punctuation] = -1
        elif isinstance(structure, SpanTags):
            worth = _after_neighbours(worth)

        kept = np.flatnonzero(worth >= 0)
        self._chances = np.ceil(np.minimum(chances[kept], 1) * _STEPS).astype(np.uint16)
        self._rows = encoded.anchors[firsts[kept]]
        if self.kind not in ("role", "relation"):  # to first and last rows, as links have
            ends = encoded.anchors[lasts[kept], :1]
            self._rows = np.hstack([self._rows[:, :1], ends, self._rows[:, 1:]])
        group, self._shown = contexts(self._tokens, self._rows)
        self.offers = Offers(
            worth[kept], first_row + group, np.diff(self._shown)[:, 0], *self._hashes()
        )

    def places(self, chosen: np.ndarray) -> list[tuple[int, int, int, Edges | None]]:
        """Each one's `Question.place`."""
        rows, tokens = self._rows[chosen], self._tokens
        docs = (tokens.owners(rows[:, 0]) + self.first_doc).tolist()
        starts, ends = tokens.starts[rows[:, ::2]].tolist(), tokens.ends[rows[:, 1::2]].tolist()
        return [
            (doc, start[0], end[0], (start[1], end[1]) if start[1:] else None)
            for doc, start, end in zip(docs, starts, ends)
        ]

    def restrict(self, places: Collection[tuple], keep: bool) -> None:
        """Keep only the questions at these places, or only the others."""
        owners = self._tokens.owners(self._rows[:, 0]) + self.first_doc
        near = np.flatnonzero(np.isin(owners, [place[0] for place in places]))
        kept = np.full(len(owners), not keep)
        kept[near] = [(place in places) == keep for place in self.places(near)]
        self._rows, self._shown = self._rows[kept], self._shown[kept]
        self._chances = self._chances[kept]
        self.offers = Offers(*(column[kept] for column in self.offers))

    def questions(self, chosen: np.ndarray) -> list[Question]:
        first, stop = self._shown[chosen].T
        contexts = zip(self._tokens.starts[first].tolist(), self._tokens.ends[stop - 1].tolist())
        chances = self._chances[chosen] / _STEPS
        rankings = np.argsort(-chances, axis=1, kind="stable").tolist()
        return [
            Question(self.task, self.kind, *place, context, *self._guess(own, ranking), group)
            for place, context, own, ranking, group in zip(
                self.places(chosen),
                contexts,
                chances.tolist(),
                rankings,
                self.offers.group[chosen].tolist(),
            )
        ]

    def _guess(
        self, chances: list[float], ranking: list[int]
    ) -> tuple[str | None, tuple[str, ...], float | None]:
        """A question's proposal, labels and probability."""
        ranking = [k for k in ranking if chances[k] and self._named[k]]
        labels = tuple(self._names[k] for k in ranking)
        if self.kind in ("boundary", "argument", *ANCHORS):
            yes = self._names.index("B-WORD") if self.kind == "boundary" else -1
            return None, (), round(chances[yes], 3) if self._proposes else None
        if not self._proposes or not labels:
            is_unnamed = labels == ("O",) and self.task != "tag"  # O alone is no choice
            return None, () if is_unnamed else tuple(sorted(labels)), None
        return labels[0], labels, round(chances[ranking[0]], 3)

    @cached_property
    def _named(self) -> list[bool]:
        return [bool(name) and not name.endswith(UNNAMED) for name in self._names]

    def _hashes(self) -> tuple[np.ndarray, np.ndarray]:
        words = np.append(self._tokens.attributes(["lower"])[:, 0], np.uint64(0))
        before, after = words[self._rows[:, 0] - 1], words[self._rows[:, 1] + 1]
        alike = before.copy() if self.kind == "boundary" else np.zeros_like(before)
        for rows in self._rows.T:
            alike = alike * _MIXER + words[rows]
        return alike, (alike * _MIXER + before) * _MIXER + after


def choose(
    parts: Sequence[Candidates], count: int, reading: float, rng: np.random.Generator | None = None
) -> list[Question]:
    """The best questions, or with `rng` random ones, in the order in which to ask them."""
    parts = [part for part in parts if len(part.offers.worth)]
    if not parts:
        return []
    if rng is None:
        return in_groups(_questions(parts, by_worth(_offers(parts), count, reading)))
    questions: list[Question] = []
    stages = [[part for part in parts if part.kind == k] for k in {p.kind: 0 for p in parts}]
    stages.sort(key=lambda own: sum(len(part.offers.worth) for part in own))
    for done, own in enumerate(stages):  # equal shares, as far as each stage has candidates
        share = -((len(questions) - count) // (len(stages) - done))
        # Pairs and frames need the events and predicates of a whole passage.
        scheme = "complete" if own[0].kind in ANCHORS else "espa"
        questions += _questions(own, at_random(_offers(own), share, scheme, rng))
    return in_groups(questions)


def in_groups(questions: Sequence[Question]) -> list[Question]:
    """Each group's questions in a row, in the order of the text, with one context."""
    groups: dict[int, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.group, []).append(question)
    ordered = []
    for number, own in enumerate(groups.values()):
        context = min(q.context[0] for q in own), max(q.context[1] for q in own)
        own.sort(key=lambda q: ((q.link or ()) if q.task == "srl" else (), q.start, q.link or ()))
        ordered += [question._replace(context=context, group=number) for question in own]
    return ordered


def _offers(parts: Sequence[Candidates]) -> Offers:
    return Offers.join([part.offers for part in parts])


def _questions(parts: Sequence[Candidates], chosen: Sequence[int]) -> list[Question]:
    limits = np.cumsum([0, *(len(part.offers.worth) for part in parts)])
    rows = np.sort(np.array(chosen, dtype=np.int64))
    found: dict[int, Question] = {}
    for part, first, own in zip(parts, limits, np.split(rows, rows.searchsorted(limits[1:-1]))):
        found.update(zip(own.tolist(), part.questions(own - first)))
    return [found[row] for row in chosen]


def _summed(marginals: np.ndarray, names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Add up the columns that have the same name."""
    distinct = list(dict.fromkeys(names))
    return distinct, marginals @ (np.array(names)[:, None] == np.array(distinct))


def _information(chances: np.ndarray) -> np.ndarray:
    """The doubt between the two likeliest answers. Entropy also counts the many unlikely ones,
    which are high for any rare word, and needed more labels.
    """
    if chances.shape[1] < 2:
        return np.zeros(len(chances))
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    return np.maximum(1 - first + second, 0)


def _after_neighbours(worth: np.ndarray) -> np.ndarray:
    """Doubts about tags that touch are mostly one doubt, which the first answer settles."""
    padded = np.pad(worth, 1)
    return np.where((padded[:-2] >= worth) | (padded[2:] > worth), worth * _NEIGHBOUR, worth)


def _span_starts(tags: SpanTags, marginals: np.ndarray) -> np.ndarray:
    """Divide the variables into the likeliest spans, however unlikely it is that there are any."""
    inside, continues = marginals[:, 1:].sum(axis=1), marginals @ ~tags.opens
    return np.flatnonzero(continues <= np.maximum(inside, np.roll(inside, 1)) / 2)


def contexts(tokens: Tokens, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group of each question on these rows, and the first and the stop row that it shows."""
    starts = np.flatnonzero(tokens.opens_passage)
    sizes = np.diff(starts, append=len(tokens))

    def part(row: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        passage = tokens.passages[row] - 1
        start, size = starts[passage], sizes[passage]
        step = np.ceil(size / np.ceil(size / _MOST_SHOWN)).astype(np.int64)
        first = row - (row - start) % step
        stop = np.minimum(first + step + _MARGIN, start + size)
        return first, np.maximum(first - _MARGIN, start), stop

    group, first, _ = part(rows.min(axis=1))
    return group, np.stack([first, part(rows.max(axis=1))[2]], axis=1)
