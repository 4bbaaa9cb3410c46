"""Plain text, as documents with no annotation."""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc

from ...annotation.origin import RAW_TOKENS
from ...files import read_text
from ..base import Reading, from_file, located


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    """A document a line."""
    for number, line in reading.lines(path):
        if line.strip():
            with located(path, number):
                yield _document(line.strip(), path, number, reading)


def read_whole(path: Path, reading: Reading) -> Iterator[Doc]:
    """The file as one document."""
    text = read_text(path, reading.encoding).strip()
    with located(path, 1):
        yield _document(text, path, 1, reading)


def _document(text: str, path: Path, line: int, reading: Reading) -> Doc:
    return from_file(reading.tokenize(text), path, line, {RAW_TOKENS: True})
