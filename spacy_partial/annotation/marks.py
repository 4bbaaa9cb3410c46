"""Marks: single statements about a stretch of text."""

from collections.abc import Iterable
from functools import lru_cache
from operator import index
from typing import Any, NamedTuple

from ..errors import InputError, quote
from ..registry import get_task
from .kinds import KINDS, UNKNOWN_KIND, MarkKind

SOURCES = ("person", "list", "model")  # in order of precedence
# How a question was chosen: by chance, from a term list, as a likely span, by a model's doubt, or
# to check a mark that may be wrong.
CHOICES = ("random", "list", "likely", "doubt", "review")
AT_RANDOM, FROM_LIST, AS_LIKELY, BY_DOUBT, IN_REVIEW = CHOICES


class Firm(float):
    """A probability that is only a note: training takes its mark for true, as release 0.2 did."""


class _Statement(NamedTuple):
    kind: str
    start: int
    end: int
    labels: tuple[str, ...] = ()
    source: str = "person"
    probability: float | None = None
    options: tuple["Mark", ...] = ()
    link: tuple[int, int] | None = None


class Mark(_Statement):
    """One statement about the characters from `start` up to `end` (docs/reference/annotation.md).

    Attributes:
        labels: a sorted set. Empty means any label.
        options: for `either`, the alternatives, as marks of the kind `span`.
        probability: that it is true.
        link: the offsets of a relation's target, or of the predicate whose arguments are meant.
        by: the name of the person, list or model that made it.
        chosen: if it is an answer, how its question was chosen.

    Programs unpack a Mark, so the last two are attributes, and no items of the tuple.
    """

    __slots__ = ()
    by: str | None = None
    chosen: str | None = None

    def __new__(
        cls,
        kind: str,
        start: int,
        end: int,
        labels: tuple[str, ...] = (),
        source: str = "person",
        probability: float | None = None,
        options: tuple["Mark", ...] = (),
        link: tuple[int, int] | None = None,
        by: str | None = None,
        chosen: str | None = None,
    ) -> "Mark":
        items = kind, start, end, labels, source, probability, options, link
        if by is None and chosen is None:
            return tuple.__new__(Mark, items)
        mark = tuple.__new__(_Signed, items)
        vars(mark).update(by=by, chosen=chosen)
        return mark

    def _replace(self, **changes: Any) -> "Mark":
        fields: dict[str, Any] = dict(zip(self._fields, self), by=self.by, chosen=self.chosen)
        return Mark(**fields | changes)

    @property
    def traits(self) -> MarkKind:
        """What its kind means, in any task."""
        return KINDS.get(self.kind, UNKNOWN_KIND)

    @property
    def is_unsure(self) -> bool:
        """Whether it weighs the structures in training, where a sure mark narrows them."""
        probability = self.probability
        return probability is not None and probability < 1 and type(probability) is not Firm

    @property
    def is_chosen_answer(self) -> bool:
        """Whether it answers a question that was picked from all of the text. One about a list's
        term does not count: like the list's own marks, it says little of other words.
        """
        return bool(self.chosen) and self.chosen != FROM_LIST

    @property
    def rank(self) -> int:
        """Of two marks that clash, the one with the higher rank gives way."""
        if self.source != SOURCES[0]:
            return 2 + SOURCES.index(self.source)
        return 0 if self.chosen == IN_REVIEW else 2 if self.by else 1

    def as_answer(self, chosen: str | None) -> "Mark":
        """The same statement, with this value of `chosen`."""
        if chosen is not None and chosen not in CHOICES:
            raise InputError(f"chosen is {quote(chosen)}. Choose from: {', '.join(CHOICES)}.")
        return self if chosen == self.chosen else self._replace(chosen=chosen)

    def stretches(self) -> list[tuple[tuple[int, int] | None, int, int]]:
        """The offsets that it speaks of, each after the predicate that it is said for, or None."""
        marked = (None if self.traits.pairs else self.link, self.start, self.end)
        return [marked, (None, *self.link)] if self.link else [marked]

    def shifted(self, offset: int) -> "Mark":
        """The same mark, `offset` characters later."""
        options = tuple(option.shifted(offset) for option in self.options)
        link = self.link and (self.link[0] + offset, self.link[1] + offset)
        start, end = self.start + offset, self.end + offset
        return self._replace(start=start, end=end, options=options, link=link)

    def describe(self, text: str) -> str:
        """The mark in words, for a message. `text` is that of its Doc."""
        if self.options:
            return "either " + " or ".join(option.describe(text) for option in self.options)
        what = " ".join(filter(None, [self.kind, "|".join(self.labels)]))
        source = "" if self.source == "person" else f" from a {self.source}"
        source = f" by {self.by}" if self.by else source
        stretches = [(self.start, self.end), *([self.link] if self.link else [])]
        shown = [f"{quote(text[start:end])} ({start}-{end})" for start, end in stretches]
        if self.traits.pairs:
            return f"{shown[0]} {'|'.join(self.labels) or 'related to'} {shown[1]}{source}"
        return f"{what}{source} on {' for '.join(shown)}"


class _Signed(Mark):
    """A Mark with a maker's name or a choice. Plain ones are smaller, and compare faster."""

    def __eq__(self, other: object) -> bool:
        maker = (other.by, other.chosen == IN_REVIEW) if isinstance(other, Mark) else (None, False)
        return maker == (self.by, self.chosen == IN_REVIEW) and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __reduce__(self) -> tuple:
        return Mark, (*self, self.by, self.chosen)

    def __repr__(self) -> str:
        return repr(Mark(*self))[:-1] + (f", by={self.by!r})" if self.by else ")")


def either(options: Iterable[Mark], source: str = "person") -> Mark:
    """The mark which says that one of these spans is right."""
    options = tuple(sorted({Mark("span", o.start, o.end, o.labels) for o in options}))
    if len(options) < 2:
        raise InputError("An either mark needs two different spans. For one, use a span mark.")
    return Mark("either", options[0].start, max(o.end for o in options), (), source, None, options)


def by_precedence(marks: Iterable[Mark]) -> list[Mark]:
    return sorted(marks, key=lambda mark: mark.rank)


def plain(mark: Mark) -> Mark:
    """A mark in the types that it declares, whether it was given NumPy numbers, lists or "A|B"."""
    kind, start, end, labels, source, probability, options, link = mark
    return Mark(
        kind,
        index(start),
        index(end),
        label_set(labels),
        source,
        probability if probability is None or type(probability) is Firm else float(probability),
        tuple(map(plain, options)),
        None if link is None else (index(link[0]), index(link[1])),
        getattr(mark, "by", None),
        getattr(mark, "chosen", None),
    )


def check_maker(source: str, by: object) -> None:
    """Raise unless these can be a mark's kind of maker, and its name."""
    if source not in SOURCES:
        raise InputError(f"Unknown source {quote(source)}. Choose from: {', '.join(SOURCES)}.")
    if by is not None and not (isinstance(by, str) and by.strip() and by.isprintable()):
        raise InputError(f"{quote(by)} cannot name an annotator. Give one line, such as ann.")


def label_set(labels: str | Iterable[str] | None) -> tuple[str, ...]:
    """`"B|A"` and `["B", "A"]` both give `("A", "B")`."""
    if not labels:
        return ()
    try:
        return _split(labels if isinstance(labels, str) else "|".join(labels))
    except TypeError:
        raise InputError(
            f"{quote(labels)} is no label. Give a string, or a list of them."
        ) from None


@lru_cache(maxsize=4096)
def _split(joined: str) -> tuple[str, ...]:
    members = {member.strip() for member in joined.split("|")}
    if "" in members:
        raise InputError(f"The label set {quote(joined)} has an empty member. Write it as A|B.")
    return tuple(sorted(members))


# A treebank's tag may hold |, which in a label would make a set. This stands for it there.
BAR = "\N{BROKEN BAR}"


def check_mark(mark: Mark, task: str, n_characters: int) -> None:
    """Raise unless the mark can be one of this task, on a text of this length."""
    kinds = get_task(task).kinds
    if not (kind := kinds.get(mark.kind)):
        names = ", ".join(kinds)
        raise InputError(f"The task {task} has no mark {quote(mark.kind)}. Choose from: {names}.")
    check_maker(mark.source, mark.by)
    for start, end in filter(None, [(mark.start, mark.end), mark.link]):
        if not 0 <= start < end <= n_characters:
            raise InputError(
                f"The {mark.kind} mark from {start} to {end} covers no characters of this "
                f"text, or leaves it. Give offsets with 0 <= start < end <= {n_characters}."
            )
    if kind.needs_link and mark.link is None:
        raise InputError(f"This {mark.kind} mark has no link. Give the offsets of its {kind.link}.")
    if mark.link and not kind.link:
        raise InputError(f"A {mark.kind} mark of the task {task} takes no link. Remove it.")
    if mark.labels and kind.takes_labels and not kind.takes_labels(mark.labels, bool(mark.link)):
        linked = [f", or add the link of a {k.name}" for k in kinds.values() if k.needs_link]
        raise InputError(
            f"This {mark.kind} mark of the task {task} takes no label such as "
            f"{quote(mark.labels[0])}. Remove it{''.join(linked[:1])}."
        )
    if complaint := kind.complaint(mark.labels):
        raise InputError(complaint.replace("{kind}", mark.kind))
    if kind.pairs and mark.link == (mark.start, mark.end):
        raise InputError(f"The span at {mark.start}-{mark.end} is related to itself. Correct it.")
    if mark.probability is not None and not 0 <= mark.probability <= 1:
        raise InputError(f"The probability {mark.probability} is impossible. Give 0 to 1.")
    if kind.has_options != bool(mark.options):
        raise InputError("Give options to an either mark, and to no other kind.")
    for option in mark.options:
        check_mark(option, task, n_characters)
