"""Train spaCy's own tagger on EWT, and correct it on GENIA from a few marked tokens.

The marks are the training and the dev set alike, and the last model is scored, so no other label
of the new domain is used.
"""

import argparse
import json
import random
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from io import StringIO
from itertools import islice
from pathlib import Path

import numpy as np
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.language import Language
from spacy.tokens import Doc

from spacy_partial import Annotation, InputError, Mark
from spacy_partial.errors import exiting_plainly
from spacy_partial.files import unquoted_path, write_text
from spacy_partial.formats import Reading, blank_pipeline, read_corpus, write_corpora
from spacy_partial.formats.ud.sentences import read_conllu
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.neighbours import load
from spacy_partial.pipeline.route import with_given_tokens
from spacy_partial.progress import progress
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.sweep.statistics import estimate

WAYS = {
    "running": "every token of random sentences, right or wrong",
    "errors": "the base's errors in random sentences, and no other token",
    "scattered": "one of the base's errors in each of as many sentences",
}
STOCK_STEPS = 2_000
# Record headers and the names of brackets differ by convention alone, and are easy gains.
CONVENTIONS = {"LS", ":", "(", ")"}
TAG = TASKS["tag"]


def treebank(folder: Path, part: str) -> list[Doc]:
    reading = Reading(blank_pipeline("en"))
    return [
        Doc(reading.nlp.vocab, [r.cells[1] for r in s.words], tags=[r.cells[4] for r in s.words])
        for s in read_conllu(folder / f"en_ewt-ud-{part}.conllu", reading)
    ]


def train_stock(ewt: Path, folder: Path) -> str:
    paths = {part: folder / f"{part}.spacy" for part in ("train", "dev")}
    write_corpora({path: treebank(ewt, part) for part, path in paths.items()})
    config = init_config(lang="en", pipeline=["tagger"], optimize="efficiency", silent=True)
    config["paths"].update({part: str(path) for part, path in paths.items()})
    config["training"].update(max_steps=STOCK_STEPS, eval_frequency=STOCK_STEPS // 2)
    write_text(folder / "config.cfg", config.to_str(interpolate=False))
    train(folder / "config.cfg", folder)
    return str(folder / "model-last")


def judged(nlp: Language, docs: Sequence[Doc]) -> Iterator[list[tuple[Mark, bool]]]:
    """For each Doc, its gold marks, and whether the pipeline's tag is wrong at each."""
    blank = (Doc(nlp.vocab, words=[token.text for token in doc]) for doc in docs)
    for doc, tagged in zip(docs, nlp.pipe(blank, batch_size=64)):
        tags = {token.idx: other.tag_ for token, other in zip(doc, tagged)}
        yield [(mark, tags[mark.start] not in mark.labels) for mark in TAG.marks(doc)]


def error_rates(nlp: Language, docs: Sequence[Doc]) -> dict[str, float]:
    results = [pair for pairs in judged(nlp, docs) for pair in pairs]
    words = [wrong for mark, wrong in results if CONVENTIONS.isdisjoint(mark.labels)]
    return {"all": float(np.mean([wrong for _, wrong in results])), "words": float(np.mean(words))}


def corrections(base: Language, pool: list[Doc], way: str, count: int, seed: int) -> list[Doc]:
    rng, docs, missing = random.Random(seed), [], count
    pool = rng.sample(pool, len(pool))
    for doc, results in zip(pool, judged(base, pool)):
        marks = [mark for mark, wrong in results if wrong or way == "running"]
        if way == "scattered":
            marks = rng.sample(marks, min(1, len(marks)))
        if marks := list(islice(marks, missing)):
            docs.append(Annotation(with_given_tokens(doc, []), "tag").add(marks).doc)
            docs[-1].has_unknown_spaces = doc.has_unknown_spaces
            missing -= len(marks)
        if not missing:
            return docs
    raise InputError(f"The corpus yields {count - missing} marks, not {count}. Lower --tokens.")


def adapted(config: Path, docs: list[Doc], folder: Path) -> Language:
    marks = folder / "marks.spacy"
    write_corpora({marks: docs})
    with redirect_stdout(StringIO()):
        train(config, folder, overrides={"paths.train": str(marks), "paths.dev": str(marks)})
    return load(str(folder / "model-last"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ewt", type=unquoted_path, help="the folder with EWT's .conllu files")
    parser.add_argument("train", type=Path, help="GENIA's training file, converted")
    parser.add_argument("test", type=Path, help="GENIA's test file, converted")
    parser.add_argument("output", type=Path)
    parser.add_argument("--base", help="a stock pipeline, to save training one")
    parser.add_argument("--tokens", type=int, default=200)
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()
    if min(arguments.tokens, arguments.draws) < 1:
        parser.error("Give at least 1 for --tokens and --draws.")
    output, english = arguments.output, blank_pipeline("en")
    pool, test = (read_corpus(path, english) for path in (arguments.train, arguments.test))
    name = arguments.base or train_stock(arguments.ewt, output / "stock")
    base, config = load(name), output / "config.cfg"
    write_text(config, generate_config([TAG], "en", "sparse", ["words"], base=name))
    home = treebank(arguments.ewt, "test")
    at_home, before = error_rates(base, home), error_rates(base, test)
    print(f"The base's accuracy: EWT {1 - at_home['all']:.2%}, GENIA {1 - before['all']:.2%}")

    records = []
    for way, description in WAYS.items():
        rates = []
        for draw in progress(range(arguments.draws), way, arguments.draws):
            docs = corrections(base, pool, way, arguments.tokens, draw)
            nlp = adapted(config, docs, output / way)
            rates.append(error_rates(nlp, test))
            records.append(
                {"way": way, "draw": draw, "sentences": len(docs)}
                | {"errors_before": before, "errors_after": rates[-1]}
            )
        after = {key: np.array([rate[key] for rate in rates]) for key in before}
        fewer = {key: estimate(100 * (1 - after[key] / before[key])).text() for key in before}
        print(
            f"{arguments.tokens} marks on {description}: accuracy {1 - after['all'].mean():.2%}\n"
            f"  % fewer errors: {fewer['all']}; headers and brackets aside, {fewer['words']}\n"
            f"  Back on EWT, the last draw: {1 - error_rates(nlp, home)['all']:.2%}",
            flush=True,
        )
    write_text(output / "runs.jsonl", "".join(json.dumps(record) + "\n" for record in records))


if __name__ == "__main__":
    with exiting_plainly():
        main()
