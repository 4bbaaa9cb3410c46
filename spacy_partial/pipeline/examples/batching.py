"""Dividing an epoch into a number of batches."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .streaming import Stream

_FEWEST = 0.3  # of the batches that were asked for


def by_count(examples: Iterable[Any], batches: int, words: int) -> Iterator[list[Any]]:
    def wanted(n_words: int) -> int:
        return int(np.clip(n_words // words, _FEWEST * batches, batches)) if words else batches

    if isinstance(examples, Stream):
        return examples.batches(wanted(examples.n_tokens))
    epoch = list(examples)
    count = min(max(wanted(sum(map(len, epoch))), 1), len(epoch))
    return (epoch[first::count] for first in range(count))
