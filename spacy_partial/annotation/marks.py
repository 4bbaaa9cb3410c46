"""Marks: single statements about a stretch of text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import index
from typing import NamedTuple

from ..errors import InputError, quote

SOURCES = ("person", "list", "model")  # in order of precedence
SPAN_TASKS = ("chunk", "ner")
# A file that names no kind means the first, or with a link the second.
KINDS_BY_TASK = {
    **dict.fromkeys(SPAN_TASKS, ("span", "either", "reject", "outside", "complete", "tag")),
    "srl": ("predicate", "role", "reject", "outside", "complete"),
    "temporal": ("event", "relation", "reject", "outside", "complete"),
    "tag": ("tag",),
    "segment": ("word", "boundary", "reject"),
}
# The kinds that may put a token in a span
CLAIMS = frozenset({"span", "either", "tag", "predicate", "role", "event"})

_ROLE = re.compile(r"([RC]-)?(ARG|A)([0-5]|M-.+)")
_NO_LABELS = frozenset("_?O")  # what columns use for unknown and outside
_TAG = re.compile(r"O|[BILU](-.+)?")


class Mark(NamedTuple):
    """One statement about the characters from `start` up to `end`; see docs/annotation.md.

    labels: a sorted set. Empty means any label.
    options: for `either`, the alternatives, as marks of the kind `span`.
    probability: how sure a model was.
    link: the offsets of a relation's target, or of the predicate whose arguments are meant.
    """

    kind: str
    start: int
    end: int
    labels: tuple[str, ...] = ()
    source: str = "person"
    probability: float | None = None
    options: tuple["Mark", ...] = ()
    link: tuple[int, int] | None = None

    def shifted(self, offset: int) -> "Mark":
        options = tuple(option.shifted(offset) for option in self.options)
        link = self.link and (self.link[0] + offset, self.link[1] + offset)
        start, end = self.start + offset, self.end + offset
        return self._replace(start=start, end=end, options=options, link=link)

    def describe(self, text: str) -> str:
        if self.options:
            return "either " + " or ".join(option.describe(text) for option in self.options)
        what = " ".join(filter(None, [self.kind, "|".join(self.labels)]))
        source = "" if self.source == "person" else f" from a {self.source}"
        places = [(self.start, self.end), *([self.link] if self.link else [])]
        shown = [f"{quote(text[start:end])} ({start}-{end})" for start, end in places]
        if self.kind == "relation":
            return f"{shown[0]} {'|'.join(self.labels) or 'related to'} {shown[1]}{source}"
        return f"{what}{source} on {' for '.join(shown)}"


def either(options: Iterable[Mark], source: str = "person") -> Mark:
    """The mark which says that one of these spans is right."""
    options = tuple(sorted({Mark("span", o.start, o.end, o.labels) for o in options}))
    if len(options) < 2:
        raise InputError("An either mark needs two different spans. For one, use a span mark.")
    return Mark("either", options[0].start, max(o.end for o in options), (), source, None, options)


def by_precedence(marks: Iterable[Mark]) -> list[Mark]:
    return sorted(marks, key=lambda mark: SOURCES.index(mark.source))


def plain(mark: Mark) -> Mark:
    """A mark in the types that it declares, whether it was given NumPy numbers, lists or "A|B"."""
    kind, start, end, labels, source, probability, options, link = mark
    return Mark(
        kind,
        index(start),
        index(end),
        label_set(labels),
        source,
        None if probability is None else float(probability),
        tuple(map(plain, options)),
        None if link is None else (index(link[0]), index(link[1])),
    )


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


def kinds_of(task: str) -> tuple[str, ...]:
    if task not in KINDS_BY_TASK:
        raise InputError(f"Unknown task {quote(task)}. Choose from: {', '.join(KINDS_BY_TASK)}.")
    return KINDS_BY_TASK[task]


def check_mark(mark: Mark, task: str, n_characters: int) -> None:
    if mark.kind not in kinds_of(task):
        kinds = ", ".join(kinds_of(task))
        raise InputError(f"The task {task} has no mark {quote(mark.kind)}. Choose from: {kinds}.")
    if mark.source not in SOURCES:
        raise InputError(f"Unknown source {quote(mark.source)}. Choose from: {', '.join(SOURCES)}.")
    for start, end in filter(None, [(mark.start, mark.end), mark.link]):
        if not 0 <= start < end <= n_characters:
            raise InputError(
                f"The {mark.kind} mark from {start} to {end} covers no characters of this "
                f"text, or leaves it. Give offsets with 0 <= start < end <= {n_characters}."
            )
    if mark.link is None and mark.kind in ("role", "relation"):
        other = "predicate" if mark.kind == "role" else "target event"
        raise InputError(f"This {mark.kind} mark has no link. Give the offsets of its {other}.")
    if mark.link and mark.kind != "relation" and (task != "srl" or mark.kind == "predicate"):
        raise InputError(f"A {mark.kind} mark of the task {task} takes no link. Remove it.")
    plain_labels = mark.kind in kinds_of(task)[:2] or (mark.kind == "reject" and mark.link)
    takes_label = task in SPAN_TASKS or (plain_labels and mark.kind not in ("word", "event"))
    if mark.labels and (
        not takes_label or (mark.kind == "predicate" and _ROLE.fullmatch(mark.labels[0]))
    ):
        linked = (
            f", or add the link of a {kinds_of(task)[1]}" if task in ("srl", "temporal") else ""
        )
        raise InputError(
            f"This {mark.kind} mark of the task {task} takes no label such as "
            f"{quote(mark.labels[0])}. Remove it{linked}."
        )
    if mark.kind in ("span", "role", "relation") and (
        blank := _NO_LABELS.intersection(mark.labels)
    ):
        raise InputError(
            f"{quote(min(blank))} is no label for a {mark.kind}. Give none if it is unknown, and "
            "use an outside mark for tokens that are in no span."
        )
    if mark.kind == "relation" and mark.link == (mark.start, mark.end):
        raise InputError(f"The event at {mark.start}-{mark.end} is related to itself. Correct it.")
    if mark.probability is not None and not 0 <= mark.probability <= 1:
        raise InputError(f"The probability {mark.probability} is impossible. Give 0 to 1.")
    if mark.kind == "boundary" and mark.labels not in (("yes",), ("no",)):
        raise InputError("A boundary mark has the label yes or no. Give it one.")
    if mark.kind == "tag" and not mark.labels:
        raise InputError("This tag mark has no label. Give one, or leave the token unmarked.")
    if mark.kind == "tag" and task in SPAN_TASKS and not all(map(_TAG.fullmatch, mark.labels)):
        tags = quote("|".join(mark.labels))
        raise InputError(f"{tags} is not a tag. Write O, B-LABEL or I-LABEL, or a set with |.")
    if (mark.kind == "either") != bool(mark.options):
        raise InputError("Give options to an either mark, and to no other kind.")
    for option in mark.options:
        check_mark(option, task, n_characters)
