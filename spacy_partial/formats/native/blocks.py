"""Reading a corpus a block at a time, in any order, so that it need not fit in memory."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from random import Random
from typing import IO, Any

from spacy.language import Language
from spacy.tokens import Doc

from ...files import read_text
from ...spacy_internals import docbin_parts
from ..base import Reading
from ..corpus import corpus_files
from . import docbin, jsonl

_TOKENS_A_BLOCK = 1_000
_BYTES_A_BLOCK = 2**16
_DOCUMENTS_AT_ONCE = 8


def read_blocks(path: Path, nlp: Language, rng: Random) -> Iterator[list[Doc]]:
    """Every document once. The files are shuffled, and so are the blocks of each."""
    files = corpus_files(path)
    rng.shuffle(files)
    for file in files:
        if file.suffix.lower() == ".spacy":
            with docbin.decoding(file):
                for first, part in docbin_parts(file, nlp.vocab, _TOKENS_A_BLOCK, rng):
                    yield docbin.docs_of(part, nlp.vocab, file, first)
        else:
            docs = jsonl.read(file, _ShuffledReading(nlp, rng=rng))
            while block := list(islice(docs, _DOCUMENTS_AT_ONCE)):
                yield block


@dataclass
class _ShuffledReading(Reading):
    rng: Random = field(default_factory=Random)

    def lines(self, path: Path) -> Any:
        with path.open("rb") as file:
            blocks, number, ordered = [], 1, False
            while lines := _next_lines(file, path, start := file.tell()):
                blocks.append((start, number))
                number += len(lines)
                ordered |= any('"answer"' in line for line in lines)  # a later one may correct it
            if not ordered:
                self.rng.shuffle(blocks)
            for start, number in blocks:
                yield from enumerate(_next_lines(file, path, start), number)


def _next_lines(file: IO[bytes], path: Path, start: int) -> list[str]:
    file.seek(start)
    data = file.read(_BYTES_A_BLOCK) + file.readline()
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8" if start else "utf-8-sig", "replace").read()
    if "\0" in text or text.count("\ufffd") > data.count("\ufffd".encode()):
        read_text(path)  # which says what is wrong, and where
    return text.removesuffix("\n").split("\n") if text else []
