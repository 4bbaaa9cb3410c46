"""Saying who made the marks of each input."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...annotation.marks import IN_REVIEW, check_maker
from ...errors import InputError, counted, listing
from ...tasks import TASKS, get_task, tasks_held
from ..base import Reading
from .own_labels import Input


def name_of_each(names: Sequence[str], n_inputs: int, source: str | None) -> Sequence[str | None]:
    """What --by calls each input."""
    for name in (None, *names):
        check_maker(source or "person", name)
    if len(names) not in (0, 1, n_inputs):
        raise InputError(
            f"--by is given {counted(len(names), 'time')}, for {counted(n_inputs, 'input')}. "
            "Give it once for all of them, or once for each, in their order."
        )
    return list(names) * (n_inputs // len(names)) if names else [None] * n_inputs


def name_makers(inputs: Sequence[Input], names: Sequence[str | None], reading: Reading) -> None:
    """Apply --source and --by. A mark that has a name keeps it."""
    for each, name in zip(inputs, names if any(names) else _names_of_rivals(inputs, reading)):
        if not (name or reading.source):
            continue
        what = "Marks that keep their annotator's name, in place of --by"
        for pass_ in (p for file in each.entries for entry in file for p in entry.passes):
            reading.notes.count(what, pass_.where, len(pass_.spans) * bool(name and pass_.by))
            pass_.by, pass_.source = pass_.by or name, reading.source or pass_.source
        docs = list(_docs(each))
        for task in list(map(get_task, reading.tasks)) or tasks_held(docs):
            for doc in docs:
                marks = task.take_marks(doc)
                n_named = sum(mark.by not in (None, name) for mark in marks) if name else 0
                reading.notes.count(what, str(each.path), n_named)
                Annotation(doc, task.name, by=name).add(
                    mark._replace(source=reading.source or mark.source) for mark in marks
                )


def _docs(each: Input) -> Iterator[Doc]:
    return (doc for docs in each.docs for doc in docs)


def _names_of_rivals(inputs: Sequence[Input], reading: Reading) -> list[str | None]:
    """Files that answer one question differently are two people's, and go by their paths."""
    answers: dict[tuple, dict[int, Mark]] = defaultdict(dict)
    for number, each in enumerate(inputs if len(inputs) > 1 else ()):
        for doc, task in ((doc, task) for doc in _docs(each) for task in TASKS):
            marks = Annotation(doc, task).marks
            if marks := [m for m in marks if m.chosen not in (None, IN_REVIEW) and not m.by]:
                text = doc.text
                for mark in marks:
                    answers[text, task, mark.start, mark.end, mark.link][number] = mark
    rivals = {k for given in answers.values() if len(set(given.values())) > 1 for k in given}
    stems = [each.path.stem for each in inputs]
    names = stems if len(set(stems)) == len(stems) else [str(each.path) for each in inputs]
    if rivals:
        reading.notes.say(
            "Some questions have different answers in different files, so the marks are named "
            f"after them: {listing(names[k] for k in sorted(rivals))}. Choose names with --by."
        )
    return [name if k in rivals else None for k, name in enumerate(names)]
