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
from ..overwriting import PIPELINE, FileKind, head
from ..registry import TASKS
from ..structures import CompositionTable
from ..tasks import Task
from .encoders import ENCODERS, with_encoder, with_frozen_encoder
from .neighbours import load

_HEADER = """\
# python -m spacy train THIS.cfg --paths.train train.spacy --paths.dev dev.spacy --output model
# docs/reference/training.md explains the settings. Sparse features have their own learn_rate, and
# ignore [training.optimizer]. Keep max_steps a multiple of eval_frequency, or the last steps are
# never scored.

"""
_MODELS = ("sparse", "frozen", *ENCODERS)
_EPOCHS_OF_CORRECTING = 2  # it starts nearly right, and each step runs the base again
_STEPS_BETWEEN_SCORES = 500  # at most
_TOKENS_A_PIECE = 100
_BASE = "${paths.base}"  # so that --paths.base finds a base that has moved


def _is_config(path: Path) -> bool:
    """That of a trained pipeline is part of the model, and no config to replace."""
    is_trained = path.name == "config.cfg" and PIPELINE.fits(path.parent)
    return b"[nlp]" in head(path).split() and not is_trained


CONFIG = FileKind("a config for training", _is_config)


def generate_config(
    tasks: Sequence[Task],
    lang: str,
    model: str,
    features: Sequence[str],
    table: str | None = None,
    base: str | None = None,
    stream: bool = False,
    labels: Sequence[str] | None = None,
    encoder: str | None = None,
) -> str:
    """A whole config. An epoch is a fixed number of steps, so it suits a corpus of any size.

    `table` names a composition table, or a JSON file with one. `base` is a pipeline to adapt.
    `labels` are those to be learned, if they are known before any is marked. `encoder` is a
    hub's model or a folder, for a model that starts from a pretrained one.
    """
    if model not in _MODELS:
        raise InputError(f"Unknown model {quote(model)}. Choose from: {listing(_MODELS)}.")
    if encoder is not None and model not in ("frozen", "transformer"):
        raise InputError(
            f"The {model} model reads no pretrained encoder. Add --model frozen, or leave out "
            "--encoder."
        )
    if encoder and Path(encoder).is_dir():
        encoder = _folder_in_config(encoder)
    if base and model != "sparse":
        raise InputError(
            "With --base, a component keeps the model that it has, and a new one is sparse. "
            "Leave out --model."
        )
    # Words come before their tags, and tags before all that may read them.
    tasks = sorted(
        dict.fromkeys(tasks),
        key=lambda t: (not t.retokenizes, not t.feeds_others, bool(t.builds_on)),
    )
    settings: dict[Task, dict[str, Any]] = {
        task: {
            "model": {"templates": _templates(task, features, len(tasks) > 1)},
            **({} if labels is None else task.settings_for(labels)),
            **task.settings_after([other for other in tasks if other.name in task.builds_on]),
        }
        for task in tasks
    }
    if table:
        if not (with_tables := [task for task in tasks if "table" in task.settings()]):
            raise InputError("--table is for temporal relations. Add that task, or leave it out.")
        for task in with_tables:
            settings[task]["table"] = _read_table(Path(table)) if "." in table else table
    config = _adapting(base, settings) if base else _from_scratch(lang, settings)
    pipeline, training = config["nlp"]["pipeline"], config["training"]
    trained = [name for name in pipeline if name not in training["frozen_components"]]
    corrects = all(config["components"][name].get("earlier") == "feature" for name in trained)
    epochs = max(task.defaults.epochs for task in tasks)
    batch_words = min(task.defaults.batch_words for task in tasks)
    steps = defaults.BATCHES_AN_EPOCH * (_EPOCHS_OF_CORRECTING if corrects else epochs)
    last = pipeline.index(trained[-1])
    training.update(
        annotating_components=[name for name in pipeline[:last] if _is_read_later(name, config)],
        batcher={
            "@batchers": "spacy_partial.batch_by_count.v1",
            "batches": defaults.BATCHES_AN_EPOCH,
            **({"words": batch_words} if batch_words else {}),
        },
        dropout=defaults.DROPOUT,
        eval_frequency=steps // math.ceil(steps / _STEPS_BETWEEN_SCORES),
        max_steps=steps,
        patience=0,
        max_epochs=-1 if stream else 0,  # spaCy's sign to stream, which our reader follows
    )
    reader = {
        "@readers": "spacy_partial.Corpus.v1",
        "gold_tokens": all(task.gold_tokens for task in tasks),
    }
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
    if model == "frozen":
        with_frozen_encoder(config, tasks, encoder)
    elif model in ENCODERS:
        with_encoder(config, model, tasks, encoder)
    return _HEADER + config.to_str(interpolate=False) + "\n"


def _folder_in_config(folder: str) -> str:
    """The full path, unless that holds a $, which spaCy doubles whenever it saves a config."""
    for path in (str(Path(folder).resolve()), folder):
        if "$" not in path:
            return path
    raise InputError(f"A spaCy config cannot hold the $ in {folder}. Rename the folder.")


def _templates(task: Task, features: Sequence[str], among_others: bool) -> list[str]:
    """In a pipeline of several tasks, each takes the features that it can read."""
    readable = [f for f in features if any(stage.features.takes(f) for stage in task.stages)]
    return readable if among_others else list(features)


def _is_read_later(name: str, config: Config) -> bool:
    factory = config["components"][name].get("factory")
    factories = {component.get("factory") for component in config["components"].values()}
    built_on = {name for t in TASKS.values() if t.factory in factories for name in t.builds_on}
    return not factory or any(
        t.factory == factory and (t.feeds_others or t.name in built_on) for t in TASKS.values()
    )


def _from_scratch(lang: str, settings: dict[Task, dict[str, Any]]) -> Config:
    segments = any(task.retokenizes for task in settings)
    nlp = blank_pipeline(lang, graphemes=True) if segments else corpus_pipeline(lang)
    for task, component in settings.items():
        nlp.add_pipe(task.factory, config=component)
    return nlp.config


def _adapting(base: str, settings: dict[Task, dict[str, Any]]) -> Config:
    """Our components continue from their weights. All others are kept as they are."""
    nlp = load(base)
    base = _folder_in_config(base) if Path(base).exists() else base
    factories = {nlp.get_pipe_meta(name).factory: name for name in nlp.component_names}
    continued = [factories[task.factory] for task in settings if task.factory in factories]
    kept = [name for name in nlp.component_names if name not in continued]
    for task, component in settings.items():
        setters = [
            name for name in kept if (task.corrects or "") in nlp.get_pipe_meta(name).assigns
        ]
        if task.factory in factories:
            if "table" in component:
                raise InputError(f"{base} has its composition table already. Leave out --table.")
        # A ruler's entities are not guesses to correct.
        elif any(getattr(nlp.get_pipe(name), "is_trainable", False) for name in setters):
            correcting = {**component, "earlier": "feature"}
            nlp.add_pipe(task.factory, config=correcting, after=setters[-1])
        else:
            nlp.add_pipe(task.factory, config=component, first=task.retokenizes or None)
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
            if "$" in label:
                raise InputError(f"a config cannot hold the $ in {quote(label)}. Leave it out.")
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is no composition table (see docs/reference/components/temporal.md): {error}"
        ) from None
    return table
