"""`combine`: the consensus of several sources, and how far to trust each."""

import json
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from thinc.api import Config

from ...annotation import Annotation
from ...annotation.makers import stands
from ...annotation.origin import describe_document
from ...errors import InputError, counted, listing, quote
from ...files import replacing
from ...formats import corpus_pipeline, read_corpus, write_corpora
from ...formats.base import Notes
from ...formats.converting.convert import united
from ...formats.converting.merging import merged
from ...formats.corpus import check_output, corpus_files
from ...formats.summary import describe_marks
from ...overwriting import json_with, refuse_overwriting
from ...pipeline.components import partial_pipes
from ...pipeline.config import generate_config
from ...pipeline.consensus import TextModel, consensus, judge, misaligned
from ...pipeline.recipes import load_untrained
from ...pipeline.trials import text_trials
from ...stages.skipped import SkippedMarks
from ...tables import table
from ...tasks import Task, get_task, no_annotation, tasks_held
from .reliability import reliability

METHODS = ("model", "vote")
REPORT_VERSION = 1
_REPORT = json_with("a report of combine", "version", "method", "sources")
_NEARLY_THE_SAME, _COMPARED = 0.9, 200  # of two texts' first characters


def combine(
    corpora: Sequence[Path],
    output: Path,
    method: str = "model",
    report: Path | None = None,
    task_name: str | None = None,
    lang: str = "en",
    encoder: str | None = None,
) -> list[str]:
    """Write the consensus, and any report. Returns what to say."""
    if method not in METHODS:
        raise InputError(f"Unknown method {quote(method)}. Choose from: {listing(METHODS)}.")
    if encoder and method == "vote":
        raise InputError("A vote does not read the text. Leave out --encoder, or --method.")
    for corpus in corpora:
        check_output(output, corpus)
        if report:
            refuse_overwriting(corpus_files(corpus), report, _REPORT, "--report")
    if report and report.resolve() == output.resolve():
        raise InputError(f"{report} is the --output too. Give --report another name.")
    notes = Notes()
    docs = _read(corpora, lang, task_name, notes)
    task = task_of(docs, task_name, listing(map(str, corpora)))
    marks = [task.take_marks(doc) for doc in docs]
    if all(stands(mark) for given in marks for mark in given):
        raise InputError(
            f"All the marks of {listing(map(str, corpora))} are a person's and have no name, so "
            "they stand. Say who made each file's, with `spacy partial convert --by NAME`."
        )
    verdicts = judge(
        task, docs, marks, text_model(task, lang, encoder) if method == "model" else None
    )
    agreed, sources = consensus(marks, verdicts), reliability(verdicts[-1], marks)
    for doc, new in zip(docs, agreed):
        Annotation(doc, task.name).add(new)
    skipped = SkippedMarks()
    skipped.add(misaligned(verdicts), docs)
    lines = [*notes.lines(), *_describe(sources), *skipped.messages(), describe_marks(task, agreed)]
    if not report:
        return [*lines, *write_corpora({output: docs}), f"Wrote {output}"]
    with replacing(report) as scratch:
        record = {
            "version": REPORT_VERSION,
            "task": task.name,
            "method": method,
            "sources": sources,
        }
        scratch.write_bytes(json.dumps(record, indent=2, ensure_ascii=False).encode() + b"\n")
        return [*lines, *write_corpora({output: docs}), f"Wrote {output} and {report}"]


def text_model(task: Task, lang: str, encoder: str | None) -> TextModel:
    """The sparse model, or with an encoder the frozen one."""
    model = None
    if encoder:
        config = generate_config([task], lang, "frozen", ["words"], encoder=encoder)
        model = partial_pipes(load_untrained(Config().from_str(config, interpolate=False)))[0].model
    return partial(text_trials, task, lang, model)


def _read(corpora: Sequence[Path], lang: str, task: str | None, notes: Notes) -> list[Doc]:
    nlp = corpus_pipeline(lang)
    files = {file: read_corpus(file, nlp) for corpus in corpora for file in corpus_files(corpus)}
    if len(corpora) > 1:
        _require_same_texts(files, notes)
    return united(files.values(), True, partial(merged, notes=notes, task_name=task))


def _require_same_texts(files: dict[Path, list[Doc]], notes: Notes) -> None:
    """A source may have seen only some of the texts. But one that was altered is a mistake."""
    remedy = "Sources are matched by their text, so give each the same characters and spaces."
    texts = {path: [doc.text.rstrip() for doc in docs] for path, docs in files.items()}
    holders = defaultdict(set)
    for path, held in texts.items():
        for text in held:
            holders[text].add(path)
    with_sources = [path for path, docs in files.items() if _has_sources(docs)]
    first = next(iter(files))
    for path, docs in reversed(files.items()):
        alone = [k for k, text in enumerate(texts[path]) if len(holders[text]) == 1]
        for k in (k for k in alone if path != first and k < len(texts[first])):
            theirs = texts[first][k]
            if len(holders[theirs]) == 1 and _are_alike(texts[path][k], theirs):
                raise InputError(
                    f"{describe_document(docs[k])} differs a little from "
                    f"{describe_document(files[first][k])}. {remedy}"
                )
        if len(alone) == len(docs) and path in with_sources and len(with_sources) > 1:
            raise InputError(
                f"{path} has no text in common with the other corpora; its first is "
                f"{quote(texts[path][0])}. {remedy} To join corpora of different texts, use "
                "`spacy partial convert`."
            )
        notes.count("Texts that only one of the corpora has", str(path), len(alone))


def _are_alike(*texts: str) -> bool:
    ours, theirs = (text[:_COMPARED].lower() for text in texts)
    return SequenceMatcher(None, ours, theirs, autojunk=False).ratio() > _NEARLY_THE_SAME


def _has_sources(docs: Sequence[Doc]) -> bool:
    """A few checked documents need not be among the sources' texts."""
    return not all(stands(m) for task in tasks_held(docs) for doc in docs for m in task.marks(doc))


def task_of(docs: Sequence[Doc], name: str | None, corpus: str) -> Task:
    """The one that is named, or the only one with marks."""
    tasks = [get_task(name)] if name else tasks_held(docs)
    if not any(task.marks(doc) for task in tasks for doc in docs):
        raise no_annotation(corpus, name)
    if len(tasks) > 1:
        names = " or ".join(task.name for task in tasks)
        raise InputError(f"{corpus} holds several tasks. Choose with --task {names}.")
    return tasks[0]


def _describe(sources: dict[str, dict[str, Any]]) -> list[str]:
    rows = [["Source", "marks", "precision", "recall"]]
    for name, source in sources.items():
        shares = (source[key] for key in ("precision", "recall"))
        rows.append(
            [name, f"{source['marks']:,}", *("-" if x is None else f"{x:.2f}" for x in shares)]
        )
    return [
        f"Estimates for {counted(len(sources), 'source')}, made without gold labels:",
        *table(rows),
    ]
