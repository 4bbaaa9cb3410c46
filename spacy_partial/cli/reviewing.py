"""The commands that look at a corpus, or at a pipeline's work on one."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..files import unquoted_path, write_text
from . import options
from .options import Pipeline, say


def match(
    terms: Annotated[
        Path, typer.Argument(help="A term list: .txt, .csv, .tsv, .xlsx, or entity_ruler .jsonl.")
    ],
    corpus: Annotated[
        Path, typer.Argument(help="A .spacy or .jsonl corpus, or a .txt with a document a line.")
    ],
    output: options.CorpusOutput,
    task: Annotated[
        str | None, typer.Option(help="ner or chunk. Default: the corpus's, or else ner.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="For terms that the list gives none.")] = None,
    lang: options.Lang = "en",
    encoding: Annotated[str, typer.Option(help="The encoding of text files.")] = "utf-8",
) -> None:
    """Mark the terms of a list wherever they stand in a corpus, and flag the doubtful ones."""
    from ..formats import write_corpora
    from ..formats.corpus import check_corpus_name
    from ..formats.list_marks import match_corpus

    check_corpus_name(output)
    terms, corpus = unquoted_path(terms), unquoted_path(corpus)
    docs, lines = match_corpus(terms, corpus, output, task, label, lang, encoding)
    say([*lines, *write_corpora({output: docs}), f"Wrote {output}"])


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


COMMANDS = [match, evaluate]
