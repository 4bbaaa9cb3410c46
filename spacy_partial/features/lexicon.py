"""The words that this process has met, so that each one's attributes are worked out once."""

from collections.abc import Callable, Hashable
from itertools import repeat
from threading import Lock

import numpy as np

from . import words

_CAPACITY = 200_000
_N_GUESSES = 2**18


class Lexicon:
    """A row for each word. Rows never move: a full lexicon is replaced, and lives on while used."""

    def __init__(self, capacity: int) -> None:
        self.rows: dict[int, int] = {}  # by spaCy's hash, which is the same in every Vocab
        self.words: list[str] = []
        self.classes = np.zeros(capacity, dtype=np.int8)
        self.lengths = np.zeros(capacity, dtype=np.int32)
        self._orths = np.zeros(capacity, dtype=np.uint64)
        self._guesses = np.zeros(_N_GUESSES, dtype=np.int32)  # the last row for a hash's low bits
        self._tables: dict[Hashable, tuple[np.ndarray, np.ndarray]] = {}

    def find(self, orths: np.ndarray) -> np.ndarray:
        """The row of each word, or -1. Most are guessed, since `rows` is ten times slower."""
        places = orths.view(np.int64) & (_N_GUESSES - 1)
        rows = self._guesses.take(places).astype(np.int64)
        if len(missed := np.flatnonzero(self._orths.take(rows) != orths)):
            rows[missed] = found = list(map(self.rows.get, orths[missed].tolist(), repeat(-1)))
            self._guesses[places[missed]] = np.maximum(found, 0)
        return rows

    def attributes(
        self,
        rows: np.ndarray,
        key: Hashable,
        width: int,
        work_out: Callable[[list[str]], np.ndarray],
    ) -> np.ndarray:
        """uint64 (n_rows, width): what `work_out` gives for these words, remembered under `key`."""
        if key not in self._tables:
            size = len(self.classes)
            self._tables[key] = np.zeros((size, width), np.uint64), np.zeros(size, bool)
        table, filled = self._tables[key]
        if len(new := rows[~filled[rows]]):
            new = np.unique(new)
            table[new] = work_out([self.words[row] for row in new.tolist()])
            filled[new] = True
        return table.take(rows, axis=0)

    def add(self, orths: list[int], spellings: list[str]) -> None:
        rows = range(len(self.words), len(self.words) + len(orths))
        self.classes[rows.start : rows.stop] = list(map(words.word_class, spellings))
        self.lengths[rows.start : rows.stop] = list(map(len, spellings))
        self.words += spellings
        self._orths[rows.start : rows.stop] = orths
        self.rows.update(zip(orths, rows))


_current, _adding = Lexicon(_CAPACITY), Lock()


def look_up(
    orths: np.ndarray, spell: Callable[[list[int]], list[str]]
) -> tuple[Lexicon, np.ndarray]:
    """A lexicon that holds all these words, and their rows. `spell` is asked for the new ones."""
    global _current
    lexicon = _current
    rows = lexicon.find(orths)
    if rows.min(initial=0) >= 0:
        return lexicon, rows
    with _adding:
        wanted = orths[rows < 0] if lexicon is _current else orths
        new = list(set(wanted.tolist()).difference(_current.rows))
        if len(_current.words) + len(new) > len(_current.classes):
            new = list(set(orths.tolist()))
            _current = Lexicon(max(_CAPACITY, len(new)))
        lexicon = _current
        lexicon.add(new, spell(new))
    return lexicon, lexicon.find(orths)
