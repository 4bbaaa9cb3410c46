"""The names that were marked in training, kept as checksums so that a model holds no text."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark


def marked_names(docs: Sequence[Doc], marks: Sequence[Sequence[Mark]]) -> Iterator[str]:
    for doc, doc_marks in zip(docs, marks):
        text = doc.text if doc_marks else ""
        yield from (text[mark.start : mark.end] for mark in doc_marks if mark.kind == "span")


def with_names(stored: str, names: Iterable[str]) -> str:
    checksums = sorted(_checksums(stored).union(map(_checksum, names)))
    return b64encode(np.array(checksums, dtype="<u4").tobytes()).decode()


def has_name(stored: str, name: str) -> bool:
    return _checksum(name) in _checksums(stored)


@lru_cache(maxsize=4)
def _checksums(stored: str) -> frozenset[int]:
    return frozenset(np.frombuffer(b64decode(stored), dtype="<u4").tolist())


def _checksum(name: str) -> int:
    return zlib.crc32("".join(name.lower().split()).encode(errors="replace"))
