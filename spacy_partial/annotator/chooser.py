"""Which model chooses the page's questions: the best one so far."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spacy.language import Language

from ..annotation import Mark
from ..errors import InputError
from ..formats.native.json_marks import mark_to_json
from ..pipeline.components import partial_pipes
from ..pipeline.pipe import PartialPipe
from .folder import CONFIG
from .scores import FEWEST_PASSAGES, counts_by_passage, estimate_gain
from .store import Store


class Contender(NamedTuple):
    """A trained pipeline, its component for the task, and what it finds in held-out passages."""

    nlp: Language
    pipe: PartialPipe
    predictions: dict[str, list[Any]]


def contender(nlp: Language, store: Store) -> Contender:
    pipes = [pipe for pipe in partial_pipes(nlp) if pipe.task.name == store.task]
    if not pipes:
        raise InputError(f"{CONFIG} has no {store.task} component. Delete it and restart.")
    held_out = store.held_out()
    raw = (store.passage(number).as_doc(nlp.vocab, store.task) for number in held_out)
    predictions = {
        str(number): [
            mark_to_json(mark._replace(probability=None, source="person"))
            for mark in pipes[0].task.output(doc)
        ]
        for number, doc in zip(held_out, nlp.pipe(raw))
    }
    return Contender(nlp, pipes[0], predictions)


def is_better(
    earlier: Contender, later: Contender, store: Store, dev: Mapping[int, Sequence[Mark]]
) -> bool | None:
    """Whether the earlier one is clearly better. None if the dev set is too small to tell.

    The later one knows more answers, so a lead that may be luck does not keep it out.
    """
    if len(dev) < FEWEST_PASSAGES:
        return None
    counts = (counts_by_passage(store, each.predictions, dev) for each in (later, earlier))
    return estimate_gain(*counts)["paid"] == "yes"
