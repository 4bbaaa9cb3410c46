"""Arguments that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ..errors import exiting_plainly

Corpus = Annotated[Path, typer.Argument(help="A .spacy or .jsonl corpus.")]
CorpusOutput = Annotated[Path, typer.Option("--output", "-o", help="A .spacy or .jsonl file.")]
FolderOutput = Annotated[Path, typer.Option("--output", "-o", help="A folder.")]
Task = Annotated[
    str | None,
    typer.Option(
        help="chunk, ner, srl, temporal, tag or segment. Needed only if the data does not tell."
    ),
]
Pipeline = Annotated[str, typer.Argument(help="A trained pipeline's folder or name.")]
Lang = Annotated[str, typer.Option(help="The spaCy language that tokenises raw text.")]
Seed = Annotated[int, typer.Option(min=0, help="Seeds the random choices.")]
Quotes = Annotated[
    bool | None,
    typer.Option(
        "--quotes/--no-quotes",
        help="Whether quotation marks enclose a table's cells. Default: tested.",
    ),
]
Verbose = Annotated[bool, typer.Option("--verbose", help="List every place that is counted.")]
Names = Annotated[
    list[str] | None,
    typer.Option(
        "--by", help="The name of the marks' maker: once for all inputs, or once for each."
    ),
]
Features = Annotated[
    str,
    typer.Option(help="Feature presets: words, and any of tags, syntax and vectors, with commas."),
]


def _use_gpu(gpu_id: int) -> int:
    if gpu_id >= 0:
        from ..encoders.device import use_gpu

        with exiting_plainly():
            use_gpu(gpu_id)
    return gpu_id


# It takes effect as it is parsed, which is before the command loads any pipeline.
GpuId = Annotated[
    int, typer.Option(min=-1, callback=_use_gpu, help="The GPU for encoders, or -1 for the CPU.")
]


def feature_list(features: str) -> list[str]:
    """Words are always read, so `tags` and `words,tags` mean the same."""
    return list(dict.fromkeys(["words", *filter(None, map(str.strip, features.split(",")))]))


LabelMap = Annotated[
    str,
    typer.Option(help="The pipeline's labels with yours, as PERSON=PER,GPE=LOC. Default: by name."),
]


def say(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)
