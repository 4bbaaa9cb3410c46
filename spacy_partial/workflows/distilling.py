"""`distill`: teaching a sparse pipeline what a slower, more accurate one knows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config

from ..annotation import Mark
from ..annotation.kinds import COMPLETE
from ..errors import InputError, counted
from ..files import replacing_folder
from ..formats import Reading, convert, read_corpus
from ..learning import fit
from ..objectives import MarginalLikelihood
from ..overwriting import PIPELINE, refuse_overwriting
from ..pipeline.components import after_earlier_components, partial_pipes
from ..pipeline.config import generate_config
from ..pipeline.neighbours import load
from ..pipeline.pipe import PartialPipe
from ..pipeline.recipes import load_untrained, recipe_of
from ..pipeline.route import with_given_tokens, with_inputs
from ..problems import Problem
from ..progress import progress
from ..registry import TASKS
from ..stages import MarksByDoc
from ..stages.corpus import in_batches
from ..structures import Scores
from ..tasks import Task
from .asking.knowledge import known

_LEAST_PROBABILITY = 1e-6  # so that no label that the marks allow is ruled out


def distill(pipeline: str, corpus: Path, output: Path) -> list[str]:
    """Train a sparse component for each of the teacher's, and save them. Returns what to say."""
    refuse_overwriting([Path(pipeline), corpus], output, PIPELINE)
    teacher = load(pipeline)
    if not (tasks := _tasks_of(teacher)):
        raise InputError(
            f"{pipeline} has no spacy_partial component, and sets no entities or tags. Give a "
            "pipeline that does."
        )
    docs = [doc for doc in _read(corpus, teacher) if doc.text.strip()]
    if not docs:
        raise InputError(f"{corpus} holds no text. Give texts like those that you will process.")
    student = _untrained_student(teacher, tasks)
    said = []
    for pipe in partial_pipes(student):
        given = [known(pipe.task, doc) for doc in docs]
        _teach(pipe, student, teacher, docs, given)
        n_marked = sum(map(bool, given))
        said.append(
            f"{pipe.name} learned from the teacher's labels on {counted(len(docs), 'document')}, "
            f"and from your marks on {n_marked:,} of them."
        )
    with replacing_folder(output) as scratch:
        student.to_disk(scratch)
    return [*said, f"Wrote {output}. Score it with `spacy partial evaluate {output} TEST`."]


def _read(corpus: Path, nlp: Language) -> list[Doc]:
    is_text = corpus.suffix.lower() == ".txt"
    return (
        convert([corpus], "text", Reading(nlp), merge=False)
        if is_text
        else read_corpus(corpus, nlp)
    )


def _tasks_of(teacher: Language) -> list[Task]:
    """Those of its components that are ours, or else the first kind of finding that it sets."""
    assigned = {each for name in teacher.pipe_names for each in teacher.get_pipe_meta(name).assigns}
    others = [task for task in TASKS.values() if task.corrects in assigned]
    return [pipe.task for pipe in partial_pipes(teacher)] or others[:1]


def _untrained_student(teacher: Language, tasks: Sequence[Task]) -> Language:
    """It has the teacher's tokenizer, and its components' settings."""
    text = generate_config(tasks, str(teacher.lang), "sparse", ["words"])
    config = Config().from_str(text, interpolate=False)
    for pipe in partial_pipes(teacher):
        settings = teacher.config.interpolate()["components"][pipe.name]
        names = pipe.task.settings().keys() - {"earlier"}  # nothing runs before the student
        config["components"][pipe.task.factory].update({name: settings[name] for name in names})
    config["nlp"]["tokenizer"] = teacher.config["nlp"]["tokenizer"]
    student = load_untrained(config)
    student.tokenizer.from_bytes(teacher.tokenizer.to_bytes(), exclude=["vocab"])  # type: ignore[union-attr]
    return student


def _teach(
    pipe: PartialPipe, student: Language, teacher: Language, docs: Sequence[Doc], given: MarksByDoc
) -> None:
    task = pipe.task
    sources = [other for other in partial_pipes(teacher) if other.task.name == task.name]
    # A component that corrects another has no probabilities for what it lets pass.
    source = (
        sources[-1] if sources and not sources[-1].task.stages[-1].features.correction else None
    )
    if not source:
        given = _with_findings(teacher, task, docs, given)
    labels = (
        task.stages[-1].labels(chain.from_iterable(given)).union(source.labels if source else ())
    )
    if source and "observed" in source.cfg:
        pipe.cfg["observed"] = source.cfg["observed"]
    pipe.initialize(list, nlp=student, labels=task.stages[-1].structure(labels).classes)
    pipe.cfg.pop("names", None)  # it learns far more names than were marked
    parts: list[list[Problem]] = [[] for _ in task.stages]
    batches = list(in_batches(docs))
    for batch in progress(batches, f"Batches labelled for {pipe.name}", len(batches)):
        seen = after_earlier_components(teacher, source, docs[batch]) if source else docs[batch]
        tokens = task.stages[0].tokens(seen)
        found = (
            source.find(seen, given[batch], task.stages) if source and parts[1:] else given[batch]
        )
        for number, stage in enumerate(task.stages):
            marks = [
                [*said, *(task.given(more, number) if number else task.context(doc))]
                for said, more, doc in zip(given[batch], found, seen)
            ]
            names = pipe.label_data[stage.name]
            if source:
                problem = _weighted(*source.beliefs(seen, stage, marks, names))
            else:
                problem = stage.encode(tokens, marks, stage.structure(names))
            parts[number].append(with_inputs(problem, stage, tokens, pipe.model))
    # The teacher speaks of every variable, so nothing needs to be assumed.
    recipe = recipe_of(student, pipe)._replace(objective=MarginalLikelihood(task.defaults.l2))
    for stage, problems in zip(task.stages, parts):
        problem = Problem.join(problems)
        pipe.model = fit(problem, recipe._replace(model=pipe.model), np.random.default_rng(0)).model
        pipe.cfg["corpus_sizes"][stage.name] = len(problem)


def _weighted(problem: Problem, scores: Scores) -> Problem:
    """The marks still narrow the labels, and the teacher's probabilities weigh those left."""
    evidence = problem.structure.propagate(problem.evidence)
    probabilities = problem.structure.sum(scores, evidence).marginals.labels
    log_weights = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return problem.given(replace(evidence, log_weights=log_weights))


def _with_findings(
    teacher: Language, task: Task, docs: Sequence[Doc], given: MarksByDoc
) -> MarksByDoc:
    """For a teacher with no probabilities: its findings as marks, which give way to the others."""
    processed = teacher.pipe(with_given_tokens(doc, []) for doc in docs)
    marks = []
    for doc, said in zip(progress(processed, "Documents labelled", len(docs)), given):
        nothing_else = Mark(COMPLETE.name, 0, doc[:].end_char, source="model")
        marks.append([*said, *task.output(doc), *[nothing_else] * task.finds_spans])
    return marks
