"""The one route from Docs to Problems: the earlier components, then a stage, then a model's inputs.

`spacy train` and `nlp.pipe` take the first step themselves. All else that needs a model's view of
some Docs calls `components.after_earlier_components`.
"""

from dataclasses import replace
from typing import Any

from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation.origin import copy_origin
from ..features.tokens import Tokens, annotations_read
from ..models import SparseModel
from ..problems import Problem
from ..stages import Stage


def with_given_tokens(reference: Doc, attributes: list[str], vocab: Vocab | None = None) -> Doc:
    """A Doc with the reference's tokens and these attributes of them, and no other annotation."""
    words, spaces = reference.to_array([ORTH, SPACY]).T.tolist()
    if vocab is None or vocab is reference.vocab:
        doc = Doc(reference.vocab, words=words, spaces=spaces)
    else:
        doc = Doc(vocab, words=[token.text for token in reference], spaces=spaces)
    if attributes and len(doc):
        copied: list[Any] = [*attributes, "HEAD"] if "DEP" in attributes else [*attributes]
        doc.from_array(copied, reference.to_array(copied))  # type: ignore[arg-type]
    copy_origin(reference, doc)
    return doc


def with_inputs(problem: Problem, stage: Stage, tokens: Tokens, model: SparseModel) -> Problem:
    """Add the features that the model reads. Its vectors, if any, come from an `Embedding`."""
    features = stage.features
    inputs = features.read(tokens, problem, model.columns(stage.name, features))
    if features.of_tokens:
        columns = model.token_columns(stage.name, features)
        inputs = inputs._replace(of_tokens=features.of_tokens.read(tokens, problem, columns))
    return replace(problem, inputs=inputs)


def attributes_read(stage: Stage, model: SparseModel) -> list[str]:
    """The token attributes, such as TAG, that the model needs for this stage."""
    name, features = stage.name, stage.features
    return annotations_read([*model.columns(name, features), *model.token_columns(name, features)])


def unmarked_problem(
    stage: Stage, cfg: dict[str, Any], model: SparseModel, docs: list[Doc]
) -> Problem:
    """For a model that is called with Docs. `cfg` is its component's."""
    tokens, structure = stage.tokens(docs), stage.structure(cfg["labels"][stage.name])
    return with_inputs(stage.encode(tokens, [[] for _ in docs], structure), stage, tokens, model)
