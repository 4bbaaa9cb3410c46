"""What a config says about training, as a `Recipe` for `fit`, or run by spaCy's own loop."""

import configparser
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import RegistryError, fix_random_seed, load_config, load_model_from_config, registry
from thinc.api import Config, ConfigValidationError

from ..errors import InputError
from ..learning import Recipe
from .components import partial_pipes
from .pipe import PartialPipe
from .route import with_given_tokens
from .schedules import schedule_of

_REMEDY = "Make one with `spacy partial config`."
_DOCS_TO_INITIALIZE = 10
_CONFIG_ERRORS = (OSError, ValueError, ImportError, configparser.Error)


def load_untrained(config: Path | Config) -> Language:
    """The config's pipeline, which has a component of ours."""
    try:
        settings = load_config(config) if isinstance(config, Path) else config
        nlp = load_model_from_config(settings, auto_fill=True)
        if isinstance(config, Path):  # spaCy would look at these only when it trains
            training = nlp.config.interpolate()["training"]
            registry.resolve(training, schema=ConfigSchemaTraining)
    except InputError:
        raise
    except _CONFIG_ERRORS as error:
        raise _unusable(config, error) from None
    if not partial_pipes(nlp):
        raise InputError(f"{config} has no spacy_partial component. {_REMEDY}")
    return nlp


def train_pipeline(
    config: Path,
    corpus: Path,
    dev: Path,
    output: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Language:
    """What `spacy train` does. Returns the pipeline as it is after the last step."""
    paths = {"paths.train": str(corpus), "paths.dev": str(dev), **(overrides or {})}
    try:
        nlp = init_nlp(load_config(config, overrides=paths))
    except (ConfigValidationError, RegistryError) as error:
        raise _unusable(config, error) from None
    train(nlp, output, stdout=sys.stdout, stderr=sys.stderr)
    return nlp


def start_alone(
    nlp: Language, pipe: PartialPipe, labels: Iterable[str], docs: Sequence[Doc]
) -> None:
    """Initialize one component of an untrained pipeline, to be fitted with no other.

    It gets an encoder of its own, if it listens to one. Components that the config sources stay,
    and the other untrained ones go.
    """
    sourced = nlp.config["training"]["frozen_components"]
    for name, other in nlp.pipeline:
        if pipe.name in getattr(other, "listening_components", ()) and name not in sourced:
            nlp.replace_listeners(name, pipe.name, ["model.tok2vec"])
    for name in nlp.component_names:
        if name != pipe.name and name not in sourced:
            nlp.remove_pipe(name)
    settings = nlp.config["initialize"]["components"].setdefault(pipe.name, {})
    settings["labels"] = sorted({*labels, *(settings.get("labels") or ())})
    fix_random_seed(nlp.config.interpolate()["training"]["seed"] or 0)
    blank = [with_given_tokens(doc, []) for doc in docs[:_DOCS_TO_INITIALIZE]]
    with nlp.select_pipes(enable=[pipe.name]):
        nlp.initialize(lambda: [Example(doc, doc) for doc in blank])


def recipe_of(nlp: Language, pipe: PartialPipe) -> Recipe:
    """The model and the loss of an initialized component, on its config's schedule."""
    return Recipe(pipe.model, pipe.objective, schedule_of(nlp.config.interpolate()["training"]))


def _unusable(config: object, error: Exception) -> InputError:
    return InputError(f"{config} is no usable config. {_REMEDY}\n{str(error).strip()}")
