"""Checking a study's corpora, and turning them into arrays."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ...annotation import Mark
from ...errors import InputError, listing, quote
from ...features.columns import check_templates
from ...features.tokens import require_annotations
from ...formats import read_corpus
from ...pipeline.components import after_earlier_components, partial_pipes
from ...pipeline.config import generate_config
from ...pipeline.pipe import PartialPipe
from ...pipeline.recipes import load_untrained, recipe_of, start_alone
from ...pipeline.route import attributes_read, with_inputs
from ...problems import Problem
from ...stages.skipped import SkippedMarks
from ...tasks import infer_task, no_annotation
from ..masking import require_complete
from .study import LEARNERS, Study, short_recipe

_MOST_REPEATED = 0.25  # of a test set's tokens


class Prepared(NamedTuple):
    """notes: to show. pool, marks: the pool's last stage, and its gold."""

    study: Study
    notes: list[str]
    pool: Problem
    marks: list[list[Mark]]


def prepare(
    paths: Sequence[Path],
    nlp: Language,
    task_name: str | None,
    learner: str,
    features: Sequence[str],
    seed: int,
    config: Path | None = None,
) -> tuple[Study, list[str]]:
    """`paths`: the initial set, the pool, and then the test sets. Also returns notes to show."""
    return prepare_pool(paths[0], paths[1:], nlp, task_name, learner, features, seed, config)[:2]


def prepare_pool(
    initial_path: Path | None,
    others: Sequence[Path],
    nlp: Language,
    task_name: str | None,
    learner: str,
    features: Sequence[str],
    seed: int,
    config: Path | None = None,
) -> Prepared:
    """`config` replaces `nlp` and `features`, and gives the recipe."""
    if learner not in LEARNERS:
        raise InputError(f"Unknown learner {quote(learner)}. Choose from: {', '.join(LEARNERS)}.")
    paths = [initial_path or Path(), *others]
    nlp = load_untrained(config) if config else nlp
    corpora = [read_corpus(path, nlp) if path else [] for path in [initial_path, *others]]
    if config:
        pipe = _pipe_to_fit(nlp, config, task_name)
    else:
        task = infer_task(task_name, corpora[1], paths[1])
        check_templates(features, [task.stages[-1].features], task.stages[-1].findings)
        settings = generate_config([task], str(nlp.lang), "sparse", features)
        nlp = load_untrained(Config().from_str(settings, interpolate=False))
        pipe = partial_pipes(nlp)[0]
        pipe.task = task  # which takes any labels, as no table was chosen
    task, stage = pipe.task, pipe.task.stages[-1]
    names = ["test", *(path.stem for path in paths[3:])]
    if len(set(names)) < len(names):
        raise InputError(
            f"The report names each --also-test after its file, and got {listing(names[1:])}. "
            'Rename the files so that they differ from one another and from "test".'
        )
    marks = [[task.marks(doc) for doc in docs] for docs in corpora]
    labels = stage.labels(mark for corpus in marks for said in corpus for mark in said)
    start_alone(nlp, pipe, labels, corpora[1])
    structure = stage.structure(pipe.labels)
    problems: list[Problem] = []
    notes, skipped = [], SkippedMarks()
    for position, (path, docs, gold) in enumerate(zip(paths, corpora, marks)):
        if position == 0 and not initial_path:
            continue
        if not any(gold):
            raise no_annotation(path, task.name)
        seen = after_earlier_components(nlp, pipe, docs)
        tokens = stage.tokens(seen)
        problem = stage.encode(tokens, gold, structure)
        skipped.add(problem.skipped, docs)
        if position > 0:  # the initial set may be partial
            require_complete(stage, docs, problem, path)
        if position == 1:
            gold_pool = problem
        if position > 1:
            notes += _repeats(path, docs, corpora[0] + corpora[1])
        read = attributes_read(stage, pipe.model)
        require_annotations(seen, read, "Convert a file with that column, or omit --features.")
        problem = with_inputs(problem, stage, tokens, pipe.model)
        problems.append(pipe.model.for_fitting(problem, seen).detached())
    if not initial_path:
        problems.insert(0, problems[0].take(np.arange(0)))
    initial, pool, *tests = problems
    recipe = recipe_of(nlp, pipe)
    study = Study(
        task.name,
        stage,
        learner,
        recipe if config else short_recipe(recipe, learner, pool),
        pipe.model.templates,
        seed,
        initial,
        pool,
        dict(zip(names, tests)),
        hashlib.sha256(nlp.config.to_bytes()).hexdigest()[:16] if config else None,
    )
    return Prepared(study, notes + skipped.messages(), gold_pool, marks[1])


def _pipe_to_fit(nlp: Language, config: Path, task_name: str | None) -> PartialPipe:
    frozen = nlp.config["training"]["frozen_components"]
    trained = [pipe for pipe in partial_pipes(nlp) if pipe.name not in frozen]
    pipes = [pipe for pipe in trained if task_name in (None, pipe.task.name)]
    if len(pipes) != 1:
        names = " or ".join(pipe.task.name for pipe in trained) or "none"
        raise InputError(
            f"A sweep trains one component, and the tasks that {config} trains are: {names}. "
            "Choose one with --task, or give another config."
        )
    if pipes[0].task.stages[-1].features.correction:
        raise InputError(
            f"{config} corrects an earlier component, which a sweep cannot simulate. Give a "
            "config that was made without --base."
        )
    return pipes[0]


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
