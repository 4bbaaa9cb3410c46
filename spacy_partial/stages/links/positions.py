"""Where on the tokens a linked mark lies."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...annotation import Mark
from ...problems import Grid


class Link(NamedTuple):
    """The first and last tokens of a mark, and of what it links to. Also a variable's anchors."""

    first: int
    last: int
    linked_first: int
    linked_last: int

    def reversed(self) -> "Link":
        return Link(*self[2:], *self[:2])


def link_of(mark: Mark, grid: Grid) -> Link | None:
    """A linked mark on the tokens that it touches; None if either end is only whitespace."""
    marked, linked = grid.touched(mark.start, mark.end), grid.touched(*mark.link or (0, 0))
    return Link(marked[0], marked[-1], linked[0], linked[-1]) if marked and linked else None


def placeable(marks: Sequence[Mark], grid: Grid) -> tuple[list[Mark], list[Mark]]:
    """The marks that can be used on these tokens, and the linked ones that cannot.

    A mark grows to the tokens that it touches, unless two separate stretches would become one.
    """
    by_tokens = defaultdict(set)
    for mark in marks:
        for end in (mark[1:3], mark.link) if mark.link else ():
            by_tokens[grid.touched(*end)].add(end)
    merged = {
        end
        for tokens, ends in by_tokens.items()
        for end in ends
        if not tokens or max(start for start, _ in ends) >= min(stop for _, stop in ends)
    }
    lost = [m for m in marks if m.link and not merged.isdisjoint((m[1:3], m.link))]
    unusable = set(lost)
    return [mark for mark in marks if mark not in unusable], lost
