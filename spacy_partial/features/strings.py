"""Telling whether two runs of tokens are the same string, by hashes."""

import numpy as np

_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse


class Strings:
    """Runs of `words`, which are uint64 hashes, each given by its first and last index."""

    def __init__(self, words: np.ndarray) -> None:
        powers, self._inverses = (
            np.full(len(words), base, dtype=np.uint64).cumprod()
            for base in (_BASE, pow(_BASE, -1, 2**64))
        )
        self._sums = np.append(np.uint64(0), (words * powers).cumsum())

    def of(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        return (self._sums[lasts + 1] - self._sums[firsts]) * self._inverses[firsts]

    def occurrences(self, firsts: np.ndarray, lasts: np.ndarray, within: np.ndarray) -> np.ndarray:
        """How often each run's string begins at a token that `within` flags."""
        counts, starts = np.zeros(len(firsts), dtype=np.int64), np.flatnonzero(within)
        for extent in np.unique(lasts - firsts).tolist():
            fitting = starts[starts + extent < len(within)]
            present, alike = np.sort(self.of(fitting, fitting + extent)), lasts - firsts == extent
            wanted = self.of(firsts[alike], lasts[alike])
            counts[alike] = present.searchsorted(wanted, "right") - present.searchsorted(wanted)
        return counts
