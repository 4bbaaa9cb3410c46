"""A work folder: its lock, and the ordinary files that it yields."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from spacy.vocab import Vocab

from ..files import write_text
from ..formats import write_corpora
from ..overwriting import owning
from ..workflows.planning import pace
from .database import DATABASE
from .passages import TaskMark
from .store import Entry, Store

CONFIG, TRAIN, DEV = "config.cfg", "train.spacy", "dev.spacy"
MODEL, BEST, PACE, LOG = "model", "model-best", "pace.json", "training.log"
A_BREAK = 60.0  # seconds without a key or a click; the page counts no gap as longer


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    is_new = not folder.exists()
    if_taken = (
        f"Another `spacy partial annotate` is using {folder}. Open its page, which works in "
        "several tabs, or stop it first."
    )
    with owning(folder, if_taken):
        try:
            yield
        finally:
            if is_new and not (folder / DATABASE).exists():  # the first start failed
                shutil.rmtree(folder, ignore_errors=True)


def export(folder: Path, store: Store, marks: Mapping[int, Sequence[TaskMark]]) -> tuple[int, int]:
    """Write the corpora and the pace. Returns how many passages train and dev have."""
    vocab, held_out = Vocab(), set(store.held_out())
    corpora: dict[str, list] = {TRAIN: [], DEV: []}
    for number, doc_marks in marks.items():
        doc = store.passage(number).as_doc(vocab, doc_marks)
        corpora[DEV if number in held_out else TRAIN].append(doc)
    write_corpora({folder / name: docs for name, docs in corpora.items()})
    write_text(
        folder / PACE, json.dumps({"version": pace.FORMAT_VERSION, "visits": _visits(store)})
    )
    return len(corpora[TRAIN]), len(corpora[DEV])


def _n_labels(run: Sequence[Entry]) -> int:
    """A whole sentence counts for each span that was marked in it."""
    return sum(entry.question.get("n_spans", 1) for entry in run)


def _visits(store: Store) -> list[dict[str, float]]:
    """Each run of answers in one context that no break interrupted, for `plan`."""
    answers = [entry for entry in store.answers() if entry.kind == "question"]
    answers.sort(key=lambda entry: entry.maker or "")
    visits = groupby(answers, lambda e: (e.maker, e.passage, e.question["context"]))
    runs = [list(run) for _, run in visits]
    return [
        {"tokens": run[0].tokens, "answers": _n_labels(run), "seconds": sum(e.seconds for e in run)}
        for run in runs
        if all(0 < entry.seconds < A_BREAK for entry in run)
    ]
