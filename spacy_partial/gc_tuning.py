"""Keeping Python's cycle collector from most of its work while ours makes many objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Docs, spans and marks hold no cycles, yet searching them took a third of the time.

    This raises a threshold, since srsly undoes `gc.disable`.
    """
    before = gc.get_threshold()
    if not 0 < before[0] < _OBJECTS_BETWEEN_COLLECTIONS:  # the user or another thread saw to it
        yield
        return
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
