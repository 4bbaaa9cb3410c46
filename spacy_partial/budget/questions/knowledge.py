"""What marks leave to be asked."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.questions import Question
from ...tasks import Stage, Task, Tokens, get_task
from ...tasks.corpus import StageCorpus
from ...tasks.links.relations import RelationStage, neighbours
from ...tasks.spans.tags import SpanTags
from .candidates import KINDS, UNNAMED
from .occurrences import may_be_span


def known(task: Task, doc: Doc) -> list[Mark]:
    """A model's marks are guesses. Tokens may be too, so they count only if marked as words."""
    marks = task.declared(doc) if task.name == "segment" else task.marks(doc)
    return [mark for mark in marks if mark.source != "model"]


def closed_places(doc: int, marks: Sequence[Mark]) -> Iterator[tuple]:
    """Where a person has said no, or "either of these two". Asking again would add nothing."""
    for mark in marks:
        if mark.kind in ("reject", "either") or len(mark.labels) == 2:
            yield from ((doc, m.start, m.end, m.link) for m in mark.options or (mark,))


def with_pairs(stage: Stage, docs: Sequence[Doc], marks: Sequence[Sequence[Mark]]) -> Sequence:
    """Unless a Doc names the pairs that it wants labelled, those of neighbouring events."""
    if not isinstance(stage, RelationStage):
        return marks
    tokens, paired = Tokens(docs), []
    for doc, own in enumerate(marks):
        starts, ends = grid = tokens.grid(doc)
        named = any(mark.link and not mark.labels for mark in own)
        links = [] if named else neighbours(own, grid, tokens.passages[tokens.rows(doc)])
        pairs = (
            Mark("relation", starts[a], ends[b], link=(starts[c], ends[d])) for a, b, c, d in links
        )
        paired.append([*own, *pairs])
    return paired


def without_model(
    task: Task,
    stage: Stage,
    docs: Sequence[Doc],
    marks: Sequence[Sequence[Mark]],
    labels: Collection[str],
) -> StageCorpus:
    """`labels`: the task's own, which only its last stage has."""
    names = stage.labels(mark for own in marks for mark in own)
    if stage is task.stages[-1] and task.name != "segment":
        names |= {*labels} if isinstance(stage, RelationStage) else {*labels, *UNNAMED}
    tokens, structure = stage.tokens(docs), stage.structure(names)
    return StageCorpus(tokens, structure, stage.encode(tokens, marks, structure))


def is_open(doc: Doc, question: Question) -> bool:
    """Whether the Doc's marks leave the question undecided."""
    task = get_task(question.task)
    marks = known(task, doc)
    if question.place in closed_places(question.doc, marks):
        return False
    stage = next((s for s in task.stages if KINDS[s.name] == question.kind), task.stages[0])
    if question.kind == "relation":
        marks.append(Mark("relation", question.start, question.end, link=question.link))
    labels = question.labels if question.kind == "relation" else ()
    tokens, structure, encoded = without_model(task, stage, [doc], [marks], labels)
    starts = tokens.starts[encoded.anchors]
    end = question.end if question.about_span else question.start + 1
    here = (question.start <= starts[:, 0]) & (starts[:, 0] < end)
    if question.link:
        here &= starts[:, -2] == question.link[0]
    if not len(rows := np.flatnonzero(here)):
        return False
    possible = structure.possible(encoded.allowed)
    if question.about_span and question.kind != "tag":
        return may_be_span(structure, possible, range(rows[0], rows[-1] + 1))
    names = structure.bio if isinstance(structure, SpanTags) else structure.labels
    return len({names[k] for k in np.flatnonzero(possible[rows[0]])}) > 1
