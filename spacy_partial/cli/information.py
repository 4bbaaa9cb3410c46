"""The command that measures how much each label says about a structure."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..overwriting import refuse_overwriting
from . import options
from .options import say


def information(
    corpus: Annotated[
        Path | None, typer.Argument(help="A .spacy or .jsonl corpus, in place of --structure.")
    ] = None,
    task: options.Task = None,
    structure: Annotated[
        str | None, typer.Option(help="bio, assignment, ranking, same or free.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="The number of variables, or of a ranking's items.")
    ] = None,
    labels: Annotated[
        int | None,
        typer.Option(
            help="Chunk types for bio (default 1), tasks for assignment (10, or --size if that is "
            "more), labels for same and free (2)."
        ),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(
            help="Samples, if the curve is estimated. Default: 1000, or 300 for a corpus."
        ),
    ] = None,
    seed: options.Seed = 0,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .json file.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .pdf file. Default: beside --output.")
    ] = None,
    lang: options.Lang = "en",
) -> None:
    """Show how many bits of information the first k labels of a sentence or a graph give (I_k)."""
    import numpy as np

    from ..formats import corpus_pipeline, read_corpus
    from ..tasks import infer_task
    from ..workflows.information.corpus import corpus_curve
    from ..workflows.information.curve import CURVE, describe, write_curve
    from ..workflows.information.plot import PLOT, plot_curve, plot_path
    from ..workflows.information.structures import structure_curve

    plot, rng = plot_path(plot, output), np.random.default_rng(seed)
    for path, kind, flag in ((output, CURVE, "--output"), (plot, PLOT, "--plot")):
        if path:
            refuse_overwriting([corpus] if corpus and corpus.is_file() else [], path, kind, flag)
    if corpus and (structure, size, labels) == (None, None, None):
        docs = read_corpus(corpus, corpus_pipeline(lang))
        curve = corpus_curve(docs, corpus, infer_task(task, docs, corpus), rng, trials)
    elif structure and size is not None and not (corpus or task):
        curve = structure_curve(structure.lower(), size, rng, labels, trials)
    else:
        raise InputError(
            "Give either a corpus (with --task if it holds several), or --structure and --size "
            "(with --labels if you like), such as --structure bio --size 10."
        )
    say(describe(curve))
    for path, write in ((output, write_curve), (plot, plot_curve)):
        if path:
            write(curve, path)
            say([f"Wrote {path}"])


COMMANDS = [information]
