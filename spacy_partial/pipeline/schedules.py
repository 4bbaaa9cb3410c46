"""A config's `[training]` block, as a `Schedule` for `fit`."""

from functools import partial
from typing import Any

from spacy.language import Language
from spacy.util import registry

from .. import defaults
from ..errors import InputError
from ..learning import Schedule
from .encoders import frozen_training

_MOST_STEPS = 4000  # that trials take a share of. spaCy's configs give 20,000, and stop early


def schedule_of(training: dict[str, Any]) -> Schedule:
    """`training` is interpolated."""
    max_steps, max_epochs = max(training["max_steps"], 0), max(training["max_epochs"], 0)
    if not max_steps and not max_epochs:
        raise InputError(
            "This config trains until the dev score stops rising, and there is no dev set here. "
            "Set max_steps or max_epochs in [training]."
        )
    batcher, optimizer = (partial(_resolved, training[key]) for key in ("batcher", "optimizer"))
    return Schedule(batcher, max_steps, max_epochs, training["dropout"], optimizer)


def trial_schedule(nlp: Language | None, share: float) -> Schedule:
    """The pipeline's schedule, cut to a share of its steps. A falling rate falls that much faster.

    Where the config does not say how long training is, it is the frozen model's usual one.
    """
    training = nlp.config.interpolate()["training"] if nlp else {}
    if not 0 < training.get("max_steps", 0) <= _MOST_STEPS:
        usual = frozen_training()
        training = {"dropout": defaults.DROPOUT, **usual, "max_steps": defaults.FROZEN_STEPS}
    steps, optimizer = max(round(share * training["max_steps"]), 1), dict(training["optimizer"])
    if isinstance(rate := optimizer.get("learn_rate"), dict) and "total_steps" in rate:
        optimizer["learn_rate"] = {**rate, "total_steps": steps}
    changed = {"max_steps": steps, "max_epochs": training.get("max_epochs", 0)}
    return schedule_of({**training, **changed, "optimizer": optimizer})


def _resolved(section: dict[str, Any]) -> Any:
    return registry.resolve({"section": section})["section"]
