"""Turning a config for the sparse model into one whose components read an encoder."""

from collections.abc import Sequence
from typing import Any

from thinc.api import Config

from .. import defaults
from ..encoders import default_encoder
from ..errors import InputError
from ..tasks import Task

ENCODERS = {"cnn": "tok2vec", "transformer": "transformer"}  # and their components

# The encoder of spaCy's own configs for efficiency
_CNN = {
    "@architectures": "spacy.Tok2Vec.v2",
    "embed": {
        "@architectures": "spacy.MultiHashEmbed.v2",
        "width": 96,
        "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
        "rows": [5000, 1000, 2500, 2500],
        "include_static_vectors": False,
    },
    "encode": {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": 96,
        "depth": 4,
        "window_size": 1,
        "maxout_pieces": 3,
    },
}
_LISTENERS: dict[str, dict[str, Any]] = {
    "cnn": {
        "@architectures": "spacy.Tok2VecListener.v1",
        "width": "${components.tok2vec.model.encode.width}",
    },
    "transformer": {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "grad_factor": 1.0,
        "pooling": {"@layers": "reduce_mean.v1"},
    },
}
_LEARN_RATE = {"cnn": 0.003, "transformer": 1e-4}
_STEPS = {"cnn": 4000, "transformer": 1500}
# Not the other way round: spaCy reads the optimizer's section on its own.
_ALL_STEPS = "${training.optimizer.learn_rate.total_steps}"
_BATCHERS: dict[str, dict[str, Any]] = {
    "cnn": {"@batchers": "spacy.batch_by_words.v1", "size": 600, "tolerance": 0.2},
    "transformer": {"@batchers": "spacy.batch_by_padded.v1", "size": 1000, "buffer": 512},
}


def with_frozen_encoder(config: Config, tasks: Sequence[Task], encoder: str | None) -> None:
    """Each component has its own layer. They share the encoder's work through the store."""
    for name in _reading_tokens(tasks):
        sparse = config["components"][name]["model"]
        config["components"][name]["model"] = {
            "@architectures": "spacy_partial.Frozen.v1",
            "encoder": encoder or default_encoder(config["nlp"]["lang"]),
            "templates": sparse["templates"],
            "hidden_width": 256,
            "dropout": 0.5,
            "learn_rate": 0.1,
            "word_dropout": sparse["word_dropout"],
        }
    steps = defaults.FROZEN_STEPS * max(task.defaults.frozen_length for task in tasks)
    config["training"].update(
        frozen_training(steps), max_steps=_ALL_STEPS, eval_frequency=steps // 2
    )


def frozen_training(steps: int = defaults.FROZEN_STEPS) -> dict[str, Any]:
    """The batcher and the optimizer for a layer over a frozen encoder."""
    return {
        "batcher": {"@batchers": "spacy_partial.batch_by_count.v1", "batches": 100, "words": 300},
        "optimizer": {
            "@optimizers": "Adam.v1",
            "beta2": 0.99,
            "L2": 0.1,
            "grad_clip": 0.0,
            "use_averages": False,
            "learn_rate": _falling(0.0015, 10, steps),
        },
    }


def with_encoder(config: Config, kind: str, tasks: Sequence[Task], encoder: str | None) -> None:
    """A segmenter stays sparse, and first: it makes the tokens that the encoder reads."""
    pipeline, training, name = list(config["nlp"]["pipeline"]), config["training"], ENCODERS[kind]
    listening = _reading_tokens(tasks)
    reads_tags = False
    for component in (config["components"][each] for each in listening):
        features = [each for each in component["model"]["templates"] if each != "words"]
        reads_tags |= bool(set(features) - {"vectors"})
        component["model"] = {
            "@architectures": "spacy_partial.Neural.v1",
            "templates": ["layout", *features],
            "hidden_width": 128,
            "tok2vec": {**_LISTENERS[kind], "upstream": name},
        }
    pretrained = encoder or default_encoder(config["nlp"]["lang"])
    model = _CNN if kind == "cnn" else _transformer(pretrained)
    config["components"][name] = {"factory": name, "model": model}
    pipeline.insert(pipeline.index(listening[0]), name)
    config["nlp"].update(pipeline=pipeline, batch_size=256 if kind == "cnn" else 64)
    # A tagger that annotates predicts, for which it needs the encoder to annotate too.
    annotating = set(training["annotating_components"])
    tagging = {name, *(t.factory for t in tasks if t.feeds_others and not t.retokenizes)}
    annotating = (
        annotating | {name} if reads_tags and annotating & tagging else annotating - tagging
    )
    training.update(
        annotating_components=[each for each in pipeline if each in annotating],
        batcher={**_BATCHERS[kind], "discard_oversize": False},
        max_steps=_ALL_STEPS,
        eval_frequency=_STEPS[kind] // 10,
    )
    training["optimizer"]["learn_rate"] = _falling(_LEARN_RATE[kind], 50, _STEPS[kind])
    if kind == "transformer":
        config["system"]["gpu_allocator"] = "pytorch"


def _reading_tokens(tasks: Sequence[Task]) -> list[str]:
    if names := [task.factory for task in tasks if not task.retokenizes]:
        return names
    raise InputError(
        "A segmenter makes the tokens that an encoder would read, so it has the sparse model "
        "only. Leave out --model."
    )


def _falling(rate: float, warmup_steps: int, steps: int) -> dict[str, Any]:
    return {
        "@schedules": "warmup_linear.v1",
        "initial_rate": rate,
        "warmup_steps": warmup_steps,
        "total_steps": steps,
    }


def _transformer(name: str) -> dict[str, Any]:
    return {
        "@architectures": "spacy-transformers.TransformerModel.v3",
        "name": name,
        "tokenizer_config": {"use_fast": True},
        # Overlapping windows, so that a document of any length is read whole
        "get_spans": {
            "@span_getters": "spacy-transformers.strided_spans.v1",
            "window": 128,
            "stride": 96,
        },
    }
