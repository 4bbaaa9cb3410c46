"""Checks that keep the corpus trainable, made before anything is stored."""

from collections.abc import Mapping, Sequence

from spacy.vocab import Vocab

from ..annotation import Annotation, Mark
from ..annotation.kinds import COMPLETE, TAG, WORD
from ..errors import InputError
from ..formats.unmarked import make_complete
from ..structures import Contradiction
from ..tasks import get_task
from .display import in_words
from .passages import Passage


class Checker:
    """Encodes a passage's marks as training will."""

    def __init__(self, task: str, vocab: Vocab) -> None:
        self.task, self.vocab = get_task(task), vocab

    def agrees(self, passage: Passage, marks: Sequence[Mark], labels: Sequence[str]) -> bool:
        stages = self.task.stages
        tokens = stages[0].tokens([passage.as_doc(self.vocab, self.task.name)])
        try:
            for stage in stages:
                stage_labels = labels if stage is stages[-1] else ()
                stage.encode_gold(tokens, [marks], stage.structure(stage_labels))
        except Contradiction:
            return False
        return True

    def clashing(
        self, passage: Passage, new: list[Mark], earlier: Mapping[int, Mark], labels: Sequence[str]
    ) -> list[int]:
        """The earlier marks that must go for the new ones to hold. Later ones go first."""
        if self.agrees(passage, [*earlier.values(), *new], labels):
            return []
        if not self.agrees(passage, new, labels):
            raise InputError("That answer cannot be true of this text. Give another.")
        kept, clashing = list(new), []
        for number, mark in earlier.items():
            if self.agrees(passage, [*kept, mark], labels):
                kept.append(mark)
            else:
                clashing.append(number)
        return clashing

    def complaint(self, passage: Passage, marks: list[Mark], labels: Sequence[str]) -> str:
        """Names a smallest set of these marks that cannot all be true."""
        if not marks:
            return "Nothing is marked yet."
        for mark in list(marks):
            others = [other for other in marks if other != mark]
            marks = marks if self.agrees(passage, others, labels) else others
        return f"These cannot all be true: {'; '.join(in_words(passage, marks))}. Change one."

    def completed(self, passage: Passage, marks: Sequence[Mark]) -> list[Mark]:
        """With the marks which say that there is nothing more."""
        doc = passage.as_doc(self.vocab, self.task.name, marks)
        if COMPLETE.name in self.task.kinds:
            make_complete(doc, self.task.name)
        return Annotation(doc, self.task.name).marks

    def is_complete(self, passage: Passage, marks: Sequence[Mark]) -> bool:
        covering = [
            m for m in marks if m.kind in (COMPLETE.name, TAG.name, WORD.name) and not m.link
        ]
        return all(any(m.start <= start < m.end for m in covering) for start, _ in passage.words)
