"""Checking a corpus for contradictions, and saying what it holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from unicodedata import normalize

from spacy.tokens import Doc

from ..annotation import SOURCES
from ..annotation.makers import by_maker, named_makers
from ..errors import counted, listing
from ..problems import Problem
from ..stages import MarksByDoc, Stage
from ..stages.corpus import encode_in_batches
from ..stages.skipped import SkippedMarks
from ..tasks import Task, tasks_held


def check_and_describe(docs: Sequence[Doc]) -> list[str]:
    """Raises `Contradiction` for marks that cannot all be true."""
    lines, skipped = [describe_size(docs)], SkippedMarks()
    for task in tasks_held(docs):
        marks = [task.marks(doc) for doc in docs]
        lines.append(describe_marks(task, marks))
        if len(names := named_makers(marks)) > 1:
            lines.append(describe_makers(names))
            lines += check_each_maker(task, docs, marks, skipped)
            continue
        for stage in task.stages:
            lines += describe_stage(
                task, stage, marks, encode_in_batches(stage, docs, marks), skipped
            )
    if len(lines) > 1:
        return lines + skipped.messages()
    if groups := sorted({key for doc in docs for key, group in doc.spans.items() if group}):
        lines.append(
            f"Their span groups ({listing(groups)}) are kept, but chunks are read from the group "
            '"chunks". Copy them there, or set spans_key in the config.'
        )
    return [*lines, "None is annotated."]


def check_each_maker(
    task: Task, docs: Sequence[Doc], marks: MarksByDoc, skipped: SkippedMarks
) -> list[str]:
    """Makers may contradict one another, but not themselves. Returns what to say of the labels."""
    parts = [(doc, said) for doc, given in zip(docs, marks) for said in by_maker(given).values()]
    for stage in task.stages:
        for batch, problem in encode_in_batches(stage, *map(list, zip(*parts))):
            skipped.add(problem.skipped, batch)
    labels = sorted(task.stages[-1].labels(mark for given in marks for mark in given))
    lines = [f"Labels: {listing(labels, 30)}."] if labels else []
    return [*lines, *filter(None, [*_case_warnings(labels), task.label_warning(labels)])]


def describe_makers(names: Counter[str]) -> str:
    return f"Marks by each annotator: {listing(f'{name} {n:,}' for name, n in names.items())}."


def describe_size(docs: Sequence[Doc]) -> str:
    return f"{counted(len(docs), 'document')}, {counted(sum(map(len, docs)), 'token')}."


def describe_marks(task: Task, marks: MarksByDoc) -> str:
    kinds = Counter(mark.kind for doc_marks in marks for mark in doc_marks)
    return f"{task.name} marks: {listing(f'{n:,} {kind}' for kind, n in kinds.items())}."


def describe_stage(
    task: Task,
    stage: Stage,
    marks: MarksByDoc,
    batches: Iterable[tuple[Sequence[Doc], Problem]],
    skipped: SkippedMarks,
) -> list[str]:
    known = total = 0
    for docs, problem in batches:
        skipped.add(problem.skipped, docs)
        known += int((~problem.evidence.mask.all(axis=1)).sum())
        total += len(problem)
    labels = sorted(stage.labels(mark for doc_marks in marks for mark in doc_marks))
    return [
        f"{stage.findings.capitalize()}: the marks cover {known:,} of {total:,} "
        f"{stage.variables}." + (f" Labels: {listing(labels, 30)}." if labels else ""),
        *filter(None, [*_case_warnings(labels), task.label_warning(labels)]),
    ]


def doubt_as_gold(sources: Counter[str]) -> str | None:
    """A warning against scoring on marks that no person made, given their count by source."""
    if not (others := [source for source in SOURCES[1:] if sources[source]]):
        return None
    whose = " or ".join(f"a {source}" for source in others)
    return (
        f"Warning: {sources.total() - sources['person']:,} of {sources.total():,} marks come from "
        f"{whose}. As a dev or test set, this corpus measures agreement with {whose}, mistakes "
        "included, and says nothing of what was missed. Report scores on marks that a person made."
    )


def _case_warnings(labels: Sequence[str]) -> list[str]:
    spellings = defaultdict(list)
    for label in labels:
        spellings[normalize("NFKC", label).lower().rstrip(".") or label].append(label)
    return [
        f"The labels {' and '.join(alike)} differ only in case, encoding or a full stop, and "
        "will be learned apart. Spell them alike if they are one label."
        for alike in spellings.values()
        if len(alike) > 1
    ]
