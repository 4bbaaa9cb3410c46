"""The components before ours, and those of a pipeline that ours continues from."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import FactoryMeta, Language

from ..errors import InputError

Component = tuple[FactoryMeta, Any]


def load(pipeline: str) -> Language:
    try:
        return spacy.load(pipeline)
    except InputError:
        raise
    except Exception as error:  # each component's loader raises whatever its files lead to
        if isinstance(error, OSError) and not (Path(pipeline) / "meta.json").exists():
            raise InputError(
                f"{pipeline} is not a pipeline. Give an installed one, or the model-best folder "
                "that `spacy train --output` made."
            ) from None
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{pipeline} cannot be loaded ({type(error).__name__}: {cause}). It is damaged, or "
            "needs a package that is not installed. Copy it again, or install what it needs."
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


def labels_assigned(components: list[Component], attribute: str) -> set[str]:
    setters = (other for meta, other in components if attribute in meta.assigns)
    return {label for setter in setters for label in getattr(setter, "labels", ())}
