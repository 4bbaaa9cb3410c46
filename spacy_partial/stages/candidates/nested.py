"""The stage that finds spans which may nest: a variable for each run of tokens up to a width."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import BIO_TAG, COMPLETE, EITHER, OUTER, OUTSIDE, REJECT, SPAN
from ...annotation.questions import Question, QuestionKind, SentenceQuestion, SpanQuestion
from ...features import presets
from ...features.columns import FeatureSet, banded, nearby
from ...features.strings import Strings
from ...features.tokens import Tokens
from ...problems import Grid, Problem, Skipped
from ...structures import Selection, Structure
from ...structures.selection.nesting import nesting
from ...structures.sequence.span_tags import labels_of_tags
from ..askable import Askable, doubt, summed
from ..base import Comparison, MarksByDoc
from ..counts import Counts, Verdict
from ..spans.questions import SPAN_QUESTION
from .constraints import Labels
from .stage import CandidateStage, Together, unknown
from .table import CandidateTable, Place

MAX_WIDTH = 200  # tokens of a span. A token costs time in proportion to the square of the width
USUAL_WIDTH = 8
_LONGEST_UNIT = 200  # tokens. A longer sentence is divided at its full stops
_MOST_WAYS = 256  # in which the alternatives of one sentence may combine
_WORTH_ASKING = 0.02  # the least chance of a span, unless it is one token

TOO_WIDE = "are wider than max_width, so that they can be neither learned nor predicted"
TOO_VAGUE = "leave too many alternatives open in one sentence, and are not used in training"


class _NestedQuestion(SpanQuestion):
    """What is no span may still lie in one, so none rejects it, and says no more."""

    nests = True

    def nothing(self, question: Question) -> Mark:
        return Mark(REJECT.name, question.start, question.end)


class _NestedSentence(SentenceQuestion):
    nests = True


class _Spans(NamedTuple):
    tokens: Tokens
    first: np.ndarray
    last: np.ndarray

    def spelt(self, attribute: str) -> np.ndarray:
        return Strings(self.tokens.attributes([attribute])[:, 0]).of(self.first, self.last)


_FEATURES = FeatureSet(
    presets.NESTED_SPANS,
    variables=lambda tokens, problem: _Spans(tokens, *problem.anchors.T),
    opens_context=lambda problem: np.ones(len(problem), dtype=bool),
    n_anchors=2,
    positions={
        "first": lambda spans: spans.first,
        "last": lambda spans: spans.last,
        "before": lambda spans: nearby(spans.tokens, spans.first, -1),
        "after": lambda spans: nearby(spans.tokens, spans.last, 1),
    },
    measures={
        "length": lambda spans: banded(spans.last - spans.first + 1),
        "text": lambda spans: spans.spelt("lower"),
        "casings": lambda spans: spans.spelt("casing"),
    },
    of_tokens=FeatureSet(presets.ENTITIES),
)


class NestedStage(CandidateStage):
    """`width` is that of the widest candidate. A marked span is a candidate even if it is wider."""

    variables, findings, features = "candidate spans", "spans", _FEATURES
    layout = "nested"
    mark, mark_kinds = SPAN, (SPAN, EITHER, REJECT, OUTSIDE, COMPLETE, OUTER, BIO_TAG)
    question = _NestedQuestion(**vars(SPAN_QUESTION))
    whole_question = _NestedSentence("sentence", SPAN, "Which spans does this sentence hold?")
    unlearned = "cross one another, so that they are kept but not learned"

    def __init__(self, name: str, width: int = USUAL_WIDTH) -> None:
        self.name, self.width = name, width

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        return {
            label
            for mark in marks
            for part in mark.options or (mark,)
            for label in (labels_of_tags(part.labels) if part.kind == "tag" else part.labels)
        }

    def selection(self, labels: Iterable[str], together: Together, plain: bool) -> Selection:
        return nesting(tuple(sorted(labels)) or ("SPAN",), together)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """A span that is a candidate only because it is marked would teach that wide ones are."""
        return self.narrowed(
            self._lay_out(tokens, marks, structure, self.width), marks, tokens.docs
        )

    def lay_out(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        return self._lay_out(tokens, marks, structure, MAX_WIDTH)

    def _lay_out(
        self, tokens: Tokens, marks: MarksByDoc, structure: Structure, widest: int
    ) -> Problem:
        opens, wide, skipped = _opens_unit(tokens), [], []
        for doc, given in enumerate(marks):
            if not given:
                continue
            grid, rows = tokens.grid(doc), tokens.rows(doc)
            given, vague = self._as_spans(given, grid, tokens.passages[rows])
            skipped += [Skipped(doc, mark, TOO_VAGUE) for mark in vague]
            if any(mark.options for mark in given):  # each alternative costs a pass over its unit
                opens[rows] |= tokens.opens_passage[rows]
            for mark in (mark for mark in given if mark.traits.claims):
                whole = grid.touched(mark.start, mark.end)
                parts = [grid.touched(part.start, part.end) for part in mark.options or (mark,)]
                if max(map(len, parts)) > widest:
                    skipped.append(Skipped(doc, mark, TOO_WIDE))
                    continue
                opens[rows][whole.start + 1 : whole.stop] = False
                wide += [np.add(rows.start, (p[0], p[-1])) for p in parts if len(p) > self.width]
        starts = np.flatnonzero(opens)
        units = opens.cumsum() - 1
        room = np.append(starts[1:], len(tokens))[units] - np.arange(len(tokens))
        firsts, extents = np.nonzero(np.arange(self.width) < room[:, None])
        anchors = np.column_stack([firsts, firsts + extents])
        if wide:
            anchors = np.unique(np.vstack([anchors, wide]), axis=0)
        of_anchors = units[anchors[:, 0]]
        lengths = np.bincount(of_anchors, minlength=len(starts))
        free = unknown(lengths, anchors - starts[of_anchors, None], structure)
        return Problem(self.name, structure, tokens, anchors, free, skipped=skipped)

    def about_candidates(self, marks: Sequence[Mark], table: CandidateTable) -> Sequence[Mark]:
        return self._as_spans(marks, table.grid, table.passages)[0]

    def _as_spans(
        self, marks: Sequence[Mark], grid: Grid, passages: np.ndarray
    ) -> tuple[Sequence[Mark], list[Mark]]:
        """The marks with no tag among them, and those that leave too much open to be used."""
        if not any(mark.options or mark.kind == BIO_TAG.name for mark in marks):
            return marks, []
        tags = [mark for mark in marks if mark.kind == BIO_TAG.name]
        vague = [tag for tag in tags if len({label[0] for label in tag.labels}) > 1]
        clear = sorted(set(tags).difference(vague), key=lambda tag: tag.start)
        kept, ways = [], dict[int, list[int]]()
        said = [mark for mark in marks if mark.kind != BIO_TAG.name]
        for mark in [*said, *_tagged_spans(clear, grid, passages, self.width)]:
            if mark.options and (rows := grid.touched(mark.start, mark.end)):
                here = ways.setdefault(passages[rows.start], [])
                if prod(here) * len(mark.options) > _MOST_WAYS:
                    vague.append(mark)
                    continue
                here.append(len(mark.options))
            kept.append(mark)
        return kept, vague

    def placed(self, mark: Mark, grid: Grid, structure: Selection) -> tuple[Place, Labels] | None:
        rows = grid.touched(mark.start, mark.end)
        return ((rows[0], rows[-1]), mark.labels) if rows else None

    def fits(self, mark: Mark, grid: Grid) -> bool:
        return bool(grid.exactly(mark.start, mark.end))

    def covered(self, region: Mark, table: CandidateTable, claims: Iterable[Mark]) -> np.ndarray:
        rows = table.grid.within(region.start, region.end)
        variables, places = table.near(rows)
        if region.kind != OUTER.name or not len(variables):
            return variables if rows else variables[:0]
        # For each token, the end of the widest marked span that it lies in
        ends = np.full(len(table.grid.starts), -1)
        for claim in claims:
            inside = table.grid.touched(claim.start, claim.end)
            ends[inside] = np.maximum(ends[inside], inside.stop)
        return variables[places[:, 1] >= ends[places[:, 0]]]

    def marks_at(self, edges: Sequence[int], labels: Labels, kind: str) -> list[Mark]:
        return [Mark(kind, edges[0], edges[1], labels)]

    def inner_comparison(self, name: str) -> Comparison:
        """Only the spans that lie inside a marked one are counted."""
        return Comparison(
            name, "spans inside others", self, self._inner_counts, self._inner_verdicts
        )

    def _inner_counts(self, *compared: Any) -> Counts:
        outcomes = Counter(verdict.outcome for verdict in self._inner_verdicts(*compared))
        right, missed = outcomes["right"], outcomes["missed"]
        return Counts(right, outcomes["wrong"], outcomes.total() - missed, right + missed)

    def _inner_verdicts(self, docs: Sequence[Doc], gold: MarksByDoc, *rest: Any) -> list[Verdict]:
        marked = [sorted({m[1:3] for m in marks if m.kind == SPAN.name}) for marks in gold]
        reach = [list(accumulate((end for _, end in spans), max, initial=0)) for spans in marked]

        def is_inner(verdict: Verdict) -> bool:
            spans, (doc, start, end) = marked[verdict.doc], verdict[:3]
            earlier, later = bisect_left(spans, (start,)), bisect_left(spans, (start + 1,))
            return reach[doc][earlier] >= end or reach[doc][later] > end

        return list(filter(is_inner, self.verdicts(docs, gold, *rest)))

    def askable(
        self, kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
    ) -> Askable:
        """A model proposes its likely spans. Without one, each word is a question."""
        names, chances = summed(marginals, problem.structure.column_classes)
        first, last = problem.anchors.T
        is_open = np.count_nonzero(chances, axis=1) > 1
        is_word = (first == last) & ~problem.tokens.is_punctuation[first]
        if not has_model:
            return Askable(names, chances, (is_open & is_word) - 1.0, problem.anchors)
        spans = (1 - marginals[:, 0]).clip(0, 1)
        worth = np.where(is_open & (is_word | (spans > _WORTH_ASKING)), doubt(chances), -1)
        return Askable(names, chances, worth, problem.anchors, spans=spans)


def _opens_unit(tokens: Tokens) -> np.ndarray:
    """A full stop may lie inside a name, so it divides only a long sentence, now and then."""
    opens, starts = tokens.opens_sentence.copy(), np.flatnonzero(tokens.opens_sentence)
    stops = np.flatnonzero(tokens.opens_passage)
    sentences = starts.searchsorted(stops, "right") - 1
    blocks = (stops - starts[sentences]) // _LONGEST_UNIT
    opens[stops[np.diff(blocks, prepend=0) > 0]] = True
    return opens


def _tagged_spans(
    tags: Sequence[Mark], grid: Grid, passages: np.ndarray, width: int
) -> Iterator[Mark]:
    """BIO tags, in the order of the text, as marks on the outermost spans that they allow."""
    rows = [grid.touched(tag.start, tag.end) for tag in tags]
    tagged = {row for each in rows for row in each}

    def room(edge: int, step: int, most: int) -> list[int]:
        """The tokens at which a span could end, from `edge` on in one direction."""
        reach = [edge]
        while len(reach) < most and (row := reach[-1] + step) not in tagged:
            if not 0 <= row < len(passages) or passages[row] != passages[edge]:
                break
            reach.append(row)
        return reach

    opener = 0
    for k, tag in enumerate(tags):
        prefix, after = tag.labels[0][0], tags[k + 1].labels[0][0] if tags[k + 1 : k + 2] else ""
        if prefix in "BI" and after in ("I", "L") and rows[k].stop == rows[k + 1].start:
            continue
        run, first, opener = tags[opener : k + 1], rows[opener].start, k + 1
        if prefix == "O" or not rows[k]:
            yield tag._replace(kind=OUTSIDE.name, labels=())
            continue
        last, labels = rows[k][-1], tuple(sorted(labels_of_tags(run[0].labels)))
        spare = max(width - (last - first), 1)
        firsts = [first] if run[0].labels[0][0] in "BU" else room(first, -1, spare + 1)[1:]
        lasts = [last] if prefix in "LU" else room(last, 1, spare)
        spans = [
            Mark(SPAN.name, grid.starts[a], grid.ends[b], labels)
            for a, b in product(firsts or [first], lasts)
        ]
        whole = tag._replace(start=min(s.start for s in spans), end=max(s.end for s in spans))
        if len(spans) == 1:
            yield whole._replace(kind=SPAN.name, labels=labels)
        else:
            yield whole._replace(kind=EITHER.name, labels=(), options=tuple(spans))
