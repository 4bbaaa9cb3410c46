"""Checks that keep the corpus trainable, made before anything is stored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from spacy.vocab import Vocab

from ..annotation import Annotation, Mark
from ..annotation.kinds import COMPLETE, TAG, WORD
from ..errors import InputError
from ..formats.unmarked import make_complete
from ..structures import Contradiction
from ..tasks import get_task
from .passages import Passage, TaskMark, of_task
from .store import Marks, Store
from .wording import in_words


class Checker:
    """Encodes a passage's marks as training will."""

    def __init__(self, store: Store, vocab: Vocab) -> None:
        self.store, self.vocab = store, vocab

    def agrees(self, passage: Passage, *answers: Sequence[TaskMark]) -> bool:
        """Whether one person could mean them all. Two labels on one span must come together."""
        answers = tuple(list(map(statement, _of_people(marks))) for marks in answers)
        doc = passage.fitted(chain(*answers)).as_doc(self.vocab)
        for name, labels in self.store.label_sets.items():
            parts, stages = [of_task(marks, name) for marks in answers], get_task(name).stages
            tokens = stages[0].tokens([doc])
            for stage in stages if any(parts) else ():
                structure = stage.structure_for(parts, labels if stage is stages[-1] else ())
                try:
                    stage.encode_gold(tokens, [list(chain(*parts))], structure)
                except Contradiction:
                    return False
        return True

    def clashing(self, passage: Passage, new: list[TaskMark], earlier: Marks) -> list[int]:
        """The earlier marks that must go for the new ones to hold. Later ones go first.

        Two makers may be in dispute already, so each is compared with the new marks alone.
        """
        clashing = []
        for theirs in by_maker(earlier) or [{}]:
            if self.agrees(passage, new, list(theirs.values())):
                continue
            if not self.agrees(passage, new):
                raise InputError("That answer cannot be true of this text. Give another.")
            kept: list[TaskMark] = []
            for number, said in theirs.items():
                if self.agrees(passage, new, [*kept, said]):
                    kept.append(said)
                else:
                    clashing.append(number)
        return clashing

    def complaint(self, passage: Passage, marks: list[TaskMark]) -> str:
        """Names a smallest set of these marks that cannot all be true."""
        if not marks:
            return "Nothing is marked yet."
        for mark in list(marks):
            others = [other for other in marks if other != mark]
            marks = marks if self.agrees(passage, others) else others
        return f"These cannot all be true: {'; '.join(in_words(passage, marks))}. Change one."

    def completed(self, passage: Passage, marks: Sequence[TaskMark]) -> list[TaskMark]:
        """With the marks which say that there is nothing more."""
        doc, completed = passage.as_doc(self.vocab, marks), []
        for task in self.store.tasks:
            if COMPLETE.name in task.kinds:
                make_complete(doc, task.name)
            completed += [TaskMark(task.name, mark) for mark in Annotation(doc, task.name).marks]
        return completed

    def is_complete(self, passage: Passage, marks: Sequence[TaskMark]) -> bool:
        return all(_covers(passage, of_task(marks, task)) for task in self.store.label_sets)


def _covers(passage: Passage, marks: Sequence[Mark]) -> bool:
    covering = [m for m in marks if m.kind in (COMPLETE.name, TAG.name, WORD.name) and not m.link]
    return all(any(m.start <= start < m.end for m in covering) for start, _ in passage.words)


def _of_people(marks: Iterable[TaskMark]) -> list[TaskMark]:
    """A list's or a model's marks give way in training."""
    return [said for said in marks if said.mark.source == "person"]


def statement(said: TaskMark) -> TaskMark:
    """What it says, whoever said it and however they were asked."""
    return TaskMark(said.task, Mark(*said.mark))


def by_maker(marks: Marks) -> list[Marks]:
    groups: dict[str | None, Marks] = defaultdict(dict)
    for number, said in marks.items():
        groups[said.mark.by][number] = said
    return list(groups.values())


def unsupported(marks: Marks, gone: Iterable[int], new: Iterable[TaskMark]) -> list[int]:
    """The links of one task that would lose an end, which another task had marked."""
    gone = set(gone)
    left = [*new, *(said for number, said in marks.items() if number not in gone)]
    lost = spans_in(marks[number] for number in gone) - spans_in(left)
    return [
        number
        for number, (task, mark) in marks.items()
        if number not in gone and get_task(task).joins_spans and mark.traits.pairs
        if lost.intersection([mark[1:3], mark.link])
    ]


def spans_in(marks: Iterable[TaskMark]) -> set[tuple[int, int]]:
    """The edges of the spans that a link can rest on."""
    return {mark[1:3] for _, mark in marks if mark.traits.claims and not mark.link}
