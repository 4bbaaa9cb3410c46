"""Where a Doc was read from: its meta, and the place that a message can point to."""

from collections.abc import Iterator
from contextlib import contextmanager

from spacy.tokens import Doc

from ..errors import quote

META = "meta"  # the key in `doc.user_data`
RAW_TOKENS = "raw_tokens"  # in a Doc's meta: its tokens are a tokenizer's, and not gold
# Another key there. Writers leave it out, or it would later name a file that the user did not give.
ORIGIN = "spacy_partial.origin"


def set_origin(doc: Doc, origin: str) -> None:
    doc.user_data[ORIGIN] = origin


def copy_origin(source: Doc, target: Doc) -> None:
    if ORIGIN in source.user_data:
        set_origin(target, origin_of(source))


def origin_of(doc: Doc) -> str:
    return doc.user_data.get(ORIGIN, "The document")


def describe_document(doc: Doc) -> str:
    return f"{origin_of(doc)} ({quote(doc[:20].text)})"


@contextmanager
def without_origin(doc: Doc) -> Iterator[None]:
    """For writing the Doc."""
    user_data = doc.user_data
    doc.user_data = {key: value for key, value in user_data.items() if key != ORIGIN}
    try:
        yield
    finally:
        doc.user_data = user_data
