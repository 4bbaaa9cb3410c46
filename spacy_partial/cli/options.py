"""Arguments that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ..errors import exiting_plainly

Corpus = Annotated[Path, typer.Argument(help="A .spacy or .jsonl corpus, such as convert writes.")]
CorpusOutput = Annotated[
    Path, typer.Option("--output", "-o", help="The corpus to write: .spacy or .jsonl.")
]
FolderOutput = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
Task = Annotated[
    str | None,
    typer.Option(
        help="ner, span, relation, chunk, tag, segment, srl or temporal. By default it is "
        "inferred from the data."
    ),
]
Pipeline = Annotated[str, typer.Argument(help="A trained pipeline's folder or name.")]
Lang = Annotated[str, typer.Option(help="The spaCy language code, which chooses the tokenizer.")]
Seed = Annotated[int, typer.Option(min=0, help="The random seed.")]
Quotes = Annotated[
    bool | None,
    typer.Option(
        "--quotes/--no-quotes",
        help="Whether quotation marks enclose a table's cells. By default this is detected.",
    ),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="List everything that is changed or left out.")
]
Names = Annotated[
    list[str] | None,
    typer.Option(
        "--by",
        help="The name of the annotator, which may be a person, a list or a model. Give it once "
        "for all the inputs, or once for each.",
    ),
]
Features = Annotated[
    str,
    typer.Option(
        help="Features to use besides words: tags, syntax or vectors, separated by commas."
    ),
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
    typer.Option(
        help="Which of your labels each of the pipeline's means, as in PERSON=PER,GPE=LOC. By "
        "default, labels with the same name are paired."
    ),
]


def say(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)
