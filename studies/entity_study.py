"""Train on marks that are on spans only, by the commands that a user runs, beside spaCy's `ner`.

Each run keeps its folder, and one that has its scores is not run again.
"""

import argparse
import json
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np
import spacy
from spacy.training import Example

from spacy_partial.errors import exiting_plainly
from spacy_partial.files import unquoted_path, write_text
from spacy_partial.pipeline.examples.corpus import Corpus
from spacy_partial.tasks import TASKS, Task

from .commands import command
from .stock import as_stock_gold

RATIO = ("PositiveUnlabelled.v1", "ExpectedEntityRatio.v1")
PLAIN = ("PositiveUnlabelled.v1", "MarginalLikelihood.v1")


class Run(NamedTuple):
    """`marks` is a scheme of `mask` and its per cent, or term lists. `stock` is what spaCy's own
    `ner` is told of unmarked tokens.
    """

    corpus: str
    marks: tuple[str, ...] = ()
    objective: tuple[str, str] | None = None
    stock: str | None = None
    model: str = "sparse"
    overrides: tuple[str, ...] = ()


def small_transformer(steps: int) -> tuple[str, ...]:
    return (
        "--components.transformer.model.name=sentence-transformers/all-MiniLM-L6-v2",
        "--training.optimizer.learn_rate.initial_rate=0.0003",
        f"--training.optimizer.learn_rate.total_steps={steps}",
        f"--training.eval_frequency={steps // 2}",
    )


def epochs(count: int) -> tuple[str, ...]:
    return f"--training.max_epochs={count}", "--training.patience=0"


HALF, FIFTH = ("mentions", "50"), ("mentions", "20")
RUNS = {
    "complete": Run("bc5cdr"),
    "mentions-50": Run("bc5cdr", HALF),
    "mentions-20": Run("bc5cdr", FIFTH),
    "strings-50": Run("bc5cdr", ("strings", "50")),
    "mentions-100": Run("bc5cdr", ("mentions", "100")),
    "typed-list": Run("bc5cdr", ("dict_core.txt",)),
    "both-lists": Run("bc5cdr", ("dict_core.txt", "dict_full.txt")),
    "wikigold-50": Run("wikigold", HALF),
    "uner-50": Run("uner", HALF),
    "chunks-30": Run("chunks", ("mentions", "30")),
    "mentions-50-ratio": Run("bc5cdr", HALF, RATIO),
    "mentions-50-marginal": Run("bc5cdr", HALF, PLAIN),
    "mentions-50-spacy-outside": Run("bc5cdr", HALF, stock="outside", overrides=epochs(6)),
    "mentions-50-spacy-missing": Run("bc5cdr", HALF, stock="missing", overrides=epochs(6)),
}
# These take long, so they run only when named.
ENCODER_RUNS = {
    "chunks-cnn": Run("chunks", model="cnn"),
    "chunks-spacy": Run("chunks", stock="outside", overrides=epochs(10)),
    "chunks-transformer": Run("chunks", model="transformer", overrides=small_transformer(600)),
    "mentions-20-transformer": Run(
        "bc5cdr", FIFTH, model="transformer", overrides=small_transformer(250)
    ),
}


def mark(run: Run, task: Task, sets: Path, data: Path, folder: Path, seed: int) -> Path:
    corpus = sets / run.corpus / ("complete.spacy" if task.name == "chunk" else "train.spacy")
    if run.marks and run.marks[0].endswith(".txt"):
        corpus = sets / run.corpus / "raw.txt"
        for name in run.marks:
            terms, marked = data / "bc5cdr_autoner" / name, folder / f"{name[:-4]}.spacy"
            command("partial", "match", terms, corpus, "--task=ner", "-o", marked)
            corpus = marked
    elif run.marks:
        flags = f"--scheme={run.marks[0]}", f"--budget={run.marks[1]}", f"--seed={seed}"
        command("partial", "mask", corpus, *flags, "-o", corpus := folder / "marked.spacy")
    return corpus


def train(run: Run, task: Task, folder: Path, overrides: Sequence[str]) -> None:
    config = folder / "config.cfg"
    if run.stock:
        for name in ("train", "dev"):
            as_stock_gold(folder / f"{name}.spacy", task, run.stock)
        command("init", "config", config, "--pipeline=ner", "--force")
    else:
        command("partial", "config", config, f"--task={task.name}", f"--model={run.model}")
    if run.objective:
        write_text(
            config, config.read_text("utf-8").replace(*run.objective).replace("rate = null\n", "")
        )
    paths = f"--paths.train={folder}/train.spacy", f"--paths.dev={folder}/dev.spacy"
    command("train", config, *paths, "-o", folder, *run.overrides, *overrides)


def score(run: Run, task: Task, pipeline: Path, test: Path) -> dict[str, float]:
    """`calibration` is the mean gap between probability and share right, in ten bins."""
    nlp = spacy.load(pipeline)
    examples: list[Example] = Corpus(test)(nlp)
    writer = TASKS["ner"] if run.stock else task
    found = [writer.output(doc) for doc in nlp.pipe(eg.predicted for eg in examples)]
    gold = [{m[1:4] for m in task.marks(eg.reference) if m.kind == "span"} for eg in examples]
    right = np.array([mark[1:4] in true for marks, true in zip(found, gold) for mark in marks])
    n_right, n_found, n_gold = int(right.sum()), max(len(right), 1), sum(map(len, gold))
    scores = {"f": 2 * n_right / (n_found + n_gold), "p": n_right / n_found, "r": n_right / n_gold}
    if not run.stock:
        said = np.array([mark.probability for marks in found for mark in marks])
        gaps = np.bincount(np.minimum(said * 10, 9).astype(int), said - right)
        scores["calibration"] = float(np.abs(gaps).sum() / n_found)
    return scores


def main() -> None:
    runs = RUNS | ENCODER_RUNS
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to training.")
    parser.add_argument("data", type=unquoted_path)
    parser.add_argument("sets", type=Path, help="the folder with bc5cdr/, chunks/ and the rest")
    parser.add_argument("--runs", nargs="+", choices=list(runs), default=list(RUNS))
    parser.add_argument("--seed", type=int, default=0)
    arguments, overrides = parser.parse_known_args()
    for name in arguments.runs:
        run, folder = runs[name], arguments.sets / f"entity-study-{arguments.seed}" / name
        task = TASKS["chunk" if run.corpus == "chunks" else "ner"]
        if not (folder / "scores.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            print(f"Running {name}; see {folder / 'log.txt'}", flush=True)
            with (
                (folder / "log.txt").open("w", buffering=1, encoding="utf-8") as log,
                redirect_stdout(log),
            ):
                marked = mark(run, task, arguments.sets, arguments.data, folder, arguments.seed)
                command("partial", "split", marked, "-o", folder)
                train(run, task, folder, overrides)
            test = arguments.sets / run.corpus / "test.spacy"
            scores = score(run, task, folder / "model-best", test)
            write_text(folder / "scores.json", json.dumps(scores))
        scores = json.loads((folder / "scores.json").read_bytes())
        shown = "   ".join(f"{key} {100 * value:5.1f}" for key, value in scores.items())
        print(f"{name:28}{shown}", flush=True)


if __name__ == "__main__":
    with exiting_plainly():
        main()
