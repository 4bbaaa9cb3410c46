"""What a tool's export says, before any of it is checked."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, NamedTuple

from ...annotation import label_set
from ...annotation.marks import BAR
from ...errors import InputError
from ..base import Reading

ACCEPT, REJECT, IGNORE = ANSWERS = ("accept", "reject", "ignore")


class Marked(NamedTuple):
    """A span, with the tool's offsets.

    text: what the tool says that they cover.
    answer: with IGNORE, the span's text is unknown, even where all around it is complete.
    further: the other fragments of a discontinuous span.
    id: what the relations of its pass call it.
    """

    start: int
    end: int
    labels: tuple[str, ...] = ()
    text: str | None = None
    answer: str = ACCEPT
    further: tuple[tuple[int, int], ...] = ()
    id: Hashable = None


class Link(NamedTuple):
    """A relation from one span to another, by their ids."""

    source: Hashable
    target: Hashable
    labels: tuple[str, ...] = ()


@dataclass
class Pass:
    """One person's work on one text.

    submitted: they were asked for every span, and finished.
    skipped: they declined the text, or a span has no known place. It is never complete.
    labels: all that they looked for. Empty means any.
    exhaustive: the format itself says that every span is listed.
    by, source: their name, if it is known, and the kind of maker.
    links: their relations, or None if they were not asked for any.
    some_links: pairs that `links` lacks may be related too, even in a complete text.
    discontinuous: such spans, once their offsets are checked. `spans` has their pieces as IGNORE.
    """

    where: str
    spans: list[Marked] = field(default_factory=list)
    submitted: bool = False
    skipped: bool = False
    labels: tuple[str, ...] = ()
    by: str | None = None
    source: str = "person"
    exhaustive: bool = False
    links: list[Link] | None = None
    some_links: bool = False
    discontinuous: list[Marked] = field(default_factory=list)

    def add_bare_ends(self, ends: Iterable[Marked], reading: Reading) -> None:
        """Some formats relate words that are no span. A relation needs an entity at each end."""
        known = {span.id for span in self.spans}
        if reading.relation_task:
            new = {end.id: end for end in ends if end.id not in known}
            what = "Ends of relations that are not among the spans, and became spans"
            reading.notes.count(what, self.where, len(new))
            self.spans += new.values()

    def is_complete(self, unmarked: str | None) -> bool:
        asked = unmarked == "outside" or (unmarked == "submitted" and self.submitted)
        return (asked if unmarked else self.exhaustive) and not self.skipped


@dataclass
class Entry:
    """A text, and at least one pass over it.

    identity: entries of one file that share it and their text are one document.
    saved: the text as its file has it, if that differs in line ends or a byte order mark.
    sentences: the offsets at which they start, if the tool knows them.
    graphemes: the tool has a setting to count the characters that a reader sees.
    words: the format's own tokens, if it has them and no text. A space follows each.
    """

    text: str
    passes: list[Pass]
    meta: dict[str, Any] = field(default_factory=dict)
    identity: Hashable = None
    saved: str | None = None
    sentences: list[int] = field(default_factory=list)
    words: list[str] | None = None
    graphemes: bool = False

    def by_maker(self) -> list["Entry"]:
        """The same text for each maker, with that maker's passes."""
        makers = dict.fromkeys((pass_.by, pass_.source) for pass_ in self.passes)
        return [
            replace(self, passes=[p for p in self.passes if (p.by, p.source) == maker])
            for maker in makers
        ]

    def join(self, other: "Entry") -> "Entry":
        """Take the passes over a text that differs at most in trailing whitespace."""
        self.text = max(self.text, other.text, key=len)
        self.passes += other.passes
        self.words = self.words or other.words
        self.meta = {**other.meta, **self.meta}
        return self


class Tokens:
    """The text of a record that has only tokens, and the offsets of its spans."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = [word for word in words if word]
        self.text = " ".join([*self.words, ""])
        self._starts = list(accumulate((len(word) + bool(word) for word in words), initial=0))

    def offsets(self, first: int, last: int) -> tuple[int, int]:
        """Of the tokens from `first` up to and including `last`."""
        if not 0 <= first <= last < len(self._starts) - 1:
            raise InputError(
                f"The span from token {first} to token {last} lies outside the record's "
                f"{len(self._starts) - 1:,} tokens. Count them from 0, and check whether the "
                "format's ends include the last token."
            )
        return self._starts[first], max(self._starts[last + 1] - 1, self._starts[first])


def tool_labels(names: Iterable[str]) -> tuple[str, ...]:
    """In a tool, | is part of a name and makes no set. `?` and `_` leave the label open."""
    names = (name.strip().replace("|", BAR) for name in names)
    return label_set([name for name in names if name not in ("", "?", "_")])
