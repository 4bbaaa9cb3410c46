"""The folder's database: passages, answers with their marks, and the rounds of training."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..formats.native.json_marks import mark_from_json, mark_to_json
from ..formats.native.jsonl import FORMAT_VERSION as MARK_VERSION
from ..tasks import Task, get_task
from .database import connect
from .passages import Passage, TaskMark

Marks = dict[int, TaskMark]  # by their number


class Entry(NamedTuple):
    """An answer as stored.

    key: chosen by the page, so that a retry is known. tokens: how many were in view.
    shared: the place that it is about, if two people are asked about it.
    changes: the id of the answer that it was given in place of.
    """

    key: str
    passage: int
    kind: str
    question: Any
    seconds: float
    tokens: int
    maker: str | None = None
    shared: str | None = None
    changes: int | None = None
    id: int = 0
    undone: bool = False
    at: str = ""


_GIVEN = Entry._fields[: Entry._fields.index("id")]  # the database sets the others


class Effort(NamedTuple):
    """The answers that training can use and their seconds, and the seconds spent on the dev set."""

    answers: int
    seconds: float
    dev_seconds: float


class Round(NamedTuple):
    """A training, after so many answers and seconds. It keeps what it found in the held-out
    passages, so that all rounds can be scored on today's dev set.
    """

    answers: int
    seconds: float
    predictions: dict[str, list[Any]]


class Store:
    """One connection. Whatever writes does so inside `transaction`."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.db = connect(path, create)

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[None]:
        """All or nothing, and on disk when it ends. A reader sees one moment throughout."""
        self.db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        with self.db:
            yield

    def one(self, query: str, *values: Any) -> Any:
        return next(iter(self.db.execute(query, values).fetchall()), [None])[0]

    def column(self, query: str, *values: Any) -> list[Any]:
        return [value for (value,) in self.db.execute(query, values)]

    # Settings

    def setting(self, name: str, default: Any = None) -> Any:
        value = self.one("SELECT value FROM settings WHERE name = ?", name)
        return default if value is None else from_json(value)

    def set(self, name: str, value: Any) -> None:
        self.db.execute("REPLACE INTO settings VALUES (?, ?)", (name, to_json(value)))

    @property
    def label_sets(self) -> dict[str, list[str]]:
        """For each task. A second task links the findings of the first."""
        return self.setting("label_sets", {})

    @property
    def tasks(self) -> list[Task]:
        return list(map(get_task, self.label_sets))

    # Passages

    def add_passage(
        self, passage: Passage, marks: Iterable[TaskMark] = (), held_out: int | None = None
    ) -> None:
        """`held_out` is its place in the order in which dev passages are offered."""
        row = (held_out, passage.text, *map(to_json, passage[1:]))
        cursor = self.db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", row)
        self._add_marks(cursor.lastrowid, marks, None)

    def passage(self, number: int) -> Passage:
        found = dict(self._passages("WHERE id = ?", number))
        if not found:
            raise InputError(f"This folder has no passage {number}. Reload the page.")
        return found[number]

    def passages(self, after: int = 0) -> Iterator[tuple[int, Passage]]:
        return self._passages("WHERE id > ? ORDER BY id", after)

    def texts(self) -> list[str]:
        """Without the spaces at their ends."""
        return [text.rstrip() for text in self.column("SELECT text FROM passages")]

    def held_out(self) -> list[int]:
        return self.column("SELECT id FROM passages WHERE held_out >= 0 ORDER BY held_out")

    # Marks

    def marks(self, passage: int) -> Marks:
        """Those that stand."""
        return self.marks_in("standing_marks WHERE passage = ?", passage)

    def given(self, answer: Entry) -> Marks:
        """Those that an answer made, whether they stand or not."""
        return self.marks_in("marks WHERE passage = ? AND answer = ?", answer.passage, answer.id)

    def marks_in(self, rows: str, *values: Any) -> Marks:
        found = sorted(self.db.execute(f"SELECT id, task, mark FROM {rows}", values))
        return {number: _mark(task, mark) for number, task, mark in found}

    def all_marks(self) -> dict[int, list[TaskMark]]:
        """Those that stand, by passage."""
        found = defaultdict(list)
        query = "SELECT passage, task, mark FROM standing_marks ORDER BY id"
        for passage, task, mark in self.db.execute(query):
            found[passage].append(_mark(task, mark))
        return {passage: list(dict.fromkeys(marks)) for passage, marks in sorted(found.items())}

    def replace(self, marks: Iterable[int], answer: int | None) -> None:
        """These marks do not stand for as long as that answer does."""
        rows = [(mark, answer) for mark in marks]
        self.db.executemany("INSERT OR IGNORE INTO replacements VALUES (?, ?)", rows)

    def replaced_by(self, answer: Entry) -> list[int]:
        query = (
            "SELECT id FROM marks JOIN replacements r ON r.mark = marks.id "
            "WHERE passage = ? AND r.answer = ?"
        )
        return self.column(query, answer.passage, answer.id)

    def rewrite(self, number: int, said: TaskMark | None) -> None:
        if said:
            self.db.execute("UPDATE marks SET mark = ? WHERE id = ?", (_stored(said), number))
        else:
            self.db.execute("DELETE FROM marks WHERE id = ?", (number,))

    # Answers

    def add_answer(self, answer: Entry, marks: Iterable[TaskMark], replaces: Iterable[int]) -> None:
        row = answer._replace(question=to_json(answer.question))[: len(_GIVEN)]
        query = f"INSERT INTO answers ({', '.join(_GIVEN)}) VALUES ({', '.join('?' * len(row))})"
        number = self.db.execute(query, row).lastrowid
        self.replace(replaces, number)
        self._add_marks(answer.passage, marks, number)

    def set_undone(self, answer: int, is_undone: bool) -> None:
        self.db.execute("UPDATE answers SET undone = ? WHERE id = ?", (is_undone, answer))

    def answer(self, key: str) -> Entry | None:
        """Even one that was undone."""
        return next(iter(self.answers_where("key = ?", key)), None)

    def answers(self, passage: int | None = None) -> list[Entry]:
        if passage is None:
            return self.answers_where("NOT undone")
        return self.answers_where("NOT undone AND passage = ?", passage)

    def answers_where(self, condition: str, *values: Any) -> list[Entry]:
        query = f"SELECT {', '.join(Entry._fields)} FROM answers WHERE {condition} ORDER BY id"
        rows = map(Entry._make, self.db.execute(query, values))
        return [row._replace(question=from_json(row.question)) for row in rows]

    def effort(self, passage: int | None = None) -> Effort:
        rows = self.db.execute(
            "SELECT kind, passage IN (SELECT id FROM passages WHERE held_out >= 0), count(*), "
            f"sum(seconds) FROM answers WHERE NOT undone {'AND passage = ?' * bool(passage)} "
            "GROUP BY 1, 2",
            [passage] if passage else [],
        ).fetchall()
        return Effort(
            sum(n for kind, dev, n, _ in rows if not dev and kind in ("question", "passage")),
            sum(seconds for _, dev, _, seconds in rows if not dev),
            sum(seconds for _, dev, _, seconds in rows if dev),
        )

    def recent_seconds(self, count: int) -> list[float]:
        query = "SELECT seconds FROM answers WHERE kind = 'question' AND NOT undone"
        return self.column(f"{query} ORDER BY id DESC LIMIT ?", count)

    def n_dev(self) -> int:
        return self.one(
            "SELECT count(*) FROM passages WHERE held_out >= 0 "
            "AND EXISTS (SELECT 1 FROM standing_marks WHERE passage = passages.id)"
        )

    # Rounds

    def add_round(self, new: Round) -> None:
        """Training again after as many answers, as on resuming, is the same round."""
        last = self.db.execute("SELECT id, answers FROM rounds ORDER BY id DESC LIMIT 1").fetchall()
        number = last[0][0] if last and last[0][1] == new.answers else None
        row = (number, new.answers, new.seconds, to_json(new.predictions))
        self.db.execute("REPLACE INTO rounds VALUES (?, ?, ?, ?)", row)

    def rounds(self) -> list[Round]:
        rows = self.db.execute("SELECT answers, seconds, predictions FROM rounds ORDER BY id")
        return [Round(answers, seconds, from_json(found)) for answers, seconds, found in rows]

    def _add_marks(
        self, passage: int | None, marks: Iterable[TaskMark], answer: int | None
    ) -> None:
        rows = [(passage, said.task, _stored(said), answer) for said in marks]
        self.db.executemany("INSERT INTO marks VALUES (NULL, ?, ?, ?, ?)", rows)

    def _passages(self, clause: str, *values: Any) -> Iterator[tuple[int, Passage]]:
        query = f"SELECT id, text, tokens, sentences, meta FROM passages {clause}"
        for number, text, *fields in self.db.execute(query, values):
            yield number, Passage(text, *map(from_json, fields))


def _stored(said: TaskMark) -> str:
    return to_json(mark_to_json(said.mark, MARK_VERSION))


def _mark(task: str, stored: str) -> TaskMark:
    return TaskMark(task, mark_from_json(from_json(stored), "", task))


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def from_json(stored: str) -> Any:
    try:
        return json.loads(stored)
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("a row is damaged") from None
