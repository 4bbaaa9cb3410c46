"""Inputs that are each complete for their own labels only."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from spacy.tokens import Doc

from ...annotation import Annotation
from ...annotation.restricting import denies_all, restricted
from ...errors import InputError, listing
from ...registry import DEFAULT_TASK, get_task, span_tasks
from ...tasks import TASKS, Task
from ..base import Reading
from ..exports.passes import ACCEPT, Entry

_EXPECTED = 5  # mentions of a label that an input should have had, for its lack to be no chance


@dataclass
class Input:
    """What a file or folder on the command line holds. `docs` and `entries` have a list a file."""

    path: Path
    docs: list[list[Doc]] = field(default_factory=list)
    entries: list[list[Entry]] = field(default_factory=list)

    def count_labels(self, task: Task, reading: Reading) -> tuple[Counter[str], bool]:
        """How often each label is used, and whether anything is said to be outside all labels."""
        counts, denies = Counter[str](), False
        for mark in (mark for docs in self.docs for doc in docs for mark in task.marks(doc)):
            if mark.kind != "reject":
                counts.update(task.stages[0].labels([mark]))
            denies |= denies_all(mark)
        if task is get_task(reading.task or DEFAULT_TASK):
            for pass_ in (p for file in self.entries for entry in file for p in entry.passes):
                counts.update(x for s in pass_.spans if s.answer == ACCEPT for x in s.labels)
                denies |= pass_.is_complete(reading.unmarked)
        return counts, denies


def compare_labels(inputs: Sequence[Input], reading: Reading) -> None:
    """Apply --own-labels, or say that it seems to be needed."""
    if reading.own_labels and reading.task not in (None, *span_tasks()):
        raise InputError(
            f"--own-labels is for the tasks {' and '.join(span_tasks())}. Leave it out."
        )
    if len(inputs) < 2 and not reading.own_labels:
        return
    for task in (TASKS[name] for name in span_tasks() if reading.task in (None, name)):
        counted = [(each, *each.count_labels(task, reading)) for each in inputs]
        if not reading.own_labels:
            _suggest([(each.path, counts) for each, counts, denies in counted if denies], reading)
            continue
        everything = {label for _, counts, _ in counted for label in counts}
        for each, counts, denies in counted:
            if denies:
                _restrict(each, task, tuple(sorted(counts)), everything - counts.keys())
                shown = listing(sorted(counts), 30) or "no label, since it uses none"
                reading.notes.say(f"Unmarked text in {each.path} speaks only for {shown}.")


def _suggest(complete: list[tuple[Path, Counter[str]]], reading: Reading) -> None:
    for (path, ours), (other, theirs) in permutations(complete, 2):
        lacking = sorted(theirs.keys() - ours.keys())
        expected = ours.total() * sum(theirs[label] for label in lacking) / max(theirs.total(), 1)
        if ours and lacking and (expected >= _EXPECTED or ours.keys().isdisjoint(theirs)):
            reading.notes.say(
                f"{path} never uses {listing(lacking)}, which {other} does, and its unmarked text "
                "counts against all labels. If each input was annotated for its own labels only, "
                "add --own-labels."
            )
            return


def _restrict(each: Input, task: Task, labels: tuple[str, ...], foreign: set[str]) -> None:
    for doc in (doc for docs in each.docs for doc in docs):
        if any(map(denies_all, task.marks(doc))):
            marks = task.take_marks(doc)
            Annotation(doc, task.name).add(restricted(marks, labels, foreign))
    for pass_ in (p for file in each.entries for entry in file for p in entry.passes):
        pass_.labels, pass_.skipped = labels, pass_.skipped or not labels
