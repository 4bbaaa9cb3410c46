"""BILUO tags for a set of span labels, and the sets of tags that marks speak of."""

from functools import lru_cache

import numpy as np

from ...errors import InputError, listing
from .chain import Chain

MAX_LABELS = 250  # a token costs time in proportion to the square of their number
_ANY_TAG = {"B": "BU", "I": "IL", "L": "L", "U": "U"}  # users' B and I are those of BIO
_CACHED_SETS = 4096


class SpanTags(Chain):
    """The chain for spans. An empty tuple of labels means any label."""

    def __init__(self, span_labels: tuple[str, ...], gapless: bool = False) -> None:
        if len(span_labels) > MAX_LABELS:
            raise InputError(
                f"The spans have {len(span_labels):,} labels ({listing(span_labels, 5)}), and the "
                f"limit is {MAX_LABELS}. Check that these are labels, or merge the rare ones."
            )
        # In this order every tag's legal successors lie side by side.
        opening = [f"{prefix}-{label}" for prefix in "BU" for label in span_labels]
        continuing = [f"{prefix}-{label}" for label in span_labels for prefix in "IL"]
        chain = Chain.from_tags(["O", *opening, *continuing])
        if gapless:  # O keeps its column, but is never legal
            chain.legal[0] = chain.legal[:, 0] = chain.first[0] = chain.last[0] = False
        super().__init__(chain.labels, chain.legal, chain.first, chain.last, chain.opens)
        self.classes, self.outside = span_labels, None if gapless else 0
        self.column_classes = tuple(tag[2:] for tag in self.labels)
        self.prefixes = np.array([tag[0] for tag in self.labels])
        to_bio = str.maketrans("UL", "BI")
        self.answers = tuple(tag[0].translate(to_bio) + tag[1:] for tag in self.labels)

    def as_answered(self, mask: np.ndarray) -> np.ndarray:
        """A token's BIO tag does not say whether its span ends there."""
        answers = np.array(self.answers)
        return mask @ (answers[:, None] == answers)

    def label_parts(self, label: str) -> list[str]:
        prefix, name = label[0], label[1:]
        return [label, name, f"opens={prefix in 'BU'}{name}", f"closes={prefix in 'LU'}{name}"]

    def spans(self, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last variable of each span."""
        closes = self.last.copy()
        closes[0] = False
        return np.flatnonzero(self.opens[path] & (path > 0)), np.flatnonzero(closes[path])


@lru_cache(maxsize=32)
def span_tags(labels: tuple[str, ...], gapless: bool = False) -> SpanTags:
    return SpanTags(labels, gapless)


@lru_cache(maxsize=_CACHED_SETS)
def tag_set(tags: SpanTags, prefixes: str, labels: tuple[str, ...]) -> frozenset[int]:
    names = (f"{prefix}-{label}" for prefix in prefixes for label in labels or tags.classes)
    return frozenset(tags.index[name] for name in names)


@lru_cache(maxsize=_CACHED_SETS)
def outside_set(tags: SpanTags, labels: tuple[str, ...]) -> frozenset[int]:
    return frozenset(tags.index.values()) - tag_set(tags, "BILU", labels)


@lru_cache(maxsize=_CACHED_SETS)
def span_sets(tags: SpanTags, length: int, labels: tuple[str, ...]) -> tuple[frozenset[int], ...]:
    """The tags of a span with exactly this many tokens."""
    return tuple(tag_set(tags, prefix, labels) for prefix in span_prefixes(length))


@lru_cache(maxsize=_CACHED_SETS)
def piece_sets(tags: SpanTags, n_pieces: int, tag: str) -> tuple[frozenset[int], ...]:
    """The tags of the pieces into which a tokenizer divides a word that carries `tag`."""
    if tag == "O":
        return (outside_set(tags, ()),) * n_pieces
    prefix, labels = tag[0], (tag[2:],) if tag[2:] else ()
    if n_pieces == 1:
        return (tag_set(tags, _ANY_TAG[prefix], labels),)
    first, last = "B" if prefix in "BU" else "I", "L" if prefix in "LU" else "IL"
    return tuple(tag_set(tags, each, labels) for each in [first, *"I" * (n_pieces - 2), last])


@lru_cache(maxsize=_CACHED_SETS)
def labels_of_tags(tags: tuple[str, ...]) -> frozenset[str]:
    return frozenset(tag[2:] for tag in tags) - {""}


def span_prefixes(length: int) -> str:
    return "U" if length == 1 else f"B{'I' * (length - 2)}L"
