"""The command that chooses what to annotate."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .options import say


def ask(
    corpus: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .jsonl file of questions.")],
    count: Annotated[int, typer.Option(min=1, help="The most questions to write.")],
    terms: Annotated[Path | None, typer.Option(help="Required: a file with a word a line.")] = None,
    pipeline: Annotated[
        str | None, typer.Option(help="A segmenter to rank by. Default: random order.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the word list.")] = "utf-8",
    seed: options.Seed = 0,
) -> None:
    """Ask whether a list's words are words where they occur, for word segmentation."""
    from ..pipeline.questions import ask

    say(ask(corpus, terms, encoding, pipeline, count, seed, output))


COMMANDS = [ask]
