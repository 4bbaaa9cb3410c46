"""Checking a study's corpora, and turning them into arrays."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import Mark
from ..budget.masking import require_complete
from ..errors import InputError, listing
from ..formats import read_corpus
from ..learning import Batch
from ..models.templates import check_templates
from ..tasks import infer_task, no_annotation
from ..tasks.corpus import StageCorpus, encode_corpus, structure_for
from ..tasks.features.tokens import annotations_read, require_annotations
from ..tasks.skipped import SkippedMarks
from .study import Study, new_model

_MOST_REPEATED = 0.25  # of a test set's tokens


class Prepared(NamedTuple):
    """notes: to show. pool, marks: the pool's last stage, and its gold."""

    study: Study
    notes: list[str]
    pool: StageCorpus
    marks: list[list[Mark]]


def prepare(
    paths: Sequence[Path],
    nlp: Language,
    task_name: str | None,
    learner: str,
    features: Sequence[str],
    seed: int,
) -> tuple[Study, list[str]]:
    """`paths`: the initial set, the pool, and then the test sets. Also returns notes to show."""
    return prepare_pool(paths[0], paths[1:], nlp, task_name, learner, features, seed)[:2]


def prepare_pool(
    initial_path: Path | None,
    others: Sequence[Path],
    nlp: Language,
    task_name: str | None,
    learner: str,
    features: Sequence[str],
    seed: int,
) -> Prepared:
    paths = [initial_path or Path(), *others]
    corpora = [read_corpus(path, nlp) if path else [] for path in [initial_path, *others]]
    task = infer_task(task_name, corpora[1], paths[1])
    stage = task.stages[-1]
    check_templates(features, [stage])
    names = ["test", *(path.stem for path in paths[3:])]
    if len(set(names)) < len(names):
        raise InputError(
            f"The report names each --also-test after its file, and got {listing(names[1:])}. "
            'Rename the files so that they differ from one another and from "test".'
        )
    marks = [[task.marks(doc) for doc in docs] for docs in corpora]
    structure = structure_for(stage, [own for corpus in marks for own in corpus])
    columns = new_model(task.name, features).columns(stage)

    batches: list[Batch] = []
    notes, skipped = [], SkippedMarks()
    for position, (path, docs, own) in enumerate(zip(paths, corpora, marks)):
        if position == 0 and not initial_path:
            continue
        if not any(own):
            raise no_annotation(path, task.name)
        corpus = encode_corpus(stage, docs, own, structure)
        skipped.add(corpus.encoded.skipped, docs)
        if position > 0:  # the initial set may be partial
            require_complete(stage, corpus, path)
        if position == 1:
            encoded_pool = corpus
        if position > 1:
            notes += _repeats(path, docs, corpora[0] + corpora[1])
        remedy = "Convert a file with that column, or omit --features."
        require_annotations(docs, annotations_read(columns), remedy)
        inputs = stage.inputs(corpus.tokens, corpus.encoded, columns)
        batches.append(Batch(inputs, corpus.encoded.allowed))
    if not initial_path:
        batches.insert(0, batches[0].take(np.arange(0)))
    initial, pool, *tests = batches
    study = Study(
        task.name, stage, structure, learner, features, seed, initial, pool, dict(zip(names, tests))
    )
    return Prepared(study, notes + skipped.messages(), encoded_pool, marks[1])


def _repeats(path: Path, test: Sequence[Doc], training: Sequence[Doc]) -> list[str]:
    seen = {"".join(doc.text.split()) for doc in training}
    repeated = [doc for doc in test if "".join(doc.text.split()) in seen]
    share = sum(map(len, repeated)) / sum(map(len, test))
    found = (
        f"{len(repeated):,} of the {len(test):,} documents in {path} ({share:.1%} of its tokens) "
        "are in the initial set or the pool too."
    )
    if share > _MOST_REPEATED:
        raise InputError(f"{found} Test on other texts; `spacy partial split` keeps them apart.")
    return [found] if repeated else []
