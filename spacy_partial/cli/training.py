"""The commands before and after `spacy train`."""

from pathlib import Path
from typing import Annotated

import typer

from ..files import write_text
from ..overwriting import refuse_overwriting
from . import options
from .options import Pipeline, say


def config(
    output: Annotated[Path, typer.Argument(help="The .cfg file to write.")],
    task: Annotated[
        str,
        typer.Option(
            help="ner, span, relation, chunk, srl, temporal, tag, segment, or several: ner,relation"
        ),
    ],
    lang: options.Lang = "en",
    model: Annotated[str, typer.Option(help="sparse, frozen, cnn or transformer.")] = "sparse",
    encoder: Annotated[
        str | None,
        typer.Option(help="For frozen and transformer: a Hugging Face model, or a folder."),
    ] = None,
    features: options.Features = "words",
    table: Annotated[
        str | None,
        typer.Option(
            help="For temporal: matres, interval or a JSON file. By default, by the labels."
        ),
    ] = None,
    base: Annotated[str | None, typer.Option(help="A trained pipeline to adapt.")] = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="For a corpus too large for memory. It is slower.")
    ] = False,
) -> None:
    """Write a config for `spacy train` that suits a corpus of any size."""
    from ..pipeline.config import CONFIG, generate_config
    from ..tasks import get_task

    refuse_overwriting([], output, CONFIG, "name")
    tasks = [get_task(name.strip()) for name in task.split(",")]
    presets = options.feature_list(features)
    text = generate_config(tasks, lang, model, presets, table, base, stream, encoder=encoder)
    write_text(output, text)
    paths = "--paths.train train.spacy --paths.dev dev.spacy --output model"
    say([f"Wrote {output}. Train with:", f"  python -m spacy train {output} {paths}"])
    if model in ("frozen", "transformer"):
        say(['It needs `pip install "spacy_partial[transformers]"`. Add --gpu-id 0 for a GPU.'])
    if base:
        say(["If you have the corpus that the base learned from, add it as --paths.old."])


def fill(
    pipeline: Annotated[str, typer.Argument(help="The folder or name of any spaCy pipeline.")],
    corpus: options.Corpus,
    output: options.CorpusOutput,
    by: Annotated[
        str | None, typer.Option(help="Add the model as a named annotator, for `combine`.")
    ] = None,
    task: options.Task = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Fill the gaps in a corpus with a model's predictions, and keep the labels that it has."""
    from ..workflows.fill import fill_corpus

    say(fill_corpus(pipeline, corpus, output, by, task))


def self_train(
    config: Annotated[Path, typer.Argument(help="A config from `spacy partial config`.")],
    initial: Annotated[Path, typer.Option(help="The annotated corpus to start from.")],
    pool: Annotated[Path, typer.Option(help="A corpus with some labels, or none.")],
    output: options.FolderOutput,
    dev: Annotated[Path | None, typer.Option(help="The corpus that picks model-best.")] = None,
    rounds: Annotated[int, typer.Option(min=1, help="How many times to fill the pool.")] = 1,
    gpu_id: options.GpuId = -1,
) -> None:
    """Train, fill the gaps in a second corpus with predictions, and train again on both."""
    from ..workflows.self_training import self_train_pipeline

    if not dev:
        say([f"With no --dev, the scores below are on {initial}, which is training data."])
    self_train_pipeline(config, initial, pool, dev, rounds, output)
    say([f"Wrote {output / 'model-best'}, and the completed pool as {output / 'filled.spacy'}"])


def distill(
    pipeline: Pipeline,
    corpus: Annotated[
        Path,
        typer.Argument(help="Raw texts, with any labels that you have: .spacy, .jsonl or .txt."),
    ],
    output: options.FolderOutput,
    gpu_id: options.GpuId = -1,
) -> None:
    """Train a fast linear pipeline on what a slower, more accurate one predicts."""
    from ..workflows.distilling import distill

    say(distill(pipeline, corpus, output))


COMMANDS = [config, distill, fill, self_train]
