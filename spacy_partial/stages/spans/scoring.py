"""Scoring spans against marks that may leave much unknown."""

from typing import NamedTuple

import numpy as np

from ...learning.span_evidence import lone_insides, marked_spans
from ...structures import Allowed, Pattern, SpanTags
from ..counts import Counts


class SpanMatches(NamedTuple):
    """The predicted spans' first and last variables, and whether each is right, or wrong.

    gold: a row for each gold span: its first and last variables, and whether it was found.
    """

    firsts: np.ndarray
    lasts: np.ndarray
    right: np.ndarray
    wrong: np.ndarray
    gold: np.ndarray


class SpanScorer:
    """Compares paths with one allowed set.

    A span is *gold* if every allowed structure has its edges, or if it is one of a mark's
    alternatives. A predicted span is *right* if it is gold with an allowed label, and *wrong* if
    no allowed structure holds it. Nothing else is counted.

    One token's tag can refute a span, but it takes all of them, and the next, to confirm it.
    Counting every refuted span would put a precision of 92% at 26% when a tenth of the tags are
    known. So a span is wrong only where all those tags are known, or where it touches a token
    flagged in `about_spans`: one under a mark of any other kind. Agreement counts every tag.
    """

    def __init__(
        self, tags: SpanTags, gold: Allowed, about_spans: np.ndarray | None = None
    ) -> None:
        self._tags, self._gold = tags, gold
        self._about_spans = np.zeros(len(gold.mask), bool) if about_spans is None else about_spans
        self._possible, self._marked = tags.possible(gold), marked_spans(tags, gold)

        def surely(prefix: str) -> np.ndarray:
            return ~(self._possible @ (tags.prefixes != prefix))

        edges = np.flatnonzero(~surely("I"))
        closed = surely("B")[edges[:-1]] & surely("L")[edges[1:]]
        self._opens_gold = surely("U")
        self._opens_gold[edges[:-1][closed]] = True
        self._known: np.ndarray = np.logical_not(gold.mask.all(axis=1))
        self._next_known = np.roll(self._known, -1)
        self._next_known[gold.starts[1:][gold.lengths > 0] - 1] = True

    def __call__(self, path: np.ndarray) -> Counts:
        firsts, lasts, right, wrong, gold = self.matches(path)
        mask, marked = self._gold.mask, self._marked
        fits = mask[np.arange(len(path)), path]
        ends = np.full(len(path), -1)
        ends[firsts] = lasts
        matched = (ends[marked.firsts] == marked.lasts) & fits[marked.firsts]
        return Counts(
            right=int(right.sum()),
            wrong=int(wrong.sum()),
            predicted=len(firsts),
            gold=len(gold),
            agreeing=int(fits[self._known].sum()),
            known=int(self._known.sum()),
            variables=len(path),
            marked=len(matched),
            matched=max(int(matched.sum()), int(right.sum())),  # any alternative will do
            scattered=int(((mask[:, 0] & self._known) | lone_insides(self._tags, mask)).sum()),
        )

    def matches(self, path: np.ndarray) -> SpanMatches:
        firsts, lasts = self._tags.spans(path)
        fits = self._possible[np.arange(len(path)), path]
        for unit in self._gold.rules:
            rows = self._gold.rows(unit)
            fits[rows] &= self._tags.possible_runs(self._gold, unit, path[rows])

        def anywhere(flags: np.ndarray) -> np.ndarray:
            totals = np.concatenate([[0], np.cumsum(flags)])
            return totals[lasts + 1] > totals[firsts]

        possible = ~anywhere(~fits)
        judged = anywhere(self._about_spans) | (~anywhere(~self._known) & self._next_known[lasts])
        right = possible & self._opens_gold[firsts]
        whole = self._opens_gold[self._marked.firsts]
        gold_firsts, gold_lasts = self._marked.firsts[whole], self._marked.lasts[whole]
        gold = [np.column_stack([gold_firsts, gold_lasts, np.isin(gold_firsts, firsts[right])])]
        for start, patterns in self._alternatives():
            for pattern in patterns:
                first, end = self._span_in(pattern)
                span = np.searchsorted(firsts, start + first)
                found = span < len(firsts) and firsts[span] == start + first
                if found := found and lasts[span] + 1 == start + end and possible[span]:
                    right[span] = True
                    break
            gold.append(np.array([[start + first, start + end - 1, found]]))
        return SpanMatches(firsts, lasts, right, judged & ~possible, np.concatenate(gold))

    def labels_at(self, variable: int) -> tuple[str, ...]:
        """The span labels that the marks leave to a variable."""
        tags = np.flatnonzero(self._possible[variable]).tolist()
        return tuple(sorted({self._tags.labels[tag][2:] for tag in tags if tag}))

    def _alternatives(self) -> list[tuple[int, tuple[Pattern, ...]]]:
        """The required rules that offer whole spans, none of them gold already, by unit start."""
        alternatives = []
        for unit, rules in self._gold.rules.items():
            start = int(self._gold.starts[unit])
            for rule in rules:
                spans = [self._span_in(pattern) for pattern in rule.patterns]
                if rule.required and all(
                    first < end and not self._opens_gold[start + first] for first, end in spans
                ):
                    alternatives.append((start, rule.patterns))
        return alternatives

    def _span_in(self, pattern: Pattern) -> tuple[int, int]:
        """The span that a pattern insists on, or an empty one."""
        prefixes = [set(self._tags.prefixes[list(labels)]) for labels in pattern.label_sets]
        firsts = [k for k, found in enumerate(prefixes) if found in ({"B"}, {"U"})]
        lasts = [k for k, found in enumerate(prefixes) if found in ({"L"}, {"U"})]
        if not (firsts and lasts):
            return 0, 0
        return pattern.start + firsts[0], pattern.start + lasts[-1] + 1
