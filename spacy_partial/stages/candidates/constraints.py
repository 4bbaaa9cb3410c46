"""What marks say about candidates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from ...annotation import Mark
from ...problems import Skipped
from ...structures import Pattern, Rule, Selection
from ..constraints import MISALIGNED, Constraint
from ..weighing import is_unlikely, weighs
from .table import CandidateTable

if TYPE_CHECKING:
    from .stage import CandidateStage

SEVERAL = "give a second label in a combination that training has not seen, and count as one of two"
_LONGEST_RUN = (
    16  # variables in one constraint, so that an override removes little more than it must
)

Labels = tuple[str, ...]


class CandidateConstraints:
    """Translates one Doc's marks. Those with no variable are the stage's to report."""

    def __init__(
        self, stage: "CandidateStage", table: CandidateTable, marks: Sequence[Mark], doc: int
    ) -> None:
        self.constraints: list[Constraint] = []
        self.skipped: list[Skipped] = []
        self._stage, self._table, self._doc = stage, table, doc
        self._structure, marks = cast(Selection, table.structure), list(dict.fromkeys(marks))
        self._regions = [mark for mark in marks if mark.traits.exhaustive]
        self._claims = [mark for mark in marks if mark.traits.claims]
        # For each variable that a region must leave open: the highest precedence that asks for it
        self._open: dict[int, int] = {}
        stated: dict[tuple, list[tuple[Mark, Labels]]] = defaultdict(list)
        for mark in marks:
            if mark.traits.divisible:
                continue
            options = self._options(mark)
            if len(options) > 1:
                self._require_one(mark, options)
            for variable, labels in options[:1] if len(options) == 1 else ():
                if mark.traits.denies:
                    self._say(mark, variable, self._structure.none_of(labels))
                else:
                    maker = mark.source, mark.by, mark.rank, is_unlikely(mark) and mark
                    stated[variable, maker].append((mark, labels))
        for (variable, _), said in stated.items():
            self._say(said[0][0], variable, self._columns(said))
        for mark in marks:
            if mark.traits.divisible:
                self._deny_all(mark)

    def _options(self, mark: Mark) -> list[tuple[int, Labels]]:
        """The variable and the labels of each alternative. None, unless all have a variable."""
        table, options, parts = self._table, [], mark.options or (mark,)
        placed = [self._stage.placed(part, table.grid, self._structure) for part in parts]
        for place, labels in filter(None, placed):
            if (variable := table.find(place)) is not None:
                options.append((variable, labels))
                # Even a misaligned claim counts, and an unsure denial is a doubt.
                if mark.traits.claims or weighs(mark):
                    self._open[variable] = min(mark.rank, self._open.get(variable, mark.rank))
        if not all(placed) or not all(self._stage.fits(part, table.grid) for part in parts):
            self.skipped.append(Skipped(self._doc, mark, MISALIGNED))
            return []
        return options if len(options) == len(parts) else []

    def _columns(self, said: Sequence[tuple[Mark, Labels]]) -> frozenset[int]:
        """One maker's marks on one candidate. Those with no label in common give it several."""
        groups: list[set[str]] = []
        for labels in sorted((set(labels) for _, labels in said if labels), key=len):
            if shared := next((group for group in groups if group & labels), None):
                shared &= labels
            else:
                groups.append(labels)
        names = tuple(sorted(set().union(*groups)))
        if len(groups) > 1:
            if len(groups) == len(names) and names in self._structure.members:
                return frozenset([self._structure.members.index(names)])
            self.skipped.append(Skipped(self._doc, said[-1][0], SEVERAL))
        return self._structure.one_of(names)

    def _require_one(self, mark: Mark, options: Sequence[tuple[int, Labels]]) -> None:
        """In a complete region, the alternatives that are not taken are nothing."""
        wanted: dict[int, frozenset[int]] = defaultdict(frozenset)
        for variable, labels in options:
            wanted[variable] |= self._structure.one_of(labels)
        first, anything = min(wanted), frozenset(range(len(self._structure.labels)))
        if len(wanted) == 1:
            self._say(mark, first, wanted[first])
            return
        others = dict.fromkeys(range(first, max(wanted) + 1), anything)
        for region in self._regions:
            if region.start <= mark.start and mark.end <= region.end and region.kind == "complete":
                for variable in wanted.keys() - self._claimed_besides(mark):
                    others[variable] &= self._structure.none_of(region.labels)
        patterns = (Pattern(first, tuple((others | {k: wanted[k]}).values())) for k in wanted)
        self.constraints.append(Constraint(self._doc, mark, first, rule=Rule(True, (*patterns,))))

    def _claimed_besides(self, mark: Mark) -> set[int | None]:
        near = (
            m for m in self._claims if m is not mark and m.start < mark.end > mark.start < m.end
        )
        parts = (part for claim in near for part in claim.options or (claim,))
        placed = (self._stage.placed(part, self._table.grid, self._structure) for part in parts)
        return {self._table.find(place) for place, _ in filter(None, placed)}

    def _deny_all(self, mark: Mark) -> None:
        claims = (claim for claim in self._claims if claim.rank <= mark.rank)
        variables = self._stage.covered(mark, self._table, claims).tolist()
        if mark.traits.exhaustive:
            rank = mark.rank
            variables = [k for k in variables if self._open.get(k, rank + 1) > rank]
        columns = self._structure.none_of(self._stage.either_way(mark.labels, self._structure))
        for start, size in _runs(variables):
            self.constraints.append(Constraint(self._doc, mark, start, (columns,) * size))

    def _say(self, mark: Mark, variable: int, columns: frozenset[int]) -> None:
        self.constraints.append(Constraint(self._doc, mark, variable, (columns,)))


def within_units(constraints: Iterable[Constraint], starts: np.ndarray) -> list[Constraint]:
    """Divide the runs that go on into another unit, since clashes are sought unit by unit."""
    opens, divided = set(starts.tolist()), []
    for each in constraints:
        start, sets = each.start, each.label_sets
        for cut in sorted(opens.intersection(range(start + 1, start + len(sets))), reverse=True):
            divided.append(each._replace(start=cut, label_sets=sets[cut - start :]))
            sets = sets[: cut - start]
        divided.append(each if sets is each.label_sets else each._replace(label_sets=sets))
    return divided


def _runs(variables: list[int]) -> Iterable[tuple[int, int]]:
    """The start and the size of each run of consecutive variables."""
    for run in np.split(variables, np.flatnonzero(np.diff(variables) != 1) + 1):
        for at in range(0, len(run), _LONGEST_RUN):
            yield int(run[at]), min(len(run) - at, _LONGEST_RUN)
