"""The command that runs a pipeline on texts."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..files import unquoted_path
from . import options
from .options import say


def predict(
    pipeline: Annotated[str, typer.Argument(help="The folder or name of any spaCy pipeline.")],
    inputs: Annotated[
        list[Path],
        typer.Argument(help="Text files, sheets, JSON Lines, folders, or - for standard input."),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .jsonl or .spacy file, or a .csv, .tsv or .xlsx."),
    ],
    html: Annotated[Path | None, typer.Option(help="A page that draws the first texts.")] = None,
    column: Annotated[
        str | None, typer.Option(help="The column or key of the texts. Default: text.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the inputs.")] = "utf-8",
    quotes: options.Quotes = None,
    n_process: Annotated[int, typer.Option(min=1, help="Processes to run at once.")] = 1,
    gpu_id: options.GpuId = -1,
) -> None:
    """Run a pipeline on texts, and write what it finds as a corpus or a table."""
    from ..formats import Reading, blank_pipeline
    from ..workflows.predicting.command import predict

    if gpu_id >= 0 and n_process > 1:
        raise InputError("One process keeps a GPU busy. Leave out --n-process, or --gpu-id.")
    reading = Reading(blank_pipeline("xx"), encoding=encoding, column=column, quotes=quotes)
    say(predict(pipeline, list(map(unquoted_path, inputs)), output, reading, html, n_process))


COMMANDS = [predict]
