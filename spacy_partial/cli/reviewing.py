"""The commands that look at a corpus, or at a pipeline's work on one."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..files import write_text
from . import options
from .options import Pipeline, say


def evaluate(
    pipeline: Pipeline,
    corpus: options.Corpus,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A JSON file for the scores.")
    ] = None,
) -> None:
    """Score a pipeline on what a corpus's marks decide."""
    from ..pipeline.evaluate import describe, evaluate

    results = evaluate(pipeline, corpus)
    scores: dict[str, float] = {}
    for comparison, counts in results.items():
        say(describe(comparison, counts))
        scores.update(counts.scores(comparison.name))
    if output:
        write_text(output, json.dumps(scores, indent=2) + "\n")
        say([f"Wrote {output}"])


COMMANDS = [evaluate]
