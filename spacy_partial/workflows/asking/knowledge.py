"""What marks leave to be asked."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import REJECT
from ...annotation.questions import Question, SpanQuestion
from ...problems import Problem
from ...stages import Stage
from ...stages.corpus import encode_corpus
from ...tasks import Task, get_task
from .candidates import UNNAMED
from .occurrences import may_be_span


def known(task: Task, doc: Doc) -> list[Mark]:
    """A model's marks are guesses. Tokens may be too, so they count only if marked as words."""
    marks = task.declared(doc) if task.retokenizes else task.marks(doc)
    return [mark for mark in marks if mark.source != "model"] + task.context(doc)


def closed_positions(doc: int, marks: Sequence[Mark]) -> Iterator[tuple]:
    """Where a person has said no, or "either of these two". Asking again would add nothing."""
    for mark in marks:
        if mark.kind == REJECT.name or mark.options or len(mark.labels) == 2:
            yield from ((doc, m.start, m.end, m.link) for m in mark.options or (mark,))


def without_model(
    task: Task,
    stage: Stage,
    docs: Sequence[Doc],
    marks: Sequence[Sequence[Mark]],
    labels: Collection[str],
) -> Problem:
    """`labels`: the task's, which only its last stage has."""
    names = stage.labels(chain.from_iterable(marks))
    if stage is task.stages[-1] and task.has_labels:
        names.update(labels, UNNAMED if task.open_labels else ())
    return encode_corpus(stage, docs, marks, stage.structure(names))


def is_open(doc: Doc, question: Question) -> bool:
    """Whether the Doc's marks leave the question undecided."""
    task = get_task(question.task)
    marks = known(task, doc)
    if question.position in closed_positions(question.doc, marks):
        return False
    stage = next((s for s in task.stages if s.question.name == question.kind), task.stages[0])
    asked = Mark(stage.mark.name, question.start, question.end, link=question.link)
    if question.traits.is_whole:
        asked = question.traits.nothing(question)
    elif not question.about_span and not question.link:
        asked = asked._replace(end=question.start + 1)
    marks += stage.placeholders([asked]) or [asked] * stage.mark.pairs
    problem = without_model(
        task, stage, [doc], [marks], () if task.open_labels else question.labels
    )
    if not (variables := stage.locator(problem)(0, asked)):
        return False
    structure = problem.structure
    possible = structure.possible(problem.evidence)
    if question.traits.is_whole:
        return bool((possible[variables, 0] & possible[variables, 1:].any(axis=1)).any())
    if isinstance(question.traits, SpanQuestion):
        rows = problem.tokens.grid(0).touched(question.start, question.end)
        return may_be_span(
            problem, possible, range(variables[0], variables[-1] + 1) if question.link else rows
        )
    return len({structure.answers[k] for k in np.flatnonzero(possible[variables[0]])}) > 1
