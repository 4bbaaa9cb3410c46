"""What a corpus holds, and what training with the generated config would make of it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.util import load_model_from_config
from thinc.api import Config

from ..annotation import Mark
from ..annotation.makers import named_makers
from ..annotation.origin import origin_of
from ..errors import InputError, counted
from ..formats import corpus_pipeline, read_corpus, summary
from ..formats.contradictions import contradictions
from ..pipeline.components import partial_pipes
from ..pipeline.config import generate_config
from ..pipeline.consensus import consensus, judge, misaligned, needs_combining
from ..pipeline.examples.alignment import carry
from ..pipeline.examples.corpus import Corpus
from ..problems import Problem
from ..stages import MarksByDoc, Stage
from ..stages.constraints import MISALIGNED, ClashingMarks
from ..stages.corpus import encode_in_batches
from ..stages.skipped import SkippedMarks, in_context
from ..stages.spans.stage import is_suggestion
from ..tables import table
from ..tasks import Task, get_task, no_annotation, tasks_held
from .combining.agreement import describe_agreement


class Findings(NamedTuple):
    """`faults` are the reasons why training would fail."""

    lines: list[str]
    faults: list[str]


def check(corpus: Path, task_name: str | None, lang: str, table_name: str | None) -> Findings:
    docs = read_corpus(corpus, corpus_pipeline(lang))
    tasks = [get_task(task_name)] if task_name else tasks_held(docs)
    if not any(task.marks(doc) for task in tasks for doc in docs):
        words = "" if task_name else " If its tokens are the gold, give --task segment."
        lines = [summary.describe_size(docs)] if task_name else summary.check_and_describe(docs)
        return Findings(lines, [f"{no_annotation(corpus, task_name)}{words}"])
    if table_name and not any("table" in task.settings() for task in tasks):
        raise InputError(f"--table is for temporal relations, and {corpus} has none. Leave it out.")
    lines, faults = [summary.describe_size(docs)], []
    for task in tasks:
        its_table = table_name if "table" in task.settings() else None
        config = Config().from_str(
            generate_config([task], lang, "sparse", ["words"], its_table), interpolate=False
        )
        marks = [task.marks(doc) for doc in docs]
        lines += ["", summary.describe_marks(task, marks)]
        if n_bare := marks.count([]):
            lines.append(f"Documents with no mark: {n_bare:,}.")
        if len(names := named_makers(marks)) + any(not m.by for m in chain(*marks)) > 1:
            lines.append(summary.describe_makers(names))
            lines += describe_agreement(
                judge(task, docs, marks, None, lambda mark: False)[-1].poll, docs
            )
        try:
            found = _check_task(corpus, config)
        except InputError as error:  # such as too many labels
            found = Findings([], [str(error)])
        doubt = summary.doubt_as_gold(Counter(mark.source for mark in chain.from_iterable(marks)))
        lines += [*found.lines, *filter(None, [doubt])]
        faults += found.faults
    return Findings(lines, faults)


def _check_task(corpus: Path, config: Config) -> Findings:
    """On the tokens that training will see, which need not be the corpus's."""
    nlp = load_model_from_config(config, auto_fill=True)
    task, reader = partial_pipes(nlp)[0].task, config["corpora"]["train"]
    examples = Corpus(corpus, reader["max_length"], gold_tokens=reader["gold_tokens"])(nlp)
    docs, marks = [example.predicted for example in examples], []
    for example in examples:
        given = [*task.marks(example.reference), *task.context(example.reference)]
        marks.append(carry(given, example.reference, example.predicted))
    clashes: list[str] = []
    lines, skipped = [], SkippedMarks(in_full=True)
    if needs_combining(marks):
        verdicts = judge(task, docs, marks, None)
        skipped.add(misaligned(verdicts), docs)
        marks[:] = consensus(marks, verdicts)
        lines.append(
            "Training combines the annotators' marks. The counts below are of a plain vote."
        )
    try:
        encoded = [list(encode_in_batches(stage, docs, marks)) for stage in task.stages]
    except ClashingMarks:
        for k, found, others in list(contradictions(task, docs, marks, thorough=True)):
            clashes += _describe_clashes(docs[k], found)
            marks[k] = others
        encoded = [list(encode_in_batches(stage, docs, marks)) for stage in task.stages]
    for stage, batches in zip(task.stages, encoded):
        lines += summary.describe_stage(task, stage, marks, batches, skipped)
        problems = [problem for _, problem in batches]
        lines += _by_label(stage, marks, problems)
        lines.append(f"What training assumes: {_assumption(task, stage, Problem.join(problems))}")
    lines += _suggestions(task, marks) + skipped.messages()
    if skipped.counts[MISALIGNED]:
        lines.append(f"The tokens are those of --lang {nlp.lang}. Move such marks to their edges.")
    if not clashes:
        return Findings(lines, [])
    lines.append(f"Contradictions, left out of the counts above: {len(clashes):,}.")
    return Findings([*lines, *clashes], [_remedy(task, len(clashes))])


def _suggestions(task: Task, marks: MarksByDoc) -> list[str]:
    flat = list(chain.from_iterable(marks))
    count = sum(map(is_suggestion, flat))
    if not count or not task.stages[0].labels(flat):
        return []
    return [f"Spans from a list with no label: {count:,}. Training takes each as only possible."]


def _remedy(task: Task, n_clashes: int) -> str:
    return (
        f"The {task.name} marks contradict one another in {counted(n_clashes, 'place')}. Correct "
        "or remove a mark in each; `spacy partial convert --drop-contradictions` removes them all."
    )


def _describe_clashes(doc: Doc, clashes: Sequence[Sequence[Mark]]) -> list[str]:
    text, lines = doc.text, []
    for clash in sorted(clashes, key=lambda marks: min(mark.start for mark in marks)):
        local = [mark for mark in clash if not mark.traits.exhaustive] or clash
        context = in_context(text, min(m.start for m in local), max(m.end for m in local))
        shown = " and ".join(mark.describe(text) for mark in clash)
        lines.append(f"  {origin_of(doc)}: {shown}\n      {context}")
    return lines


def _by_label(stage: Stage, marks: MarksByDoc, problems: Sequence[Problem]) -> list[str]:
    """How many marks name each label, and for how many variables it is settled, either way."""
    structure = problems[0].structure
    names = np.array(structure.column_classes)
    named: Counter[tuple[str, str]] = Counter()
    for mark in chain.from_iterable(marks):
        column = "rejected" if mark.traits.denies else "" if mark.traits.exhaustive else "marks"
        named.update((label, column) for label in stage.labels([mark]))
    labels = sorted({label for label, _ in named})
    if not labels:
        return []
    members = names[:, None] == np.array(labels)
    may = sure = np.zeros(len(labels), dtype=np.int64)
    for problem in problems:
        possible = structure.possible(problem.evidence).astype(np.float32)
        by_label = possible @ members
        may = may + (by_label > 0).sum(axis=0)
        sure = sure + (by_label == possible.sum(axis=1, keepdims=True)).sum(axis=0)
    total, what = sum(map(len, problems)), stage.variables
    rows = [["Label", "marks", "rejected", f"{what} with it", "without it", "unknown"]]
    for label, yes, maybe in zip(labels, sure.tolist(), may.tolist()):
        counts = named[label, "marks"], named[label, "rejected"], yes, total - maybe, maybe - yes
        rows.append([label, *(f"{count:,}" for count in counts)])
    return table(rows)


def _assumption(task: Task, stage: Stage, gold: Problem) -> str:
    if special := task.assumption(stage, gold):
        return special
    if not gold.evidence.likeliest().all(axis=1).any():
        return f"Nothing. The marks cover all {stage.variables}."
    return f"Nothing about the unmarked {stage.variables}. It learns from what is known."
