"""Reading texts into passages. Most of a large pool is cut later, while people already answer."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation.origin import META
from ..errors import InputError, listing
from ..files import files_in
from ..formats import Reading, convert
from ..formats.base import Notes, pipeline_for
from ..gc_tuning import collecting_rarely
from ..progress import progress
from ..stages.corpus import encode_in_batches
from ..tasks import Task
from .passages import Passage, TaskMark, cut, of_task
from .sources import Sources
from .store import Store, from_json, to_json

# For `convert` these might be columns of labels. Here raw text is expected.
_RAW_FORMATS = {".txt": "text", ".csv": "table", ".tsv": "table"}
_LARGE = 300_000  # bytes of input
_AT_ONCE = 100_000  # characters
_FEWEST_DOCUMENTS = 20  # that are cut at once, since the dev set is drawn from them

Uncut = list[tuple[str, dict[str, Any]]]


class Texts(NamedTuple):
    """passages: by text. One that repeats is one passage, so that it is not in train and in dev.
    uncut: documents with no marks, and their meta.
    """

    passages: dict[str, tuple[Passage, list[TaskMark]]]
    uncut: Uncut


@collecting_rarely()
def read_texts(sources: Sources, tasks: Sequence[Task], lang: str, in_haste: bool) -> Texts:
    """`in_haste`, only a random sample of a large pool is cut, and whatever has marks."""
    files = (file for path in sources.texts if path.exists() for file in files_in(path))
    is_large = in_haste and sum(file.stat().st_size for file in files) > _LARGE
    nlp, names = pipeline_for(tasks[0].name, lang, sources.notes), [task.name for task in tasks]
    reading = Reading(nlp, ",".join(names), encoding=sources.encoding, column=sources.column)
    reading.put_off = [] if is_large else None
    docs = convert(sources.texts, sources.format, reading, otherwise=_RAW_FORMATS)
    uncut = reading.put_off or []
    random.Random(0).shuffle(uncut)
    n_sampled = max(_how_many(uncut, _AT_ONCE), _FEWEST_DOCUMENTS)
    docs += _tokenised(nlp, uncut[:n_sampled])
    found: dict[str, tuple[Passage, list[TaskMark]]] = {}
    for passage, marks in cut(progress(docs, "Documents cut into passages", len(docs)), tasks):
        _, known = found.setdefault(passage.text.rstrip(), (passage, []))
        known += [mark for mark in _within(marks, len(passage.text.rstrip())) if mark not in known]
    if not found:
        raise InputError(f"{listing(map(str, sources.texts))} holds no text. Check the input.")
    marked = [(passage, marks) for passage, marks in found.values() if marks]
    _refuse_contradictions(tasks, marked)
    for line in reading.notes.lines():
        if marked or not line.startswith("Unmarked text"):
            sources.notes.say(line)
    return Texts(found, uncut[n_sampled:])


def put_off(store: Store, uncut: Uncut) -> None:
    rows = ((text, to_json(meta)) for text, meta in uncut)
    store.db.executemany("INSERT INTO uncut VALUES (NULL, ?, ?)", rows)


def has_uncut(store: Store) -> bool:
    return bool(store.one("SELECT 1 FROM uncut LIMIT 1"))


def cut_the_rest(store: Store) -> None:
    """In short transactions, between which answers are stored."""
    rows = store.db.execute("SELECT id, text, meta FROM uncut ORDER BY id").fetchall()
    tasks, known = store.tasks, set(store.texts())
    nlp = pipeline_for(tasks[0].name, store.setting("lang"), Notes())
    while rows:
        count = _how_many((row[1:] for row in rows), _AT_ONCE // 10)
        docs = _tokenised(nlp, [(text, from_json(meta)) for _, text, meta in rows[:count]])
        passages = {p.text.rstrip(): p for p, _ in cut(docs, tasks)}
        with store.transaction():
            for text in filter(lambda text: text not in known, passages):
                store.add_passage(passages[text])
            store.db.execute("DELETE FROM uncut WHERE id <= ?", (rows[count - 1][0],))
        known.update(passages)
        del rows[:count]


def _how_many(documents: Iterable[tuple[str, Any]], characters: int) -> int:
    """Of the first documents, to have so many characters."""
    count = 0
    for text, _ in documents:
        count, characters = count + 1, characters - len(text)
        if characters <= 0:
            break
    return count


def _tokenised(nlp: Language, documents: Uncut) -> Iterator[Doc]:
    for text, meta in documents:
        doc = nlp.tokenizer(text)
        doc.user_data[META] = meta
        yield doc


def _within(marks: list[TaskMark], length: int) -> list[TaskMark]:
    return [
        TaskMark(task, mark._replace(end=min(mark.end, length)))
        for task, mark in marks
        if mark.start < length
    ]


def _refuse_contradictions(
    tasks: Sequence[Task], marked: Sequence[tuple[Passage, list[TaskMark]]]
) -> None:
    vocab = Vocab()
    docs = [passage.as_doc(vocab) for passage, _ in marked]
    for task in tasks:
        marks = [of_task(marks, task.name) for _, marks in marked]
        for _ in chain(*(encode_in_batches(stage, docs, marks) for stage in task.stages)):
            pass
