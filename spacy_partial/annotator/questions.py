"""The questions that are ready, less those that have been answered or implied since."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation.questions import Edges, Question
from ..formats.terms.lists import Term
from ..registry import get_task
from ..workflows.asking.knowledge import is_open
from ..workflows.asking.pool import choose_questions
from .passages import Passage
from .requests import read_question
from .store import Entry, Store

_FEW = 30  # questions left, at which more are requested
_SEARCHED_AT_ONCE, _MOST_SEARCHED = 100, 1_000  # passages


class Queue:
    """What the trainer chose last."""

    def __init__(self, store: Store, vocab: Vocab) -> None:
        self.store, self.vocab = store, vocab
        self.reload()

    def reload(self) -> None:
        label_sets, records = self.store.label_sets, self.store.setting("queue", [])
        self._keywords = {read_question(q, label_sets): q["keyword"] for q in records}
        self._closed: set[Question] = set()

    @property
    def is_short(self) -> bool:
        return len(self._keywords) - len(self._closed) < _FEW

    def reopen(self, passage: int) -> None:
        self._closed = {question for question in self._closed if question.doc != passage}

    def best(self, avoided: Collection[int], by_keyword: bool) -> Iterator[Question]:
        """The open questions that are not about these passages."""
        free = [question for question in self._keywords if question.doc not in avoided]
        return self._by_keyword(free) if by_keyword else self._open(free)

    def is_open(self, question: Question) -> bool:
        """The trainer saw the marks that a passage came with, so only answers can close one."""
        every = self.store.answers_where("passage = ?", question.doc)
        if not every:
            return True
        answers = [entry for entry in every if not entry.undone]
        is_whole = any(entry.kind == "passage" for entry in answers)
        if is_whole or question.position in closed_positions(answers):
            return False
        marks = list(self.store.marks(question.doc).values())
        claims = (mark for _, mark in marks if mark.traits.claims)
        spans = {tuple(ends) for mark in claims for _, *ends in mark.stretches()}
        ends = [question.link, *[question.position[1:3]] * question.traits.mark.pairs]
        if question.link and not spans.issuperset(ends):  # what it rests on was withdrawn
            return False
        doc = self.store.passage(question.doc).fitted(marks).as_doc(self.vocab, marks)
        return is_open(doc, question._replace(labels=tuple(self.store.label_sets[question.task])))

    def search(self, phrase: str, count: int, avoided: Collection[int]) -> list[Question] | None:
        """Questions on the undecided occurrences of a phrase. None if it does not occur at all."""
        (task, labels), *_ = self.store.label_sets.items()
        hits = dict(islice(self._containing(phrase), _MOST_SEARCHED))
        free = iter([number for number in hits if number not in avoided] or hits)
        found: list[Question] = []
        while len(found) < count and (some := list(islice(free, _SEARCHED_AT_ONCE))):
            docs = [self._doc(number, hits[number]) for number in some]
            excluded = [
                (k, *place[1:])
                for k, number in enumerate(some)
                for place in closed_positions(self.store.answers(number))
            ]
            spellings = {doc.text[a:b] for doc, n in zip(docs, some) for a, b in hits[n]}
            terms = [Term(spelling, ()) for spelling in sorted(spellings)]
            chosen = choose_questions(
                docs, task, count - len(found), terms=terms, labels=labels, excluded=excluded
            )
            found += [question._replace(doc=some[question.doc]) for question in chosen]
        return found if hits else None

    def _doc(self, number: int, hits: list[Edges]) -> Doc:
        marks, passage = list(self.store.marks(number).values()), self.store.passage(number)
        return (
            passage.split(at for hit in hits for at in hit).fitted(marks).as_doc(self.vocab, marks)
        )

    def _containing(self, phrase: str) -> Iterator[tuple[int, list[Edges]]]:
        """The passages that may be asked about, each with the places of the phrase in it."""
        pattern = re.compile(r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE)
        may_split = self.store.tasks[0].term_question.about_span
        query = "SELECT id, text FROM passages WHERE +held_out IS NULL"
        for number, text in self.store.db.execute(query):
            if pattern.search(text):
                passage, spans = self.store.passage(number), pattern.finditer(text)
                if hits := [m.span() for m in spans if _is_whole(passage, m.span(), may_split)]:
                    yield number, hits

    def _by_keyword(self, questions: list[Question]) -> Iterator[Question]:
        """Each question is followed by the others on its keyword. A passage comes once, so that
        no answer in a list settles another row.
        """
        alike, shown = defaultdict(list), set()
        for question in questions:
            alike[self._keywords[question]].append(question)
        for best in self._open(q for q in questions if q.doc not in shown):
            for question in self._open(
                q for q in alike[self._keywords[best]] if q.doc not in shown
            ):
                shown.add(question.doc)
                yield question

    def _open(self, questions: Iterable[Question]) -> Iterator[Question]:
        for question in questions:
            if question not in self._closed:
                if self.is_open(question):
                    yield question
                else:
                    self._closed.add(question)


def _is_whole(passage: Passage, span: Edges, may_split: bool) -> bool:
    """Whether it is whole tokens or, where a span may be part of one, whole words in markup."""
    edges = {edge for token in passage.tokens for edge in token}
    return all(
        at in edges or (may_split and not passage.text[at - 1 : at + 1].isalnum()) for at in span
    )


def closed_positions(answers: Iterable[Entry]) -> set[tuple[int, int, int, Edges | None]]:
    """Nobody is asked twice about one place, except for the role of an argument."""
    asked: list[tuple[str, Any]] = [(e.kind, e.question) for e in answers if e.question]
    return {
        (q["doc"], q["start"], q["end"], q["link"] and tuple(q["link"]))
        for kind, q in asked
        if kind == "skip" or not get_task(q["task"]).question_kinds[q["kind"]].awaits_label
    }
