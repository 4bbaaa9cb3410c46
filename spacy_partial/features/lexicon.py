"""The words that this process has met, so that each one's attributes are worked out once."""

from collections.abc import Callable, Hashable
from itertools import repeat
from threading import Lock

import numpy as np

from . import words

_CAPACITY = 200_000


class Lexicon:
    """A row for each word. Rows never move: a full lexicon is replaced, and lives on while used."""

    def __init__(self, capacity: int) -> None:
        self.rows: dict[int, int] = {}  # by spaCy's hash, which is the same in every Vocab
        self.words: list[str] = []
        self.classes = np.zeros(capacity, dtype=np.int8)
        self._tables: dict[Hashable, tuple[np.ndarray, np.ndarray]] = {}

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
        self.words += spellings
        self.rows.update(zip(orths, rows))


_current, _adding = Lexicon(_CAPACITY), Lock()


def look_up(
    orths: list[int], spell: Callable[[list[int]], list[str]]
) -> tuple[Lexicon, np.ndarray]:
    """A lexicon that holds all these words, and their rows. `spell` is asked for the new ones."""
    global _current
    lexicon = _current
    rows = np.fromiter(map(lexicon.rows.get, orths, repeat(-1)), np.int64, len(orths))
    if rows.min(initial=0) >= 0:
        return lexicon, rows
    with _adding:
        new = list(set(orths).difference(_current.rows))
        if len(_current.words) + len(new) > len(_current.classes):
            new = list(set(orths))
            _current = Lexicon(max(_CAPACITY, len(new)))
        lexicon = _current
        lexicon.add(new, spell(new))
    return lexicon, np.fromiter(map(lexicon.rows.get, orths), np.int64, len(orths))
