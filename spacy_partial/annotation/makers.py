"""Who made which marks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from .marks import IN_REVIEW, Mark


def stands(mark: Mark) -> bool:
    """Whether nothing may overrule it: a person's sure mark with no name, or from a review."""
    is_final = not mark.by or mark.chosen == IN_REVIEW
    return mark.source == "person" and is_final and not mark.is_unsure


def maker_of(mark: Mark) -> str:
    """A maker with no name goes by its kind."""
    return mark.by or mark.source


def by_maker(marks: Iterable[Mark]) -> dict[str, list[Mark]]:
    """One Doc's marks, by the name of their maker."""
    groups = defaultdict(list)
    for mark in marks:
        groups[maker_of(mark)].append(mark)
    return groups


def named_makers(marks: Sequence[Sequence[Mark]]) -> Counter[str]:
    """How many marks each name has in a corpus."""
    return Counter(mark.by for given in marks for mark in given if mark.by)


def format_version(mark: Mark) -> int:
    """The earliest version that holds the mark, in a Doc and in JSON Lines alike.

    Version 2 added `chosen`. Version 3 added `by`, reviews, and probabilities that count.
    """
    if mark.by or mark.is_unsure or mark.chosen == IN_REVIEW:
        return 3
    return 2 if mark.chosen else 1
