"""Opening the folder's SQLite file: its tables in each format version, and checks for damage."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

DATABASE = "annotations.sqlite"

_VERSION_1 = """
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
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY, answers INTEGER NOT NULL, seconds REAL NOT NULL,
    predictions TEXT NOT NULL);
"""

# It added rows that version 1 would misread. Until then, a probability was only a note.
_VERSION_2 = """
UPDATE marks SET mark = json_set(mark, '$.firm', json('true'))
    WHERE json_extract(mark, '$.probability') < 1;
"""

# No answer is ever deleted: an answer is undone, and a mark is replaced by later answers.
_VERSION_3 = """
ALTER TABLE answers ADD COLUMN maker TEXT;
ALTER TABLE answers ADD COLUMN shared TEXT;
ALTER TABLE answers ADD COLUMN changes INTEGER REFERENCES answers;
CREATE INDEX shared_answers ON answers (shared, maker, kind) WHERE shared NOT NULL AND NOT undone;
CREATE TABLE replacements (
    mark INTEGER, answer INTEGER REFERENCES answers, PRIMARY KEY (mark, answer)) WITHOUT ROWID;
INSERT INTO replacements SELECT id, replaced_by FROM marks WHERE replaced_by NOT NULL;
DROP VIEW IF EXISTS standing_marks;
ALTER TABLE marks RENAME TO earlier_marks;
CREATE TABLE marks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER NOT NULL REFERENCES passages,
    task TEXT NOT NULL, mark TEXT NOT NULL, answer INTEGER REFERENCES answers);
INSERT INTO marks SELECT earlier_marks.id, passage, json_extract(value, '$'), mark, answer
    FROM earlier_marks JOIN settings ON name = 'task';
DROP TABLE earlier_marks;
CREATE INDEX marks_by_passage ON marks (passage);
CREATE VIEW standing_marks AS
    SELECT marks.* FROM marks LEFT JOIN answers given ON given.id = marks.answer
    WHERE given.undone IS NOT 1 AND NOT EXISTS (
        SELECT 1 FROM replacements JOIN answers later ON later.id = replacements.answer
        WHERE replacements.mark = marks.id AND NOT later.undone);
INSERT INTO settings SELECT 'label_sets', json_object(json_extract(t.value, '$'), json(l.value))
    FROM settings t, settings l WHERE t.name = 'task' AND l.name = 'labels';
DELETE FROM settings WHERE name IN ('task', 'labels', 'scores');
CREATE TABLE drafts (
    passage INTEGER REFERENCES passages, place TEXT, maker TEXT, question TEXT NOT NULL,
    marks TEXT, stamp REAL NOT NULL, PRIMARY KEY (maker, passage, place));
CREATE TABLE people (name TEXT PRIMARY KEY, link TEXT UNIQUE);
CREATE TABLE uncut (id INTEGER PRIMARY KEY, text TEXT NOT NULL, meta TEXT NOT NULL);
"""

_VERSIONS = (_VERSION_1, _VERSION_2, _VERSION_3)
FORMAT_VERSION = len(_VERSIONS)


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(
            f"{path} cannot be opened as annotations ({error}). Check the disk and the file's "
            "permissions, restore it from a copy, or name another folder."
        ) from None


def connect(path: Path, create: bool = False) -> sqlite3.Connection:
    """To a file of today's version, which one of an earlier version becomes."""
    with explaining_damage(path):
        db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            # On macOS, a plain fsync leaves the data in the drive's cache.
            db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")
            _upgrade(db, path, create)
            if not create:
                db.execute("PRAGMA journal_mode = WAL")  # a reader never delays an answer
        except BaseException:
            db.close()
            raise
    return db


def check_whole(db: sqlite3.Connection) -> None:
    """Read every page now, so that damage does not first show in the middle of the work."""
    if (found := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise sqlite3.DatabaseError(f"it is damaged: {found.splitlines()[-1]}")


def _upgrade(db: sqlite3.Connection, path: Path, create: bool) -> None:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade spacy_partial.")
    if not create:
        db.execute("SELECT held_out, undone, name FROM passages, answers, settings LIMIT 0")
    if version < FORMAT_VERSION:
        check_whole(db)
        steps = "".join(_VERSIONS[version:])
        db.executescript(
            f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
        )
