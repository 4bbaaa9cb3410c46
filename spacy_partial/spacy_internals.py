"""What relies on parts of spaCy and srsly that they do not document.

Each function says what it gains over the public calls, and `tests/test_spacy_internals.py` fails
when what it relies on changes. The figures are CPU time and peak memory for CoNLL-2000's training
set (8,936 Docs with marks, 211,727 tokens), with spaCy 3.8.21 and srsly 2.5.6.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, pairwise
from pathlib import Path
from random import Random
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any

import numpy as np
import srsly
from spacy.attrs import DEP, HEAD, ORTH, SENT_START
from spacy.tokens import Doc, DocBin, Span, SpanGroup
from spacy.vocab import Vocab

_SAVED_SPAN = struct.Struct(">QQQllll")  # as in every DocBin
_BYTES_A_READ = 2**16
_BYTES_IN_MEMORY = 2**22  # a DocBin that inflates to more goes to a temporary file
_BINARY = ("tokens", "spaces")
# With what stands for each in a file that lacks it
_BY_DOCUMENT: dict[str, Any] = {"cats": {}, "flags": {}, "span_groups": b"", "user_data": None}


def copy_context(source: Doc, target: Doc) -> None:
    """Keep the context of `nlp.pipe(as_tuples=True)` when a component returns a new Doc."""
    target._context = source._context


def add_spans(group: SpanGroup, *columns: list[int]) -> None:
    """The columns are first tokens, end tokens, start and end characters, and labels' hashes.

    A group copies what it is given, so one Span serves for all, in 60% of the time.
    """
    span: Any = Span(group.doc, 0, 0)
    append = group.append
    for span.start, span.end, span.start_char, span.end_char, span.label in zip(*columns):
        append(span)


def span_fields(group: SpanGroup) -> list[tuple[int, int, int, int]]:
    """Each span's character offsets, and the hashes of its label and `kb_id`."""
    try:
        return [(span.start_char, span.end_char, span.label, span.kb_id) for span in group]
    except IndexError:
        # Once tokens are merged, spaCy refuses a span past the last. Its characters are right.
        saved: Any = srsly.msgpack_loads(group.to_bytes())
        spans = map(_SAVED_SPAN.unpack, saved["spans"])
        return [(start, end, label, kb_id) for _, kb_id, label, _, _, start, end in spans]


@contextmanager
def fixed_msgpack_hooks() -> Iterator[None]:
    """Look srsly's hooks up once. It scans every installed entry point for them at each call.

    Reading the corpus takes 0.8 s instead of 19, and writing it 1.8 s instead of 15.
    """
    registries = [srsly.msgpack_encoders, srsly.msgpack_decoders]
    for registry in registries:
        registry.get_all = registry.get_all().copy
    try:
        yield
    finally:
        for registry in registries:
            vars(registry).pop("get_all", None)


def drop_unused_attributes(doc_bin: DocBin) -> None:
    """Spare `get_docs` the attributes that no token has. It takes 0.51 s instead of 0.59."""
    if doc_bin.tokens:
        used = np.concatenate(doc_bin.tokens).any(axis=0)
        used |= np.isin(doc_bin.attrs, [ORTH, SENT_START, HEAD, DEP])
        doc_bin.attrs = np.array(doc_bin.attrs)[used].tolist()
        doc_bin.tokens = [tokens.reshape(-1, len(used))[:, used] for tokens in doc_bin.tokens]


def docbin_parts(
    path: Path, vocab: Vocab, n_tokens: int, rng: Random | None
) -> Iterator[tuple[int, DocBin]]:
    """A file in parts of about `n_tokens`, each with the index of its first Doc. `rng` shuffles.

    The parts' strings go into `vocab`. `DocBin` can only load a file whole: going through ten
    copies of the corpus then takes 689 MB and one copy 158 MB, against 113 and 109 MB here.
    """
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
        _inflate(path, file)
        fields = _index(file)
        for string in fields["strings"]:
            vocab.strings.add(string)
        starts = np.append(0, np.frombuffer(fields["lengths"], dtype=np.int32).cumsum())
        cuts = np.flatnonzero(np.diff(starts[:-1] // n_tokens, prepend=-1))
        parts = list(pairwise([*cuts.tolist(), len(starts) - 1]))
        if rng:
            rng.shuffle(parts)
        for first, last in parts:
            yield first, _part(file, fields, starts[first : last + 1], first)


@contextmanager
def docbin_writer(file: IO[bytes]) -> Iterator[Callable[[DocBin], None]]:
    """Give a function that adds parts, and at the end write them as one DocBin with user data.

    `DocBin` can only write what is in memory. Here the parts wait in temporary files.
    """
    with ExitStack() as stack:
        names = (*_BINARY, "lengths", "strings", *_BY_DOCUMENT)
        fields = {name: stack.enter_context(TemporaryFile()) for name in names}
        counts, packer = Counter[str](), srsly.msgpack.Packer(use_bin_type=True)

        def add(part: DocBin) -> None:
            for name in _BINARY:
                fields[name].writelines(array.tobytes() for array in getattr(part, name))
            fields["lengths"].write(np.array(list(map(len, part.tokens)), np.int32).tobytes())
            for name in ("strings", *_BY_DOCUMENT):  # a string may be listed again
                fields[name].writelines(map(packer.pack, getattr(part, name)))
                counts[name] += len(getattr(part, name))

        yield add
        empty, deflater = DocBin(), zlib.compressobj(1)
        known = {"version": empty.version, "attrs": empty.attrs}
        opening = packer.pack_map_header(len(known) + len(fields))
        file.write(deflater.compress(opening + b"".join(map(packer.pack, chain(*known.items())))))
        for name, field in fields.items():
            is_bytes = name in (*_BINARY, "lengths")
            size = field.tell() if is_bytes else counts[name]
            header = (b"\xc6" if is_bytes else b"\xdd") + size.to_bytes(4)
            file.write(deflater.compress(packer.pack(name) + header))
            field.seek(0)
            while block := field.read(_BYTES_A_READ):
                file.write(deflater.compress(block))
        file.write(deflater.flush())


def _inflate(path: Path, inflated: IO[bytes]) -> None:
    inflater = zlib.decompressobj()
    with path.open("rb") as file:
        while not inflater.eof:
            data = inflater.unconsumed_tail or file.read(_BYTES_A_READ)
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
