"""Configs for `spacy train`."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy.util import combine_score_weights
from thinc.api import Config

from .. import defaults
from ..errors import InputError, listing, quote
from ..files import read_text
from ..formats import blank_pipeline, corpus_pipeline
from ..models.templates import expand
from ..structures import CompositionTable
from ..tasks import Task
from .encoders import ENCODERS, with_encoder
from .neighbours import load

_HEADER = """\
# python -m spacy train THIS.cfg --paths.train train.spacy --paths.dev dev.spacy --output model
# docs/training.md explains the settings. Sparse features have their own learn_rate, and ignore
# [training.optimizer]. Keep max_steps a multiple of eval_frequency, or the end is never scored.

"""
_EPOCHS_OF_CORRECTING = 2  # it starts nearly right, and each step runs the base again
_CORRECTED = {"partial_tagger": "token.tag", "partial_entity_recognizer": "doc.ents"}
_STEPS_BETWEEN_SCORES = 500  # at most
_TOKENS_A_PIECE = 100
_BASE = "${paths.base}"  # so that --paths.base finds a base that has moved


def generate_config(
    tasks: Sequence[Task],
    lang: str,
    model: str,
    features: Sequence[str],
    table: str | None = None,
    base: str | None = None,
    stream: bool = False,
) -> str:
    """A whole config. An epoch is a fixed number of steps, so it suits a corpus of any size.

    `table` names a composition table, or a JSON file with one. `base` is a pipeline to adapt.
    """
    if model not in ("sparse", *ENCODERS):
        raise InputError(f"Unknown model {quote(model)}. Choose from: sparse, {listing(ENCODERS)}.")
    if base and model != "sparse":
        raise InputError(
            "With --base, a component keeps the model that it has, and a new one is sparse. "
            "Leave out --model."
        )
    names = {task.name for task in tasks}
    # Words come before their tags, and tags before all that may read them.
    ordered = sorted(tasks, key=lambda task: (task.name != "segment", task.name != "tag"))
    settings: dict[str, Any] = {
        task.factory: {"model": {"templates": _templates(task, features, len(names) > 1)}}
        for task in ordered
    }
    if table and "temporal" not in names:
        raise InputError("--table is for temporal relations. Add that task, or leave it out.")
    if table:
        settings["partial_temporal"]["table"] = _read_table(Path(table)) if "." in table else table
    config = _adapting(base, settings) if base else _from_scratch(lang, settings)
    pipeline, training = config["nlp"]["pipeline"], config["training"]
    trained = [name for name in pipeline if name not in training["frozen_components"]]
    corrects = all(config["components"][name].get("earlier") == "feature" for name in trained)
    epochs = max(defaults.FEWER_EPOCHS.get(name, defaults.EPOCHS) for name in names)
    steps = defaults.BATCHES_AN_EPOCH * (_EPOCHS_OF_CORRECTING if corrects else epochs)
    last = pipeline.index(trained[-1])
    training.update(
        annotating_components=[name for name in pipeline[:last] if _is_read_later(name, config)],
        batcher={
            "@batchers": "spacy_partial.batch_by_count.v1",
            "batches": defaults.BATCHES_AN_EPOCH,
        },
        dropout=defaults.DROPOUT,
        eval_frequency=steps // math.ceil(steps / _STEPS_BETWEEN_SCORES),
        max_steps=steps,
        patience=0,
        max_epochs=-1 if stream else 0,  # spaCy's sign to stream, which our reader follows
    )
    reader = {"@readers": "spacy_partial.Corpus.v1", "gold_tokens": names == {"tag"}}
    config["corpora"] = {
        "train": {
            **reader,
            "path": "${paths.train}",
            "max_length": _TOKENS_A_PIECE,
            "retokenize": True,
        },
        "dev": {**reader, "path": "${paths.dev}"},
    }
    if base:
        config["paths"]["old"] = None
        config["corpora"]["train"].update(weight=1.0, old_path="${paths.old}", old_weight=1.0)
    if model in ENCODERS:
        with_encoder(config, model)
    return _HEADER + config.to_str(interpolate=False) + "\n"


def _templates(task: Task, features: Sequence[str], among_others: bool) -> list[str]:
    """In a pipeline of several tasks, each takes the features that it can read."""
    readable = [f for f in features if any(expand([f], stage) for stage in task.stages)]
    return readable if among_others else list(features)


def _is_read_later(name: str, config: Config) -> bool:
    factory = config["components"][name].get("factory")
    return factory in (None, "partial_segmenter", "partial_tagger")


def _from_scratch(lang: str, settings: dict[str, Any]) -> Config:
    nlp = blank_pipeline(lang, True) if "partial_segmenter" in settings else corpus_pipeline(lang)
    for factory, own in settings.items():
        nlp.add_pipe(factory, config=own)
    return nlp.config


def _adapting(base: str, settings: dict[str, Any]) -> Config:
    """Our components continue from their weights. All others are kept as they are."""
    nlp = load(base)
    base = str(Path(base).resolve()) if Path(base).exists() else base
    factories = {nlp.get_pipe_meta(name).factory: name for name in nlp.component_names}
    continued = [factories[factory] for factory in settings if factory in factories]
    kept = [name for name in nlp.component_names if name not in continued]
    if "partial_temporal" in factories and "table" in settings.get("partial_temporal", {}):
        raise InputError(f"{base} has its composition table already. Leave out --table.")
    for factory in (factory for factory in settings if factory not in factories):
        setters = [n for n in kept if _CORRECTED.get(factory, "") in nlp.get_pipe_meta(n).assigns]
        # A ruler's entities are not guesses to correct.
        if any(getattr(nlp.get_pipe(name), "is_trainable", False) for name in setters):
            correcting = {**settings[factory], "earlier": "feature"}
            nlp.add_pipe(factory, config=correcting, after=setters[-1])
        else:
            nlp.add_pipe(
                factory, config=settings[factory], first=factory == "partial_segmenter" or None
            )
    trained = [name for name in nlp.component_names if name not in kept]
    config, blank = nlp.config, blank_pipeline("xx").config
    # A listener's settings may refer to those of a component that is about to be sourced.
    config["components"] = config.interpolate()["components"]
    for section in ("paths", "system", "training", "initialize", "pretraining"):
        config[section] = blank[section]
    config["components"].update({name: {"source": _BASE} for name in kept})
    weights = [nlp.get_pipe_meta(name).default_score_weights or {} for name in trained]
    unscored = {score: None for name in kept for score in nlp.get_pipe_meta(name).scores}
    config["training"].update(
        frozen_components=kept, score_weights={**unscored, **combine_score_weights(weights)}
    )
    config["paths"]["base"] = base
    config["initialize"].update(
        before_init={
            "@callbacks": "spacy.copy_from_base_model.v1",
            "tokenizer": _BASE,
            "vocab": _BASE,
        },
        components={name: {"base": _BASE} for name in continued},
    )
    return config


def _read_table(path: Path) -> Any:
    try:
        table = json.loads(read_text(path))
        for label in CompositionTable.from_dict(table).labels:
            if "." in label:  # in a config, it would divide the name of a section
                raise InputError(f"the label {quote(label)} holds a full stop. Use _ instead.")
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is no composition table (see docs/temporal.md): {error}"
        ) from None
    return table
