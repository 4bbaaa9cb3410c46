"""What the tasks that write their spans to a span group have in common."""

from collections.abc import Sequence
from itertools import chain, repeat

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..annotation import Mark, label_set
from ..spacy_internals import add_spans
from ..stages.findings import as_findings
from .groups import FollowingGroup
from .predictions import SCORES, predictions, record, recorded_keys
from .spans import SpanTask


class GroupTask(SpanTask):
    """Its findings, and any gold of spaCy's own, are in `doc.spans[spans_key]`."""

    spans_key: str

    def with_group(self, doc: Doc, marks: list[Mark]) -> list[Mark]:
        """Marks add to the group, which is complete, unless that is a prediction of ours."""
        group = doc.spans.get(self.spans_key)
        if group is None or not len(doc):
            return marks
        spans = [_as_mark(span, "person") for span in group if len(span)]
        whole = [*spans, Mark("complete", 0, doc[:].end_char)]
        predicted = predictions(group)
        if predicted is None or predicted.keys() != {_key(span) for span in group if len(span)}:
            return marks + whole
        return marks or [mark._replace(source="model") for mark in whole]

    def constraints(self, doc: Doc) -> list[Mark]:
        if not doc.spans.data:
            return []
        marks, group = super().constraints(doc), doc.spans.get(self.spans_key)
        if group is None:
            return marks
        own = {key for key, p in (predictions(group) or {}).items() if p.is_of(self.component)}
        given = [span for span in group if len(span) and _key(span) not in own]
        given = given if self.nests else filter_spans(given)
        return marks + [_as_mark(span, "list") for span in given]

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        findings = as_findings(doc, found)
        keys, probabilities = findings.keys_and_probabilities()
        earlier = predictions(doc.spans.data.get(self.spans_key))
        attrs = record(keys, probabilities, self.component, earlier)
        group = doc.spans.data[self.spans_key] = FollowingGroup(doc, self.spans_key, attrs, [])
        add_spans(group, findings.first_tokens, findings.end_tokens, *keys)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        group = doc.spans.get(self.spans_key)
        if group is None:
            return []
        if isinstance(group, FollowingGroup) and group.is_as_recorded:
            return _recorded(doc, group)
        scores = chain(group.attrs.get(SCORES, ()), repeat(None))
        return [_as_mark(span, "model", score) for span, score in zip(group, scores)]


def _recorded(doc: Doc, group: FollowingGroup) -> list[Mark]:
    """Its marks with no Span made, which would add an eighth to a chunker's time."""
    (starts, ends, labels), scores = recorded_keys(group), group.attrs[SCORES]
    names = {label: label_set(doc.vocab.strings[label]) for label in set(labels)}
    return [
        tuple.__new__(Mark, ("span", start, end, names[label], "model", score, (), None))
        for start, end, label, score in zip(starts, ends, labels, scores)
    ]


def _key(span: Span) -> tuple[int, int, int]:
    return span.start_char, span.end_char, span.label


def _as_mark(span: Span, source: str, probability: float | None = None) -> Mark:
    return Mark("span", span.start_char, span.end_char, label_set(span.label_), source, probability)
