"""Convert the corpus of the `own` or the `espa` workflow, and draw the sets that `espa` sweeps.

project.yml has no conditions, so it passes every variable. An empty one is left out here.
"""

import argparse
import shlex
from pathlib import Path

import numpy as np
from draw_sets import draw, write_sets
from spacy.tokens import Doc
from verify_assets import entries, verify

from spacy_partial.cli import app
from spacy_partial.errors import InputError, exiting_plainly
from spacy_partial.files import unquoted_path
from spacy_partial.formats import Reading, blank_pipeline, read_corpus
from spacy_partial.workflows.splitting import COMPLETE, completeness, split_corpus

SAMPLE = "assets/sample/train.conll"
MANIFEST = Path("assets/manifests/chunks.tsv")
TEST_SHARE = 20  # per cent of the documents


def convert(source: str | Path, output: Path, options: list[str]) -> Path:
    try:
        app(["convert", str(source), f"--output={output}", *options], "python -m spacy partial")
    except SystemExit as ending:
        if ending.code:
            raise
    return output


def own_options(arguments: argparse.Namespace) -> list[str]:
    named = {name: getattr(arguments, name) for name in ("task", "lang", "format", "unmarked")}
    words = [f"{name}={value}" for name, value in named.items() if value]
    try:
        words += shlex.split(arguments.options.replace("\\", "\\\\"))  # as in a path on Windows
    except ValueError as error:
        raise InputError(f"options is {arguments.options}: {error}. Pair its quotes.") from None
    return [f"--{word.lstrip('-')}" for word in words]


def conll2000_sets(data: Path, folder: Path, room: dict[str, int]) -> None:
    for name, url, expected in entries(MANIFEST):
        verify(data / name, url, expected, download=False)
    options = ["--format=conll", "--task=chunk"]
    corpus = convert(data / "conll2000/train.txt", folder / "corpus.spacy", options)
    convert(data / "conll2000/test.txt", folder / "test.spacy", options)
    write_sets(drawn(read_corpus(corpus, blank_pipeline("xx")), room), folder, corpus)


def own_sets(corpus: Path, name: str, tasks: str, room: dict[str, int]) -> None:
    """A sweep hides labels itself, so it takes the complete documents only."""
    docs = read_corpus(corpus, nlp := blank_pipeline("xx"))
    levels = completeness(docs, Reading(nlp, tasks).tasks[-1])
    complete = [doc for doc, level in zip(docs, levels) if level == COMPLETE]
    problem = (
        f"{len(docs) - len(complete):,} of the {len(docs):,} documents in {name} are not "
        "completely annotated, so a sweep cannot use them. If their unmarked text is outside, add "
        "--vars.unmarked outside."
    )
    if len(complete) < len(docs) / 2:
        raise InputError(problem)
    if len(complete) < len(docs):
        print(problem)
    shares, rng = {"test": TEST_SHARE}, np.random.default_rng(0)
    parts = split_corpus(complete, levels[levels == COMPLETE], name, shares, rng)
    train, test = ([complete[k] for k in parts[part]] for part in ("train", "test"))
    write_sets({**drawn(train, room), "test": test}, corpus.parent, corpus)


def drawn(docs: list[Doc], room: dict[str, int]) -> dict[str, list[Doc]]:
    """Both sets shrink alike if the corpus is too small for them."""
    sizes = list({doc.text: len(doc) for doc in docs}.values())
    if sum(sizes) < sum(room.values()):
        initial = max(room["initial"] * sum(sizes) // sum(room.values()), min(sizes))
        room = {"initial": initial, "pool": sum(sizes)}
        print(f"There are only {sum(sizes):,} tokens to draw from, so the sets are smaller.")
    sets = draw(docs, room, by_tokens=True)
    if empty := [name for name in room if not sets[name]]:
        raise InputError(
            f"No document fits the {empty[0]} set of {room[empty[0]]:,} tokens. Raise "
            f"--vars.{empty[0]}, or give more documents."
        )
    return sets


def unquoted(value: str) -> str:
    """On Windows, `spacy project` passes on the quotes."""
    return value.strip('"')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workflow", choices=["own", "espa"])
    parser.add_argument("output", type=Path)
    for name in ("corpus", "task", "lang", "format", "unmarked", "options"):
        parser.add_argument(f"--{name}", type=unquoted, default="")
    parser.add_argument("--data", type=unquoted_path, default="assets")
    parser.add_argument("--tokens", type=int, nargs=2, default=(2000, 14000))
    arguments = parser.parse_args()
    room, corpus = dict(zip(("initial", "pool"), arguments.tokens)), arguments.corpus
    if arguments.workflow == "espa" and not corpus:
        if arguments.task != "chunk" or arguments.format or arguments.unmarked or arguments.options:
            raise InputError(
                "The variables task, format, unmarked and options describe your own corpus. Name "
                "it with --vars.corpus, or leave them out to sweep CoNLL-2000."
            )
        return conll2000_sets(arguments.data, arguments.output, room)
    converted = convert(corpus or SAMPLE, arguments.output / "corpus.spacy", own_options(arguments))
    if arguments.workflow == "espa":
        own_sets(converted, corpus, arguments.task, room)


if __name__ == "__main__":
    with exiting_plainly():
        main()
