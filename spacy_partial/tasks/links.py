"""Labels on links between two stretches of text: what roles and relations share."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..annotation import SOURCES, Mark
from ..structures import Allowed, Decoding, Structure
from .anchors import anchors_of
from .base import Comparison, Encoded, MarksByDoc, Stage
from .counts import Counts, Verdict
from .tokens import Grid, Tokens


class Link(NamedTuple):
    """The first and last tokens of a mark, and of what it links to. Also a variable's anchors."""

    first: int
    last: int
    linked_first: int
    linked_last: int

    def reversed(self) -> "Link":
        return Link(*self[2:], *self[:2])


def place(mark: Mark, grid: Grid) -> Link | None:
    """A linked mark on the tokens that it touches; None if either end is only whitespace."""
    own, linked = grid.touched(mark.start, mark.end), grid.touched(*mark.link or (0, 0))
    return Link(own[0], own[-1], linked[0], linked[-1]) if own and linked else None


def placeable(marks: Sequence[Mark], grid: Grid) -> tuple[list[Mark], list[Mark]]:
    """The marks that can be used on these tokens, and the linked ones that cannot.

    A mark grows to the tokens that it touches, unless two separate stretches would become one.
    """
    by_tokens = defaultdict(set)
    for mark in marks:
        for end in (mark[1:3], mark.link) if mark.link else ():
            by_tokens[grid.touched(*end)].add(end)
    merged = {
        end
        for tokens, ends in by_tokens.items()
        for end in ends
        if not tokens or max(start for start, _ in ends) >= min(stop for _, stop in ends)
    }
    lost = [m for m in marks if m.link and not merged.isdisjoint((m[1:3], m.link))]
    unusable = set(lost)
    return [mark for mark in marks if mark not in unusable], lost


class LinkStage(Stage):
    """A variable for each link, whose marks have the kind `kind`."""

    kind: str

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {label for mark in marks if mark.link for label in mark.labels}

    @abstractmethod
    def no_link(self, structure: Structure) -> str | None:
        """The label, if any, that scoring reads as nothing found."""

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> list[list[Mark]]:
        labels = [(structure.labels[label],) for label in decoding.labels.tolist()]
        marks = [
            mark._replace(source="model", probability=min(probability, 1.0))
            for mark, probability in zip(
                self._marks(tokens, encoded, labels), decoding.probabilities.tolist()
            )
        ]
        return encoded.by_doc(np.arange(len(marks)), marks, len(tokens.docs))

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        names = np.array(structure.labels)
        labels = [() if row.all() else tuple(sorted(names[row].tolist())) for row in mask]
        marks = self._marks(tokens, encoded, labels)
        return encoded.by_doc(np.arange(len(marks)), marks, len(tokens.docs))

    def kept_when_masking(self, marks: Sequence[Mark]) -> list[Mark]:
        return [
            mark for mark in marks if mark.kind != self.kind and not (mark.link and mark.labels)
        ]

    def judge(self, structure: Structure, gold: Allowed) -> Callable[[np.ndarray], Counts]:
        return label_judge(gold, structure.index.get(self.no_link(structure) or ""))

    def _marks(
        self, tokens: Tokens, encoded: Encoded, labels: Sequence[tuple[str, ...]]
    ) -> list[Mark]:
        starts = tokens.starts[encoded.anchors[:, ::2]].tolist()
        ends = tokens.ends[encoded.anchors[:, 1::2]].tolist()
        return [
            Mark(self.kind, start[0], end[0], own, link=(start[1], end[1]))
            for start, end, own in zip(starts, ends, labels)
        ]


def label_judge(gold: Allowed, nothing: int | None) -> Callable[[np.ndarray], Counts]:
    """`count_links`, for a label on each variable."""
    said = {
        variable: frozenset() if row.all() else frozenset(np.flatnonzero(row).tolist())
        for variable, row in enumerate(gold.mask)
    }
    return lambda labels: count_links(said, dict(enumerate(labels.tolist())), nothing)


def label_sets(said: Iterable[tuple[tuple, Sequence[str]]]) -> dict[tuple, frozenset[str]]:
    """Each link's labels, where marks are listed by falling precedence. Empty means unknown."""
    sets: dict[tuple, frozenset[str]] = {}
    for link, labels in said:
        earlier = sets.get(link, frozenset())
        sets[link] = earlier.intersection(labels) or earlier or frozenset(labels)
    return sets


def count_links(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Counts:
    """Compare a label for each predicted link with a label set for each gold one.

    A label in the set is right. `nothing` is the label that means no link. Of the predicted links
    that are not gold, only those in `impossible` are wrong.
    """
    known = {link: labels for link, labels in gold.items() if labels}
    found = {link: label for link, label in predicted.items() if label != nothing}
    right = {link for link, label in found.items() if label in known.get(link, ())}
    return Counts(
        right=len(right),
        wrong=len((found.keys() & {*known, *impossible}) - right),
        predicted=len(found),
        gold=sum(nothing not in labels or link in right for link, labels in known.items()),
        agreeing=sum(predicted.get(link, nothing) in labels for link, labels in known.items()),
        known=len(known),
        variables=len(gold),
    )


def link_verdicts(
    gold: Mapping, predicted: Mapping, nothing: object = None, impossible: Iterable = ()
) -> Iterator[tuple[Any, tuple[str, ...], str]]:
    """What `count_links` counts: each link, with its labels and the outcome of a `Verdict`."""
    refuted = set(impossible)
    for link, label in predicted.items():
        if label != nothing:
            labels = gold.get(link, ())
            otherwise = "wrong" if labels or link in refuted else "unjudged"
            yield link, (label,), "right" if label in labels else otherwise
    for link, labels in gold.items():
        if labels and nothing not in labels and predicted.get(link) not in labels:
            yield link, tuple(sorted(labels)), "missed"


class LinkTrial(NamedTuple):
    """One Doc's tokens, and the arguments of `count_links` for it."""

    grid: Grid
    gold: Mapping
    predicted: Mapping
    nothing: object
    impossible: Sequence[Link]


def link_comparison(
    name: str,
    description: str,
    stage: Stage,
    first_stage: int,
    trials: Callable[..., Iterable[LinkTrial]],
) -> Comparison:
    """`trials` takes what the comparison's `compare` takes."""
    return Comparison(
        name, description, stage, first_stage, partial(_count, trials), partial(_verdicts, trials)
    )


def _count(trials: Callable[..., Iterable[LinkTrial]], *compared: Any) -> Counts:
    return sum((count_links(*trial[1:]) for trial in trials(*compared)), Counts())


def _verdicts(trials: Callable[..., Iterable[LinkTrial]], *compared: Any) -> list[Verdict]:
    verdicts = []
    for doc, trial in enumerate(trials(*compared)):
        starts, ends = trial.grid
        for link, labels, outcome in link_verdicts(*trial[1:]):
            own = starts[link.first], ends[link.last]
            linked = starts[link.linked_first], ends[link.linked_last]
            verdicts.append(Verdict(doc, *own, labels, outcome, linked))
    return verdicts


def tag_verdicts(
    docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
) -> list[Verdict]:
    """A tag is scored like a link with one end."""
    verdicts: list[Verdict] = []
    for doc, (own, found) in enumerate(zip(gold, predicted)):
        ranked = sorted(own, key=lambda mark: SOURCES.index(mark.source))
        said = label_sets((mark[1:3], mark.labels) for mark in ranked)
        outcomes = link_verdicts(said, {mark[1:3]: mark.labels[0] for mark in found})
        verdicts += (Verdict(doc, start, end, tags, how) for (start, end), tags, how in outcomes)
    return verdicts


def denied(marks: Sequence[Mark], grid: Grid, spans: Iterable[range]) -> Callable[[int, int], bool]:
    """A test of whether the marks rule out the span from a first to a last token.

    `spans` are the marked ones; `marks` are the complete, outside and reject marks about them.
    """
    taken = np.zeros(len(grid.starts), dtype=bool)
    exact, rejected = set(), set()
    for span in spans:
        taken[span.start : span.stop] = True
        exact.add((span.start, span.stop - 1))
    for mark in marks:
        tokens = grid.touched(mark.start, mark.end)
        if mark.kind in ("complete", "outside"):
            taken[tokens.start : tokens.stop] = True
        elif mark.kind == "reject" and not mark.labels:
            rejected.add((tokens.start, tokens.stop - 1))
    return lambda first, last: (
        (first, last) in rejected
        or ((first, last) not in exact and bool(taken[first : last + 1].any()))
    )


def denied_anchors(marks: Sequence[Mark], grid: Grid, kind: str) -> Callable[[int, int], bool]:
    """`denied`, for predicates or events."""
    spans = [grid.touched(anchor.start, anchor.end) for anchor in anchors_of(marks, kind)]
    return denied([mark for mark in marks if not mark.link], grid, spans)
