"""Train the frozen model on all of a corpus's labels and on a few, and print the mean F1.

Each run trains by spaCy's loop on a generated config, and its last model is scored, so no dev set
adds to its labels. A run that is in the record is not made again.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from spacy.cli._util import parse_config_overrides
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_partial.errors import InputError, exiting_plainly
from spacy_partial.files import read_text, unquoted_path
from spacy_partial.formats import blank_pipeline, read_corpus, write_corpora
from spacy_partial.pipeline.components import partial_pipes
from spacy_partial.pipeline.examples.corpus import Corpus

from .entity_study import command

FORMAT_VERSION = 1


class Run(NamedTuple):
    """mask: the options of `spacy partial mask`. terms: a list that marks raw.txt instead."""

    corpus: str
    task: str = "ner"
    training: str = "train.spacy"
    mask: tuple[str, ...] = ()
    sentences: int = 0
    terms: str = ""


LABELS: dict[str, dict[str, Any]] = {
    "all": {},
    "half": {"mask": ("--scheme=mentions", "--budget=50")},
    "fifth": {"mask": ("--scheme=mentions", "--budget=20")},
    "200": {"sentences": 200},
    "50": {"sentences": 50},
}
ENTITY_RUNS = {
    f"{corpus}-{name}": Run(corpus, **labels)
    for corpus in ("wikigold", "uner", "bc5cdr")
    for name, labels in LABELS.items()
}
OTHER_RUNS = {
    "bc5cdr-terms": Run("bc5cdr", terms="bc5cdr_autoner/dict_core.txt"),
    "chunks-all": Run("chunks", "chunk", "complete.spacy"),
    "chunks-tenth": Run("chunks", "chunk", "complete.spacy", ("--budget=10",)),
    "roles": Run("roles", "srl", "complete.spacy"),
    "time": Run("time", "temporal", "complete.spacy"),
}
RUNS = ENTITY_RUNS | OTHER_RUNS


def make_sets(run: Run, seed: int, arguments: argparse.Namespace, folder: Path) -> Path:
    """Write train.spacy, and a dev.spacy that spaCy's loop asks for. Returns the set to score."""
    sets, corpus = arguments.sets / run.corpus, folder / "train.spacy"
    docs, scored = read_corpus(sets / run.training, blank_pipeline("en")), sets / "test.spacy"
    if arguments.held_out:
        blocks = [(12 * number // len(docs) - seed) % 3 for number in range(len(docs))]
        scored = folder / "held-out.spacy"
        write_corpora({scored: [doc for doc, block in zip(docs, blocks) if not block]})
        docs = [doc for doc, block in zip(docs, blocks) if block]
    if run.sentences:
        docs = random.Random(seed).sample(docs, run.sentences)
    complete = folder / "complete.spacy" if run.mask or run.terms else corpus
    write_corpora({complete: docs, folder / "dev.spacy": docs[:1]})
    if run.mask:
        command("partial", "mask", complete, *run.mask, f"--seed={seed}", "-o", corpus)
    if run.terms:
        terms = arguments.data / run.terms
        command("partial", "match", terms, sets / "raw.txt", "--task=ner", "-o", corpus)
    return scored


def measure(run: Run, seed: int, arguments: argparse.Namespace, overrides: dict) -> dict[str, Any]:
    """The run's F1 scores, and the rates that it assumed for unmarked text."""
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        folder = Path(scratch)
        scored, config = make_sets(run, seed, arguments, folder), folder / "config.cfg"
        command("partial", "config", config, f"--task={run.task}", f"--model={arguments.model}")
        paths = {f"paths.{name}": str(folder / f"{name}.spacy") for name in ("train", "dev")}
        nlp = init_nlp(load_config(config, overrides={**paths, "system.seed": seed, **overrides}))
        train(nlp, stdout=sys.stderr)
        scores = nlp.evaluate(Corpus(scored)(nlp))
    [pipe] = partial_pipes(nlp)
    f1 = {f"{each.name}_f": scores[f"{each.name}_f"] for each in pipe.task.comparisons}
    return {"f1": f1, "assumed": pipe.cfg["assumed"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to training.")
    parser.add_argument("data", type=unquoted_path)
    parser.add_argument("sets", type=Path, help="the folder with wikigold/, chunks/ and the rest")
    parser.add_argument("--runs", nargs="+", choices=list(RUNS), default=list(ENTITY_RUNS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--model", default="frozen")
    parser.add_argument(
        "--held-out", action="store_true", help="for tuning: score a third of the training set"
    )
    arguments, options = parser.parse_known_args()
    overrides, path = parse_config_overrides(options), arguments.sets / "frozen-study.jsonl"
    records = list(map(json.loads, read_text(path).splitlines())) if path.exists() else []
    if any(record["version"] > FORMAT_VERSION for record in records):
        raise InputError(f"{path} was written by a later release. Upgrade, or delete it.")
    for name in arguments.runs:
        results = []
        for seed in arguments.seeds:
            settings = [name, seed, arguments.model, arguments.held_out, overrides]
            if not (known := [record for record in records if record["settings"] == settings]):
                measured = measure(RUNS[name], seed, arguments, overrides)
                known = [{"version": FORMAT_VERSION, "settings": settings, **measured}]
                with path.open("a") as file:
                    print(json.dumps(known[0]), file=file)
            results.append(known[0]["f1"])
        for score in results[0]:
            values = [100 * result[score] for result in results]
            each = " ".join(f"{value:.1f}" for value in values)
            print(f"{name:16}{score:16}{statistics.mean(values):5.1f}  ({each})", flush=True)


if __name__ == "__main__":
    with exiting_plainly():
        main()
