"""Other ways of writing the tags of spans: plain labels, PER-B, and other words for O."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

from ...errors import InputError, quote
from ..base import Reading
from .columns import UNKNOWN, Row, Sentence

OUTSIDE = ("o", "other", "others", "none", "out", "outside")

_PREFIXED = re.compile(r"(?i)[BILUESM]([-_].*)?|[BI]\W.*")
_SUFFIXED = re.compile(r"(?i)(\w.+)[-_]([BILUES])")


def mostly_outside(labels: Sequence[object]) -> bool:
    """Whether O is the commonest label, as it is among plain labels of spans."""
    counts = Counter(str(label).lower() for label in labels)
    return max(counts[word] for word in OUTSIDE) == max(counts.values(), default=-1)


def respelt(sentences: list[Sentence], path: Path, reading: Reading) -> list[Sentence]:
    """With BIO tags, if the file has a way of its own and keeps to it."""
    rows = [row for sentence in sentences for row in sentence.rows]
    counts = Counter(folded(row.label) for row in rows if row.label not in UNKNOWN)
    outside = next((word for word in OUTSIDE if word in counts), "o")
    labels = {member.strip() for label in counts.keys() - {outside} for member in label.split("|")}
    prefixed = {label for label in labels if _PREFIXED.fullmatch(label)}
    if outside == "o" and labels <= {*prefixed, "o"}:
        return sentences
    has_suffixes = not prefixed and all(map(_SUFFIXED.fullmatch, labels - {"o"}))
    # Parts of speech and numbers are no plain labels, and neither are BPER and IPER.
    is_plain = (
        not (prefixed or has_suffixes)
        and counts[outside] > 0
        and all(re.search(r"[^\W\d]", label) and not _SUFFIXED.fullmatch(label) for label in labels)
        and not any(label[0] == "b" and "i" + label[1:] in labels for label in labels)
        and counts[outside] == max(counts.values())
    )
    if outside != "o" and not (is_plain or has_suffixes or labels <= prefixed):
        return sentences
    if outside != "o":
        reading.notes.say(f"{path}: the label {outside.upper()} is read as O, which is outside.")
    if is_plain:
        _refuse_header(rows, counts, path)
        reading.notes.say(
            f"{path} has plain labels, so each run of one label is read as one span. To keep "
            "neighbouring spans apart, write B- and I- before the labels."
        )

    def tag(label: str, before: str) -> str:
        if folded(label) == outside:
            return "O"
        if has_suffixes and (parts := _SUFFIXED.fullmatch(label)):
            return f"{parts[2]}-{parts[1]}"
        if not is_plain or label in UNKNOWN:
            return label
        sure = before not in UNKNOWN and "|" not in before
        tags = []
        for name in map(str.strip, label.split("|")):
            prefixes = "BI" if not sure else "I" if folded(name) == folded(before) else "B"
            tags += ["O"] if name.lower() == outside else [f"{p}-{name}" for p in prefixes]
        return "|".join(tags)

    def tagged(rows: list[Row]) -> list[Row]:
        before = [outside, *(row.label for row in rows)]
        return [row._replace(label=tag(row.label, label)) for row, label in zip(rows, before)]

    return [sentence._replace(rows=tagged(sentence.rows)) for sentence in sentences]


@lru_cache(maxsize=4096)
def folded(label: str) -> str:
    """The same for all the ways in which people type one label."""
    return normalize("NFKC", label).lower().rstrip(".") or label


def _refuse_header(rows: list[Row], counts: Counter[str], path: Path) -> None:
    """Any word would pass for a plain label."""
    first, *rest = rows
    if counts[folded(first.label)] == 1 and not first.label.isupper():
        spans = [row.label for row in rest if row.label.lower() not in (*OUTSIDE, *UNKNOWN)]
        if spans and all(map(str.isupper, spans)):
            raise InputError(
                f"{path}:{first.line}: {quote(first.label)}, on the word {quote(first.word)}, is "
                "unlike the other labels. If this is a header, remove it, or call the columns "
                "word and label."
            )
