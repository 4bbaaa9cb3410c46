"""The components before ours, and those of a pipeline that ours continues from."""

from typing import Any

import spacy
from spacy.language import FactoryMeta, Language

from ..annotation.marks import BAR
from ..errors import InputError

Component = tuple[FactoryMeta, Any]


def load(pipeline: str) -> Language:
    try:
        return spacy.load(pipeline)
    except OSError:
        raise InputError(
            f"{pipeline} is not a pipeline. Give an installed one, or the model-best folder that "
            "`spacy train --output` made."
        ) from None


def base_component(pipeline: str, factory: str) -> Any:
    nlp = load(pipeline)
    for name, component in nlp.components:
        if nlp.get_pipe_meta(name).factory == factory:
            return component
    raise InputError(f"{pipeline} has no {factory} to continue from. Name a pipeline that has.")


def earlier_components(nlp: Language | None, component: Any) -> list[Component]:
    """Disabled ones too: `spacy train` disables those that it sources while it initializes."""
    earlier = []
    for name, other in nlp.components if nlp else ():
        if other is component:
            break
        earlier.append((nlp.get_pipe_meta(name), other))  # type: ignore[union-attr]
    return earlier


def entity_labels(earlier: list[Component]) -> set[str]:
    setters = (other for meta, other in earlier if "doc.ents" in meta.assigns)
    return {label for setter in setters for label in getattr(setter, "labels", ())}


def labels_set_earlier(earlier: list[Component], attribute: str | None) -> set[str]:
    if attribute != "tag":  # the values of pos are fixed
        return set()
    taggers = [other for meta, other in earlier if "token.tag" in meta.assigns]
    labels = {label for tagger in taggers for label in getattr(tagger, "labels", ())}
    return {label.replace("|", BAR) for label in labels} - {"_SP"}
