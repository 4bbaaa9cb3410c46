"""Train a model on all of a corpus's labels and on a few, and print the mean F1.

Each run trains by spaCy's loop on a generated config, and its last model is scored, so no dev set
adds to its labels. spaCy's own components hold out a tenth to choose their model.
A run that is in the record is not made again.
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

import spacy
from spacy.cli._util import parse_config_overrides
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_partial import Annotation
from spacy_partial.errors import InputError, exiting_plainly
from spacy_partial.files import read_text, unquoted_path
from spacy_partial.formats import blank_pipeline, read_corpus, write_corpora
from spacy_partial.pipeline.components import partial_pipes
from spacy_partial.pipeline.examples.corpus import Corpus
from spacy_partial.tasks import get_task

from .commands import command
from .stock import STOCK, stock_scores, train_stock, words_a_second

FORMAT_VERSION = 1
TIMED = 1000  # documents. A frozen model finds their vectors in its store


class Run(NamedTuple):
    """mask: the options of `spacy partial mask`. terms: a list that marks raw.txt instead.
    closed: whether all that the mask hides is said to be nothing. settings: of the config.
    """

    corpus: str
    task: str = "ner"
    training: str = "train.spacy"
    mask: tuple[str, ...] = ()
    sentences: int = 0
    terms: str = ""
    closed: bool = False
    lang: str = "en"
    settings: tuple[str, ...] = ()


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
_SYMMETRIC = '--components.partial_relation_extractor.symmetric=["COMPARE","CONJUNCTION"]'
COMPLETE_RUNS = (
    Run("conll04", "ner,relation"),
    Run("scierc", "span,relation", settings=(_SYMMETRIC,)),
    Run("genia-nested", "span"),
    Run("germeval", "span", lang="de"),
)
STRUCTURE_RUNS = {
    f"{run.corpus}-{name}": run._replace(**labels)
    for run in COMPLETE_RUNS
    for name, labels in (
        ("all", {}),
        ("half", LABELS["half"]),
        ("half-closed", {**LABELS["half"], "closed": True}),
    )
}
RUNS = ENTITY_RUNS | OTHER_RUNS | STRUCTURE_RUNS


def make_sets(run: Run, seed: int, arguments: argparse.Namespace, folder: Path) -> Path:
    """Write train.spacy, and a dev.spacy that spaCy's loop asks for. Returns the set to score."""
    sets, corpus = arguments.sets / run.corpus, folder / "train.spacy"
    docs, scored = read_corpus(sets / run.training, blank_pipeline(run.lang)), sets / "test.spacy"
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
        task = run.task.split(",")[-1]
        flags = *run.mask, f"--task={task}", f"--seed={seed}"
        command("partial", "mask", complete, *flags, "-o", corpus)
        if run.closed:
            docs = read_corpus(corpus, blank_pipeline(run.lang))
            for doc in docs:
                Annotation(doc, task).complete()
            write_corpora({corpus: docs})
    if run.terms:
        terms = arguments.data / run.terms
        command("partial", "match", terms, sets / "raw.txt", "--task=ner", "-o", corpus)
    return scored


def trained(run: Run, model: str, folder: Path, options: list[str]) -> Language:
    corpus, config = folder / "train.spacy", folder / "config.cfg"
    if model in STOCK:
        task = get_task(run.task)
        return spacy.load(train_stock(model, corpus, task, folder, *options, lang=run.lang))
    command(
        "partial", "config", config, f"--task={run.task}", f"--model={model}", "--lang", run.lang
    )
    paths = f"--paths.train={corpus}", f"--paths.dev={folder / 'dev.spacy'}"
    overrides = parse_config_overrides([*paths, *run.settings, *options])
    nlp = init_nlp(load_config(config, overrides=overrides))
    train(nlp, stdout=sys.stderr)
    return nlp


def measure(run: Run, seed: int, arguments: argparse.Namespace, options: list[str]) -> dict:
    """The run's scores and speed, and the rates that it assumed for unmarked text."""
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        folder = Path(scratch)
        scored = make_sets(run, seed, arguments, folder)
        nlp = trained(run, arguments.model, folder, [f"--system.seed={seed}", *options])
        examples, pipes = Corpus(scored)(nlp), partial_pipes(nlp)
        if pipes:
            scores = nlp.evaluate(examples)
        else:
            scores = stock_scores(nlp, examples, get_task(run.task))
        speed = words_a_second(nlp, [example.predicted for example in examples[:TIMED]])
    return {
        "scores": {key: value for key, value in scores.items() if _is_shown(key, value)},
        "speed": speed,
        "assumed": [pipe.cfg["assumed"] for pipe in pipes],
    }


def _is_shown(key: str, value: Any) -> bool:
    return key.endswith(("_f", "_inner_r")) and key != "token_f" and value is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to training.")
    parser.add_argument("data", type=unquoted_path)
    parser.add_argument("sets", type=Path, help="the folder with wikigold/, chunks/ and the rest")
    parser.add_argument("--runs", nargs="+", choices=list(RUNS), default=list(ENTITY_RUNS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--model", default="frozen", help="one of ours, or ner or spancat")
    parser.add_argument(
        "--held-out", action="store_true", help="for tuning: score a third of the training set"
    )
    arguments, options = parser.parse_known_args()
    path = arguments.sets / "accuracy-study.jsonl"
    records = list(map(json.loads, read_text(path).splitlines())) if path.exists() else []
    if any(record["version"] > FORMAT_VERSION for record in records):
        raise InputError(f"{path} was written by a later release. Upgrade, or delete it.")
    for name in arguments.runs:
        results = []
        for seed in arguments.seeds:
            settings = [name, seed, arguments.model, arguments.held_out, options]
            if not (known := [record for record in records if record["settings"] == settings]):
                measured = measure(RUNS[name], seed, arguments, options)
                known = [{"version": FORMAT_VERSION, "settings": settings, **measured}]
                with path.open("a") as file:
                    print(json.dumps(known[0]), file=file)
            results.append(known[0])
        for score in results[0]["scores"]:
            values = [100 * result["scores"][score] for result in results]
            each = " ".join(f"{value:.1f}" for value in values)
            print(f"{name:26}{score:18}{statistics.mean(values):5.1f}  ({each})")
        speed = statistics.median(result["speed"] for result in results)
        print(f"{name:26}words a second    {speed:,.0f}", flush=True)


if __name__ == "__main__":
    with exiting_plainly():
        main()
