"""CoNLL columns whose labels are tags of any tag set."""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc

from ...errors import InputError, quote
from ..base import Reading
from .columns import Row, double_spaced, read_sentences
from .tagging import Tagged, tagged_docs

_ROWS_TO_COMPARE = 200


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    sentences = [sentence.rows for sentence in read_sentences(path, reading, None)]
    rows = [row for sentence in sentences for row in sentence]
    if not reading.columns:
        _refuse_swapped_columns(rows, path)
    _refuse_prose(rows, path)
    if len(sentences) > 2 and len(sentences) == len(rows):
        raise double_spaced(path, rows[0])
    tokens = [[Tagged(row.line, row.word, row.label) for row in each] for each in sentences]
    return tagged_docs(tokens, path, reading)


def _refuse_swapped_columns(rows: list[Row], path: Path) -> None:
    """Tags are fewer than words, and more often in capitals."""
    words, labels = {row.word for row in rows}, {row.label for row in rows}
    capitals = sum(row.word.isupper() and not row.label.isupper() for row in rows)
    if 2 * capitals > len(rows) or (len(rows) >= _ROWS_TO_COMPARE and len(labels) > len(words)):
        raise InputError(
            f"{path}:{rows[0].line}: the first column, as in {quote(rows[0].word)}, looks like "
            "tags. Give the order, with --columns tag,word or --columns word,tag."
        )


def _refuse_prose(rows: list[Row], path: Path) -> None:
    """Any two words make a row, so a title or a footer shows only by its unlikely tag."""
    odd = [row for row in rows if any(" " in member.strip() for member in row.label.split("|"))]
    lower = [row for row in rows if row.label != row.label.upper()]
    if len(rows) > 3 and all(row in (rows[0], rows[-1]) for row in lower):
        odd += lower
    if odd:
        raise InputError(
            f"{path}:{odd[0].line}: {quote(odd[0].label)}, on the word {quote(odd[0].word)}, does "
            "not look like the file's tags. If this is a title, header or note, remove it; if it "
            "is a token, spell its tag like the others."
        )
