"""Our components in a pipeline."""

from collections.abc import Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from .neighbours import load
from .pipe import PartialPipe
from .route import with_given_tokens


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
            corrections = filter(None, (stage.features.correction for stage in pipe.task.stages))
            corrected = {correction.column.upper() for correction in corrections}
            missing.update(set(pipe.required_attributes) - assigned - corrected)
        if nlp.get_pipe_meta(name).factory == "attribute_ruler":  # it declares nothing
            assigned.add("POS")
        assigned.update(
            attribute.removeprefix("token.").upper()
            for attribute in nlp.get_pipe_meta(name).assigns
        )
    return sorted(missing)


def after_earlier_components(
    nlp: Language, pipe: PartialPipe, docs: Sequence[Doc]
) -> Sequence[Doc]:
    """The Docs as `pipe` gets them, with earlier tags, sentences or vectors. They are copies, if
    anything runs before it.
    """
    names = nlp.pipe_names
    n_earlier = names.index(pipe.name) if pipe.name in names else len(names)
    if not n_earlier:
        return docs
    attributes = ["SENT_START", *attributes_from_corpus(nlp)]
    copies = (with_given_tokens(doc, attributes, nlp.vocab) for doc in docs)
    return list(nlp.pipe(copies, disable=names[n_earlier:]))
