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

from ..errors import InputError, counted, listing
from ..files import read_text, replacing, write_text
from ..formats.base import Notes, listed_tasks
from ..formats.terms.lists import read_list
from ..pipeline.config import generate_config
from ..pipeline.neighbours import load
from ..registry import DEFAULT_TASK
from ..tasks import Task, get_task
from ..workflows.asking.warm_start import Start, WarmStart, warm_start
from .choosing import stored_terms
from .database import DATABASE, check_whole, explaining_damage
from .folder import BEST, CONFIG, DEV, MODEL, PACE, TRAIN
from .passages import Passage, TaskMark, of_task
from .sources import Sources, read_names, refuse_shared_encoding
from .store import Store
from .team import Team
from .texts import Texts, put_off, read_texts

_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.1, 20, 300
_LONGEST_HELD_OUT = 150  # tokens, since someone has to annotate it all
_TRIED_ON = 200  # passages, which show a bad warm start before the page opens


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


def prepare(folder: Path, sources: Sources, in_haste: bool = False) -> None:
    """New texts, labels and people are added to what the folder has, and new terms replace the old.

    `in_haste`, most of a large pool is left for the trainer to cut into passages.
    """
    refuse_shared_encoding(sources)
    path = folder / DATABASE
    with explaining_damage(path):
        if not path.exists():
            with replacing(path) as scratch, closing(Store(scratch, create=True)) as store:
                _fill(store, sources, in_haste)
        else:
            with closing(Store(path)) as store:
                check_whole(store.db)
                _fill(store, sources, in_haste)
    if not (folder / CONFIG).exists():
        with closing(Store(path)) as store:
            write_text(folder / CONFIG, _config(store))
    elif sources.start.encoder and "Frozen" not in read_text(folder / CONFIG):
        sources.notes.say(
            f"{CONFIG} stays as it is. To train on the encoder, delete it and restart."
        )


def _fill(store: Store, sources: Sources, in_haste: bool) -> None:
    is_new, notes = not store.label_sets, sources.notes
    with store.transaction():
        stored = ",".join(store.label_sets)
        names = _kept("task", sources.task and _task_names(sources.task), stored) or DEFAULT_TASK
        store.set("lang", _kept("lang", sources.lang, store.setting("lang")) or "en")
        store.set("id", store.setting("id", uuid4().hex))
        _take_team(store, sources)
        tasks = list(map(get_task, names.split(",")))
        label_sets, first = _given_labels(store, sources, tasks), tasks[0]
        store.set("label_sets", label_sets)
        if sources.terms:
            terms = read_list(sources.terms, sources.encoding, notes, first.name)
            store.set("terms", [(term.text, term.labels, term.pattern) for term in terms])
            if first.term_question.takes_labels:
                label_sets[first.name] += sorted({label for term in terms for label in term.labels})
        for task in tasks:
            task.all_labels(label_sets[task.name])  # refuses a bad one before the texts are read
        lang = store.setting("lang")
        texts = read_texts(sources, tasks, lang, in_haste) if sources.texts else Texts({}, [])
        marks = [mark for _, marks in texts.passages.values() for mark in marks]
        for task in tasks:
            label_sets[task.name] += sorted(task.stages[-1].labels(of_task(marks, task.name)))
        if any(sources.start):
            passages = [passage for passage, _ in texts.passages.values()]
            label_sets[first.name] += _take_start(store, sources, passages, label_sets[first.name])
        for task in tasks:
            labels = _all_labels(task, list(dict.fromkeys(label_sets[task.name])), sources)
            label_sets[task.name] = labels
            if labels:
                notes.say(
                    f"{'Relations' if task.joins_spans else 'Labels'}: {listing(labels, 30)}."
                )
        store.set("label_sets", label_sets)
        if _add_texts(store, texts, is_new, notes) or sources.terms or any(sources.start):
            store.set("queue", [])


def _task_names(listed: str) -> str:
    """A task that joins spans comes after the one that finds them."""
    main, joining = listed_tasks(listed.lower())
    return ",".join(
        [get_task(main).builds_on[0] if main == joining else main, *filter(None, [joining])]
    )


def _kept(flag: str, given: str | None, stored: str | None) -> str | None:
    if stored and given and given.lower() != stored:
        raise InputError(f"This folder has --{flag} {stored}. For {given}, name a new one.")
    return stored or (given and given.lower())


def _given_labels(store: Store, sources: Sources, tasks: Sequence[Task]) -> dict[str, list[str]]:
    if sources.relations and not tasks[-1].joins_spans:
        raise InputError("--relations is for --task relation. Add that, or use --labels.")
    given = zip(tasks, (sources.labels, sources.relations), ("--labels", "--relations"))
    return {
        task.name: [
            *store.label_sets.get(task.name, ()),
            *read_names(names, flag, sources.encoding),
        ]
        for task, names, flag in given
    }


def _take_team(store: Store, sources: Sources) -> None:
    team = Team(store)
    names = read_names(sources.annotators, "--annotators", sources.encoding)
    if sources.annotators is not None and not names:
        raise InputError("--annotators names nobody. Give names, as in --annotators ann,bo.")
    team.admit(names)
    if sources.overlap is not None:
        if not 0 <= sources.overlap <= 1:
            raise InputError(f"--overlap is {sources.overlap:g}. Give a share from 0 to 1, as 0.1.")
        if sources.overlap and len(team.links) < 2:
            raise InputError("--overlap needs two people. Name them, as in --annotators ann,bo.")
        store.set("overlap", sources.overlap)


def _add_texts(store: Store, texts: Texts, is_new: bool, notes: Notes) -> bool:
    """Returns whether a passage is new."""
    passages, known = texts.passages, set(store.texts()) if texts.passages else set()
    new = [passage for text, passage in passages.items() if text not in known]
    if n_marked := sum(bool(marks) for text, (_, marks) in passages.items() if text in known):
        notes.say(f"{n_marked:,} annotated passages are in the folder, and stay as it has them.")
    uncut = [document for document in texts.uncut if document[0].rstrip() not in known]
    held_out = _hold_out(new, len(new) + len(uncut)) if is_new else {}
    for number, (passage, marks) in enumerate(new):
        if number in held_out:  # a list's or a model's marks are no gold
            marks = [said for said in marks if said.mark.source == "person"]
        store.add_passage(passage, marks, held_out.get(number))
    put_off(store, uncut)
    if new:
        n_tokens = sum(len(passage.tokens) for passage, _ in new)
        verb = "is" if len(held_out) == 1 else "are"
        kept = f" {len(held_out):,} of them {verb} held out for the dev set." * bool(held_out)
        notes.say(f"Added {counted(len(new), 'passage')}, with {counted(n_tokens, 'token')}.{kept}")
    if uncut:
        notes.say(f"Further documents, which are added while you answer: {len(uncut):,}.")
    return bool(new)


def stored_start(
    store: Store, pool: Sequence[Doc], labels: Sequence[str]
) -> tuple[Language | None, WarmStart]:
    """The folder's warm start, and its pipeline."""
    start, task = Start(**store.setting("start", {})), store.tasks[0]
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
    if encoder and store.tasks[0].retokenizes:
        raise InputError("A segmenter makes the tokens that an encoder reads. Leave out --encoder.")
    store.set("start", start._asdict())
    passages, vocab = passages or [passage for _, passage in store.passages()], Vocab()
    sample = passages[:: max(len(passages) // _TRIED_ON, 1)]
    _, warm = stored_start(store, [each.as_doc(vocab) for each in sample], labels)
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
    if not labels and task.joins_spans:
        raise InputError(
            "There are no labels for relations. Add --relations A,B; --labels is for the spans "
            "that they join."
        )
    if not labels:
        raise InputError(
            "There are no labels. Add --labels A,B, or --terms FILE with labelled terms."
        )
    task.stages[-1].structure(labels)  # refuses too many
    return labels


def _hold_out(passages: Sequence[tuple[Passage, list[TaskMark]]], n_all: int) -> dict[int, int]:
    """A random sample, each with its place in the order. Short, unannotated ones come first."""
    n = len(passages)
    size = min(max(round(_HELD_OUT_SHARE * n_all), _FEWEST_HELD_OUT), _MOST_HELD_OUT, n // 3)
    order = random.Random(0).sample(range(n), n)
    order.sort(
        key=lambda k: (
            len(passages[k][0].tokens) > _LONGEST_HELD_OUT,
            any(mark.source == "person" for _, mark in passages[k][1]),
        )
    )
    return {number: place for place, number in enumerate(order[:size])}


def _config(store: Store) -> str:
    tasks, labels = store.tasks, next(iter(store.label_sets.values()))
    encoder = Start(**store.setting("start", {})).encoder
    model, lang = "frozen" if encoder else "sparse", store.setting("lang")
    text = generate_config(tasks, lang, model, ["words"], labels=labels, encoder=encoder)
    config = Config().from_str(text, interpolate=False)
    # Our reader refuses a corpus with no annotation, and the dev set starts as one.
    config["corpora"]["dev"] = {"@readers": "spacy.Corpus.v1", "path": "${paths.dev}"}
    header = text.partition("\n\n")[0]
    return f"{header}\n\n{config.to_str(interpolate=False)}\n"
