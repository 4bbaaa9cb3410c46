"""TimeML: events, and the temporal links between them."""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.marks import label_set
from ...errors import InputError, quote
from ..base import Reading, located
from .timeml_document import (
    Document,
    Element,
    attribute,
    read_document,
    report_missing,
    with_relations,
)

_TYPES = {
    "BEFORE": ("BEFORE", "IBEFORE"),
    "AFTER": ("AFTER", "IAFTER"),
    "INCLUDES": ("INCLUDES", "BEGUN_BY", "ENDED_BY", "DURING_INV"),
    "IS_INCLUDED": ("IS_INCLUDED", "BEGINS", "ENDS", "DURING"),
    "SIMULTANEOUS": ("SIMULTANEOUS", "IDENTITY"),
    "VAGUE": ("VAGUE", "NONE"),
}
_LABELS = {name: label for label, names in _TYPES.items() for name in names}


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    document = read_document(path, reading)
    relations: dict[Mark, None] = {}
    for element in document.elements:
        where = f"{path}:{element.line}"
        if element.name == "EVENT" and not document.events[element.attributes["eid"]]:
            reading.notes.count("Events outside TEXT or without words, left out", where)
        elif element.name in ("SLINK", "ALINK"):
            reading.notes.count(f"{element.name}s, left out", where)
        elif element.name == "TLINK":
            with located(path, element.line):
                relation = _relation(element, document, where, reading)
            if relation in relations:
                reading.notes.count("Repeated links, read once", where)
            elif relation:
                relations[relation] = None
    events = filter(None, document.events.values())
    yield with_relations(document, events, relations, path, 1, reading)


def _relation(link: Element, document: Document, where: str, reading: Reading) -> Mark | None:
    if link.attributes.get("timeid") or link.attributes.get("relatedtotime"):
        reading.notes.count("Links to times, left out", where)
        return None
    names = [attribute(link, "eventInstanceID"), attribute(link, "relatedToEventInstance")]
    labels = _labels(attribute(link, "relType"))
    for name in names:
        if document.instances.get(name) not in document.events:
            report_missing(name, document, where, reading)
            return None
    source, target = (document.events[document.instances[name]] for name in names)
    if not source or not target:
        reading.notes.count("Links to events outside TEXT, left out", where)
    elif source == target:
        reading.notes.count("Links between instances of one event, left out", where)
    else:
        return Mark("relation", *source, labels, link=target)
    return None


def _labels(value: str) -> tuple[str, ...]:
    names = () if value.upper() in ("_", "?", "UNKNOWN") else label_set(value.upper())
    if not set(names) <= set(_LABELS):
        raise InputError(
            f"The relType {quote(value)} is unknown. Choose from: {', '.join(_LABELS)}."
        )
    return label_set([_LABELS[name] for name in names])
