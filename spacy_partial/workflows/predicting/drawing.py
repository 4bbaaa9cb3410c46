"""A page that shows the first texts with their findings."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...annotation import Mark
from ...files import write_text
from ...formats.texts import Text
from ...overwriting import FileKind, head
from ..pages import render_page
from .findings import Found, label_of

MAX_DRAWN_TEXTS = 500
MAX_DRAWN_CHARACTERS = 20_000  # of one text
_GOLDEN_ANGLE = 137.5  # so that the commonest labels get the most different hues

PAGE = FileKind("a page of findings", lambda path: b"<title>Findings of " in head(path))


class Piece(NamedTuple):
    text: str
    label: str | None = None
    probability: float | None = None


class Link(NamedTuple):
    source: str
    label: str
    target: str
    probability: float | None


class Drawing(NamedTuple):
    """layers: the text, once for each set of findings that do not overlap."""

    place: str
    layers: list[list[Piece]]
    links: list[Link]
    is_cut: bool


def draw(text: Text, found: list[Found]) -> Drawing:
    """Tags and words are left out where they only prepare for other findings."""
    shown = text.text[:MAX_DRAWN_CHARACTERS]
    found = [each for each in found if not each.task.feeds_others] or found
    marks = [m for each in found for m in each.marks if max(m.end, *m.link or (0,)) <= len(shown)]
    links = []
    for mark in marks:
        if mark.link:  # a predicate comes before its argument
            ends = [shown[slice(*edges)] for edges in (mark[1:3], mark.link)]
            source, target = ends if mark.traits.pairs else reversed(ends)
            links.append(Link(source, label_of(mark), target, mark.probability))
    layers = [_pieces(shown, layer) for layer in _layers([m for m in marks if not m.link])]
    return Drawing(f"{text.file}:{text.line}", layers, links, len(shown) < len(text.text))


def _layers(marks: Sequence[Mark]) -> list[list[Mark]]:
    layers: list[list[Mark]] = [[]]
    for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
        free = next((each for each in layers if not each or each[-1].end <= mark.start), None)
        if free is None:
            layers.append(free := [])
        free.append(mark)
    return layers


def _pieces(text: str, marks: Sequence[Mark]) -> list[Piece]:
    pieces: list[Piece] = []
    done = 0
    for mark in marks:
        label = label_of(mark) if mark.labels or mark.traits.claims else ""
        pieces += (
            Piece(text[done : mark.start]),
            Piece(text[mark.start : mark.end], label, mark.probability),
        )
        done = mark.end
    return [*pieces, Piece(text[done:])]


def write_drawings(path: Path, pipeline: str, drawings: Sequence[Drawing], n_texts: int) -> None:
    pieces = (piece for drawing in drawings for layer in drawing.layers for piece in layer)
    labels = Counter(piece.label for piece in pieces if piece.label is not None).most_common()
    hues = {label: (200 + k * _GOLDEN_ANGLE) % 360 for k, (label, _) in enumerate(labels)}
    page = render_page("findings", pipeline=pipeline, drawings=drawings, n_texts=n_texts, hues=hues)
    write_text(path, page)
