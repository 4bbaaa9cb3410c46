"""What `--pipeline` and `--encoder` give `ask` and `annotate` to choose their first questions."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...annotation.kinds import TAG
from ...errors import InputError
from ...formats.terms.lists import Term
from ...pipeline.components import partial_pipes
from ...pipeline.pipe import PartialPipe
from ...tasks import Task
from .guesses import Guesser
from .similarity import SimilarityGuesser
from .stock import PipelineGuesser


class Start(NamedTuple):
    """pipeline, encoder: their names or folders."""

    pipeline: str | None = None
    label_map: Mapping[str, str] = {}
    encoder: str | None = None


class WarmStart(NamedTuple):
    """A component of ours that has the task's labels, or else guessers, or neither.

    labels: those that it can propose. said: lines for the user.
    """

    pipe: PartialPipe | None = None
    guessers: Sequence[Guesser] = ()
    labels: Sequence[str] = ()
    said: Sequence[str] = ()


def warm_start(
    start: Start,
    nlp: Language | None,
    task: Task,
    pool: Sequence[Doc],
    labels: Collection[str],
    examples: Sequence[Term] = (),
) -> WarmStart:
    """`nlp` is the start's pipeline. `labels` are the user's, and `examples` their terms."""
    if start.label_map and not nlp:
        raise InputError("--label-map renames the labels of a pipeline. Add --pipeline.")
    ours = [pipe for pipe in partial_pipes(nlp) if pipe.task.name == task.name] if nlp else []
    if ours and not start.label_map:
        unused = [f"{start.pipeline} chooses by its own doubts, so --encoder guesses nothing."]
        return WarmStart(ours[0], (), ours[0].labels, unused if start.encoder else ())
    guessers: list[Guesser] = []
    proposed, said = [], []
    if nlp:
        if not task.finds_spans and task.stages[0].mark is not TAG:
            if ours:
                raise InputError("--label-map is for entities, spans and tags. Leave it out.")
            raise InputError(
                f"{start.pipeline} has no {task.factory}. Give a pipeline that has, or leave out "
                "--pipeline."
            )
        stock = PipelineGuesser(nlp, str(start.pipeline), task, pool, labels, start.label_map)
        guessers, proposed, said = [stock], stock.labels, [stock.said]
    if start.encoder:
        if not task.finds_spans:
            raise InputError(
                f"--encoder finds likely entities and chunks, and the task is {task.name}. Leave "
                "it out."
            )
        if not (names := sorted({*labels, *proposed})):
            raise InputError(
                "--encoder needs to know what to look for. Add --labels A,B, or --terms FILE with "
                "a few labelled examples."
            )
        guessers.append(SimilarityGuesser(start.encoder, pool, names, examples))
    return WarmStart(None, guessers, proposed, said)
