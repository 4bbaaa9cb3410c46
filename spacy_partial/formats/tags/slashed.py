"""A sentence a line, with each word as word/TAG."""

import re
from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc

from ...errors import InputError, quote
from ..base import Reading
from .tagging import Tagged, tagged_docs

_RULE = re.compile(r"\W?([=\-_*~])\1{4,}")  # such as the one between two abstracts
_FEW_JOINED = 2
_JOINED_SHARE = 0.05


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    lines = [(number, line) for number, line in reading.lines(path) if line.strip()]
    sentences = [_tokens(line, path, number, reading) for number, line in lines]
    _refuse_missing_tags(sentences, path)
    return tagged_docs(sentences, path, reading)


def _tokens(line: str, path: Path, number: int, reading: Reading) -> list[Tagged]:
    where = f"{path}:{number}"
    tokens: list[Tagged] = []
    untagged: list[str] = []
    for piece in line.split():
        word, slash, tag = piece.rpartition("/")
        if word:
            if untagged:
                reading.notes.count("Words with spaces, joined up to the next tag", where)
            tokens.append(Tagged(number, " ".join([*untagged, word]), tag))
            untagged = []
        elif slash and tag:
            raise InputError(
                f"{where}: the tag {quote(piece)} has no word. Write word/TAG, with no space "
                "before the slash."
            )
        elif tokens and not untagged and _RULE.fullmatch(piece):
            reading.notes.count("Rules such as =====, read as tokens with an unknown tag", where)
            tokens.append(Tagged(number, piece, "_"))
        else:
            untagged.append(piece)
    if not tokens:
        raise InputError(
            f"{where}: {quote(line.strip())} has no tag. Write each word as word/TAG, or word/_ if "
            "its tag is unknown, and remove titles and comments. For a token a line, use --format "
            "conll --task tag."
        )
    if untagged:
        raise InputError(
            f"{where}: the line ends in {quote(' '.join(untagged))}, which has no tag. Write "
            "word/TAG, or word/_ if the tag is unknown."
        )
    return tokens


def _refuse_missing_tags(sentences: list[list[Tagged]], path: Path) -> None:
    """Words with spaces are rare. Many of them mean that unknown tags were simply left off."""
    joined = [token for sentence in sentences for token in sentence if " " in token.word]
    if len(joined) > max(_FEW_JOINED, _JOINED_SHARE * sum(map(len, sentences))):
        raise InputError(
            f"{path}:{joined[0].line}: {quote(joined[0].word)} has one tag for several words, "
            f"like {len(joined) - 1:,} more. Write word/_ where a tag is unknown. If so many words "
            "do hold spaces, use --format conll --task tag, with tabs between columns."
        )
