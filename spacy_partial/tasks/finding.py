"""Which task a corpus is annotated for."""

from collections.abc import Sequence
from itertools import islice

from spacy.tokens import Doc

from ..errors import InputError
from ..registry import TASKS, get_task
from .base import Task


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


def tasks_held(docs: Sequence[Doc]) -> list[Task]:
    """Gold in the tokens themselves counts only in a corpus with no other annotation."""
    declared = [task for task in TASKS.values() if any(map(task.declared, docs))]
    ranked = sorted(TASKS.values(), key=lambda task: -task.token_gold_rank)
    on_tokens = (task for task in ranked if task.token_gold_rank and any(map(task.marks, docs)))
    return declared or list(islice(on_tokens, 1))


def no_annotation(corpus: object, task: str | None) -> InputError:
    return InputError(
        f"{corpus} holds no {f'{task} ' if task else ''}annotation. Make it from a labelled file "
        "with `spacy partial convert`, or add marks with spacy_partial.Annotation."
        + (TASKS[task].gold_hint if task and task in TASKS else "")
    )
