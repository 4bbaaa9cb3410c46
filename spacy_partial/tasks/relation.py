"""Relations: directed, labelled links between entities that something else has found."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ..annotation import Mark, label_set
from ..annotation.kinds import SPAN
from ..annotation.marks import by_precedence
from ..annotation.storage import read_marks
from ..errors import InputError, listing, quote
from ..features.tokens import Tokens
from ..stages import MarksByDoc, Stage
from ..stages.candidates.pairs import PairStage, RelationConstraints
from ..stages.links.anchors import random_anchors
from ..stages.weighing import is_unlikely
from .base import Defaults, Effort, Task
from .outputs import output_group, read_output, span_at, write_output

logger = logging.getLogger("spacy")

_TOKENS_AN_ENTITY = 8  # as in CoNLL04
_BOTH_WAYS = 0.8  # of a symmetric label's marks have their reverse
_ENOUGH_CHANCES = 20  # at a second partner, none of them taken, show that a label allows one
_BUILDS_ON = ("ner", "span")

Edges = tuple[int, int]


class Relation(NamedTuple):
    """A symmetric one has the earlier entity as its `source`."""

    source: Span
    target: Span
    label: str
    probability: float | None


def _found_entities(doc: Doc, spans_key: str | None) -> Sequence[Span]:
    if spans_key is None and doc.has_annotation("ENT_IOB"):
        return doc.ents
    return [span for span in doc.spans.get(spans_key or "sc", ()) if len(span)]


def _entities(spans_key: str | None, doc: Doc) -> list[Mark]:
    """The marked ones, and those that a component or a corpus set, as plain marks.

    Where makers differ about a type, the first with the highest precedence decides.
    """
    marked = by_precedence(mark for name in _BUILDS_ON for mark in read_marks(doc, name))
    said = [(m[1:3], m.labels, (m.source, m.by)) for m in marked if _is_entity(m)]
    for span in _found_entities(doc, spans_key):
        said.append(((span.start_char, span.end_char), label_set(span.label_), ("", None)))
    deciders = {edges: maker for edges, labels, maker in reversed(said) if labels}
    return [Mark(SPAN.name, *at, names) for at, names, by in said if deciders.get(at, by) == by]


def _is_entity(mark: Mark) -> bool:
    return mark.kind == SPAN.name and not is_unlikely(mark)


def _relations(doc: Doc) -> list[Relation]:
    if not (marks := read_output(doc, "relation")):
        return []
    spans_key = doc.spans[output_group("relation")].attrs.get("spans_key")
    spans = {
        mark[1:3]: span_at(doc, mark.start, mark.end, "|".join(mark.labels))
        for mark in _entities(spans_key, doc)
    }
    # An earlier component's own Span has its id and kb_id.
    spans.update({(s.start_char, s.end_char): s for s in _found_entities(doc, spans_key)})

    def entity(edges: Any) -> Span:
        return spans.get(edges) or span_at(doc, *edges)

    return [Relation(entity(m[1:3]), entity(m.link), m.labels[0], m.probability) for m in marks]


class RelationTask(Task):
    """Finds directed relations between entities, and writes `doc._.relations`.

    The entities are `doc.ents`, or `doc.spans[spans_key]`. A pair lies within `window` sentences.
    `types` gives a label's pairs of source and target types. `symmetric` lists the labels with no
    direction. A label in `one_target` gives a source at most one target, and one in `one_source`
    the reverse. Each of these four is read from the training data if it is None.
    """

    name = "relation"
    factory = "partial_relation_extractor"
    assigns = ("doc._.relations",)
    score_weights: ClassVar = {"relation_f": 0.0, "relation_coverage": 0.0, "relation_merit": 1.0}
    extensions = ((Doc, "relations", _relations),)
    defaults = Defaults(0.04, objective="spacy_partial.PositiveUnlabelled.v1", frozen_length=2)
    effort = Effort(
        label_seconds=5.0, n_labels=5, guess=f"One token in {_TOKENS_AN_ENTITY} is an entity"
    )
    noun, instruction = "relation", "Mark every relation between the entities"
    builds_on = _BUILDS_ON
    context_hint = (
        "No earlier component sets entities, so documents without any get no relations, and scores "
        "are for the corpus's own entities. For raw text, train with --task ner,relation, or put "
        "another recognizer first."
    )

    def __init__(
        self,
        spans_key: str | None = None,
        window: int = 1,
        types: dict[str, list[list[str]]] | None = None,
        symmetric: list[str] | None = None,
        one_target: list[str] | None = None,
        one_source: list[str] | None = None,
    ) -> None:
        if window < 1:
            raise InputError(f"window is {window}. Give the number of sentences, such as 1 or 2.")
        for label, pairs in (types or {}).items():
            if not pairs or any(len(pair) != 2 for pair in pairs):
                raise InputError(
                    f"types has {quote(pairs)} for {label}. List pairs of a source's and a "
                    'target\'s type, as in [["PER", "ORG"]].'
                )
        self._spans_key = spans_key
        given = zip(RelationConstraints._fields, (types, symmetric, one_target, one_source))
        self._set: dict[str, Any] = {name: value for name, value in given if value is not None}
        stage = self._stage = PairStage(self.name, window, partial(_entities, spans_key))
        self.stages, found = (stage,), stage.comparison(self.name)
        of_given = found._replace(
            name="relation_given", description="relations of given entities", in_context=True
        )
        self.comparisons = (found, of_given)
        self.adopt({"together": []})

    def settings_after(self, earlier: Sequence[Task]) -> dict[str, Any]:
        keys = [task.spans_key for task in earlier if task.spans_key]
        return {"spans_key": keys[0]} if keys else {}

    def context(self, doc: Doc) -> list[Mark]:
        return _entities(self._spans_key, doc)

    def lacks_context(self, doc: Doc) -> bool:
        has_ents = self._spans_key is None and doc.has_annotation("ENT_IOB")
        return not has_ents and (self._spans_key or "sc") not in doc.spans

    def given(self, gold: Sequence[Mark], stage: int) -> list[Mark]:
        """One that covers nothing keeps a Doc's own entities out where the gold has none."""
        entities = [mark for mark in gold if mark.kind == SPAN.name]
        ends = (edges for m in gold if m.traits.pairs for edges in (m[1:3], m.link) if edges)
        return [*entities, *(Mark(SPAN.name, *edges) for edges in ends), Mark(SPAN.name, 0, 0)]

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        write_output(doc, self.name, found, self.component, adds=True, spans_key=self._spans_key)
        return doc

    def observe(self, docs: Sequence[Doc], marks: MarksByDoc, earlier: dict) -> dict[str, Any]:
        links = list(_links(map(self.context, docs), marks))
        labels = {link.label for link in links}
        named = {label for value in self._set.values() for label in value}
        if labels and (strange := named - labels - earlier.get("types", {}).keys()):
            logger.warning(
                "The settings of %s name %s, which the training data lacks. It has %s.",
                *(self.factory, listing(sorted(strange)), listing(sorted(labels), 30)),
            )
        symmetric = self._set.get("symmetric", earlier.get("symmetric") or _symmetric(links))
        types = {label: {*map(tuple, pairs)} for label, pairs in earlier.get("types", {}).items()}
        for link in links:
            types.setdefault(link.label, set()).update(link.types())
        observed = {
            "types": {label: sorted(map(list, pairs)) for label, pairs in sorted(types.items())},
            "symmetric": symmetric,
        }
        for side, name in enumerate(("one_target", "one_source")):
            single, broken = _one_partner(links, symmetric, side)
            kept = set(earlier.get(name, ())) | (single - earlier.get("types", {}).keys())
            observed[name] = sorted(kept - broken)
        self.adopt({**observed, "together": earlier.get("together", [])})
        return {**observed, "together": self._stage.seen_together(marks)}

    def adopt(self, observed: dict[str, Any]) -> None:
        chosen = {**observed, **self._set}
        types = {**observed.get("types", {}), **self._set.get("types", {})}
        lists = (tuple(chosen.get(name, ())) for name in RelationConstraints._fields[1:])
        self._stage.constraints = RelationConstraints(types, *lists)
        self._stage.together = tuple(map(tuple, observed["together"]))

    def to_ask(self, stage: Stage, docs: Sequence[Doc], marks: MarksByDoc) -> MarksByDoc:
        """The entities that an earlier component found, as well as the marked ones."""
        return [[*given, *self.context(doc)] for given, doc in zip(marks, docs)]

    def guess_links(self, tokens: Tokens, rng: np.random.Generator) -> list[list[Mark]]:
        marks: list[list[Mark]] = [[] for _ in tokens.docs]
        for row, doc in random_anchors(tokens, _TOKENS_AN_ENTITY, rng):
            marks[doc].append(Mark(SPAN.name, int(tokens.starts[row]), int(tokens.ends[row])))
        return marks


class _Link(NamedTuple):
    """A marked relation. `ends` are its source and target, and `entities` its Doc's, with types."""

    doc: int
    label: str
    ends: tuple[Edges, Edges]
    entities: dict[Edges, set[str]]
    is_certain: bool

    def types(self) -> set[tuple[str, str]]:
        sources, targets = (self.entities.get(end) or {""} for end in self.ends)
        return {(source, target) for source in sources for target in targets}


def _links(entities: Iterator[list[Mark]], marks: MarksByDoc) -> Iterator[_Link]:
    for doc, (found, given) in enumerate(zip(entities, marks)):
        types: dict[Edges, set[str]] = {}
        for entity in found:
            types.setdefault((entity.start, entity.end), set()).update(entity.labels)
        for mark in given:
            for label in mark.labels if mark.traits.pairs and not is_unlikely(mark) else ():
                ends: Any = mark[1:3], mark.link
                yield _Link(doc, label, ends, types, len(mark.labels) == 1)


def _symmetric(links: Sequence[_Link]) -> list[str]:
    marked = {link[:3] for link in links}
    every = Counter(label for _, label, _ in marked)
    both = Counter(label for doc, label, ends in marked if (doc, label, ends[::-1]) in marked)
    return sorted(label for label in both if both[label] >= max(_BOTH_WAYS * every[label], 4))


def _one_partner(
    links: Sequence[_Link], symmetric: Sequence[str], side: int
) -> tuple[set[str], set[str]]:
    """The labels that never give the entity on this side a second partner, although it often has
    another entity of its partner's type in its Doc; and those that do give it one.
    """
    partners, chances, n_of_type = defaultdict(set), Counter[str](), {}
    for link in (link for link in links if link.is_certain):
        if link.doc not in n_of_type:
            n_of_type[link.doc] = Counter(map(frozenset, link.entities.values()))
        own, other = (frozenset(link.entities.get(link.ends[k], ())) for k in (side, 1 - side))
        chances[link.label] += n_of_type[link.doc][other] - (own == other) > 1
        for k in (0, 1) if link.label in symmetric else (side,):
            partners[link.doc, link.label, link.ends[k]].add(link.ends[1 - k])
    broken = {label for (_, label, _), others in partners.items() if len(others) > 1}
    return {label for label in chances if chances[label] >= _ENOUGH_CHANCES} - broken, broken
