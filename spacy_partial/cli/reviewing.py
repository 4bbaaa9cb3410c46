"""The commands that look at a corpus, or at a pipeline's work on one."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..files import unquoted_path, write_text
from ..overwriting import refuse_overwriting
from . import options
from .options import Pipeline, say


def match(
    terms: Annotated[
        list[Path],
        typer.Argument(help="Term lists: .txt, .csv, .tsv, .xlsx, or entity_ruler .jsonl."),
    ],
    corpus: Annotated[
        Path,
        typer.Argument(help="A corpus, a folder of .txt files, or a .txt with one text per line."),
    ],
    output: options.CorpusOutput,
    task: Annotated[
        str | None, typer.Option(help="ner or chunk. Default: the corpus's, or else ner.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="The label of terms that have none.")] = None,
    lang: options.Lang = "en",
    encoding: Annotated[str, typer.Option(help="The encoding of the term list.")] = "utf-8",
    by: options.Names = None,
    first_row: Annotated[
        str | None,
        typer.Option(
            help="What the list's first row holds: a header, a term, or labels with their terms "
            "below them. Give header, term or labels. By default this is detected."
        ),
    ] = None,
    quotes: options.Quotes = None,
    verbose: options.Verbose = False,
) -> None:
    """Label every occurrence of a list's terms in your texts, and report doubtful terms."""
    from ..formats import write_corpora
    from ..formats.corpus import check_corpus_name
    from ..formats.terms.lists import Layout
    from ..formats.terms.marking import match_corpus

    check_corpus_name(output)
    terms, corpus = list(map(unquoted_path, terms)), unquoted_path(corpus)
    layout = Layout(first_row and first_row.lower(), quotes)
    docs, lines = match_corpus(
        terms, corpus, output, task, label, lang, encoding, by or (), layout, verbose
    )
    say([*lines, *write_corpora({output: docs}), f"Wrote {output}"])


def check(
    corpus: options.Corpus,
    task: Annotated[str | None, typer.Option(help="Check only this task, and not all.")] = None,
    lang: options.Lang = "en",
    table: Annotated[
        str | None, typer.Option(help="For temporal relations: the table that the config has.")
    ] = None,
) -> None:
    """Describe a corpus and what training will assume about it. Fail if training would fail."""
    from ..workflows.check import check

    lines, faults = check(unquoted_path(corpus), task, lang, table)
    say(lines)
    if faults:
        raise InputError("\n".join(["Training on this corpus would fail.", *faults]))
    say(["", "Training can use this corpus."])


def evaluate(
    pipeline: Pipeline,
    corpus: options.Corpus,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A JSON file for the scores.")
    ] = None,
    terms: Annotated[
        Path | None, typer.Option(help="A term list, to score beside the pipeline.")
    ] = None,
    all_errors: Annotated[
        bool, typer.Option("--all-errors", help="List every error, and not only a few.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="The encoding of the term list.")] = "utf-8",
    gpu_id: options.GpuId = -1,
) -> None:
    """Score a pipeline on a corpus, which may be only partly annotated."""
    from ..formats.base import Notes
    from ..formats.corpus import corpus_files
    from ..formats.terms.lists import read_terms
    from ..workflows.evaluation.evaluate import SCORES, review

    notes, terms = Notes(), terms and unquoted_path(terms)
    listed = read_terms(terms, encoding, notes) if terms else []
    if output:
        refuse_overwriting([*corpus_files(corpus), *filter(None, [terms])], output, SCORES)
    scores: dict[str, float] = {}
    for report in review(pipeline, corpus, listed):
        say(report.lines(all_errors))
        scores.update(report.scores())
    say(notes.lines())
    if output:
        write_text(output, json.dumps(scores, indent=2) + "\n")
        say([f"Wrote {output}"])


COMMANDS = [match, check, evaluate]
