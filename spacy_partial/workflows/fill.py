"""Completing a partial corpus with a pipeline's predictions."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import Annotation, Mark
from ..annotation.kinds import COMPLETE
from ..pipeline.components import attributes_from_corpus
from ..pipeline.pipe import PartialPipe
from ..pipeline.route import with_given_tokens
from ..progress import progress
from ..stages.corpus import in_batches


def fill(nlp: Language, docs: Sequence[Doc]) -> int:
    """Add marks from the model until each Doc is complete. Returns how many predictions it adds."""
    from_corpus, n_added = attributes_from_corpus(nlp), 0
    batches = list(in_batches(docs))
    for batch in progress(batches, "Filling", len(batches)):
        copies = [with_given_tokens(doc, from_corpus) for doc in docs[batch]]
        for _, pipe in nlp.pipeline:
            if not isinstance(pipe, PartialPipe):
                copies = [pipe(copy) for copy in copies]
                continue
            given = [pipe.task.marks(doc) for doc in docs[batch]]
            copies = pipe.complete(copies, given)
            for doc, marks, found in zip(docs[batch], given, map(pipe.task.output, copies)):
                new = _news(marks, found)
                if COMPLETE.name in pipe.task.kinds:
                    marks = [*marks, *_closures(doc, marks, found)]
                pipe.task.clear(doc)
                Annotation(doc, pipe.task.name).add([*marks, *new])
                n_added += len(new)
    return n_added


def _news(given: Sequence[Mark], found: Sequence[Mark]) -> list[Mark]:
    """The findings that no given mark already states."""
    stated: set[tuple] = set()
    for mark in given:
        here = (mark.start, mark.end)
        stated.add((mark.kind, here, mark.link, () if mark.traits.has_arguments else mark.labels))
        if mark.traits.pairs and len(mark.labels) == 1:
            stated.update({("pair", here, mark.link), ("pair", mark.link, here)})
    return [
        # Rounded, since each different probability becomes a string in the vocabulary
        mark._replace(source="model", probability=round(mark.probability or 0.0, 3))
        for mark in found
        if (mark.kind, mark[1:3], mark.link, mark.labels) not in stated
        and ("pair", mark[1:3], mark.link) not in stated
    ]


def _closures(doc: Doc, given: Sequence[Mark], found: Sequence[Mark]) -> Iterator[Mark]:
    """Marks which say that the model found nothing else."""
    if not len(doc):
        return
    end = doc[:].end_char
    closed = {m.link for m in given if m.traits.exhaustive and m[1:3] == (0, end) and not m.labels}
    for link in [None, *((m.start, m.end) for m in found if m.traits.has_arguments)]:
        if link not in closed:
            yield Mark("complete", 0, end, source="model", link=link)
    undecided = [m for m in given if m.kind == "tag" and "O" in m.labels and len(m.labels) > 1]
    covered = {k for mark in found for k in range(mark.start, mark.end)} if undecided else set()
    for mark in undecided:
        if mark.start not in covered:
            yield Mark("outside", mark.start, mark.end, source="model")
