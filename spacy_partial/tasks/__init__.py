"""Tasks: from Docs and marks to variables and allowed labels, and from labels back."""

from collections.abc import Sequence
from itertools import islice

from spacy.tokens import Doc

from ..annotation.marks import kinds_of
from ..errors import InputError
from .base import Comparison, Encoded, Inputs, Stage, Task
from .chunk import ChunkTask
from .counts import Counts
from .entities import EntityTask
from .features.tokens import Tokens
from .segment import SegmentTask
from .srl import RoleTask
from .tag import TagTask
from .temporal import TemporalTask

__all__ = [
    "TASKS",
    "Comparison",
    "Counts",
    "Encoded",
    "Inputs",
    "Stage",
    "Task",
    "Tokens",
    "get_task",
    "infer_task",
    "no_annotation",
    "task_to_annotate",
    "tasks_held",
]

# For commands on corpora, which know no config: any temporal labels pass here.
TASKS: dict[str, Task] = {
    task.name: task
    for task in [
        ChunkTask(),
        EntityTask(),
        RoleTask(),
        TemporalTask(table=None),
        TagTask(),
        SegmentTask(),
    ]
}


def get_task(name: str) -> Task:
    kinds_of(name)
    return TASKS[name]


def tasks_held(docs: Sequence[Doc]) -> list[Task]:
    """Tags, or else `doc.ents`, count only in a corpus with no other annotation. Tokens count
    only when asked for.
    """
    declared = [task for task in TASKS.values() if any(map(task.declared, docs))]
    on_tokens = (TASKS[name] for name in ("tag", "ner") if any(map(TASKS[name].marks, docs)))
    return declared or list(islice(on_tokens, 1))


def infer_task(name: str | None, docs: Sequence[Doc], corpus: object) -> Task:
    """The named task, or else the only one that `docs` are annotated for."""
    held = [get_task(name)] if name else tasks_held(docs)
    held = [task for task in held if any(map(task.marks, docs))]
    if len(held) > 1:
        names = " or ".join(task.name for task in held)
        raise InputError(f"{corpus} holds several tasks. Choose one with --task {names}.")
    if not held:
        raise no_annotation(corpus, name)
    return held[0]


def task_to_annotate(name: str | None, docs: Sequence[Doc], corpus: object, more: str = "") -> Task:
    """The named task, of which the Docs may say nothing yet, or else the one that they hold."""
    held = [get_task(name)] if name else tasks_held(docs)
    if len(held) != 1:
        names = ", ".join(task.name for task in held or TASKS.values())
        raise InputError(f"{corpus} does not tell the task. Give --task, one of: {names}.{more}")
    return held[0]


def no_annotation(corpus: object, task: str | None) -> InputError:
    return InputError(
        f"{corpus} holds no {f'{task} ' if task else ''}annotation. Make it from a labelled file "
        "with `spacy partial convert`, or add marks with spacy_partial.Annotation."
        + (" Gold in another span group than chunks needs spans_key." if task == "chunk" else "")
    )
