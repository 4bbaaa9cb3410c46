"""What marks about spans say about the tags of a run of tokens."""

from collections.abc import Sequence
from functools import cached_property
from math import inf

from ...annotation import Mark
from ...problems import Grid, Skipped
from ...structures import Pattern, Rule, SpanTags
from ...structures.sequence.span_tags import outside_set, piece_sets, span_sets
from ..constraints import MISALIGNED, Constraint
from ..weighing import Weight, is_unlikely, weighs


class SpanConstraints:
    """Translates the marks on `grid`, whose first token is the batch's variable `offset`."""

    def __init__(
        self, tags: SpanTags, grid: Grid, marks: Sequence[Mark], doc: int, offset: int
    ) -> None:
        self.constraints: list[Constraint] = []
        self.skipped: list[Skipped] = []
        self._tags, self._grid, self._doc, self._offset = tags, grid, doc, offset
        distinct = dict.fromkeys(marks)
        self._regions = [mark for mark in distinct if mark.traits.exhaustive]
        # For each token: the marks that may put it in a span, and the best rank of a sure one.
        self._claims: list[tuple[Mark, ...]] = [()] * len(grid.starts)
        self._surest = [inf] * len(grid.starts)
        for mark in distinct if self._regions else ():
            self._claim(mark)
        for mark in distinct:
            if not getattr(self, f"_add_{mark.kind}")(mark):
                self.skipped.append(Skipped(doc, mark, MISALIGNED))

    def _claim(self, mark: Mark) -> None:
        """Even a misaligned claim counts: its tokens become unknown, not outside. An unsure denial
        is a doubt about these tokens, which a region must not settle.
        """
        traits, is_weighed = mark.traits, weighs(mark)
        if traits.claims or (is_weighed and traits.denies and traits.divisible):
            claims, surest, rank = self._claims, self._surest, inf if is_weighed else mark.rank
            for part in mark.options or (mark,):
                for token in self._grid.touched(part.start, part.end):
                    claims[token] += (mark,)
                    if rank < surest[token]:
                        surest[token] = rank

    def _add_span(self, mark: Mark) -> bool:
        if tokens := self._grid.exactly(mark.start, mark.end):
            self._say(mark, tokens.start, span_sets(self._tags, len(tokens), mark.labels))
        return bool(tokens)

    def _add_reject(self, mark: Mark) -> bool:
        if tokens := self._grid.exactly(mark.start, mark.end):
            sets = span_sets(self._tags, len(tokens), mark.labels)
            self._rule(mark, tokens.start, False, [sets])
        return bool(tokens)

    def _add_tag(self, mark: Mark) -> bool:
        if tokens := self._grid.exactly(mark.start, mark.end):
            options = [piece_sets(self._tags, len(tokens), tag) for tag in mark.labels]
            self._rule(mark, tokens.start, True, options)
        return bool(tokens)

    def _add_either(self, mark: Mark) -> bool:
        window = self._grid.touched(mark.start, mark.end)
        options = []
        for option in mark.options:
            tokens = self._grid.exactly(option.start, option.end)
            if not tokens:
                return False
            before = [self._if_unclaimed(t, mark) for t in range(window.start, tokens.start)]
            after = [self._if_unclaimed(t, mark) for t in range(tokens.stop, window.stop)]
            options.append((*before, *span_sets(self._tags, len(tokens), option.labels), *after))
        self._rule(mark, window.start, True, options)
        return True

    def _add_outside(self, mark: Mark) -> bool:
        tokens = self._grid.within(mark.start, mark.end)
        for token in tokens:  # a constraint each, so that an override removes no more than it must
            self._say(mark, token, (outside_set(self._tags, mark.labels),))
        return len(tokens) == len(self._grid.touched(mark.start, mark.end))

    def _add_complete(self, mark: Mark) -> bool:
        outside, rank = (outside_set(self._tags, mark.labels),), mark.rank
        for token in self._grid.within(mark.start, mark.end):
            if self._surest[token] <= rank:
                continue
            claims = self._claims[token]
            if not claims or not _exempts(claims, mark):
                self._say(mark, token, outside)
            elif all(
                weighs(claim) and claim.traits.claims and is_unlikely(claim) for claim in claims
            ):
                doubt = Weight(1 - max(claim.probability or 0 for claim in claims))
                self._say(mark._replace(probability=doubt), token, outside)
        return True

    @cached_property
    def _regions_at(self) -> list[tuple[Mark, ...]]:
        """For each token, the regions that it lies in."""
        regions: list[tuple[Mark, ...]] = [()] * len(self._grid.starts)
        for region in self._regions:
            for token in self._grid.within(region.start, region.end):
                regions[token] += (region,)
        return regions

    def _if_unclaimed(self, token: int, claim: Mark) -> frozenset[int]:
        """The tags that complete regions leave to a token when `claim` does not take it."""
        others = tuple(mark for mark in self._claims[token] if mark is not claim)
        tags = frozenset(self._tags.index.values())
        for region in self._regions_at[token]:
            if not _exempts(others, region):
                tags &= outside_set(self._tags, region.labels)
        return tags

    def _say(self, mark: Mark, token: int, label_sets: tuple[frozenset[int], ...]) -> None:
        fields = self._doc, mark, self._offset + token, label_sets, None
        self.constraints.append(tuple.__new__(Constraint, fields))  # in half the time

    def _rule(
        self, mark: Mark, token: int, required: bool, options: list[tuple[frozenset[int], ...]]
    ) -> None:
        """Require one of the options, or forbid them all. A mask is faster where it will do."""
        if required and len(options) == 1:
            self._say(mark, token, options[0])
        elif len(options[0]) == 1:
            named = frozenset().union(*(option[0] for option in options))
            tags = named if required else frozenset(self._tags.index.values()) - named
            self._say(mark, token, (tags,))
        else:
            start = self._offset + token
            rule = Rule(required, tuple(Pattern(start, option) for option in options))
            self.constraints.append(Constraint(self._doc, mark, start, rule=rule))


def _exempts(claims: tuple[Mark, ...], region: Mark) -> bool:
    """Whether a token counts as marked: a list's span does not fill a person's region."""
    return any(claim.rank <= region.rank for claim in claims)
