"""Hiding the labels of a complete corpus, as if only a budget had been spent."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from ..annotation import Annotation, Mark, describe_document
from ..errors import InputError, listing, quote
from ..formats import corpus_pipeline, read_corpus, write_corpora
from ..formats.corpus import check_output
from ..problems import Problem
from ..registry import TASKS
from ..stages import Stage
from ..stages.corpus import encode_corpus
from ..stages.skipped import SkippedMarks
from ..tasks import Task, infer_task
from .schemes import SCHEMES, buy

SPAN_SCHEMES = ("mentions", "strings")

_COMPLETE_ENOUGH = 0.95  # real gold has a few label sets and gaps


def write_masked(
    corpus: Path,
    output: Path,
    task: str | None,
    share: float,
    scheme: str,
    lang: str,
    rng: np.random.Generator,
) -> list[str]:
    """Returns what to say."""
    if scheme not in (schemes := (*SCHEMES, *SPAN_SCHEMES)):
        raise InputError(f"Unknown scheme {quote(scheme)}. Choose from: {', '.join(schemes)}.")
    check_output(output, corpus)
    docs = read_corpus(corpus, corpus_pipeline(lang))
    masked = infer_task(task, docs, corpus)
    notes: list[str] = []
    if scheme in SPAN_SCHEMES:
        bought = keep_spans(docs, corpus, masked, share, scheme, rng)
        kept = f"{bought.sum():,} of {len(bought):,} {masked.stages[-1].findings} and nothing else"
    else:
        bought, notes = mask_corpus(docs, corpus, masked, share, scheme, rng)
        kept = f"the labels of {bought.sum():,} of {len(bought):,} {masked.stages[-1].variables}"
    return [*notes, *write_corpora({output: docs}), f"Wrote {output}, with {kept}."]


def require_complete(stage: Stage, docs: Sequence[Doc], problem: Problem, name: object) -> None:
    decided = problem.decided()
    if not len(decided):
        raise InputError(f"{name} holds no {stage.variables}. Give an annotated corpus.")
    if decided.mean() < _COMPLETE_ENOUGH:
        first = docs[problem.owners[~decided][0]]
        raise InputError(
            f"{name} is not completely annotated: its marks decide {decided.mean():.0%} of its "
            f"{stage.variables}, and the first gap is in {describe_document(first)}. Give a "
            "complete corpus; if unmarked text is outside, convert it with --unmarked outside."
        )


def mask_corpus(
    docs: Sequence[Doc],
    name: object,
    task: Task,
    budget: float,
    scheme: str,
    rng: np.random.Generator,
) -> tuple[np.ndarray, list[str]]:
    """Replace the Docs' annotation by what the budget buys.

    Returns whether each variable's label was bought, and notes on marks that none could be.
    """
    stage = task.stages[-1]
    docs = [doc for doc in docs if task.marks(doc)]
    gold = [task.marks(doc) for doc in docs]
    problem = encode_corpus(stage, docs, gold)
    require_complete(stage, docs, problem, name)
    bought = buy(problem.evidence, budget, scheme, rng)
    mask = problem.structure.as_answered(problem.evidence.mask) | ~bought[:, None]
    for doc, marks in zip(docs, stage.masked(problem, mask, gold)):
        task.hide(doc)
        Annotation(doc, task.name).add(marks)
    skipped = SkippedMarks()
    skipped.add(problem.skipped, docs)
    return bought, skipped.messages()


def keep_spans(
    docs: Sequence[Doc],
    name: object,
    task: Task,
    budget: float,
    scheme: str,
    rng: np.random.Generator,
) -> np.ndarray:
    """Keep some marked spans or relations, and nothing else. Returns whether each span was kept.

    mentions: `budget` per cent of the spans.
    strings: every mention of that share of their lower-cased strings, as a term list would find.
    """
    if not task.is_search:
        searches = listing(name for name, each in TASKS.items() if each.is_search)
        raise InputError(
            f"--scheme {scheme} is for the tasks {searches}. For {task.name}, "
            "give espa or complete."
        )
    kind = task.stages[-1].mark.name
    spans: list[list[Mark]] = [
        list(dict.fromkeys(mark for mark in task.marks(doc) if mark.kind == kind)) for doc in docs
    ]
    texts = (doc.text for doc in docs)
    strings = [text[m.start : m.end].lower() for text, marked in zip(texts, spans) for m in marked]
    if not strings:
        raise InputError(f"{name} holds no marked {kind}. Give a corpus with some.")
    numbers = {string: k for k, string in enumerate(dict.fromkeys(strings))}
    lots = np.array([numbers[s] for s in strings] if scheme == "strings" else range(len(strings)))
    n_lots = lots.max() + 1
    kept = rng.permutation(n_lots)[lots] < round(n_lots * budget / 100)
    verdicts = iter(kept)
    for doc, marked in zip(docs, spans):
        task.hide(doc)
        Annotation(doc, task.name).add(mark for mark in marked if next(verdicts))
    return kept
