"""The stage that finds spans which do not overlap: a variable for each token."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import cast

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.marks import SPAN_TASKS
from ...errors import listing
from ...structures import Allowed, Decoding, Structure
from ..base import Encoded, Inputs, MarksByDoc, Stage
from ..clauses import MISALIGNED, Clause, Skipped, constrain
from ..counts import Counts, Verdict
from ..features.columns import Columns
from ..features.tokens import Grid, Tokens
from ..outputs.findings import findings_by_doc
from .clauses import SpanClauses
from .evidence import weigh_evidence
from .judge import SpanJudge
from .tags import SpanTags, labels_of_tags, span_sets, span_tags

REACH = 2  # any tag can follow any other with two free tokens between them


class SpanStage(Stage):
    variables = "tokens"
    kind = "span"  # of the marks that it finds
    columns = Columns({"": lambda rows: rows})

    def __init__(
        self, name: str, findings: str, default_label: str, presets: Mapping[str, Sequence[str]]
    ) -> None:
        self.presets = presets
        self.name, self.findings, self.default_labels = name, findings, (default_label,)

    def labels(self, marks: Iterable[Mark]) -> set[str]:
        labels: set[str] = set()
        for mark in marks:
            labels.update(labels_of_tags(mark.labels) if mark.kind == "tag" else mark.labels)
            for option in mark.options:
                labels.update(option.labels)
        return labels

    def vocabulary(self, labels: Iterable[str]) -> list[str]:
        return sorted(labels) or list(self.default_labels)

    def structure(self, labels: Iterable[str]) -> SpanTags:
        return span_tags(tuple(self.vocabulary(labels)))

    def as_spans(self, marks: Sequence[Mark], grid: Grid) -> Sequence[Mark]:
        """The task's marks, in the kinds that chunks have."""
        return marks

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        tags = cast(SpanTags, structure)
        clauses: list[Clause] = []
        skipped: list[Skipped] = []
        for doc, own in enumerate(marks):
            if own:
                grid, offset = tokens.grid(doc), int(tokens.offsets[doc])
                said = SpanClauses(tags, grid, self.as_spans(own, grid), doc, offset)
                clauses += said.clauses
                skipped += said.skipped
        starts = _unit_starts(tokens, clauses, tags)
        mask = np.ones((len(tokens), len(tags.labels)), dtype=bool)
        free = Allowed(np.diff(starts, append=len(tokens)), mask)
        allowed, overridden = constrain(tags, free, clauses, tokens.docs, REACH)
        anchors = np.arange(len(tokens))[:, None]
        return Encoded(anchors, tokens.owners(starts), allowed, skipped + overridden)

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """Where spans have labels, a list's span without one only suggests that it is a span:
        an untyped list holds other terms too.
        """
        tags = cast(SpanTags, structure)
        if self.name not in SPAN_TASKS or tags.span_labels == self.default_labels:
            return self.encode(tokens, marks, tags)
        firm = [[mark for mark in own if not _is_suggestion(mark)] for own in marks]
        encoded = self.encode(tokens, firm, tags)
        for doc in (doc for doc, own in enumerate(marks) if len(own) > len(firm[doc])):
            grid, mask = tokens.grid(doc), encoded.allowed.mask[tokens.rows(doc)]
            near = [grid.touched(m.start, m.end) for m in firm[doc] if m.kind in ("either", "tag")]
            for mark in filter(_is_suggestion, marks[doc]):
                if not (rows := grid.exactly(mark.start, mark.end)):
                    encoded.skipped.append(Skipped(doc, mark, MISALIGNED))
                elif mask[rows].all() and not any(
                    other.start <= rows.stop and rows.start <= other.stop for other in near
                ):
                    mask[rows] = False
                    for row, own in zip(rows, span_sets(tags, len(rows), ())):
                        mask[row, [0, *own]] = True
        return encoded

    def label_parts(self, label: str) -> list[str]:
        prefix, name = label[0], label[1:]
        return [label, name, f"opens={prefix in 'BU'}{name}", f"closes={prefix in 'LU'}{name}"]

    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs:
        return Inputs(self.name, tokens.attributes(columns), tokens.opens_passage)

    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> MarksByDoc:
        firsts, lasts = cast(SpanTags, structure).spans(decoding.labels)
        names = [(tag[2:],) if self.kind == "span" else () for tag in structure.labels]
        return findings_by_doc(
            self.kind,
            tokens,
            (encoded.anchors[firsts, 0], encoded.anchors[lasts, 0]),
            [names[tag] for tag in decoding.labels[firsts].tolist()],
            decoding.probabilities[lasts],
            encoded.doc_limits(firsts, len(tokens.docs)),
        )

    def judge(self, structure: Structure, gold: Allowed) -> Callable[[np.ndarray], Counts]:
        return SpanJudge(cast(SpanTags, structure), gold)

    def count(
        self,
        references: Sequence[Doc],
        gold: MarksByDoc,
        predicted: MarksByDoc,
        labels: Iterable[str],
    ) -> Counts:
        _, _, judge, path = self._trial(references, gold, predicted, labels)
        return judge(path)

    def verdicts(
        self,
        references: Sequence[Doc],
        gold: MarksByDoc,
        predicted: MarksByDoc,
        labels: Iterable[str],
    ) -> list[Verdict]:
        """What `count` counts, span by span."""
        tokens, tags, judge, path = self._trial(references, gold, predicted, labels)
        firsts, lasts, right, wrong, required = judge.rulings(path)
        missed = required[required[:, 2] == 0]
        names: list[tuple[str, ...]] = [(tags.labels[tag][2:],) for tag in path[firsts].tolist()]
        names += map(judge.labels_at, missed[:, 0].tolist())
        outcomes = np.select([right, wrong], ["right", "wrong"], "unjudged").tolist()
        firsts, lasts = np.append(firsts, missed[:, 0]), np.append(lasts, missed[:, 1])
        places = tokens.owners(firsts), tokens.starts[firsts], tokens.ends[lasts]
        outcomes += ["missed"] * len(missed)
        return sorted(map(Verdict, *(each.tolist() for each in places), names, outcomes))

    def _trial(
        self,
        references: Sequence[Doc],
        gold: MarksByDoc,
        predicted: MarksByDoc,
        labels: Iterable[str],
    ) -> tuple[Tokens, SpanTags, SpanJudge, np.ndarray]:
        # With tokens divided at every edge of either side, a span that the tokenizer makes
        # impossible is missed, and not excused.
        both = [[*own, *found] for own, found in zip(gold, predicted)]
        tokens = self.tokens(references).cut([_edges(marks) for marks in both])
        tags = self.structure(self.labels(mark for marks in both for mark in marks).union(labels))
        path = np.zeros(len(tokens), dtype=np.int64)
        for doc, found in enumerate(predicted):
            grid = tokens.grid(doc)
            for clause in SpanClauses(tags, grid, self.as_spans(found, grid), doc, 0).clauses:
                start = tokens.offsets[doc] + clause.start
                path[start : start + len(clause.label_sets)] = list(map(min, clause.label_sets))
        about_spans = np.zeros(len(tokens), dtype=bool)
        for doc, own in enumerate(gold):
            grid, rows = tokens.grid(doc), about_spans[tokens.rows(doc)]
            for mark in self.as_spans(own, grid):
                if mark.kind != "tag":
                    touched = grid.touched(mark.start, mark.end)
                    rows[touched.start : touched.stop] = True
        allowed = self.encode(tokens, gold, tags).allowed
        return tokens, tags, SpanJudge(tags, allowed, about_spans), path

    def answers(self, structure: Structure, mask: np.ndarray) -> np.ndarray:
        """A token's BIO tag, which does not say whether its span ends there."""
        bio = np.array(cast(SpanTags, structure).bio)
        return mask @ (bio[:, None] == bio)

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        bio = np.array(cast(SpanTags, structure).bio)
        known = np.flatnonzero(~mask.all(axis=1))
        marks = [
            Mark("tag", start, end, tuple(sorted(set(bio[row].tolist()))))
            for start, end, row in zip(
                tokens.starts[known].tolist(), tokens.ends[known].tolist(), mask[known]
            )
        ]
        return encoded.by_doc(known, marks, len(tokens.docs))

    def doubt(self, labels: Sequence[str]) -> str | None:
        tag_like = [label for label in labels if label[:2] in ("B-", "I-")]
        advice = "A span's label has no prefix; for one token's BIO tag, use a tag mark."
        return f"The span labels {listing(tag_like)} look like tags. {advice}" if tag_like else None

    def assumption(
        self, structure: Structure, gold: Allowed, batches: Sequence[Tokens]
    ) -> str | None:
        if self.name not in SPAN_TASKS:
            return self.advice(structure, gold)
        if not (labels := weigh_evidence(cast(SpanTags, structure), gold, batches).span_only):
            return None
        return (
            f"The marks for {listing(labels, 30)} are on spans only, and say little of where "
            f"{self.findings} are not. Training chooses, on held-out marks, how far to "
            "take unmarked text as outside. Documents with no marks count as "
            "searched too, so leave out any that neither a person nor a list has been through."
        )

    def advice(self, structure: Structure, gold: Allowed) -> str | None:
        if (gold.mask[:, 0] & ~gold.mask.all(axis=1)).any():
            return None
        return (
            f"No mark says that a token is outside all {self.findings}, so the model will put "
            "every token in one. Annotate some sentences completely, or mark some tokens as O."
        )


def _is_suggestion(mark: Mark) -> bool:
    return not mark.labels and mark.kind == "span" and mark.source == "list"


def _edges(marks: Iterable[Mark]) -> list[int]:
    parts = (part for mark in marks if mark.kind != "boundary" for part in mark.options or (mark,))
    return [edge for part in parts for edge in (part.start, part.end, *(part.link or ()))]


def _unit_starts(tokens: Tokens, clauses: Sequence[Clause], tags: SpanTags) -> np.ndarray:
    """A unit is a sentence, except that a mark across a sentence boundary joins two."""
    opens = tokens.opens_sentence.copy()
    if opens.sum() > np.count_nonzero(np.diff(tokens.offsets)):
        opening = frozenset(np.flatnonzero(tags.first).tolist())
        for clause in clauses:
            continues = bool(clause.label_sets) and opening.isdisjoint(clause.label_sets[0])
            opens[clause.start + (not continues) : clause.end] = False
        opens[tokens.offsets[tokens.offsets < len(tokens)]] = True
    return np.flatnonzero(opens)
