"""The questions that are ready, and which tab sees which."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from spacy.vocab import Vocab

from ..annotation.questions import Edges, Question
from ..registry import get_task
from ..workflows.asking.knowledge import is_open
from ..workflows.asking.pool import choose_questions
from .requests import read_question
from .store import Entry, Store

_LEASE = 5.0  # seconds after a tab's last call for which its passages are kept from the others
_FEW = 30  # questions left, at which more are requested
_SEARCHED_AT_ONCE, _MOST_SEARCHED = 100, 1_000  # passages


class Queue:
    """What the trainer chose last, less what has been answered or implied since."""

    def __init__(self, store: Store, vocab: Vocab) -> None:
        self.store, self.vocab = store, vocab
        self._leases: dict[str, tuple[set[int], float]] = {}
        self.fill(store.setting("queue", []))

    def fill(self, questions: Iterable[Any]) -> None:
        self._keywords = {read_question(q, self.store.task): q["keyword"] for q in questions}
        self._closed: set[Question] = set()

    @property
    def is_short(self) -> bool:
        return len(self._keywords) - len(self._closed) < _FEW

    def reopen(self, passage: int) -> None:
        self._closed = {question for question in self._closed if question.doc != passage}

    def take(self, tab: str, count: int, by_keyword: bool = False) -> list[Question]:
        """The best that are open. Another tab's passages are shown only if nothing else is left."""
        taken = self.leased_to_others(tab)
        free = [question for question in self._keywords if question.doc not in taken]
        pick = self._by_keyword if by_keyword else self._open
        found = list(islice(pick(free), count)) or list(islice(pick([*self._keywords]), count))
        self.lease(tab, {question.doc for question in found})
        return found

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

    def search(self, tab: str, phrase: str, count: int) -> list[Question]:
        """Questions on the undecided occurrences of a phrase."""
        store, taken = self.store, self.leased_to_others(tab)
        passages = islice(
            (p for p in store.containing(phrase) if p[0] not in taken), _MOST_SEARCHED
        )
        found: list[Question] = []
        while len(found) < count and (some := list(islice(passages, _SEARCHED_AT_ONCE))):
            docs = [p.as_doc(self.vocab, store.task, store.marks(n).values()) for n, p in some]
            excluded = [
                (k, *place[1:])
                for k, (number, _) in enumerate(some)
                for place in closed_positions(store.answers(number))
            ]
            chosen = choose_questions(
                docs,
                store.task,
                count - len(found),
                terms={phrase: None},
                labels=store.setting("labels"),
                excluded=excluded,
            )
            found += [question._replace(doc=some[question.doc][0]) for question in chosen]
        self.lease(tab, {question.doc for question in found})
        return found

    def lease(self, tab: str, passages: set[int]) -> None:
        self._leases[tab] = passages, time.monotonic() + _LEASE

    def renew(self, tab: str) -> None:
        if tab in self._leases:
            self.lease(tab, self._leases[tab][0])

    def leased_to_others(self, tab: str) -> set[int]:
        now = time.monotonic()
        self._leases = {other: lease for other, lease in self._leases.items() if lease[1] > now}
        return {n for other, (numbers, _) in self._leases.items() if other != tab for n in numbers}

    def _open(self, questions: Iterable[Question]) -> Iterator[Question]:
        for question in questions:
            if question not in self._closed:
                if self._is_open(question):
                    yield question
                else:
                    self._closed.add(question)

    def _is_open(self, question: Question) -> bool:
        """The trainer saw the marks that a passage came with, so only answers can close one."""
        store, answers = self.store, self.store.answers(question.doc)
        if not answers:
            return True
        if question.position in closed_positions(answers) or any(
            a.kind == "passage" for a in answers
        ):
            return False
        marks = store.marks(question.doc).values()
        question = question._replace(labels=tuple(store.setting("labels")))
        return is_open(store.passage(question.doc).as_doc(self.vocab, store.task, marks), question)


def closed_positions(answers: Iterable[Entry]) -> set[tuple[int, int, int, Edges | None]]:
    """Nobody is asked twice about one place, except for the role of an argument."""
    asked = [(entry.kind, entry.question) for entry in answers if entry.question]
    return {
        (q["doc"], q["start"], q["end"], q["link"] and tuple(q["link"]))
        for kind, q in asked
        if kind == "skip" or not get_task(q["task"]).question_kinds[q["kind"]].awaits_label
    }
