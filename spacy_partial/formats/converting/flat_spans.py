"""Annotation of one level, for a task whose spans nest."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ...annotation import Annotation
from ...annotation.kinds import COMPLETE, OUTER
from ...errors import InputError, listing
from ...registry import DEFAULT_TASK, TASKS, get_task
from ..base import Reading
from ..unmarked import apply_unmarked


def check_options(reading: Reading) -> None:
    nests = get_task(reading.span_task).nests
    if reading.overlaps and nests:
        raise InputError(
            f"--task {reading.task} keeps all spans that overlap. Leave out --overlaps."
        )
    if reading.outer and not nests:
        nesting = listing(name for name, task in TASKS.items() if task.nests)
        raise InputError(
            f"--unmarked outer is about spans that nest. Add --task {nesting}, or give --unmarked "
            "outside."
        )
    if reading.outer and reading.unmarked == "unknown":
        raise InputError("--unmarked lists both unknown and outer. Give one of them.")


def entities_as_spans(docs: Sequence[Doc], where: str, reading: Reading) -> None:
    """Otherwise a file of entities would pass for one whose texts have no span."""
    flat, task = get_task(DEFAULT_TASK), get_task(reading.span_task)
    if not task.nests or any(map(task.marks, docs)) or not any(map(flat.marks, docs)):
        return
    for doc in docs:
        if reading.unmarked:
            apply_unmarked(doc, flat, reading.unmarked)
        marks = flat.take_marks(doc)
        Annotation(doc, task.name).add(marks)
    hint = "" if reading.outer else " (add --unmarked outer if others may lie inside them)"
    reading.notes.count(f"Files whose entities are read as spans{hint}", where)


def open_inner_levels(docs: Sequence[Doc], reading: Reading) -> None:
    """Apply --unmarked outer."""
    task = get_task(reading.span_task)
    for doc in (doc for doc in docs if task.marks(doc)):
        marks = task.take_marks(doc)
        Annotation(doc, task.name).add(
            mark._replace(kind=OUTER.name) if mark.kind == COMPLETE.name else mark for mark in marks
        )


def refuse_nested(docs: Sequence[Doc], reading: Reading) -> None:
    """For a corpus in which a flat task finds nothing. One with a `spans_key` reads any group."""
    task = get_task(reading.span_task)
    for other in (other for other in TASKS.values() if other.nests and not task.spans_key):
        if any(mark.traits.claims for doc in docs for mark in other.marks(doc)):
            raise InputError(
                f"--task {task.name} finds no span, but the input holds spans that may overlap. "
                f"Give --task {other.name}, or convert the file that they came from."
            )
