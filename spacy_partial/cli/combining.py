"""The command for marks that may be wrong."""

from pathlib import Path
from typing import Annotated

import typer

from ..files import unquoted_path
from . import options
from .options import say


def combine(
    corpora: Annotated[
        list[Path], typer.Argument(help="Corpora with named marks on the same texts.")
    ],
    output: options.CorpusOutput,
    method: Annotated[
        str, typer.Option(help="model learns how far to trust each source; vote trusts all alike.")
    ] = "model",
    report: Annotated[
        Path | None, typer.Option(help="A JSON file for each source's precision and recall.")
    ] = None,
    task: options.Task = None,
    encoder: Annotated[
        str | None, typer.Option(help="A pretrained encoder, to judge the marks by their text.")
    ] = None,
    lang: options.Lang = "en",
    gpu_id: options.GpuId = -1,
) -> None:
    """Weigh the marks of people, lists and models, and write their consensus with probabilities."""
    from ..workflows.combining.combine import combine

    say(
        combine(
            list(map(unquoted_path, corpora)), output, method.lower(), report, task, lang, encoder
        )
    )


COMMANDS = [combine]
