"""Which model chooses the page's questions: the best one so far."""

from typing import Any, NamedTuple

from spacy.language import Language

from ..errors import InputError
from ..formats.native.json_marks import mark_to_json
from ..pipeline.components import partial_pipes
from ..pipeline.pipe import PartialPipe
from .folder import CONFIG
from .scores import Dev, Scorer, estimate_gain
from .store import Store

_FEWEST_PASSAGES = 5  # in the dev set, to keep a new round out


class Contender(NamedTuple):
    """A trained pipeline, its component for each task, and what it finds in held-out passages."""

    nlp: Language
    pipes: dict[str, PartialPipe]
    predictions: dict[str, list[Any]]


def contender(nlp: Language, store: Store) -> Contender:
    names = list(store.label_sets)
    pipes = {p.task.name: p for p in reversed(partial_pipes(nlp)) if p.task.name in names}
    if names[0] not in pipes:
        raise InputError(f"{CONFIG} has no {names[0]} component. Delete it and restart.")
    held_out = store.held_out()
    raw = (store.passage(number).as_doc(nlp.vocab) for number in held_out)
    predictions = {
        str(number): [
            {"kind": mark.kind, **mark_to_json(mark._replace(probability=None, source="person"))}
            for pipe in pipes.values()
            for mark in pipe.task.output(doc)
        ]
        for number, doc in zip(held_out, nlp.pipe(raw))
    }
    return Contender(nlp, pipes, predictions)


def is_better(earlier: Contender, later: Contender, scorer: Scorer, dev: Dev) -> bool | None:
    """Whether the earlier one is clearly better. None if the dev set is too small to tell.

    The later one knows more answers, so a lead that may be luck does not keep it out.
    """
    if len(dev) < _FEWEST_PASSAGES:
        return None
    counts = (scorer.by_passage(each.predictions, dev) for each in (later, earlier))
    return estimate_gain(*counts)["paid"] == "yes"
