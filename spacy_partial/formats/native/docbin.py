"""spaCy's DocBin files."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ...annotation import describe_document, set_origin
from ...annotation.origin import without_origin
from ...errors import InputError
from ...gc_tuning import collecting_rarely
from ...progress import progress
from ...spacy_internals import drop_unused_attributes, fixed_msgpack_hooks
from ..base import Reading


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, zlib.error, srsly.msgpack.UnpackException):
        raise InputError(
            f"{path} is not a DocBin, or is damaged. Make it again with `spacy partial convert`."
        ) from None


def is_docbin(head: bytes) -> bool:
    return b"attrs" in zlib.decompressobj().decompress(head, 64)


def read(path: Path, reading: Reading) -> list[Doc]:
    data = path.read_bytes()
    with decoding(path), collecting_rarely():
        return docs_of(DocBin().from_bytes(data), reading.nlp.vocab, path)


def docs_of(doc_bin: DocBin, vocab: Vocab, path: Path, n_before: int = 0) -> list[Doc]:
    """`n_before` documents of the file precede those of `doc_bin`, which is used up."""
    drop_unused_attributes(doc_bin)
    with fixed_msgpack_hooks():
        docs = list(doc_bin.get_docs(vocab))
    for number, doc in enumerate(docs, start=n_before + 1):
        set_origin(doc, f"{path}, document {number}")
    return docs


def to_bytes(docs: Iterable[Doc]) -> bytes:
    doc_bin = DocBin(store_user_data=True)
    with fixed_msgpack_hooks():
        for doc in progress(docs, "Documents written"):
            try:
                with without_origin(doc):
                    doc_bin.add(doc)
            except OverflowError:
                raise InputError(
                    f"{describe_document(doc)}: its meta holds a number too large for a .spacy "
                    "file. Put the number in quotes."
                ) from None
        return doc_bin.to_bytes()
