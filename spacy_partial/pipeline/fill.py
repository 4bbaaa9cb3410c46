"""Completing a partial corpus with a pipeline's predictions."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ..annotation import Annotation, Mark, set_origin
from ..annotation.marks import kinds_of
from ..annotation.origin import origin_of
from ..progress import progress
from ..tasks.corpus import in_batches
from .components import attributes_from_corpus
from .examples.corpus import with_given_tokens
from .pipe import PartialPipe


def fill(nlp: Language, docs: Sequence[Doc]) -> int:
    """Add marks from the model until each Doc is complete. Returns how many predictions it adds."""
    from_corpus, n_added = attributes_from_corpus(nlp), 0
    batches = list(in_batches(docs))
    for batch in progress(batches, "Filling", len(batches)):
        copies = [with_given_tokens(doc, from_corpus) for doc in docs[batch]]
        for copy, doc in zip(copies, docs[batch]):
            set_origin(copy, origin_of(doc))
        for _, pipe in nlp.pipeline:
            if not isinstance(pipe, PartialPipe):
                copies = [pipe(copy) for copy in copies]
                continue
            given = [pipe.task.marks(doc) for doc in docs[batch]]
            copies = pipe.complete(copies, given)
            for doc, own, found in zip(docs[batch], given, map(pipe.task.output, copies)):
                new = _news(own, found)
                if "complete" in kinds_of(pipe.task.name):
                    own = [*own, *_closures(doc, own, found)]
                pipe.task.clear(doc)
                Annotation(doc, pipe.task.name).add([*own, *new])
                n_added += len(new)
    return n_added


def _news(given: Sequence[Mark], found: Sequence[Mark]) -> list[Mark]:
    """The findings that no given mark already states."""
    stated: set[tuple] = set()
    for mark in given:
        here = (mark.start, mark.end)
        stated.add((mark.kind, here, mark.link, () if mark.kind == "predicate" else mark.labels))
        if mark.kind == "relation" and len(mark.labels) == 1:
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
    closed = {m.link for m in given if m.kind == "complete" and m[1:3] == (0, end) and not m.labels}
    for link in [None, *((m.start, m.end) for m in found if m.kind == "predicate")]:
        if link not in closed:
            yield Mark("complete", 0, end, source="model", link=link)
    undecided = [m for m in given if m.kind == "tag" and "O" in m.labels and len(m.labels) > 1]
    covered = {k for mark in found for k in range(mark.start, mark.end)} if undecided else set()
    for mark in undecided:
        if mark.start not in covered:
            yield Mark("outside", mark.start, mark.end, source="model")
