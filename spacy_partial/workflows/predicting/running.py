"""Batches of texts through a pipeline, here or in other processes, in memory that does not grow."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, NamedTuple

from ...errors import InputError
from ...formats.base import MAX_CHARACTERS
from ...formats.texts import Text
from ...gc_tuning import collecting_rarely
from ...pipeline.neighbours import load
from ...pipeline.pipe import PartialPipe
from .drawing import Drawing, draw
from .findings import Finder
from .output import Output

_CHARACTERS_A_BATCH = 100_000
_LEAST_CHARACTERS = 50  # that a text counts for, since a Doc has a size of its own
_NEW_STRINGS = 40_000  # about 15 MB of vocabulary


class Batch(NamedTuple):
    texts: list[Text]
    n_drawn: int


class Result(NamedTuple):
    """counts: the findings, by name. n_bare: the texts with none."""

    rendered: Any
    drawings: list[Drawing]
    counts: Counter[str]
    n_texts: int
    n_bare: int


def in_batches(texts: Iterable[Text], n_drawn: int) -> Iterator[Batch]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text.text) + _LEAST_CHARACTERS
        if size >= _CHARACTERS_A_BATCH:
            yield Batch(batch, n_drawn)
            batch, size, n_drawn = [], 0, max(n_drawn - len(batch), 0)
    if batch:
        yield Batch(batch, n_drawn)


class Predictor:
    """spaCy's vocabulary keeps every word that it meets, so the pipeline is reloaded at times."""

    def __init__(self, pipeline: str) -> None:
        self._pipeline = pipeline
        self._load()

    def _load(self) -> None:
        self.finder = Finder(nlp := load(self._pipeline))
        self._most_strings = len(nlp.vocab.strings) + _NEW_STRINGS
        if all(isinstance(pipe, PartialPipe) for _, pipe in nlp.pipeline):
            nlp.max_length = MAX_CHARACTERS

    def __call__(self, batch: Batch, output: Output) -> Result:
        if len(self.finder.nlp.vocab.strings) > self._most_strings:
            del self.finder
            gc.collect()
            self._load()
        texts, limit = batch.texts, self.finder.nlp.max_length
        for text in (text for text in texts if len(text.text) > limit):
            raise InputError(
                f"{text.file}:{text.line} has {len(text.text):,} characters, and {self._pipeline} "
                f"takes at most {limit:,}. Divide it."
            )
        with collecting_rarely():
            docs = list(self.finder.nlp.pipe(text.text for text in texts))
            found = list(map(self.finder.found_in, docs))
            rendered = output.render(texts, docs, found)
        counts = Counter[str]()
        for name, _, marks in (each for of_text in found for each in of_text):
            counts[name] += len(marks)
        n_bare = sum(not any(each.marks for each in of_text) for of_text in found)
        drawings = list(map(draw, texts[: batch.n_drawn], found))
        return Result(rendered, drawings, counts, len(texts), n_bare)


def in_processes(
    pipeline: str, output: Output, batches: Iterable[Batch], n_process: int
) -> Iterator[Result]:
    """Workers send back what is to be written, since sending Docs costs more than making them."""
    pool = ProcessPoolExecutor(n_process, multiprocessing.get_context("spawn"), _start_worker)
    waiting: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            waiting.append(pool.submit(_work, pipeline, output, batch))
            if len(waiting) > 2 * n_process:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool:
        raise InputError(
            "A worker process died, perhaps for lack of memory. Lower --n-process."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


_predictor: Predictor | None = None


def _start_worker() -> None:
    """Only the main process hears Ctrl-C. A worker ends with it, however that ends."""

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(pipeline: str, output: Output, batch: Batch) -> Result:
    global _predictor
    _predictor = _predictor or Predictor(pipeline)
    return _predictor(batch, output)
