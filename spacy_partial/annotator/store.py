"""The folder's database: passages, answers with their marks, and the rounds of training."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..annotation import Mark
from ..errors import InputError
from ..formats.native.json_marks import mark_from_json, mark_to_json
from .passages import Passage

FORMAT_VERSION = 2  # which added a mark's `chosen`, whole sentences and the warm start
DATABASE = "annotations.sqlite"

# No answer is ever deleted: an answer is undone, and a mark is replaced by a later answer.
_SCHEMA = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, held_out INTEGER, text TEXT NOT NULL,
    tokens TEXT NOT NULL, sentences TEXT NOT NULL, meta TEXT NOT NULL);
CREATE INDEX held_out_passages ON passages (held_out);
CREATE TABLE answers (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, passage INTEGER NOT NULL REFERENCES passages,
    kind TEXT NOT NULL CHECK (kind IN ('question', 'skip', 'passage', 'skip passage')),
    question TEXT NOT NULL, seconds REAL NOT NULL, tokens INTEGER NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0, at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
CREATE INDEX answers_by_passage ON answers (passage);
CREATE TABLE marks (
    id INTEGER PRIMARY KEY, passage INTEGER NOT NULL REFERENCES passages, mark TEXT NOT NULL,
    answer INTEGER REFERENCES answers, replaced_by INTEGER REFERENCES answers);
CREATE INDEX marks_by_passage ON marks (passage);
CREATE VIEW standing_marks AS
    SELECT marks.id, marks.passage, mark FROM marks
    LEFT JOIN answers given ON given.id = answer LEFT JOIN answers later ON later.id = replaced_by
    WHERE given.undone IS NOT 1 AND later.undone IS NOT 0;
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, answers INTEGER NOT NULL, seconds REAL NOT NULL,
    predictions TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
"""


class Entry(NamedTuple):
    """An answer as stored. key: chosen by the page, so that a retry is known. tokens: in view."""

    key: str
    passage: int
    kind: str
    question: Any
    seconds: float
    tokens: int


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
    """One connection. Only the server writes, and it does so inside `transaction`."""

    def __init__(self, path: Path, create: bool = False) -> None:
        try:
            self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            if create:
                self.db.executescript(_SCHEMA)
            version = self._one("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise InputError(f"{path} has format version {version}. Upgrade spacy_partial.")
            self.task: str = self.setting("task")
            if not create:
                self.db.execute("PRAGMA journal_mode = WAL")  # a reader never delays an answer
            self.db.execute("PRAGMA synchronous = FULL")
        except sqlite3.Error as error:
            raise InputError(
                f"{path} cannot be opened as annotations ({error}). Check its permissions, restore "
                "it from a copy, or name another folder."
            ) from None

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when it ends. A reader sees one moment throughout."""
        self.db.execute("BEGIN")
        with self.db:
            yield

    def upgrade(self) -> None:
        """The tables are those of version 1, but an earlier release would misread their rows."""
        self.db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def setting(self, name: str, default: Any = None) -> Any:
        value = self._one("SELECT value FROM settings WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set(self, name: str, value: Any) -> None:
        self.db.execute("REPLACE INTO settings VALUES (?, ?)", (name, _json(value)))

    def add_passage(self, passage: Passage, marks: Iterable[Mark], held_out: int | None) -> None:
        """`held_out` is its place in the order in which dev passages are offered."""
        row = (held_out, passage.text, *map(_json, passage[1:]))
        cursor = self.db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", row)
        self._add_marks(cursor.lastrowid, marks, None)

    def passage(self, number: int) -> Passage:
        found = dict(self._passages("WHERE id = ?", number))
        if not found:
            raise InputError(f"This folder has no passage {number}. Reload the page.")
        return found[number]

    def passages(self) -> Iterator[tuple[int, Passage]]:
        return self._passages("ORDER BY id")

    def texts(self) -> list[str]:
        """Without the spaces at their ends."""
        return [text.rstrip() for (text,) in self.db.execute("SELECT text FROM passages")]

    def containing(self, phrase: str) -> Iterator[tuple[int, Passage]]:
        """The passages that may be asked about, and hold the phrase as whole tokens."""
        pattern = re.compile(r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE)
        for number, text in self.db.execute(
            "SELECT id, text FROM passages WHERE +held_out IS NULL"
        ):
            if pattern.search(text):
                passage = self.passage(number)
                starts, ends = map(set, zip(*passage.tokens))
                if any(m.start() in starts and m.end() in ends for m in pattern.finditer(text)):
                    yield number, passage

    def held_out(self) -> list[int]:
        query = "SELECT id FROM passages WHERE held_out >= 0 ORDER BY held_out"
        return [number for (number,) in self.db.execute(query)]

    def marks(self, passage: int) -> dict[int, Mark]:
        """Those that stand, by their number."""
        rows = self.db.execute("SELECT id, mark FROM standing_marks WHERE passage = ?", (passage,))
        return {number: self._mark(mark) for number, mark in sorted(rows)}

    def all_marks(self) -> dict[int, list[Mark]]:
        """Those that stand, by passage."""
        found = defaultdict(list)
        for _, passage, mark in self.db.execute("SELECT * FROM standing_marks ORDER BY id"):
            found[passage].append(self._mark(mark))
        return {passage: list(dict.fromkeys(marks)) for passage, marks in sorted(found.items())}

    def add_answer(self, answer: Entry, marks: Iterable[Mark], replaces: Iterable[int]) -> None:
        number = self.db.execute(
            "INSERT INTO answers (key, passage, kind, question, seconds, tokens) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            answer._replace(question=_json(answer.question)),
        ).lastrowid
        self._add_marks(answer.passage, marks, number)
        replaced = [(number, mark) for mark in replaces]
        self.db.executemany("UPDATE marks SET replaced_by = ? WHERE id = ?", replaced)

    def undo(self, key: str) -> None:
        self.db.execute("UPDATE answers SET undone = 1 WHERE key = ?", (key,))

    def answer(self, key: str) -> Entry | None:
        """Even one that was undone."""
        return next(iter(self._answers("key = ?", key)), None)

    def answers(self, passage: int | None = None) -> list[Entry]:
        if passage is None:
            return self._answers("NOT undone")
        return self._answers("NOT undone AND passage = ?", passage)

    def effort(self) -> Effort:
        rows = self.db.execute(
            "SELECT kind, held_out IS NOT NULL, count(*), sum(seconds) FROM answers "
            "JOIN passages ON passages.id = passage WHERE NOT undone GROUP BY 1, 2"
        ).fetchall()
        return Effort(
            sum(n for kind, dev, n, _ in rows if not dev and kind in ("question", "passage")),
            sum(seconds for _, dev, _, seconds in rows if not dev),
            sum(seconds for _, dev, _, seconds in rows if dev),
        )

    def recent_seconds(self, count: int) -> list[float]:
        query = "SELECT seconds FROM answers WHERE kind = 'question' AND NOT undone"
        return [row[0] for row in self.db.execute(f"{query} ORDER BY id DESC LIMIT ?", (count,))]

    def n_dev(self) -> int:
        return self._one(
            "SELECT count(*) FROM passages WHERE held_out >= 0 "
            "AND EXISTS (SELECT 1 FROM standing_marks WHERE passage = passages.id)"
        )

    def add_round(self, new: Round) -> None:
        """Training again after as many answers, as on resuming, is the same round."""
        last = self.db.execute("SELECT id, answers FROM rounds ORDER BY id DESC LIMIT 1").fetchall()
        number = last[0][0] if last and last[0][1] == new.answers else None
        row = (number, new.answers, new.seconds, _json(new.predictions))
        self.db.execute("REPLACE INTO rounds VALUES (?, ?, ?, ?)", row)

    def rounds(self) -> list[Round]:
        rows = self.db.execute("SELECT answers, seconds, predictions FROM rounds ORDER BY id")
        return [Round(answers, seconds, json.loads(found)) for answers, seconds, found in rows]

    def _mark(self, stored: str) -> Mark:
        return mark_from_json(json.loads(stored), "", self.task)

    def _add_marks(self, passage: int | None, marks: Iterable[Mark], answer: int | None) -> None:
        rows = [(passage, _json(mark_to_json(mark)), answer) for mark in marks]
        self.db.executemany("INSERT INTO marks (passage, mark, answer) VALUES (?, ?, ?)", rows)

    def _passages(self, clause: str, *values: Any) -> Iterator[tuple[int, Passage]]:
        query = f"SELECT id, text, tokens, sentences, meta FROM passages {clause}"
        for number, text, *fields in self.db.execute(query, values):
            yield number, Passage(text, *map(json.loads, fields))

    def _answers(self, condition: str, *values: Any) -> list[Entry]:
        query = f"SELECT {', '.join(Entry._fields)} FROM answers WHERE {condition} ORDER BY id"
        rows = map(Entry._make, self.db.execute(query, values))
        return [row._replace(question=json.loads(row.question)) for row in rows]

    def _one(self, query: str, *values: Any) -> Any:
        return next(iter(self.db.execute(query, values).fetchall()), [None])[0]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)
