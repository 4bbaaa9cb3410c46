"""A TimeML file's text, events and links, for every format of temporal relations."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl, Locator

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...errors import InputError, quote
from ...files import read_text
from ..base import Reading, from_file, located

Offsets = tuple[int, int]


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
class _Collector(ContentHandler):
    locator: Locator
    elements: list[Element] = field(default_factory=list)
    opened: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    length: int = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        attributes = {key.lower(): value.strip() for key, value in attrs.items()}
        line = self.locator.getLineNumber() or 1
        self.opened.append(Element(name.split(":")[-1].upper(), attributes, line, self.length))
        self.elements.append(self.opened[-1])

    def endElement(self, name: str) -> None:
        self.opened.pop().end = self.length

    def characters(self, content: str) -> None:
        self.pieces.append(content)
        self.length += len(content)

    def skippedEntity(self, name: str) -> None:
        raise InputError(f"The entity &{name}; is unknown. Write the character itself.")


def _parse(path: Path, reading: Reading) -> _Collector:
    from defusedxml import DefusedXmlException
    from defusedxml.expatreader import create_parser

    # Old files name a DTD. The parser never fetches it, so that needs no refusal.
    parser = create_parser(forbid_external=False)
    collector = _Collector(parser)
    parser.setContentHandler(collector)
    xml = read_text(path, reading.encoding)
    try:
        parser.feed(xml)
        parser.close()
    except SAXParseException as error:
        line, column = error.getLineNumber() or 1, error.getColumnNumber() or 0
        near = xml.split("\n")[line - 1][max(column - 20, 0) : column + 30]
        raise InputError(
            f"{path}:{line}: this is not well-formed XML ({error.getMessage()}), near "
            f"{quote(near)}. Close every tag, write & as &amp; and < as &lt;, and put nothing "
            "before <?xml."
        ) from None
    except DefusedXmlException as error:
        raise InputError(
            f"{path}:{parser.getLineNumber()}: this XML defines the entity "
            f"{quote(getattr(error, 'name', ''))}, which is unsafe to expand. Remove the "
            "definition, and write its text in place."
        ) from None
    except InputError as error:
        raise InputError(f"{path}:{parser.getLineNumber()}: {error}") from None
    return collector


def read_document(path: Path, reading: Reading) -> Document:
    parsed = _parse(path, reading)
    elements, whole = parsed.elements, "".join(parsed.pieces)
    bodies = [element for element in elements if element.name == "TEXT"]
    if len(bodies) > 1:
        raise InputError(f"{path}:{bodies[1].line}: a second <TEXT>. Give one document a file.")
    if not bodies and elements[0].name != "TIMEML":
        raise InputError(f"{path} has no <TimeML> or <TEXT> element. Give a TimeML file.")
    body = (bodies or elements)[0]
    first, last = _trimmed(whole, body)
    if first >= last:
        raise InputError(f"{path}:{body.line}: <{body.name}> is empty. Put the text inside it.")
    document = Document(path, whole[first:last], {}, {}, elements)
    for element in elements:
        with located(path, element.line):
            if element.name == "EVENT":
                start, end = _trimmed(whole, element)
                inside = first <= start < end <= last
                eid = _new_id(element, "eid", document.events)
                document.events[eid] = (start - first, end - first) if inside else None
                if "eiid" in element.attributes:  # later TimeML has no MAKEINSTANCE
                    document.instances.setdefault(element.attributes["eiid"], eid)
            elif element.name == "MAKEINSTANCE":
                eid, eiid = attribute(element, "eventID"), attribute(element, "eiid")
                if document.instances.setdefault(eiid, eid) != eid:
                    raise InputError(f"The eiid {quote(eiid)} names two events. Change one.")
    return document


def _trimmed(text: str, element: Element) -> Offsets:
    inner = text[element.start : element.end]
    return element.end - len(inner.lstrip()), element.start + len(inner.rstrip())


def attribute(element: Element, name: str) -> str:
    if not element.attributes.get(name.lower()):
        raise InputError(f"This <{element.name}> has no {name}. Add it.")
    return element.attributes[name.lower()]


def _new_id(element: Element, name: str, used: dict[str, Offsets | None]) -> str:
    value = attribute(element, name)
    if value in used:
        raise InputError(f"The {name} {quote(value)} names two events. Change one.")
    return value


def report_missing(name: str, document: Document, where: str, reading: Reading) -> None:
    reading.notes.say(f"{where}: {document.path.name} has no event {quote(name)}.")
    reading.notes.count("Links to a missing event, skipped", where)


def with_relations(
    document: Document,
    events: Iterable[Offsets],
    relations: Iterable[Mark],
    path: Path,
    line: int,
    reading: Reading,
) -> Doc:
    with located(document.path, 1):
        doc = reading.tokenize(document.text)
    marks = [Mark("event", *event) for event in sorted(set(events))]
    if reading.unmarked != "unknown" and (marks or reading.unmarked != "submitted"):
        marks.append(Mark("complete", 0, len(document.text)))
    Annotation(doc, "temporal").add([*marks, *relations])
    return from_file(doc, path, line, {"id": document.path.stem})
