"""Our components in a pipeline."""

from spacy.language import Language

from ..errors import InputError
from .neighbours import load
from .pipe import PartialPipe


def load_pipeline(pipeline: str) -> Language:
    nlp = load(pipeline)
    if not partial_pipes(nlp):
        raise InputError(f"{pipeline} has no spacy_partial component. Give one that has.")
    return nlp


def partial_pipes(nlp: Language) -> list[PartialPipe]:
    return [pipe for _, pipe in nlp.components if isinstance(pipe, PartialPipe)]


def attributes_from_corpus(nlp: Language) -> list[str]:
    """The token attributes that our components read and no earlier component sets."""
    assigned: set[str] = set()
    missing: set[str] = set()
    for name, pipe in nlp.components:
        if isinstance(pipe, PartialPipe):
            # Gold tags are no input for the component that predicts them.
            own = {str(stage.corrected_column).upper() for stage in pipe.task.stages}
            missing.update(set(pipe.required_attributes) - assigned - own)
        if nlp.get_pipe_meta(name).factory == "attribute_ruler":  # it declares nothing
            assigned.add("POS")
        assigned.update(
            attribute.removeprefix("token.").upper()
            for attribute in nlp.get_pipe_meta(name).assigns
        )
    return sorted(missing)
