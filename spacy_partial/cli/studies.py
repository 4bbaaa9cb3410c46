"""Commands that run experiments."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import options
from .options import say


def sweep(
    initial: Annotated[Path, typer.Option(help="The small corpus that every run starts from.")],
    pool: Annotated[
        Path, typer.Option(help="The complete corpus that each run draws labels from.")
    ],
    test: Annotated[Path, typer.Option(help="The complete corpus to score on.")],
    output: options.FolderOutput,
    task: options.Task = None,
    budgets: Annotated[
        str, typer.Option(help="Shares of the pool's labels to use, in per cent.")
    ] = "10,20,30,40,50,60,70,80,90,100",
    repeats: Annotated[int, typer.Option(min=1, help="Runs for each scheme and budget.")] = 50,
    learner: Annotated[str, typer.Option(help="marginal, or sspan (self-training).")] = "marginal",
    features: options.Features = "words",
    jobs: Annotated[int, typer.Option(min=1, help="Processes to run at once.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    also_test: Annotated[
        list[Path] | None, typer.Option(help="A further corpus to score each run on.")
    ] = None,
    seed: options.Seed = 0,
    lang: options.Lang = "en",
    config: Annotated[
        Path | None,
        typer.Option(help="Train each run with this config's model, loss and schedule."),
    ] = None,
    gpu_id: options.GpuId = -1,
) -> None:
    """Compare complete with partial annotation, given the same number of labels."""
    from ..formats import Reading, corpus_pipeline
    from ..workflows.shares import per_cent
    from ..workflows.sweep.grid import sweep
    from ..workflows.sweep.preparation import prepare

    shares = [per_cent(budget, "--budgets") for budget in budgets.split(",")]
    paths, templates = [initial, pool, test, *(also_test or ())], options.feature_list(features)
    if config and templates != ["words"]:
        raise InputError("With --config, the features are the config's. Leave out --features.")
    nlp = corpus_pipeline(lang)
    task = task and Reading(nlp, task).tasks[-1]  # ner,relation: the relations of given entities
    study, notes = prepare(paths, nlp, task, learner.lower(), templates, seed, config)
    say(notes)
    say([sweep(study, shares, repeats, output, jobs, scheduler), f"Wrote {output / 'report.html'}"])


COMMANDS = [sweep]
