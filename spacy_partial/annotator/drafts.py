"""Each person's unsaved work on whole passages and sentences. Training never reads it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..annotation.questions import Question
from ..formats.native.json_marks import mark_from_json, mark_to_json
from .passages import TaskMark
from .requests import place_of, read_question
from .store import Store, from_json, to_json

_OWN = "maker = ? AND passage = ? AND place = ?"


class Draft(NamedTuple):
    """With no question, it is about the whole passage."""

    passage: int
    question: Question | None
    marks: list[TaskMark]


class Drafts:
    def __init__(self, store: Store) -> None:
        self.store = store

    def of(self, me: str | None) -> list[Draft]:
        """The latest first."""
        query = "SELECT passage, question, marks FROM drafts WHERE maker = ? AND marks NOT NULL"
        return [
            Draft(passage, self._question(question), _marks(marks))
            for passage, question, marks in self.store.db.execute(
                f"{query} ORDER BY stamp DESC", (me or "",)
            )
        ]

    def find(
        self, me: str | None, passage: int, question: Question | None
    ) -> list[TaskMark] | None:
        stored = self.store.one(
            f"SELECT marks FROM drafts WHERE {_OWN}", *_key(me, passage, question)
        )
        return stored and _marks(stored)

    def keep(
        self,
        me: str | None,
        passage: int,
        question: Question | None,
        marks: Sequence[TaskMark] | None,
        stamp: float,
    ) -> None:
        """Requests may overtake each other, so the latest stamp wins, and outlives its marks."""
        record = to_json(question and question._asdict())
        self.store.db.execute(
            "INSERT INTO drafts (maker, passage, place, question, marks, stamp) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (maker, passage, place) DO UPDATE "
            "SET marks = excluded.marks, stamp = excluded.stamp WHERE excluded.stamp >= stamp",
            (*_key(me, passage, question), record, None if marks is None else _json(marks), stamp),
        )

    def drop(self, me: str | None, passage: int, question: Question | None) -> None:
        """A whole passage's answer leaves nothing for the drafts of its sentences to say."""
        key = _key(me, passage, question)[: 3 if question else 2]
        own = _OWN if question else "maker = ? AND passage = ?"
        self.store.db.execute(f"DELETE FROM drafts WHERE {own}", key)

    def rewrite(self, change: Callable[[TaskMark], TaskMark | None]) -> None:
        rows = self.store.db.execute("SELECT rowid, marks FROM drafts WHERE marks NOT NULL")
        changed = [(_json([*filter(None, map(change, _marks(m)))]), row) for row, m in rows]
        self.store.db.executemany("UPDATE drafts SET marks = ? WHERE rowid = ?", changed)

    def _question(self, stored: str) -> Question | None:
        return (record := from_json(stored)) and read_question(record, self.store.label_sets)


def _key(me: str | None, passage: int, question: Question | None) -> tuple[str, int, str]:
    return me or "", passage, place_of(question) if question else ""


def _json(marks: Sequence[TaskMark]) -> str:
    return to_json([(task, mark_to_json(mark)) for task, mark in marks])


def _marks(stored: str) -> list[TaskMark]:
    return [TaskMark(task, mark_from_json(mark, "", task)) for task, mark in from_json(stored)]
