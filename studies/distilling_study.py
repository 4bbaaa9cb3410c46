"""Train a sparse and a frozen model on a few sentences, and distil the frozen one on the rest."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import spacy

from spacy_partial.errors import exiting_plainly
from spacy_partial.formats import blank_pipeline, read_corpus, write_corpora
from spacy_partial.pipeline.examples.corpus import Corpus
from spacy_partial.pipeline.recipes import train_pipeline
from spacy_partial.tasks import TASKS

from .commands import command

MODELS = ("sparse", "frozen", "distilled")


def make_pipelines(corpus: Path, n_sentences: int, seed: int, folder: Path) -> None:
    """The other sentences of the corpus lose their marks, and are the raw text."""
    docs = read_corpus(corpus, blank_pipeline("en"))
    marked = random.Random(seed).sample(docs, n_sentences)
    for doc in set(docs).difference(marked):
        TASKS["ner"].hide(doc)
    train, dev, both = (folder / f"{name}.spacy" for name in ("train", "dev", "both"))
    write_corpora({train: marked, dev: marked[:1], both: docs})
    for model in MODELS[:2]:
        command("partial", "config", folder / "config.cfg", "--task=ner", f"--model={model}")
        train_pipeline(folder / "config.cfg", train, dev).to_disk(folder / model)
    command("partial", "distill", folder / "frozen", both, "-o", folder / "distilled")


def words_a_second(pipelines: list[Path], test: Path) -> list[float]:
    """The best of five passes over the raw text, in CPU time. The pipelines take turns."""
    texts = [doc.text for doc in read_corpus(test, blank_pipeline("en"))]
    loaded, speeds = list(map(spacy.load, pipelines)), [0.0] * len(pipelines)
    for _ in range(5):
        for k, nlp in enumerate(loaded):
            start = time.process_time()
            n_words = sum(map(len, nlp.pipe(texts)))
            speeds[k] = max(speeds[k], n_words / (time.process_time() - start))
    return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder with train.spacy and test.spacy")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    test, scores = arguments.sets / "test.spacy", {model: list[float]() for model in MODELS}
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
            folder = Path(scratch)
            make_pipelines(arguments.sets / "train.spacy", arguments.sentences, seed, folder)
            for model in MODELS:
                nlp = spacy.load(folder / model)
                scores[model].append(100 * nlp.evaluate(Corpus(test)(nlp))["ents_f"])
            if seed == arguments.seeds[0]:
                sparse, distilled = words_a_second([folder / "sparse", folder / "distilled"], test)
    for model, f1 in scores.items():
        print(f"{model:10}{statistics.mean(f1):5.1f}  ({' '.join(f'{x:.1f}' for x in f1)})")
    print(f"Words a second: sparse {sparse:,.0f}, distilled {distilled:,.0f}")


if __name__ == "__main__":
    with exiting_plainly():
        main()
