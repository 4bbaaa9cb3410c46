"""Checks that keep the corpus trainable, made before anything is stored."""

from collections.abc import Mapping, Sequence

from spacy.vocab import Vocab

from ..annotation import Annotation, Mark, label_set
from ..annotation.marks import check_mark, kinds_of
from ..errors import InputError, listing, quote
from ..formats.unmarked import make_complete
from ..structures import TABLES, Contradiction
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
        if "complete" in kinds_of(self.task.name):
            make_complete(doc, self.task.name)
        return Annotation(doc, self.task.name).marks

    def is_complete(self, passage: Passage, marks: Sequence[Mark]) -> bool:
        covering = [m for m in marks if m.kind in ("complete", "tag", "word") and not m.link]
        return all(any(m.start <= start < m.end for m in covering) for start, _ in passage.words)


def check_labels(task: str, labels: Sequence[str]) -> None:
    if task == "segment" and labels:
        raise InputError("Words have no labels. Leave out --labels.")
    if task == "temporal":
        table_for(labels)
    kind, link = ("role", (1, 2)) if task == "srl" else (kinds_of(task)[0], None)
    for label in labels if task != "temporal" else ():
        if label_set(label) != (label,) or not label.isprintable():
            raise InputError(f"{quote(label)} is no label. Give a name, without | in it.")
        if kind == "span" and label[:2] in ("B-", "I-"):
            raise InputError(f"{quote(label)} is a tag. Give the label alone, as {label[2:]}.")
        check_mark(Mark(kind, 0, 1, (label,), link=link), task, 2)


def table_for(labels: Sequence[str]) -> str:
    """The name of the first composition table that has these relations."""
    for name, table in TABLES.items():
        if set(labels) <= set(table.labels):
            return name
    known = " or ".join(",".join(table.labels) for table in TABLES.values())
    raise InputError(f"No table has the relations {listing(labels)}. Choose from {known}.")
