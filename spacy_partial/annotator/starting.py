"""Making a work folder from texts and labels, or adding to one."""

import random
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Config

from ..annotation import Mark
from ..errors import InputError, counted, listing
from ..files import read_text, replacing, write_text
from ..formats import Reading, convert
from ..formats.base import pipeline_for
from ..formats.terms.lists import Term, read_list
from ..pipeline.config import generate_config
from ..pipeline.neighbours import load
from ..progress import progress
from ..registry import DEFAULT_TASK
from ..stages.corpus import encode_in_batches
from ..tasks import Task, get_task
from ..workflows.asking.warm_start import Start, WarmStart, warm_start
from .folder import BEST, CONFIG, DEV, MODEL, PACE, TRAIN
from .passages import Passage, cut
from .sources import Sources, read_labels, refuse_shared_encoding
from .store import DATABASE, Store

_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.1, 10, 300
_LONGEST_HELD_OUT = 150  # tokens, since someone has to annotate it all
_TRIED_ON = 200  # passages, which show a bad warm start before the page opens
# For `convert` these might be columns of labels. Here raw text is expected.
_RAW_FORMATS = {".txt": "text", ".csv": "table", ".tsv": "table"}


def require_texts(folder: Path, sources: Sources) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name the work folder first, and then the texts.")
    if (folder / DATABASE).exists():
        return
    if not sources.texts:
        raise InputError(
            f"{folder} holds no annotation yet. Start it with texts and labels, as in:\n"
            f"  python -m spacy partial annotate {folder} texts.txt --labels PERSON,PLACE"
        )
    if taken := [name for name in (TRAIN, DEV, MODEL, BEST, PACE) if (folder / name).exists()]:
        raise InputError(
            f"{folder} holds {listing(taken)}, which would be lost. Name a new folder."
        )


def prepare(folder: Path, sources: Sources) -> None:
    """New texts and labels are added to what the folder has, and new terms replace the old."""
    refuse_shared_encoding(sources)
    path = folder / DATABASE
    if not path.exists():
        with replacing(path) as scratch, closing(Store(scratch, create=True)) as store:
            _fill(store, sources)
    else:
        with closing(Store(path)) as store:
            _fill(store, sources)
    if not (folder / CONFIG).exists():
        with closing(Store(path)) as store:
            write_text(folder / CONFIG, _config(store))
    elif sources.start.encoder and "Frozen" not in read_text(folder / CONFIG):
        sources.notes.say(
            f"{CONFIG} stays as it is. To train on the encoder, delete it and restart."
        )


def _fill(store: Store, sources: Sources) -> None:
    is_new, notes = store.task is None, sources.notes
    with store.transaction():
        store.upgrade()
        for name, default in (("task", DEFAULT_TASK), ("lang", "en")):
            given, stored = getattr(sources, name), store.setting(name)
            if stored and given and given.lower() != stored:
                raise InputError(f"This folder has --{name} {stored}. For {given}, name a new one.")
            store.set(name, stored or (given or default).lower())
        store.set("id", store.setting("id", uuid4().hex))
        task = get_task(store.setting("task"))
        store.task, labels = task.name, [*store.setting("labels", []), *read_labels(sources)]
        if sources.terms:
            terms = read_list(sources.terms, sources.encoding, notes, task.name)
            store.set("terms", [(term.text, term.labels, term.pattern) for term in terms])
            if task.term_question.takes_labels:
                labels += sorted({label for term in terms for label in term.labels})
        task.all_labels(labels)  # refuses a bad one before the texts are read
        passages = _passages(sources, task, store.setting("lang")) if sources.texts else {}
        labels += sorted(task.stages[-1].labels(m for _, marks in passages.values() for m in marks))
        if any(sources.start):
            labels += _take_start(
                store, sources, [passage for passage, _ in passages.values()], labels
            )
        store.set("labels", _all_labels(task, list(dict.fromkeys(labels)), sources))
        if store.setting("labels"):
            notes.say(f"Labels: {listing(store.setting('labels'), 30)}.")
        known = set(store.texts()) if passages else set()
        new = [passage for text, passage in passages.items() if text not in known]
        if n_marked := sum(bool(marks) for text, (_, marks) in passages.items() if text in known):
            notes.say(
                f"{n_marked:,} annotated passages are in the folder, and stay as it has them."
            )
        held_out = _hold_out(new) if is_new else {}
        for number, (passage, marks) in enumerate(new):
            if number in held_out:  # a list's or a model's marks are no gold
                marks = [mark for mark in marks if mark.source == "person"]
            store.add_passage(passage, marks, held_out.get(number))
        if new:
            n_tokens = sum(len(passage.tokens) for passage, _ in new)
            verb = "is" if len(held_out) == 1 else "are"
            kept = f" {len(held_out):,} of them {verb} held out for the dev set." * bool(held_out)
            added = f"{counted(len(new), 'passage')}, with {counted(n_tokens, 'token')}"
            notes.say(f"Added {added}.{kept}")
        if new or sources.terms or any(sources.start):
            store.set("queue", [])


def stored_terms(store: Store) -> list[Term]:
    return [Term(t, tuple(ls), "", tuple(p)) for t, ls, p in store.setting("terms", [])]


def stored_start(
    store: Store, pool: Sequence[Doc], labels: Sequence[str]
) -> tuple[Language | None, WarmStart]:
    """The folder's warm start, and its pipeline."""
    start, task = Start(**store.setting("start", {})), get_task(store.task)
    nlp = load(start.pipeline) if start.pipeline else None
    if not task.finds_spans:  # then the encoder is only for training
        start = start._replace(encoder=None)
    return nlp, warm_start(start, nlp, task, pool, labels, stored_terms(store))


def _take_start(
    store: Store, sources: Sources, passages: Sequence[Passage], labels: Sequence[str]
) -> Sequence[str]:
    """Store what was given of a warm start, and try it. Returns the labels that it proposes."""
    pipeline, label_map, encoder = sources.start
    earlier = Start(**store.setting("start", {}))
    start = Start(
        _anywhere(pipeline) or earlier.pipeline,
        label_map or ({} if pipeline else earlier.label_map),
        _anywhere(encoder) or earlier.encoder,
    )
    if encoder and get_task(store.task).retokenizes:
        raise InputError("A segmenter makes the tokens that an encoder reads. Leave out --encoder.")
    store.set("start", start._asdict())
    passages, vocab = passages or [passage for _, passage in store.passages()], Vocab()
    sample = passages[:: max(len(passages) // _TRIED_ON, 1)]
    _, warm = stored_start(store, [each.as_doc(vocab, store.task) for each in sample], labels)
    for line in warm.said:
        sources.notes.say(line)
    return warm.labels


def _anywhere(name: str | None) -> str | None:
    """The work may be resumed from another directory."""
    return str(Path(name).resolve()) if name and Path(name).exists() else name


def _all_labels(task: Task, labels: list[str], sources: Sources) -> list[str]:
    if not task.open_labels:
        return task.all_labels(labels)
    if not labels and sources.terms and task.finds_spans:
        labels = list(task.stages[-1].structure(()).classes)
        sources.notes.say(f"Neither --labels nor the terms name a label, so it is {labels[0]}.")
    if not labels:
        raise InputError(
            "There are no labels. Add --labels A,B, or --terms FILE with labelled terms."
        )
    task.stages[-1].structure(labels)  # refuses too many
    return labels


def _passages(sources: Sources, task: Task, lang: str) -> dict[str, tuple[Passage, list[Mark]]]:
    """By text. One that repeats is one passage, so that it cannot be in both train and dev."""
    nlp = pipeline_for(task.name, lang, sources.notes)
    reading = Reading(nlp, task.name, encoding=sources.encoding, column=sources.column)
    docs = convert(sources.texts, sources.format, reading, otherwise=_RAW_FORMATS)
    found: dict[str, tuple[Passage, list[Mark]]] = {}
    for passage, marks in cut(progress(docs, "Documents cut into passages", len(docs)), task):
        _, known = found.setdefault(passage.text.rstrip(), (passage, []))
        known += [mark for mark in _within(marks, len(passage.text.rstrip())) if mark not in known]
    if not found:
        raise InputError(f"{listing(map(str, sources.texts))} holds no text. Check the input.")
    vocab = Vocab()
    marked = [(p.as_doc(vocab, task.name), marks) for p, marks in found.values() if marks]
    _refuse_contradictions(task, [doc for doc, _ in marked], [marks for _, marks in marked])
    for line in reading.notes.lines():
        if marked or not line.startswith("Unmarked text"):
            sources.notes.say(line)
    return found


def _within(marks: list[Mark], length: int) -> list[Mark]:
    return [mark._replace(end=min(mark.end, length)) for mark in marks if mark.start < length]


def _refuse_contradictions(task: Task, docs: list[Doc], marks: list[list[Mark]]) -> None:
    for stage in task.stages:
        for _ in encode_in_batches(stage, docs, marks):
            pass


def _hold_out(passages: Sequence[tuple[Passage, list[Mark]]]) -> dict[int, int]:
    """A random sample, each with its place in the order. Short, unannotated ones come first."""
    n = len(passages)
    size = min(max(round(_HELD_OUT_SHARE * n), _FEWEST_HELD_OUT), _MOST_HELD_OUT, n // 3)
    order = random.Random(0).sample(range(n), n)
    order.sort(
        key=lambda k: (
            len(passages[k][0].tokens) > _LONGEST_HELD_OUT,
            any(mark.source == "person" for mark in passages[k][1]),
        )
    )
    return {number: place for place, number in enumerate(order[:size])}


def _config(store: Store) -> str:
    task, labels = get_task(store.task), store.setting("labels")
    encoder = Start(**store.setting("start", {})).encoder
    model, lang = "frozen" if encoder else "sparse", store.setting("lang")
    text = generate_config([task], lang, model, ["words"], labels=labels, encoder=encoder)
    config = Config().from_str(text, interpolate=False)
    # Our reader refuses a corpus with no annotation, and the dev set starts as one.
    config["corpora"]["dev"] = {"@readers": "spacy.Corpus.v1", "path": "${paths.dev}"}
    header = text.partition("\n\n")[0]
    return f"{header}\n\n{config.to_str(interpolate=False)}\n"
