"""Reading a corpus a block at a time, in any order, so that it need not fit in memory."""

import io
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ...files import read_text
from ..base import Reading
from ..corpus import corpus_files
from . import docbin, jsonl

_TOKENS_A_BLOCK = 1_000
_BYTES_A_BLOCK = 2**16
_DOCUMENTS_AT_ONCE = 8
_BYTES_IN_MEMORY = 2**22  # a DocBin that inflates to more goes to a temporary file
_BINARY = ("tokens", "spaces")
# With what stands for each in a file that lacks it
_BY_DOCUMENT: dict[str, Any] = {"cats": {}, "flags": {}, "span_groups": b"", "user_data": None}


def read_blocks(path: Path, nlp: Language, rng: Random) -> Iterator[list[Doc]]:
    """Every document once. The files are shuffled, and so are the blocks of each."""
    files = corpus_files(path)
    rng.shuffle(files)
    for file in files:
        if file.suffix.lower() == ".spacy":
            yield from _docbin_blocks(file, nlp, rng)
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


def _docbin_blocks(path: Path, nlp: Language, rng: Random) -> Iterator[list[Doc]]:
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file, docbin.decoding(path):
        _inflate(path, file)
        fields = _index(file)
        for string in fields["strings"]:
            nlp.vocab.strings.add(string)
        starts = np.append(0, np.frombuffer(fields["lengths"], dtype=np.int32).cumsum())
        cuts = np.flatnonzero(np.diff(starts[:-1] // _TOKENS_A_BLOCK, prepend=-1))
        blocks = list(pairwise([*cuts.tolist(), len(starts) - 1]))
        rng.shuffle(blocks)
        for first, last in blocks:
            part = _part(file, fields, starts[first : last + 1], first)
            yield docbin.docs_of(part, nlp.vocab, path, first)


def _inflate(path: Path, inflated: IO[bytes]) -> None:
    inflater = zlib.decompressobj()
    with path.open("rb") as file:
        while not inflater.eof:
            data = inflater.unconsumed_tail or file.read(_BYTES_A_BLOCK)
            if not inflated.write(inflater.decompress(data, _BYTES_IN_MEMORY)) and not data:
                raise ValueError("It is cut short.")


def _index(file: IO[bytes]) -> dict[str, Any]:
    """A DocBin's fields. For the large ones, where in the file they or their items begin."""

    def unpacker_at(offset: int) -> Any:
        file.seek(offset)
        return srsly.msgpack.Unpacker(file, raw=False, read_size=2**16, max_buffer_size=2**31 - 1)

    fields: dict[str, Any] = {}
    unpacker = unpacker_at(offset := 0)
    for _ in range(unpacker.read_map_header()):
        key = unpacker.unpack()
        if key in _BINARY:  # even to skip them, msgpack would load them
            file.seek(offset + unpacker.tell())
            width = {b"\xc4": 1, b"\xc5": 2, b"\xc6": 4}[file.read(1)]
            size = int.from_bytes(file.read(width))
            fields[key] = file.tell()
            unpacker = unpacker_at(offset := fields[key] + size)
        elif key in _BY_DOCUMENT:
            fields[key] = offsets = np.empty(unpacker.read_array_header() + 1, dtype=np.int64)
            offsets[0] = offset + unpacker.tell()
            for item in range(1, len(offsets)):
                unpacker.skip()
                offsets[item] = offset + unpacker.tell()
        else:
            fields[key] = unpacker.unpack()
    return fields


def _part(file: IO[bytes], fields: dict[str, Any], starts: np.ndarray, first: int) -> DocBin:
    """The documents from number `first` on, whose tokens `starts` divides."""

    def read(start: int, end: int) -> bytes:
        file.seek(start)
        return file.read(end - start)

    part, n_docs = DocBin(), len(starts) - 1
    part.attrs = fields["attrs"]
    for key, dtype, width in [("tokens", np.uint64, len(part.attrs)), ("spaces", np.bool_, 1)]:
        limits = fields[key] + starts[[0, -1]] * width * np.dtype(dtype).itemsize
        rows: np.ndarray = np.frombuffer(read(*limits), dtype).reshape(-1, width)
        setattr(part, key, np.split(rows, starts[1:-1] - starts[0]))
    for key, absent in _BY_DOCUMENT.items():
        items: Any = [absent] * n_docs
        if len(fields.get(key, ())) > first + n_docs:
            header = b"\xdd" + n_docs.to_bytes(4)  # of an array
            items = srsly.msgpack_loads(header + read(*fields[key][[first, first + n_docs]]))
        setattr(part, key, items)
    return part
