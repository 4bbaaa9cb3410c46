"""Marks that may be wrong, combined stage by stage into marks with probabilities."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark
from ..annotation.makers import by_maker, stands
from ..learning.span_only import Fit
from ..learning.trust import by_trust, by_vote
from ..learning.votes import SILENT
from ..problems import Problem, Skipped
from ..stages import MarksByDoc, Stage
from ..stages.constraints import MISALIGNED
from ..stages.polling import Poll
from ..stages.weighing import is_unlikely
from ..structures import Decoding
from ..tasks import Task
from .trials import Parts

_NO_DOUBT = 0.9  # an unmarked token that is less likely to be outside gets a mark that says so

TextModel = Callable[[Stage, Parts], tuple[Problem, Fit]]


class Verdicts(NamedTuple):
    """What a stage's poll came to.

    chances: (n_variables, n_labels). best: the label of each variable.
    found: the findings of the best structure, in each Doc, where a source could have made them.
    """

    poll: Poll
    chances: np.ndarray
    best: np.ndarray
    found: list[list[Mark]]

    def chance(self, doc: int, name: str, mark: Mark) -> float | None:
        """That a source's mark is right, at its weakest variable. None if it is about none."""
        votes = self.poll.votes
        rows = self.poll.votes_of(name, self.poll.variables(doc, mark))
        if not len(rows := rows[votes.said[rows] != SILENT]):
            return None
        chances = self.chances[votes.variables[rows]] * votes.sets[votes.said[rows]]
        return min(float(chances.sum(axis=1).min()), 1.0)


def needs_combining(marks: MarksByDoc) -> bool:
    """Whether two named makers share a Doc, or a named list or model has a rival or saw text in
    full. Otherwise precedence settles every clash, as it does among marks with no name.
    """
    for given in marks:
        named = [mark for mark in given if mark.by and not stands(mark)]
        has_rival = len({mark.by for mark in given}) > 1
        if len({mark.by for mark in named}) > 1 or any(
            mark.source != "person" and (has_rival or mark.traits.exhaustive) for mark in named
        ):
            return True
    return False


def judge(
    task: Task,
    docs: Sequence[Doc],
    marks: MarksByDoc,
    text_model: TextModel | None,
    is_sure: Callable[[Mark], bool] = stands,
) -> list[Verdicts]:
    """For each stage. With no model of the text, it is a plain vote."""
    sure = [list(filter(is_sure, given)) for given in marks]
    ballots = [by_maker(mark for mark in given if not is_sure(mark)) for given in marks]
    verdicts: list[Verdicts] = []
    for number, stage in enumerate(task.stages):
        frames = sure
        if number:
            earlier = (chain.from_iterable(each) for each in zip(*(v.found for v in verdicts)))
            frames = list(map(partial(_frame, task, number), sure, earlier, marks))
        verdicts.append(_decide(Poll(stage, docs, frames, ballots), text_model))
    return verdicts


def _frame(
    task: Task, stage: int, sure: list[Mark], earlier: Iterator[Mark], cast: Sequence[Mark]
) -> list[Mark]:
    """The sure marks, and what gives a later stage its variables: the earlier ones' findings, and
    the pairs of those that somebody related.
    """
    found = [mark._replace(probability=None) for mark in earlier]
    places = {mark[1:3] for mark in found}
    pairs = [
        Mark(m.kind, m.start, m.end, source="model", link=m.link)
        for m in cast
        if m.traits.pairs and {m[1:3], m.link} <= places
    ]
    return list(dict.fromkeys([*sure, *task.given([*found, *pairs], stage)]))


def _decide(poll: Poll, text_model: TextModel | None) -> Verdicts:
    problem, votes = poll.problem, poll.votes
    structure, evidence = problem.structure, problem.evidence
    if text_model and votes.spoken.any():
        scores = by_trust(votes, partial(text_model, poll.stage, poll.parts))
        best, probabilities, _ = structure.decode(scores, evidence)
        chances = structure.sum(scores, evidence).marginals.labels
    else:
        scores = by_vote(votes)
        best, chances = structure.best(scores, evidence), np.minimum(scores.labels, 1)
        probabilities = chances[np.arange(len(best)), best]
    found = poll.findings(Decoding(best, probabilities))
    known, has_gaps = votes.spoken | votes.checked, structure.outside is not None
    for doc, given in enumerate(poll.ballots):
        # A list or a model has been through all of a Doc, whatever it says of the rest.
        searched = any(marks[0].source != "person" for marks in given.values())
        if not (searched and has_gaps):
            enough = any if has_gaps else all
            found[doc] = [m for m in found[doc] if enough(known[poll.variables(doc, m)])]
    return Verdicts(poll, chances, best, found)


def misaligned(verdicts: Sequence[Verdicts]) -> list[Skipped]:
    """The marks that had no say."""
    skipped = (skipped for each in verdicts for skipped in each.poll.skipped)
    return list(dict.fromkeys(each for each in skipped if each.reason == MISALIGNED))


def consensus(marks: MarksByDoc, verdicts: Sequence[Verdicts]) -> list[list[Mark]]:
    """For each Doc: the marks that stand, and what the others come to."""
    combined = []
    for doc, given in enumerate(marks):
        sure = [mark._replace(by=None, probability=1.0) for mark in given if stands(mark)]
        stated = {_statement(mark) for mark in sure}
        found = _merged([mark for each in verdicts for mark in each.found[doc]])
        agreed = [mark for each in verdicts for mark in _besides_findings(each, doc)]
        anchors = {mark[1:3] for mark in [*found, *sure] if not mark.link}
        chosen = _how_chosen(given)
        new = {
            _statement(m): Mark(
                *m[:4], "model", round(m.probability or 0, 3), *m[6:], chosen=chosen
            )
            for m in [*found, *agreed]
            if not m.link or m.link in anchors or len(verdicts) == 1
        }
        combined.append([*sure, *(mark for key, mark in new.items() if key not in stated)])
    return combined


def _how_chosen(marks: Sequence[Mark]) -> str | None:
    """Where people only answered questions, nobody searched the text. Training must know that."""
    if all(mark.is_chosen_answer for mark in marks):
        return next((mark.chosen for mark in marks if not stands(mark)), None)
    return None


def _statement(mark: Mark) -> tuple:
    return *mark[:4], mark.link


def _merged(found: list[Mark]) -> list[Mark]:
    """An argument and its role are one mark. The best structure is never written as unlikely,
    since that would speak against it.
    """
    merged: dict[tuple, Mark] = {}
    for mark in found:
        earlier = merged.get(key := (*mark[:3], mark.link))
        chance = (mark.probability or 0) * ((earlier.probability or 0) if earlier else 1)
        merged[key] = mark._replace(probability=chance)
    return [m._replace(probability=max(m.probability or 0, 0.5)) for m in merged.values()]


def _besides_findings(verdicts: Verdicts, doc: int) -> Iterator[Mark]:
    """The sources' complete regions with the doubts in them, and their other marks that hold."""
    poll = verdicts.poll
    votes, outside = poll.votes, poll.problem.structure.outside
    taken = {variable for mark in verdicts.found[doc] for variable in poll.variables(doc, mark)}
    regions = set()
    for name, marks in poll.ballots[doc].items():
        for mark in marks:
            if mark.traits.exhaustive:
                regions.add(Mark(*mark[:4], link=mark.link))
                continue
            variables = poll.variables(doc, mark)
            rows = poll.votes_of(name, variables if taken.isdisjoint(variables) else [])
            holds = (
                len(rows)
                and votes.sets[votes.said[rows], verdicts.best[votes.variables[rows]]].all()
            )
            if holds and not is_unlikely(mark) and (chance := verdicts.chance(doc, name, mark)):
                yield mark._replace(probability=max(chance, 0.5))
    for region in sorted(regions, key=str) if outside is not None else ():
        if not (variables := poll.variables(doc, region)):
            continue
        free = [variable for variable in variables if variable not in taken]
        chances = dict(zip(free, verdicts.chances[free, outside].tolist()))
        certain = [chance for chance in chances.values() if chance >= _NO_DOUBT]
        yield region._replace(probability=float(np.mean(certain or 1.0)))
        doubts = {
            variable: max(chance, 0.5)
            for variable, chance in chances.items()
            if chance < _NO_DOUBT and not votes.checked[variable]
        }
        yield from poll.stage.denials(poll.problem, doubts, region)
