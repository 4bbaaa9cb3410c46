"""The command for marks that may be wrong."""

from pathlib import Path
from typing import Annotated

import typer

from ..files import unquoted_path
from . import options
from .options import say


def combine(
    corpora: Annotated[
        list[Path],
        typer.Argument(help="Corpora in which named annotators labelled the same texts."),
    ],
    output: options.CorpusOutput,
    method: Annotated[
        str,
        typer.Option(help="model estimates each annotator's reliability; vote trusts all equally."),
    ] = "model",
    report: Annotated[
        Path | None, typer.Option(help="A JSON file for each annotator's precision and recall.")
    ] = None,
    task: options.Task = None,
    encoder: Annotated[
        str | None, typer.Option(help="A pretrained encoder, to check the labels against the text.")
    ] = None,
    lang: options.Lang = "en",
    gpu_id: options.GpuId = -1,
) -> None:
    """Combine the labels of people, lists and models that disagree into one corpus."""
    from ..workflows.combining.combine import combine

    say(
        combine(
            list(map(unquoted_path, corpora)), output, method.lower(), report, task, lang, encoder
        )
    )


COMMANDS = [combine]
