"""BioC, as XML or JSON: documents of passages, with annotations and relations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading, at, from_extra
from ..exports.passes import Entry, Marked, tool_labels
from ..json_records import expect, first_of, listed, records
from ..xml_files import read_xml
from .pubtator import Article, entries

_LABELS = ("type", "Type", "label", "entity_type", "class", "category")
_CONCEPTS = ("identifier", "MESH", "concept_id", "Identifier")
_SECOND = ("2", "target", "object", "tail")  # how the role of a relation's target ends
_LONGEST_GAP = 100  # between passages, that is kept so that the offsets stay the file's


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    articles = []
    for number, document in enumerate(_documents(path, reading), start=1):
        where = f"{path}, document {quote(document.id or number)}"
        with at(where):
            articles.append(_article(document, where))
    return entries(articles, path, reading)


def _documents(path: Path, reading: Reading) -> list[Any]:
    with path.open("rb") as file:
        is_json = file.read(100).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"[", b"{")
    try:
        if not is_json:
            return from_extra("bioc.biocxml").loads(read_xml(path, reading.encoding)).documents
        decode = from_extra("bioc.biocjson.decoder").parse_doc
        return [
            decode(document)
            for _, record in records(path, reading.encoding)
            for document in (listed(record, "documents") if "documents" in record else [record])
        ]
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path} is not BioC: something lacks a part or has a wrong one ({quote(error)}). A "
            "passage has an offset, and an annotation has an id and locations. Export it again."
        ) from None


def _article(document: Any, where: str) -> Article:
    article, text = Article(str(document.id), where), ""
    pieces = []  # each passage's or sentence's offset in the file, its offset here, and its text
    for passage in document.passages:
        for piece in [passage] if passage.text else passage.sentences:
            if piece.text:
                offset, words = expect(piece.offset, int, "offset"), expect(piece.text, str, "text")
                gap = offset - len(text)
                text += " " * (gap if 0 < gap <= _LONGEST_GAP else bool(text))
                pieces.append((offset, len(text), words))
                text += words
    article.parts = [text]
    sentences = (sentence for passage in document.passages for sentence in passage.sentences)
    holders = [document, *document.passages, *sentences]
    for annotation in (each for holder in holders for each in holder.annotations):
        infons = expect(annotation.infons, dict, "infons")
        span = _placed(annotation, pieces)._replace(labels=tool_labels([_infon(infons, _LABELS)]))
        article.add(span, _infon(infons, _CONCEPTS))
        article.concepts[f"#{annotation.id}"].append(article.spans[-1])
    for relation in (each for holder in holders for each in holder.relations):
        infons = dict(expect(relation.infons, dict, "infons"))
        label = str(infons.pop(first_of(infons, ("type", "relation", "label")), ""))
        # A relation has nodes, which are annotations, or else names two concepts.
        ends = [f"#{node.refid}" for node in relation.nodes]
        if ends and str(relation.nodes[0].role).lower().endswith(_SECOND):
            ends.reverse()
        ends = ends or [str(value) for key, value in infons.items() if key != "novel"]
        source, target = ends if len(ends) == 2 else ("", "")
        article.relations.append((where, label, source, target))
    return article


def _infon(infons: dict[str, Any], keys: tuple[str, ...]) -> str:
    return str(infons.get(first_of(infons, keys)) or "")


def _placed(annotation: Any, pieces: list[tuple[int, int, str]]) -> Marked:
    """Within a passage, some programs count characters and others bytes."""
    stated = None if annotation.text is None else expect(annotation.text, str, "text")
    extents = []
    for location in annotation.locations:
        start, length = (expect(n, int, "a location") for n in (location.offset, location.length))
        before = [piece for piece in pieces if piece[0] <= start]
        offset, here, text = max(before, key=lambda piece: piece[0], default=(0, 0, ""))
        start -= offset
        if stated and text[start : start + length] != stated:
            data = text.encode(errors="replace")
            if data[start : start + length].decode(errors="replace") == stated:
                start, length = len(data[:start].decode(errors="replace")), len(stated)
        extents.append((here + start, here + start + length))
    if not extents:
        return Marked(0, 0)
    first, *further = extents
    return Marked(*first, text=None if further else stated or None, further=tuple(further))
