"""The commands that choose what to annotate."""

from pathlib import Path
from typing import Annotated

import typer

from ..defaults import READING
from . import options
from .options import say

Labels = Annotated[
    str, typer.Option(help="Labels that are not in the data yet, separated by commas.")
]


def ask(
    corpus: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .jsonl file of questions.")],
    count: Annotated[int, typer.Option(min=1, help="The most questions to write.")],
    task: options.Task = None,
    pipeline: Annotated[
        str | None,
        typer.Option(
            help="Ask about what this pipeline is unsure of. It may be any spaCy pipeline."
        ),
    ] = None,
    label_map: options.LabelMap = "",
    encoder: Annotated[
        str | None,
        typer.Option(
            help="A pretrained encoder, to find words similar to the labels or the terms."
        ),
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(help="Ask only about the occurrences of this list's terms.")
    ] = None,
    review: Annotated[
        bool,
        typer.Option("--review", help="Ask about labels that may be wrong, missing or disputed."),
    ] = False,
    labels: Labels = "",
    reading: Annotated[
        float,
        typer.Option(help="The time to read one token, as a fraction of the time for one answer."),
    ] = READING,
    format: Annotated[
        str, typer.Option(help="jsonl, or label-studio for a .json file of tasks.")
    ] = "jsonl",
    lang: options.Lang = "en",
    encoding: Annotated[str, typer.Option(help="The encoding of the term list.")] = "utf-8",
    seed: options.Seed = 0,
    gpu_id: options.GpuId = -1,
) -> None:
    """Choose the questions whose answers would teach the most for the time that they take."""
    from ..workflows.asking.command import Asking
    from ..workflows.asking.stock import read_label_map
    from ..workflows.asking.warm_start import Start

    start = Start(pipeline, read_label_map(label_map), encoder)
    what = (corpus, output, count, task, start, terms, _label_list(labels), reading)
    say(Asking(*what, format.lower(), lang, encoding, seed, review).run())


def plan(
    corpus: options.Corpus,
    hours: Annotated[float, typer.Option(help="How many hours you have for annotating.")],
    task: options.Task = None,
    labels: Labels = "",
    pilot: Annotated[
        Path | None, typer.Option(help="A work folder of `annotate`, to measure your speed from.")
    ] = None,
    label_seconds: Annotated[
        float | None,
        typer.Option(help="Seconds to give one label. The default depends on the task."),
    ] = None,
    token_seconds: Annotated[
        float | None, typer.Option(help="Seconds to read one token. Default: 0.25.")
    ] = None,
    lang: options.Lang = "en",
) -> None:
    """Advise whether to annotate a few sentences completely or many in part, in the time given."""
    import numpy as np

    from ..formats import blank_pipeline, corpus_pipeline, read_corpus
    from ..tasks import get_task, task_to_annotate
    from ..workflows.planning.pace import pace_for
    from ..workflows.planning.plan import describe_plan
    from ..workflows.planning.workload import workload

    needs_no_tokenizer = task and get_task(task).retokenizes
    docs = read_corpus(corpus, (corpus_pipeline if needs_no_tokenizer else blank_pipeline)(lang))
    planned = task_to_annotate(task, docs, corpus)
    pace = pace_for(planned.name, pilot, label_seconds, token_seconds)
    work = workload(docs, corpus, planned, _label_list(labels), np.random.default_rng(0))
    say(describe_plan(work, pace, hours))


def _label_list(labels: str) -> list[str]:
    return [label.strip() for label in labels.replace("|", ",").split(",") if label.strip()]


COMMANDS = [plan, ask]
