"""What the readers of segmented text share: Docs whose tokens are their words."""

import re
from collections.abc import Sequence

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ..base import Reading, check_length

Extent = tuple[int, int]

_PIECE = re.compile(r"\S+")


def pieces(text: str, extent: Extent) -> list[Extent]:
    """The parts of a word between its whitespace, at which a segmenter always divides."""
    return [piece.span() for piece in _PIECE.finditer(text, *extent)]


def segmented_doc(text: str, extents: Sequence[Extent], reading: Reading) -> Doc:
    """Only whitespace lies between the extents. Beyond one space it is a token, as in spaCy."""
    check_length(len(text))
    words, spaces = [], []
    for (start, end), following in zip(extents, [*(start for start, _ in extents[1:]), len(text)]):
        gap = text[end:following]
        words.append(text[start:end])
        spaces.append(gap.startswith(" "))
        if rest := gap.removeprefix(" "):
            words.append(rest)
            spaces.append(False)
    doc = reading.sentence(words, spaces=spaces)
    Annotation(doc, "segment").add(Mark("word", *extent) for extent in extents)
    return doc
