"""Finding the marks that cannot all be true, and removing them."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from ..annotation import Annotation, Mark
from ..annotation.origin import origin_of
from ..stages import MarksByDoc
from ..stages.constraints import ClashingMarks
from ..stages.corpus import encode_corpus, in_batches
from ..tasks import TASKS, Task


def remove_contradictions(docs: Sequence[Doc]) -> list[str]:
    """Remove each smallest set of marks that cannot all be true, and say which they were."""
    lines = []
    for task in TASKS.values():
        by_doc = [task.declared(doc) for doc in docs]
        for k, clashes, marks in contradictions(task, docs, by_doc):
            doc, text = docs[k], docs[k].text
            for clash in clashes:
                shown = " and ".join(mark.describe(text) for mark in clash)
                lines.append(f"{origin_of(doc)}: dropped {shown}")
            task.clear(doc)
            Annotation(doc, task.name).add(marks)
    return [*lines, f"Contradictions dropped: {len(lines):,}."]


def contradictions(
    task: Task, docs: Sequence[Doc], by_doc: MarksByDoc, thorough: bool = False
) -> Iterator[tuple[int, list[list[Mark]], list[Mark]]]:
    """For each Doc that has any: its index, the smallest sets of marks that cannot all be true,
    and the other marks. `thorough` adds the sets that share a mark with one of those.
    """
    # What clashes depends on the labels of the whole corpus.
    structures = [stage.structure_for(by_doc) for stage in task.stages]

    def first_clash(some: Sequence[Doc], marks: MarksByDoc) -> ClashingMarks | None:
        try:
            for stage, structure in zip(task.stages, structures):
                encode_corpus(stage, some, marks, structure)
        except ClashingMarks as clash:
            return clash
        return None

    def prune(
        doc: Doc, marks: list[Mark], kept: Mark | None
    ) -> tuple[list[list[Mark]], list[Mark]]:
        clashes = []
        while clash := first_clash([doc], [marks]):
            clashing = [m for m in marks if any(_stems_from(c, m) for c in clash.marks)]
            if not clashing:
                raise clash
            clashes.append(clashing)
            marks = _without(marks, [mark for mark in clashing if mark != kept] or clashing)
        return clashes, marks

    for batch in in_batches(docs):
        suspect = any(by_doc[batch]) and first_clash(docs[batch], by_doc[batch])
        for k in range(batch.start, batch.stop) if suspect else ():
            clashes, rest = prune(docs[k], list(by_doc[k]), None)
            for mark in [mark for clash in clashes for mark in clash] if thorough else ():
                clashes += prune(docs[k], [*rest, mark], mark)[0]
            if clashes:
                yield k, list({frozenset(clash): clash for clash in clashes}.values()), rest


def _without(marks: list[Mark], dropped: list[Mark]) -> list[Mark]:
    """Complete regions get a hole, so that what was dropped becomes unknown, and not outside."""
    marks = [mark for mark in marks if mark not in dropped]
    holes = {
        stretch for mark in dropped if not mark.traits.exhaustive for stretch in mark.stretches()
    }
    claims = (mark for mark in marks if mark.traits.claims)
    for link, start, end in holes - {stretch for mark in claims for stretch in mark.stretches()}:
        marks = [part for mark in marks for part in _around(mark, link, start, end)]
    return marks


def _around(mark: Mark, link: tuple[int, int] | None, start: int, end: int) -> list[Mark]:
    if not mark.traits.exhaustive or mark.link != link:
        return [mark]
    parts = [mark._replace(end=min(mark.end, start)), mark._replace(start=max(mark.start, end))]
    return [part for part in parts if part.start < part.end]


def _stems_from(clashing: Mark, mark: Mark) -> bool:
    """A stage may read a role, or the end of a link, as a plain span."""
    if clashing.kind != "span" or mark.kind == "span":
        return clashing == mark
    stretches = [(mark.start, mark.end)] if clashing.link else [(mark.start, mark.end), mark.link]
    return (clashing.start, clashing.end) in stretches and clashing.link in (None, mark.link)
