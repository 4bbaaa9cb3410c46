"""Where a Doc was read from: its meta, and the place that a message can point to."""

from weakref import WeakKeyDictionary

from spacy.tokens import Doc

from ..errors import quote

META = "meta"  # the key in `doc.user_data`
RAW_TOKENS = "raw_tokens"  # in a Doc's meta: its tokens are a tokenizer's, and not gold

# Not in the Doc itself: it would be saved, and later name a file that the user did not give.
_ORIGINS: WeakKeyDictionary[Doc, str] = WeakKeyDictionary()


def set_origin(doc: Doc, origin: str) -> None:
    _ORIGINS[doc] = origin


def origin_of(doc: Doc) -> str:
    return _ORIGINS.get(doc, "The document")


def describe_document(doc: Doc) -> str:
    return f"{origin_of(doc)} ({quote(doc[:20].text)})"
