"""Named entities: labelled spans that do not overlap, in `doc.ents`."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from spacy.tokens import Doc, Span

from ..annotation import Mark, label_set
from ..errors import InputError, quote
from .base import Comparison, Task
from .features import presets
from .outputs.extensions import entity_probabilities, write_entity_probabilities
from .outputs.findings import as_findings
from .spans.correction import CorrectingEntityStage
from .spans.stage import SpanStage

_MISSING, _OUTSIDE, _BEGINS = 0, 2, 3  # values of ENT_IOB


class EntityTask(Task):
    """`earlier`: whether the entities of an earlier component are constraints or a feature."""

    name = "ner"
    factory = "partial_entity_recognizer"

    def __init__(self, earlier: str = "constraint") -> None:
        if earlier not in ("constraint", "feature"):
            raise InputError(f'earlier is {quote(earlier)}. Give "constraint" or "feature".')
        self._corrects = earlier == "feature"
        plain = SpanStage("ner", "entities", "ENTITY", presets.ENTITIES)
        stage = CorrectingEntityStage() if self._corrects else plain
        self.stages = (stage,)
        self.comparisons = (Comparison("ents", "entities", stage, 0, stage.count),)

    def marks(self, doc: Doc) -> list[Mark]:
        """Marks add to `doc.ents`, unless those are a prediction of ours."""
        declared, gold = self.declared(doc), self.token_gold(doc)
        return declared if declared and gold and gold[0].source == "model" else declared + gold

    def token_gold(self, doc: Doc) -> list[Mark]:
        if not len(doc) or not doc.has_annotation("ENT_IOB"):
            return []
        marks = [_as_mark(entity, "person") for entity in doc.ents]
        if _MISSING in doc.to_array("ENT_IOB"):
            return marks + list(_outside(doc, (_OUTSIDE, _BEGINS), "person"))
        predicted = entity_probabilities(doc)
        ours = predicted is not None and predicted.keys() == set(map(_key, doc.ents))
        marks.append(Mark("complete", 0, doc[:].end_char))
        return [mark._replace(source="model") for mark in marks] if ours else marks

    def constraints(self, doc: Doc) -> list[Mark]:
        """O is none: a ruler writes it wherever it finds nothing. A blocked token is outside."""
        marks = super().constraints(doc)
        if self._corrects or not len(doc) or not doc.has_annotation("ENT_IOB"):
            return marks
        given = [_as_mark(entity, "list") for entity in _given(doc)]
        return [*marks, *given, *_outside(doc, (_BEGINS,), "list")]

    def hide(self, doc: Doc) -> None:
        super().hide(doc)
        doc.set_ents([], default="missing")

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        # An earlier component's own Span has its id and kb_id.
        given = {_key(entity): entity for entity in _given(doc)}
        own = as_findings(doc, found)
        keys = list(zip(own.starts, own.ends, (labels[0] for labels in own.labels)))
        spans = [
            given.get(key) or Span(doc, first, end, key[2])
            for key, first, end in zip(keys, own.first_tokens, own.end_tokens)
        ]
        doc.set_ents(spans, default="outside")
        fixed = () if self._corrects else given
        write_entity_probabilities(
            doc, [(*key, 1.0 if key in fixed else p) for key, p in zip(keys, own.probabilities)]
        )
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        probabilities = entity_probabilities(doc) or {}
        return [_as_mark(entity, "model", probabilities.get(_key(entity))) for entity in doc.ents]


def _given(doc: Doc) -> list[Span]:
    """The entities that another component set. What an earlier run of ours guessed is not."""
    if not doc.has_annotation("ENT_IOB"):
        return []
    guessed = entity_probabilities(doc) or {}
    return [entity for entity in doc.ents if guessed.get(_key(entity)) in (None, 1.0)]


def _outside(doc: Doc, values: tuple[int, ...], source: str) -> Iterator[Mark]:
    for is_outside, run in groupby(doc, lambda t: t.ent_iob in values and not t.ent_type):
        if is_outside:
            tokens = list(run)
            yield Mark("outside", tokens[0].idx, tokens[-1].idx + len(tokens[-1]), source=source)


def _key(entity: Span) -> tuple[int, int, str]:
    return entity.start_char, entity.end_char, entity.label_


def _as_mark(entity: Span, source: str, probability: float | None = None) -> Mark:
    start, end, label = _key(entity)
    return Mark("span", start, end, label_set(label), source, probability)
