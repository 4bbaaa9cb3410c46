"""Choosing the next questions, so that every stage of the folder's tasks gets its turn."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation.questions import Question
from ..formats.terms.lists import Term
from ..tasks import Task
from ..workflows.asking.guesses import Guesser
from ..workflows.asking.pool import choose_questions
from .chooser import Contender
from .passages import TaskMark
from .questions import closed_positions
from .requests import Json
from .store import Store

_QUESTIONS = 200  # chosen at a time, from each source
_FIRST_POOL = 300  # passages


def stored_terms(store: Store) -> list[Term]:
    return [Term(t, tuple(ls), "", tuple(p)) for t, ls, p in store.setting("terms", [])]


def first_questions(store: Store) -> list[Json]:
    """A few from a sample, for a folder that has neither an answer nor a warm start."""
    if store.setting("start") or store.one("SELECT 1 FROM answers LIMIT 1"):
        return []
    numbers = store.column("SELECT id FROM passages WHERE held_out IS NULL")
    sample, vocab = (
        sorted(random.Random(0).sample(numbers, min(len(numbers), _FIRST_POOL))),
        Vocab(),
    )
    marks = {number: list(store.marks(number).values()) for number in sample}
    pool = {n: store.passage(n).fitted(marks[n]).as_doc(vocab, marks[n]) for n in sample}
    return next_questions(store, pool, marks)


def next_questions(
    store: Store,
    pool: Mapping[int, Doc],
    marks: Mapping[int, Sequence[TaskMark]],
    model: Contender | None = None,
    guessers: Sequence[Guesser] = (),
) -> list[Json]:
    """Terms, the first stage and each later stage take turns.

    Left to compete, the first stage would win by numbers: it has a question for every word of the
    pool, and the later ones only where something is marked. It also goes back to those passages,
    since a pair needs two findings in one.
    """
    answers, label_sets, tasks = store.answers(), store.label_sets, store.tasks
    closed = closed_positions(answers)

    def ask(task: Task, numbers: Collection[int], **how: Any) -> list[Question]:
        numbers, pipe = list(numbers), model.pipes.get(task.name) if model else None
        index = {number: k for k, number in enumerate(numbers)}
        with ExitStack() as stack:
            if model and pipe:  # links are asked between people's spans, and not a model's
                earlier = [model.pipes[name].name for name in task.builds_on if name in model.pipes]
                stack.enter_context(model.nlp.select_pipes(disable=earlier))
            chosen = choose_questions(
                [pool[number] for number in numbers],
                task.name,
                _QUESTIONS,
                pipe=pipe,
                nlp=model.nlp if model and pipe else None,
                labels=label_sets[task.name],
                excluded=[(index[n], *place) for n, *place in closed if n in index],
                seed=len(answers),
                **how,
            )
        return [question._replace(doc=numbers[question.doc]) for question in chosen]

    terms, first = stored_terms(store), tasks[0]
    sources = [ask(first, pool, terms=terms, guessers=guessers) if terms else []]
    if model or guessers or not sources[0]:
        sources.append(ask(first, pool, stage=0, guessers=guessers))
    stages = [(task, number) for task in tasks for number in range(len(task.stages))]
    begun = [n for n in pool if any(_is_finding(said) for said in marks.get(n, ()))]
    if begun and stages[1:]:
        sources[:0] = [ask(task, begun, stage=number) for task, number in reversed(stages)]
    mixed = {(q.task, q.kind, q.position): q for q in _in_turn(sources)}
    return [{**q._asdict(), "keyword": _keyword(pool[q.doc], q)} for q in mixed.values()]


def _is_finding(said: TaskMark) -> bool:
    return said.mark.traits.claims and said.mark.source != "model"


def _in_turn(sources: Sequence[Sequence[Question]]) -> Iterator[Question]:
    """Whole groups, each from the source that has given the fewest questions so far."""
    groups = []
    for source in sources:
        given = 0
        for _, run in groupby(source, lambda question: (question.doc, question.group)):
            groups.append((given, group := list(run)))
            given += len(group)
    for _, group in sorted(groups, key=lambda pair: pair[0]):
        yield from group


def _keyword(doc: Doc, question: Question) -> str:
    return doc.text[question.start : question.end].lower()
