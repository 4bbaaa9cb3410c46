"""Questions about the marks that are likeliest to be wrong, missing or disputed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.makers import maker_of, stands
from ...annotation.marks import IN_REVIEW
from ...annotation.questions import Question
from ...learning.votes import SILENT
from ...pipeline.consensus import TextModel, Verdicts, judge
from ...stages import MarksByDoc
from ...stages.weighing import is_unlikely
from ...structures import Decoding, Scores
from ...tasks import Task

_DOUBT_OF_OUTSIDE = 3.0  # nats, so that a missing span is found even if it is not the best guess
_DISPUTED = 0.5  # the least worth of a dispute, in which one side is wrong for certain


class Doubt(NamedTuple):
    """worth: the number of mistakes that an answer is expected to correct.
    chance: that `mark` is right. rivals: all the marks on its variables.
    """

    worth: float
    doc: int
    stage: int
    mark: Mark
    chance: float
    variables: list[int]
    rivals: list[Mark]


def review_questions(
    task: Task,
    docs: Sequence[Doc],
    marks: MarksByDoc,
    text_model: TextModel,
    count: int,
    more_labels: Sequence[str] = (),
) -> list[tuple[Question, list[Mark]]]:
    """The best questions, each with the marks that it puts in doubt."""
    claims = [mark for mark in chain.from_iterable(marks) if mark.traits.claims or mark.labels]
    # A person's marks are a check on other sources, unless they are the bulk of the corpus.
    are_checks = 2 * sum(map(stands, claims)) < len(claims)
    verdicts = judge(
        task, docs, marks, text_model, lambda m: stands(m) and (are_checks or m.chosen == IN_REVIEW)
    )
    doubts = [d for stage, each in enumerate(verdicts) for d in _doubts(each, stage)]
    labels = sorted(task.stages[-1].labels(chain.from_iterable(marks)).union(more_labels))
    questions: list[tuple[Question, list[Mark]]] = []
    asked: set[tuple] = set()
    for doubt in sorted(_pooled(doubts, docs), key=lambda doubt: -doubt.worth):
        places: set[tuple] = {(doubt.stage, variable) for variable in doubt.variables}
        places.add((doubt.doc, *doubt.mark[1:3], doubt.mark.link))
        if len(questions) < count and asked.isdisjoint(places):
            asked |= places
            question = _question(task, verdicts[doubt.stage], doubt, labels)
            questions.append((question._replace(group=len(questions)), doubt.rivals))
    return questions


def _doubts(verdicts: Verdicts, stage: int) -> Iterator[Doubt]:
    poll, votes = verdicts.poll, verdicts.poll.votes
    disagreeing = votes.by_set(votes.said != SILENT)
    disputed = (disagreeing @ votes.sets).max(axis=1) < votes.count(votes.said != SILENT)
    for doc, (given, unmarked) in enumerate(zip(poll.ballots, _possible_findings(verdicts))):
        said = [m for m in chain(*given.values()) if not m.traits.exhaustive]
        placed = {mark: poll.variables(doc, mark) for mark in said}
        at = defaultdict(list)
        for mark, variable in ((m, v) for m in said for v in placed[m]):
            at[variable].append(mark)
        for mark, variables in placed.items():
            if (
                mark.kind not in poll.stage.reviewed
                or is_unlikely(mark)
                or votes.checked[variables].any()
            ):
                continue
            if (chance := verdicts.chance(doc, maker_of(mark), mark)) is not None:
                if not disputed[variables].any():
                    # A model doubts each token of a long name, and the doubts are not independent.
                    chance **= 1 / len(variables)
                worth = (
                    _DISPUTED + min(chance, 1 - chance) if disputed[variables].any() else 1 - chance
                )
                rivals = list(dict.fromkeys(m for variable in variables for m in at[variable]))
                yield Doubt(worth, doc, stage, mark, chance, variables, rivals)
        for mark in unmarked:
            variables = poll.variables(doc, mark)
            rivals = list(dict.fromkeys(m for variable in variables for m in at[variable]))
            is_new = not any(rival.traits.claims for rival in rivals)
            if is_new and votes.seen[variables].all() and not votes.checked[variables].any():
                chance = mark.probability or 0.0
                yield Doubt(chance, doc, stage, mark, chance, variables, rivals)


def _possible_findings(verdicts: Verdicts) -> Iterator[Sequence[Mark]]:
    """For each Doc, the spans that come out if O is doubted, with their real probabilities."""
    poll, problem = verdicts.poll, verdicts.poll.problem
    if (outside := problem.structure.outside) is None:
        yield from [()] * len(poll.ballots)
        return
    scores = np.log(verdicts.chances + 1e-9)
    scores[:, outside] -= _DOUBT_OF_OUTSIDE
    best = problem.structure.best(Scores(scores), problem.evidence)
    yield from poll.findings(Decoding(best, verdicts.chances[np.arange(len(best)), best]))


def _pooled(doubts: Sequence[Doubt], docs: Sequence[Doc]) -> list[Doubt]:
    """A list or a model repeats its mistakes, and `combine` applies an answer to the repeats. So
    one question stands for all that have the same words and marks.
    """
    texts = [doc.text for doc in docs]
    cases = defaultdict(list)
    for number, doubt in enumerate(doubts):
        mark, text = doubt.mark, texts[doubt.doc]
        repeats = doubt.rivals and all(rival.source != "person" for rival in doubt.rivals)
        words = tuple(text[start:end].lower() for _, start, end in mark.stretches())
        rivals = frozenset(
            (m.by, m.start - mark.start, m.end - mark.end, m.labels) for m in doubt.rivals
        )
        cases[(doubt.stage, words, mark.by, mark.labels, rivals) if repeats else number].append(
            doubt
        )
    return [
        max(alike, key=lambda doubt: doubt.worth)._replace(worth=sum(d.worth for d in alike))
        for alike in cases.values()
    ]


def _question(task: Task, verdicts: Verdicts, doubt: Doubt, labels: Sequence[str]) -> Question:
    stage, problem, mark = verdicts.poll.stage, verdicts.poll.problem, doubt.mark
    kind, tokens = stage.reviewed[mark.kind], problem.tokens
    passages = tokens.passages[problem.anchors[doubt.variables]]
    first, last = tokens.passages.searchsorted([passages.min(), passages.max() + 1])
    return Question(
        *(task.name, kind.name, doubt.doc, mark.start, mark.end, mark.link),
        context=(
            min(int(tokens.starts[first]), mark.start),
            max(int(tokens.ends[last - 1]), mark.end),
        ),
        proposal="|".join(mark.labels) or None if kind.takes_labels else None,
        labels=kind.choices(labels),
        probability=round(doubt.chance, 3),
        chosen=IN_REVIEW,
    )
