"""TimeML: a text, its events and the temporal links between them. MATRES builds on it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.sax.xmlreader import AttributesImpl

from spacy.tokens import Doc

from ...annotation import Annotation, Mark, label_set
from ...errors import InputError, quote
from ..base import Reading, from_file, located, trimmed
from ..xml_files import Handler, read_xml

Offsets = tuple[int, int]
_TYPES = {
    "BEFORE": ("BEFORE", "IBEFORE"),
    "AFTER": ("AFTER", "IAFTER"),
    "INCLUDES": ("INCLUDES", "BEGUN_BY", "ENDED_BY"),
    "IS_INCLUDED": ("IS_INCLUDED", "BEGINS", "ENDS"),
    "SIMULTANEOUS": ("SIMULTANEOUS", "IDENTITY", "DURING", "DURING_INV"),
    "VAGUE": ("VAGUE", "NONE"),
}
_LABELS = {name: label for label, names in _TYPES.items() for name in names}


@dataclass
class Element:
    """Names are in one case. `start` and `end` count the characters of all the file's text."""

    name: str
    attributes: dict[str, str]
    line: int
    start: int
    end: int = 0


class Document(NamedTuple):
    """events: by eid, with None for one that is not in the text. instances: eiid to eid."""

    path: Path
    text: str
    events: dict[str, Offsets | None]
    instances: dict[str, str]
    elements: list[Element]


@dataclass
class _Collector(Handler):
    elements: list[Element] = field(default_factory=list)
    opened: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    length: int = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        super().startElement(name, attrs)
        attributes = {key.lower(): value.strip() for key, value in attrs.items()}
        line = self.locator.getLineNumber() or 1
        self.opened.append(Element(name.split(":")[-1].upper(), attributes, line, self.length))
        self.elements.append(self.opened[-1])

    def endElement(self, name: str) -> None:
        super().endElement(name)
        self.opened.pop().end = self.length

    def characters(self, content: str) -> None:
        self.pieces.append(content)
        self.length += len(content)


def read_document(path: Path, reading: Reading) -> Document:
    parsed = _Collector()
    read_xml(path, reading.encoding, parsed)
    elements, whole = parsed.elements, "".join(parsed.pieces)
    bodies = [element for element in elements if element.name == "TEXT"]
    if len(bodies) > 1:
        raise InputError(f"{path}:{bodies[1].line}: a second <TEXT>. Give one document a file.")
    if not bodies and elements[0].name != "TIMEML":
        raise InputError(f"{path} has no <TimeML> or <TEXT> element. Give a TimeML file.")
    body = (bodies or elements)[0]
    first, last = trimmed(body.start, body.end, whole)
    if first >= last:
        raise InputError(f"{path}:{body.line}: <{body.name}> is empty. Put the text inside it.")
    document = Document(path, whole[first:last], {}, {}, elements)
    for element in elements:
        with located(path, element.line):
            if element.name == "EVENT":
                start, end = trimmed(element.start, element.end, whole)
                inside = first <= start < end <= last
                if (eid := _attribute(element, "eid")) in document.events:
                    raise InputError(f"The eid {quote(eid)} names two events. Change one.")
                document.events[eid] = (start - first, end - first) if inside else None
                if "eiid" in element.attributes:  # later TimeML has no MAKEINSTANCE
                    document.instances.setdefault(element.attributes["eiid"], eid)
            elif element.name == "MAKEINSTANCE":
                eid, eiid = _attribute(element, "eventID"), _attribute(element, "eiid")
                if document.instances.setdefault(eiid, eid) != eid:
                    raise InputError(f"The eiid {quote(eiid)} names two events. Change one.")
    return document


def _attribute(element: Element, name: str) -> str:
    if not element.attributes.get(name.lower()):
        raise InputError(f"This <{element.name}> has no {name}. Add it.")
    return element.attributes[name.lower()]


class Relations:
    """Gathers the links of one document, and notes those that it leaves out."""

    def __init__(self, document: Document, reading: Reading) -> None:
        self.document, self._reading = document, reading
        self._marks: dict[Mark, None] = {}

    def add(self, source: Offsets, target: Offsets, labels: tuple[str, ...], where: str) -> None:
        relation = Mark("relation", *source, labels, link=target)
        if source == target:
            self._reading.notes.count("Links between instances of one event, left out", where)
        elif relation in self._marks:
            self._reading.notes.count("Repeated links, read once", where)
        else:
            self._marks[relation] = None

    def report_missing(self, name: str, where: str) -> None:
        self._reading.notes.say(f"{where}: {self.document.path.name} has no event {quote(name)}.")
        self._reading.notes.count("Links to a missing event, skipped", where)

    def doc(self, events: Iterable[Offsets], path: Path, line: int) -> Doc:
        document, unmarked = self.document, self._reading.unmarked
        with located(document.path, 1):
            doc = self._reading.tokenize(document.text)
        marks = [Mark("event", *event) for event in sorted(set(events))]
        if unmarked != "unknown" and (marks or unmarked != "submitted"):
            marks.append(Mark("complete", 0, len(document.text)))
        Annotation(doc, "temporal").add([*marks, *self._marks])
        return from_file(doc, path, line, {"id": document.path.stem})


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    document = read_document(path, reading)
    relations = Relations(document, reading)
    for element in document.elements:
        where = f"{path}:{element.line}"
        if element.name == "EVENT" and not document.events[element.attributes["eid"]]:
            reading.notes.count("Events outside TEXT or without words, left out", where)
        elif element.name in ("SLINK", "ALINK"):
            reading.notes.count(f"{element.name}s, left out", where)
        elif element.name == "TLINK":
            with located(path, element.line):
                _add_link(element, relations, where, reading)
    yield relations.doc(filter(None, document.events.values()), path, 1)


def _add_link(link: Element, relations: Relations, where: str, reading: Reading) -> None:
    if link.attributes.get("timeid") or link.attributes.get("relatedtotime"):
        reading.notes.count("Links to times, left out", where)
        return
    names = [_attribute(link, "eventInstanceID"), _attribute(link, "relatedToEventInstance")]
    labels, document = _labels(_attribute(link, "relType")), relations.document
    if missing := [name for name in names if document.instances.get(name) not in document.events]:
        relations.report_missing(missing[0], where)
        return
    source, target = (document.events[document.instances[name]] for name in names)
    if source and target:
        relations.add(source, target, labels, where)
    else:
        reading.notes.count("Links to events outside TEXT, left out", where)


def _labels(value: str) -> tuple[str, ...]:
    names = () if value.upper() in ("_", "?", "UNKNOWN") else label_set(value.upper())
    if not set(names) <= set(_LABELS):
        raise InputError(
            f"The relType {quote(value)} is unknown. Choose from: {', '.join(_LABELS)}."
        )
    return label_set([_LABELS[name] for name in names])
