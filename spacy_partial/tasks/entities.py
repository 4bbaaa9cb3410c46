"""Named entities: labelled spans that do not overlap, in `doc.ents`."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import ClassVar

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from ..annotation import Annotation, Mark, label_set
from ..errors import InputError, quote
from ..registry import TASKS
from ..stages import MarksByDoc, SpanStage
from ..stages.findings import as_findings
from ..stages.spans.correction import CorrectingEntityStage
from .base import Effort, Task
from .outputs import PROBABILITIES, record_group, write_record
from .predictions import Key, Prediction, predictions, probability_of, record
from .spans import SpanTask

_MISSING, _OUTSIDE, _BEGINS = 0, 2, 3  # values of ENT_IOB


def _predictions(doc: Doc) -> dict[Key, Prediction] | None:
    """None if we have not processed the Doc."""
    earlier = doc.user_data.get(f"{PROBABILITIES}ner")
    if earlier is None:
        return predictions(record_group(doc, "ner"))
    return {(start, end, get_string_id(label)): Prediction(p) for start, end, label, p in earlier}


def _entity_probability(span: Span) -> float | None:
    earlier = span.doc.user_data.get(f"{PROBABILITIES}ner")
    if earlier is None:
        return probability_of(record_group(span.doc, "ner"), _key(span), "entity probabilities")
    at = bisect_left(earlier, span.start_char, key=itemgetter(0))
    key = span.start_char, span.end_char, span.label_
    return earlier[at][3] if at < len(earlier) and tuple(earlier[at][:3]) == key else None


class EntityTask(SpanTask):
    """Finds named entities, and writes them to `doc.ents`.

    `earlier` says whether an earlier component's entities are a "constraint", and stand, or a
    "feature", which may be corrected.
    """

    name = "ner"
    factory = "partial_entity_recognizer"
    assigns = ("doc.ents", "token.ent_iob", "token.ent_type")
    score_weights: ClassVar = {"ents_f": 0.0, "ents_coverage": 0.0, "ents_merit": 1.0}
    extensions = ((Span, "entity_probability", _entity_probability),)
    # Names are often new, and unmarked ones must not be learned by heart.
    defaults = SpanTask.defaults._replace(word_dropout=0.4)
    effort = Effort(n_labels=4, spans=1 / 12)
    noun, instruction = "entity", "Mark every entity"
    corrects = "doc.ents"
    token_gold_rank = 1
    remembers_names = True

    def __init__(self, earlier: str = "constraint") -> None:
        if earlier not in ("constraint", "feature"):
            raise InputError(f'earlier is {quote(earlier)}. Give "constraint" or "feature".')
        self._corrects = earlier == "feature"
        plain = SpanStage(self.name, "entities", "ENTITY")
        super().__init__(CorrectingEntityStage(self.name) if self._corrects else plain, "ents")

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
        predicted = _predictions(doc)
        ours = predicted is not None and predicted.keys() == set(map(_key, doc.ents))
        marks.append(Mark("complete", 0, doc[:].end_char))
        return [mark._replace(source="model") for mark in marks] if ours else marks

    def constraints(self, doc: Doc) -> list[Mark]:
        """O is none: a ruler writes it wherever it finds nothing. A blocked token is outside."""
        marks = super().constraints(doc)
        if self._corrects or not len(doc) or not doc.has_annotation("ENT_IOB"):
            return marks
        given = [_as_mark(entity, "list") for entity in self._given(doc)]
        return [*marks, *given, *_outside(doc, (_BEGINS,), "list")]

    def hide(self, doc: Doc) -> None:
        super().hide(doc)
        doc.set_ents([], default="missing")

    def take_marks(self, doc: Doc) -> list[Mark]:
        """Marks add to `doc.ents`, so those go too."""
        marks = super().take_marks(doc)
        if doc.has_annotation("ENT_IOB"):
            self.hide(doc)
        return marks

    def merge(self, doc: Doc, other: Doc, asked: Task | None) -> str | None:
        if not self._differ(doc, other, asked):
            return None
        has_ids = any(span.kb_id or span.id for span in (*doc.ents, *other.ents))
        ours, theirs = (
            Annotation(each, self.name).add(self.take_marks(each)) for each in (doc, other)
        )
        ours.merge(theirs)
        return "entities lost their ids" if has_ids else None

    def _differ(self, doc: Doc, other: Doc, asked: Task | None) -> bool:
        """Whether both Docs' entities must become marks. Beside another task, they need not."""
        if not (theirs := self.marks(other)):
            return False
        declared = [task for task in TASKS.values() if task.declared(doc) or task.declared(other)]
        if self in declared:
            return bool(self.declared(other) or self.marks(doc))
        if asked is not self and (asked or declared):
            return False
        ours = self.marks(doc)
        return ours != theirs if ours else [t.text for t in doc] != [t.text for t in other]

    def prepare(
        self, docs: Sequence[Doc], marks: MarksByDoc, earlier: Callable[[str], set[str]]
    ) -> set[str]:
        if isinstance(stage := self.stages[0], CorrectingEntityStage):
            stage.prepare(docs, marks, earlier("doc.ents"))
        return set()

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        # An earlier component's own Span has its id and kb_id.
        given = {_key(entity): entity for entity in self._given(doc)}
        entities = as_findings(doc, found)
        columns, probabilities = entities.keys_and_probabilities()
        keys, earlier = list(zip(*columns)), None
        spans = [
            given.get(key) or Span(doc, first, end, key[2])
            for key, first, end in zip(keys, entities.first_tokens, entities.end_tokens)
        ]
        doc.set_ents(spans, default="outside")
        if given and not self._corrects:
            probabilities = [1.0 if key in given else p for key, p in zip(keys, probabilities)]
            earlier = _predictions(doc)
        write_record(doc, self.name, record(columns, probabilities, self.component, earlier))
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        found, unknown = _predictions(doc) or {}, Prediction(None)
        return [_as_mark(e, "model", found.get(_key(e), unknown).probability) for e in doc.ents]

    def _given(self, doc: Doc) -> list[Span]:
        """The entities that another component set, and not an earlier run of this one."""
        if not doc.has_annotation("ENT_IOB"):
            return []
        found = _predictions(doc) or {}
        guessed = {key for key, each in found.items() if each.is_guess_of(self.component)}
        return [entity for entity in doc.ents if _key(entity) not in guessed]


def _outside(doc: Doc, values: tuple[int, ...], source: str) -> Iterator[Mark]:
    for is_outside, run in groupby(doc, lambda t: t.ent_iob in values and not t.ent_type):
        if is_outside:
            tokens = list(run)
            yield Mark("outside", tokens[0].idx, tokens[-1].idx + len(tokens[-1]), source=source)


def _key(entity: Span) -> Key:
    return entity.start_char, entity.end_char, entity.label


def _as_mark(entity: Span, source: str, probability: float | None = None) -> Mark:
    labels = label_set(entity.label_)
    return Mark("span", entity.start_char, entity.end_char, labels, source, probability)
