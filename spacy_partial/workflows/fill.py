"""Completing a partial corpus with a pipeline's predictions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import Annotation, Mark
from ..annotation.kinds import COMPLETE
from ..annotation.makers import named_makers
from ..annotation.marks import Firm, check_maker
from ..errors import InputError, counted, quote
from ..formats import read_corpus, write_corpora
from ..formats.base import Notes
from ..formats.corpus import check_output
from ..pipeline.components import attributes_from_corpus, partial_pipes
from ..pipeline.neighbours import load
from ..pipeline.pipe import PartialPipe
from ..pipeline.route import with_given_tokens
from ..progress import progress
from ..stages.corpus import in_batches
from ..tasks import Task, tasks_held
from .other_pipelines import findings_of


def fill(nlp: Language, docs: Sequence[Doc], by: str | None = None) -> int:
    """Add marks from the model until each Doc is complete. Returns how many predictions it adds.

    With a name, the model is a source of its own: it does not see the marks, and may disagree.
    """
    from_corpus, n_added = attributes_from_corpus(nlp), 0
    batches = list(in_batches(docs))
    for batch in progress(batches, "Filling", len(batches)):
        copies = [with_given_tokens(doc, from_corpus) for doc in docs[batch]]
        for _, pipe in nlp.pipeline:
            if not isinstance(pipe, PartialPipe):
                copies = [pipe(copy) for copy in copies]
                continue
            given = [[] if by else pipe.task.marks(doc) for doc in docs[batch]]
            sides = zip(given, docs[batch], copies)
            given = [
                [*m, *pipe.task.context(doc), *pipe.task.context(copy)] for m, doc, copy in sides
            ]
            copies = pipe.complete(copies, given)
            for doc, found in zip(docs[batch], map(pipe.task.output, copies)):
                n_added += _add(pipe.task, doc, found, by)
    return n_added


def fill_corpus(
    pipeline: str, corpus: Path, output: Path, by: str | None, task_name: str | None
) -> list[str]:
    """`fill` with any pipeline, from file to file. Returns what to say."""
    check_maker("model", by)
    check_output(output, corpus)
    nlp, notes = load(pipeline), Notes()
    docs = read_corpus(corpus, nlp)
    if by and by in named_makers([task.marks(doc) for task in tasks_held(docs) for doc in docs]):
        raise InputError(f"{corpus} has marks by {quote(by)} already. Give --by another name.")
    ours = [pipe.task.name for pipe in partial_pipes(nlp)]
    if ours and task_name in (None, *ours):
        n_added = fill(nlp, docs, by)
    else:
        task, found = findings_of(nlp, pipeline, docs, task_name, notes)
        if not by and any(m.source == "model" and not m.by for d in docs for m in task.marks(d)):
            raise InputError(
                f"{corpus} has a model's marks already, which these could contradict. Name this "
                "model with --by, and both are kept."
            )
        n_added = sum(_add(task, doc, marks, by) for doc, marks in zip(docs, found))
    added = counted(n_added, "prediction")
    return [*notes.lines(), *write_corpora({output: docs}), f"Wrote {output}, with {added} added."]


def _add(task: Task, doc: Doc, found: Sequence[Mark], by: str | None) -> int:
    marks = task.marks(doc)
    given = [] if by else marks
    new = _news(given, found, float if by else Firm)
    closures = _closures(doc, given, found) if COMPLETE.name in task.kinds else ()
    task.clear(doc)
    Annotation(doc, task.name).add(marks)
    Annotation(doc, task.name, by=by).add([*closures, *new])
    return len(new)


def _news(given: Sequence[Mark], found: Sequence[Mark], as_chance: type[float]) -> list[Mark]:
    """The findings that no given mark already states."""
    stated: set[tuple] = set()
    for mark in given:
        here = (mark.start, mark.end)
        stated.add((mark.kind, here, mark.link, () if mark.traits.has_arguments else mark.labels))
        if mark.traits.pairs and len(mark.labels) == 1:
            stated.update({("pair", here, mark.link), ("pair", mark.link, here)})
    return [
        # Rounded, since each different probability becomes a string in the vocabulary
        mark._replace(
            source="model",
            probability=None if mark.probability is None else as_chance(round(mark.probability, 3)),
        )
        for mark in found
        if (mark.kind, mark[1:3], mark.link, mark.labels) not in stated
        and ("pair", mark[1:3], mark.link) not in stated
    ]


def _closures(doc: Doc, given: Sequence[Mark], found: Sequence[Mark]) -> Iterator[Mark]:
    """Marks which say that the model found nothing else."""
    if not len(doc):
        return
    end = doc[:].end_char
    closed = {m.link for m in given if m.traits.exhaustive and m[1:3] == (0, end) and not m.labels}
    for link in [None, *((m.start, m.end) for m in found if m.traits.has_arguments)]:
        if link not in closed:
            yield Mark("complete", 0, end, source="model", link=link)
    undecided = [m for m in given if m.kind == "tag" and "O" in m.labels and len(m.labels) > 1]
    covered = {k for mark in found for k in range(mark.start, mark.end)} if undecided else set()
    for mark in undecided:
        if mark.start not in covered:
            yield Mark("outside", mark.start, mark.end, source="model")
