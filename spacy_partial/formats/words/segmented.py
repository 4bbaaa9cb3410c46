"""A sentence a line, with whitespace between the words of a language that writes none."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...errors import InputError, quote
from ..base import Reading, check_length, from_file, located

_TAGGED = re.compile(r".+/[^/\d].*")
_KYTEA = re.compile(r"(?=.*\w[|-]\w)(?:[^|\- ][|\- ]){2,}[^|\- ]")
_CONLLU = re.compile(r"\d+\t(?:[^\t]+\t){8}")
_NO_WORDS = re.compile(r"#\s.*|[,;]+|sep=.")
Extent = tuple[int, int]

_PIECE = re.compile(r"\S+")


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    lines = [(number, line.strip()) for number, line in reading.lines(path) if line.strip()]
    _check_format(lines, path, reading)
    for number, line in lines:
        if _NO_WORDS.fullmatch(line):
            what = "Lines that look like comments or empty rows, read as sentences"
            reading.notes.count(what, f"{path}:{number}")
        words = line.split()
        extents = list(pairwise(accumulate(map(len, words), initial=0)))
        with located(path, number):
            doc = segmented_doc("".join(words), extents, reading)
        yield from_file(doc, path, number)


def _check_format(lines: list[tuple[int, str]], path: Path, reading: Reading) -> None:
    """Any text can be split at whitespace, so only its looks tell of a wrong --format."""
    for name, pattern in (("kytea", _KYTEA.fullmatch), ("conllu", _CONLLU.match)):
        alike = [(number, line) for number, line in lines if pattern(line)]
        if 2 * len(alike) > len(lines):
            raise InputError(
                f"{path}:{alike[0][0]}: {quote(alike[0][1])}, like most lines, is not words with "
                f"spaces between them. Use --format {name} --task segment."
            )
        for number, _ in alike:
            what = f"Lines that look like --format {name}, read as words"
            reading.notes.count(what, f"{path}:{number}")
    words = [word for _, line in lines for word in line.split()]
    tagged = list(filter(_TAGGED.fullmatch, words))
    if 2 * len(tagged) > len(words):
        reading.notes.say(
            f"{path}: most words look like KyTea's word/POS, as {quote(tagged[0])} does, and are "
            "read whole. Remove the tags, unless they are part of the text."
        )
    elif lines and len(words) == len(lines):
        reading.notes.say(
            f"{path}: no line has whitespace, so each is read as a sentence of one word. Give a "
            "sentence a line, with spaces between its words."
        )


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
