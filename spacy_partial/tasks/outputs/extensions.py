"""What components write where spaCy has no place for it, and the extensions that read it.

Frames and relations are kept in span groups, so that any DocBin holds them.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup, Token

from ...annotation import Mark
from ...annotation.storage import from_spans, group_name, to_spans

PROBABILITIES = "spacy_partial.probabilities."  # and a name: a key in `doc.user_data`
_TOKEN_EXTENSIONS = {
    "tag": "tag_probability",
    "pos": "pos_probability",
    "segment": "word_probability",
}


class Frame(NamedTuple):
    """`probability` is the predicate's. `probabilities` has each argument's, of span and role."""

    predicate: Span
    arguments: list[Span]
    probability: float | None
    probabilities: list[float | None]


class TemporalRelation(NamedTuple):
    """`source` is the event that comes first in the text."""

    source: Span
    target: Span
    label: str
    probability: float | None


def write_output(doc: Doc, task: str, marks: Sequence[Mark], **attrs: Any) -> None:
    register_extensions()
    # In `kb_id`, each probability would stay in the vocabulary as a string.
    spans = list(to_spans(doc, (mark._replace(probability=None) for mark in marks)))
    attrs["scores"] = [mark.probability for mark in marks]
    name = f"{group_name(task)}_output"
    doc.spans[name] = SpanGroup(doc, name=name, attrs=attrs, spans=spans)


def read_output(doc: Doc, task: str) -> list[Mark]:
    group = doc.spans.get(f"{group_name(task)}_output")
    if not group:
        return []
    scores = group.attrs.get("scores") or [None] * len(group)  # `Doc.from_docs` drops attrs
    return [mark._replace(probability=score) for mark, score in zip(from_spans(group), scores)]


def write_token_probabilities(doc: Doc, name: str, probabilities: list[float | None]) -> None:
    if not Token.has_extension(_TOKEN_EXTENSIONS[name]):  # as in a process that unpickled us
        register_extensions()
    doc.user_data[f"{PROBABILITIES}{name}"] = probabilities


def token_probabilities(doc: Doc, name: str) -> Sequence[float | None]:
    """All None if we wrote none, or the tokens have changed since."""
    stored = doc.user_data.get(f"{PROBABILITIES}{name}", ())
    return stored if len(stored) == len(doc) else [None] * len(doc)


def write_entity_probabilities(doc: Doc, entities: list[tuple]) -> None:
    """Each entity is its start and end characters, its label and its probability."""
    register_extensions()
    doc.user_data[f"{PROBABILITIES}ner"] = entities


def entity_probabilities(doc: Doc) -> dict[tuple, float] | None:
    """By start, end and label. None if we have not processed the Doc."""
    stored = doc.user_data.get(f"{PROBABILITIES}ner")
    return None if stored is None else {tuple(entity[:3]): entity[3] for entity in stored}


def _entity_probability(span: Span) -> float | None:
    stored, key = span.doc.user_data.get(f"{PROBABILITIES}ner", ()), span.start_char
    at = bisect_left(stored, key, key=itemgetter(0))
    is_ours = at < len(stored) and tuple(stored[at][:3]) == (key, span.end_char, span.label_)
    return stored[at][3] if is_ours else None


def _token_probability(name: str, token: Token) -> float | None:
    return token_probabilities(token.doc, name)[token.i]


def _span(doc: Doc, start: int, end: int, label: str = "") -> Any:
    return doc.char_span(start, end, label, alignment_mode="expand")


def _frames(doc: Doc) -> list[Frame]:
    by_link = defaultdict(list)
    for mark in read_output(doc, "srl"):
        by_link[mark.link].append(mark)
    frames = []
    for predicate in by_link[None]:
        roles = by_link[predicate.start, predicate.end]
        arguments = [_span(doc, role.start, role.end, role.labels[0]) for role in roles]
        span = _span(doc, predicate.start, predicate.end, "|".join(predicate.labels))
        frames.append(Frame(span, arguments, predicate.probability, [r.probability for r in roles]))
    return frames


def _relations(doc: Doc) -> list[TemporalRelation]:
    return [
        TemporalRelation(
            _span(doc, m.start, m.end), _span(doc, *m.link), m.labels[0], m.probability
        )
        for m in read_output(doc, "temporal")
        if m.link
    ]


def _events(doc: Doc) -> list[Mark]:
    return [mark for mark in read_output(doc, "temporal") if not mark.link]


def _is_best(doc: Doc) -> bool | None:
    group = doc.spans.get(f"{group_name('temporal')}_output")
    return None if group is None else group.attrs.get("is_best")


def _timeline(doc: Doc) -> list[Span]:
    return [_span(doc, event.start, event.end) for event in _events(doc)]


def _timeline_probabilities(doc: Doc) -> list[float | None]:
    return [event.probability for event in _events(doc)]


# No lambdas: `n_process` pickles the getters on systems that spawn processes.
_GETTERS = {
    "frames": _frames,
    "temporal_relations": _relations,
    "temporal_is_best": _is_best,
    "timeline": _timeline,
    "timeline_probabilities": _timeline_probabilities,
}


def register_extensions() -> None:
    """Define `doc._.frames` and the rest, unless they are defined. Our components do it too."""
    for name, getter in _GETTERS.items():
        if not Doc.has_extension(name):
            Doc.set_extension(name, getter=getter)
    for name, extension in _TOKEN_EXTENSIONS.items():
        if not Token.has_extension(extension):
            Token.set_extension(extension, getter=partial(_token_probability, name))
    if not Span.has_extension("entity_probability"):
        Span.set_extension("entity_probability", getter=_entity_probability)
